package render

import (
	"cmp"
	"fmt"
	"html"
	"slices"
	"strings"
	"unicode"

	"depgraph/graph"
)

// Graph writes a part of the graph in a format that drawing tools read.
func (o *Output) Graph(e *graph.Excerpt) {
	// Nodes go by number in every format, so that no name from a log is ever syntax.
	ids := map[string]string{}
	for i, n := range e.Nodes {
		ids[n.ID] = fmt.Sprintf("n%d", i)
	}
	switch o.Format {
	case JSON:
		o.JSON(e)
	case Mermaid:
		o.mermaid(e, ids)
	case GraphML:
		o.graphML(e, ids)
	default:
		o.dot(e, ids)
	}
}

func labelLines(n graph.Node) []string {
	name := strings.Replace(Subject(strings.Trim(n.Name+"@"+n.Version, "@")), "@", " ", 1)
	if n.Kind == "run" {
		return []string{Printable(cmp.Or(name, "run "+n.ID)), Printable(joinKnown(Toolchain(n.Toolchain), n.Outcome))}
	}
	return []string{Printable(name)}
}

// unseen reports whether an edge leads to a package that the run was not seen to build.
func unseen(e graph.Edge) bool {
	return len(e.Phases) > 0 && !slices.Contains(e.Phases, "compiled") && !slices.Contains(e.Phases, "cached")
}

func (o *Output) dot(e *graph.Excerpt, ids map[string]string) {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;").Replace
	o.line("digraph depgraph {\n  rankdir=LR; nodesep=0.15; ranksep=0.9;")
	o.line(`  node [fontname="Helvetica", fontsize=11, shape=box, style="filled,rounded", fillcolor="#f3f4f6", color="#9ca3af"];`)
	o.line(`  edge [fontname="Helvetica", fontsize=9, color="#6b7280", fontcolor="#6b7280", arrowsize=0.7];`)
	if e.Omitted > 0 {
		o.line(fmt.Sprintf(`  label="%s left out"; fontname="Helvetica"; fontsize=11;`, Count(e.Omitted, "node")))
	}
	for _, n := range e.Nodes {
		attributes := `label="` + strings.Join(mapped(labelLines(n), escape), `\n`) + `"`
		if n.Kind == "run" {
			attributes += ", style=filled"
		}
		switch {
		case n.Failed && n.Kind == "run":
			attributes += `, fillcolor="#fee2e2", color="#dc2626"`
		case n.Failed:
			attributes += `, fillcolor="#b91c1c", color="#7f1d1d", fontcolor=white`
		case n.Outcome == "pass":
			attributes += `, fillcolor="#dcfce7", color="#16a34a"`
		}
		o.line("  ", ids[n.ID], " [", attributes, "];")
	}
	for _, edge := range e.Edges {
		attributes := ""
		if unseen(edge) {
			attributes = ` [style=dashed, label="` + edge.Phases[len(edge.Phases)-1] + `"]`
		}
		o.line("  ", ids[edge.From], " -> ", ids[edge.To], attributes, ";")
	}
	o.line("}")
}

func mermaidText(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" .,-_+/", r) {
			out.WriteRune(r)
		} else {
			fmt.Fprintf(&out, "#%d;", r)
		}
	}
	return out.String()
}

func (o *Output) mermaid(e *graph.Excerpt, ids map[string]string) {
	o.line("flowchart LR")
	for _, n := range e.Nodes {
		node := `("` + strings.Join(mapped(labelLines(n), mermaidText), "<br>") + `")`
		if n.Kind == "run" {
			node = "[" + node[1:len(node)-1] + "]"
		}
		if n.Failed {
			node += ":::failed"
		} else if n.Outcome == "pass" {
			node += ":::passed"
		}
		o.line("  ", ids[n.ID], node)
	}
	for _, edge := range e.Edges {
		arrow := " --> "
		if unseen(edge) {
			arrow = " -.->|" + edge.Phases[len(edge.Phases)-1] + "| "
		}
		o.line("  ", ids[edge.From], arrow, ids[edge.To])
	}
	if e.Omitted > 0 {
		o.line(`  omitted["`, Count(e.Omitted, "node"), ` left out"]`)
	}
	o.line("  classDef failed fill:#fee2e2,stroke:#dc2626,color:#111\n  classDef passed fill:#dcfce7,stroke:#16a34a,color:#111")
}

func (o *Output) graphML(e *graph.Excerpt, ids map[string]string) {
	data := func(key, value string) string {
		if value == "" {
			return ""
		}
		return `<data key="` + key + `">` + html.EscapeString(Printable(value)) + "</data>"
	}
	o.line(`<?xml version="1.0" encoding="UTF-8"?>`, "\n", `<graphml xmlns="http://graphml.graphdrawing.org/xmlns">`)
	for _, key := range [][3]string{{"label", "node", "string"}, {"kind", "node", "string"}, {"name", "node", "string"}, {"version", "node", "string"}, {"toolchain", "node", "string"},
		{"outcome", "node", "string"}, {"failed", "node", "boolean"}, {"phases", "edge", "string"}, {"source", "edge", "string"}} {
		o.line(fmt.Sprintf(`  <key id="%s" for="%s" attr.name="%[1]s" attr.type="%[3]s"/>`, key[0], key[1], key[2]))
	}
	o.line(`  <graph edgedefault="directed">`)
	for _, n := range e.Nodes {
		o.line(`    <node id="`, ids[n.ID], `">`, data("label", labelLines(n)[0]), data("kind", n.Kind), data("name", n.Name), data("version", n.Version),
			data("toolchain", n.Toolchain), data("outcome", n.Outcome), data("failed", cellText(n.Failed)), "</node>")
	}
	for _, edge := range e.Edges {
		o.line(`    <edge source="`, ids[edge.From], `" target="`, ids[edge.To], `">`, data("phases", strings.Join(edge.Phases, " ")), data("source", edge.Source), "</edge>")
	}
	o.line("  </graph>\n</graphml>")
}
