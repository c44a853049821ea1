package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"depgraph/internal/report"
	"depgraph/query"
)

func init() { register((*app).reportCommand) }

func (a *app) reportCommand() *cobra.Command {
	var path, reportURL string
	c := &cobra.Command{
		Use:   "report --out FILE",
		Short: "Write one HTML page to hand on",
		Long: `Writes one page that works offline: outcomes, issues, findings, each project's history, and a view
of every crate and every run.`,
		Example: `  depgraph report --out report.html
  depgraph report --logs all.tar.zst --out beta.html`,
		Args: cobra.MatchAll(arguments(0, 0), func(*cobra.Command, []string) error {
			if path == "" {
				return errors.New("name the file to write with --out")
			}
			return nil
		}),
	}
	c.Flags().StringVar(&path, "out", "", "write to `FILE`, or with - to standard output")
	addReportURL(c, &reportURL)

	return a.reading(c, nil, func(ctx context.Context, q question) error {
		if path != standardStream {
			if err := checkOutput(c, path); err != nil {
				return err
			}
		}
		page, err := report.Build(ctx, query.TriageOptions{Scope: q.scope, ReportURL: reportURL})
		if err != nil {
			return err
		}
		if path == standardStream {
			return page.Write(a.stdout)
		}
		if err := writeOutput(c, path, page.Write); err != nil {
			return err
		}
		q.out.Lines([]string{path + ": " + page.Summary()})
		return nil
	})
}
