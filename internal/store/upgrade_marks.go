package store

import (
	"context"
	"slices"

	"depgraph/internal/buildlog"
	"depgraph/internal/run"
	"depgraph/internal/triage"
	"depgraph/query/answer"
)

// giveMarksTheirRuns completes the marks of format 2, which hold only an issue's id. That is a hash of the
// error, and may change when the logs are masked and diagnosed again. So the failures are first filed as they stand.
// An id that came from a culprit is not found here, and does not depend on the error's words.
func (w *Writer) giveMarksTheirRuns(ctx context.Context) error {
	marks, err := w.Marks(ctx)
	if len(marks) == 0 || err != nil {
		return err
	}
	experiments, err := w.regressions(ctx)
	if err != nil {
		return err
	}
	filer := triage.NewFiler()
	runs := map[answer.IssueID]jsonList[run.ID]{}
	for _, failures := range experiments {
		issues, err := filer.File(failures[0].Run.Experiment, failures, func(r *run.Run) ([]triage.Diagnostic, error) {
			return w.diagnostics(ctx, r.ID)
		})
		if err != nil {
			return err
		}
		for _, issue := range issues {
			for _, member := range issue.Members {
				runs[issue.ID] = append(runs[issue.ID], member.Run.ID)
			}
		}
	}
	for id := range marks {
		if err := w.do(ctx, "UPDATE mark SET runs = ? WHERE issue = ?", runs[answer.IssueID(id)], id); err != nil {
			return err
		}
	}
	return nil
}

// regressions returns each experiment's regressions, in order of arrival. With one side only, those are its failures.
func (db *DB) regressions(ctx context.Context) (experiments [][]triage.Failure, err error) {
	const regressed = `r.id IN (SELECT end_run FROM pairs WHERE comparison = 'regressed')
		OR r.outcome NOT IN ('pass', 'unknown') AND NOT r.spurious AND s.experiment NOT IN (
			SELECT experiment FROM setting WHERE side <> '' GROUP BY experiment HAVING count(DISTINCT side) = 2)`
	err = db.records(ctx, regressed, nil, 0, func(r *run.Run) error {
		at := slices.IndexFunc(experiments, func(failures []triage.Failure) bool {
			return failures[0].Run.Experiment == r.Experiment
		})
		if at < 0 {
			at = len(experiments)
			experiments = append(experiments, nil)
		}
		experiments[at] = append(experiments[at], triage.Failure{Run: r})
		return nil
	})
	return experiments, err
}

func (db *DB) diagnostics(ctx context.Context, id run.ID) (diagnostics []triage.Diagnostic, err error) {
	r, err := db.Record(ctx, id, WithLog)
	if err != nil {
		return nil, err
	}
	text, _ := LogText(r, nil) // a damaged log must not stop the upgrade
	for _, d := range buildlog.Diagnostics(text) {
		diagnostics = append(diagnostics, triage.Diagnostic{Line: d.Line, Text: d.Text})
	}
	return diagnostics, nil
}
