package render

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"depgraph/internal/crate"
	"depgraph/query"
	"depgraph/query/answer"
)

// These keep a crate's answer on one screen.
const (
	mostRanges    = 14
	mostExplained = 5
)

var standingWords = map[answer.Standing]Span{
	answer.IsCulprit:   Words("culprit").In(Bad),
	answer.IsLead:      Words("lead").In(Warning),
	answer.IsNamed:     Words("named").In(Warning),
	answer.IsVictim:    Words("victim"),
	answer.IsBystander: Words("bystander"),
}

// versionTable writes a row for each range of a crate's versions, and then what explains their failures.
func versionTable(p Page, r *query.BlameResult, c query.BlameCrate, view BlameView) {
	rows, folded := c.Ranges, 0
	if !c.Opened && view.Limit > 0 {
		rows = mostTelling(c.Ranges, mostRanges)
		folded = len(c.Ranges) - len(rows)
	}
	hasRatios := slices.ContainsFunc(rows, func(row answer.Range) bool { return row.Ratio != nil })
	columns := []string{c.Name, "projects", "failed", "expected"}
	if hasRatios {
		columns = append(columns, "ratio (95%)", ratioScale)
	}
	if hasRatios && view.Explain {
		columns = append(columns, "p", "q")
	}
	sheet := NewSheet(append(columns, "")...)
	for _, row := range rows {
		cells := []Cell{Literal(RangeName(c, row)), row.Projects, row.FailedProjects, Figure(fmt.Sprintf("%.1f", row.Expected))}
		if hasRatios {
			cells = append(cells, ratioText(row.Ratio), ratioPlot(row))
		}
		if hasRatios && view.Explain {
			cells = append(cells, chance(row.P), chance(row.Q))
		}
		sheet.Add(append(cells, remark(row))...)
	}
	p.Table(sheet)
	if folded > 0 {
		p.Paragraph(fmt.Sprintf("And %s with fewer projects, none of them accused. --limit 0 shows all.", Count(folded, "more row")))
	}
	if len(rows) > 1 || view.Explain || isInFinding(r, c.Name) { // else the conclusion has said the same
		explainRows(p, r, c, rows, view)
	}
}

// mostTelling keeps every row that stands out, and the most used of the others up to a number, in their order.
func mostTelling(rows []answer.Range, most int) []answer.Range {
	places := make([]int, len(rows))
	for i := range places {
		places[i] = i
	}
	standsOut := func(i int) bool { return rows[i].Standing != answer.IsUnaccused }
	slices.SortStableFunc(places, func(a, b int) int {
		return cmp.Or(answer.TrueFirst(standsOut(a), standsOut(b)), rows[b].Projects-rows[a].Projects)
	})
	for most < len(places) && standsOut(places[most]) {
		most++
	}
	kept, _ := upTo(places, most)
	slices.Sort(kept)
	return mapped(kept, func(i int) answer.Range { return rows[i] })
}

func explainRows(p Page, r *query.BlameResult, c query.BlameCrate, rows []answer.Range, view BlameView) {
	rows = slices.DeleteFunc(slices.Clone(rows), func(row answer.Range) bool { return row.FailedRuns == 0 })
	mostShares := 0
	if !view.Explain {
		rows = mostTelling(rows, mostExplained)
		mostShares = 2
	}
	if len(rows) > 0 {
		p.Gap()
	}
	for _, row := range rows {
		p.Item("", Literal(RangeName(c, row)), Words(": of "+Count(row.Runs, "run")+", "+failedRuns(r, row, mostShares)+"."))
	}
}

// RangeName names a row of a crate's table.
func RangeName(c query.BlameCrate, row answer.Range) string {
	sharesLine := func(other answer.Range) bool {
		return other.Versions[0] != row.Versions[0] && lineName(other.Versions[0]) == lineName(row.Versions[0])
	}
	return spanName(row.Versions, !slices.ContainsFunc(c.Ranges, sharesLine))
}

// spanName names some versions of one release line: the whole of it as "0.7.x", and a part by its ends.
func spanName(versions []string, wholeLine bool) string {
	first, last := versions[0], versions[len(versions)-1]
	switch {
	case first == last:
		return first
	case wholeLine:
		return lineName(first)
	}
	return first + " to " + last
}

func lineName(version string) string {
	if crate.CommitOf(version) != "" {
		return crate.ReleaseLine(version) + ".x from git"
	}
	return crate.ReleaseLine(version) + ".x"
}

func remark(row answer.Range) Span {
	if row.Standing == answer.IsUnaccused && !row.Built {
		return Words("never seen built").In(Faint)
	}
	return standingWords[row.Standing]
}

func ratioText(e *query.Estimate) Figure {
	if e == nil {
		return "-"
	}
	return Figure(fmt.Sprintf("%s (%s-%s)", ratio(e.Value), ratio(e.Low), ratio(e.High)))
}

func ratio(x float64) string {
	if x >= 9.95 {
		return strconv.FormatFloat(x, 'f', 0, 64)
	}
	return strconv.FormatFloat(x, 'f', 1, 64)
}

// The plot's scale is logarithmic, with three columns to a doubling.
const (
	ratioScale         = "¼  ½  1  2  4  8"
	columnsPerDoubling = 3
	columnOfOne        = 2 * columnsPerDoubling
	plotColumns        = 5*columnsPerDoubling + 1
)

// ratioPlot draws a ratio as a dot and its interval as a line. What lies beyond the scale is drawn at its end.
func ratioPlot(row answer.Range) Span {
	if row.Ratio == nil {
		return Span{}
	}
	column := func(x float64) int {
		return int(min(max(math.Round(columnOfOne+columnsPerDoubling*math.Log2(x)), 0), plotColumns-1))
	}
	plot := slices.Repeat([]string{"·"}, plotColumns)
	plot[columnOfOne] = "│"
	for i := column(row.Ratio.Low); i <= column(row.Ratio.High); i++ {
		plot[i] = "─"
	}
	if plot[columnOfOne] == "─" {
		plot[columnOfOne] = "┼"
	}
	plot[column(row.Ratio.Value)] = "●"
	return Literal(strings.Join(plot, "")).In(standingWords[row.Standing].tone)
}

func chance(p *float64) Figure {
	switch {
	case p == nil:
		return "-"
	case *p < 1e-99:
		return "<1e-99"
	case *p < 0.001:
		return Figure(strconv.FormatFloat(*p, 'e', 0, 64))
	}
	return Figure(strconv.FormatFloat(*p, 'g', 2, 64))
}

// tableKey says how to read the tables above it.
func tableKey(crates []query.BlameCrate) string {
	key := "A row counts independent projects. Expected is how many would fail at the rate of others of their size and age."
	for _, c := range crates {
		if slices.ContainsFunc(c.Ranges, func(row answer.Range) bool { return row.Standing == answer.IsBystander }) {
			return key + " A bystander's users fail more than that, but nothing points at it as the cause."
		}
	}
	return key
}

// phaseTable gives plain counts of runs, which are all that Trino has.
func phaseTable(p Page, versions []query.Version) {
	sheet := NewSheet("package", "downloaded", "compiled", "unprinted", "tested", "failed", "implicated")
	for _, v := range versions {
		sheet.Add(v.Crate+" "+versionOf(v), v.Downloaded, v.Compiled, v.Unprinted, v.Tested, v.Failed, v.Implicated)
	}
	p.Table(sheet)
	p.Paragraph("Tested and failed count among the runs that compiled it.")
}

func versionOf(v query.Version) string { return crate.JoinCommit(v.Version, v.GitCommit) }
