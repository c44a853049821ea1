package store

import (
	"context"
	"slices"

	"github.com/bits-and-blooms/bitset"

	"depgraph/internal/crate"
)

// adjacency holds the edges of one source that a writer has seen. Lockfiles
// repeat nearly all of each other's, so only what is new reaches the table.
type adjacency struct {
	needs     [][]PackageID // by package
	unwritten bitset.BitSet
}

func (a *adjacency) add(from PackageID, to []PackageID) {
	if missing := int(from) + 1 - len(a.needs); missing > 0 {
		a.needs = append(a.needs, make([][]PackageID, missing)...)
	}
	for _, id := range to {
		// A workspace crate may depend on its own published copy.
		if id != from && !slices.Contains(a.needs[from], id) {
			a.needs[from] = append(a.needs[from], id)
			a.unwritten.Set(uint(from))
		}
	}
}

func (w *Writer) edgesOf(source crate.EdgeSource) *adjacency {
	if w.edges[source] == nil {
		w.edges[source] = &adjacency{}
	}
	return w.edges[source]
}

// AddEdges records that a package depends on others, beside what is already known of it.
func (w *Writer) AddEdges(ctx context.Context, source crate.EdgeSource, from crate.Package, to []crate.Package) error {
	if len(to) == 0 {
		return nil
	}
	if err := w.begin(ctx); err != nil {
		return err
	}
	fromID, err := w.packageID(ctx, from)
	if err != nil {
		return err
	}
	toIDs, err := w.packageIDs(ctx, to)
	if err != nil {
		return err
	}
	w.edgesOf(source).add(fromID, toIDs)
	return nil
}

func (w *Writer) flushEdges(ctx context.Context) error {
	for source, edges := range w.edges {
		for from := range edges.unwritten.EachSet() {
			if err := w.writeEdges(ctx, source, PackageID(from), edges.needs[from]); err != nil {
				return err
			}
		}
		edges.unwritten.ClearAll()
	}
	return nil
}

func (w *Writer) writeEdges(ctx context.Context, source crate.EdgeSource, from PackageID, needs []PackageID) error {
	slices.Sort(needs)
	added, err := inserted(w.exec(ctx, "INSERT OR IGNORE INTO adjacency VALUES (?, ?, ?)",
		int64(from), string(source), string(appendIDList(nil, needs))))
	if added || err != nil {
		w.changed = true
		return err
	}
	var stored idList
	err = w.one(ctx, "SELECT needs FROM adjacency WHERE package = ? AND source = ?",
		[]any{from, string(source)}, &stored)
	if err != nil {
		return err
	}
	all := slices.Concat(stored, needs)
	slices.Sort(all)
	all = slices.Compact(all)
	if len(all) == len(stored) {
		return nil
	}
	w.changed = true
	return w.do(ctx, "REPLACE INTO adjacency VALUES (?, ?, ?)", from, string(source), string(appendIDList(nil, all)))
}

// ForgetEdges deletes the edges of one source.
func (w *Writer) ForgetEdges(ctx context.Context, source crate.EdgeSource) error {
	if err := w.begin(ctx); err != nil {
		return err
	}
	delete(w.edges, source)
	w.changed = true
	return w.do(ctx, "DELETE FROM adjacency WHERE source = ?", string(source))
}

// Edges calls visit with each package's dependencies, once for each source, in order of id. It reuses the slice.
func (db *DB) Edges(ctx context.Context, visit func(from PackageID, source crate.EdgeSource, to []PackageID) error) error {
	var from PackageID
	var source crate.EdgeSource
	var to idList
	const query = "SELECT package, source, needs FROM adjacency ORDER BY package"
	return db.each(ctx, query, nil, []any{&from, orEmpty(&source), &to}, func() error { return visit(from, source, to) })
}

// Needs returns a package's known dependencies, each with its most direct source.
func (db *DB) Needs(ctx context.Context, p crate.Package) (map[crate.Package]crate.EdgeSource, error) {
	needs := map[crate.Package]crate.EdgeSource{}
	var to crate.Package
	var source crate.EdgeSource
	const query = `SELECT t.name, t.version, a.source FROM package f JOIN adjacency a ON a.package = f.id
		CROSS JOIN json_each(a.needs) j CROSS JOIN package t ON t.id = j.value
		WHERE f.name = ? AND f.version = ? ORDER BY a.source`
	err := db.each(ctx, query, []any{p.Name, p.Version}, []any{&to.Name, &to.Version, orEmpty(&source)}, func() error {
		needs[to] = source // index, lockfile, metadata: the last wins
		return nil
	})
	return needs, err
}
