package query

import (
	"context"
	"maps"
	"slices"

	"depgraph/internal/crate"
	"depgraph/internal/run"
	"depgraph/internal/store"
)

// trial is what triage reads of one experiment.
type trial struct {
	name     string
	facts    store.Experiment
	asked    bool // false for an earlier one, which only tells what is known already
	settings map[int64]*run.Setting

	comparisons map[string]int
	regressed   []store.Pair
	spurious    []store.Pair
	changed     []store.Pair
	fixed       []store.Pair
	unprepared  []crate.Package
	alone       map[crate.Package]sideCounts // runs without a partner
	failures    []*run.Run                   // where the experiment has one side only

	regressions []*run.Run          // or where there is only one side, all the failures that are not spurious
	starts      map[run.ID]*run.Run // of the regressions that have one, by the id of their end run
}

type sideCounts struct{ start, end int }

// listTrials returns the experiments that pass a filter and all that came before them, oldest first.
func listTrials(ctx context.Context, db *store.DB, filter store.Filter) ([]*trial, error) {
	all, err := db.Filter(ctx, store.Scope{})
	if err != nil {
		return nil, err
	}
	asked := filter.Experiments()
	if len(asked) == 0 {
		unnamed := &trial{asked: true, settings: maps.Clone(filter.Settings)}
		unnamed.addOtherSide(all)
		return []*trial{unnamed}, nil
	}
	known, err := experiments(ctx, db, all)
	if err != nil {
		return nil, err
	}

	var trials []*trial
	byName := map[string]*trial{}
	for _, name := range all.Experiments() {
		_, isAsked := slices.BinarySearch(asked, name)
		byName[name] = &trial{name: name, facts: known[name], asked: isAsked, settings: map[int64]*run.Setting{}}
		trials = append(trials, byName[name])
	}
	for id, setting := range all.Settings {
		t := byName[setting.Experiment]
		if t != nil && (!t.asked || filter.Settings[id] != nil) {
			t.settings[id] = setting
		}
	}
	for _, t := range trials {
		t.addOtherSide(all)
	}
	slices.SortStableFunc(trials, func(a, b *trial) int { return a.facts.Compare(b.facts) })
	for !trials[len(trials)-1].asked {
		trials = trials[:len(trials)-1]
	}
	return trials, nil
}

