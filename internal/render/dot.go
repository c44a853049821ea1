package render

import (
	"fmt"
	"strings"

	gonum "gonum.org/v1/gonum/graph"
	"gonum.org/v1/gonum/graph/encoding"
	"gonum.org/v1/gonum/graph/encoding/dot"
	"gonum.org/v1/gonum/graph/simple"

	"depgraph/graph"
)

func (o *Output) dot(excerpt *graph.Excerpt) {
	drawing := dotGraph{DirectedGraph: simple.NewDirectedGraph(), omitted: excerpt.Omitted}
	for i, node := range excerpt.Nodes {
		drawing.AddNode(dotNode{number: int64(i), node: node})
	}
	numbers := nodeNumbers(excerpt)
	for _, edge := range excerpt.Edges {
		from := drawing.Node(int64(numbers[edge.From]))
		to := drawing.Node(int64(numbers[edge.To]))
		if edge.From != edge.To { // a simple graph has no loops
			drawing.SetEdge(dotEdge{Edge: drawing.NewEdge(from, to), edge: edge, to: excerpt.Nodes[to.ID()]})
		}
	}
	text, err := dot.Marshal(drawing, "depgraph", "", "  ")
	o.remember(err)
	o.line(string(text))
}

// attributes reads a list of key=value. It is only for constants.
func attributes(list string) encoding.Attributes {
	var all encoding.Attributes
	for pair := range strings.FieldsSeq(list) {
		key, value, _ := strings.Cut(pair, "=")
		all = append(all, encoding.Attribute{Key: key, Value: value})
	}
	return all
}

var dotEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;")

// dotLabel quotes a label itself, since the encoder would pass <text like this> on as HTML.
func dotLabel(lines ...string) encoding.Attribute {
	return encoding.Attribute{Key: "label", Value: `"` + strings.Join(mapped(lines, dotEscaper.Replace), `\n`) + `"`}
}

type dotGraph struct {
	*simple.DirectedGraph
	omitted int
}

func (g dotGraph) DOTAttributers() (ofGraph, ofNodes, ofEdges encoding.Attributer) {
	whole := attributes("rankdir=LR nodesep=0.15 ranksep=0.9 fontname=Helvetica fontsize=11")
	if g.omitted > 0 {
		whole = append(whole, dotLabel(Count(g.omitted, "node")+" left out"))
	}
	nodes := attributes("fontname=Helvetica fontsize=11 shape=box")
	edges := attributes("fontname=Helvetica fontsize=9 color=#6b7280 fontcolor=#6b7280 arrowsize=0.7")
	return &whole, &nodes, &edges
}

type dotNode struct {
	number int64
	node   graph.Node
}

func (n dotNode) ID() int64     { return n.number }
func (n dotNode) DOTID() string { return fmt.Sprintf("n%d", n.number) }

func (n dotNode) Attributes() []encoding.Attribute {
	look := lookOf(n.node)
	style := "filled"
	if isRounded(n.node) {
		style += ",rounded"
	}
	if look.dashed {
		style += ",dashed"
	}
	looks := fmt.Sprintf("style=%s fillcolor=%s color=%s fontcolor=%s", style, look.fill, look.stroke, look.text)
	return append(attributes(looks), dotLabel(labelLines(n.node)...))
}

type dotEdge struct {
	gonum.Edge
	edge graph.Edge
	to   graph.Node
}

func (e dotEdge) Attributes() []encoding.Attribute {
	var all encoding.Attributes
	switch {
	case e.edge.Effect != "":
		all = attributes("color=" + effectColour + " fontcolor=" + effectColour)
	case unseenPhase(e.edge) != "":
		all = attributes("style=dashed")
	}
	if lines := edgeLines(e.edge, e.to); len(lines) > 0 {
		all = append(all, dotLabel(lines...))
	}
	return all
}
