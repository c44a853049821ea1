package store

import (
	"context"

	"depgraph/internal/crate"
	"depgraph/internal/run"
)

// Build is a run, with the packages that it compiled or found cached.
type Build struct {
	ID       run.ID
	Subject  crate.Package
	Packages []PackageID // each once
}

// EachBuild calls visit with every run that passes the filter. It reuses the memory of Packages.
// Each package is given as the one that countsAs has at its id.
func (db *DB) EachBuild(ctx context.Context, filter Filter, countsAs []PackageID, visit func(Build)) error {
	var build Build
	var compiled, cached idList
	query := "SELECT r.id, r.subject, r.subject_version, r.compiled, r.cached FROM run r WHERE " + filter.sql()
	into := []any{&build.ID, orEmpty(&build.Subject.Name), orEmpty(&build.Subject.Version), &compiled, &cached}
	lastSeenIn := make([]int, len(countsAs)) // by package: the number of the last run that had it
	number := 0
	return db.each(ctx, query, nil, into, func() error {
		number++
		build.Packages = build.Packages[:0]
		for _, ids := range []idList{compiled, cached} {
			for _, id := range ids {
				id = countsAs[id]
				if lastSeenIn[id] != number {
					lastSeenIn[id] = number
					build.Packages = append(build.Packages, id)
				}
			}
		}
		visit(build)
		return nil
	})
}
