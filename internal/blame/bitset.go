package blame

import (
	"iter"
	"math/bits"
)

// bitset is a set of lineages or units.
type bitset []uint64

func newBitset(size int) bitset { return make(bitset, (size+63)/64) }

func (s bitset) add(i int32)      { s[i/64] |= 1 << (i % 64) }
func (s bitset) remove(i int32)   { s[i/64] &^= 1 << (i % 64) }
func (s bitset) has(i int32) bool { return s[i/64]&(1<<(i%64)) != 0 }

func (s bitset) andNot(other bitset) bitset {
	rest := make(bitset, len(s))
	for i := range s {
		rest[i] = s[i] &^ other[i]
	}
	return rest
}

func (s bitset) count() int { return s.shared(s) }

func (s bitset) shared(other bitset) (n int) {
	for i := range s {
		n += bits.OnesCount64(s[i] & other[i])
	}
	return n
}

func (s bitset) all() iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for i, word := range s {
			for ; word != 0; word &= word - 1 {
				if !yield(int32(i*64 + bits.TrailingZeros64(word))) {
					return
				}
			}
		}
	}
}
