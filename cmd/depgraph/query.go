package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"depgraph/query"
)

func init() { register((*app).queryCommand) }

func (a *app) queryCommand() *cobra.Command {
	var options query.SQLOptions
	var printSQL bool
	c := &cobra.Command{
		Use:   "query [NAME [ARG=VALUE...] | SQL]",
		Short: "Run an embedded query, or your own SQL",
		Long: `With no argument, lists the embedded queries. Your own SQL can only read. Its views are runs,
run_packages, implicated, failed_tests, updates, labels, pairs, edges, packages, experiments, marks
and proofs.`,
		Example: `  depgraph query
  depgraph query matrix crates=cubecl,wgpu,cudarc
  depgraph query duplicates crate=wgpu
  depgraph query shared --sql
  depgraph query 'select subject from runs where cause = :cause' cause=environment`,
		Args: func(_ *cobra.Command, args []string) error {
			options.Args = map[string]string{}
			for _, arg := range args[min(len(args), 1):] {
				name, value, ok := strings.Cut(arg, "=")
				if !ok {
					const remedy = "put SQL in quotes, and write a query's arguments as in crate=cudarc"
					return fmt.Errorf("%q is not ARG=VALUE; %s", arg, remedy)
				}
				options.Args[name] = value
			}
			return nil
		},
		ValidArgsFunction: a.completeQuery,
	}
	c.Flags().BoolVar(&printSQL, "sql", false, "print the embedded query's SQL, and do not run it")
	c.Flags().StringVar(&options.Trino, "trino", "", "run it on an export, on the Trino at `DSN`")
	return a.reading(c, rowFormats, func(ctx context.Context, q question) error {
		if len(q.args) == 0 {
			q.out.Queries(query.List())
			return nil
		}
		if printSQL {
			embedded, err := query.Lookup(q.args[0])
			if err == nil {
				q.out.Lines(strings.Split(strings.TrimSpace(embedded.SQL), "\n"))
			}
			return err
		}
		options.Scope = q.scope
		options.Query = q.args[0]
		rows := q.out.Rows()
		if err := query.SQL(ctx, options, rows); err != nil {
			return err
		}
		rows.Close()
		embedded, _ := query.Lookup(options.Query) // the user's own SQL has no limit
		if limit := embedded.DefaultLimit(options.Args); limit > 0 && rows.Count() >= limit {
			a.warnAfter(q, fmt.Sprintf("%s has limit=%d, so there may be more; limit=0 lists all", embedded.Name, limit))
		}
		return nil
	})
}
