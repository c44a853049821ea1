package main

import (
	"github.com/spf13/cobra"

	"depgraph/internal/render"
	"depgraph/query"
	"depgraph/query/answer"
)

func init() { register((*app).markCommand) }

func (a *app) markCommand() *cobra.Command {
	var url, note string
	format := render.Table
	c := &cobra.Command{
		Use:   "mark ID filed|accepted|spurious|none",
		Short: "Record what was decided about an issue of triage",
		Long: `Records that an issue was filed, that its breakage is accepted, or that it is spurious; none takes
the mark back. From then on triage folds the issue to a line, in this experiment and in later ones.
A new mark keeps the address and the note of the old one, unless they are given.`,
		Example: `  depgraph mark 3f9c1e7a filed --url https://github.com/rust-lang/rust/issues/NUMBER
  depgraph mark 3f9c accepted --note "in the release notes"`,
		Args: cobra.MatchAll(arguments(2, 2), func(_ *cobra.Command, args []string) error {
			return answer.MarkStatus(args[1]).Check()
		}),
		ValidArgsFunction: func(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
			if len(args) != 1 {
				return nil, cobra.ShellCompDirectiveNoFileComp
			}
			return []string{"filed", "accepted", "spurious", "none"}, cobra.ShellCompDirectiveNoFileComp
		},
	}
	c.Flags().StringVar(&url, "url", "", "the `URL` at which it was filed")
	c.Flags().StringVar(&note, "note", "", "`TEXT` to show beside it")
	addChoice(c, &format, "format", "how to write the answer", render.Table, render.JSON)

	c.RunE = func(c *cobra.Command, args []string) error {
		options := query.MarkOptions{Database: a.databasePath(), Issue: args[0], Status: answer.MarkStatus(args[1])}
		if c.Flags().Changed("url") {
			options.URL = &url
		}
		if c.Flags().Changed("note") {
			options.Note = &note
		}
		result, err := query.MarkIssue(c.Context(), options)
		if err != nil {
			return err
		}
		out := a.newOutput(format)
		out.Marked(result)
		return out.Flush()
	}
	return c
}
