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
		Short: "Draw the culprits, or some crates, and what brings them in",
		Long: `With no crate, draws each finding, the dependencies that bring it in, and for how many projects.
With crates, draws their versions, what brings each in, and how their users fare. A culprit is
red, a lead or a named package amber, and a victim purple. A dashed edge leads to a package that
a run was not seen to build.

--format svg is a finished picture. The other formats are for drawing tools.`,
		Example: `  depgraph graph --format svg > culprits.svg
  depgraph graph cubecl wgpu cudarc --format svg > gpu.svg
  depgraph graph --run burn-cuda --format mermaid
  depgraph graph --each-run --max-nodes 0 --format graphml > all.graphml`,
		Args:              selectors(0, arguments(0, anyNumber)),
		ValidArgsFunction: a.completing(crateNames),
	}
	c.Flags().StringVar(&options.Run, "run", "", "only the graph of `RUN`; with crates, its paths to them")
	completeFlag(c, "run", a.completing(subjectNames))
	c.Flags().BoolVar(&options.EachRun, "each-run", false, "sum nothing up: the runs and dependents of the crates, or the whole graph")
	c.MarkFlagsMutuallyExclusive("run", "each-run")
	addAmount(c, &options.MaxNodes, "max-nodes", query.DefaultMaxNodes, "leave out nodes past so many; 0 for no limit")
	formats := []render.Format{render.DOT, render.SVG, render.Mermaid, render.GraphML, render.JSON}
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
		for _, note := range render.GraphNotes(excerpt) {
			a.warnAfter(q, note)
		}
		return nil
	})
}
