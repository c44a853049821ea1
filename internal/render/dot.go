package render

import (
	"fmt"
	"strings"

	gonum "gonum.org/v1/gonum/graph"
	"gonum.org/v1/gonum/graph/encoding"
	"gonum.org/v1/gonum/graph/encoding/dot"
	"gonum.org/v1/gonum/graph/simple"

	"depgraph/graph"
	"depgraph/query/answer"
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
			drawing.SetEdge(dotEdge{Edge: drawing.NewEdge(from, to), unseenPhase: unseenPhase(edge)})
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
	nodes := attributes("fontname=Helvetica fontsize=11 shape=box style=filled,rounded fillcolor=#f3f4f6 color=#9ca3af")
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
	var style string
	switch {
	case isRun(n.node) && n.node.Failed:
		style = "style=filled fillcolor=#fee2e2 color=#dc2626"
	case isRun(n.node) && n.node.Outcome == "pass":
		style = "style=filled fillcolor=#dcfce7 color=#16a34a"
	case isRun(n.node):
		style = "style=filled"
	case n.node.Failed && n.node.Verdict != answer.Culprit:
		style = "fillcolor=#fef3c7 color=#d97706"
	case n.node.Failed:
		style = "fillcolor=#b91c1c color=#7f1d1d fontcolor=white"
	}
	return append(attributes(style), dotLabel(labelLines(n.node)...))
}

type dotEdge struct {
	gonum.Edge
	unseenPhase string
}

func (e dotEdge) Attributes() []encoding.Attribute {
	if e.unseenPhase == "" {
		return nil
	}
	return append(attributes("style=dashed"), dotLabel(e.unseenPhase))
}
