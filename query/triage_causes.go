package query

import (
	"slices"

	"depgraph/internal/crate"
	"depgraph/internal/run"
	"depgraph/internal/triage"
	"depgraph/query/answer"
)

// causes is the analysis as triage reads it.
type causes struct {
	*analysis
	onRun   map[run.ID][]*Finding    // ranked
	cleared map[run.ID]crate.Package // what would be behind each run, had a rebuild not refuted it
}

func newCauses(a *analysis) causes {
	c := causes{analysis: a, onRun: map[run.ID][]*Finding{}, cleared: map[run.ID]crate.Package{}}
	for i := range a.Findings {
		f := &a.Findings[i]
		for i, id := range f.RunIDs {
			c.onRun[run.ID(id)] = append(c.onRun[run.ID(id)], f)
			if f.Is(answer.Refuted) && f.RunVersions[i] != "" {
				c.cleared[run.ID(id)] = crate.Package{Name: f.Crate, Version: f.RunVersions[i]}
			}
		}
	}
	return c
}

// failures pairs each run with what blame has decided about it.
func (c causes) failures(runs []*run.Run) []triage.Failure {
	failures := make([]triage.Failure, len(runs))
	for i, r := range runs {
		findings := c.onRun[r.ID]
		if _, explains := c.explanationOf(r.ID); explains != nil {
			findings = append([]*Finding{explains}, findings...)
		}
		failures[i] = triage.Failure{Run: r, Culprit: c.rootOf(r), Refuted: c.cleared[r.ID], Findings: findings}
	}
	return failures
}

// rootOf returns the package to file a run under, or none. That is the one which its failure is put down to,
// unless the evidence is too weak to put it in the place of the log's own word.
func (c causes) rootOf(r *run.Run) crate.Package {
	cause := c.causeOf(r.ID)
	failsInLog := slices.ContainsFunc(r.Failure.Implicated, func(i run.Implicated) bool {
		return i.Role == run.Failed && i.Package == cause.Package
	})
	if failsInLog || cause.Verdict == answer.Culprit && cause.Package.Version != "" {
		return cause.Package
	}
	return crate.Package{}
}

// standsBehind reports whether some run is put down to a crate that does not itself fail in it.
func (c causes) standsBehind(name string) bool {
	return slices.ContainsFunc(c.Findings, func(f Finding) bool {
		isHidden := f.Basis != answer.FailsToBuild && f.Basis != answer.Panics
		return f.Crate == name && f.Verdict == answer.Culprit && isHidden
	})
}
