package graph

import "slices"

// Rows is a list of lists in two flat arrays. As an adjacency it takes a twentieth of the memory of gonum's own graphs.
type Rows[Key ~int32, Value any] struct {
	starts []uint32
	values []Value
}

// Group gathers values under keys from 0 to size-1, each row in the order given.
// It calls each twice: to count the values, and to place them.
func Group[Key ~int32, Value any](size int, each func(add func(Key, Value))) *Rows[Key, Value] {
	rows := &Rows[Key, Value]{starts: make([]uint32, size+1)}
	each(func(key Key, _ Value) { rows.starts[key+1]++ })
	for i := range size {
		rows.starts[i+1] += rows.starts[i]
	}
	rows.values = make([]Value, rows.starts[size])
	next := slices.Clone(rows.starts)
	each(func(key Key, value Value) {
		rows.values[next[key]] = value
		next[key]++
	})
	return rows
}

func noRows[Key ~int32, Value any]() *Rows[Key, Value] {
	return &Rows[Key, Value]{starts: []uint32{0}}
}

// appendRow adds the values of the next key.
func (r *Rows[Key, Value]) appendRow(values []Value) {
	r.values = append(r.values, values...)
	r.starts = append(r.starts, uint32(len(r.values)))
}

// All returns the values of every key, in order of key.
func (r *Rows[Key, Value]) All() []Value { return r.values }

// Row returns the values of a key.
func (r *Rows[Key, Value]) Row(key Key) []Value {
	return r.values[r.starts[key]:r.starts[key+1]:r.starts[key+1]]
}
