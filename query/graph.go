package query

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"depgraph/graph"
	"depgraph/internal/crate"
	"depgraph/internal/run"
	"depgraph/internal/store"
	"depgraph/internal/triage"
)

// LoadGraph reads the graph of the runs in a scope, for gonum's algorithms.
func LoadGraph(ctx context.Context, scope Scope) (*graph.Graph, error) {
	return store.Reading(ctx, store.Scope(scope), func(db *store.DB, filter store.Filter) (*graph.Graph, error) {
		return db.Graph(ctx, filter)
	})
}

// DefaultMaxNodes is about as many nodes as a drawing can hold and still be read.
const DefaultMaxNodes = 40

// GraphOptions chooses what to draw: one run's graph, some crates, or with neither the findings.
type GraphOptions struct {
	Scope
	Run      string
	Crates   []string
	EachRun  bool // draw runs and packages one by one: those next to the crates, or with none the whole graph
	MaxNodes int  // DefaultMaxNodes when 0; no limit when negative
}

// Graph returns a picture of the graph. Across runs that is an overview: some versions, how their users fare, and
// which dependencies bring them in for how many projects.
func Graph(ctx context.Context, options GraphOptions) (*graph.Excerpt, error) {
	const noLimit = 1 << 30 // more nodes than any graph has, with room to add to it
	most := cmp.Or(options.MaxNodes, DefaultMaxNodes)
	if most < 0 {
		most = noLimit
	}
	return store.Reading(ctx, store.Scope(options.Scope), func(db *store.DB, filter store.Filter) (*graph.Excerpt, error) {
		if err := checkCrateNames(ctx, db, options.Crates); err != nil {
			return nil, err
		}
		a, err := analyse(ctx, db, filter)
		switch {
		case err != nil:
			return nil, err
		case options.Run == "" && options.EachRun:
			return a.excerpt(ctx, db, filter, options.Crates, most)
		case options.Run == "":
			return newTracer(db, filter, a).overview(ctx, options.Crates, most)
		}
		r, closure, err := findClosure(ctx, db, filter, options.Run)
		if err != nil {
			return nil, err
		}
		var targets []int32
		for _, text := range options.Crates {
			nodes, err := nodesNamed(text, r, closure)
			if err != nil {
				return nil, err
			}
			targets = append(targets, nodes...)
		}
		slices.Sort(targets)
		return closure.Excerpt(r, slices.Compact(targets), a.causeOf(r.ID), most), nil
	})
}

func (a *analysis) excerpt(
	ctx context.Context, db *store.DB, filter store.Filter, crates []string, most int,
) (*graph.Excerpt, error) {
	g, err := db.Graph(ctx, filter)
	if err != nil {
		return nil, err
	}
	selected, err := crate.Select(crates, g.Packages)
	if err != nil {
		return nil, err
	}
	var focus []run.PackageID
	for _, id := range selected {
		focus = append(focus, run.PackageID(id))
	}
	return g.Excerpt(focus, a.causeOf, most), nil
}

// DefaultPaths is how many paths Why returns unless told.
const DefaultPaths = 10

// WhyOptions names a run and a crate in it.
type WhyOptions struct {
	Scope
	Run   string // an id, or SUBJECT[@VERSION][:SIDE]
	Crate string // NAME, NAME@REQUIREMENT or a pattern
	Limit int
}

// Why finds the paths from a run's subject to a crate.
func Why(ctx context.Context, options WhyOptions) (*graph.Paths, error) {
	if _, err := crate.ParseSelector(options.Crate); err != nil {
		return nil, err
	}
	return store.Reading(ctx, store.Scope(options.Scope), func(db *store.DB, filter store.Filter) (*graph.Paths, error) {
		r, closure, err := findClosure(ctx, db, filter, options.Run)
		if err != nil {
			return nil, err
		}
		if !closure.HasEdges() {
			return nil, fmt.Errorf("no edges are known for %s, since a log shows none; add them with "+
				"`depgraph ingest Cargo.lock` (with --subject NAME if it is no member of that workspace) "+
				"or `depgraph ingest --index INDEX`", triage.SubjectName(r))
		}
		targets, err := nodesNamed(options.Crate, r, closure)
		if err != nil {
			return nil, err
		}
		return closure.Describe(r, targets, cmp.Or(options.Limit, DefaultPaths)), nil
	})
}

// nodesNamed returns those of a run's dependencies that a selector names. It must name one.
func nodesNamed(text string, r *run.Run, closure *graph.Closure) (nodes []int32, err error) {
	selector, err := crate.ParseSelector(text)
	if err != nil {
		return nil, err
	}
	for node, p := range closure.Packages {
		if int32(node) != graph.SubjectNode && selector.Matches(p) {
			nodes = append(nodes, int32(node))
		}
	}
	name := triage.SubjectName(r)
	switch {
	case len(nodes) > 0:
		return nodes, nil
	case slices.ContainsFunc(r.PackagesIn(run.PhaseCompiled, run.PhaseCached), selector.Matches):
		return nil, fmt.Errorf("%s built %s, but nothing in its lockfile leads there; "+
			"give the lockfile that it built from with `depgraph ingest LOG --lockfile FILE`", name, text)
	case slices.ContainsFunc(r.PackagesIn(run.PhaseDownloaded), selector.Matches):
		return nil, fmt.Errorf("%s only downloaded %s, and no known edge leads to it; "+
			"its lockfile would tell: `depgraph ingest Cargo.lock`", name, text)
	}
	list := fmt.Sprintf("depgraph show %d --packages", r.ID)
	return nil, fmt.Errorf("in %s, %w", name, selector.Explain(text, closure.Packages[1:], list))
}

// findClosure reads the run that a user means, and all that it needs.
func findClosure(ctx context.Context, db *store.DB, filter store.Filter, name string) (*run.Run, *graph.Closure, error) {
	r, err := db.FindRun(ctx, filter, name, store.WithPackages)
	if err != nil {
		return nil, nil, err
	}
	closure, err := db.Closure(ctx, r)
	return r, closure, err
}
