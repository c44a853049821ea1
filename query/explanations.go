package query

import (
	"cmp"
	"encoding/binary"
	"iter"
	"slices"
	"sort"

	"depgraph/query/answer"
)

// Explanations holds the explanation of each failed run. Most are alike but for the run, so they are packed: those of
// a million runs then come from the cache in a few milliseconds, where one by one they take 0.3 s.
type Explanations struct {
	Distinct []answer.Explanation // without their runs
	Packed   []byte               // in order of run: its id in 8 bytes, and a place in Distinct in 4
}

const (
	idSize     = 8
	packedSize = idSize + 4
)

// packExplanations sorts the slice that it is given.
func packExplanations(all []answer.Explanation) Explanations {
	slices.SortFunc(all, func(a, b answer.Explanation) int { return cmp.Compare(a.RunID, b.RunID) })
	packed := Explanations{Packed: make([]byte, 0, len(all)*packedSize)}
	places := map[answer.Explanation]int{}
	for _, e := range all {
		packed.Packed = binary.BigEndian.AppendUint64(packed.Packed, uint64(e.RunID))
		e.RunID = 0
		if _, known := places[e]; !known {
			places[e] = len(packed.Distinct)
			packed.Distinct = append(packed.Distinct, e)
		}
		packed.Packed = binary.BigEndian.AppendUint32(packed.Packed, uint32(places[e]))
	}
	return packed
}

func (all Explanations) count() int { return len(all.Packed) / packedSize }

func (all Explanations) at(i int) answer.Explanation {
	row := all.Packed[i*packedSize:]
	e := all.Distinct[binary.BigEndian.Uint32(row[idSize:])]
	e.RunID = int64(binary.BigEndian.Uint64(row))
	return e
}

// Of returns a run's explanation. It is nil unless the run failed.
func (all Explanations) Of(runID int64) *answer.Explanation {
	i := sort.Search(all.count(), func(i int) bool { return all.at(i).RunID >= runID })
	if i == all.count() || all.at(i).RunID != runID {
		return nil
	}
	return new(all.at(i))
}

// All yields the explanations in order of run.
func (all Explanations) All() iter.Seq[answer.Explanation] {
	return func(yield func(answer.Explanation) bool) {
		for i := range all.count() {
			if !yield(all.at(i)) {
				return
			}
		}
	}
}
