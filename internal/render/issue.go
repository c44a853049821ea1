package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"depgraph/internal/crate"
	"depgraph/query"
	"depgraph/query/answer"
)

// Issue writes one issue. Its Markdown is ready to file.
func (o *Output) Issue(r *query.IssueResult) {
	r.Notes = Notes(r.Caveats)
	describe := func(p Page, most room) { issuePage(p, r, most, o.Format == Markdown) }
	page := func(p Page) { describe(p, room{}) }
	if o.Format == Markdown {
		page = fitForGitHub(len(r.Roots), describe)
	}
	o.Answer(Answer{Data: r, Sheet: func() *Sheet { return issueSheet(r) }, Page: page})
}

// IssueMarkdown returns the text that [Output.Issue] writes as Markdown.
func IssueMarkdown(r *query.IssueResult) string {
	var text strings.Builder
	out := New(&text, Markdown)
	out.Issue(r)
	_ = out.Flush() // a strings.Builder takes every write
	return text.String()
}

func issuePage(p Page, r *query.IssueResult, most room, withLinks bool) {
	if r.Paired {
		p.Title("regression: ", Literal(r.Title))
	} else {
		p.Title("", Literal(r.Title))
	}
	p.Paragraph(strings.Join(DescribeIssue(r.Issue), " "))
	p.FieldOf("Experiment", Literal(r.Experiment).LinkTo(reportPage(r.Report)))
	if r.Paired {
		p.Field("Worked on", strings.Join(r.Start, ", "))
		p.Field("Fails on", strings.Join(r.End, ", "))
	} else {
		p.Field("Fails on", strings.Join(slices.Concat(r.Start, r.End), ", "))
	}
	p.Field("depgraph id", string(r.ID))
	if r.Mark != nil {
		p.FieldOf("Marked", append([]Span{Words(string(r.Mark.Status))}, markDetails(r.Mark)...)...)
	}

	if len(r.Diagnostic) > 0 {
		p.Heading(Strong, "Smallest example")
		p.Paragraph("", evidenceLink(r.Example))
		p.Code(strings.Join(quotable(r.Diagnostic), "\n"))
	}
	rootLines(p, r.Issue, most)
	for _, list := range bySource(r.Issue) {
		subjectList(p, list, most, withLinks)
	}
	p.Notes(r.Notes)
	if withLinks {
		p.Notes(LinkNotes(r.Report))
	}
}

// quotable keeps a diagnostic from taking all of an issue's room.
func quotable(lines []string) []string {
	size := 0
	for i, line := range lines {
		size += len(line)
		if size > issueLimit/4 {
			return append(lines[:i:i], "[the log has "+Count(len(lines)-i, "more line")+"]")
		}
	}
	return lines
}

func reportPage(report *query.Publication) string {
	if report == nil {
		return ""
	}
	return report.URL + "index.html"
}

// LinkNotes warns where the links to logs rest on an address that no source gave.
func LinkNotes(report *query.Publication) []string {
	if report == nil || !report.Assumed {
		return nil
	}
	return []string{"The links to logs assume Crater's usual address. For another, give `--report-url`."}
}

func rootLines(p Page, issue answer.Issue, most room) {
	var roots []CrateRoots
	for _, c := range RootsByCrate(issue) {
		for _, root := range c.Roots {
			alone := c
			alone.Roots = []answer.Root{root}
			alone.Subjects = root.Subjects
			roots = append(roots, alone)
		}
	}
	if len(roots) == 0 {
		return
	}
	p.Heading(Strong, "Roots")
	shown, rest := upTo(roots, most.sections)
	for _, root := range shown {
		text := root.Describe()
		if root.Roots[0].Clean == nil {
			text += " No way out is known on its release line."
		}
		p.Item("", Literal(root.Title()), Words(": "+text))
	}
	if len(rest) > 0 {
		p.Item("Left out for length: " + Count(len(rest), "more root") + ".")
	}
}

// subjectsFrom is an issue's regressions from one kind of source.
type subjectsFrom struct {
	title string
	runs  []answer.Regression
}

// bySource sets published crates apart, since a regression in one weighs more than in a repository.
func bySource(issue answer.Issue) []subjectsFrom {
	registry := subjectsFrom{title: "Registry crates"}
	repositories := subjectsFrom{title: "Repositories"}
	others := subjectsFrom{title: "Other subjects"}
	for _, regression := range issue.Runs {
		switch subject := crate.ParsePackage(regression.Subject); {
		case subject.IsRepository():
			repositories.runs = append(repositories.runs, regression)
		case subject.Version != "":
			registry.runs = append(registry.runs, regression)
		default:
			others.runs = append(others.runs, regression)
		}
	}
	return []subjectsFrom{registry, repositories, others}
}

// foldFrom is the length from which Markdown folds a list of subjects away.
const foldFrom = 11

func subjectList(p Page, list subjectsFrom, most room, withLinks bool) {
	if len(list.runs) == 0 {
		return
	}
	p.Heading(Strong, fmt.Sprintf("%s (%d)", list.title, len(list.runs)))
	shown, rest := upTo(list.runs, most.subjects)
	items := func(p Page) {
		for _, regression := range shown {
			p.Item("", regressionLine(regression, withLinks)...)
		}
		if len(rest) > 0 {
			p.Item("Left out for length: " + Count(len(rest), "more subject") + ", which `--format csv` has.")
		}
	}
	if withLinks && len(shown) >= foldFrom {
		p.Details("With their logs", items)
	} else {
		items(p)
	}
}

func regressionLine(r answer.Regression, withLinks bool) []Span {
	line := []Span{Literal(cmp.Or(Subject(r.Subject), r.Source))}
	if r.Root != nil && *r.Root != r.Subject {
		line = append(line, Words(" through "), Literal(Subject(*r.Root)))
	}
	switch {
	case !withLinks:
		line = append(line, Words(fmt.Sprintf(" (run %d)", r.RunID)))
	case r.URL != "" && r.StartURL != "":
		line = append(line, Words(": "), Words("start").LinkTo(r.StartURL), Words(", "), Words("end").LinkTo(r.URL))
	case r.URL != "":
		line = append(line, Words(": "), Words("log").LinkTo(r.URL))
	}
	for _, other := range r.OtherCauses {
		line = append(line, Words("; it also fails with "), Literal(other.Title))
		if other.Root != nil {
			line = append(line, Words(" in "), Literal(Subject(*other.Root)))
		}
		if other.Issue != nil {
			line = append(line, Words(" (issue "), Literal(string(*other.Issue)), Words(")"))
		}
	}
	return line
}

func issueSheet(r *query.IssueResult) *Sheet {
	sheet := NewSheet("issue", "subject", "root", "message", "run_id", "start_url", "url", "other_causes")
	for i, e := range r.Runs {
		others := mapped(e.OtherCauses, func(other answer.OtherCause) string { return other.Title })
		sheet.Add(string(r.ID), r.Subjects[i], deref(e.Root), e.Message, e.RunID, e.StartURL, e.URL, strings.Join(others, "; "))
	}
	return sheet
}
