package blame

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"

	"depgraph/graph"
)

// weightsByOrder stands in for edges. The users of the package's whole release line are more evidence,
// but its other versions may have other dependencies, so those of the failing versions have an equal say.
func (t *triggerSearch) weightsByOrder() map[lineID]float64 {
	attempted := make([]unitID, len(t.attempts))
	for i, a := range t.attempts {
		attempted[i] = a.unit
	}
	own := t.ordersAmong(t.byProject(attempted))
	weights := dependenciesBy(own)
	ofLine := dependenciesBy(t.ordersAmong(t.usersOfLines(t.victim.packages)))
	for line := range weights {
		weights[line] += ofLine[line]
		t.comesLater[line] = own[line].oddsOfRequired() < 1
	}
	return weights
}

// dependenciesBy gives each line its share of the probability of being a direct dependency.
func dependenciesBy(orders map[lineID]order) map[lineID]float64 {
	weights, total := map[lineID]float64{}, 0.0
	for _, line := range sortedKeys(orders) {
		if orders[line].before > 0 {
			weights[line] = orders[line].weight()
			total += weights[line]
		}
	}
	for line := range weights {
		weights[line] /= total
	}
	return weights
}

// order counts the projects that compiled a line before the failing package, and those that compiled it after.
type order struct {
	before, after float64
	gaps          float64 // summed over the first: of all that came before the package, the share that came between
}

func (o order) with(other order) order {
	return order{before: o.before + other.before, after: o.after + other.after, gaps: o.gaps + other.gaps}
}

// weight is in proportion to the odds that the line is a direct dependency. One is in every build of its user, and Cargo
// starts the user when the last is done. The powers were fitted to the edges of real lockfiles, in simulated build orders.
func (o order) weight() float64 {
	const optional = 0.2 // such a dependency comes at any time in the builds in which it is off
	meanGap := (o.gaps + 0.5) / (o.before + 1)
	return o.before * o.before * o.before * (optional + o.oddsOfRequired()) / (meanGap * meanGap)
}

// oddsOfRequired is the Bayes factor for a dependency that is always on, against a line that may come at any time.
func (o order) oddsOfRequired() float64 {
	// One that the cache hid comes later if it is built again with other features, in about 1 project of 100.
	const later, earlier = 0.1, 10
	ifRequired := mathext.Lbeta(o.after+later, o.before+earlier) - mathext.Lbeta(later, earlier)
	return math.Exp(ifRequired - mathext.Lbeta(o.after+1, o.before+1))
}

func (t *triggerSearch) ordersAmong(projects [][]unitID) map[lineID]order {
	orders := map[lineID]order{}
	for _, units := range projects {
		for line, own := range t.ordersIn(units) {
			orders[line] = orders[line].with(own)
		}
	}
	return orders
}

// ordersIn takes the units of one project. Cargo builds them in much the same order, so they count once.
func (t *triggerSearch) ordersIn(units []unitID) map[lineID]order {
	isVictim := func(use graph.Use) bool { return t.crateOf[use.Package()] == t.breakage.crate }
	orders := map[lineID]order{}
	for _, u := range units {
		for _, r := range t.units[u].runs {
			uses := t.Uses(r)
			at := slices.IndexFunc(uses, isVictim)
			if at < 0 || !uses[at].Phases().Any(graph.Compiled) {
				continue
			}
			for i, use := range uses {
				line := t.lineOf[use.Package()]
				switch {
				case !use.Phases().Any(graph.Compiled):
				case i < at:
					orders[line] = orders[line].with(order{before: 1, gaps: float64(at-i) / float64(at)})
				case i > at:
					orders[line] = orders[line].with(order{after: 1})
				}
			}
		}
	}
	for line, o := range orders {
		orders[line] = order{before: min(o.before, 1), after: min(o.after, 1), gaps: o.gaps / max(o.before, 1)}
	}
	return orders
}
