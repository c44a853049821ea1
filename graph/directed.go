package graph

import (
	"slices"

	"github.com/bits-and-blooms/bitset"
	gonum "gonum.org/v1/gonum/graph"
	"gonum.org/v1/gonum/graph/iterator"
	"gonum.org/v1/gonum/graph/simple"

	"depgraph/internal/crate"
	"depgraph/internal/run"
)

func (g *Graph) runsAndPackages() gonum.Directed {
	firstRun := int64(len(g.Packages))
	nodesOf := func(ids []run.PackageID) []int64 {
		var nodes []int64
		for _, id := range ids {
			if g.inScope().Test(uint(id)) {
				nodes = append(nodes, int64(id))
			}
		}
		return nodes
	}
	return digraph[int64]{
		size:    len(g.Packages) + len(g.runs),
		leftOut: func(node int64) bool { return node < firstRun && !g.inScope().Test(uint(node)) },
		from: func(node int64) []int64 {
			if node < firstRun {
				return nodesOf(g.Needs(run.PackageID(node)))
			}
			var ids []run.PackageID
			for _, use := range g.AllUses(RunIndex(node - firstRun)) {
				ids = append(ids, use.Package())
			}
			return nodesOf(ids)
		},
		to: func(node int64) []int64 {
			if node >= firstRun {
				return nil
			}
			nodes := nodesOf(g.Dependents(run.PackageID(node)))
			for _, r := range g.users().Row(run.PackageID(node)) {
				nodes = append(nodes, firstRun+int64(r))
			}
			return nodes
		},
	}
}

// RunAt returns the run that a node stands for, if it is one.
func (g *Graph) RunAt(node gonum.Node) (RunIndex, bool) {
	r := node.ID() - int64(len(g.Packages))
	return RunIndex(r), r >= 0
}

// Package returns the node of a package, or nil.
func (g *Graph) Package(name, version string) gonum.Node {
	return g.Node(int64(g.ID(crate.Package{Name: name, Version: version})))
}

// findScope returns the packages that some run had or pointed at, and unless the runs were narrowed those with an edge.
func (g *Graph) findScope(narrowed bool) *bitset.BitSet {
	packages := bitset.New(uint(len(g.Packages)))
	for r := range g.Runs() {
		for _, use := range g.AllUses(r) {
			packages.Set(uint(use.Package()))
		}
		if failure := g.Failure(r); failure != nil {
			for _, implicated := range failure.Implicated {
				packages.Set(uint(g.ID(implicated.Package)))
			}
		}
	}
	if narrowed {
		return packages
	}
	for from := range run.PackageID(len(g.Packages)) {
		for _, to := range g.Needs(from) {
			packages.Set(uint(from)).Set(uint(to))
		}
	}
	return packages
}

// digraph is a gonum directed graph over nodes 0 to size-1, read from whatever holds its edges.
type digraph[Node ~int32 | ~int64] struct {
	size     int
	leftOut  func(Node) bool // nil when all are in
	from, to func(Node) []Node
}

func (g digraph[Node]) has(id int64) bool {
	if id < 0 || id >= int64(g.size) {
		return false
	}
	return g.leftOut == nil || !g.leftOut(Node(id))
}

func (g digraph[Node]) Node(id int64) gonum.Node {
	if !g.has(id) {
		return nil
	}
	return simple.Node(id)
}

func (g digraph[Node]) Nodes() gonum.Nodes {
	var ids []Node
	for id := range int64(g.size) {
		if g.has(id) {
			ids = append(ids, Node(id))
		}
	}
	return nodesOf(ids)
}

func (g digraph[Node]) From(id int64) gonum.Nodes {
	if !g.has(id) {
		return gonum.Empty
	}
	return nodesOf(g.from(Node(id)))
}

func (g digraph[Node]) To(id int64) gonum.Nodes {
	if !g.has(id) {
		return gonum.Empty
	}
	return nodesOf(g.to(Node(id)))
}

func (g digraph[Node]) HasEdgeFromTo(from, to int64) bool {
	return g.has(from) && g.has(to) && slices.Contains(g.from(Node(from)), Node(to))
}

func (g digraph[Node]) HasEdgeBetween(x, y int64) bool {
	return g.HasEdgeFromTo(x, y) || g.HasEdgeFromTo(y, x)
}

func (g digraph[Node]) Edge(from, to int64) gonum.Edge {
	if !g.HasEdgeFromTo(from, to) {
		return nil
	}
	return simple.Edge{F: simple.Node(from), T: simple.Node(to)}
}

func nodesOf[Node ~int32 | ~int64](ids []Node) gonum.Nodes {
	nodes := make([]gonum.Node, len(ids))
	for i, id := range ids {
		nodes[i] = simple.Node(id)
	}
	return iterator.NewOrderedNodes(nodes)
}
