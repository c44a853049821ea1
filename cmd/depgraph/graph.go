package main

import (
	"context"

	"github.com/spf13/cobra"

	"depgraph/internal/render"
	"depgraph/query"
)

func init() { register((*app).graphCommand) }

func (a *app) graphCommand() *cobra.Command {
	var options query.GraphOptions
	c := &cobra.Command{
		Use:   "graph [CRATE...]",
		Short: "Write the graph, or a part of it, for a drawing tool",
		Long: `Writes the whole graph, one run's, or the neighbourhood of some crates. Failed runs and their
culprits are red, packages with weaker evidence against them are amber, and all of those are the
last to be left out. A dashed edge leads to a package that the run was not seen to build.`,
		Example: `  depgraph graph cudarc | dot -Tsvg > cudarc.svg
  depgraph graph --run burn-cuda --format mermaid
  depgraph graph --max-nodes 0 --format graphml > all.graphml`,
		Args:              selectors(0, arguments(0, anyNumber)),
		ValidArgsFunction: a.completing(crateNames),
	}
	c.Flags().StringVar(&options.Run, "run", "", "only the graph of `RUN`; with crates, its paths to them")
	completeFlag(c, "run", a.completing(subjectNames))
	addAmount(c, &options.MaxNodes, "max-nodes", query.DefaultMaxNodes, "leave out nodes past so many; 0 for no limit")
	formats := []render.Format{render.DOT, render.Mermaid, render.GraphML, render.JSON}
	return a.reading(c, formats, func(ctx context.Context, q question) error {
		options.Scope = q.scope
		options.Crates = q.args
		if options.MaxNodes == 0 {
			options.MaxNodes = -1 // the library's word for no limit
		}
		excerpt, err := query.Graph(ctx, options)
		if err != nil {
			return err
		}
		q.out.Graph(excerpt)
		if excerpt.Omitted > 0 {
			nodes := render.Count(excerpt.Omitted, "node")
			a.warn(nodes + " left out to keep the graph readable; --max-nodes raises the limit")
		}
		return nil
	})
}
