package history

import (
	"slices"

	"depgraph/internal/crate"
	"depgraph/internal/run"
)

// inquiry is the search for the cause of one break.
type inquiry struct {
	*episode // the first of the break's episodes, which all begin and end together
	project  *project
	options  Options
	result   *Break

	failing []string // the dependencies that did not build
	// compared are the spells of the first round that have a good run before them.
	compared []*spell
	bumps    []*bump
}

func newInquiry(p *project, episodes []*episode, options Options) *inquiry {
	q := &inquiry{episode: episodes[0], project: p, options: options, result: &Break{}}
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
	b := q.result
	b.Failures = runsOf(failures)
	b.Jobs = jobNames(failures)
	b.Signature, b.Message = clearestError(q.trail.symptom, q.failures)
	if q.ended != nil {
		b.Ended = q.ended.Run
	} else {
		b.Dormant = q.jobsHaveStopped()
	}
	if q.trail.kind == failedTool {
		b.Tool = b.LastBad().Failure.Tool
	}
	if len(q.failing) > 0 {
		b.Failing = failedPackage(q.failures[0].Run, q.failing[0]).Package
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
	q.result.LastGood = q.compared[0].good.Run
	q.result.Compared = q.compared[0].first().Run
}

// conclude finishes the break, once the other projects have been heard.
func (q *inquiry) conclude() *Break {
	q.rankBumps()
	verdict := q.whatChanged()
	q.result.Changed = verdict.changed
	q.result.AlsoChanged = verdict.also
	q.result.Reason = verdict.reason
	if verdict.suspectsBumps {
		q.result.Suspects = q.suspects()
	}
	return q.result
}
