package report

import (
	"context"

	"depgraph/query"
)

// BuildWithin is Build for a page of some size, with the usual shares of it for all but the excerpts.
func BuildWithin(ctx context.Context, options query.TriageOptions, size, excerpts int) (*Page, error) {
	share := func(part int) int { return int(int64(part) * int64(size) / int64(pageBudget.page)) }
	return build(ctx, options, budget{
		page:     size,
		prose:    share(pageBudget.prose),
		table:    share(pageBudget.table),
		excerpts: excerpts,
		paths:    share(pageBudget.paths),
		crates:   share(pageBudget.crates),
		usages:   share(pageBudget.usages),
		ways:     share(pageBudget.ways),
		issues:   share(pageBudget.issues),
		rows:     pageBudget.rows,
	})
}

// BuildTracing is Build with another limit on the ways that it finds for the tables of `why`.
func BuildTracing(ctx context.Context, options query.TriageOptions, ways int) (*Page, error) {
	limits := pageBudget
	limits.ways = ways
	return build(ctx, options, limits)
}
