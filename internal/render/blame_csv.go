package render

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"depgraph/query"
	"depgraph/query/answer"
)

func versionsCSV(versions []query.Version) *Sheet {
	sheet := NewSheet("crate", "version", "downloaded", "compiled", "unprinted", "tested", "failed", "passed",
		"implicated", "rate_with", "rate_without", "odds_ratio", "odds_ratio_low", "odds_ratio_high", "p", "q",
		"standing", "runs", "failed_runs", "projects", "failed_projects", "expected", "ratio", "ratio_low", "ratio_high",
		"explained_by")
	for _, v := range versions {
		sheet.Add(slices.Concat(
			[]Cell{v.Crate, versionOf(v), v.Downloaded, v.Compiled, v.Unprinted, v.Tested, v.Failed, v.Passed, v.Implicated},
			estimateCells(v.RateWith)[:1], estimateCells(v.RateWithout)[:1], estimateCells(v.OddsRatio),
			[]Cell{chanceCell(v.P), chanceCell(v.Q), string(v.Standing)},
			[]Cell{v.Runs, v.FailedRuns, v.Projects, v.FailedProjects, v.Expected},
			estimateCells(v.Ratio), []Cell{sharesCell(v.ExplainedBy)},
		)...)
	}
	return sheet
}

func estimateCells(e *query.Estimate) []Cell {
	if e == nil {
		return []Cell{nil, nil, nil}
	}
	return []Cell{e.Value, e.Low, e.High}
}

func chanceCell(p *float64) Cell {
	if p == nil {
		return nil
	}
	return *p
}

// sharesCell gives such text as "finding:pastey=26 subject=3".
func sharesCell(shares []answer.Share) string {
	return strings.Join(mapped(shares, func(share answer.Share) string {
		if share.Crate == nil {
			return fmt.Sprintf("%s=%d", share.Kind, share.Runs)
		}
		return fmt.Sprintf("%s:%s=%d", share.Kind, *share.Crate, share.Runs)
	}), " ")
}

// findingsCSV has a row for each finding. A list is one cell, with spaces between its values.
func findingsCSV(findings []query.Finding) *Sheet {
	sheet := NewSheet("rank", "crate", "versions", "verdict", "proof", "basis", "cause", "step", "runs", "subjects",
		"projects", "with", "inseparable_from", "victims", "broken_by", "may_be_victim", "breaks_on", "clean",
		"missing", "signature", "with_one_of")
	spaced := func(values []string) string { return strings.Join(values, " ") }
	for i, f := range findings {
		sheet.Add(i+1, f.Crate, spaced(f.Versions), string(f.Verdict), string(deref(f.Proof)), string(f.Basis), f.Cause, f.Step,
			f.Runs, f.Subjects, f.Projects, spaced(f.With), spaced(f.InseparableFrom), spaced(f.Victims),
			spaced(f.BrokenBy), strconv.FormatBool(f.MayBeVictim), spaced(f.BreaksOn), spaced(WaysOut(f)), f.Missing,
			f.Signature, spaced(f.WithOneOf))
	}
	return sheet
}

func usersCSV(users []query.User) *Sheet {
	sheet := NewSheet("crate", "version", "verdict", "subject", "runs", "path", "run_id", "toolchain", "source", "line",
		"message", "url", "outcome")
	for _, u := range users {
		sheet.Add(u.Crate, u.Package().Version, string(deref(u.Verdict)), u.Subject, u.Runs, strings.Join(u.Path, " > "),
			u.RunID, u.Toolchain, u.Source, u.Line, u.Message, u.URL, u.Outcome)
	}
	return sheet
}
