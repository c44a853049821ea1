package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"depgraph/ingest"
	"depgraph/query"
)

func init() { register((*app).diffCommand) }

func (a *app) diffCommand() *cobra.Command {
	var all bool
	var job string
	c := &cobra.Command{
		Use:   "diff A B",
		Short: "Show what changed between two logs, lockfiles, runs or experiments",
		Long: `For logs, lockfiles and runs it lists the packages that differ, suspects first. Two files need no
database. For experiments it lists the issues and root causes that are new, gone, grown or shrunk.`,
		Example: `  depgraph diff green.log red.log
  git show HEAD~1:Cargo.lock | depgraph diff - Cargo.lock
  depgraph diff csv:start csv:end
  depgraph diff beta-1.95-1 beta-1.95-2`,
		Args:              arguments(2, 2),
		ValidArgsFunction: a.completingOrFiles(experimentNames, subjectNames),
	}
	c.Flags().BoolVar(&all, "all", false, "also list the packages that only one of the runs printed")
	c.Flags().StringVar(&job, "job", "", "of files that hold several jobs, compare the job `NAME`")
	return a.reading(c, rowFormats, func(ctx context.Context, q question) error {
		result, err := a.diff(ctx, q, job)
		if err != nil {
			return err
		}
		q.out.Diff(result, all)
		a.noteBesideCSV(q, result.Notes)
		return nil
	})
}

// diff finds what the arguments mean.
func (a *app) diff(ctx context.Context, q question, job string) (*query.DiffResult, error) {
	hasFile := slices.ContainsFunc(q.args, namesFile)
	if job != "" && !hasFile {
		return nil, errJobWithoutFile
	}
	// A name in the database comes first, since its run may have a lockfile that the file lacks.
	result, err := query.Diff(ctx, query.DiffOptions{Scope: q.scope, A: q.args[0], B: q.args[1]})
	if err != nil && hasFile {
		return a.diffFiles(ctx, q, job)
	}
	return result, err
}

// diffFiles reads each file into a throw-away database of its own, so that equal files stay two runs.
func (a *app) diffFiles(ctx context.Context, q question, job string) (*query.DiffResult, error) {
	sides := make([]query.DiffSide, len(q.args))
	for i, name := range q.args {
		sides[i] = query.DiffSide{Scope: q.scope, Name: name}
		if !namesFile(name) {
			continue
		}
		db, err := a.readThrowaway(ctx, ingest.Options{BareLockfiles: true}, name)
		if err != nil {
			return nil, err
		}
		defer db.remove()
		isLockfile := db.Added == 0 && db.Lockfiles == 1
		if db.Added == 0 && !isLockfile {
			return nil, fmt.Errorf("%s holds no log of cargo and is no lockfile; give two logs, or two lockfiles", name)
		}
		sides[i] = query.DiffSide{Scope: query.Scope{Database: db.path}, Name: name, IsFile: true, IsLockfile: isLockfile}
	}
	return query.DiffFiles(ctx, sides[0], sides[1], job)
}
