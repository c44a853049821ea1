package render

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"depgraph/internal/plural"
	"depgraph/internal/run"
	"depgraph/query"
	"depgraph/query/answer"
)

// BlameView says how much of a result to show.
type BlameView struct {
	Asked    []string // the crates named
	Explain  bool
	Limit    int  // findings in prose; 0 for all
	Findings bool // CSV gives the findings in place of the version table
}

// Blame writes the findings and the version table, or the subjects where the result lists them.
func (o *Output) Blame(r *query.BlameResult, view BlameView) {
	AddWords(r)
	o.Answer(Answer{
		Data: r,
		Sheet: func() *Sheet {
			switch {
			case r.Subjects != nil:
				return hurtCSV(r.Subjects)
			case view.Findings:
				return findingsCSV(r.Findings)
			}
			return versionsCSV(r.Versions)
		},
		Page: func(p Page) { blamePage(p, r, view) },
	})
}

// blamePage leads with the answer, and gives the counts behind it last.
func blamePage(p Page, r *query.BlameResult, view BlameView) {
	shown, rest := upTo(r.Findings, view.Limit)
	detail := findingDetail{explain: view.Explain, reach: len(view.Asked) > 0, alone: len(shown) == 1}
	for i, f := range shown {
		findingSection(p, i+1, f, detail)
	}
	p.Gap()
	if len(rest) > 0 {
		crates := distinct(mapped(rest, func(f query.Finding) string { return f.Crate }))
		p.Paragraph(fmt.Sprintf("And %s, on %s. --limit 0 shows all.", Count(len(rest), "more finding"), plural.Series(crates, 4)))
	}
	withoutFindings(p, r, view.Asked)
	if len(view.Asked) == 0 {
		unexplainedBreaks(p, r.Unexplained)
	}
	hurtSections(p, r.Subjects)
	p.Gap()
	p.Paragraph(strings.TrimSpace(totals(r) + " " + remainder(r)))
	if len(r.Remainder) > 0 && r.Remainder[0].Runs == 1 {
		p.Indented().LongQuote(shortEvidence(r.Remainder[0].Example), 2)
	}
	if showsVersions(r, view) {
		p.Gap()
		versionTable(p, r)
	}
	p.Notes(r.Notes)
}

// showsVersions leaves out a table that nobody asked for when it is long, or when a
// few runs are all that it could count.
func showsVersions(r *query.BlameResult, view BlameView) bool {
	const mostRows = 10
	if len(r.Versions) == 0 || r.Subjects != nil || view.Findings {
		return false
	}
	return len(view.Asked) > 0 || len(r.Versions) <= mostRows && r.Runs > 1
}

func totals(r *query.BlameResult) string {
	text := fmt.Sprintf("%s: %s failed, %s passed",
		Count(r.Runs, "run"), humanize.Comma(int64(r.Failed)), humanize.Comma(int64(r.Passed)))
	if n := r.Runs - r.Failed - r.Passed; n > 0 {
		text += fmt.Sprintf(", %d not counted (cut short, without a log, or failed for the infrastructure)", n)
	}
	return text + "."
}

type findingDetail struct {
	explain bool // with the counts and what was ruled out
	reach   bool // with who has its versions
	alone   bool // there is room for more of its example
}

func findingSection(p Page, rank int, f query.Finding, detail findingDetail) {
	tone := Warning
	if f.Verdict == answer.Culprit {
		tone = Bad
	}
	p.Heading(tone, fmt.Sprintf("%d. %s: %s", rank, Title(f), VerdictText(f)))
	body := p.Indented()
	sentences := Describe(f)
	if detail.reach || detail.explain {
		sentences = append(sentences, DescribeReach(f)...)
	}
	if detail.explain {
		explainFinding(body, f, sentences)
	} else {
		body.Paragraph(strings.Join(sentences, " "))
		lines := 1
		if detail.reach || detail.alone {
			lines = 2
		}
		if len(f.Examples) > 0 {
			body.LongQuote(shortEvidence(f.Examples[0]), lines)
		}
	}
	if f.Bisect != nil {
		body.Commands("To settle it:", *f.Bisect)
	}
}

