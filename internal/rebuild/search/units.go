package search

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/graph/simple"
	"gonum.org/v1/gonum/graph/topo"

	"depgraph/internal/rebuild/lockfile"
)

// unit is changes that Cargo allows only together. Most have one.
type unit struct {
	changes []lockfile.Change // parents first
	weight  float64
	needs   []*unit // the others that Cargo forces directly along with it
}

// units groups a gap's changes, the likeliest first.
func (s *search) units(g gap) []*unit {
	if s.grouped[g] == nil {
		s.grouped[g] = s.group(g)
	}
	return s.grouped[g]
}

// group makes a unit of each strongly connected component in the graph of which change forces which.
func (s *search) group(g gap) []*unit {
	changes := g.changes()
	forced := s.forcedChanges(g.free, changes)
	forces := simple.NewDirectedGraph()
	for i := range changes {
		forces.AddNode(simple.Node(i))
	}
	for i := range changes {
		for _, j := range forced[i] {
			forces.SetEdge(simple.Edge{F: simple.Node(i), T: simple.Node(j)})
		}
	}
	unitOf := make([]*unit, len(changes))
	for _, component := range topo.TarjanSCC(forces) {
		u := &unit{}
		for _, member := range component {
			unitOf[member.ID()] = u
		}
	}
	// The components come in no fixed order, and a resumed search must ask the same. So this goes by the changes.
	var units []*unit
	for i, u := range unitOf {
		if len(u.changes) == 0 {
			units = append(units, u)
		}
		u.changes = append(u.changes, changes[i])
		u.weight += s.weight(changes[i])
		for _, j := range forced[i] {
			if unitOf[j] != u {
				u.needs = append(u.needs, unitOf[j])
			}
		}
	}
	slices.SortStableFunc(units, func(a, b *unit) int { return cmp.Compare(b.weight, a.weight) })
	return units
}

// forcedChanges returns, for each change to a lockfile, the indexes of the others that it forces directly.
func (s *search) forcedChanges(base *lockfile.File, changes []lockfile.Change) [][]int {
	changesOf := map[lockfile.ID][]int{}
	for i, change := range changes {
		changesOf[change.From] = append(changesOf[change.From], i)
	}
	draft := s.planner.Draft(base)
	forced := make([][]int, len(changes))
	for i, change := range changes {
		for _, id := range append(draft.Blockers(change), change.From) {
			forced[i] = append(forced[i], changesOf[id]...)
		}
		forced[i] = slices.DeleteFunc(forced[i], func(j int) bool { return j == i })
	}
	return forced
}

func totalWeight(units []*unit) float64 {
	var total float64
	for _, u := range units {
		total += u.weight
	}
	return total
}

// pickHalf picks some units, with those that they need, so that the failure is as likely as not to come with them.
// After a mixture that said nothing, each further attempt picks in another order, and a share of any size.
func pickHalf(units []*unit, ownFault float64, attempt int) []*unit {
	if attempt == 0 {
		return pickToGoal(units, (totalWeight(units)-ownFault)/2, func(u *unit) float64 { return u.weight })
	}
	random := rand.New(rand.NewPCG(uint64(attempt), 0)) // seeded, so that a resumed search asks the same
	units = slices.Clone(units)
	random.Shuffle(len(units), func(i, j int) { units[i], units[j] = units[j], units[i] })
	const leastShare, shareRange = 0.2, 0.6
	goal := float64(len(units)) * (leastShare + shareRange*random.Float64())
	return pickToGoal(units, goal, func(*unit) float64 { return 1 })
}

// pickToGoal takes each unit that brings the total size nearer to a goal. It takes one at least, and never all.
func pickToGoal(units []*unit, goal float64, size func(*unit) float64) []*unit {
	ordered := needsFirst(units)
	var picked []*unit
	var total float64
	leftOut := map[*unit]bool{}
	for _, u := range ordered {
		isNearer := math.Abs(total+size(u)-goal) < math.Abs(total-goal)
		lacksNeed := slices.ContainsFunc(u.needs, func(needed *unit) bool { return leftOut[needed] })
		if !isNearer || lacksNeed || len(picked) == len(units)-1 {
			leftOut[u] = true
			continue
		}
		picked = append(picked, u)
		total += size(u)
	}
	if len(picked) == 0 {
		return ordered[:1]
	}
	return picked
}

// needsFirst keeps the order of some units, but puts before each those that it needs.
func needsFirst(units []*unit) []*unit {
	var ordered []*unit
	seen := map[*unit]bool{}
	var visit func(*unit)
	visit = func(u *unit) {
		if seen[u] {
			return
		}
		seen[u] = true
		for _, needed := range u.needs {
			visit(needed)
		}
		ordered = append(ordered, u)
	}
	for _, u := range units {
		visit(u)
	}
	return ordered
}
