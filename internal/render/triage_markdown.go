package render

import (
	"fmt"
	"strings"

	"depgraph/query"
	"depgraph/query/answer"
)

// triageMarkdown describes a whole triage, for the experiment's tracking issue.
func triageMarkdown(p Page, r *query.TriageResult, most room) {
	if r.Experiment == "" {
		p.Title("Triage of these logs")
	} else {
		p.Title("Triage of ", Literal(r.Experiment))
	}
	p.Paragraph(TriageSummary(r) + " " + ComparisonSummary(r))
	p.Notes(r.Notes)

	open, marked := InReadingOrder(r.Issues)
	shown, rest := upTo(open, most.sections)
	for i, issue := range shown {
		p.Heading(Bad, fmt.Sprintf("%d. ", i+1), Literal(issue.Title))
		issueInBrief(p, issue, most)
	}
	leftOutForLength(p, len(rest), "more issue", issueSubjects(rest))

	if len(marked) > 0 {
		p.Heading(Strong, "Marked: "+Count(len(marked), "issue"))
		shown, rest := upTo(marked, most.sections)
		for _, issue := range shown {
			p.Item("", markedLine(issue)...)
		}
		leftOutForLength(p, len(rest), "marked issue", issueSubjects(rest))
	}

	for _, aside := range Asides(r) {
		p.Heading(Strong, aside.Title+": "+Count(SubjectCount(aside.Groups), "subject"))
		shown, rest := upTo(aside.Groups, most.sections)
		for _, g := range shown {
			title := []Span{Literal(GroupTitle(g)), Words(": ")}
			p.Item("", append(title, subjectLinks(g.Subjects, func(i int) string { return g.Runs[i].URL }, most)...)...)
		}
		leftOutForLength(p, len(rest), "smaller group", SubjectCount(rest))
	}
	p.Notes(LinkNotes(r.Report))
}

func issueInBrief(p Page, issue answer.Issue, most room) {
	p.Paragraph("Issue `" + string(issue.ID) + "`: " + strings.Join(DescribeIssue(issue), " "))
	rootItems(p, issue, most.subjects)
	if issue.Example.Message != "" {
		p.Quote(issue.Example.Message)
		p.Paragraph("From ", evidenceLink(issue.Example))
	}
	links := subjectLinks(issue.Subjects, func(i int) string { return issue.Runs[i].URL }, most)
	if min(len(issue.Subjects), most.subjects) >= foldFrom {
		p.Details("Subjects", func(p Page) { p.Paragraph("", links...) })
	} else {
		p.Paragraph("", links...)
	}
}

func subjectLinks(subjects []string, urlOf func(int) string, most room) []Span {
	shown, rest := upTo(subjects, most.subjects)
	var links []Span
	for i, subject := range shown {
		links = append(links, Literal(Subject(subject)).LinkTo(urlOf(i)))
	}
	if len(rest) > 0 {
		links = append(links, Words(fmt.Sprintf("and %d more", len(rest))))
	}
	return Join(links, ", ")
}

func leftOutForLength(p Page, count int, noun string, subjects int) {
	if count > 0 {
		p.Paragraph(fmt.Sprintf("Left out for length: %s with %s. `depgraph triage --format csv` has them all.",
			Count(count, noun), Count(subjects, "subject")))
	}
}
