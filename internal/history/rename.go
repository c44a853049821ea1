package history

import (
	"cmp"
	"iter"
	"regexp"
	"slices"

	"depgraph/internal/run"
)

// longestGap is how long a job may go without running and still exist. A weekly job may miss a turn.
const longestGap = 15 * day

// traits is what a job keeps when it is edited. A field that a match ignores is empty.
type traits struct {
	name, workflow, system, channel, command string
}

var number = regexp.MustCompile(`\d+`)

// matches are the ways in which a job is known again after an edit, the closest first.
// Each returns what must have stayed the same, or the zero value if too little is known.
var matches = []func(traits) traits{
	func(t traits) traits { // its steps were changed
		t.command = ""
		return t
	},
	func(t traits) traits { // its workflow's file was renamed
		t.workflow = ""
		return t
	},
	func(t traits) traits { // a version in its name was raised
		t.name = number.ReplaceAllString(t.name, "N")
		t.command = number.ReplaceAllString(t.command, "N")
		return t
	},
	func(t traits) traits { // it was renamed outright
		if t.command == "" {
			return traits{}
		}
		t.name = ""
		return t
	},
}

// joinRenamed joins each job that stops to the one that takes its place, under that one's name.
func joinRenamed(jobs []series) []series {
	for _, match := range matches {
		successors := findSuccessors(jobs, match)
		// The earliest go first, so that a job that was renamed twice arrives whole.
		order := make([]int, len(jobs))
		for i := range order {
			order[i] = i
		}
		slices.SortFunc(order, func(a, b int) int { return compareRuns(jobs[a].runs[0], jobs[b].runs[0]) })
		for _, i := range order {
			if next, replaced := successors[i]; replaced {
				jobs[next].runs = append(jobs[i].runs, jobs[next].runs...)
				jobs[i].runs = nil
			}
		}
		jobs = slices.DeleteFunc(jobs, func(j series) bool { return j.runs == nil })
	}
	return jobs
}

// terminus is the first or the last run of a job.
type terminus struct {
	*run.Run
	job     int
	isStart bool
}

// findSuccessors returns, by the position of a job that stops, the position of the one that takes its place.
func findSuccessors(jobs []series, match func(traits) traits) map[int]int {
	alike := map[traits][]terminus{}
	for i, j := range jobs {
		opening, closing := match(traitsOf(slices.All(j.runs))), match(traitsOf(slices.Backward(j.runs)))
		alike[opening] = append(alike[opening], terminus{Run: j.runs[0], job: i, isStart: true})
		alike[closing] = append(alike[closing], terminus{Run: j.runs[len(j.runs)-1], job: i})
	}
	delete(alike, traits{})
	successors := map[int]int{}
	for _, ends := range alike {
		slices.SortStableFunc(ends, func(a, b terminus) int { return compareRuns(a.Run, b.Run) })
		for i := 1; i < len(ends); i++ {
			if takesOver(ends, i) {
				successors[ends[i-1].job] = ends[i].job
			}
		}
	}
	return successors
}

// takesOver reports whether a job starts soon after a like one has stopped, and neither has a rival.
func takesOver(ends []terminus, at int) bool {
	stop, start := ends[at-1], ends[at]
	gap := start.StartedAt.Sub(stop.StartedAt)
	areSiblings := stop.Commit == start.Commit && gap <= roundLength
	if stop.isStart || !start.isStart || areSiblings || gap > longestGap {
		return false
	}
	return !hasRival(ends, at-1, -1) && !hasRival(ends, at, +1)
}

// hasRival reports whether the next other job, going back or forward in time, stops or starts in the same round.
func hasRival(ends []terminus, at, step int) bool {
	own := ends[at]
	for i := at + step; i >= 0 && i < len(ends); i += step {
		if ends[i].StartedAt.Sub(own.StartedAt).Abs() > roundLength {
			return false
		}
		if ends[i].job != own.job && ends[i].isStart == own.isStart {
			return true
		}
	}
	return false
}

// traitsOf takes each trait from the first of some runs that shows it.
func traitsOf(runs iter.Seq2[int, *run.Run]) (t traits) {
	for _, r := range runs {
		t.name = cmp.Or(t.name, nameOf(r))
		t.workflow = cmp.Or(t.workflow, r.Workflow)
		t.system = cmp.Or(t.system, systemOf(r))
		t.channel = cmp.Or(t.channel, channelOf(r))
		t.command = cmp.Or(t.command, r.Command)
	}
	return t
}
