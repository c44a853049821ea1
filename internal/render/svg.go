package render

import (
	"fmt"
	"html"
	"math"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"depgraph/graph"
	"depgraph/internal/layout"
	"depgraph/query/answer"
)

// The text is monospaced, since only then is its width known without the font at hand.
const (
	svgFonts       = "ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace"
	characterWidth = 0.61 // of the font's size; none of those fonts is wider
	lineHeight     = 1.3  // likewise
	longestLine    = 38   // in characters; a longer one is wrapped

	titleSize  = 13
	detailSize = 11

	svgMargin   = 10
	nodePadding = 8
	tagPadding  = 3
	barHeight   = 6
	arrowLength = 8
)

// GraphSVG draws a part of the graph as one svg element. It has no background, styles, ids or scripts, so any number
// can stand in a page, light or dark.
func GraphSVG(excerpt *graph.Excerpt) string {
	numbers := nodeNumbers(excerpt)
	var nodeTexts, edgeTexts []textBlock
	var sizes []layout.Size
	var edges []layout.Edge
	for _, node := range excerpt.Nodes {
		text := newTextBlock(labelLines(node), node.Kind != graph.ProjectsNode)
		size := text.size(nodePadding)
		if hasBar(node) {
			size.H += barHeight + nodePadding/2
		}
		nodeTexts = append(nodeTexts, text)
		sizes = append(sizes, size)
	}
	for _, edge := range excerpt.Edges {
		text := newTextBlock(edgeLines(edge, excerpt.Nodes[numbers[edge.To]]), false)
		edgeTexts = append(edgeTexts, text)
		edges = append(edges, layout.Edge{From: numbers[edge.From], To: numbers[edge.To], Label: text.size(tagPadding)})
	}
	drawing := layout.Layered(sizes, edges)

	var c canvas
	for i, edge := range excerpt.Edges {
		c.edge(edge, drawing.Routes[i], edgeTexts[i])
	}
	for i, node := range excerpt.Nodes {
		c.node(node, drawing.Boxes[i], nodeTexts[i])
	}
	size := c.caption(captionLines(excerpt), drawing.Size)
	width, height := math.Ceil(size.W+2*svgMargin), math.Ceil(size.H+2*svgMargin)
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" role="img" width="%g" height="%g" viewBox="%d %d %g %g" `+
		`font-family="%s" text-anchor="middle">`+"\n<title>%s</title>\n%s</svg>\n",
		width, height, -svgMargin, -svgMargin, width, height, svgFonts, html.EscapeString(pictureTitle(excerpt)), c.String())
}

// pictureTitle names what a picture is about, for those who do not see it.
func pictureTitle(excerpt *graph.Excerpt) string {
	var about []string
	for _, node := range excerpt.Nodes {
		if node.Standing != "" {
			about = append(about, strings.Join(labelLines(node), ", "))
		}
	}
	return strings.Join(append([]string{"Dependency graph"}, about...), ". ")
}

func captionLines(excerpt *graph.Excerpt) []string {
	var lines []string
	if len(excerpt.Nodes) == 0 {
		lines = append(lines, "There is nothing to draw.")
	}
	if slices.ContainsFunc(excerpt.Nodes, hasBar) {
		lines = append(lines, "A bar is the share of projects that fail. Its tick is what their peers lead one to expect.")
	}
	if excerpt.Untraced {
		lines = append(lines, "No known edge leads to these versions, so what brings them in is not drawn.")
	}
	if excerpt.Omitted > 0 {
		lines = append(lines, Count(excerpt.Omitted, "node")+" left out.")
	}
	return lines
}

func hasBar(node graph.Node) bool { return node.Users != nil && node.Users.Ratio != nil }

// textBlock is lines that are centred under each other.
type textBlock []textLine

type textLine struct {
	text string
	size float64
}

func newTextBlock(lines []string, titled bool) textBlock {
	var block textBlock
	for i, line := range lines {
		size := float64(detailSize)
		if titled && i == 0 {
			size = titleSize
		}
		for part := range strings.SplitSeq(ansi.Wrap(line, longestLine, "/"), "\n") {
			block = append(block, textLine{text: part, size: size})
		}
	}
	return block
}

// size is that of a box around the lines. It is zero if there are none.
func (b textBlock) size(padding float64) layout.Size {
	var size layout.Size
	for _, line := range b {
		size.W = max(size.W, line.width()+2*padding)
		size.H += line.size * lineHeight
	}
	if len(b) > 0 {
		size.H += padding * 3 / 2 // a line has some room of its own above and below
	}
	return size
}

func (l textLine) width() float64 { return float64(ansi.StringWidth(l.text)) * l.size * characterWidth }

// canvas gathers SVG elements. Only text escapes, so nothing else may be given words.
type canvas struct{ strings.Builder }

func (c *canvas) element(format string, values ...any) {
	fmt.Fprintf(&c.Builder, format+"\n", values...)
}

