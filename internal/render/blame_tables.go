package render

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"depgraph/internal/crate"
	"depgraph/internal/plural"
	"depgraph/query"
)

// leastForStatistics is how many runs it takes, with a version and without, for an odds ratio to be worth reading.
const leastForStatistics = 10

func versionTable(p Page, r *query.BlameResult) {
	hasStatistics := func(v query.Version) bool {
		with := v.Failed + v.Passed
		return v.OddsRatio != nil && !r.FewSubjects && min(with, r.Failed+r.Passed-with) >= leastForStatistics
	}
	unprinted := slices.ContainsFunc(r.Versions, func(v query.Version) bool { return v.Unprinted > 0 })
	statistics := slices.ContainsFunc(r.Versions, hasStatistics)

	columns := []string{"package", "downloaded", "compiled"}
	if unprinted {
		columns = append(columns, "unprinted")
	}
	columns = append(columns, "tested", "failed", "implicated")
	if statistics {
		columns = append(columns, "fail rate", "without", "odds ratio (95%)", "p", "q")
	}
	sheet := NewSheet(columns...)
	for _, v := range r.Versions {
		cells := []Cell{v.Crate + " " + versionOf(v), v.Downloaded, v.Compiled}
		if unprinted {
			cells = append(cells, v.Unprinted)
		}
		cells = append(cells, v.Tested, v.Failed, v.Implicated)
		if hasStatistics(v) {
			cells = append(cells, percent(v.RateWith), percent(v.RateWithout))
			cells = append(cells, odds(v.OddsRatio), chance(*v.P), chance(*v.Q))
		}
		for len(cells) < len(columns) {
			cells = append(cells, Figure("-"))
		}
		sheet.Add(cells...)
	}
	p.Table(sheet)
	if statistics {
		p.Paragraph("These rates correct for nothing, such as forks or age; the findings do.")
	}
	for _, caveat := range caveats(r.Versions, r.Tested > 0) {
		p.Paragraph(caveat)
	}
}

// caveats says which versions' rows are no evidence, or less than they seem.
func caveats(versions []query.Version, anyTested bool) []string {
	var downloaded, untested, sentences []string
	for _, v := range versions {
		name := v.Crate + " " + versionOf(v)
		if v.Compiled+v.Unprinted+v.Implicated == 0 {
			downloaded = append(downloaded, name)
		} else if v.Passed > 0 && v.Tested == 0 && anyTested {
			untested = append(untested, name)
		}
	}
	if len(downloaded) > 0 {
		sentences = append(sentences,
			"Only downloaded, so no evidence of a fault or of a fix: "+plural.Series(downloaded, 6)+".")
	}
	if len(untested) > 0 {
		sentences = append(sentences,
			"Checked or built but never run, so no evidence about test failures: "+plural.Series(untested, 6)+".")
	}
	return sentences
}

func percent(rate *query.Estimate) Figure { return Figure(fmt.Sprintf("%.0f%%", 100*rate.Value)) }

func odds(e *query.Estimate) Figure {
	return Figure(fmt.Sprintf("%s (%s-%s)", ratio(e.Value), ratio(e.Low), ratio(e.High)))
}

func ratio(x float64) string {
	if x >= 10 {
		return strconv.FormatFloat(x, 'f', 0, 64)
	}
	return strconv.FormatFloat(x, 'g', 2, 64)
}

func chance(p float64) Figure {
	if p < 1e-99 {
		return "1e-99"
	}
	if p < 0.001 {
		return Figure(strconv.FormatFloat(p, 'e', 0, 64))
	}
	return Figure(strconv.FormatFloat(p, 'g', 2, 64))
}

func versionsCSV(versions []query.Version) *Sheet {
	sheet := NewSheet("crate", "version", "downloaded", "compiled", "unprinted", "tested", "failed", "passed",
		"implicated", "rate_with", "rate_without", "odds_ratio", "odds_ratio_low", "odds_ratio_high", "p", "q")
	value := func(e *query.Estimate) Cell {
		if e == nil {
			return nil
		}
		return e.Value
	}
	for _, v := range versions {
		cells := []Cell{v.Crate, versionOf(v), v.Downloaded, v.Compiled, v.Unprinted, v.Tested, v.Failed, v.Passed,
			v.Implicated, value(v.RateWith), value(v.RateWithout)}
		if r := v.OddsRatio; r != nil {
			sheet.Add(append(cells, r.Value, r.Low, r.High, *v.P, *v.Q)...)
		} else {
			sheet.Add(append(cells, nil, nil, nil, nil, nil)...)
		}
	}
	return sheet
}

// findingsCSV has a row for each finding. A list is one cell, with spaces between its values.
func findingsCSV(findings []query.Finding) *Sheet {
	sheet := NewSheet("rank", "crate", "versions", "verdict", "proof", "basis", "cause", "step", "runs", "subjects",
		"projects", "with", "inseparable_from", "victims", "broken_by", "may_be_victim", "breaks_on", "clean",
		"missing", "signature")
	spaced := func(values []string) string { return strings.Join(values, " ") }
	for i, f := range findings {
		sheet.Add(i+1, f.Crate, spaced(f.Versions), string(f.Verdict), string(deref(f.Proof)), string(f.Basis), f.Cause, f.Step,
			f.Runs, f.Subjects, f.Projects, spaced(f.With), spaced(f.InseparableFrom), spaced(f.Victims),
			spaced(f.BrokenBy), strconv.FormatBool(f.MayBeVictim), spaced(f.BreaksOn), spaced(WaysOut(f)), f.Missing,
			f.Signature)
	}
	return sheet
}

func hurtCSV(all []query.Hurt) *Sheet {
	sheet := NewSheet("crate", "version", "verdict", "subject", "runs", "path", "run_id", "toolchain", "source", "line",
		"message", "url")
	for _, h := range all {
		sheet.Add(h.Crate, versionHad(h), string(h.Verdict), h.Subject, h.Runs, strings.Join(h.Path, " > "), h.RunID,
			h.Toolchain, h.Source, h.Line, h.Message, h.URL)
	}
	return sheet
}

// hurtSections lists the subjects under each version, with the way by which each has it.
func hurtSections(p Page, all []query.Hurt) {
	pathless := slices.ContainsFunc(all, func(h query.Hurt) bool { return len(h.Path) == 0 })
	title := func(h query.Hurt) string { return h.Crate + " " + cmp.Or(versionHad(h), "(version not shown)") }
	for len(all) > 0 {
		count := 1
		for count < len(all) && title(all[count]) == title(all[0]) {
			count++
		}
		p.Heading(Strong, fmt.Sprintf("%s failed with %s", Count(count, "subject"), title(all[0])))
		for _, h := range all[:count] {
			subject := Literal(cmp.Or(Subject(h.Subject), h.Source)).LinkTo(h.URL)
			p.Indented().Item("", subject, Words(fmt.Sprintf(", run %d", h.RunID)+through(h.Path)))
		}
		all = all[count:]
	}
	if pathless {
		p.Gap()
		p.Paragraph("A path takes edges, which logs lack: ingest the subjects' lockfiles, or `--index`.")
	}
}

func through(path []string) string {
	switch len(path) {
	case 0:
		return ""
	case 2:
		return ", directly"
	}
	return ", through " + strings.Join(path[1:len(path)-1], " > ")
}

func versionOf(v query.Version) string { return crate.JoinCommit(v.Version, v.GitCommit) }

func versionHad(h query.Hurt) string { return crate.JoinCommit(deref(h.Version), h.GitCommit) }
