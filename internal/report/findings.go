package report

import (
	"fmt"
	"html/template"
	"slices"
	"strings"

	"depgraph/internal/crate"
	"depgraph/internal/render"
	"depgraph/query"
	"depgraph/query/answer"
)

// finding is a line of the index, and for the first findings a card.
type finding struct {
	query.Finding
	ID, Title   string
	Word, Label string // the verdict, short and in full
	Ways        string
	Size        int // by the page's measure
	Card        *card
}

type card struct {
	Paragraphs []string
	Plot       plot
	Picture    template.HTML // how its users get it; empty where no edge is known
	Issues     []overlap
	Elsewhere  int // how much of its size is in none of those
	Measure    measure
	Paired     bool
	Rebuild    string // the command that would settle it
	Excerpts   []example
}

type example struct {
	answer.Evidence
	Run   namedRun
	Lines []query.Line
}

// findingIDs returns the ids of the findings' cards. A crate's first finding has the plain one.
func findingIDs(findings []query.Finding) []string {
	ids := make([]string, len(findings))
	taken := map[string]bool{}
	for i, f := range findings {
		ids[i] = "finding-" + slug(f.Crate)
		if taken[ids[i]] {
			ids[i] += fmt.Sprintf(".%d", i+1)
		}
		taken[ids[i]] = true
	}
	return ids
}

// findingsByPackage returns the id of the best finding on each package.
func findingsByPackage(findings []query.Finding) map[crate.Package]string {
	byPackage := map[crate.Package]string{}
	for i, id := range slices.Backward(findingIDs(findings)) {
		for _, version := range findings[i].Versions {
			byPackage[crate.Package{Name: findings[i].Crate, Version: version}] = id
		}
	}
	return byPackage
}

const victim = "victim"

// verdictWord is a finding's standing in a word, which is also its class in the style sheet.
func verdictWord(f query.Finding) string {
	switch {
	case valueOf(f.Proof) == answer.Refuted:
		return string(answer.Refuted)
	case len(f.BrokenBy) > 0:
		return victim
	case f.Proof != nil:
		return string(*f.Proof)
	}
	return string(f.Verdict)
}

func (p *prose) addFindings(a *answers) {
	const leading = 5
	blamed := a.blamed
	indexed, unlisted := first(p, blamed.Findings, mostIndexed)
	withCards, _ := first(p, indexed, mostFindings)
	p.leftOut.add(len(indexed)-len(withCards), "card", " of weaker findings.")
	p.leftOut.add(unlisted, "weaker finding", " of the index.")

	for i, id := range findingIDs(blamed.Findings) {
		f := blamed.Findings[i]
		added := finding{Finding: f, ID: id, Title: render.Title(f), Word: verdictWord(f), Label: render.VerdictText(f)}
		added.Size = p.Measure.of(f)
		added.Ways = strings.Join(render.WaysOut(f), ", ")
		p.sets[id] = runSet{title: "the finding on " + added.Title, anchor: id, runs: f.RunIDs}
		if f.Verdict == answer.Culprit {
			p.Culprits++
		}
		if i < len(withCards) {
			added.Card = p.newCard(a, f)
		}
		if i < len(indexed) {
			p.Index = append(p.Index, added)
		}
	}
	slices.SortStableFunc(p.Index, func(a, b finding) int { return b.Size - a.Size })
	// A victim has the same failures as what breaks it, and a rebuild has cleared one that is refuted.
	causes := slices.DeleteFunc(slices.Clone(p.Index), func(f finding) bool { return f.Word == victim || f.Word == string(answer.Refuted) })
	p.Leading = causes[:min(len(causes), leading)]
}

func (p *prose) newCard(a *answers, f query.Finding) *card {
	const mostExcerpts = 2
	c := &card{Plot: newPlot(f, a.blamed), Picture: a.traces.pictures[f.ID], Measure: p.Measure, Paired: p.Paired}
	// To rebuild a stored run takes the database. To search a project takes only its checkout.
	if command := valueOf(f.Bisect); !slices.Contains(strings.Fields(command), "--run") {
		c.Rebuild = command
	}
	for _, sentences := range [][]string{render.Describe(f), render.DescribeReach(f)} {
		if len(sentences) > 0 {
			c.Paragraphs = append(c.Paragraphs, strings.Join(sentences, " "))
		}
	}
	for _, e := range f.Examples[:min(len(f.Examples), mostExcerpts)] {
		quoted := a.runs.examples[e.RunID]
		e.URL = quoted.url
		c.Excerpts = append(c.Excerpts, example{Evidence: e, Run: p.nameRun(e), Lines: quotation(quoted.around[e.Line], e)})
	}
	return c
}

// quotation starts a line before the evidence. Without a kept log it is the error alone.
func quotation(lines []query.Line, e answer.Evidence) []query.Line {
	for len(lines) > 0 && lines[0].Number < e.Line-1 {
		lines = lines[1:]
	}
	if len(lines) == 0 {
		return []query.Line{{Number: e.Line, Text: e.Message}}
	}
	return lines
}
