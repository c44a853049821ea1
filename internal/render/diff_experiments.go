package render

import (
	"cmp"
	"fmt"

	"depgraph/query"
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

func issueChangeSheet(r *query.DiffResult) *Sheet {
	sheet := NewSheet("change", r.A, r.B, "not compared", "issue", "mark", "title")
	for _, c := range r.Issues {
		mark := Words("")
		if c.Mark != nil {
			mark = Words(string(c.Mark.Status)).LinkTo(deref(c.Mark.URL))
		}
		change := c.Change
		switch change {
		case "only-in-a":
			change = "not rerun"
		case "only-in-b":
			change = "not run before"
		}
		sheet.Add(change, c.Before, c.After, c.Uncompared, string(c.ID), mark, c.Title)
	}
	return sheet
}

func causeChangeSheet(r *query.DiffResult, causeColumn string) *Sheet {
	sheet := NewSheet("change", r.A, r.B, causeColumn, "root cause")
	for _, c := range r.Causes {
		sheet.Add(c.Change, c.Before, c.After, c.Cause, cmp.Or(deref(c.Root), c.Signature))
	}
	return sheet
}