func (c *canvas) rect(box layout.Box, radius float64, style string) {
	c.element(`<rect x="%.1f" y="%.1f" width="%.1f" height="%.1f" rx="%g" %s/>`, box.X, box.Y, box.W, box.H, radius, style)
}

func (c *canvas) text(block textBlock, box layout.Box, padding float64, colour string) {
	top := box.Y + padding*3/4
	for _, line := range block {
		weight := "normal"
		if line.size == titleSize {
			weight = "bold"
		}
		c.element(`<text x="%.1f" y="%.1f" font-size="%g" font-weight="%s" fill="%s">%s</text>`,
			box.X+box.W/2, top+line.size, line.size, weight, colour, html.EscapeString(line.text))
		top += line.size * lineHeight
	}
}

func (c *canvas) node(node graph.Node, box layout.Box, text textBlock) {
	look := lookOf(node)
	radius := 0.0
	if isRounded(node) {
		radius = 7
	}
	c.element("<g>")
	c.rect(box, radius, fmt.Sprintf(`fill="%s" stroke="%s" stroke-width="1.5"%s`, look.fill, look.stroke, dashes(look.dashed)))
	c.text(text, box, nodePadding, look.text)
	if hasBar(node) {
		c.bar(node.Users, box, look)
	}
	c.element("</g>")
}

func dashes(dashed bool) string {
	if dashed {
		return ` stroke-dasharray="5 3"`
	}
	return ""
}

// bar draws the share of a node's projects that fail, with a tick at the share that was expected.
func (c *canvas) bar(users *answer.Tally, node layout.Box, look look) {
	const overhang = 2
	whole := layout.Box{
		Point: layout.Point{X: node.X + nodePadding, Y: node.Y + node.H - nodePadding - barHeight},
		Size:  layout.Size{W: node.W - 2*nodePadding, H: barHeight},
	}
	failed, tick := whole, whole
	failed.W *= float64(users.FailedProjects) / float64(users.Projects)
	tick.X += whole.W*users.Expected/float64(users.Projects) - 1
	tick.Y -= overhang
	tick.Size = layout.Size{W: 2, H: barHeight + 2*overhang}
	c.rect(whole, 0, fmt.Sprintf(`fill="%s" fill-opacity="0.15"`, look.text))
	c.rect(failed, 0, fmt.Sprintf(`fill="%s" fill-opacity="0.55"`, look.text))
	c.rect(tick, 0, fmt.Sprintf(`fill="%s"`, look.text))
}

func (c *canvas) edge(edge graph.Edge, route layout.Route, label textBlock) {
	if len(route.Points) == 0 {
		return
	}
	colour, tag := edgeColour, plainLook
	if edge.Effect != "" {
		colour, tag = effectColour, failedLook
	}

	// The line stops at the arrow's base. Every bend starts and ends level, so the arrow is level too.
	last := len(route.Points) - 1
	tip := route.Points[last]
	base := layout.Point{X: tip.X - math.Copysign(arrowLength, tip.X-route.Points[0].X), Y: tip.Y}
	at := route.Points[0]
	var path strings.Builder
	fmt.Fprintf(&path, "M%.1f %.1f", at.X, at.Y)
	for _, next := range append(route.Points[1:last:last], base) {
		middle := (at.X + next.X) / 2
		fmt.Fprintf(&path, "C%.1f %.1f %.1f %.1f %.1f %.1f", middle, at.Y, middle, next.Y, next.X, next.Y)
		at = next
	}
	c.element(`<path d="%s" fill="none" stroke="%s" stroke-width="1.4"%s/>`, &path, colour, dashes(unseenPhase(edge) != ""))
	c.element(`<path d="M%.1f %.1fL%.1f %.1fV%.1fZ" fill="%s"/>`,
		tip.X, tip.Y, base.X, tip.Y-arrowLength/2, tip.Y+arrowLength/2, colour)
	c.tag(label, route.Label, tag)
}

// tag writes text on a fill of its own.
func (c *canvas) tag(text textBlock, box layout.Box, look look) {
	if len(text) > 0 {
		c.element("<g>")
		c.rect(box, tagPadding, fmt.Sprintf(`fill="%s"`, look.fill))
		c.text(text, box, tagPadding, look.text)
		c.element("</g>")
	}
}

// caption writes some lines under a drawing, and returns the size of the two.
func (c *canvas) caption(lines []string, drawing layout.Size) layout.Size {
	if len(lines) == 0 {
		return drawing
	}
	room := max(int((drawing.W-2*tagPadding)/(detailSize*characterWidth)), longestLine)
	var text textBlock
	for line := range strings.SplitSeq(ansi.Wrap(strings.Join(lines, " "), room, ""), "\n") {
		text = append(text, textLine{text: line, size: detailSize})
	}
	box := layout.Box{Size: text.size(tagPadding)}
	if drawing.H > 0 {
		box.Y = drawing.H + 2*svgMargin
	}
	c.tag(text, box, plainLook)
	return layout.Size{W: max(drawing.W, box.W), H: box.Y + box.H}
}