func (t *trial) toolchains(side run.Side) []string {
	names := []string{}
	for _, setting := range t.settings {
		if setting.Side == side && setting.Toolchain != "" {
			names = append(names, setting.Toolchain)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (t *trial) has(side run.Side) bool {
	for _, setting := range t.settings {
		if setting.Side == side {
			return true
		}
	}
	return false
}

func (t *trial) paired() bool { return t.has(run.Start) && t.has(run.End) }

// addOtherSide brings back the side that a filter left out. A toolchain or a label chooses pairs, and never splits them.
func (t *trial) addOtherSide(all store.Filter) {
	if t.has(run.Start) == t.has(run.End) {
		return
	}
	missing := run.Start
	if t.has(run.Start) {
		missing = run.End
	}
	for id, setting := range all.Settings {
		if setting.Experiment == t.name && setting.Side == missing {
			t.settings[id] = setting
		}
	}
}

// readTrials fills in experiments with at most two passes over the runs, however many there are.
func readTrials(ctx context.Context, db *store.DB, filter store.Filter, trials []*trial) error {
	paired := map[string]*trial{}
	oneSided := map[string]*trial{}
	for _, t := range trials {
		t.comparisons = map[string]int{}
		t.alone = map[crate.Package]sideCounts{}
		if t.paired() {
			paired[t.name] = t
		} else {
			oneSided[t.name] = t
		}
	}
	if len(paired) > 0 {
		err := db.Pairs(ctx, filter, func(pair store.Pair) {
			if t := paired[pair.Experiment]; t != nil && (pair.Selected || !t.asked) {
				t.addPair(pair)
			}
		})
		if err != nil {
			return err
		}
	}
	for _, t := range paired {
		if err := t.readRegressions(ctx, db); err != nil {
			return err
		}
	}
	if len(oneSided) == 0 {
		return nil
	}
	return readFailures(ctx, db, oneSided)
}

func (t *trial) addPair(pair store.Pair) {
	t.comparisons[string(pair.Comparison)]++
	if pair.Start == 0 || pair.End == 0 {
		counts := t.alone[pair.Subject]
		if pair.End == 0 {
			counts.start++
		} else {
			counts.end++
		}
		t.alone[pair.Subject] = counts
	}
	if pair.Comparison == run.Fixed && pair.Start != 0 {
		t.fixed = append(t.fixed, pair)
	}
	if pair.End == 0 {
		return
	}
	switch pair.Comparison {
	case run.Regressed:
		t.regressed = append(t.regressed, pair)
	case run.SpuriousRegressed:
		t.spurious = append(t.spurious, pair)
	case run.PrepareFailed:
		t.unprepared = append(t.unprepared, pair.Subject)
	default:
		if pair.DifferentReasons && !pair.Detail.StartIsSpurious && pair.Comparison.FailsOnBothSides() {
			t.changed = append(t.changed, pair)
		}
	}
}

func readFailures(ctx context.Context, db *store.DB, trials map[string]*trial) error {
	all, err := db.Filter(ctx, store.Scope{})
	if err != nil {
		return err
	}
	wanted := all.Only(func(id int64, setting *run.Setting) bool {
		t := trials[setting.Experiment]
		return t != nil && t.settings[id] != nil
	})
	return db.RecordsByOutcome(ctx, wanted, false, 0, func(r *run.Run) error {
		if r.Outcome.Failed() {
			trials[r.Experiment].addFailure(r)
		}
		return nil
	})
}

// unpairedRuns counts the runs left without a partner although their subject ran on both sides.
func (t *trial) unpairedRuns() (runs, subjects int) {
	for subject, counts := range t.alone {
		if subject.Name != "" && counts.start > 0 && counts.end > 0 {
			runs += counts.start + counts.end
			subjects++
		}
	}
	return runs, subjects
}

// readSide reads one side's run of each pair.
func readSide(ctx context.Context, db *store.DB, pairs []store.Pair, side run.Side) ([]*run.Run, error) {
	places := make([]store.Seq, len(pairs))
	for i, pair := range pairs {
		places[i] = pair.End
		if side == run.Start {
			places[i] = pair.Start
		}
	}
	return db.RecordsAt(ctx, places)
}

func (t *trial) addFailure(r *run.Run) {
	t.failures = append(t.failures, r)
	if !r.Spurious() {
		t.regressions = append(t.regressions, r)
	}
}

// readRegressions reads the end run of each pair that regressed, and in a trial that was asked for its start run too.
// The two often lie on one page of the database, so they are read in one pass.
func (t *trial) readRegressions(ctx context.Context, db *store.DB) error {
	var ends, starts []store.Seq
	var endOfStart []int
	for i, pair := range t.regressed {
		ends = append(ends, pair.End)
		if t.asked && pair.Start != 0 {
			starts = append(starts, pair.Start)
			endOfStart = append(endOfStart, i)
		}
	}
	runs, err := db.RecordsAt(ctx, slices.Concat(ends, starts))
	if err != nil {
		return err
	}
	t.regressions = slices.Clip(runs[:len(ends)])
	t.starts = make(map[run.ID]*run.Run, len(starts))
	for i, start := range runs[len(ends):] {
		t.starts[t.regressions[endOfStart[i]].ID] = start
	}
	return nil
}

func (t *trial) spuriousFailures(ctx context.Context, db *store.DB) ([]*run.Run, error) {
	if t.paired() {
		return readSide(ctx, db, t.spurious, run.End)
	}
	return slices.DeleteFunc(slices.Clone(t.failures), func(r *run.Run) bool { return !r.Spurious() }), nil
}

// retryList takes only what Crater could find again: a crate of the registry, or a repository.
func (t *trial) retryList() []string {
	subjects := slices.Clone(t.unprepared)
	for _, pair := range slices.Concat(t.regressed, t.spurious) {
		subjects = append(subjects, pair.Subject)
	}
	for _, r := range t.failures {
		subjects = append(subjects, r.Subject)
	}
	names := []string{}
	for _, subject := range subjects {
		if subject.Version != "" || subject.IsRepository() {
			names = append(names, subject.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
