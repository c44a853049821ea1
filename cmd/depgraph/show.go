package main

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"depgraph/ingest"
	"depgraph/internal/fetch"
	"depgraph/internal/render"
	"depgraph/query"
)

func init() { register((*app).showCommand) }

func (a *app) showCommand() *cobra.Command {
	var contextLines int
	var packages bool
	var job string
	c := &cobra.Command{
		Use:   "show FILE | - | RUN",
		Short: "Explain one log or one run: what failed, whose fault it is, and what to try",
		Long: `FILE, a URL, or - for standard input, is any stretch of a build's output, and needs no database.
Where there is one, it adds what is known of the failure. RUN is a run in the database: an id or
its first digits, or SUBJECT[@VERSION][:start|:end]. Run it in the project's folder for exact commands.`,
		Example: `  cargo build 2>&1 | depgraph show -
  depgraph show build.log
  depgraph show ahash@0.7.6:end --context 30`,
		Args:              arguments(1, 1),
		ValidArgsFunction: a.completingOrFiles(subjectNames),
	}
	addAmount(c, &contextLines, "context", query.DefaultContext,
		"show so many lines after the evidence, and half as many before")
	c.Flags().BoolVar(&packages, "packages", false, "list the packages")
	c.Flags().StringVar(&job, "job", "", "of a file that holds several jobs, show the job `NAME`")
	return a.reading(c, rowFormatsAnd(render.GitHub), func(ctx context.Context, q question) error {
		options := query.ShowOptions{Scope: q.scope, Run: q.args[0], Context: contextLines, Folder: "."}
		if contextLines == 0 {
			options.Context = query.NoContext
		}
		result, err := a.show(ctx, options, job, c.Flags().Changed("logs"))
		if result != nil && err == nil {
			q.out.Show(result, packages)
		}
		return err
	})
}

// show finds what the argument means. The result is nil for a file that was refused, which has been said.
func (a *app) show(ctx context.Context, options query.ShowOptions, job string, inLogs bool) (*query.ShowResult, error) {
	name := options.Run
	isFile := namesFile(name) && !query.IsStoredSubject(ctx, options.Scope, name)
	isSource := isFile || name == standardStream || fetch.IsURL(name)
	if isSource && !inLogs {
		return a.showFile(ctx, options, job)
	}
	if job != "" {
		return nil, errJobWithoutFile
	}
	if _, err := os.Stat(options.Database); err == nil {
		return query.Show(ctx, options)
	}
	info, err := os.Stat(name)
	if err == nil && info.IsDir() {
		return nil, fmt.Errorf("%s is a folder; name one log in it, or read them all with `depgraph ingest`", name)
	}
	return nil, fmt.Errorf("there is no file %s, and there is no database at %s in which to look for such a run; "+
		"make one with `depgraph ingest LOGS`, or name another with --db", name, options.Database)
}

func (a *app) showFile(ctx context.Context, options query.ShowOptions, job string) (*query.ShowResult, error) {
	db, err := a.readThrowaway(ctx, ingest.Options{KeepLogs: ingest.KeepAll, BareLockfiles: true}, options.Run)
	if err != nil {
		return nil, err
	}
	defer db.remove()
	if db.Added == 0 && db.Refused > 0 {
		return nil, nil
	}
	return query.ShowFile(ctx, query.ShowFileOptions{
		Name: options.Run, Runs: db.path, Job: job, Context: options.Context, Folder: options.Folder, Known: options.Scope,
	})
}
