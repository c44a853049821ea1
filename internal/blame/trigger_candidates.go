package blame

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"depgraph/graph"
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

// weightsByOrder favours the lines that most of the package's users print before it, and that others seldom print.
func (t *triggerSearch) weightsByOrder() map[lineID]float64 {
	projects := t.usersOfLines(t.victim.packages)
	before, after := map[lineID]float64{}, map[lineID]float64{}
	for _, units := range projects {
		earlier, later := t.compiledAround(units)
		for _, line := range earlier {
			before[line]++
		}
		for _, line := range later {
			after[line]++
		}
	}
	// The users are those of its whole release line, whose other versions may have other dependencies.
	attempted := make([]unitID, len(t.attempts))
	for i, a := range t.attempts {
		attempted[i] = a.unit
	}
	shown, _ := t.compiledAround(attempted)

	weights := map[lineID]float64{}
	for _, line := range shown {
		if before[line] > 0 {
			fit := fitsOrder(before[line], after[line])
			presence := before[line] / float64(len(projects))
			lift := presence * float64(len(t.units)) / float64(t.lineUsers[line])
			// A dependency is in every build of its user. The root keeps a rare crate from winning by its rarity.
			weights[line] = presence * presence * math.Sqrt(lift) * fit
			t.comesLater[line] = fit < 1
		}
	}
	return weights
}

// fitsOrder is how well a dependency fits being compiled so often before its user, and so often after. Cargo starts a
// package only when its dependencies are done, so one that comes later is optional, and was off in that build.
func fitsOrder(before, after float64) float64 {
	const (
		rebuiltLater = 0.05 // a dependency that is built again with other features comes after its user too
		optional     = 0.2  // the share of dependencies that are
		mostlyOn     = 4    // the power by which the weight falls with the builds in which it is off
	)
	if after <= rebuiltLater*before {
		return 1
	}
	return optional * math.Pow(before/(before+after), mostlyOn)
}

// compiledAround returns the lines that some units compiled before the failing crate, and those compiled after it.
func (t *triggerSearch) compiledAround(units []unitID) (before, after []lineID) {
	isVictim := func(use graph.Use) bool { return t.crateOf[use.Package()] == t.breakage.crate }
	for _, u := range units {
		for _, r := range t.units[u].runs {
			uses := t.Uses(r)
			at := slices.IndexFunc(uses, isVictim)
			if at < 0 || !uses[at].Phases().Any(graph.Compiled) {
				continue
			}
			for i, use := range uses {
				switch {
				case !use.Phases().Any(graph.Compiled):
				case i < at:
					before = append(before, t.lineOf[use.Package()])
				case i > at:
					after = append(after, t.lineOf[use.Package()])
				}
			}
		}
	}
	return sortedSet(before), sortedSet(after)
}

func sortedKeys[Key cmp.Ordered, Value any](m map[Key]Value) []Key {
	return slices.Sorted(maps.Keys(m))
}