func explainFinding(p Page, f query.Finding, sentences []string) {
	for _, sentence := range append(sentences, describeCounts(f)...) {
		p.Paragraph(sentence)
	}
	for _, route := range f.Reach.Paths[:min(len(f.Reach.Paths), 2)] {
		p.Paragraph("Path: " + strings.Join(route, " > "))
	}
	for _, e := range f.Examples {
		p.Paragraph(fmt.Sprintf("Example: run %d, %s", e.RunID, fileAndLine(e)))
		p.Indented().Quote(e.Message)
	}
}

// withoutFindings says why the crates that were asked about have no finding.
func withoutFindings(p Page, r *query.BlameResult, asked []string) {
	if hasCaveat(r.Caveats, answer.CountsOnly) {
		return // none were sought
	}
	if len(asked) == 0 {
		if len(r.Findings) == 0 {
			p.Paragraph(noFinding(r))
		}
		return
	}
	for _, name := range slices.Sorted(maps.Keys(r.History)) {
		p.Paragraph(mostRecent(r.History[name]))
	}
	var present, absent []string
	for _, name := range unaccused(r) {
		inFailure := func(v query.Version) bool { return v.Crate == name && v.Failed > 0 }
		if slices.ContainsFunc(r.Versions, inFailure) {
			present = append(present, name)
		} else {
			absent = append(absent, name)
		}
	}
	if len(present) > 0 {
		p.Paragraph("Not enough evidence against " + plural.Series(present, 6) + ": built in failed runs, but no log points " +
			"there, and being present is no cause. A finding would take 3 independent projects that fail alike, " +
			"more often than their peers.")
	}
	if len(absent) > 0 {
		p.Paragraph("Nothing against " + plural.Series(absent, 6) + ": not seen to be built in any failed run.")
	}
}

func noFinding(r *query.BlameResult) string {
	if len(r.Remainder) == 0 {
		return "No finding, since no run failed."
	}
	if len(r.Unexplained) > 0 {
		return "No finding across projects."
	}
	return "No finding. No log names a dependency, and none stands out among the failures; " +
		"that would take 3 independent projects that fail alike."
}

// unaccused returns the crates of the version table that are in no finding and no break.
func unaccused(r *query.BlameResult) []string {
	mentioned := map[string]bool{}
	for _, f := range r.Findings {
		for _, name := range slices.Concat([]string{f.Crate}, f.With, f.InseparableFrom) {
			mentioned[name] = true
		}
	}
	var crates []string
	for _, v := range r.Versions {
		if !mentioned[v.Crate] && len(r.History[v.Crate]) == 0 {
			mentioned[v.Crate] = true
			crates = append(crates, v.Crate)
		}
	}
	return crates
}

var whoseFailure = map[run.Cause]string{
	run.InSubject:        "the subject's own",
	run.InEnvironment:    "from the environment",
	run.InInfrastructure: "from the infrastructure",
	run.InCompiler:       "from a compiler crash",
	run.InDependency:     "in a dependency that the log does not name",
}

// remainder says whose the other failures are. Where a log puts one in the subject, only history can tell more.
func remainder(r *query.BlameResult) string {
	var parts []string
	add := func(runs int, what string) {
		switch runs {
		case 0:
		case 1:
			parts = append(parts, "1 is "+what)
		default:
			parts = append(parts, humanize.Comma(int64(runs))+" are "+what)
		}
	}
	var inBreaks, flaky int
	for _, rest := range r.Remainder {
		inBreaks += rest.InBreaks
		flaky += rest.Flaky
	}
	add(inBreaks, "part of a break that `depgraph history` traces")
	add(flaky, "from a flaky test")
	for _, rest := range r.Remainder {
		add(rest.Runs-rest.InBreaks-rest.Flaky, cmp.Or(whoseFailure[run.Cause(rest.Cause)], "of unknown cause"))
	}
	if len(parts) == 0 {
		return ""
	}
	return "Of the failures that no finding explains, " + strings.Join(parts, ", ") + "."
}

// unexplainedBreaks points at what a project's history shows and a comparison across projects cannot.
func unexplainedBreaks(p Page, breaks []answer.Break) {
	const most = 3
	for _, b := range breaks[:min(len(breaks), most)] {
		if len(b.Suspects) > 0 {
			p.Gap()
			p.Paragraph(breakSentence(b, b.Suspects[0].Crate))
		}
	}
}
