package query

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"depgraph/internal/run"
	"depgraph/internal/store"
	"depgraph/internal/triage"
	"depgraph/query/answer"
)

// IssueOptions names an issue. Where the Scope has several experiments, the latest that has the issue is taken.
type IssueOptions struct {
	TriageOptions
	ID string // or its first digits
}

// IssueResult is one issue, with all that it takes to file it.
type IssueResult struct {
	answer.Issue
	Experiment string          `json:"experiment"` // empty for runs that have none
	Start      []string        `json:"start"`      // the toolchains of the start side
	End        []string        `json:"end"`        // the toolchains of the end side
	Paired     bool            `json:"paired"`     // false with one side only, when all failures count as regressions
	Report     *Publication    `json:"report"`     // nil where the logs are not known to be published
	Caveats    []answer.Caveat `json:"-"`          // what limits the answer
	Notes      []string        `json:"notes"`      // the caveats in words
}

// Issue returns one of an experiment's issues as [TriageIssue] does.
func (r *TriageResult) Issue(issue answer.Issue) *IssueResult {
	return &IssueResult{
		Issue: issue, Experiment: r.Experiment, Start: r.Start, End: r.End, Paired: r.Paired, Report: r.Report, Caveats: r.Caveats,
	}
}

// TriageIssue returns one issue.
func TriageIssue(ctx context.Context, options IssueOptions) (*IssueResult, error) {
	scope := store.Scope(options.Scope)
	return store.Reading(ctx, scope, func(db *store.DB, filter store.Filter) (*IssueResult, error) {
		if err := checkReportURL(options.ReportURL, filter); err != nil {
			return nil, err
		}
		t := newTriager(db)
		all, err := t.sort(ctx, filter)
		if err != nil {
			return nil, err
		}
		found, err := findIssue(all, options.ID)
		if err != nil {
			return nil, err
		}
		links := newLinker(found.in.name, found.in.facts, options.ReportURL)
		if err := t.complete(ctx, found.Issue, found.in.starts, links); err != nil {
			return nil, err
		}
		return &IssueResult{
			Issue:      found.Issue.Issue,
			Experiment: found.in.name,
			Start:      found.in.toolchains(run.Start),
			End:        found.in.toolchains(run.End),
			Paired:     found.in.paired(),
			Report:     links.publication(),
			Caveats:    found.in.caveats(),
		}, nil
	})
}

// foundIssue is an issue with its experiment.
type foundIssue struct {
	*triage.Issue
	in sorted
}

// findIssue returns the issue whose id begins so, or else whose id that was, in the latest experiment that has it.
func findIssue(all []sorted, prefix string) (foundIssue, error) {
	seen := map[answer.IssueID]bool{}
	var every, fitting, heirs []foundIssue
	for _, s := range slices.Backward(all) {
		for _, issue := range s.issues {
			if seen[issue.ID] {
				continue
			}
			seen[issue.ID] = true
			every = append(every, foundIssue{Issue: issue, in: s})
			if issue.HasID(prefix) {
				fitting = append(fitting, foundIssue{Issue: issue, in: s})
			}
			if slices.Contains(issue.FormerIDs, answer.IssueID(strings.ToLower(prefix))) {
				heirs = append(heirs, foundIssue{Issue: issue, in: s})
			}
		}
	}
	if len(fitting) == 0 {
		fitting = heirs
	}
	switch {
	case len(fitting) == 1:
		return fitting[0], nil
	case len(fitting) > 1:
		return foundIssue{}, fmt.Errorf("the id %q fits %d issues; name one of:%s",
			prefix, len(fitting), candidates(fitting))
	case len(every) == 0:
		return foundIssue{}, fmt.Errorf("no issue has the id %q, since nothing regressed here", prefix)
	}
	return foundIssue{}, fmt.Errorf("no issue has the id %q; name one of:%s", prefix, candidates(every))
}

func candidates(issues []foundIssue) string {
	const most = 20
	var lines strings.Builder
	for _, issue := range issues[:min(len(issues), most)] {
		fmt.Fprintf(&lines, "\n  %s  %s", issue.ID, issue.Title)
	}
	if len(issues) > most {
		fmt.Fprintf(&lines, "\n  and %d more, which `depgraph triage --limit 0` lists", len(issues)-most)
	}
	return lines.String()
}
