// Package history reads a project's CI runs in order of time, and says when it broke and what had changed.
//
// One project gives no statistics, but it has controls of another kind: the same
// job the night before, and its sibling jobs the same night. The method is:
//
//  1. Group the runs of one branch by job, and jobs that ran together into rounds (job.go, project.go).
//  2. Work out every run's package versions, though a warm cache hides most of them (versions.go).
//  3. Describe each failure by its symptoms: a test, a missing library, or a crate that does not build (symptom.go).
//  4. Follow each symptom from its first run until its jobs get past it. That is an episode (episode.go).
//  5. Set aside the episodes of tests that fail at random (flaky.go). The others are breaks.
//  6. Compare a break's first bad runs with its last good ones, and rank the bumps that arrived (bump.go, clue.go,
//     edges.go, rank.go). Other projects are heard too (across.go).
//  7. Say whether those, a commit, the toolchain or the runner explain it (change.go, rule.go).
package history

import (
	"cmp"
	"slices"

	"depgraph/internal/crate"
	"depgraph/internal/run"
	"depgraph/query/answer"
)

// Options holds what is known besides the runs.
type Options struct {
	// Branch is the branch to follow. When it is empty, each project's main branch is.
	Branch string
	// Needs returns a package's dependencies, or none when they are unknown. It may be nil.
	Needs func(crate.Package) []crate.Package
	// IsCulprit reports whether a package is known to break other projects, in their tests or in their build.
	// It may be nil.
	IsCulprit func(p crate.Package, inTests bool) bool
	// Rebuilt returns what rebuilding has shown of a package as the cause of a failure. It may be nil.
	Rebuilt func(p crate.Package, signature string) answer.Proof
}

// Project is the history of one repository, or of one crate whose logs name no repository.
type Project struct {
	Name   string
	Branch string // empty when the logs name none
	Jobs   []Job
	Breaks []*Break // open ones first, then the latest first
	Flaky  []Flaky

	PullRequests  int // runs that were left out
	OtherBranches int // runs that were left out
}

// Job is one job's runs, oldest first.
type Job struct {
	Name string
	Runs []JobRun
}

// JobRun is a run and the number of its round, which the jobs that ran together share.
type JobRun struct {
	*run.Run
	Round int
}

// Flaky is a test that fails at random.
type Flaky struct {
	Test     string
	Jobs     []string
	Failures []*run.Run // oldest first
	Runs     int        // in which it could have failed
}

// Change is a kind of thing that can differ between two runs.
type Change string

// The changes. Unknown is the answer when several could be the cause, or none is seen.
const (
	Dependency Change = "dependency"
	Commit     Change = "commit"
	Toolchain  Change = "toolchain"
	Runner     Change = "runner"
	Unknown    Change = "unknown"
)

// Break is one fault in one project, from the first run that showed it.
type Break struct {
	Jobs      []string
	Tests     []string
	Failing   crate.Package // the dependency that did not build, if one did not
	Tool      run.Tool      // the tool that `cargo install` did not build, if it did not
	Signature string
	Message   string // the error as printed

	Failures []*run.Run // oldest first
	LastGood *run.Run   // nil when the break is older than the logs
	Ended    *run.Run   // nil while it is open
	// Dormant says that it is open only because its jobs no longer run, as when they were renamed.
	Dormant  bool
	Compared *run.Run // the first failure of LastGood's job

	Changed     Change
	AlsoChanged []Change
	Reason      string    // why Changed is the answer
	Suspects    []Suspect // best first; none when a dependency is not to blame
	// Unseen counts the packages whose version before the break no log shows, so that they may have changed too.
	Unseen int
}

// FirstBad returns the first run that showed the break.
func (b *Break) FirstBad() *run.Run { return b.Failures[0] }

// LastBad returns the latest run that showed the break.
func (b *Break) LastBad() *run.Run { return b.Failures[len(b.Failures)-1] }

// Suspect is a bump that arrived with a break.
type Suspect struct {
	Crate   string
	From    string // empty for a package that is new, or was never seen before
	To      string
	Latest  string // the version in the latest failing run, which is the one to pin back
	EndedAt string // the version in the run that ended the break, if it had moved again

	Rank      int // from 1; suspects that cannot be told apart share one
	Reason    string
	AlsoBroke []string // other projects that broke in the same way when it arrived
	RuledOut  bool     // the evidence says that it cannot be the cause
	Proven    bool     // a rebuild showed that it is
}

// Analyse returns the history of each project, in order of name. It ignores runs that have no time.
func Analyse(runs []*run.Run, options Options) []*Project {
	packages := newCatalog()
	projects := groupProjects(runs, options.Branch)
	var inquiries []*inquiry
	for _, p := range projects {
		p.workOutVersionsInCohorts(packages)
		episodes, flaky := separateFlaky(p.episodes())
		p.result.Flaky = flaky
		for _, together := range groupEpisodes(episodes) {
			inquiries = append(inquiries, newInquiry(p, together, options))
		}
	}
	compareProjects(inquiries, projects)
	for _, q := range inquiries {
		q.project.result.Breaks = append(q.project.result.Breaks, q.conclude())
	}
	results := make([]*Project, len(projects))
	for i, p := range projects {
		slices.SortStableFunc(p.result.Breaks, CompareBreaks)
		results[i] = p.result
	}
	return results
}

// CompareBreaks puts open breaks first, and then the latest first.
func CompareBreaks(a, b *Break) int {
	return cmp.Or(
		trueFirst(a.Ended == nil, b.Ended == nil),
		b.FirstBad().StartedAt.Compare(a.FirstBad().StartedAt),
	)
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}
