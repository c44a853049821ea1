package query

import (
	"context"
	"maps"
	"regexp"
	"slices"

	"depgraph/graph"
	"depgraph/internal/store"
)

// namesFamilies matches the SQL that may read the view `families`.
var namesFamilies = regexp.MustCompile(`(?i)\bfamilies\b`)

// familiesOf returns the families among the runs that pass a filter.
func familiesOf(ctx context.Context, db *store.DB, filter store.Filter) (graph.Families, error) {
	g, err := db.Graph(ctx, filter)
	if err != nil {
		return nil, err
	}
	return g.Families(), nil
}

// familiesView returns the families as the view that SQL and the export have.
func familiesView(ctx context.Context, db *store.DB, filter store.Filter) (store.ComputedView, error) {
	families, err := familiesOf(ctx, db, filter)
	view := store.ComputedView{Name: "families", Columns: "crate TEXT PRIMARY KEY, family TEXT"}
	for _, name := range slices.Sorted(maps.Keys(families)) {
		view.Add(name, families[name].Family)
	}
	return view, err
}
