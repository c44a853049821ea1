package query

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"depgraph/internal/crate"
	"depgraph/internal/run"
	"depgraph/internal/store"
	"depgraph/query/answer"
)

// GridRow is the runs of one subject that had the same versions of the crates asked about, and ended alike.
type GridRow struct {
	Subject     string              `json:"subject"`     // name@version, or the log's path when it names none
	Toolchain   string              `json:"toolchain"`   // empty when it is not known
	Job         string              `json:"job"`         // of a CI run; else empty
	Outcome     string              `json:"outcome"`     // as in the view `runs`
	Runs        int                 `json:"runs"`        // how many
	RunID       int64               `json:"run_id"`      // the first of them
	Packages    []GridCell          `json:"packages"`    // in order of name and version
	Explanation *answer.Explanation `json:"explanation"` // of that run; null unless it failed
	Message     string              `json:"message"`     // its error as printed
}

// GridCell is a version that a run had.
type GridCell struct {
	Crate     string `json:"crate"`
	Version   string `json:"version"`
	GitCommit string `json:"git_commit,omitempty"` // for a git dependency, the first digits of its commit
	Phase     string `json:"phase"`                // the one that says most, or "implicated" if only its error shows it
}

// Package returns the cell's package, with its commit.
func (c GridCell) Package() crate.Package {
	return crate.Package{Name: c.Crate, Version: c.Version}.AtCommit(c.GitCommit)
}

// readGrid lists the runs that had any of the packages asked about, by subject and job, and then in order of time.
func (r *BlameResult) readGrid(ctx context.Context, db *store.DB, filter store.Filter, asked question) error {
	type dated struct {
		GridRow
		first *run.Run
	}
	earlier := func(a, b *run.Run) int {
		return cmp.Or(a.StartedAt.Compare(b.StartedAt), cmp.Compare(a.Toolchain, b.Toolchain), cmp.Compare(a.ID, b.ID))
	}
	rows := map[string]*dated{}
	err := db.Records(ctx, filter, store.WithPackages, func(one *run.Run) error {
		row := r.gridRow(one, asked)
		if len(row.Packages) == 0 {
			return nil
		}
		var cause answer.Explanation
		if row.Explanation != nil {
			cause = answer.Explanation{Kind: row.Explanation.Kind, Finding: row.Explanation.Finding}
		}
		key := fmt.Sprintln(row.Subject, row.Toolchain, row.Job, row.Outcome, row.Packages, cause)
		known := rows[key]
		if known == nil {
			rows[key] = &dated{GridRow: row, first: one}
			return nil
		}
		row.Runs += known.Runs
		known.Runs = row.Runs
		if earlier(one, known.first) < 0 {
			*known = dated{GridRow: row, first: one}
		}
		return nil
	})
	r.Grid = []GridRow{}
	for _, row := range slices.SortedFunc(maps.Values(rows), func(a, b *dated) int {
		return cmp.Or(cmp.Compare(crate.Fold(a.first.Subject.Name), crate.Fold(b.first.Subject.Name)), cmp.Compare(a.Job, b.Job),
			earlier(a.first, b.first))
	}) {
		r.Grid = append(r.Grid, row.GridRow)
	}
	return err
}

func (r *BlameResult) gridRow(one *run.Run, asked question) GridRow {
	return GridRow{
		Subject:     cmp.Or(one.Subject.String(), one.Source()),
		Toolchain:   one.Toolchain,
		Job:         one.Job,
		Outcome:     string(one.Outcome),
		Runs:        1,
		RunID:       int64(one.ID),
		Packages:    cellsOf(one, asked),
		Explanation: r.Explanations.Of(int64(one.ID)),
		Message:     one.Failure.Message,
	}
}

// cellsOf returns the packages asked about that a run had.
func cellsOf(r *run.Run, asked question) []GridCell {
	var cells []GridCell
	add := func(p crate.Package, phase string) {
		isListed := func(c GridCell) bool { return c.Package() == p }
		if p.Version != "" && asked.has(p.Name, p.Version) && !slices.ContainsFunc(cells, isListed) {
			cells = append(cells, GridCell{Crate: p.Name, Version: p.Plain().Version, GitCommit: p.Commit(), Phase: phase})
		}
	}
	for _, phase := range []run.Phase{run.PhaseCompiled, run.PhaseCached, run.PhaseInferred, run.PhaseLocked, run.PhaseDownloaded} {
		for _, dependency := range r.Packages[phase] {
			add(dependency.Package, phase.String())
		}
	}
	for _, implicated := range r.Failure.Implicated {
		add(implicated.Package, "implicated")
	}
	slices.SortFunc(cells, func(a, b GridCell) int { return crate.Compare(a.Package(), b.Package()) })
	return cells
}
