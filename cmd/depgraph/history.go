package main

import (
	"context"

	"github.com/spf13/cobra"

	"depgraph/internal/render"
	"depgraph/query"
)

func init() { register((*app).historyCommand) }

func (a *app) historyCommand() *cobra.Command {
	const defaultLimit = 5
	var limit int
	c := &cobra.Command{
		Use:   "history [SUBJECT]",
		Short: "Say when a project's CI went red, and what changed",
		Long: `Lists each break with its last good and first bad run, and what changed between them: a
dependency, the commit, the toolchain or the runner. Open breaks come first, and flaky tests
stand apart. SUBJECT is OWNER/REPO, REPO or a workspace crate.`,
		Example: `  depgraph history --logs github:OWNER/REPO
  depgraph history --logs downloaded-zips/ --format markdown
  depgraph history OWNER/REPO --branch release`,
		Args: cobra.MatchAll(arguments(0, 1), func(c *cobra.Command, _ []string) error {
			return checkGitHubFlags(c, inputsOf(c), "--logs github:OWNER/REPO")
		}),
		ValidArgsFunction: a.completing(subjectNames),
	}
	addGitHubFlags(c, &a.logOptions)
	c.Flags().Lookup("branch").Usage = "follow the branch `NAME` in place of the main one"
	addAmount(c, &limit, "limit", defaultLimit, "list at most N of a project's ended breaks; 0 for all")
	return a.reading(c, rowFormatsAnd(render.GitHub), func(ctx context.Context, q question) error {
		options := query.HistoryOptions{Scope: q.scope, Branch: a.logOptions.Branch, Folder: "."}
		if len(q.args) > 0 {
			options.Subject = q.args[0]
		}
		result, err := query.History(ctx, options)
		if err != nil {
			return err
		}
		q.out.History(result, limit)
		a.noteBesideCSV(q, result.Notes)
		return nil
	})
}
