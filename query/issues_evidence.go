package query

import (
	"cmp"
	"context"

	"depgraph/internal/run"
	"depgraph/internal/store"
	"depgraph/internal/triage"
	"depgraph/query/answer"
)

// complete gives an issue what triage cannot know without the database: its mark, its flaky subjects and its evidence.
func (t *triager) complete(ctx context.Context, issue *triage.Issue, starts map[run.ID]*run.Run, links *linker) (err error) {
	issue.Mark = newMark(t.markOf(issue))
	for i, member := range issue.Members {
		regression := &issue.Runs[i]
		regression.Evidence = memberEvidence(member, links)
		if start := starts[member.Run.ID]; start != nil {
			regression.StartRunID = new(int64(start.ID))
			regression.StartURL = links.logURL(start)
		}
	}
	if issue.Flaky, err = t.flakyAmong(ctx, issue.FailedRuns()); err != nil {
		return err
	}
	example := issue.Smallest()
	issue.Example = memberEvidence(example, links)
	issue.Diagnostic, err = t.wholeError(ctx, example)
	return err
}

func memberEvidence(member *triage.Member, links *linker) answer.Evidence {
	evidence := evidenceOf(member.Run, links.reportOf(member.Run))
	evidence.Line = member.Site.Line
	evidence.Message = member.Site.Message
	return evidence
}

// wholeError returns the compiler's diagnostic, and for any other failure the lines around its evidence.
func (t *triager) wholeError(ctx context.Context, member *triage.Member) ([]string, error) {
	const linesAfter, longestLine = 4, 500
	diagnostics, err := t.diagnostics(ctx, member.Run)
	if err != nil {
		return nil, err
	}
	if text := triage.DiagnosticAt(diagnostics, member.Site.Line); text != nil && member.Site.Kind != run.Linker {
		return text, nil
	}

	withLog, err := t.db.Record(ctx, member.Run.ID, store.WithLog)
	if err != nil {
		return nil, err
	}
	lines, err := store.Around(withLog, member.Site.Line, linesAfter, longestLine)
	text := []string{}
	for _, line := range lines {
		text = append(text, line.Text)
	}
	if message := cmp.Or(member.Site.Message, member.Run.Failure.Evidence); len(text) == 0 && message != "" {
		text = append(text, message)
	}
	return text, err
}
