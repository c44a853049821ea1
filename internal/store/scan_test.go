package store_test

import (
	"fmt"
	"path/filepath"
	"runtime"
	"testing"

	"depgraph/graph"
	"depgraph/internal/crate"
	"depgraph/internal/store"
)

// BenchmarkGraph reads 300,000 packages with 3 million edges from a database, and inverts them.
func BenchmarkGraph(b *testing.B) {
	const nodes, edgesEach = 300_000, 10
	path := filepath.Join(b.TempDir(), "edges.db")
	w, err := store.Create(b.Context(), path)
	name := func(i int) crate.Package { return crate.Package{Name: fmt.Sprint("crate", i%nodes), Version: "1.0.0"} }
	for i := 0; i < nodes && err == nil; i++ {
		to := make([]crate.Package, edgesEach)
		for j := range to {
			to[j] = name(i*7 + j*j*131 + 1)
		}
		err = w.AddEdges(b.Context(), crate.FromIndex, name(i), to)
	}
	if err != nil || w.Commit(b.Context()) != nil || w.Close() != nil {
		b.Fatal("cannot write the database:", err)
	}
	var g *graph.Graph
	b.ReportAllocs()
	for b.Loop() {
		read := func(db *store.DB, f store.Filter) (*graph.Graph, error) { return db.Graph(b.Context(), f) }
		g, err = store.Reading(b.Context(), store.Scope{Database: path}, read)
		if err != nil {
			b.Fatal(err)
		}
		g.Dependents(1)
	}
	var memory runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&memory)
	b.ReportMetric(float64(memory.HeapAlloc)/1e6, "MB-live")
	runtime.KeepAlive(g)
}
