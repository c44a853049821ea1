package render

import (
	"fmt"
	"strings"

	"depgraph/internal/plural"
	"depgraph/query"
	"depgraph/query/answer"
)

// Triage writes an experiment's issues. A table has at most limit of them, or all for 0.
func (o *Output) Triage(r *query.TriageResult, limit int) {
	r.Notes = Notes(r.Caveats)
	page := func(p Page) { triagePage(p, r, limit) }
	if o.Format == Markdown {
		page = fitForGitHub(len(r.Issues)+len(r.Spurious)+len(r.Changed)+len(r.Fixed), func(p Page, most room) {
			triageMarkdown(p, r, most)
		})
	}
	o.Answer(Answer{Data: r, Sheet: func() *Sheet { return triageSheet(r) }, Page: page})
}

func issueSubjects(issues []answer.Issue) (n int) {
	for _, issue := range issues {
		n += len(issue.Subjects)
	}
	return n
}

func triagePage(p Page, r *query.TriageResult, limit int) {
	const mostCrates, mostSubjects = 6, 8
	p.Title(strings.TrimPrefix(r.Experiment+": "+TriageSummary(r), ": "))
	p.Paragraph(ComparisonSummary(r))
	p.Notes(r.Notes)

	open, marked := InReadingOrder(r.Issues)
	shown, rest := upTo(open, limit)
	for i, issue := range shown {
		p.Heading(Bad, fmt.Sprintf("%d. ", i+1), Literal(issue.Title))
		body := p.Indented()
		body.Paragraph("Issue " + string(issue.ID) + ": " + IssueSize(issue) + ". " + whereItSurfaces(issue))
		for _, remark := range issueRemarks(issue) {
			body.Paragraph(remark)
		}
		rootItems(body, issue, mostCrates)
		if issue.Example.Message != "" {
			body.Quote(shortEvidence(issue.Example))
		}
		body.Paragraph(plural.Series(mapped(distinct(issue.Subjects), Subject), mostSubjects))
	}
	if len(rest) > 0 {
		p.Gap()
		p.Paragraph(fmt.Sprintf("And %s with %s. --limit 0 shows all.",
			Count(len(rest), "more issue"), Count(issueSubjects(rest), "subject")))
	}
	if len(marked) > 0 {
		p.Heading(Strong, "Marked: "+Count(len(marked), "issue"))
		for _, issue := range marked {
			p.Indented().Item("", markedLine(issue)...)
		}
	}
	for _, aside := range Asides(r) {
		asideLines(p, aside, limit)
	}
	if len(open) > 0 {
		p.Gap()
		p.Commands("To file one:", "depgraph triage --issue "+string(open[0].ID)+" --format markdown")
	}
}

// rootItems lists an issue's roots, with an item for each crate.
func rootItems(p Page, issue answer.Issue, most int) {
	crates, moreCrates := upTo(RootsByCrate(issue), most)
	for _, c := range crates {
		p.Item("", Literal(c.Title()), Words(": "+c.Describe()))
	}
	if len(moreCrates) > 0 {
		p.Item("and " + Count(len(moreCrates), "more crate"))
	}
}

func asideLines(p Page, aside Aside, limit int) {
	title := aside.Title
	if aside.Kind == "spurious" {
		title += " (--retry-list)"
	}
	p.Heading(Strong, title+": "+Count(SubjectCount(aside.Groups), "subject"))
	shown, rest := upTo(aside.Groups, limit)
	for _, g := range shown {
		p.Indented().Paragraph(GroupTitle(g) + ": " + plural.Series(mapped(g.Subjects, Subject), 3))
	}
	if len(rest) > 0 {
		p.Indented().Paragraph("and " + Count(len(rest), "more group"))
	}
}

func triageSheet(r *query.TriageResult) *Sheet {
	issueOf := map[int64]string{}
	for _, issue := range r.Issues {
		for _, regression := range issue.Runs {
			issueOf[regression.RunID] = string(issue.ID)
		}
	}
	main := Aside{Kind: "regressed", Groups: r.Groups}
	if !r.Paired {
		main.Kind = "failed"
	}
	sheet := NewSheet("kind", "root", "cause", "signature", "subject", "run_id", "known", "flaky", "url", "issue")
	for _, list := range append([]Aside{main}, Asides(r)...) {
		for _, g := range list.Groups {
			flaky := map[string]bool{}
			for _, subject := range g.Flaky {
				flaky[subject] = true
			}
			for i, e := range g.Runs {
				subject := g.Subjects[i]
				sheet.Add(list.Kind, deref(g.Root), g.Cause, g.Signature, subject, e.RunID, g.Known, flaky[subject],
					e.URL, issueOf[e.RunID])
			}
		}
	}
	return sheet
}
