package graph

import (
	"iter"
	"math"
	"slices"

	gonum "gonum.org/v1/gonum/graph"
	"gonum.org/v1/gonum/graph/simple"
	"gonum.org/v1/gonum/graph/traverse"

	"depgraph/internal/run"
)

// Above yields the packages that lead to one of some others, nearest first, each with its number of steps from 1.
func (g *Graph) Above(ids []run.PackageID) iter.Seq2[run.PackageID, int] {
	return func(yield func(run.PackageID, int) bool) {
		for id, depth := range g.walk(ids, g.Dependents) {
			if depth > 0 && !yield(id, depth) {
				return
			}
		}
	}
}

// Below yields some packages and all that they lead to, nearest first, each with its number of steps from 0.
// It goes only through the packages that are admitted, which are all when that is nil.
func (g *Graph) Below(ids []run.PackageID, admits func(run.PackageID) bool) iter.Seq2[run.PackageID, int] {
	if admits == nil {
		return g.walk(ids, g.Needs)
	}
	return g.walk(ids, only(g.Needs, admits))
}

// only keeps the edges that lead to a package which is admitted.
func only(next func(run.PackageID) []run.PackageID, admits func(run.PackageID) bool) func(run.PackageID) []run.PackageID {
	return func(id run.PackageID) []run.PackageID {
		return slices.DeleteFunc(slices.Clone(next(id)), func(to run.PackageID) bool { return !admits(to) })
	}
}

func (g *Graph) walk(starts []run.PackageID, next func(run.PackageID) []run.PackageID) iter.Seq2[run.PackageID, int] {
	return breadthFirst(len(g.Packages), starts, next)
}

// breadthFirst yields the nodes that some starts lead to, each with its distance. The nodes are numbered below size.
func breadthFirst[Node ~int32](size int, starts []Node, next func(Node) []Node) iter.Seq2[Node, int] {
	// One further node stands before all of the starts, so that one walk serves.
	root := Node(size)
	from := func(node Node) []Node {
		if node == root {
			return starts
		}
		return next(node)
	}
	return func(yield func(Node, int) bool) {
		var search traverse.BreadthFirst
		search.Walk(digraph[Node]{size: size + 1, from: from}, simple.Node(root), func(node gonum.Node, depth int) bool {
			return depth > 0 && !yield(Node(node.ID()), depth-1)
		})
	}
}

// Reachable returns some starts and all that they lead to, nearest first, in a graph whose nodes are not known beforehand.
func Reachable[T comparable](starts []T, next func(T) []T) []T {
	var values []T
	numbers := map[T]int32{}
	number := func(found []T) []int32 {
		nodes := make([]int32, len(found))
		for i, value := range found {
			if _, known := numbers[value]; !known {
				numbers[value] = int32(len(values))
				values = append(values, value)
			}
			nodes[i] = numbers[value]
		}
		return nodes
	}
	from := func(node int32) []int32 { return number(next(values[node])) }
	var reached []T
	for node := range breadthFirst(math.MaxInt32-1, number(starts), from) {
		reached = append(reached, values[node])
	}
	return reached
}
