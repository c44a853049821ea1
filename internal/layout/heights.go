package layout

import (
	"math"
	"slices"
)

// settlings is how often every column is moved towards its neighbours.
const settlings = 60

// placeVertically gives each slot its height, starting at top, and returns where the lowest ends.
func placeVertically(columns [][]*slot, top float64) (bottom float64) {
	for range settlings {
		for _, column := range columns {
			settle(column)
		}
		for _, column := range slices.Backward(columns) {
			settle(column)
		}
	}
	for _, column := range slices.Backward(columns) {
		straighten(column)
	}
	all := slices.Concat(columns...)
	highest := math.Inf(1)
	for _, s := range all {
		highest = min(highest, s.y-s.H/2)
	}
	for _, s := range all {
		s.y += top - highest
		bottom = max(bottom, s.y+s.H/2)
	}
	return bottom
}

// straighten puts each slot of an edge level with its next one, as far as there is room. Settling leaves a long edge
// as a flight of small steps, and this gathers them into few.
func straighten(column []*slot) {
	level := func(i int) {
		s := column[i]
		if s.isBox || s.right[0].isBox {
			return
		}
		y := s.right[0].y
		if i > 0 {
			y = max(y, column[i-1].y+separation(column[i-1], s))
		}
		if i+1 < len(column) {
			y = min(y, column[i+1].y-separation(s, column[i+1]))
		}
		s.y = y
	}
	// A slot that moves makes room for the one behind it, whichever way they go.
	for i := range column {
		level(i)
	}
	for i := range slices.Backward(column) {
		level(i)
	}
}

// block is slots that press on each other, and so move as one.
type block struct {
	slots       int
	sum, weight float64 // of the heights that they want, less their offsets
}

func (b block) height() float64 { return b.sum / b.weight }

// settle moves a column's slots as near to their neighbours as their order and sizes allow.
// That is an isotonic regression, which pooling adjacent violators solves exactly.
func settle(column []*slot) {
	offsets := make([]float64, len(column)) // from the first slot, when all are packed tightly
	var blocks []block
	for i, s := range column {
		if i > 0 {
			offsets[i] = offsets[i-1] + separation(column[i-1], s)
		}
		wanted, weight := s.wantedHeight()
		blocks = append(blocks, block{slots: 1, sum: weight * (wanted - offsets[i]), weight: weight})
		for last := len(blocks) - 1; last > 0 && blocks[last-1].height() > blocks[last].height(); last-- {
			above, below := blocks[last-1], blocks[last]
			blocks[last-1] = block{slots: above.slots + below.slots, sum: above.sum + below.sum, weight: above.weight + below.weight}
			blocks = blocks[:last]
		}
	}
	i := 0
	for _, b := range blocks {
		for range b.slots {
			column[i].y = b.height() + offsets[i]
			i++
		}
	}
}

func separation(above, below *slot) float64 {
	if above.isBox || below.isBox {
		return (above.H+below.H)/2 + boxGap
	}
	return (above.H+below.H)/2 + edgeGap
}

// wantedHeight is the weighted mean of a slot's neighbours, with the sum of the weights.
// An edge holds on to its own slots most, and to its start more than its end. So it runs straight, and bends late.
func (s *slot) wantedHeight() (height, weight float64) {
	const withinEdge, atStart, atEnd = 8, 4, 1
	pull := func(left, right, neighbour *slot) {
		strength := float64(withinEdge)
		if left.isBox {
			strength = atStart
		} else if right.isBox {
			strength = atEnd
		}
		height += strength * neighbour.y
		weight += strength
	}
	for _, neighbour := range s.left {
		pull(neighbour, s, neighbour)
	}
	for _, neighbour := range s.right {
		pull(s, neighbour, neighbour)
	}
	if weight == 0 {
		return 0, 1
	}
	return height / weight, weight
}
