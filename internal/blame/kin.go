package blame

import (
	"cmp"
	"math"
	"slices"
)

// neighbours bounds the search for a unit's kin: so many of its rarest packages are used, and for each of them so many
// earlier units are remembered. Comparing every two units would be quadratic. Forks are of about one size,
// so in the graph's order they are near each other.
const neighbours = 10

// kinSearch finds the forks and workspace siblings that names do not show, by their dependencies.
type kinSearch struct {
	*corpus
	userCount       []int32   // by package
	lineSurprise    []float32 // by line: the information, in nats, in a unit's having it
	versionSurprise []float32 // by package: the same for its version, given its line

	recent [][]unitID // by package: the last units that had it among their rarest
	shared []uint8    // by unit: how many of those it shares with one unit; all zero between uses
}

// kinTest judges whether other units are the kin of one.
type kinTest struct {
	*kinSearch
	current []packageID // by line: the version in the unit whose kin are sought
}

// kinCandidates is a unit, and some earlier ones that may be its kin.
type kinCandidates struct {
	unit   unitID
	others []unitID
}

func (c *corpus) joinByDependencies(kin kinship) {
	k := c.newKinSearch()
	tests := newScratchPool(func() *kinTest { return &kinTest{kinSearch: k, current: make([]packageID, len(c.lines))} })
	all := k.candidates()
	related := inParallel(all, func(candidates kinCandidates) []unitID {
		test := tests.borrow()
		defer tests.giveBack(test)
		test.setCurrent(candidates.unit)
		defer test.clearCurrent(candidates.unit)
		return slices.DeleteFunc(candidates.others, func(other unitID) bool { return !test.related(candidates.unit, other) })
	})
	for i, others := range related {
		for _, other := range others {
			kin.join(all[i].unit, other)
		}
	}
}

// candidates returns, for each unit, those that share its rarest packages and the last that is named like it.
func (k *kinSearch) candidates() []kinCandidates {
	all := make([]kinCandidates, 0, len(k.units))
	lastWithStem := map[string]unitID{}
	for i, rarest := range inParallel(k.units, k.rarest) {
		u := unitID(i)
		others := k.closest(u, rarest)
		if word := stem(k.subjectOf(u).Name); word != "" {
			if other, known := lastWithStem[word]; known {
				others = append(others, other)
			}
			lastWithStem[word] = u
		}
		all = append(all, kinCandidates{unit: u, others: others})
	}
	return all
}

func (c *corpus) newKinSearch() *kinSearch {
	k := &kinSearch{
		corpus:          c,
		userCount:       make([]int32, len(c.Packages)),
		lineSurprise:    make([]float32, len(c.lines)),
		versionSurprise: make([]float32, len(c.Packages)),
		recent:          make([][]unitID, len(c.Packages)),
		shared:          make([]uint8, len(c.units)),
	}
	for _, u := range c.units {
		for _, use := range u.uses {
			k.userCount[use.Package()]++
		}
	}
	for line, entry := range c.lines {
		users := 0.0
		for _, id := range entry.versions {
			users += float64(k.userCount[id])
		}
		users = max(users, 1)
		k.lineSurprise[line] = float32(math.Log(float64(len(c.units)+1) / users))
		for _, id := range entry.versions {
			k.versionSurprise[id] = float32(math.Log(users / float64(max(k.userCount[id], 1))))
		}
	}
	return k
}

// rarest returns a unit's rarest packages, but for those that no other unit has.
func (k *kinSearch) rarest(u unit) []packageID {
	rarest := make([]packageID, 0, neighbours+1)
	byUsers := func(id packageID, users int32) int { return cmp.Compare(k.userCount[id], users) }
	// The common packages are built first, so from the end most can be passed over at once.
	for _, use := range slices.Backward(u.uses) {
		users := k.userCount[use.Package()]
		if users <= 1 || len(rarest) == neighbours && users > k.userCount[rarest[neighbours-1]] {
			continue
		}
		at, _ := slices.BinarySearchFunc(rarest, users, byUsers)
		rarest = slices.Insert(rarest, at, use.Package())
		rarest = rarest[:min(len(rarest), neighbours)]
	}
	return rarest
}

