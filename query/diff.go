package query

import (
	"context"

	"depgraph/internal/store"
	"depgraph/query/answer"
)

// DiffOptions names two runs, or two experiments.
type DiffOptions struct {
	Scope
	A, B string
}

// DiffResult is what changed from A to B. Runs and lockfiles have Packages, and experiments have Causes.
type DiffResult struct {
	Kind     string                 `json:"kind"`     // "runs", "lockfiles" or "experiments"
	A        string                 `json:"a"`        // as it was named
	B        string                 `json:"b"`        // as it was named
	Runs     []Run                  `json:"runs"`     // the two, where runs are compared
	Settings []answer.SettingChange `json:"settings"` // what else differs between the runs
	Packages []answer.PackageChange `json:"packages"` // suspects first
	Causes   []answer.CauseChange   `json:"causes"`   // new ones first
	Issues   []answer.IssueChange   `json:"issues"`   // of experiments: by the change behind the regressions
	Compared int                    `json:"compared"` // of experiments: how many subjects both ran
	Caveats  []answer.Caveat        `json:"-"`        // what the comparison may have missed
	Notes    []string               `json:"notes"`    // the caveats in words
}

func newDiffResult(a, b string) *DiffResult {
	return &DiffResult{
		A: a, B: b, Runs: []Run{}, Settings: []answer.SettingChange{}, Packages: []answer.PackageChange{},
		Causes: []answer.CauseChange{}, Issues: []answer.IssueChange{},
	}
}

func (d *DiffResult) addCaveat(c answer.Caveat) { d.Caveats = append(d.Caveats, c) }

// Diff compares two experiments when A or B is the name of one, or each the start of one, and else two runs.
func Diff(ctx context.Context, options DiffOptions) (*DiffResult, error) {
	result := newDiffResult(options.A, options.B)
	if done, err := result.compareExperiments(ctx, options); done || err != nil {
		return result, err
	}
	return store.Reading(ctx, store.Scope(options.Scope), func(db *store.DB, filter store.Filter) (*DiffResult, error) {
		return result, result.compareStoredRuns(ctx, db, filter)
	})
}
