package render

import (
	"fmt"
	"strings"
	"unicode"

	"depgraph/graph"
	"depgraph/query/answer"
)

func (o *Output) mermaid(excerpt *graph.Excerpt) {
	o.line("flowchart LR")
	for i, node := range excerpt.Nodes {
		shape := `  n%d("%s")%s`
		if isRun(node) {
			shape = `  n%d["%s"]%s`
		}
		class := ""
		switch {
		case node.Failed && (isRun(node) || node.Verdict == answer.Culprit):
			class = ":::failed"
		case node.Failed:
			class = ":::suspect"
		case node.Outcome == "pass":
			class = ":::passed"
		}
		o.line(fmt.Sprintf(shape, i, strings.Join(mapped(labelLines(node), mermaidText), "<br>"), class))
	}
	numbers := nodeNumbers(excerpt)
	for _, edge := range excerpt.Edges {
		arrow := "-->"
		if phase := unseenPhase(edge); phase != "" {
			arrow = "-.->|" + phase + "|"
		}
		o.line(fmt.Sprintf("  n%d %s n%d", numbers[edge.From], arrow, numbers[edge.To]))
	}
	if excerpt.Omitted > 0 {
		o.line(`  omitted["`, Count(excerpt.Omitted, "node"), ` left out"]`)
	}
	o.line("  classDef failed fill:#fee2e2,stroke:#dc2626,color:#111")
	o.line("  classDef suspect fill:#fef3c7,stroke:#d97706,color:#111")
	o.line("  classDef passed fill:#dcfce7,stroke:#16a34a,color:#111")
}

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
