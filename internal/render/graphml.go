package render

import (
	"fmt"
	"html"
	"strconv"
	"strings"

	"depgraph/graph"
)

const graphMLHead = `<?xml version="1.0" encoding="UTF-8"?>
<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
  <key id="label" for="node" attr.name="label" attr.type="string"/>
  <key id="kind" for="node" attr.name="kind" attr.type="string"/>
  <key id="name" for="node" attr.name="name" attr.type="string"/>
  <key id="version" for="node" attr.name="version" attr.type="string"/>
  <key id="toolchain" for="node" attr.name="toolchain" attr.type="string"/>
  <key id="outcome" for="node" attr.name="outcome" attr.type="string"/>
  <key id="failed" for="node" attr.name="failed" attr.type="boolean"/>
  <key id="verdict" for="node" attr.name="verdict" attr.type="string"/>
  <key id="standing" for="node" attr.name="standing" attr.type="string"/>
  <key id="details" for="node" attr.name="details" attr.type="string"/>
  <key id="projects" for="edge" attr.name="projects" attr.type="int"/>
  <key id="via" for="edge" attr.name="via" attr.type="string"/>
  <key id="effect" for="edge" attr.name="effect" attr.type="string"/>
  <key id="phases" for="edge" attr.name="phases" attr.type="string"/>
  <key id="source" for="edge" attr.name="source" attr.type="string"/>
  <graph edgedefault="directed">`

func (o *Output) graphML(excerpt *graph.Excerpt) {
	o.line(graphMLHead)
	for i, node := range excerpt.Nodes {
		o.line(fmt.Sprintf(`    <node id="n%d">`, i),
			graphMLData("label", labelLines(node)[0]),
			graphMLData("kind", node.Kind),
			graphMLData("name", node.Name),
			graphMLData("version", node.Version),
			graphMLData("toolchain", node.Toolchain),
			graphMLData("outcome", node.Outcome),
			graphMLData("failed", strconv.FormatBool(node.Failed)),
			graphMLData("verdict", string(node.Verdict)),
			graphMLData("standing", string(node.Standing)),
			graphMLData("details", strings.Join(labelLines(node)[1:], "; ")),
			"</node>")
	}
	numbers := nodeNumbers(excerpt)
	for _, edge := range excerpt.Edges {
		projects := ""
		if edge.Projects > 0 && edge.Examined == 0 { // a count within a sample would pass for one of all
			projects = strconv.Itoa(edge.Projects)
		}
		o.line(fmt.Sprintf(`    <edge source="n%d" target="n%d">`, numbers[edge.From], numbers[edge.To]),
			graphMLData("phases", strings.Join(edge.Phases, " ")),
			graphMLData("source", edge.Source),
			graphMLData("projects", projects),
			graphMLData("via", edge.Via),
			graphMLData("effect", string(edge.Effect)),
			"</edge>")
	}
	o.line("  </graph>\n</graphml>")
}

func graphMLData(key, value string) string {
	if value == "" {
		return ""
	}
	return `<data key="` + key + `">` + html.EscapeString(Printable(value)) + "</data>"
}
