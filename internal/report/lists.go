package report

import (
	"encoding/binary"
	"fmt"
	"slices"
	"sort"

	"depgraph/internal/render"
)

// The lists say which runs had each package. They are most of a large page, so they are not JSON but varints:
// first how many rows have all of their packages here, and then for each package in the table's order its
// built and its unbuilt rows, each as a length and the steps from one row to the next.

// runLists is every package's two lists, without the rows that the table left out.
type runLists struct {
	lists  [][]int32
	failed []int // for each list, how many of its rows are of runs that did not pass
	rows   int
}

func (in *inventory) packLists(room, rows, failedRows int, left *leftOut) ([]byte, error) {
	all := runLists{rows: rows}
	entries := 0
	for _, p := range in.packages {
		for _, list := range [][]int32{p.built, p.unbuilt} {
			inTable, _ := slices.BinarySearch(list, int32(rows))
			failed, _ := slices.BinarySearch(list, int32(failedRows))
			all.lists = append(all.lists, list[:inTable])
			all.failed = append(all.failed, failed)
			entries += inTable
		}
	}

	var lengths []int
	packed, _, err := fit(room, entries, func(entries int) ([]byte, error) {
		lengths = all.cutTo(entries)
		return compress(all.encode(lengths))
	})

	cut, failuresCut := 0, false
	for i := 0; i < len(lengths); i += 2 {
		if lengths[i] < len(all.lists[i]) || lengths[i+1] < len(all.lists[i+1]) {
			cut++
		}
		failuresCut = failuresCut || lengths[i] < all.failed[i] || lengths[i+1] < all.failed[i+1]
	}
	some := "passing runs"
	if failuresCut {
		some = "runs"
	}
	if cut > 0 {
		*left = append(*left, fmt.Sprintf("Some %s of %s. The counts are whole.",
			some, render.Count(cut, "much-used package")))
	}
	return packed, err
}

// cutTo returns a length for each list, so that they have no more than some entries in all.
// It shortens the longest, which leaves every rare package whole, and spares failed runs where it can.
func (l *runLists) cutTo(entries int) []int {
	lengths := make([]int, len(l.lists))
	total := func(longest int, spareFailed bool) (sum int) {
		for i, list := range l.lists {
			lengths[i] = min(len(list), longest)
			if spareFailed {
				lengths[i] = max(lengths[i], l.failed[i])
			}
			sum += lengths[i]
		}
		return sum
	}
	spareFailed := total(0, true) <= entries
	tooLong := sort.Search(l.rows+1, func(longest int) bool { return total(longest, spareFailed) > entries })
	total(tooLong-1, spareFailed)
	return lengths
}

func (l *runLists) encode(lengths []int) []byte {
	whole := l.rows
	for i, list := range l.lists {
		if lengths[i] < len(list) {
			whole = min(whole, int(list[lengths[i]]))
		}
	}
	encoded := binary.AppendUvarint(nil, uint64(whole))
	for i, list := range l.lists {
		encoded = binary.AppendUvarint(encoded, uint64(lengths[i]))
		previous := int32(0)
		for _, row := range list[:lengths[i]] {
			encoded = binary.AppendUvarint(encoded, uint64(row-previous))
			previous = row
		}
	}
	return encoded
}
