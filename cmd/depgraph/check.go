package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"depgraph/ingest"
	"depgraph/internal/fetch"
	"depgraph/internal/render"
	"depgraph/query"
	"depgraph/query/answer"
)

func init() { register((*app).checkCommand) }

// threshold is the weakest verdict that fails a check.
type threshold string

const (
	failOnNamed   threshold = "named"
	failOnCulprit threshold = "culprit"
	failOnProven  threshold = "proven"
	failNever     threshold = "never"
)

func (t threshold) isReachedBy(w answer.Warning) bool {
	switch t {
	case failOnNamed:
		return true
	case failOnCulprit:
		return w.Verdict == answer.Culprit
	case failOnProven:
		return w.Proof != nil && *w.Proof == answer.Proven
	default:
		return false
	}
}

func (a *app) checkCommand() *cobra.Command {
	options := query.CheckOptions{MaxLockfileSize: ingest.DefaultMaxLockfileSize}
	c := &cobra.Command{
		Use:   "check LOCKFILE",
		Short: "Find the versions in a Cargo.lock that are known to break",
		Long: `Lists the locked versions that are culprits or failed to build in a log, and how to leave them.
It exits with 3 when there is one whose verdict is at least that of --fail-on.`,
		Example: `  depgraph check Cargo.lock
  depgraph check Cargo.lock --toolchain beta --fail-on culprit
  depgraph check Cargo.lock --findings findings.json --format github`,
		Args: cobra.MatchAll(arguments(1, 1), findingsStandAlone),
	}
	c.Flags().Var(size{&options.MaxLockfileSize}, "max-lockfile-size", "refuse a larger lockfile")
	c.Flags().StringArrayVar(&options.Findings, "findings", nil,
		"read the findings in `FILE|URL`, from blame --format osv, in place of a database (repeatable)")
	failOn := failOnNamed
	addChoice(c, &failOn, "fail-on", "the weakest verdict that exits with 3",
		failOnNamed, failOnCulprit, failOnProven, failNever)
	return a.reading(c, rowFormatsAnd(render.SARIF, render.GitHub), func(ctx context.Context, q question) error {
		options.Scope, options.Lockfile = q.scope, q.args[0]
		ctx = fetch.OnWait(ctx, func(address, reason string) { a.warn(address + ": " + reason) })
		result, err := query.Check(ctx, options)
		if err != nil {
			return err
		}
		for _, damage := range result.Damage {
			const remedy = "the rest was checked, so mend that line or take the file from version control"
			a.warn(options.Lockfile + ": " + damage + "; " + remedy)
			a.status = exitFailed
		}
		if slices.ContainsFunc(result.Findings, failOn.isReachedBy) {
			a.status = exitFound
		}
		q.out.Check(result)
		a.noteBesideCSV(q, result.Notes)
		return nil
	})
}

// findingsStandAlone refuses the flags that choose runs, of which a file of findings has none.
func findingsStandAlone(c *cobra.Command, _ []string) error {
	for _, name := range []string{"logs", "index", "experiment", "label"} {
		if c.Flags().Changed("findings") && c.Flags().Changed(name) {
			return fmt.Errorf("--findings reads no runs, so it cannot go with --%s; give one of them", name)
		}
	}
	return nil
}
