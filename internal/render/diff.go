package render

import (
	"fmt"
	"slices"
	"strings"

	"depgraph/query"
	"depgraph/query/answer"
)

// Diff writes what changed between two runs, lockfiles or experiments.
func (o *Output) Diff(r *query.DiffResult, all bool) {
	r.Notes = Notes(r.Caveats)
	if r.Kind != "experiments" {
		o.Answer(Answer{
			Data:  r,
			Sheet: func() *Sheet { return packageChangeSheet(r.Packages) },
			Page:  func(p Page) { runDiffPage(p, r, all) },
		})
		return
	}
	o.experimentDiff(r)
}

func packageChangeSheet(changes []answer.PackageChange) *Sheet {
	sheet := NewSheet("crate", "change", "A", "B", "suspect")
	for _, c := range changes {
		suspect := ""
		if c.Suspect {
			suspect = "yes"
		}
		sheet.Add(c.Crate, string(c.Change), strings.Join(c.From, " "), strings.Join(c.To, " "), suspect)
	}
	return sheet
}

func runDiffPage(p Page, r *query.DiffResult, all bool) {
	names := []string{r.A, r.B}
	for i, side := range []string{"A: ", "B: "} {
		if len(r.Runs) == 0 {
			p.Paragraph(side, Literal(names[i]))
			continue
		}
		p.Paragraph(side + runTitle(r.Runs[i]))
		p.Indented().Quote(deref(r.Runs[i].Signature))
	}
	for _, c := range r.Settings {
		p.Paragraph("Changed: "+c.What+", from ", Literal(c.From), Words(" to "), Literal(c.To), Words("."))
	}
	p.Gap()
	shown := slices.DeleteFunc(slices.Clone(r.Packages), func(c answer.PackageChange) bool {
		mayBeCached := c.Change == answer.OnlyPrintedInA || c.Change == answer.OnlyPrintedInB
		return !all && !c.Suspect && mayBeCached
	})
	if len(shown) > 0 {
		p.Table(packageChangeSheet(shown))
	} else {
		p.Paragraph("No package is known to differ.")
	}
	if hidden := len(r.Packages) - len(shown); hidden > 0 {
		p.Paragraph(fmt.Sprintf("Printed in only one of the two: %s, which --all lists.", Count(hidden, "more crate")))
	}
	p.Notes(r.Notes)
}
