package main

import (
	"context"

	"github.com/spf13/cobra"

	"depgraph/query"
)

func init() { register((*app).whyCommand) }

func (a *app) whyCommand() *cobra.Command {
	var limit int
	c := &cobra.Command{
		Use:   "why RUN CRATE",
		Short: "Show the paths by which a run's subject depends on a crate",
		Long:  "A log has no edges, so this needs an ingested lockfile, or `depgraph ingest --index`.",
		Example: `  depgraph why burn-cuda cudarc
  depgraph why csv:end proc-macro2@1.0.47 --limit 5`,
		Args:              selectors(1, arguments(2, 2)),
		ValidArgsFunction: a.completing(subjectNames, crateNames),
	}
	addAmount(c, &limit, "limit", query.DefaultPaths, "show so many paths")
	return a.reading(c, rowFormats, func(ctx context.Context, q question) error {
		paths, err := query.Why(ctx, query.WhyOptions{Scope: q.scope, Run: q.args[0], Crate: q.args[1], Limit: limit})
		if err == nil {
			q.out.Why(paths)
		}
		return err
	})
}
