package store

import (
	"context"

	"depgraph/internal/run"
)

const isDated = "r.seq IN (SELECT seq FROM provenance WHERE started_at IS NOT NULL)"

// DatedRuns reads the runs that pass a filter and have a time, with their packages.
func (db *DB) DatedRuns(ctx context.Context, filter Filter) ([]*run.Run, error) {
	var runs []*run.Run
	err := db.records(ctx, isDated+" AND "+filter.sql(), nil, WithPackages, func(r *run.Run) error {
		runs = append(runs, r)
		return nil
	})
	return runs, err
}

// CountDated returns how many runs pass a filter, and how many of them have a time.
func (db *DB) CountDated(ctx context.Context, filter Filter) (total, dated int, err error) {
	query := "SELECT count(*), count(*) FILTER (WHERE " + isDated + ") FROM run r WHERE " + filter.sql()
	err = db.one(ctx, query, nil, &total, &dated)
	return total, dated, err
}
