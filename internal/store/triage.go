package store

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"depgraph/internal/run"
)

// Seq is a run's place in one database, by which it is quickest to read. 0 is no run.
type Seq int64

// RecordsAt reads some runs, and returns them in the order asked for.
func (db *DB) RecordsAt(ctx context.Context, places []Seq) ([]*run.Run, error) {
	inOrder := slices.Compact(slices.Sorted(slices.Values(places)))
	if len(inOrder) == 0 {
		return nil, nil
	}
	list, err := json.Marshal(inOrder)
	if err != nil {
		return nil, err
	}
	const isListed = "seq IN (SELECT value FROM json_each(?))"
	found := make([]*run.Run, 0, len(inOrder))
	err = db.records(ctx, "r."+isListed, []any{string(list)}, withoutImplicated, func(r *run.Run) error {
		found = append(found, r)
		return nil
	})
	if err != nil {
		return nil, err
	}
	runAt := func(seq Seq) *run.Run {
		at, _ := slices.BinarySearch(inOrder, seq)
		return found[at]
	}
	runs := make([]*run.Run, len(places))
	for i, seq := range places {
		runs[i] = runAt(seq)
	}
	// A query for each run takes 0.3 CPU-seconds more in the triage of a million.
	return runs, db.addImplicated(ctx, "i."+isListed, string(list), runAt)
}

// Only returns a filter for those of f's settings that keep accepts.
func (f Filter) Only(keep func(id int64, setting *run.Setting) bool) Filter {
	f.Settings = maps.Clone(f.Settings)
	maps.DeleteFunc(f.Settings, func(id int64, setting *run.Setting) bool { return !keep(id, setting) })
	f.narrowed = true
	return f
}

// RecordsByOutcome reads the runs that pass a filter: either those that passed, or all the others.
func (db *DB) RecordsByOutcome(
	ctx context.Context, filter Filter, passed bool, detail Detail, visit func(*run.Run) error,
) error {
	return db.records(ctx, "(r.outcome = 'pass') = ? AND "+filter.sql(), []any{passed}, detail, visit)
}

// FlakyVersions returns the versions of a subject that both pass and fail, in one mode, on one toolchain.
// A project's own CI changes its code under one version, so only the runs of experiments compare.
// A channel's name, such as beta, may be another compiler in another experiment.
func (db *DB) FlakyVersions(ctx context.Context, subject string) ([]string, error) {
	return column[string](ctx, db, `
		SELECT coalesce(r.subject_version, '')
		FROM run r CROSS JOIN setting s ON s.id = r.setting
		WHERE r.subject = ? AND s.toolchain <> '' AND s.experiment <> ''
		GROUP BY r.subject_version, s.toolchain, s.mode, iif(s.toolchain GLOB '*[0-9]*', '', s.experiment)
		HAVING max(r.outcome = 'pass') AND max(r.outcome NOT IN ('pass', 'unknown') AND NOT r.spurious)`, subject)
}

// MayRepeat reports whether an experiment's subject can have run twice in one mode on one toolchain.
// Crater's runs, which have a mode, are one to a setting.
func (db *DB) MayRepeat(ctx context.Context) (possible bool, err error) {
	err = db.one(ctx, `SELECT EXISTS (
		SELECT 1 FROM setting WHERE toolchain <> '' AND experiment <> ''
		GROUP BY toolchain, mode HAVING mode = '' OR count(*) > 1)`, nil, &possible)
	return possible, err
}
