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

// Analyse returns the history of each project. It ignores runs that have no time.
func Analyse(runs []*run.Run, options Options) answer.Histories {
	packages := newCatalog()
	projects := groupProjects(runs, options.Branch)
	all := answer.Histories{Breaks: []answer.Break{}, Flaky: []answer.FlakyTest{}}
	var inquiries []*inquiry
	for _, p := range projects {
		p.workOutVersionsInCohorts(packages)
		var lasting []*episode
		lasting, p.flaky = p.separateFlaky()
		for _, together := range groupEpisodes(lasting) {
			inquiries = append(inquiries, newInquiry(p, together, options))
		}
	}
	compareProjects(inquiries, projects)
	for _, q := range inquiries {
		q.project.breaks = append(q.project.breaks, q.conclude())
	}
	for _, p := range projects {
		all.Projects = append(all.Projects, p.timeline())
		all.Breaks = append(all.Breaks, p.breaks...)
		all.Flaky = append(all.Flaky, p.flaky...)
	}
	slices.SortStableFunc(all.Breaks, func(a, b answer.Break) int {
		return cmp.Or(answer.TrueFirst(a.Ended == nil, b.Ended == nil), b.FirstBad.Compare(a.FirstBad))
	})
	return all
}
