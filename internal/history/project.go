package history

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"depgraph/internal/run"
	"depgraph/query/answer"
)

// roundLength is how long after a round's first job another may start and still
// be its sibling. Jobs wait for runners, but the longer they wait, the likelier
// it is that a release came between them.
const roundLength = 30 * time.Minute

// cohortSize bounds how many jobs are compared with each other for their versions, which takes time by the square
// of their number. They are neighbours in order of name, as those are likeliest to build the same packages.
const cohortSize = 16

type project struct {
	result answer.Project // but for its timeline
	jobs   []*job
	rounds []*round // oldest first
	breaks []answer.Break
	flaky  []answer.FlakyTest

	slots   *slots
	scratch versions // the versions of the run that is being worked out
}

type job struct {
	name   string
	cohort int      // the jobs whose logs speak for each other share one
	builds []*build // oldest first
	ledger ledger
}

// round is the jobs that ran together on one commit, each at most once.
type round struct {
	number int
	builds []*build
}

// build is a run in its place in the history.
type build struct {
	*run.Run
	job      *job
	index    int // in the job's builds
	round    *round
	symptoms []symptom
	versions versions
}

func compareBuilds(a, b *build) int { return compareRuns(a.Run, b.Run) }

func compareRuns(a, b *run.Run) int {
	return cmp.Or(a.StartedAt.Compare(b.StartedAt), cmp.Compare(a.ID, b.ID))
}

// groupProjects sorts the dated runs into projects, in order of name.
func groupProjects(runs []*run.Run, branch string) []*project {
	byName := map[string][]*run.Run{}
	for _, r := range runs {
		if !r.StartedAt.IsZero() {
			key := strings.ToLower(projectName(r)) // GitHub ignores case
			byName[key] = append(byName[key], r)
		}
	}
	adoptMembers(byName)
	adoptNameless(byName)
	var projects []*project
	for _, key := range slices.Sorted(maps.Keys(byName)) {
		projects = append(projects, newProject(key, byName[key], branch))
	}
	return projects
}

// projectName returns the project to which a run belongs.
func projectName(r *run.Run) string { return cmp.Or(r.Repository, r.Subject.Name) }

// adoptMembers joins the projects that are one workspace. A plain log is named after the last member that it
// built, which varies, and a failing build may stop before the others.
func adoptMembers(byName map[string][]*run.Run) {
	builders := map[string][]string{} // by member, the other projects that built it
	for name, runs := range byName {
		for _, r := range runs {
			for _, member := range membersOf(r) {
				if member != name && r.Repository == "" && !slices.Contains(builders[member], name) {
					builders[member] = append(builders[member], name)
				}
			}
		}
	}
	members := slices.Sorted(maps.Keys(builders))
	for before := 0; before != len(byName); { // one adoption may leave another member with a single owner
		before = len(byName)
		for _, member := range members {
			builders[member] = slices.DeleteFunc(builders[member], func(name string) bool { return byName[name] == nil })
			if len(builders[member]) == 1 {
				adopt(byName, builders[member][0], member)
			}
		}
	}
}

// adopt leaves a member that has been built through without its owner, since that is a job of its own.
func adopt(byName map[string][]*run.Run, owner, member string) {
	standsAlone := func(r *run.Run) bool { return r.Outcome != run.BuildFail && !slices.Contains(membersOf(r), owner) }
	if !slices.ContainsFunc(byName[member], standsAlone) {
		byName[owner] = append(byName[owner], byName[member]...)
		delete(byName, member)
	}
}

func membersOf(r *run.Run) []string { return strings.Fields(strings.ToLower(r.Members)) }

// adoptNameless gives the runs that name no project to the only project, if
// there is only one. A plain log that fails in a dependency names none.
func adoptNameless(byName map[string][]*run.Run) {
	nameless := byName[""]
	if len(nameless) == 0 || len(byName) != 2 {
		return
	}
	delete(byName, "")
	for name := range byName {
		byName[name] = append(byName[name], nameless...)
	}
}

