package render

import (
	"strings"

	"depgraph/internal/plural"
	"depgraph/query/answer"
)

// Bisect writes what rebuilding has shown.
func (o *Output) Bisect(a *answer.BisectResult) {
	DescribeBisect(a)
	o.Answer(Answer{
		Data:  a,
		Sheet: func() *Sheet { return bisectSheet(a) },
		Page:  func(p Page) { bisectPage(p, a) },
	})
}

// bisectSheet has a row for each culprit, or one for the verdict where there is none.
func bisectSheet(a *answer.BisectResult) *Sheet {
	sheet := NewSheet("verdict", "crate", "version", "last_good", "first_bad", "fixed_in", "with", "moves_with",
		"failure")
	culprits := a.Culprits
	if len(culprits) == 0 {
		culprits = []answer.BisectCulprit{{Failure: deref(a.Failure)}}
	}
	for _, c := range culprits {
		sheet.Add(string(a.Verdict), c.Crate, c.Version, deref(c.LastGood), deref(c.FirstBad), deref(c.FixedIn),
			strings.Join(c.With, " "), strings.Join(c.MovesWith, " "), c.Failure)
	}
	return sheet
}

var bisectHeadings = map[answer.BisectVerdict]string{
	answer.BisectNotDependencies: "Not the dependencies",
	answer.BisectFlaky:           "Flaky",
	answer.BisectPasses:          "It passes",
	answer.BisectInconclusive:    "Inconclusive",
}

const mostTestsShown = 3

func bisectPage(p Page, a *answer.BisectResult) {
	if a.Verdict != answer.BisectProven {
		p.Heading(Warning, bisectHeadings[a.Verdict])
		body := p.Indented()
		body.Quote(deref(a.Failure))
		body.Field("Tests", plural.Series(a.Tests, mostTestsShown))
	}
	for _, c := range a.Culprits {
		p.Heading(Bad, c.Crate+" "+c.Version+": proven")
		body := p.Indented()
		body.Quote(c.Failure)
		body.Field("Tests", plural.Series(c.Tests, mostTestsShown))
		body.Field("Fails in", strings.Join(c.Named, ", "))
		body.Field("Only with", strings.Join(c.With, ", "))
		body.Field("Last good", deref(c.LastGood))
		body.Field("First bad", deref(c.FirstBad))
		if c.FixedIn != nil {
			body.Field("Fixed in", *c.FixedIn)
		} else {
			body.FieldOf("Fixed in", Words("no release was found"))
		}
		body.Field("Works with", strings.Join(c.Copes, ", "))
		body.Field("Not tested", strings.Join(c.Skipped, ", "))
		body.Field("Moves with", strings.Join(c.MovesWith, ", "))
	}
	p.Gap()
	p.Paragraph(a.Reason + " It took " + Count(a.Builds+a.Resumed, "build") + ".")
	if len(a.Cleared) > 0 {
		p.Paragraph("Suspected, and not the cause: ", Literal(strings.Join(a.Cleared, ", ")))
	}
	p.Commands("To repair it:", a.Commands...)
	p.Notes(a.Notes)
}
