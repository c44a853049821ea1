package store

import (
	"context"

	"depgraph/graph"
	"depgraph/internal/crate"
	"depgraph/internal/run"
)

// Closure returns a run's graph: its own lockfile's, or else the edges known from anywhere among its packages.
func (db *DB) Closure(ctx context.Context, r *run.Run) (*graph.Closure, error) {
	lockfile, err := db.LockfileOf(ctx, r)
	if err != nil {
		return nil, err
	}
	if lockfile != nil {
		return graph.FromLockfile(lockfile, r.Subject), nil
	}
	needs := map[crate.Package]map[crate.Package]crate.EdgeSource{}
	packages := r.PackagesIn(run.PhaseCompiled, run.PhaseCached, run.PhaseLocked, run.PhaseInferred)
	for _, p := range append(packages, r.Subject) {
		needs[p], err = db.Needs(ctx, p)
		if err != nil {
			return nil, err
		}
	}
	return graph.FromEdges(r, needs), nil
}
