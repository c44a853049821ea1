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
		Use:   "why [RUN] CRATE",
		Short: "Show who has a crate, and which dependencies bring it in",
		Long: `Across runs, says who is on each version of a crate, which of their dependencies bring it in, and
which alone hold them there. With a registry index, it also says which release of each lets go.
With a run, it shows the paths from that run's subject to the crate.

A log has no edges, so these need ingested lockfiles, or ` + "`depgraph ingest --index`.",
		Example: `  depgraph why cudarc
  depgraph why cudarc@0.12
  depgraph why burn-cuda cudarc
  depgraph why csv:end proc-macro2@1.0.47 --limit 5`,
		Args: func(c *cobra.Command, args []string) error {
			return selectors(len(args)-1, arguments(1, 2))(c, args)
		},
		ValidArgsFunction: func(c *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
			names, directive := a.completing(crateNames)(c, args, prefix)
			if len(args) == 0 {
				subjects, _ := a.completing(subjectNames)(c, args, prefix)
				names = append(names, subjects...)
			}
			return names, directive
		},
	}
	addAmount(c, &limit, "limit", query.DefaultPaths, "show so many paths, or rows of each table")
	return a.reading(c, rowFormats, func(ctx context.Context, q question) error {
		if len(q.args) == 1 {
			usage, err := query.Usage(ctx, query.UsageOptions{Scope: q.scope, Crate: q.args[0], Limit: limit})
			if err == nil {
				q.out.Usage(usage)
			}
			return err
		}
		paths, err := query.Why(ctx, query.WhyOptions{Scope: q.scope, Run: q.args[0], Crate: q.args[1], Limit: limit})
		if err == nil {
			q.out.Why(paths)
		}
		return err
	})
}
