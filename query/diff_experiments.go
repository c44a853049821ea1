package query

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"depgraph/internal/run"
	"depgraph/internal/store"
	"depgraph/internal/triage"
	"depgraph/query/answer"
)

// sizeChanges is the order in which changes are listed.
var sizeChanges = []answer.Trend{answer.New, answer.Grown, answer.Shrunk, answer.Gone, answer.Same, answer.OnlyInB, answer.OnlyInA}

// compareExperiments reports whether the options name experiments, and if so fills in the result.
func (d *DiffResult) compareExperiments(ctx context.Context, options DiffOptions) (bool, error) {
	// Each experiment has toolchains of its own, so the scope is applied to each by itself.
	whole := store.Scope{Database: options.Database}
	return store.Reading(ctx, whole, func(db *store.DB, all store.Filter) (bool, error) {
		if !namesExperiments(ctx, db, all, options) {
			return false, nil
		}
		t := newTriager(db)
		var sides [2]diffSide
		for i, name := range []string{options.A, options.B} {
			scope := store.Scope(options.Scope)
			scope.Experiment = name
			var err error
			if sides[i], err = t.readDiffSide(ctx, scope); err != nil {
				return true, err
			}
		}
		d.describeChanges(t, sides)
		return true, nil
	})
}

// namesExperiments holds when either is an experiment's whole name, or both begin one and are not both runs.
func namesExperiments(ctx context.Context, db *store.DB, all store.Filter, options DiffOptions) bool {
	known := all.Experiments()
	if slices.Contains(known, options.A) || slices.Contains(known, options.B) {
		return true
	}
	begins := func(prefix string) bool {
		beginsSo := func(name string) bool { return strings.HasPrefix(name, prefix) }
		return prefix != "" && slices.ContainsFunc(known, beginsSo)
	}
	isRun := func(name string) bool {
		_, err := db.FindRuns(ctx, all, name)
		return err == nil
	}
	return begins(options.A) && begins(options.B) && (!isRun(options.A) || !isRun(options.B))
}

// diffSide is one of the two experiments.
type diffSide struct {
	sorted
	results triage.Results
}

func (t *triager) readDiffSide(ctx context.Context, scope store.Scope) (diffSide, error) {
	filter, err := t.db.Filter(ctx, scope)
	if err != nil {
		return diffSide{}, fmt.Errorf("%s: %w", scope.Experiment, err)
	}
	all, err := t.sort(ctx, filter)
	if err != nil {
		return diffSide{}, err
	}
	side := diffSide{sorted: all[0], results: triage.Results{}}
	if side.paired() {
		err = t.db.Pairs(ctx, filter, func(pair store.Pair) {
			if pair.Experiment == side.name && pair.Selected {
				side.results.AddPair(pair.Subject, pair.Comparison, pair.Detail)
			}
		})
		return side, err
	}
	err = t.db.Records(ctx, filter, 0, func(r *run.Run) error {
		side.results.AddRun(r)
		return nil
	})
	return side, err
}

func (d *DiffResult) describeChanges(t *triager, sides [2]diffSide) {
	d.Kind = "experiments"
	d.A = sides[0].name
	d.B = sides[1].name
	common := triage.Compare(sides[0].results, sides[1].results)
	d.Compared = common.Count()
	d.Causes = causeChanges(sides, common)
	d.Issues = t.issueChanges(sides, common)

	for i, side := range sides {
		for _, caveat := range side.caveats() {
			caveat.Experiment = side.name
			d.addCaveat(caveat)
		}
		uncompared := 0
		for _, group := range side.groups {
			uncompared += len(group.FailedRuns) - countCompared(group.FailedRuns, common)
		}
		if uncompared > 0 {
			d.addCaveat(answer.Caveat{Kind: answer.NotCompared, About: side.name, Count: uncompared, Others: []string{sides[1-i].name}})
		}
	}
}

func countCompared(runs []*run.Run, common triage.Common) (count int) {
	for _, r := range runs {
		if common.Has(r.Subject) {
			count++
		}
	}
	return count
}

func causeChanges(sides [2]diffSide, common triage.Common) []answer.CauseChange {
	sizes := map[triage.GroupKey][2]int{}
	latest := map[triage.GroupKey]*triage.Group{}
	for i, side := range sides {
		for _, group := range side.groups {
			if compared := countCompared(group.FailedRuns, common); compared > 0 {
				size := sizes[group.Key()]
				size[i] = compared
				sizes[group.Key()] = size
				latest[group.Key()] = group
			}
		}
	}
	changes := []answer.CauseChange{}
	for _, key := range slices.Sorted(maps.Keys(sizes)) {
		changes = append(changes, answer.CauseChange{
			Change:    changeInSize(sizes[key][0], sizes[key][1]),
			Root:      latest[key].Root,
			Cause:     latest[key].Cause,
			Signature: latest[key].Signature,
			Before:    sizes[key][0],
			After:     sizes[key][1],
		})
	}
	slices.SortStableFunc(changes, func(a, b answer.CauseChange) int {
		return cmp.Or(compareChanges(a.Change, b.Change), b.After-a.After, b.Before-a.Before)
	})
	return changes
}

func (t *triager) issueChanges(sides [2]diffSide, common triage.Common) []answer.IssueChange {
	byID := map[answer.IssueID]answer.IssueChange{}
	for i, side := range sides {
		for _, issue := range side.issues {
			change := byID[issue.ID]
			change.ID = issue.ID
			change.Title = issue.Title
			change.Mark = newMark(t.markOf(issue))
			compared := countCompared(issue.FailedRuns(), common)
			change.Uncompared += len(issue.Members) - compared
			if i == 0 {
				change.Before = compared
				change.Change = answer.OnlyInA
			} else {
				change.After = compared
				change.Change = answer.OnlyInB
			}
			if change.Before+change.After > 0 {
				change.Change = changeInSize(change.Before, change.After)
			}
			byID[issue.ID] = change
		}
	}
	return list(slices.SortedFunc(maps.Values(byID), func(a, b answer.IssueChange) int {
		bySize := cmp.Or(b.After-a.After, b.Before-a.Before, b.Uncompared-a.Uncompared)
		return cmp.Or(compareChanges(a.Change, b.Change), bySize, cmp.Compare(a.ID, b.ID))
	}))
}

func compareChanges(a, b answer.Trend) int {
	return slices.Index(sizeChanges, a) - slices.Index(sizeChanges, b)
}

func changeInSize(before, after int) answer.Trend {
	switch {
	case before == 0:
		return answer.New
	case after == 0:
		return answer.Gone
	case after > before:
		return answer.Grown
	case after < before:
		return answer.Shrunk
	}
	return answer.Same
}
