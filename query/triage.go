package query

import (
	"context"
	"fmt"
	"strings"

	"depgraph/internal/store"
	"depgraph/query/answer"
)

// TriageOptions names the experiment in its Scope, which may be left out when the database has only one.
type TriageOptions struct {
	Scope
	// ReportURL is the address of the experiment's report, for links to its logs.
	// Without it they go to where the report was read from, or else to Crater's usual address.
	ReportURL string
}

// TriageResult is an experiment's regressions, by the change behind them and by root cause.
type TriageResult struct {
	Experiment string       `json:"experiment"` // empty for runs that have none
	Start      []string     `json:"start"`      // the toolchains of the start side
	End        []string     `json:"end"`        // the toolchains of the end side
	Paired     bool         `json:"paired"`     // false with one side only, when all failures count as regressions
	Report     *Publication `json:"report"`     // nil where the logs are not known to be published

	Comparisons map[string]int  `json:"comparisons"` // how many pairs there are, by Crater's word
	Issues      []answer.Issue  `json:"issues"`      // the regressions by the change behind them, largest first
	Groups      []answer.Group  `json:"groups"`      // the same regressions by root cause, largest first
	Spurious    []answer.Group  `json:"spurious"`    // failures that call for a retry
	Changed     []answer.Group  `json:"changed"`     // pairs that fail on both sides, for different reasons
	Fixed       []answer.Group  `json:"fixed"`       // pairs that got further, by the failure on the start side
	Retry       []string        `json:"retry"`       // as in Crater's retry-regressed-list.txt
	Caveats     []answer.Caveat `json:"-"`           // what limits the answer
	Notes       []string        `json:"notes"`       // the caveats in words
}

// Publication is the report to which links to logs lead.
type Publication struct {
	URL     string `json:"url"`     // of its folder
	Assumed bool   `json:"assumed"` // no source gave it, and it is Crater's usual one
}

// Triage sorts an experiment's regressions into issues, and into groups under the package at fault.
func Triage(ctx context.Context, options TriageOptions) (*TriageResult, error) {
	scope := store.Scope(options.Scope)
	return store.Reading(ctx, scope, func(db *store.DB, filter store.Filter) (*TriageResult, error) {
		if names := filter.Experiments(); len(names) > 1 {
			return nil, fmt.Errorf("there are %d experiments here; name one of %s",
				len(names), strings.Join(names, ", "))
		}
		results, err := newTriager(db).results(ctx, filter, options.ReportURL)
		if err != nil {
			return nil, err
		}
		return results[0], nil
	})
}

// TriageAll triages every experiment in a scope, oldest first, and reads the database once for all of them.
func TriageAll(ctx context.Context, options TriageOptions) ([]*TriageResult, error) {
	scope := store.Scope(options.Scope)
	return store.Reading(ctx, scope, func(db *store.DB, filter store.Filter) ([]*TriageResult, error) {
		return newTriager(db).results(ctx, filter, options.ReportURL)
	})
}
