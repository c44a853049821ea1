package render

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"depgraph/internal/plural"
	"depgraph/internal/run"
	"depgraph/query"
)

func runTitle(r query.Run) string {
	title := cmp.Or(Subject(strings.Trim(deref(r.Subject)+"@"+deref(r.SubjectVersion), "@")), r.Source)
	if title == "-" {
		title = "standard input"
	}
	if r.Toolchain != nil {
		title += " on " + Toolchain(*r.Toolchain)
	}
	return title + ": " + r.Outcome
}

// Show writes one run. As CSV that is its packages; in prose they are counted, unless asked for.
func (o *Output) Show(r *query.ShowResult, listPackages bool) {
	for i, s := range r.Commands {
		r.Commands[i].Purpose = purposeOf(s)
	}
	if r.Finding != nil {
		addFindingWords(r.Finding, nil)
	}
	o.Answer(Answer{
		Data:  r,
		Sheet: func() *Sheet { return packageSheet(r) },
		Page:  func(p Page) { showPage(p, r, listPackages) },

		Annotations: func() []Annotation { return showAnnotations(r) },
	})
}

func showPage(p Page, r *query.ShowResult, listPackages bool) {
	tone := Bad
	if r.Outcome == string(run.Pass) {
		tone = Good
	}
	p.Heading(tone, runTitle(r.Run))
	p.Paragraph(explainRun(r))
	p.Gap()
	if r.File == nil {
		storedFields(p, r)
	}
	originFields(p, r)
	failureFields(p, r)
	if r.File == nil {
		p.Field("packages", packageCounts(r, listPackages))
	}
	if r.File == nil || r.Outcome != string(run.Pass) {
		excerpt(p, r)
	}
	nextSteps(p, r)
	if r.File != nil {
		knownElsewhere(p, r.File.Known)
		otherRuns(p, r.File)
	}
	if listPackages {
		p.Gap()
		p.Table(packageSheet(r))
	}
}

// storedFields are those by which a run is found in a database.
func storedFields(p Page, r *query.ShowResult) {
	label := func(key string) string { return key + "=" + r.Labels[key] }
	step := func(s query.Step) string { return fmt.Sprintf("%s %s (line %d)", s.Name, s.Result, s.Line) }
	p.Field("run", strconv.FormatInt(r.ID, 10))
	p.Field("source", r.Source)
	p.FieldOf("log", Literal(r.URL).LinkTo(r.URL))
	p.Field("experiment", joinKnown(deref(r.Experiment), deref(r.Side), deref(r.Mode)))
	p.Field("labels", strings.Join(mapped(slices.Sorted(maps.Keys(r.Labels)), label), ", "))
	p.Field("steps", strings.Join(mapped(r.Steps, step), ", "))
}

func originFields(p Page, r *query.ShowResult) {
	attempt := ""
	if r.Attempt != nil && *r.Attempt > 1 {
		attempt = "attempt " + strconv.Itoa(*r.Attempt)
	}
	p.Field("job", joinKnown(deref(r.Job), attempt))
	p.Field("started", deref(r.StartedAt))
	p.Field("commit", joinKnown(deref(r.CommitID), deref(r.Branch)))
	p.Field("rustc", deref(r.Rustc))
	p.Field("runner", deref(r.Runner))
}

func failureFields(p Page, r *query.ShowResult) {
	const mostListed = 5
	implicated := func(i query.Implicated) string { return fmt.Sprintf("%s (%s, line %d)", i.Package, i.Role, i.Line) }
	p.Field("cause", joinKnown(deref(r.Cause), deref(r.Label)))
	p.Field("signature", deref(r.Signature))
	p.Field("reported", deref(r.Reported))
	p.Field("implicated", strings.Join(mapped(r.Implicated, implicated), ", "))
	p.Field("leads", strings.Join(r.Leads, ", "))
	p.Field("required by", strings.Join(r.RequiredBy, " <- "))
	p.Field("against", strings.Join(r.ConflictsWith, " <- "))
	p.Field("tests", plural.Series(r.FailedTests, mostListed))
	p.Field("updates", plural.Series(mapped(moves(r.Updates), describeMove), mostListed))
}

// moves leaves out what was only added or removed, which cargo also says of a first lockfile.
func moves(updates []query.ShownMove) []query.ShownMove {
	isNoMove := func(u query.ShownMove) bool { return u.From == nil || u.To == nil }
	return slices.DeleteFunc(slices.Clone(updates), isNoMove)
}

func describeMove(u query.ShownMove) string { return u.Crate + " " + *u.From + " -> " + *u.To }

