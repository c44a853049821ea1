package main

import (
	"context"
	"errors"

	"depgraph/query"
)

// writeAdvisories is blame for the formats in which other tools take its findings.
func (a *app) writeAdvisories(ctx context.Context, q question, options query.BlameOptions) error {
	if options.Trino != "" {
		return usageError{errors.New("--trino gives no findings, so this format would be empty; use a database")}
	}
	result, err := query.Blame(ctx, options)
	if err != nil {
		return err
	}
	q.out.Advisories(result, q.scope.Toolchain != "")
	for _, note := range result.Notes {
		a.warn(note)
	}
	return nil
}
