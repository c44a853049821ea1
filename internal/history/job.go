package history

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"depgraph/internal/run"
	"depgraph/query/answer"
)

// A name does not identify a job. Two workflows often both have a job "test", and a job is renamed whenever
// a value of its matrix changes. So the runs of each name are split where they show that they are of several
// jobs (this file and namesakes.go), and then a job that stops is joined to the one that takes its place (rename.go).

// unnamedJob is the job of a run whose log names none.
const unnamedJob = "build"

// series is runs that are taken to be of one job, oldest first.
type series struct {
	name string
	runs []*run.Run
}

// findJobs sorts a project's runs, oldest first, into jobs in order of name.
func findJobs(runs []*run.Run) []series {
	byName := map[string][]*run.Run{}
	for _, r := range runs {
		byName[nameOf(r)] = append(byName[nameOf(r)], r)
	}
	var jobs []series
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		jobs = append(jobs, series{name: name, runs: byName[name]}.split(divisions)...)
	}
	jobs = joinRenamed(jobs)
	makeNamesUnique(jobs)
	slices.SortFunc(jobs, func(a, b series) int { return strings.Compare(a.name, b.name) })
	return jobs
}

func nameOf(r *run.Run) string { return cmp.Or(r.Job, r.Toolchain, unnamedJob) }

func makeNamesUnique(jobs []series) {
	bearers := map[string]int{}
	for i, j := range jobs {
		bearers[j.name]++
		if bearers[j.name] > 1 {
			jobs[i].name = fmt.Sprintf("%s [%d]", j.name, bearers[j.name])
		}
	}
}

// division is one way to tell jobs of one name apart. It returns the name of each run's job, with an
// empty one where it cannot say, or nil if the runs do not show that they are of several jobs.
type division func(series) []string

// divisions are tried in order, the surest first.
var divisions = []division{
	byWorkflow,
	bySetting(systemOf),
	bySetting(channelOf),
	bySetting(commandOf),
	byPlaceInRound,
	byTimeOfDay,
}

// split applies the first division that fits, and then tries to split each part further.
func (s series) split(ways []division) []series {
	for i, divide := range ways {
		parts := s.group(divide(s))
		if len(parts) < 2 {
			continue
		}
		var jobs []series
		for _, part := range parts {
			jobs = append(jobs, part.split(ways[i:])...)
		}
		return jobs
	}
	return []series{s}
}

// group gathers the runs under their names. One without a name goes with the run that is most like it.
func (s series) group(names []string) []series {
	byName := map[string][]*run.Run{}
	for i, name := range names {
		if name == "" {
			name = s.nameOfLikest(i, names)
		}
		byName[name] = append(byName[name], s.runs[i])
	}
	var parts []series
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		parts = append(parts, series{name: name, runs: byName[name]})
	}
	return parts
}

// nameOfLikest returns the name of the nearby run that is most like one, or else that of the whole series.
func (s series) nameOfLikest(own int, names []string) string {
	const nearby = 50
	r := s.runs[own]
	likest := -1
	for i := max(own-nearby, 0); i < min(own+nearby, len(names)); i++ {
		if names[i] != "" && (likest < 0 || compareLikeness(r, s.runs[i], s.runs[likest]) < 0) {
			likest = i
		}
	}
	if likest < 0 {
		return s.name
	}
	return names[likest]
}

// compareLikeness puts first the one of two runs that is likelier to be of the same job as a third.
func compareLikeness(r, a, b *run.Run) int {
	return cmp.Or(
		answer.TrueFirst(systemOf(a) == systemOf(r), systemOf(b) == systemOf(r)),
		answer.TrueFirst(channelOf(a) == channelOf(r), channelOf(b) == channelOf(r)),
		answer.TrueFirst(a.Command == r.Command, b.Command == r.Command),
		answer.TrueFirst(slices.Equal(a.FailedTests, r.FailedTests), slices.Equal(b.FailedTests, r.FailedTests)),
		answer.TrueFirst(isSameTimeOfDay(a, r), isSameTimeOfDay(b, r)),
		cmp.Compare(a.StartedAt.Sub(r.StartedAt).Abs(), b.StartedAt.Sub(r.StartedAt).Abs()),
	)
}

// byWorkflow needs no further evidence. Only GitHub's API gives a run its workflow.
func byWorkflow(s series) []string {
	names := make([]string, len(s.runs))
	workflows := map[string]bool{}
	for i, r := range s.runs {
		if r.Workflow != "" {
			names[i] = r.Workflow + ": " + s.name
			workflows[r.Workflow] = true
		}
	}
	if len(workflows) < 2 {
		return nil
	}
	return names
}

// bySetting divides runs by something that the workflow's file decides. One job has one value on one commit,
// so two values that keep meeting on a commit are two jobs. A value that only follows another is an edit of the file.
func bySetting(setting func(*run.Run) string) division {
	return func(s series) []string {
		const leastMeetings = 2 // a value may hold a date or a seed, and so differ once from any other
		meetings := map[[2]string]int{}
		latest := map[string]string{} // by commit
		areSeveral := false
		for _, r := range s.runs {
			before, now := latest[r.Commit], setting(r)
			if r.Commit != "" && differs(before, now) {
				pair := [2]string{min(before, now), max(before, now)}
				meetings[pair]++
				areSeveral = areSeveral || meetings[pair] >= leastMeetings
			}
			latest[r.Commit] = cmp.Or(now, before)
		}
		if !areSeveral {
			return nil
		}
		names := make([]string, len(s.runs))
		for i, r := range s.runs {
			if setting(r) != "" {
				names[i] = s.nameWith(setting(r))
			}
		}
		return names
	}
}

func (s series) nameWith(detail string) string { return s.name + " [" + detail + "]" }

// systemOf returns the runner's image without its version, which may differ between two runs of one job.
func systemOf(r *run.Run) string {
	end := strings.IndexAny(r.Runner, "-: ")
	if end < 0 {
		return r.Runner
	}
	return r.Runner[:end]
}

// channelOf returns stable, beta or nightly, or nothing for a run whose rustc is unknown.
func channelOf(r *run.Run) string {
	switch {
	case r.Rustc == "":
		return ""
	case strings.Contains(r.Rustc, "-nightly"):
		return "nightly"
	case strings.Contains(r.Rustc, "-beta"):
		return "beta"
	}
	return "stable"
}

func commandOf(r *run.Run) string { return r.Command }
