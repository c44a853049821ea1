package store

import (
	"context"

	"depgraph/graph"
	"depgraph/internal/crate"
	"depgraph/internal/run"
)

// Closure returns a run's graph: its own lockfile's, or else the edges known from anywhere among its packages.
func (db *DB) Closure(ctx context.Context, r *run.Run) (*graph.Closure, error) {
	return db.Closures().Of(ctx, r)
}

// Closures reads the graphs of many runs, and the edges of each package only once.
type Closures struct {
	db    *DB
	needs map[crate.Package]map[crate.Package]crate.EdgeSource
}

// Closures returns a reader, which does not see the edges that are written later.
func (db *DB) Closures() Closures {
	return Closures{db: db, needs: map[crate.Package]map[crate.Package]crate.EdgeSource{}}
}

// Of returns a run's graph, as [DB.Closure] does.
func (c Closures) Of(ctx context.Context, r *run.Run) (*graph.Closure, error) {
	lockfile, err := c.db.LockfileOf(ctx, r)
	if err != nil {
		return nil, err
	}
	if lockfile != nil {
		return graph.FromOwnLockfile(lockfile, r), nil
	}
	packages := r.PackagesIn(run.PhaseCompiled, run.PhaseCached, run.PhaseLocked, run.PhaseInferred)
	for _, p := range append(packages, r.Subject) {
		if c.needs[p] != nil {
			continue
		}
		if c.needs[p], err = c.db.Needs(ctx, p); err != nil {
			return nil, err
		}
	}
	return graph.FromEdges(r, c.needs), nil
}