// closest returns the few earlier units that share most of a unit's rarest packages, and remembers the unit.
func (k *kinSearch) closest(u unitID, rarest []packageID) []unitID {
	const most = 3
	var closest []unitID
	for _, id := range rarest {
		for _, other := range k.recent[id] {
			if k.shared[other]++; k.shared[other] == 2 {
				closest = append(closest, other)
			}
		}
	}
	slices.SortFunc(closest, func(a, b unitID) int { return cmp.Or(cmp.Compare(k.shared[b], k.shared[a]), cmp.Compare(a, b)) })
	for _, id := range rarest {
		for _, other := range k.recent[id] {
			k.shared[other] = 0
		}
		if len(k.recent[id]) == neighbours {
			k.recent[id] = slices.Delete(k.recent[id], 0, 1)
		}
		k.recent[id] = append(k.recent[id], u)
	}
	return closest[:min(len(closest), most)]
}

func (k *kinTest) setCurrent(u unitID) {
	for _, use := range k.units[u].uses {
		k.current[k.lineOf[use.Package()]] = use.Package()
	}
}

func (k *kinTest) clearCurrent(u unitID) {
	for _, use := range k.units[u].uses {
		k.current[k.lineOf[use.Package()]] = noPackage
	}
}

// similarity is what two units have in common.
type similarity struct {
	overlap       float64 // the share of the larger one's release lines, each weighted by its rarity
	agree, differ float64 // the lines that both have, by whether they have the same version
	surprise      float64 // in nats, that so many versions agree
}

// compare sets the current unit beside another.
func (k *kinTest) compare(current, other unitID) similarity {
	var s similarity
	var shared, ours, theirs float32
	for _, use := range k.units[current].uses {
		ours += k.lineSurprise[k.lineOf[use.Package()]]
	}
	for _, use := range k.units[other].uses {
		line := k.lineOf[use.Package()]
		theirs += k.lineSurprise[line]
		if k.current[line] == noPackage {
			continue
		}
		shared += k.lineSurprise[line]
		if k.current[line] == use.Package() {
			s.agree++
			s.surprise += float64(k.versionSurprise[use.Package()])
		} else {
			s.differ++
		}
	}
	s.overlap = float64(shared) / max(float64(max(ours, theirs)), k.limits.minSurprise)
	return s
}

// related decides whether the current unit and another are one code base. Unrelated projects share most of
// their dependencies, and those locked on one day most versions, so neither is enough by itself.
func (k *kinTest) related(current, other unitID) bool {
	const relocked = 0.02 // the share of a workspace's versions that differ when a member is published
	s := k.compare(current, other)
	oneLockfile := s.surprise >= k.limits.minSurprise && s.differ <= relocked*s.agree
	sameStem := stem(k.subjectOf(current).Name) == stem(k.subjectOf(other).Name)
	switch {
	case s.overlap >= k.limits.forkOverlap:
		return true
	case oneLockfile:
		return s.overlap >= likely || sameStem || k.failAlike(current, other)
	case sameStem && s.differ <= likely*s.agree:
		return k.failAlike(current, other) || k.dependsOn(current, other) || k.dependsOn(other, current)
	}
	return false
}

// dependsOn reports whether one unit has another's subject among its packages.
func (k *kinSearch) dependsOn(u, other unitID) bool {
	id := k.ID(k.subjectOf(other))
	return id != noPackage && indexOf(k.units[u].uses, id) >= 0
}

func (k *kinSearch) failAlike(a, b unitID) bool {
	x, y := k.Failure(k.units[a].runs[0]), k.Failure(k.units[b].runs[0])
	return x != nil && y != nil && x.Signature == y.Signature && !inDependency(x)
}
