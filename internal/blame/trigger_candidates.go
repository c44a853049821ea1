package blame

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

// candidates returns the lines that could break the failing package, each with its share of the prior.
// They come from edges where any are known, and else from the order of the logs.
func (t *triggerSearch) candidates() map[lineID]float64 {
	weights := t.weightsByEdges()
	hasLockfile := func(a exposed) bool { return t.HasWholeLockfile(t.units[a.unit].runs[0]) }
	if len(weights) == 0 && !slices.ContainsFunc(t.attempts, hasLockfile) {
		weights = t.weightsByOrder()
	}
	maps.DeleteFunc(weights, func(line lineID, _ float64) bool {
		owner := t.lines[line].crate
		return line == noLine || owner == t.breakage.crate || t.exposures.locks.foreign[owner]
	})
	for line := range weights {
		weights[line] *= releaseWeight(t.lines[line].versions)
	}
	descending := slices.SortedFunc(maps.Values(weights), func(a, b float64) int { return cmp.Compare(b, a) })
	if len(descending) > t.limits.maxCandidates {
		maps.DeleteFunc(weights, func(_ lineID, w float64) bool { return w < descending[t.limits.maxCandidates-1] })
	}
	total := 0.0
	for _, weight := range descending[:len(weights)] {
		total += weight
	}
	for line := range weights {
		weights[line] /= total
	}
	return weights
}

// weightsByEdges favours direct dependencies. A package sees what is further down only where it is re-exported.
func (t *triggerSearch) weightsByEdges() map[lineID]float64 {
	weights := map[lineID]float64{}
	for id, depth := range t.Below(t.victim.packages, nil) {
		weight := math.Pow(t.limits.farFetched, float64(depth-1))
		if weight < negligible*t.limits.farFetched {
			break
		}
		if depth > 0 {
			weights[t.lineOf[id]] = max(weights[t.lineOf[id]], weight)
		}
	}
	return weights
}

func sortedKeys[Key cmp.Ordered, Value any](m map[Key]Value) []Key {
	return slices.Sorted(maps.Keys(m))
}
