package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"depgraph/internal/crate"
	"depgraph/internal/plural"
	"depgraph/internal/run"
	"depgraph/query"
	"depgraph/query/answer"
)

// BlameView says how much of a result to show.
type BlameView struct {
	Asked    []string // the crates named
	Explain  bool
	Limit    int  // findings and crates in prose; 0 for all, and for every row of their tables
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
				return usersCSV(r.Subjects)
			case view.Findings:
				return findingsCSV(r.Findings)
			}
			return versionsCSV(r.Versions)
		},
		Page: func(p Page) { blamePage(p, r, view) },
	})
}

func blamePage(p Page, r *query.BlameResult, view BlameView) {
	switch {
	case hasCaveat(r.Caveats, answer.CountsOnly):
		phaseTable(p, r.Versions)
		p.Gap()
		p.Paragraph(totals(r))
	case len(view.Asked) == 0:
		everyFinding(p, r, view)
	default:
		askedCrates(p, r, view)
	}
	p.Notes(r.Notes)
}

// everyFinding answers a question that names no crate.
func everyFinding(p Page, r *query.BlameResult, view BlameView) {
	findingSections(p, r.Findings, view)
	if len(r.Findings) == 0 {
		p.Paragraph(noFinding(r))
	}
	unexplainedBreaks(p, r.Unexplained)
	userSections(p, r)
	p.Gap()
	p.Paragraph(strings.TrimSpace(totals(r) + " " + remainder(r)))
	if len(r.Remainder) > 0 && r.Remainder[0].Runs == 1 {
		p.Indented().LongQuote(shortEvidence(r.Remainder[0].Example), 2)
	}
}

// askedCrates gives each crate's answer and its versions, and then the findings behind them.
func askedCrates(p Page, r *query.BlameResult, view BlameView) {
	crates, rest := mostTellingCrates(r, oneOfEachFamily(r, view), view.Limit)
	hasTables := r.Grid == nil && r.Subjects == nil && !view.Findings
	for _, c := range crates {
		conclusion := Conclude(r, c)
		p.Heading(conclusion.Tone, conclusion.Headline)
		p.Paragraph(conclusion.Detail + familyWords(r, c))
		if hasTables && len(c.Ranges) > 0 {
			p.Gap()
			versionTable(p, r, c, view)
		}
	}
	if len(rest) > 0 {
		p.Gap()
		names := mapped(rest, func(c query.BlameCrate) string { return c.Name })
		p.Paragraph(fmt.Sprintf("And %s: %s. --limit 0 shows all.", Count(len(rest), "more crate"), plural.Series(names, 4)))
	}
	if len(r.Grid) > 0 && !view.Findings {
		runGrid(p, r, crates, view)
	}
	findingSections(p, r.Findings, view)
	userSections(p, r)
	p.Gap()
	scope := []string{totals(r), whatRunsCannotShow(r)}
	if hasTables {
		scope = append(scope, tableKey(crates))
	}
	if !r.HasEdges {
		scope = append(scope, "Logs omit what was cached, and do not show what brings a crate in; their lockfiles would.")
	}
	p.Paragraph(strings.Join(scope, " "))
}

// oneOfEachFamily leaves out a crate that only a pattern names, if no finding is on it and one of its family is shown.
func oneOfEachFamily(r *query.BlameResult, view BlameView) []query.BlameCrate {
	var shown []query.BlameCrate
	spokenFor := map[string]bool{}
	for _, c := range r.Crates {
		namesIt := func(asked string) bool { return crate.SameName(crate.ParsePackage(asked).Name, c.Name) }
		if view.Limit > 0 && spokenFor[c.Name] && !slices.ContainsFunc(view.Asked, namesIt) && !isInFinding(r, c.Name) {
			continue
		}
		shown = append(shown, c)
		for _, other := range c.Family {
			spokenFor[other] = true
		}
	}
	return shown
}

func isInFinding(r *query.BlameResult, name string) bool {
	return slices.ContainsFunc(r.Findings, func(f query.Finding) bool { return f.Crate == name || slices.Contains(f.Parties(), name) })
}

// familyWords names a crate's family, unless a finding on it does.
func familyWords(r *query.BlameResult, c query.BlameCrate) string {
	if len(c.Family) == 0 || slices.ContainsFunc(r.Findings, func(f query.Finding) bool { return f.Crate == c.Name }) {
		return ""
	}
	return " Its family, which moves in step with it, is " + plural.Series(c.Family, 3) + "."
}

// mostTellingCrates keeps the order asked. Where a pattern names too many, the accused and the most used come first.
func mostTellingCrates(r *query.BlameResult, crates []query.BlameCrate, limit int) (shown, rest []query.BlameCrate) {
	if limit == 0 || len(crates) <= limit {
		return crates, nil
	}
	rank := func(c query.BlameCrate) int {
		if at := slices.IndexFunc(r.Findings, func(f query.Finding) bool { return f.Crate == c.Name }); at >= 0 {
			return at
		}
		return len(r.Findings)
	}
	slices.SortStableFunc(crates, func(a, b query.BlameCrate) int { return cmp.Or(rank(a)-rank(b), b.Projects-a.Projects) })
	return upTo(crates, limit)
}

// whatRunsCannotShow says what limits any answer from these runs.
func whatRunsCannotShow(r *query.BlameResult) string {
	switch {
	case r.Failed == 0:
		return "With no failure there is nothing to explain, and only what was built is known to work."
	case r.Grid != nil && r.Runs > 1:
		return "That is " + Count(r.Projects, "project") + ", too few for statistics."
	case r.Passed == 0 && r.Runs > 1:
		return "With no pass there is nothing to compare with, so only what the logs name is evidence."
	}
	return ""
}

func findingSections(p Page, findings []query.Finding, view BlameView) {
	shown, rest := upTo(findings, view.Limit)
	detail := findingDetail{explain: view.Explain, reach: len(view.Asked) > 0, alone: len(shown) == 1}
	for i, f := range shown {
		findingSection(p, i+1, f, detail)
	}
	p.Gap()
	if len(rest) > 0 {
		crates := distinct(mapped(rest, func(f query.Finding) string { return f.Crate }))
		p.Paragraph(fmt.Sprintf("And %s, on %s. --limit 0 shows all.", Count(len(rest), "more finding"), plural.Series(crates, 4)))
	}
}

func totals(r *query.BlameResult) string {
	text := fmt.Sprintf("%s: %s failed, %s passed",
		Count(r.Runs, "run"), number(r.Failed), number(r.Passed))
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
			parts = append(parts, number(runs)+" are "+what)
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
