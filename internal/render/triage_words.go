package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"depgraph/query"
	"depgraph/query/answer"
)

// TriageSummary is a triage in one sentence.
func TriageSummary(r *query.TriageResult) string {
	noun := "failure"
	if r.Paired {
		noun = "regression"
	}
	text := Count(SubjectCount(r.Groups), noun) + " in " + Count(len(r.Issues), "issue")
	if r.Paired && len(r.Start) > 0 && len(r.End) > 0 {
		text += ", from " + toolchains(r.Start) + " to " + toolchains(r.End)
	}
	if n := SubjectCount(r.Spurious); n > 0 {
		text += fmt.Sprintf("; %d more spurious", n)
	}
	return text + "."
}

// ComparisonSummary counts an experiment's pairs by Crater's word, commonest first.
func ComparisonSummary(r *query.TriageResult) string {
	words := commonestFirst(r.Comparisons)
	if len(words) == 0 {
		return ""
	}
	counts := mapped(words, func(word string) string {
		return number(r.Comparisons[word]) + " " + word
	})
	return "Pairs: " + strings.Join(counts, ", ") + "."
}

// GroupTitle names a group's root cause, with what rebuilding has shown of it.
func GroupTitle(g answer.Group) string {
	if g.Proof != nil {
		return deref(g.Root) + " (" + string(*g.Proof) + " by a rebuild)"
	}
	return cmp.Or(deref(g.Root), g.Signature, "no error in the log")
}

// SubjectCount adds up the subjects of some groups.
func SubjectCount(groups []answer.Group) (n int) {
	for _, g := range groups {
		n += len(g.Subjects)
	}
	return n
}

// Aside is a list of groups that are no regressions to file.
type Aside struct {
	Kind   string // as in the CSV
	Title  string
	Groups []answer.Group
}

// Asides returns those of a triage that are not empty.
func Asides(r *query.TriageResult) []Aside {
	asides := []Aside{
		{Kind: "spurious", Title: "Spurious, to be retried", Groups: r.Spurious},
		{Kind: "changed", Title: "Failing on both sides, and now for another reason", Groups: r.Changed},
		{Kind: "fixed", Title: "Fixed, by the error that is gone", Groups: r.Fixed},
	}
	return slices.DeleteFunc(asides, func(a Aside) bool { return len(a.Groups) == 0 })
}

// InReadingOrder returns the issues that await a decision, the new before the known, and those that are marked.
func InReadingOrder(issues []answer.Issue) (open, marked []answer.Issue) {
	var known []answer.Issue
	for _, issue := range issues {
		switch {
		case issue.Mark != nil:
			marked = append(marked, issue)
		case len(issue.KnownIn) > 0:
			known = append(known, issue)
		default:
			open = append(open, issue)
		}
	}
	return append(open, known...), marked
}
