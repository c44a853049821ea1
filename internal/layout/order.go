package layout

import (
	"cmp"
	"slices"
)

// sweeps is how often the columns are gone through in each direction. More seldom help.
const sweeps = 12

// side chooses a slot's neighbours in the column before it, or in the one after.
type side func(*slot) []*slot

func leftOf(s *slot) []*slot  { return s.left }
func rightOf(s *slot) []*slot { return s.right }

// orderColumns returns the columns of a connected part, in the order with the fewest crossings that it finds.
func orderColumns(boxes []*slot) [][]*slot {
	columns := fillColumns(boxes)
	var best [][]*slot
	fewest := 0
	keepIfBest := func() {
		if count := crossings(columns); best == nil || count < fewest {
			best, fewest = nil, count
			for _, column := range columns {
				best = append(best, slices.Clone(column))
			}
		}
	}
	for range sweeps {
		for _, column := range slices.Backward(columns) {
			sortByNeighbours(column, rightOf)
		}
		keepIfBest()
		for _, column := range columns {
			sortByNeighbours(column, leftOf)
		}
		keepIfBest()
	}
	return best
}

// fillColumns puts each box in its column, and with it the slots of the edges that it starts.
func fillColumns(boxes []*slot) [][]*slot {
	var columns [][]*slot
	add := func(s *slot) {
		for len(columns) <= s.column {
			columns = append(columns, nil)
		}
		s.order = float64(len(columns[s.column]))
		columns[s.column] = append(columns[s.column], s)
	}
	for _, box := range boxes {
		add(box)
		for _, s := range box.right {
			for ; !s.isBox; s = s.right[0] {
				add(s)
			}
		}
	}
	return columns
}

// sortByNeighbours is the barycentre heuristic: it sorts slots by the mean place of their neighbours on one side.
// A slot with none there stays where it is.
func sortByNeighbours(column []*slot, neighbours side) {
	var moving []*slot
	for _, s := range column {
		if len(neighbours(s)) == 0 {
			continue
		}
		s.order = 0
		for _, neighbour := range neighbours(s) {
			s.order += neighbour.order / float64(len(neighbours(s)))
		}
		moving = append(moving, s)
	}
	slices.SortStableFunc(moving, func(a, b *slot) int { return cmp.Compare(a.order, b.order) })
	for i := range column {
		if len(neighbours(column[i])) > 0 {
			column[i], moving = moving[0], moving[1:]
		}
		column[i].order = float64(i)
	}
}

// crossings counts the pairs of edges that cross.
func crossings(columns [][]*slot) int {
	count := 0
	for _, column := range columns {
		var ends []float64 // of the edges from the slots above, sorted
		for _, s := range column {
			for _, next := range s.right {
				notBelow, _ := slices.BinarySearch(ends, next.order+1)
				count += len(ends) - notBelow
			}
			for _, next := range s.right {
				at, _ := slices.BinarySearch(ends, next.order+1)
				ends = slices.Insert(ends, at, next.order)
			}
		}
	}
	return count
}
