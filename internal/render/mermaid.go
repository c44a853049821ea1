package render

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"depgraph/graph"
)

func (o *Output) mermaid(excerpt *graph.Excerpt) {
	o.line("flowchart LR")
	var classes []look
	for i, node := range excerpt.Nodes {
		shape := `  n%d["%s"]%s`
		if isRounded(node) {
			shape = `  n%d("%s")%s`
		}
		class := ""
		if look := lookOf(node); look != plainLook {
			class = ":::" + look.name
			if !slices.Contains(classes, look) {
				classes = append(classes, look)
			}
		}
		o.line(fmt.Sprintf(shape, i, mermaidLabel(labelLines(node)), class))
	}
	numbers := nodeNumbers(excerpt)
	for _, edge := range excerpt.Edges {
		arrow := mermaidArrow(edge, excerpt.Nodes[numbers[edge.To]])
		o.line(fmt.Sprintf("  n%d %s n%d", numbers[edge.From], arrow, numbers[edge.To]))
	}
	if excerpt.Omitted > 0 {
		o.line(`  omitted["`, Count(excerpt.Omitted, "node"), ` left out"]`)
	}
	for _, look := range classes {
		dashes := ""
		if look.dashed {
			dashes = ",stroke-dasharray:5 3"
		}
		o.line(fmt.Sprintf("  classDef %s fill:%s,stroke:%s,color:%s%s", look.name, look.fill, look.stroke, look.text, dashes))
	}
}

func mermaidArrow(edge graph.Edge, to graph.Node) string {
	arrow := "-->"
	switch {
	case edge.Effect != "":
		arrow = "==>"
	case unseenPhase(edge) != "":
		arrow = "-.->"
	}
	if lines := edgeLines(edge, to); len(lines) > 0 {
		arrow += `|"` + mermaidLabel(lines) + `"|`
	}
	return arrow
}

func mermaidLabel(lines []string) string { return strings.Join(mapped(lines, mermaidText), "<br>") }

// mermaidText writes all but plain characters as entities.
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
