package main

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"depgraph/internal/render"
	"depgraph/query"
)

func init() { register((*app).blameCommand) }

func (a *app) blameCommand() *cobra.Command {
	var view render.BlameView
	var options query.BlameOptions
	c := &cobra.Command{
		Use:   "blame [CRATE[@REQ]...]",
		Short: "Say which dependency versions go with failures, and which cause them",
		Long: `For each crate named, it says whether any version is the cause of failures, and if not, what is.
A row for each release line then compares its users with their peers, and naming a line or a
version opens it up. With few projects, it shows the runs themselves. With no crate it gives
every finding: a culprit, a lead (correlated), or a package that a log names on too little evidence.`,
		Example: `  depgraph blame cudarc
  depgraph blame cudarc@0.19 --explain
  depgraph blame
  depgraph blame cudarc --subjects --format csv
  depgraph blame --format osv > findings.json
  depgraph blame 'cubecl*' wgpu --logs logs/`,
		Args:              selectors(0, arguments(0, anyNumber)),
		ValidArgsFunction: a.completing(crateNames),
	}
	flags := c.Flags()
	flags.BoolVar(&view.Explain, "explain", false,
		"add p and q, the comparison group, what was ruled out, and example logs")
	flags.BoolVar(&options.Subjects, "subjects", false,
		"list the subjects that have each version: first those that it hurt, with the path to it")
	flags.BoolVar(&view.Findings, "findings", false, "leave out the version table, so that CSV gives the findings")
	addAmount(c, &view.Limit, "limit", 6, "show so many findings and crates in prose; 0 for all")
	flags.StringVar(&options.Trino, "trino", "", "make the version table from an export, on the Trino at `DSN`")
	c.MarkFlagsMutuallyExclusive("subjects", "findings")
	return a.reading(c, rowFormatsAnd(render.AdvisoryFormats...), func(ctx context.Context, q question) error {
		options.Scope = q.scope
		options.Crates = q.args
		options.Untraced = q.out.Format != render.JSON && len(q.args) == 0 && !view.Explain
		if slices.Contains(render.AdvisoryFormats, q.out.Format) {
			return a.writeAdvisories(ctx, q, options)
		}
		result, err := query.Blame(ctx, options)
		if err != nil {
			return err
		}
		view.Asked = q.args
		q.out.Blame(result, view)
		a.noteBesideCSV(q, result.Notes)
		return nil
	})
}
