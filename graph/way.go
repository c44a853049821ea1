package graph

import (
	"iter"
	"slices"

	"gonum.org/v1/gonum/graph/flow"
	"gonum.org/v1/gonum/graph/simple"

	"depgraph/internal/crate"
)

// Way is how one project gets a package. The project is the subject with the other crates of its workspace.
type Way struct {
	Direct bool // the project asks for the package itself
	// Routes has a shortest path from each of the project's own dependencies that leads there. Each ends with the package.
	Routes [][]crate.Package
	// Holders are the package's dominators: every path goes through each of them. The nearest to it comes first.
	// A family counts as one, under the crate by which the paths enter it.
	Holders []crate.Package
	Between []crate.Package // all that is on any path
}

// Known reports whether any edge that leads to the package is known.
func (w Way) Known() bool { return w.Direct || len(w.Routes) > 0 }

// WayTo finds how the subject's project gets the package at a node.
func (c *Closure) WayTo(target int32, families Families) Way {
	isOwn := make([]bool, len(c.Packages))
	isOwn[SubjectNode] = true
	for _, member := range c.members {
		isOwn[member] = member != target
	}
	dependents := func(node int32) []int32 {
		return slices.DeleteFunc(slices.Clone(c.parents[node]), func(parent int32) bool { return isOwn[parent] })
	}
	above := ancestors{Closure: c, steps: map[int32]int{}}
	for node, steps := range breadthFirst(len(c.Packages), []int32{target}, dependents) {
		above.nodes = append(above.nodes, node)
		above.steps[node] = steps
	}

	// A package that no known edge leads to is hung on the subject, and that is no sign that the subject asks for it.
	asksForIt := func(parent int32) bool { return isOwn[parent] && c.Source(parent, target) != "" }
	way := Way{Direct: slices.ContainsFunc(c.parents[target], asksForIt), Between: c.Along(above.nodes[1:])}
	if !way.Direct { // else one path has nothing on it
		way.Holders = above.dominators(families)
	}
	for _, node := range above.nodes[1:] {
		if slices.ContainsFunc(c.parents[node], func(parent int32) bool { return isOwn[parent] }) {
			way.Routes = append(way.Routes, above.routeFrom(node))
		}
	}
	return way
}

// ancestors is the part of a closure that leads to one package, without the project's own crates.
type ancestors struct {
	*Closure
	nodes []int32       // the package first, and then by steps
	steps map[int32]int // from each of the nodes to the package
}

// routeFrom returns a shortest path to the package. Of several it takes the first by name.
func (a ancestors) routeFrom(node int32) []crate.Package {
	route := []crate.Package{a.Packages[node]}
	for a.steps[node] > 0 {
		nearer := slices.DeleteFunc(slices.Clone(a.needs[node]), func(next int32) bool {
			steps, leadsThere := a.steps[next]
			return !leadsThere || steps >= a.steps[node]
		})
		node = slices.MinFunc(nearer, a.compare)
		route = append(route, a.Packages[node])
	}
	return route
}

// dominators works on a graph that has one node for the project, and one for each line of a family.
func (a ancestors) dominators(families Families) []crate.Package {
	const project, target, firstBetween = 0, 1, 2
	merged := map[int32]int32{a.nodes[0]: target}
	byLine := map[Line]int32{}
	for _, node := range a.nodes[1:] {
		line := families.LineOf(a.Packages[node])
		if byLine[line] == 0 {
			byLine[line] = int32(firstBetween + len(byLine))
		}
		merged[node] = byLine[line]
	}

	needs := make([][]int32, firstBetween+len(byLine))
	entries := make([][]crate.Package, len(needs)) // by which the paths enter each
	for _, node := range a.nodes {
		for _, parent := range a.parents[node] {
			from, to := merged[parent], merged[node] // the project's crates are not in the map, and so are its node
			if from != to {
				needs[from] = append(needs[from], to)
				entries[to] = append(entries[to], a.Packages[node])
			}
		}
	}

	var holders []crate.Package
	tree := flow.Dominators(simple.Node(project), digraph[int32]{size: len(needs), from: func(n int32) []int32 { return needs[n] }})
	for n := tree.DominatorOf(target); n != nil && n.ID() != project; n = tree.DominatorOf(n.ID()) {
		holders = append(holders, families.Foremost(entries[n.ID()]))
	}
	return holders
}

// ShortestTree yields each package with its parent on a shortest path from the project. The project itself is the zero
// Package. A package that no known edge leads to is left out.
func (c *Closure) ShortestTree() iter.Seq2[crate.Package, crate.Package] {
	return func(yield func(crate.Package, crate.Package) bool) {
		own := append([]int32{SubjectNode}, c.members...)
		steps := make([]int, len(c.Packages))
		var nearer []int32
		for node, distance := range breadthFirst(len(c.Packages), own, c.Needs) {
			steps[node] = distance + 1 // so that 0 is for those not yet reached
			if distance == 0 {
				continue
			}
			nearer = append(nearer[:0], c.parents[node]...)
			nearer = slices.DeleteFunc(nearer, func(parent int32) bool { return steps[parent] != distance })
			parent := slices.MinFunc(nearer, c.compare)
			var above crate.Package
			if distance > 1 {
				above = c.Packages[parent]
			} else if c.Source(parent, node) == "" {
				continue
			}
			if !yield(c.Packages[node], above) {
				return
			}
		}
	}
}
