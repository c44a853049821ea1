package render

import (
	"cmp"
	"fmt"
	"strings"

	"depgraph/query"
)

// issueLimit is the most that GitHub takes in an issue's body. It counts characters; counting bytes errs on the safe side.
const issueLimit = 65536

// issue writes a triage for GitHub. To fit, it lists fewer subjects for each group, and then fewer groups.
func issue(r *query.TriageResult) string {
	subjects, groups := 1000, max(len(r.Groups), len(r.Spurious), len(r.Changed))
	for {
		text := issueWith(r, groups, subjects)
		switch {
		case len(text) <= issueLimit || groups == 0:
			return text
		case subjects > 10 || subjects > 3 && groups < 50:
			subjects = subjects * 2 / 3
		default:
			groups = min(groups, 500) * 4 / 5
		}
	}
}

func issueWith(r *query.TriageResult, mostGroups, mostSubjects int) string {
	var out strings.Builder
	paragraph := func(text string) {
		if text != "" {
			out.WriteString(text + "\n\n")
		}
	}
	paragraph("## Triage of " + cmp.Or(markdownCode(r.Experiment), "these logs"))
	paragraph(markdownProse(TriageSummary(r) + " " + comparisonSummary(r)))
	for _, note := range r.Notes {
		paragraph("> " + markdownProse(note))
	}
	subjects := func(g query.Group) string {
		links := make([]string, min(len(g.Runs), mostSubjects))
		for i := range links {
			links[i] = markdownLink(markdownCode(Subject(g.Subjects[i])), g.Runs[i].URL)
		}
		if rest := len(g.Runs) - len(links); rest > 0 {
			links = append(links, fmt.Sprintf("and %d more", rest))
		}
		return strings.Join(links, ", ")
	}
	leftOut := func(groups []query.Group) {
		if rest := groups[min(len(groups), mostGroups):]; len(rest) > 0 {
			paragraph(fmt.Sprintf("Left out for length: %s with %s. `depgraph triage --format csv` has them all.", Count(len(rest), "smaller group"), Count(subjectCount(rest), "subject")))
		}
	}
	for i, g := range r.Groups[:min(len(r.Groups), mostGroups)] {
		paragraph(fmt.Sprintf("### %d. %s: %s", i+1, markdownCode(GroupTitle(g)), Count(len(g.Subjects), "subject")))
		paragraph(markdownProse(DescribeGroup(g)))
		if e := groupExample(g); e.Message != "" {
			paragraph("> " + markdownCode(e.Message) + "\n>\n> " + markdownLink(markdownCode(shortEvidence(query.Evidence{Subject: e.Subject, Source: e.Source, Line: e.Line})), e.URL))
		}
		if len(g.Subjects) > 10 && mostSubjects > 10 {
			paragraph("<details><summary>Subjects</summary>\n\n" + subjects(g) + "\n\n</details>")
		} else {
			paragraph(subjects(g))
		}
	}
	leftOut(r.Groups)
	for i, groups := range [][]query.Group{r.Spurious, r.Changed} {
		if len(groups) == 0 {
			continue
		}
		paragraph([]string{"### Spurious, to be retried: ", "### Failing on both sides, and now for another reason: "}[i] + Count(subjectCount(groups), "subject"))
		for _, g := range groups[:min(len(groups), mostGroups)] {
			out.WriteString("- " + markdownCode(GroupTitle(g)) + ": " + subjects(g) + "\n")
		}
		out.WriteString("\n")
		leftOut(groups)
	}
	return strings.TrimRight(out.String(), "\n") + "\n"
}
