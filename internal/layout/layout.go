// Package layout places the boxes and edges of a directed graph in columns, from left to right.
//
// It is Sugiyama's method: give each box a column (columns.go), order each column so that few edges cross
// (order.go), and move each box near its neighbours (heights.go). An edge has a slot of its own in every column that
// it passes, and so has its label. So no box or label overlaps another, and no edge runs through one.
package layout

import (
	"cmp"
	"slices"
)

// The room that is left between things, in the units of their sizes.
const (
	columnGap = 44
	boxGap    = 12
	edgeGap   = 7
	partGap   = 26 // between parts of the graph that no edge joins
	portGap   = 11 // between the ends of edges at one box, where it is tall enough
)

// Size is a width and a height.
type Size struct{ W, H float64 }

// Point is a place, with y growing downwards.
type Point struct{ X, Y float64 }

// Box is a rectangle, by its upper left corner.
type Box struct {
	Point
	Size
}

// Edge leads from one box to another, which are given by their indexes.
type Edge struct {
	From, To int
	Label    Size // zero for none
}

// Route is where an edge runs.
type Route struct {
	// Points lead from the edge's first box to its second. Two in a row are either level, or on the two sides of the
	// gap between columns, where any curve between them is free of boxes. An edge from a box to itself has none.
	Points []Point
	Label  Box // on the line
}

// Drawing is a graph that has been laid out. Its upper left corner is at 0, 0.
type Drawing struct {
	Size
	Boxes  []Box   // beside the sizes that were given
	Routes []Route // beside the edges
}

// slot is a place in a column: for a box, or for an edge that passes.
type slot struct {
	Size
	isBox       bool
	column      int
	left, right []*slot // its neighbours in the next columns
	order       float64 // in its column
	y           float64 // of its middle
}

// Layered lays out a graph. Boxes that are given first tend to be higher up.
func Layered(sizes []Size, edges []Edge) Drawing {
	boxes := make([]*slot, len(sizes))
	for i, column := range assignColumns(len(sizes), edges) {
		boxes[i] = &slot{Size: sizes[i], isBox: true, column: column}
	}
	chains := make([][]*slot, len(edges))
	for i, e := range edges {
		chains[i] = chain(boxes[e.From], boxes[e.To], e.Label)
	}

	var d Drawing
	var widths []float64
	for _, part := range connectedParts(boxes, edges) {
		columns := orderColumns(part)
		d.H = placeVertically(columns, d.H) + partGap
		for _, s := range slices.Concat(columns...) {
			for len(widths) <= s.column {
				widths = append(widths, 0)
			}
			widths[s.column] = max(widths[s.column], s.W)
		}
	}
	d.H = max(d.H-partGap, 0)

	g := newGrid(widths)
	d.W = g.width()
	for _, box := range boxes {
		d.Boxes = append(d.Boxes, g.boxOf(box))
	}
	d.Routes = g.routes(chains)
	for i, e := range edges {
		if boxes[e.From].column > boxes[e.To].column {
			slices.Reverse(d.Routes[i].Points)
		}
	}
	return d
}

// chain links two boxes through a slot in each column between them, and returns them all from left to right.
func chain(a, b *slot, label Size) []*slot {
	if a == b {
		return nil
	}
	if a.column > b.column {
		a, b = b, a
	}
	slots := []*slot{a}
	for column := a.column + 1; column < b.column; column++ {
		slots = append(slots, &slot{column: column})
	}
	slots[len(slots)-1].Size = label
	slots = append(slots, b)
	for i, s := range slots[1:] {
		slots[i].right = append(slots[i].right, s)
		s.left = append(s.left, slots[i])
	}
	return slots
}

// grid is where the columns start and end.
type grid struct{ starts, ends []float64 }

func newGrid(widths []float64) grid {
	var g grid
	x := 0.0
	for _, width := range widths {
		g.starts = append(g.starts, x)
		g.ends = append(g.ends, x+width)
		x += width + columnGap
	}
	return g
}

func (g grid) width() float64 {
	if len(g.ends) == 0 {
		return 0
	}
	return g.ends[len(g.ends)-1]
}

// boxOf centres a slot in its column. A box is widened to the column, so that the boxes line up.
func (g grid) boxOf(s *slot) Box {
	start, end := g.starts[s.column], g.ends[s.column]
	size := s.Size
	if s.isBox {
		size.W = end - start
	}
	return Box{Point: Point{X: (start + end - size.W) / 2, Y: s.y - size.H/2}, Size: size}
}

func (g grid) routes(chains [][]*slot) []Route {
	routes := make([]Route, len(chains))
	for i, slots := range chains {
		if slots == nil {
			continue
		}
		last := len(slots) - 1
		first, end := slots[0], slots[last]
		points := []Point{{X: g.ends[first.column], Y: first.port(slots[1], first.right)}}
		for _, s := range slots[1:last] {
			points = append(points, Point{X: g.starts[s.column], Y: s.y}, Point{X: g.ends[s.column], Y: s.y})
		}
		points = append(points, Point{X: g.starts[end.column], Y: end.port(slots[last-1], end.left)})
		routes[i] = Route{Points: points, Label: g.boxOf(slots[last-1])}
	}
	return routes
}

// port returns the height at which the edge to one neighbour meets a box. The edges of a side are spread along it.
func (s *slot) port(neighbour *slot, side []*slot) float64 {
	slices.SortFunc(side, func(a, b *slot) int { return cmp.Compare(a.y, b.y) })
	step := min(portGap, s.H/float64(len(side)+1))
	return s.y + step*(float64(slices.Index(side, neighbour))-float64(len(side)-1)/2)
}
