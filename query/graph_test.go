package query_test

import (
	"fmt"
	"testing"

	gonum "gonum.org/v1/gonum/graph"

	"depgraph/graph"
	"depgraph/ingest"
	"depgraph/internal/rebuild/madeup"
	"depgraph/internal/testkit"
	"depgraph/query"
)

func TestTheGraphIsExactlyItsScope(t *testing.T) {
	scope := testkit.Ingest(t, ingest.Options{}, "../testdata/gpu", "../testdata/experiment")
	whole, err := query.LoadGraph(t.Context(), scope)
	testkit.Must(t, err)
	if whole.Package("cudarc", "0.19.3") == nil || whole.Package("absent", "1.0.0") != nil {
		t.Error("the whole graph should have cudarc, and no package that was never seen")
	}

	tickmark := whole.Package("tickmark", "0.3.1")
	for _, user := range gonum.NodesOf(whole.To(tickmark.ID())) {
		scope.Toolchain = max(scope.Toolchain, whole.Describe(user).Toolchain)
	}
	part, err := query.LoadGraph(t.Context(), scope)
	testkit.Must(t, err)
	if part.Package("cudarc", "0.19.3") != nil || part.Package("tickmark", "0.3.1") == nil {
		t.Errorf("the runs on %s have tickmark, and not cudarc", scope.Toolchain)
	}
	for _, g := range []*graph.Graph{whole, part} {
		for _, node := range gonum.NodesOf(g.Nodes()) {
			if g.Describe(node).ID == "" {
				t.Errorf("node %d is blank", node.ID())
			}
			for _, next := range gonum.NodesOf(g.From(node.ID())) {
				if g.Node(next.ID()) == nil {
					t.Errorf("an edge leads from %s out of the graph", g.Describe(node).ID)
				}
			}
		}
	}
}

func TestARunsExcerptHasEveryWayToACrate(t *testing.T) {
	const parents = query.DefaultMaxNodes + 10
	var world madeup.World
	leaf := world.Add("leaf", 1, 0, 0)
	for i := range parents {
		parent := world.Add(fmt.Sprint("parent", i), 1, 0, 0)
		parent.Need(leaf, 0, 0)
		world.Use(parent)
	}
	world.Use(world.Add("bystander", 1, 0, 0))
	folder := t.TempDir()
	testkit.Write(t, folder, "app.lock", world.BadLock().Bytes())
	testkit.Write(t, folder, "app.log", "   Compiling leaf v1.0.0\n   Compiling app v0.1.0 (/app)\n")
	scope := testkit.Ingest(t, ingest.Options{}, folder)

	const all = parents + 2 // with the run and the leaf
	for most, want := range map[int]int{-1: all, 10: 10} {
		options := query.GraphOptions{Scope: scope, Run: "app", Crates: []string{"leaf"}, MaxNodes: most}
		excerpt, err := query.Graph(t.Context(), options)
		testkit.Must(t, err)
		if len(excerpt.Nodes) != want || excerpt.Omitted != all-want {
			t.Errorf("at most %d: %d nodes, and %d omitted", most, len(excerpt.Nodes), excerpt.Omitted)
		}
	}
}
