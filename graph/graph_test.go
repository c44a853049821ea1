package graph

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	gonum "gonum.org/v1/gonum/graph"
	"gonum.org/v1/gonum/graph/topo"

	"depgraph/internal/crate"
	"depgraph/internal/run"
)

// closure builds a graph from edges such as "app>a a>b".
func closure(edges string) (*Closure, func(string) int32) {
	c := newClosure(crate.Package{Name: "app"}, 0, crate.FromLockfile)
	node := func(name string) int32 {
		if i := slices.Index(c.Packages, crate.Package{Name: name}); i >= 0 {
			return int32(i)
		}
		return c.add(crate.Package{Name: name})
	}
	for edge := range strings.FieldsSeq(edges) {
		from, to, _ := strings.Cut(edge, ">")
		c.link(node(from), node(to), crate.FromLockfile)
	}
	return c, node
}

func TestPathsAndDominatorsThroughACycle(t *testing.T) {
	c, node := closure("app>b app>a a>b b>a b>gate a>gate gate>app gate>goal stray>goal")
	paths, more := c.Paths([]int32{node("goal")}, 3)
	var got []string
	for _, path := range paths {
		got = append(got, fmt.Sprint(c.Along(path)))
	}
	if want := "[app a gate goal] [app b gate goal] [app a b gate goal]"; strings.Join(got, " ") != want || !more {
		t.Errorf("got %v, %v", got, more)
	}
	if got := fmt.Sprint(c.WayTo(node("goal"), nil).Holders); got != "[gate]" {
		t.Errorf("the dominators are %s", got)
	}
}

func TestPathsEndInADenseGraph(t *testing.T) {
	var edges strings.Builder
	edges.WriteString("app>n0")
	for i := range 40 {
		for j := range 40 {
			fmt.Fprintf(&edges, " n%d>n%d", i, j)
		}
	}
	c, node := closure(edges.String())
	if paths, _ := c.Paths([]int32{node("n0")}, 10); len(paths) != 1 {
		t.Errorf("got %v", paths)
	}
}

func TestGonumWalksRunsAndPackages(t *testing.T) {
	builder := NewBuilder([]crate.Package{{}, {Name: "a"}, {Name: "b"}, {Name: "c"}, {Name: "unused"}}, 0)
	builder.AddEdge(1, 2, crate.FromLockfile)
	builder.AddEdge(1, 2, crate.FromIndex)
	builder.AddRun(&run.Run{})
	builder.AddPackages(&[run.PhaseCount][]run.PackageID{{1, 3}, {1}})
	g := builder.Graph()

	if !topo.PathExistsIn(g, g.Node(5), g.Node(2)) || topo.PathExistsIn(g, g.Node(2), g.Node(3)) {
		t.Error("the run should reach b through a, and nothing lead from b")
	}
	if g.Node(0) != nil || g.Node(4) != nil || len(gonum.NodesOf(g.Nodes())) != 4 {
		t.Errorf("the nodes are %v", gonum.NodesOf(g.Nodes()))
	}
	got := fmt.Sprint(g.PhasesOf(0, 1).Names(), g.PhasesOf(0, 3).Names(), " ", g.Source(1, 2))
	if got != "[downloaded compiled] [downloaded] lockfile" {
		t.Error(got)
	}
}

func TestAboveAndBelowCountSteps(t *testing.T) {
	builder := NewBuilder([]crate.Package{{}, {Name: "a"}, {Name: "b"}, {Name: "c"}, {Name: "d"}}, 0)
	for id := range run.PackageID(3) {
		builder.AddEdge(id+1, id+2, crate.FromLockfile)
	}
	g := builder.Graph()
	notD := func(id run.PackageID) bool { return id != 4 }
	got := fmt.Sprint(maps.Collect(g.Below([]run.PackageID{1}, notD)), maps.Collect(g.Above([]run.PackageID{3})))
	if got != "map[1:0 2:1 3:2] map[1:2 2:1]" {
		t.Error(got)
	}
}
