package render

import (
	"fmt"
	"strings"

	"depgraph/internal/crate"
	"depgraph/internal/plural"
	"depgraph/query"
	"depgraph/query/answer"
)

// Check writes a lockfile's versions that are known to break.
func (o *Output) Check(r *query.CheckResult) {
	r.Notes = Notes(r.Caveats)
	for i, w := range r.Findings {
		r.Findings[i].Doubt = doubtOf(w.Obstacle)
	}
	if o.Format == SARIF {
		o.sarif(r)
		return
	}
	o.Answer(Answer{
		Data:  r,
		Sheet: func() *Sheet { return checkSheet(r) },
		Page:  func(p Page) { checkPage(p, r) },

		Annotations: func() []Annotation { return checkAnnotations(r) },
	})
}

func checkSheet(r *query.CheckResult) *Sheet {
	sheet := NewSheet("crate", "version", "verdict", "cause", "signature", "breaks_on", "path", "clean_version",
		"command", "proof", "doubt")
	for _, w := range r.Findings {
		sheet.Add(w.Crate, crate.JoinCommit(w.Version, w.GitCommit), w.Verdict, w.Cause, w.Signature, strings.Join(w.BreaksOn, " "),
			strings.Join(w.Path, " > "), deref(w.CleanVersion), deref(w.Command),
			string(deref(w.Proof)), deref(w.Doubt))
	}
	return sheet
}

func checkPage(p Page, r *query.CheckResult) {
	for _, w := range r.Findings {
		warningSection(p, w)
	}
	p.Gap()
	p.Paragraph(checkSummary(r))
	p.Notes(r.Notes)
}

func checkSummary(r *query.CheckResult) string {
	summary := Count(len(r.Findings), "finding") + " among " + Count(r.Packages, "locked package") + "."
	if len(r.Files) > 0 {
		files := mapped(r.Files, func(f query.FindingsFile) string { return f.Name + " (" + Count(f.Findings, "finding") + ")" })
		return summary + " They were checked against " + plural.Series(files, mostNames) + "."
	}
	if unseen := r.Packages - r.Seen; unseen > 0 {
		summary += fmt.Sprintf(" The logs say nothing of %d of those, which no run is known to have had.", unseen)
	}
	return summary
}

func rangeWords(r answer.ProvenRange) string {
	if r.FixedIn != "" {
		return "Rebuilding shows that the fault came in " + r.FirstBad + " and is mended in " + r.FixedIn + "."
	}
	return "Rebuilding shows that the fault came in " + r.FirstBad + " and is still in " + r.LastBad + "."
}

func warningSection(p Page, w answer.Warning) {
	f := query.Finding{Verdict: w.Verdict, Proof: w.Proof, Cause: w.Cause, BreaksOn: w.BreaksOn, WorksOn: w.WorksOn}
	verdict := VerdictText(f)
	if len(w.BrokenBy) > 0 {
		verdict = "a victim of " + strings.Join(w.BrokenBy, " and ")
	}
	p.Heading(Bad, w.Crate+" "+crate.JoinCommit(w.Version, w.GitCommit)+": "+verdict)
	body := p.Indented()
	body.Paragraph("Failed runs of " + Count(w.Subjects, "subject") + " go back to it" + whereItBreaks(f))
	if w.Range != nil {
		body.Paragraph(rangeWords(*w.Range))
	}
	body.Quote(w.Signature)
	body.Paragraph("Path: ", Literal(strings.Join(w.Path, " > ")))
	body.Commands("To leave it:", w.Commands...)
	body.Paragraph(deref(w.Doubt))
	if w.CleanVersion == nil && len(w.BrokenBy) == 0 {
		body.Paragraph(wayOut(f))
	}
	if w.Bisect != nil {
		body.Commands("If this project fails, to be certain:", *w.Bisect)
	}
}
