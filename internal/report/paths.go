package report

import (
	"context"
	"encoding/binary"
	"slices"

	"depgraph/query"
)

// The paths say how each run comes by its packages, as a tree of shortest paths. They are varints. For each row in
// turn there is the number of its tree, and after a number that is new, the tree: its length, and then a parent for
// each of the run's packages in the table's order. The runs of a pair mostly share one.

// The parents that are no package. Any other is firstParent plus a place among the run's packages.
const (
	unknownParent = iota
	projectParent
	firstParent
)

// noParent is beside query.TheProject, for a package that no known edge leads to.
const noParent = query.TheProject - 1

// branch is a package of a run with its parent, as query.ListRuns numbers them.
type branch struct{ child, parent int32 }

// mostBranchesPerByte is how well the trees compress at best. They are gathered only while they could fit.
const mostBranchesPerByte = 6

func (in *inventory) addTree(ctx context.Context, r *query.ListedRun) error {
	if !in.hasEdges || in.branches > in.limits.paths*mostBranchesPerByte {
		return nil
	}
	parents, err := r.Parents(ctx)
	var tree []branch
	if len(parents) > 0 {
		for _, child := range slices.Concat(r.Built, r.Unbuilt) {
			parent, isKnown := parents[child]
			if !isKnown {
				parent = noParent
			}
			tree = append(tree, branch{child: child, parent: parent})
		}
	}
	in.trees = append(in.trees, tree)
	in.branches += len(tree) + 1
	return err
}

// encodeTrees takes the number of rows. The packages must be in the table's order.
func (in *inventory) encodeTrees(rows int) []byte {
	place := make([]int, len(in.packages)) // by number
	for i, p := range in.packages {
		place[p.number] = i
	}
	byPlace := func(b branch, number int32) int { return place[b.child] - place[number] }

	var encoded []byte
	trees := newPlaces[string]()
	for _, tree := range in.trees[:rows] {
		slices.SortFunc(tree, func(a, b branch) int { return byPlace(a, b.child) })
		parents := binary.AppendUvarint(nil, uint64(len(tree)))
		for _, b := range tree {
			code := unknownParent
			if b.parent == query.TheProject {
				code = projectParent
			} else if b.parent != noParent {
				at, _ := slices.BinarySearchFunc(tree, b.parent, byPlace)
				code = firstParent + at
			}
			parents = binary.AppendUvarint(parents, uint64(code))
		}
		known := len(trees.values)
		number := trees.of(string(parents))
		encoded = binary.AppendUvarint(encoded, uint64(number))
		if number == known {
			encoded = append(encoded, parents...)
		}
	}
	return encoded
}
