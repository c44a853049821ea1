package layout

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/graph"
	"gonum.org/v1/gonum/graph/simple"
	"gonum.org/v1/gonum/graph/topo"
)

// assignColumns puts each box as far right as its edges allow, so that what the graph leads to lines up.
// Boxes have the even columns, and the odd ones are for labels. In a cycle, some edges have to run to the left.
func assignColumns(boxes int, edges []Edge) []int {
	directed := simple.NewDirectedGraph()
	for box := range boxes {
		directed.AddNode(simple.Node(box))
	}
	for _, e := range edges {
		if e.From != e.To {
			directed.SetEdge(simple.Edge{F: simple.Node(e.From), T: simple.Node(e.To)})
		}
	}

	// The components come with the last first. A box goes left of each neighbour that has its place already.
	fromRight := make([]int, boxes)
	placed := make([]bool, boxes)
	deepest := 0
	for _, component := range topo.TarjanSCC(directed) {
		slices.SortFunc(component, func(a, b graph.Node) int { return cmp.Compare(b.ID(), a.ID()) })
		for _, node := range component {
			box := node.ID()
			for _, next := range slices.Concat(graph.NodesOf(directed.From(box)), graph.NodesOf(directed.To(box))) {
				if placed[next.ID()] {
					fromRight[box] = max(fromRight[box], fromRight[next.ID()]+1)
				}
			}
			placed[box] = true
			deepest = max(deepest, fromRight[box])
		}
	}
	columns := make([]int, boxes)
	for box := range columns {
		columns[box] = 2 * (deepest - fromRight[box])
	}
	return columns
}

// connectedParts groups the boxes that edges join, each group and each box in the order given.
func connectedParts(boxes []*slot, edges []Edge) [][]*slot {
	joined := simple.NewUndirectedGraph()
	for box := range boxes {
		joined.AddNode(simple.Node(box))
	}
	for _, e := range edges {
		if e.From != e.To {
			joined.SetEdge(simple.Edge{F: simple.Node(e.From), T: simple.Node(e.To)})
		}
	}
	byID := func(a, b graph.Node) int { return cmp.Compare(a.ID(), b.ID()) }
	components := topo.ConnectedComponents(joined)
	for _, component := range components {
		slices.SortFunc(component, byID)
	}
	slices.SortFunc(components, func(a, b []graph.Node) int { return byID(a[0], b[0]) })

	parts := make([][]*slot, len(components))
	for i, component := range components {
		for _, node := range component {
			parts[i] = append(parts[i], boxes[node.ID()])
		}
	}
	return parts
}
