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
		issues:   share(pageBudget.issues),
		rows:     pageBudget.rows,
	})
}
