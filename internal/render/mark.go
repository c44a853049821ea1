package render

import (
	"depgraph/query"
	"depgraph/query/answer"
)

// Marked says what was recorded about an issue.
func (o *Output) Marked(r *query.MarkResult) {
	o.Answer(Answer{Data: r, Page: func(p Page) {
		if r.Mark == nil {
			p.Paragraph(r.ID+" has no mark. ", Literal(r.Title))
			return
		}
		line := []Span{Words(r.ID + " is " + string(r.Mark.Status) + ". "), Literal(r.Title)}
		p.Paragraph("", append(line, markDetails(r.Mark)...)...)
	}})
}

// markedLine is an issue that has been dealt with, folded to a line.
func markedLine(issue answer.Issue) []Span {
	standing := string(issue.ID) + " " + string(issue.Mark.Status) + ", " + IssueSize(issue) + ": "
	return append([]Span{Words(standing), Literal(issue.Title)}, markDetails(issue.Mark)...)
}

func markDetails(mark *answer.Mark) (spans []Span) {
	if mark.URL != nil {
		spans = append(spans, Words(" "), Literal(*mark.URL).LinkTo(*mark.URL))
	}
	if mark.Note != nil {
		spans = append(spans, Words(" ("), Literal(*mark.Note), Words(")"))
	}
	return spans
}
