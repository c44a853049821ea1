package history

import (
	"slices"

	"depgraph/internal/crate"
	"depgraph/internal/run"
	"depgraph/query/answer"
)

// inquiry is the search for the cause of one break.
type inquiry struct {
	*episode // the first of the break's episodes, which all begin and end together
	project  *project
	options  Options
	result   answer.Break

	failing      []string      // the dependencies that did not build
	firstFailing crate.Package // the first of them, with its version
	// compared are the spells of the first round that have a good run before them.
	compared []*spell
	bumps    []*bump
}

func newInquiry(p *project, episodes []*episode, options Options) *inquiry {
	q := &inquiry{episode: episodes[0], project: p, options: options}
	var failures []*build
	for _, e := range episodes {
		failures = append(failures, e.failures...)
		switch e.trail.kind {
		case failedTest:
			q.result.Tests = append(q.result.Tests, e.trail.name)
		case failedCrate:
			q.failing = append(q.failing, e.trail.name)
		default:
		}
	}
	slices.SortFunc(failures, compareBuilds)
	q.describe(slices.Compact(failures))
	q.chooseComparison()
	if !q.failures[0].failedInTool() { // a tool is built with versions of its own, whatever the project's are
		q.findBumps()
		q.weighBumps()
	}
	return q
}

func (q *inquiry) describe(failures []*build) {
	first, last := failures[0], failures[len(failures)-1]
	b := &q.result
	b.Subject = q.project.result.Subject
	b.Jobs = jobNames(failures)
	b.Tests = answer.List(b.Tests)
	b.Signature, b.Message = clearestError(q.trail.symptom, q.failures)
	b.FirstBad = first.start()
	b.LastBad = last.start()
	b.Bad = *first.dated()
	b.Runs = idsOf(failures)
	if q.ended != nil {
		b.End = q.ended.dated()
		b.Ended = &b.End.StartedAt
	} else {
		b.Dormant = q.jobsHaveStopped()
	}
	if q.trail.kind == failedTool {
		b.Installing = new(last.Failure.Tool.Name)
	}
	b.FailingCrates = answer.List(q.failing)
	if len(q.failing) > 0 {
		q.firstFailing = failedPackage(q.failures[0].Run, q.failing[0]).Package
		b.Failing = new(q.firstFailing.String())
	}
}

func (q *inquiry) jobsHaveStopped() bool {
	latest := q.project.rounds[len(q.project.rounds)-1].builds[0].StartedAt
	for j := range q.latestSpells() {
		if latest.Sub(j.builds[len(j.builds)-1].StartedAt) <= longestGap {
			return false
		}
	}
	return true
}

// clearestError returns the error behind a symptom. A run has only its first
// error, so it is taken from a run that showed nothing else, if there is one.
func clearestError(s symptom, failures []*build) (signature, message string) {
	if s.kind == failedCrate {
		failed := failedPackage(failures[0].Run, s.name)
		return failed.Signature, failed.Message
	}
	alone := slices.IndexFunc(failures, func(b *build) bool { return len(b.symptoms) == 1 })
	failure := failures[max(alone, 0)].Failure
	return failure.Signature, failure.Message
}

func failedPackage(r *run.Run, name string) run.Implicated {
	for _, implicated := range r.Failure.Implicated {
		if implicated.Role == run.Failed && implicated.Package.Name == name {
			return implicated
		}
	}
	return run.Implicated{Package: crate.Package{Name: name}}
}

// chooseComparison picks the runs to compare. Of the jobs that broke first, the
// one that was good most recently leaves the fewest changes in between.
func (q *inquiry) chooseComparison() {
	for _, s := range q.opening() {
		if s.good != nil {
			q.compared = append(q.compared, s)
		}
	}
	if len(q.compared) == 0 {
		return
	}
	slices.SortStableFunc(q.compared, func(a, b *spell) int { return b.good.round.number - a.good.round.number })
	q.result.Good = q.compared[0].good.dated()
	q.result.LastGood = &q.result.Good.StartedAt
	q.result.Bad = *q.compared[0].first().dated()
}

// conclude finishes the break, once the other projects have been heard.
func (q *inquiry) conclude() answer.Break {
	q.rankBumps()
	fitting, grounds := q.whatFits()
	b := q.result
	b.Grounds = answer.List(grounds)
	b.Changed = answer.UnknownChange
	b.Candidates = []answer.Change{}
	if len(fitting) == 1 {
		b.Changed = fitting[0]
	} else if len(fitting) > 1 {
		b.Candidates = fitting
	}
	b.AlsoChanged = answer.List(without(q.changes(), b.Changed))
	b.Unstated = answer.List(q.unstated())
	b.Suspects = []answer.Suspect{}
	if slices.Contains(fitting, answer.DependencyChange) {
		b.Suspects = q.suspects()
	}
	return b
}
