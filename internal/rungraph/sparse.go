package rungraph

import (
	"slices"

	"gonum.org/v1/gonum/graph"
	"gonum.org/v1/gonum/graph/simple"
)

// Rows is a compressed-row list of lists. As an adjacency it takes a twentieth
// of the memory of gonum's own graphs.
type Rows struct {
	starts []uint32
	values []int32
}

// Append adds values to row i. No later row may have been started.
func (r *Rows) Append(i int32, values ...int32) {
	for len(r.starts) <= int(i) {
		r.starts = append(r.starts, uint32(len(r.values)))
	}
	r.values = append(r.values, values...)
}

// Row returns row i, which is empty past the last.
func (r *Rows) Row(i int32) []int32 {
	switch {
	case int(i) >= len(r.starts):
		return nil
	case int(i) == len(r.starts)-1:
		return r.values[r.starts[i]:]
	}
	return r.values[r.starts[i]:r.starts[i+1]]
}

// Invert builds, for each of size values, the rows that hold it, in order. each is called twice.
func Invert(size int, each func(add func(row, value int32))) *Rows {
	inverse := &Rows{starts: make([]uint32, size+1)}
	each(func(_, value int32) { inverse.starts[value+1]++ })
	for i := range size {
		inverse.starts[i+1] += inverse.starts[i]
	}
	inverse.values = make([]int32, inverse.starts[size])
	next := slices.Clone(inverse.starts)
	each(func(row, value int32) {
		inverse.values[next[value]] = row
		next[value]++
	})
	return inverse
}

func (r *Rows) invert(size int) *Rows {
	return Invert(size, func(add func(row, value int32)) {
		for i := range int32(len(r.starts)) {
			for _, value := range r.Row(i) {
				add(i, value)
			}
		}
	})
}

// digraph is a gonum directed graph over nodes 0 to size-1.
type digraph struct {
	size     int
	from, to func(int32) []int32
}

var _ graph.Directed = digraph{}

func (g digraph) has(id int64) bool { return id >= 0 && id < int64(g.size) }

func (g digraph) Node(id int64) graph.Node {
	if !g.has(id) {
		return nil
	}
	return simple.Node(id)
}

func (g digraph) Nodes() graph.Nodes {
	ids := make([]int32, g.size)
	for i := range ids {
		ids[i] = int32(i)
	}
	return &nodes{ids: ids}
}

func (g digraph) From(id int64) graph.Nodes {
	if !g.has(id) {
		return graph.Empty
	}
	return &nodes{ids: g.from(int32(id))}
}

func (g digraph) To(id int64) graph.Nodes {
	if !g.has(id) {
		return graph.Empty
	}
	return &nodes{ids: g.to(int32(id))}
}

func (g digraph) HasEdgeFromTo(u, v int64) bool {
	return g.has(u) && g.has(v) && slices.Contains(g.from(int32(u)), int32(v))
}

func (g digraph) HasEdgeBetween(u, v int64) bool {
	return g.HasEdgeFromTo(u, v) || g.HasEdgeFromTo(v, u)
}

func (g digraph) Edge(u, v int64) graph.Edge {
	if !g.HasEdgeFromTo(u, v) {
		return nil
	}
	return simple.Edge{F: simple.Node(u), T: simple.Node(v)}
}

type nodes struct {
	ids  []int32
	next int
}

func (n *nodes) Next() bool {
	n.next = min(n.next+1, len(n.ids)+1)
	return n.next <= len(n.ids)
}

func (n *nodes) Len() int { return max(len(n.ids)-n.next, 0) }
func (n *nodes) Reset()   { n.next = 0 }

func (n *nodes) Node() graph.Node {
	if n.next < 1 || n.next > len(n.ids) {
		return nil
	}
	return simple.Node(n.ids[n.next-1])
}
