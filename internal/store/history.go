package store

import (
	"context"
	"slices"

	"depgraph/internal/run"
)

const isDated = "r.seq IN (SELECT seq FROM provenance WHERE started_at IS NOT NULL)"

// DatedRuns reads the runs that pass a filter and have a time, with their packages.
func (db *DB) DatedRuns(ctx context.Context, filter Filter) ([]*run.Run, error) {
	where := isDated + " AND " + filter.sql()
	seqs, err := column[int64](ctx, db, "SELECT r.seq FROM run r WHERE "+where+" ORDER BY r.seq")
	if err != nil || len(seqs) == 0 {
		return nil, err
	}
	var runs []*run.Run
	err = db.records(ctx, where, nil, WithPackages|withoutProvenance, func(r *run.Run) error {
		runs = append(runs, r)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return runs, db.addProvenance(ctx, "started_at IS NOT NULL", nil, func(seq int64) *run.Run {
		if at, found := slices.BinarySearch(seqs, seq); found {
			return runs[at]
		}
		return nil
	})
}

// CountDated returns how many runs pass a filter, and how many of them have a time.
func (db *DB) CountDated(ctx context.Context, filter Filter) (total, dated int, err error) {
	query := "SELECT count(*), count(*) FILTER (WHERE " + isDated + ") FROM run r WHERE " + filter.sql()
	err = db.one(ctx, query, nil, &total, &dated)
	return total, dated, err
}
