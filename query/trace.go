package query

import (
	"context"

	"depgraph/graph"
	"depgraph/internal/crate"
	"depgraph/internal/store"
	"depgraph/query/answer"
)

// TraceOptions says whose users to trace.
type TraceOptions struct {
	Scope
	Findings []int64  // by id
	MaxNodes int      // in the picture of one finding
	Crates   []string // exact names
}

// Traces is how projects get some findings and some crates.
type Traces struct {
	Overview *graph.Excerpt           // of all findings, as [Graph] draws it
	Pictures map[int64]*graph.Excerpt // by finding
	Reaches  map[int64]answer.Reach   // likewise, as [Blame] gives them
	// Usages has every row of each crate, as [Usage] gives it. Which release lets go is said only of the rows that a
	// finding is about, since each takes a search of the index.
	Usages map[string][]answer.RangeUsage
}

// Trace answers many questions about paths together, so that they share the reading of each project's graph.
func Trace(ctx context.Context, options TraceOptions) (*Traces, error) {
	return store.Reading(ctx, store.Scope(options.Scope), func(db *store.DB, filter store.Filter) (*Traces, error) {
		a, err := analyse(ctx, db, filter)
		if err != nil {
			return nil, err
		}
		t := newTracer(db, filter, a)
		traces := &Traces{Pictures: map[int64]*graph.Excerpt{}}
		// The counts come first, since a picture of few runs takes every run for a user, in place of the sample.
		if traces.Reaches, err = t.reaches(ctx, options.Findings); err != nil {
			return nil, err
		}
		if traces.Usages, err = t.usages(ctx, options.Crates); err != nil {
			return nil, err
		}
		for id := range traces.Reaches {
			choose := func(c *focusChoice) error { return c.addFinding(a.finding(id)) }
			if traces.Pictures[id], err = t.draw(ctx, options.MaxNodes, choose); err != nil {
				return nil, err
			}
		}
		traces.Overview, err = t.overview(ctx, nil, DefaultMaxNodes)
		return traces, err
	})
}

// reaches leaves out the ids that no finding has.
func (t *tracer) reaches(ctx context.Context, ids []int64) (map[int64]answer.Reach, error) {
	reaches := map[int64]answer.Reach{}
	for _, id := range ids {
		found := t.analysis.finding(id)
		if found == nil {
			continue
		}
		f := *found
		if err := t.addReach(ctx, &f); err != nil {
			return nil, err
		}
		reaches[id] = f.Reach
	}
	return reaches, nil
}

func (t *tracer) usages(ctx context.Context, names []string) (map[string][]answer.RangeUsage, error) {
	tables, err := t.analysis.tables(names)
	if err != nil {
		return nil, err
	}
	index, _, err := openIndex(ctx, t.db)
	if err != nil {
		return nil, err
	}
	usages := map[string][]answer.RangeUsage{}
	for _, name := range names {
		table := tables[crate.Fold(name)]
		for _, row := range table.Ranges {
			reader := usageReader{tracer: t, limit: DefaultPaths}
			if row.Finding != 0 {
				reader.index = index
			}
			usage, err := reader.row(ctx, t.analysis.focusOn(table, row))
			if err != nil {
				return nil, err
			}
			usages[name] = append(usages[name], usage)
		}
	}
	return usages, nil
}
