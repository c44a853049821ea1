package render

import (
	"cmp"
	"strings"

	"depgraph/graph"
	"depgraph/internal/crate"
)

// Graph writes a part of the graph in a format that drawing tools read.
func (o *Output) Graph(excerpt *graph.Excerpt) {
	switch o.Format {
	case JSON:
		o.JSON(excerpt)
	case Mermaid:
		o.mermaid(excerpt)
	case GraphML:
		o.graphML(excerpt)
	default:
		o.dot(excerpt)
	}
}

// nodeNumbers numbers the nodes by their ids. They go by number in every format, so that no name is ever syntax.
func nodeNumbers(excerpt *graph.Excerpt) map[string]int {
	numbers := map[string]int{}
	for i, node := range excerpt.Nodes {
		numbers[node.ID] = i
	}
	return numbers
}

func isRun(node graph.Node) bool {
	return node.Kind == "run"
}

func labelLines(node graph.Node) []string {
	name := Subject(strings.Trim(node.Name+"@"+crate.JoinCommit(node.Version, node.GitCommit), "@"))
	name = Printable(strings.Replace(name, "@", " ", 1))
	if !isRun(node) {
		return []string{name}
	}
	return []string{cmp.Or(name, "run "+node.ID), Printable(joinKnown(Toolchain(node.Toolchain), node.Outcome))}
}

// unseenPhase labels an edge to a package that the run was not seen to build. It is "" for any other edge.
func unseenPhase(edge graph.Edge) string {
	if wasBuilt(edge.Phases) {
		return ""
	}
	return lastPhase(edge.Phases)
}
