package render

import (
	"cmp"
	"fmt"

	"depgraph/query"
)

// Grep writes the matching runs and their signatures. A page stops at limit of each, unless that is 0.
func (o *Output) Grep(result *query.GrepResult, limit int) {
	o.Answer(Answer{
		Data:  result,
		Sheet: func() *Sheet { return matchSheet(result, len(result.Matches)) },
		Page:  func(p Page) { grepPage(p, result, cmp.Or(limit, len(result.Matches))) },
	})
}

func matchSheet(result *query.GrepResult, most int) *Sheet {
	sheet := NewSheet("run", "subject", "matches", "line", "first match")
	for _, match := range result.Matches[:min(len(result.Matches), most)] {
		sheet.Add(match.RunID, cmp.Or(Subject(match.Subject), match.Source), match.Lines, match.Line, match.Message)
	}
	return sheet
}

func grepPage(p Page, result *query.GrepResult, most int) {
	summary := fmt.Sprintf("%d of %s match.", len(result.Matches), Count(result.Searched, "kept log"))
	if len(result.Matches) == 0 {
		p.Paragraph(summary + " By default a passing log is not kept. Ingest it with --keep-logs all to search it.")
		return
	}
	p.Table(matchSheet(result, most))
	p.Gap()

	signatures := NewSheet("runs", "signature")
	for _, signature := range result.Signatures[:min(len(result.Signatures), most)] {
		signatures.Add(signature.Runs, cmp.Or(signature.Signature, "(none)"))
	}
	p.Table(signatures)
	p.Gap()

	if most < len(result.Matches) {
		summary += " --limit 0 lists all."
	}
	p.Paragraph(summary)
}