func packageCounts(r *query.ShowResult, listed bool) string {
	var counts []string
	for phase := range run.PhaseCount {
		n := len(r.Packages[phase.String()])
		if n == 0 {
			continue
		}
		count := fmt.Sprintf("%d %s", n, phase)
		if phase == run.PhaseLocked && r.Lockfiles > 1 {
			count += fmt.Sprintf(" by all of the %d lockfiles that fit", r.Lockfiles)
		}
		counts = append(counts, count)
	}
	switch {
	case len(counts) == 0:
		return "none printed"
	case listed:
		return strings.Join(counts, ", ")
	}
	return strings.Join(counts, ", ") + " (--packages lists them)"
}

func excerpt(p Page, r *query.ShowResult) {
	lines := r.Excerpt
	evidence := 0
	if r.EvidenceLine != nil {
		evidence = *r.EvidenceLine
	}
	if len(lines) == 0 && r.Evidence != nil {
		lines = []query.Line{{Number: evidence, Text: *r.Evidence}}
	}
	if len(lines) == 0 {
		return
	}
	var numbered [][]Span
	for i, l := range lines {
		margin := fmt.Sprintf("  %5d", l.Number)
		tone := Plain
		switch {
		case i > 0 && l.Number == lines[i-1].Number: // one line of the file held them both
			margin = strings.Repeat(" ", len(margin))
		case l.Number == evidence:
			margin = ">" + margin[1:]
			tone = Strong
		}
		text := strings.TrimRight(margin+"  "+l.Text, " ")
		numbered = append(numbered, []Span{Literal(text).In(tone)})
	}
	p.Gap()
	p.CodeLines(numbered...)
	if len(r.Excerpt) == 0 {
		p.Gap()
		p.Paragraph("The log was not kept; ingest it again with --keep-logs failed to see the lines around this one.")
	}
}

func nextSteps(p Page, r *query.ShowResult) {
	const adviceLines = 4
	p.Gap()
	if len(r.Advice) > 0 {
		p.Paragraph("The log advises:")
	}
	for _, advice := range r.Advice {
		words, code, _ := strings.Cut(advice, "\n")
		p.Indented().LongQuote(words, adviceLines)
		p.Indented().Indented().Code(code)
	}
	p.Gap()
	for _, s := range r.Commands {
		p.Commands(s.Purpose+":", s.Command)
	}
}

func knownElsewhere(p Page, known *query.Known) {
	if known == nil {
		return
	}
	p.Gap()
	if known.Problem != "" {
		p.Paragraph("Note: the database could not be consulted: ", Literal(known.Problem))
		return
	}
	if known.Runs == 0 && known.Same == nil && len(known.Packages) == 0 {
		p.Paragraph("Nothing in ", Literal(known.Database), Words(" is like this failure."))
		return
	}
	p.Paragraph("In ", Literal(known.Database), Words(":"))
	if known.Same != nil {
		p.Item(fmt.Sprintf("This log is the run %d.", *known.Same))
	}
	if known.Example != nil {
		p.Item(fmt.Sprintf("The same signature: %s of %s, such as %d.",
			Count(known.Runs, "run"), Count(known.Subjects, "subject"), *known.Example))
	}
	for _, k := range known.Packages {
		p.Item(describeKnown(k))
	}
}

func describeKnown(k query.KnownPackage) string {
	text := fmt.Sprintf("%s: built in %s, of which %d passed; implicated in %d.",
		k.Package, Count(k.Compiled, "run"), k.Passed, k.Implicated)
	switch {
	case k.Verdict == nil:
		return text
	case !k.SameError:
		return text + fmt.Sprintf(" Its verdict is `%s`, for another error.", *k.Verdict)
	case k.Clean == nil:
		return text + fmt.Sprintf(" Its verdict is `%s`.", *k.Verdict)
	}
	return text + fmt.Sprintf(" Its verdict is `%s`, and %s has worked.", *k.Verdict, *k.Clean)
}

func otherRuns(p Page, file *query.ShownFile) {
	if len(file.Others) == 0 {
		return
	}
	sheet := NewSheet("other run", "outcome", "signature")
	hasJobs := false
	for _, other := range file.Others {
		sheet.Add(cmp.Or(deref(other.Job), deref(other.Subject), other.Source), other.Outcome, deref(other.Signature))
		hasJobs = hasJobs || other.Job != nil
	}
	way := "`depgraph ingest` stores them all."
	if hasJobs {
		way = "--job shows another."
	}
	p.Gap()
	p.Table(sheet)
	p.Gap()
	p.Paragraph("The file holds " + Count(file.Runs, "run") + "; " + way)
}

func packageSheet(r *query.ShowResult) *Sheet {
	sheet := NewSheet("phase", "package")
	for phase := range run.PhaseCount {
		for _, name := range r.Packages[phase.String()] {
			sheet.Add(phase.String(), name)
		}
	}
	return sheet
}
