package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"depgraph/internal/render"
	"depgraph/query"
)

func init() { register((*app).triageCommand) }

// triageFlags are the flags of triage alone.
type triageFlags struct {
	limit     int
	issue     string
	reportURL string
	retryList string
	folder    string
}

func (a *app) triageCommand() *cobra.Command {
	var flags triageFlags
	c := &cobra.Command{
		Use:   "triage [EXPERIMENT]",
		Short: "Gather an experiment's regressions into issues",
		Long: `Gathers regressions into issues by the change behind them, each with the packages at fault. New
issues come first, and marked ones fold to a line. Spurious regressions stand apart. The experiment
may be left out when the database has only one.`,
		Example: `  depgraph triage beta-1.95-1
  depgraph triage --logs all.tar.zst --format markdown
  depgraph triage --issue 3f9c1e7a --format markdown
  depgraph triage --out issues
  depgraph triage --retry-list > retry.txt`,
		Args:              arguments(0, 2),
		ValidArgsFunction: a.completing(experimentNames),
	}
	addAmount(c, &flags.limit, "limit", 15, "show so many issues in the table format; 0 for all")
	c.Flags().StringVar(&flags.issue, "issue", "", "write only the issue with this `ID`, in full")
	c.Flags().StringVar(&flags.folder, "out", "", "also write each issue to `DIR`, as ID.md, ready to file")
	c.MarkFlagsMutuallyExclusive("issue", "out")
	addReportURL(c, &flags.reportURL)
	c.Flags().StringVar(&flags.retryList, "retry-list", "",
		"write Crater's list of subjects to retry, to standard output, or with = to `FILE`")
	c.Flags().Lookup("retry-list").NoOptDefVal = standardStream

	return a.reading(c, rowFormats, func(ctx context.Context, q question) error {
		args := flags.takeRetryFile(q.args)
		if err := arguments(0, 1)(c, args); err != nil {
			return usageError{err}
		}
		options := query.TriageOptions{Scope: q.scope, ReportURL: flags.reportURL}
		if len(args) == 1 {
			if q.scope.Experiment != "" && q.scope.Experiment != args[0] {
				return usageError{fmt.Errorf("%s and --experiment %s name two experiments; give one", args[0], q.scope.Experiment)}
			}
			options.Experiment = args[0]
			if err := c.Flags().Set("experiment", args[0]); err != nil { // so that the suggested commands keep to it
				return err
			}
			a.complete = completerFor(c)
			q.out.Complete = a.complete
		}
		if !c.Flags().Changed("issue") {
			return a.writeTriage(c, q, options, flags)
		}
		if flags.retryList != "" {
			return usageError{errors.New("--retry-list is about a whole experiment; give it without --issue")}
		}
		result, err := query.TriageIssue(ctx, query.IssueOptions{TriageOptions: options, ID: flags.issue})
		if err != nil {
			return err
		}
		q.out.Issue(result)
		a.noteBesideCSV(q, result.Notes)
		return nil
	})
}

func addReportURL(c *cobra.Command, address *string) {
	c.Flags().StringVar(address, "report-url", "", "link to the logs of the Crater report at `URL`")
}

// takeRetryFile returns the arguments without the file of --retry-list.
// That flag's value is optional, so after a space it arrives as an argument.
func (f *triageFlags) takeRetryFile(args []string) []string {
	if len(args) == 0 || f.retryList != standardStream {
		return args
	}
	last := args[len(args)-1]
	looksLikeFile := strings.HasSuffix(last, ".txt") || strings.ContainsAny(last, `/\`)
	if len(args) == 1 && !looksLikeFile {
		return args
	}
	f.retryList = last
	return args[:len(args)-1]
}

func (a *app) writeTriage(c *cobra.Command, q question, options query.TriageOptions, flags triageFlags) error {
	toFile := flags.retryList != "" && flags.retryList != standardStream
	if toFile {
		if err := checkOutput(c, flags.retryList); err != nil {
			return err
		}
	}
	result, err := query.Triage(c.Context(), options)
	if err != nil {
		return err
	}
	if flags.folder != "" {
		if err := writeIssues(c, flags.folder, result); err != nil {
			return err
		}
		defer a.warnAfter(q, "wrote "+render.Count(len(result.Issues), "issue")+" to "+flags.folder)
	}
	if flags.retryList == standardStream {
		q.out.Lines(result.Retry)
		return nil
	}
	q.out.Triage(result, flags.limit)
	a.noteBesideCSV(q, result.Notes)
	if !toFile {
		return nil
	}
	return writeOutput(c, flags.retryList, func(w io.Writer) error {
		out := render.New(w, render.Table)
		out.Lines(result.Retry)
		return out.Flush()
	})
}

// writeIssues writes each issue's Markdown to a file of its own. It leaves the folder's other files as they are.
func writeIssues(c *cobra.Command, folder string, result *query.TriageResult) error {
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return fmt.Errorf("%w; --out takes a folder that may be written", err)
	}
	for _, issue := range result.Issues {
		err := writeOutput(c, filepath.Join(folder, string(issue.ID)+".md"), func(w io.Writer) error {
			_, err := io.WriteString(w, render.IssueMarkdown(result.Issue(issue)))
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
