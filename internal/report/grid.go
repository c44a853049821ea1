package report

import (
	"cmp"
	"context"
	"slices"

	"depgraph/internal/crate"
	"depgraph/internal/render"
	"depgraph/query"
)

const (
	mostGridRuns   = 20
	mostGridCrates = 5
)

// grid is the runs against the versions of the crates that tell most. It stands in for statistics where runs are few.
type grid struct {
	Crates []string
	Rows   []gridRow
}

type gridRow struct {
	query.GridRow
	PutDownTo string
	Cells     [][]gridCell // beside Crates
}

type gridCell struct {
	Version, Phase string
	Verdict        string // as a word, if the run's failure is put down to it
}

// readGrid returns nil where the runs are many, or where a timeline shows them better.
func (a *answers) readGrid(ctx context.Context, scope query.Scope) (*grid, error) {
	if a.blamed.Runs > mostGridRuns || a.history != nil {
		return nil, nil
	}
	g := &grid{Crates: tellingCrates(a.blamed)}
	if len(g.Crates) == 0 {
		return nil, nil
	}
	asked, err := query.Blame(ctx, query.BlameOptions{Scope: scope, Crates: g.Crates, Untraced: true})
	if err != nil || asked.Grid == nil {
		return nil, err
	}
	rows := asked.Grid
	for _, r := range a.runs.rows { // blame leaves out the subjects that have none of the crates
		subject := cmp.Or(r.subject.String(), r.source)
		if !slices.ContainsFunc(asked.Grid, func(row query.GridRow) bool { return row.Subject == subject }) {
			rows = append(rows, query.GridRow{
				Subject: subject, Toolchain: r.setting.Toolchain, Job: r.setting.Job, Outcome: string(r.outcome),
				RunID: r.id, Explanation: asked.Explanations.Of(r.id),
			})
		}
	}
	slices.SortStableFunc(rows, func(x, y query.GridRow) int { return cmp.Compare(crate.Fold(x.Subject), crate.Fold(y.Subject)) })
	for _, from := range rows {
		g.Rows = append(g.Rows, g.newRow(from, asked))
	}
	return g, nil
}

// tellingCrates returns those of the findings, and then those that several projects have: the largest families first,
// since those are the frameworks, and each family once.
func tellingCrates(blamed *query.BlameResult) []string {
	var accused, shared []query.BlameCrate
	for _, c := range blamed.Crates {
		switch {
		case !crate.IsName(c.Name):
		case isAccused(c):
			accused = append(accused, c)
		case c.Projects > 1:
			shared = append(shared, c)
		}
	}
	slices.SortFunc(shared, func(a, b query.BlameCrate) int {
		return cmp.Or(len(b.Family)-len(a.Family), len(b.Each)-len(a.Each), len(a.Name)-len(b.Name), cmp.Compare(a.Name, b.Name))
	})
	var names []string
	for _, c := range slices.Concat(accused, shared) {
		isShown := slices.ContainsFunc(c.Family, func(other string) bool { return slices.Contains(names, other) })
		if len(names) < mostGridCrates && (!isShown || isAccused(c)) {
			names = append(names, c.Name)
		}
	}
	return names
}

func (g *grid) newRow(from query.GridRow, asked *query.BlameResult) gridRow {
	row := gridRow{GridRow: from, Cells: make([][]gridCell, len(g.Crates))}
	var cause crate.Package
	var verdict string
	if e := from.Explanation; e != nil {
		f := asked.Finding(e.Finding)
		row.PutDownTo = render.PutDownTo(*e, f)
		if f != nil {
			cause = crate.Package{Name: f.Crate, Version: e.Version}
			verdict = verdictWord(*f)
		}
	}
	for _, had := range from.Packages {
		column := slices.IndexFunc(g.Crates, func(name string) bool { return crate.SameName(name, had.Crate) })
		cell := gridCell{Version: had.Package().Version, Phase: had.Phase}
		if had.Package() == cause {
			cell.Verdict = verdict
		}
		row.Cells[column] = append(row.Cells[column], cell)
	}
	return row
}
