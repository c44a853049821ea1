package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"runtime/debug"
	"slices"

	"github.com/spf13/cobra"

	"depgraph/ingest"
	"depgraph/internal/render"
	"depgraph/internal/store"
	"depgraph/query"
)

var rowFormats = []render.Format{render.Table, render.JSON, render.CSV, render.Markdown}

func rowFormatsAnd(more ...render.Format) []render.Format { return slices.Concat(rowFormats, more) }

// question is what a reading command has to work with.
type question struct {
	args  []string
	scope query.Scope
	out   *render.Output
}

func (a *app) databasePath() string {
	return cmp.Or(a.database, os.Getenv("DEPGRAPH_DB"), store.DefaultPath)
}

// answerFunc is the work of a command that reads runs.
type answerFunc func(context.Context, question) error

// readingFlags are those of every such command.
type readingFlags struct {
	scope  query.Scope
	logs   []string
	index  string
	format render.Format
}

// reading gives a command the flags that choose its runs and its format. The first of formats is the default.
func (a *app) reading(c *cobra.Command, formats []render.Format, answer answerFunc) *cobra.Command {
	chosen := &readingFlags{format: render.Table}
	flags := c.Flags()
	flags.StringArrayVar(&chosen.logs, "logs", nil,
		"read `SOURCE` into a throw-away database, and answer from that (repeatable)")
	flags.StringVar(&chosen.index, "index", "", "with --logs, add edges from the registry index at `INDEX`")
	flags.StringVar(&chosen.scope.Experiment, "experiment", "", "only runs of the experiment `NAME`")
	flags.StringVar(&chosen.scope.Toolchain, "toolchain", "", "only runs on the toolchain `NAME`")
	flags.Var(labels{&chosen.scope.Labels}, "label", "only runs with this label (repeatable)")
	completeFlag(c, "experiment", a.completing(experimentNames))
	completeFlag(c, "toolchain", a.completing(toolchainNames))
	if len(formats) > 0 {
		chosen.format = formats[0]
		addChoice(c, &chosen.format, "format", "how to write the answer", formats...)
	}
	c.RunE = func(c *cobra.Command, args []string) error {
		q := question{args: args, scope: chosen.scope, out: a.newOutput(chosen.format)}
		q.scope.Database = a.databasePath()
		switch {
		case len(chosen.logs) > 0:
			return a.askOfLogs(c, chosen, q, answer)
		case chosen.index != "":
			return usageError{errors.New("--index goes with --logs; for a database, run `depgraph ingest --index INDEX`")}
		}
		return ask(c.Context(), q, answer)
	}
	return c
}

// heapGrowthFor returns by how many percent the heap may grow between collections. A small database has memory to
// spare, and a large one's graph holds so few pointers that collecting often costs little.
func heapGrowthFor(database string) int {
	const large = 256 << 20
	if info, err := os.Stat(database); err == nil && info.Size() > large {
		return 10
	}
	return 300
}

// setHeapGrowth sets that percentage, unless the user's GOGC does.
func setHeapGrowth(percent int) (restore func()) {
	if os.Getenv("GOGC") != "" {
		return func() {}
	}
	before := debug.SetGCPercent(percent)
	return func() { debug.SetGCPercent(before) }
}

// ask answers a question.
func ask(ctx context.Context, q question, answer answerFunc) error {
	defer setHeapGrowth(heapGrowthFor(q.scope.Database))()
	return errors.Join(answer(ctx, q), q.out.Flush())
}

// askOfLogs answers from a throw-away database.
func (a *app) askOfLogs(c *cobra.Command, chosen *readingFlags, q question, answer answerFunc) error {
	options := a.logOptions
	options.Index = chosen.index
	quotesPassingLogs := c.Name() == "grep" || c.Name() == "show"
	if quotesPassingLogs {
		options.KeepLogs = ingest.KeepAll
	}
	db, err := a.readThrowaway(c.Context(), options, chosen.logs...)
	if err != nil {
		return err
	}
	defer db.remove()
	if db.Added+db.Lockfiles == 0 {
		return nil // the ingest has said why
	}
	q.scope.Database = db.path
	return ask(c.Context(), q, answer)
}
