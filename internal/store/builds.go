package store

import (
	"context"

	"depgraph/internal/crate"
	"depgraph/internal/run"
)

// Build is a run, with the packages that it compiled or found cached.
type Build struct {
	ID       run.ID
	Subject  string // "" when the log names none
	Outcome  run.Outcome
	Packages []PackageID // each once
}

// PlainPackages returns every package as the views give it, without a git commit, indexed by its id.
func (db *DB) PlainPackages(ctx context.Context) ([]crate.Package, error) {
	packages, err := db.Packages(ctx)
	for id, p := range packages {
		packages[id] = p.Plain()
	}
	return packages, err
}

// EachBuild calls visit with every run that passes the filter. It reuses the memory of Packages.
// The commits of one version count as one package, as they do in the views. That takes the result of PlainPackages.
func (db *DB) EachBuild(ctx context.Context, filter Filter, plain []crate.Package, visit func(Build)) error {
	oneID := make(map[crate.Package]PackageID, len(plain))
	for id, p := range plain {
		oneID[p] = PackageID(id)
	}
	countsAs := make([]PackageID, len(plain))
	for id, p := range plain {
		countsAs[id] = oneID[p]
	}

	var build Build
	var compiled, cached idList
	query := "SELECT r.id, r.subject, r.outcome, r.compiled, r.cached FROM run r WHERE " + filter.sql()
	into := []any{&build.ID, orEmpty(&build.Subject), orEmpty(&build.Outcome), &compiled, &cached}
	lastSeenIn := make([]int, len(plain)) // by package: the number of the last run that had it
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
