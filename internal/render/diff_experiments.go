package render

import (
	"cmp"
	"fmt"

	"depgraph/query"
	"depgraph/query/answer"
)

// experimentDiff writes how the issues and root causes of two experiments differ.
func (o *Output) experimentDiff(r *query.DiffResult) {
	o.Answer(Answer{
		Data:  r,
		Sheet: func() *Sheet { return causeChangeSheet(r, "cause") },
		Page:  func(p Page) { experimentDiffPage(p, r) },
	})
}

func experimentDiffPage(p Page, r *query.DiffResult) {
	p.Paragraph(fmt.Sprintf("%s and %s both ran %s.", r.A, r.B, Count(r.Compared, "subject")))
	if len(r.Issues) == 0 {
		p.Paragraph("Neither experiment has a regression.")
	} else {
		p.Gap()
		p.Table(issueChangeSheet(r))
	}
	if len(r.Causes) > 0 {
		p.Heading(Strong, "By root cause")
		p.Table(causeChangeSheet(r, "surfaces in"))
	}
	p.Notes(r.Notes)
}

var uncomparedWords = map[answer.Trend]string{answer.OnlyInA: "not rerun", answer.OnlyInB: "not run before"}

func issueChangeSheet(r *query.DiffResult) *Sheet {
	sheet := NewSheet("change", r.A, r.B, "not compared", "issue", "mark", "title")
	for _, c := range r.Issues {
		mark := Words("")
		if c.Mark != nil {
			mark = Words(string(c.Mark.Status)).LinkTo(deref(c.Mark.URL))
		}
		change := cmp.Or(uncomparedWords[c.Change], string(c.Change))
		sheet.Add(change, c.Before, c.After, c.Uncompared, string(c.ID), mark, c.Title)
	}
	return sheet
}

func causeChangeSheet(r *query.DiffResult, causeColumn string) *Sheet {
	sheet := NewSheet("change", r.A, r.B, causeColumn, "root cause")
	for _, c := range r.Causes {
		sheet.Add(string(c.Change), c.Before, c.After, c.Cause, cmp.Or(deref(c.Root), c.Signature))
	}
	return sheet
}
