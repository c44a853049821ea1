package query

import (
	"slices"

	"depgraph/internal/crate"
	"depgraph/internal/run"
	"depgraph/query/answer"
)

// causes is the analysis as triage reads it.
type causes struct {
	*analysis
	onPackage map[crate.Package][]*Finding // ranked
	cleared   map[run.ID]crate.Package     // what would be behind each run, had a rebuild not refuted it
}

func newCauses(a *analysis) causes {
	c := causes{analysis: a, onPackage: map[crate.Package][]*Finding{}, cleared: map[run.ID]crate.Package{}}
	for i := range a.Findings {
		f := &a.Findings[i]
		for _, version := range f.Versions {
			p := crate.Package{Name: f.Crate, Version: version}
			c.onPackage[p] = append(c.onPackage[p], f)
		}
		for i, id := range f.RunIDs {
			if f.Is(answer.Refuted) && f.RunVersions[i] != "" {
				c.cleared[run.ID(id)] = crate.Package{Name: f.Crate, Version: f.RunVersions[i]}
			}
		}
	}
	return c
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

// findingOn returns the finding on a package that bears on a run's failure, or one that says nothing.
func (c causes) findingOn(p crate.Package, r *run.Run) *Finding {
	if c.causeOf(r.ID).Package == p && p.Name != "" {
		_, f := c.explanationOf(r.ID)
		return f
	}
	for _, f := range c.onPackage[p] {
		if slices.Contains(f.RunIDs, int64(r.ID)) {
			return f
		}
	}
	return &Finding{}
}

// standsBehind reports whether some run is put down to a crate that does not itself fail in it.
func (c causes) standsBehind(name string) bool {
	return slices.ContainsFunc(c.Findings, func(f Finding) bool {
		isHidden := f.Basis != answer.FailsToBuild && f.Basis != answer.Panics
		return f.Crate == name && f.Verdict == answer.Culprit && isHidden
	})
}
