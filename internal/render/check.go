package render

import (
	"database/sql/driver"
	"fmt"
	"strings"

	"depgraph/query"
)

// Check writes a lockfile's versions that are known to break.
func (o *Output) Check(r *query.CheckResult) {
	const indent = "   "
	switch o.Format {
	case JSON:
		o.JSON(r)
		return
	case CSV:
		o.table(strings.Fields("crate version verdict cause signature breaks_on path clean_version command"), func(add func(...driver.Value)) {
			for _, w := range r.Findings {
				add(w.Crate, w.Version, string(w.Verdict), w.Cause, w.Signature, strings.Join(w.BreaksOn, " "), strings.Join(w.Path, " > "), deref(w.CleanVersion), deref(w.Command))
			}
		})
		return
	default:
	}
	for _, w := range r.Findings {
		f := query.Finding{Verdict: w.Verdict, Cause: w.Cause, BreaksOn: w.BreaksOn, WorksOn: w.WorksOn}
		o.heading(red, w.Crate+" "+w.Version+": "+VerdictText(f))
		o.paragraph(indent, "Failed runs of "+Count(w.Subjects, "subject")+" go back to it"+whereItBreaks(f))
		o.quote(indent, w.Signature)
		o.paragraph(indent, "Path: "+strings.Join(w.Path, " > "))
		switch advice := wayOut(f); {
		case w.Command != nil && o.Format == Markdown:
			o.line("- To leave it: ", markdownCode(*w.Command))
		case w.Command != nil:
			o.line(indent, "To leave it: ", o.paint(green, *w.Command))
		case advice != "":
			o.paragraph(indent, advice)
		}
		o.line()
	}
	o.paragraph("", fmt.Sprintf("%s among %s. The runs have built %d of them, and say nothing of the rest.",
		Count(len(r.Findings), "finding"), Count(r.Packages, "locked package"), r.Seen))
	o.notes(r.Notes)
}
