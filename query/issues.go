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

// Issue is the regressions that one change of the toolchain seems to be behind, judging by their errors.
type Issue struct {
	ID       string   `json:"id"`       // the same for the same error in another experiment
	Title    string   `json:"title"`    // the error, with _ for the names that differ between projects
	Roots    []string `json:"roots"`    // the packages at fault, as name@version, in order
	Subjects []string `json:"subjects"` // each regressed subject is in one issue
	Mark     *Mark    `json:"mark"`     // nil until it is marked

	KnownIn     []string `json:"known_in"`     // the earlier experiments that had it, oldest first
	NewSubjects int      `json:"new_subjects"` // how many of Subjects it had in none of them
	Flaky       []string `json:"flaky"`        // subjects that both pass and fail on one toolchain
	AlsoBreaks  []string `json:"also_breaks"`  // subjects that have its error too, and are in another issue

	RootDetails []Root          `json:"root_details"` // one for each of Roots
	Refuted     []string        `json:"refuted"`      // packages that would be roots, had a rebuild not cleared them
	Example     answer.Evidence `json:"example"`      // the run with the shortest log
	Diagnostic  []string        `json:"diagnostic"`   // that run's error; only its first line where no log was kept
	Runs        []Regression    `json:"runs"`         // one for each of Subjects
}

// Root is a package in which an issue surfaces, or that brings it about in other code.
type Root struct {
	Crate     string        `json:"crate"`                // its name
	Version   string        `json:"version"`              // empty where no log shows it
	GitCommit string        `json:"git_commit,omitempty"` // for a git dependency, the first digits of its commit
	Subjects  int           `json:"subjects"`             // how many of the issue's it broke
	Clean     *string       `json:"clean_version"`        // the version to move to, where one is known
	Proof     *answer.Proof `json:"proof"`                // proven, or nil without a rebuild
}

// Regression is one subject's failure in an issue.
type Regression struct {
	answer.Evidence
	Cause       string       `json:"cause"`               // where it surfaces, as in the view `runs`
	Root        *string      `json:"root"`                // name@version; nil where no package is at fault
	StartRunID  *int64       `json:"start_run_id"`        // the pair's other run; nil without one
	StartURL    string       `json:"start_url,omitempty"` // of that run's log, where it is published
	OtherCauses []OtherCause `json:"other_causes"`        // what would still break it if the issue were mended
}

// OtherCause is a further error of a subject.
type OtherCause struct {
	Issue *string `json:"issue"` // its id; nil where no subject is filed under it
	Title string  `json:"title"` // the error
	Root  *string `json:"root"`  // name@version; nil where it is not known to be in a dependency
}

// IssueOptions names an issue. Where the Scope has several experiments, the latest that has the issue is taken.
type IssueOptions struct {
	TriageOptions
	ID string // or its first digits
}

// IssueResult is one issue, with all that it takes to file it.
type IssueResult struct {
	Issue
	Experiment string       `json:"experiment"` // empty for runs that have none
	Start      []string     `json:"start"`      // the toolchains of the start side
	End        []string     `json:"end"`        // the toolchains of the end side
	Paired     bool         `json:"paired"`     // false with one side only, when all failures count as regressions
	Report     *Publication `json:"report"`     // nil where the logs are not known to be published
	Notes      []string     `json:"notes"`      // what limits the answer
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
		issues, err := t.describeIssues(ctx, found.in, []*triage.Issue{found.Issue}, links)
		if err != nil {
			return nil, err
		}
		return &IssueResult{
			Issue:      issues[0],
			Experiment: found.in.name,
			Start:      found.in.toolchains(run.Start),
			End:        found.in.toolchains(run.End),
			Paired:     found.in.paired(),
			Report:     links.publication(),
			Notes:      found.in.notes(),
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
	seen := map[triage.IssueID]bool{}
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
			if slices.Contains(issue.FormerIDs, triage.IssueID(strings.ToLower(prefix))) {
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