func newProject(key string, runs []*run.Run, branch string) *project {
	slices.SortFunc(runs, compareRuns)
	followed := cmp.Or(branch, mainBranch(runs))
	var result answer.Project
	var kept []*run.Run
	for _, r := range runs {
		if strings.EqualFold(projectName(r), key) {
			result.Subject = projectName(r)
		}
		switch {
		case r.PullRequest && (branch == "" || r.Branch != branch):
			result.PullRequests++
		case r.Branch != "" && r.Branch != followed:
			result.OtherBranches++
		default:
			kept = append(kept, r)
		}
	}
	// The branch that was asked for is not claimed unless some log says that it is on it.
	if slices.ContainsFunc(kept, func(r *run.Run) bool { return r.Branch != "" }) {
		result.Branch = &followed
	}
	p := &project{result: result}
	p.arrange(kept)
	return p
}

// mainBranch picks the branch to follow: the busier of those with a usual name, or else the busiest of all.
func mainBranch(runs []*run.Run) string {
	counts := map[string]int{}
	for _, r := range runs {
		if !r.PullRequest && r.Branch != "" {
			counts[r.Branch]++
		}
	}
	if len(counts) == 0 {
		return ""
	}
	usual := func(branch string) bool { return branch == "main" || branch == "master" || branch == "trunk" }
	return slices.MinFunc(slices.Collect(maps.Keys(counts)), func(a, b string) int {
		return cmp.Or(answer.TrueFirst(usual(a), usual(b)), counts[b]-counts[a], strings.Compare(a, b))
	})
}

// arrange puts each run, oldest first, in its job and its round.
func (p *project) arrange(runs []*run.Run) {
	jobOf := map[*run.Run]*job{}
	for _, found := range findJobs(runs) {
		j := &job{name: found.name, cohort: len(p.jobs) / cohortSize}
		p.jobs = append(p.jobs, j)
		for _, r := range found.runs {
			jobOf[r] = j
		}
	}
	latest := map[string]*round{} // by commit
	for _, r := range runs {
		j := jobOf[r]
		if !latest[r.Commit].admits(j, r) {
			latest[r.Commit] = &round{number: len(p.rounds)}
			p.rounds = append(p.rounds, latest[r.Commit])
		}
		b := &build{Run: r, job: j, index: len(j.builds), round: latest[r.Commit], symptoms: symptomsOf(r)}
		j.builds = append(j.builds, b)
		b.round.builds = append(b.round.builds, b)
	}
}

// workOutVersionsInCohorts gives every build its versions, with only the jobs of its cohort as its siblings.
func (p *project) workOutVersionsInCohorts(packages *catalog) {
	divided := &project{jobs: p.jobs}
	for _, r := range p.rounds {
		cohorts := map[int]*round{}
		for _, b := range r.builds {
			if cohorts[b.job.cohort] == nil {
				cohorts[b.job.cohort] = &round{number: r.number}
				divided.rounds = append(divided.rounds, cohorts[b.job.cohort])
			}
			cohorts[b.job.cohort].builds = append(cohorts[b.job.cohort].builds, b)
		}
	}
	divided.workOutVersions(packages)
	p.slots = divided.slots
}

func (r *round) admits(j *job, candidate *run.Run) bool {
	if r == nil || candidate.StartedAt.Sub(r.builds[0].StartedAt) > roundLength {
		return false
	}
	// A job's rounds must be in the order of its runs, even when the rounds of two commits overlap.
	return len(j.builds) == 0 || j.builds[len(j.builds)-1].round.number < r.number
}

// jobNames returns the names of the builds' jobs, in order and each once.
func jobNames(builds []*build) []string {
	names := map[string]bool{}
	for _, b := range builds {
		names[b.job.name] = true
	}
	return slices.Sorted(maps.Keys(names))
}

// previous returns the job's run before this one, or nil.
func (b *build) previous() *build {
	if b.index == 0 {
		return nil
	}
	return b.job.builds[b.index-1]
}
