package render

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"depgraph/internal/crate"
	"depgraph/internal/plural"
	"depgraph/internal/run"
	"depgraph/query"
)

// These keep the grid on one screen.
const (
	mostGridRows   = 20
	mostGridCrates = 3
)

// runGrid writes the runs against the crates' versions, and why each failed.
func runGrid(p Page, r *query.BlameResult, crates []query.BlameCrate, view BlameView) {
	rows := r.Grid
	if view.Limit > 0 && len(rows) > mostGridRows {
		rows = failuresAndLatest(rows, mostGridRows)
	}
	for some := range slices.Chunk(crates, mostGridCrates) {
		p.Gap()
		p.Table(gridSheet(rows, some))
	}
	if left := len(r.Grid) - len(rows); left > 0 {
		p.Paragraph("And " + Count(left, "more row") + ". --limit 0 shows all.")
	}
	p.Gap()
	p.Paragraph(whatIsShared(r, crates))
	p.Gap()
	var said []string
	for _, row := range rows {
		if row.Explanation == nil {
			continue
		}
		why := gridSubject(row) + whyItFailed(r, row.Explanation) + row.Message
		if !slices.Contains(said, why) {
			said = append(said, why)
			p.Item("", Literal(gridSubject(row)), Words(" "+whyItFailed(r, row.Explanation)+"."))
			if !slices.ContainsFunc(r.Findings, func(f query.Finding) bool { return f.ID == row.Explanation.Finding }) {
				p.Indented().Quote(row.Message) // a finding below quotes its own
			}
		}
	}
}

// failuresAndLatest keeps so many rows, in their order.
func failuresAndLatest(rows []query.GridRow, most int) []query.GridRow {
	kept := slices.Clone(rows)
	for i := 0; i < len(kept) && len(kept) > most; {
		if kept[i].Explanation == nil {
			kept = slices.Delete(kept, i, i+1)
		} else {
			i++
		}
	}
	return kept[len(kept)-most:]
}

func gridSheet(rows []query.GridRow, crates []query.BlameCrate) *Sheet {
	settings := tellingSettings(rows)
	sheet := NewSheet(slices.Concat(
		[]string{"subject"},
		mapped(settings, func(s gridSetting) string { return s.name }),
		[]string{"outcome"},
		mapped(crates, func(c query.BlameCrate) string { return c.Name }),
	)...)
	for _, row := range rows {
		sheet.Add(slices.Concat(
			[]Cell{Literal(gridSubject(row))},
			mapped(settings, func(s gridSetting) Cell { return Literal(s.of(row)) }),
			[]Cell{gridOutcome(row)},
			mapped(crates, func(c query.BlameCrate) Cell { return gridCell(row, c.Name) }),
		)...)
	}
	return sheet
}

// gridSetting is a column that tells one subject's rows apart.
type gridSetting struct {
	name string
	of   func(query.GridRow) string
}

// tellingSettings returns the settings in which the rows of some subject differ.
func tellingSettings(rows []query.GridRow) []gridSetting {
	settings := []gridSetting{
		{name: "version", of: func(row query.GridRow) string { return crate.ParsePackage(Subject(row.Subject)).Version }},
		{name: "job", of: func(row query.GridRow) string { return row.Job }},
		{name: "toolchain", of: func(row query.GridRow) string { return Toolchain(row.Toolchain) }},
	}
	return slices.DeleteFunc(settings, func(s gridSetting) bool {
		for i := 1; i < len(rows); i++ {
			if gridSubject(rows[i]) == gridSubject(rows[i-1]) && s.of(rows[i]) != s.of(rows[i-1]) {
				return false
			}
		}
		return true
	})
}

// gridSubject leaves out the subject's version, and the folders of a log that names no subject.
func gridSubject(row query.GridRow) string {
	if name, _, hasVersion := strings.Cut(row.Subject, "@"); hasVersion {
		return name
	}
	return path.Base(row.Subject)
}

func gridOutcome(row query.GridRow) Span {
	text := row.Outcome
	if row.Runs > 1 {
		text += fmt.Sprintf(" ×%d", row.Runs)
	}
	if run.Outcome(row.Outcome).Failed() {
		return Words(text).In(Bad)
	}
	return Words(text)
}

func gridCell(row query.GridRow, name string) []Span {
	var versions []Span
	for _, cell := range row.Packages {
		if crate.SameName(cell.Crate, name) {
			versions = append(versions, Literal(cell.Package().Version+" "+cell.Phase))
		}
	}
	if len(versions) == 0 {
		return []Span{Words("-").In(Faint)}
	}
	return Join(versions, ", ")
}

// whatIsShared says which versions several runs had, since only those can be compared, and what the runs cannot show.
func whatIsShared(r *query.BlameResult, crates []query.BlameCrate) string {
	runs := map[crate.Package]int{}
	var onlyDownloaded bool
	for _, row := range r.Grid {
		for _, cell := range row.Packages {
			runs[cell.Package()] += row.Runs
			onlyDownloaded = onlyDownloaded || cell.Phase == run.PhaseDownloaded.String() || cell.Phase == run.PhaseLocked.String()
		}
	}
	var shared []string
	for _, c := range crates {
		for _, row := range c.Each {
			p := crate.Package{Name: c.Name, Version: row.Versions[0]}
			if runs[p] > 1 {
				shared = append(shared, spoken(p)+" ("+Count(runs[p], "run")+")")
			}
		}
	}
	text := "None of these versions is shared by two runs."
	switch {
	case r.Runs == 1:
		text = "One run can show where it failed, but not whether another version would pass."
	case len(shared) > 0:
		text = "Shared by several runs: " + plural.Series(shared, 6) + "."
	}
	if onlyDownloaded {
		text += " What was only downloaded or locked may not have been built."
	}
	return text
}
