package blame

import (
	"math"
	"slices"
	"strings"

	"depgraph/internal/crate"
)

// Releases, workspace siblings and forks of one code base fail together, and are one
// piece of evidence. They are known by their name, or by sharing rare dependencies.
const (
	weightScale   = 100
	leastWeight   = 20 * weightScale // below this, two units are alike by chance
	rarestKept    = 12
	recentKept    = 32
	closestTried  = 3
	kinshipNeeded = 0.5

	// For units that also fail alike.
	caseKinship        = 0.4
	leastAgreed        = 8 // crates at the same version
	agreedPerDiffering = 12
)

// weights makes a package count for more the fewer units have it.
func (c *corpus) weights() []int32 {
	weights := make([]int32, len(c.Packages))
	for id := range weights {
		if users := len(c.users.Row(int32(id))); users > 0 {
			weights[id] = int32(weightScale * math.Log(float64(len(c.units))/float64(users)))
		}
	}
	return weights
}

// kinship is the share of the heavier unit's weight that the two have in common.
func kinship(a, b *unit, weights []int32) float64 {
	var shared, onlyA, onlyB int32
	x, y := a.packages, b.packages
	for len(x) > 0 || len(y) > 0 {
		switch {
		case len(y) == 0 || len(x) > 0 && x[0] < y[0]:
			onlyA, x = onlyA+weights[x[0]], x[1:]
		case len(x) == 0 || y[0] < x[0]:
			onlyB, y = onlyB+weights[y[0]], y[1:]
		default:
			shared, x, y = shared+weights[x[0]], x[1:], y[1:]
		}
	}
	return float64(shared) / float64(max(shared+max(onlyA, onlyB), leastWeight))
}

// project is the part of a subject's name that its forks keep.
func project(subject crate.Package) string {
	return crate.Fold(subject.Name[strings.IndexByte(subject.Name, '/')+1:])
}

type disjointSets []int32

func newDisjointSets(size int) disjointSets {
	sets := make(disjointSets, size)
	for i := range sets {
		sets[i] = int32(i)
	}
	return sets
}

func (s disjointSets) find(i int32) int32 {
	for s[i] != i {
		s[i] = s[s[i]]
		i = s[i]
	}
	return i
}

func (s disjointSets) join(a, b int32) {
	a, b = s.find(a), s.find(b)
	s[max(a, b)] = min(a, b)
}

func (c *corpus) traceLineages() {
	c.weight = c.weights()
	rank := c.rarityRanks()
	sets := newDisjointSets(len(c.units))
	byProject := make(map[string]int32, len(c.units))
	recent := make([][]int32, len(c.Packages)) // the last units to have each among their rarest
	shared := make([]uint8, len(c.units))
	var rarest, met []int32
	for i := range int32(len(c.units)) {
		u := &c.units[i]
		if name := project(c.Runs[u.runs[0]].Subject); name != "" {
			if first, known := byProject[name]; known {
				sets.join(first, i)
			} else {
				byProject[name] = i
			}
		}
		rarest, met = c.rarest(rarest[:0], u, rank), met[:0]
		for _, id := range rarest {
			for _, other := range recent[id][max(len(recent[id])-recentKept, 0):] {
				if shared[other]++; shared[other] == 1 {
					met = append(met, other)
				}
			}
			recent[id] = append(recent[id], i)
		}
		for range min(closestTried, len(met)) {
			closest := met[0]
			for _, other := range met {
				if shared[other] > shared[closest] {
					closest = other
				}
			}
			if int(shared[closest]) < len(rarest)/4 {
				break
			}
			if shared[closest] = 0; kinship(u, &c.units[closest], c.weight) >= kinshipNeeded {
				sets.join(i, closest)
				break
			}
		}
		for _, other := range met {
			shared[other] = 0
		}
	}
	for i := range c.units {
		if root := sets.find(int32(i)); int(root) == i {
			c.units[i].lineage = int32(c.lineages)
			c.lineages++
		} else {
			c.units[i].lineage = c.units[root].lineage
		}
	}
}

// rarityRanks orders the packages from the rarest on. One that a single unit has cannot be shared, and comes last.
func (c *corpus) rarityRanks() []int32 {
	order := make([]int32, 0, len(c.Packages))
	rank := make([]int32, len(c.Packages))
	for id := range int32(len(c.Packages)) {
		if rank[id] = math.MaxInt32; len(c.users.Row(id)) > 1 {
			order = append(order, id)
		}
	}
	slices.SortFunc(order, func(a, b int32) int {
		if fewer := len(c.users.Row(a)) - len(c.users.Row(b)); fewer != 0 {
			return fewer
		}
		return c.comparePackages(a, b)
	})
	for i, id := range order {
		rank[id] = int32(i)
	}
	return rank
}

func (c *corpus) rarest(out []int32, u *unit, rank []int32) []int32 {
	for _, id := range u.packages {
		if rank[id] == math.MaxInt32 || len(out) == rarestKept && rank[id] > rank[out[rarestKept-1]] {
			continue
		}
		at := len(out)
		for at > 0 && rank[out[at-1]] > rank[id] {
			at--
		}
		out = slices.Insert(out, at, id)
		out = out[:min(len(out), rarestKept)]
	}
	return out
}

// akin is the looser test for two units that also fail alike, which is itself a sign of kinship.
// They have a fair part of their dependencies in common, or agree on the version of nearly every crate that both have.
func (c *corpus) akin(a, b *unit) bool {
	if kinship(a, b, c.weight) >= caseKinship {
		return true
	}
	var agree, differ int
	crates := make(map[int32]bool, len(a.packages))
	for _, id := range a.packages {
		crates[c.crateOf[id]] = true
	}
	for _, id := range b.packages {
		switch {
		case !crates[c.crateOf[id]] || len(c.versions[c.crateOf[id]]) == 1:
		case a.has(id):
			agree++
		default:
			differ++
		}
	}
	return agree >= leastAgreed && differ*agreedPerDiffering <= agree
}
