package blame

import (
	"cmp"
	"math"
	"slices"
	"sync"
)

// guesser finds the units that may have built a line without printing it. Without these guesses, a crate that
// depends on a culprit is accused in its place, since the cache hides the one and not the other.
type guesser struct {
	*corpus
	anyIncomplete bool

	// These are scratch space, all zero between uses.
	mutex     sync.Mutex
	printRate []float32 // by unit: how often units like it print the line, or listed where it does
	together  []int32   // by line
	marked    seenSet   // by unit
}

// listed marks in printRate a unit that needs no guess.
const listed = -1

func (c *corpus) newGuesser() *guesser {
	return &guesser{
		corpus:        c,
		anyIncomplete: slices.ContainsFunc(c.units, func(u unit) bool { return !u.complete }),
		printRate:     make([]float32, len(c.units)),
		together:      make([]int32, len(c.lines)),
		marked:        newSeenSet(len(c.units)),
	}
}

// hiddenHolders returns the units that may have a line, beside the holders that list it.
func (g *guesser) hiddenHolders(line lineID, holders []holder) []holder {
	if !g.anyIncomplete {
		return nil
	}
	g.mutex.Lock()
	defer g.mutex.Unlock()
	for _, h := range holders {
		g.printRate[h.unit] = listed
	}
	var hidden []holder
	hint := func(u unitID, rate float64) {
		if rate == 0 || g.printRate[u] == listed || g.units[u].complete {
			return
		}
		if g.printRate[u] == 0 {
			hidden = append(hidden, holder{unit: u, age: g.units[u].age})
		}
		g.printRate[u] = max(g.printRate[u], float32(rate))
	}
	g.hintByMarkers(line, holders, hint)
	g.hintByEdges(line, hint)
	g.doubtSilentProjects(holders, hidden)
	g.hintByProjects(holders, hint)
	downloaded := g.hintByDownloads(line, hint)

	for i, h := range hidden {
		hidden[i].version = downloaded[h.unit]
		hidden[i].printRate = g.printRate[h.unit]
		g.printRate[h.unit] = 0
	}
	for _, h := range holders {
		g.printRate[h.unit] = 0
	}
	return hidden
}

// hintByEdges takes the units that have a package above the line, by any lockfile or index, to need it.
func (g *guesser) hintByEdges(line lineID, hint func(unitID, float64)) {
	const deepest = 3 // features differ, so after so many of other projects' edges little is known
	for id, depth := range g.Above(g.lines[line].versions) {
		if depth > deepest {
			break
		}
		for _, user := range g.users.Row(id) {
			hint(user.unit(), math.Pow(g.limits.optionalBuilt, float64(depth)))
		}
	}
}

// doubtSilentProjects lowers the hints of a project that never prints the line, by how often it should have.
// A cache does not hide a package in each of a hundred nights.
func (g *guesser) doubtSilentProjects(holders, hidden []holder) {
	expected := map[projectID]float64{}
	for _, h := range hidden {
		if !g.alone.Test(uint(h.unit)) {
			expected[g.projectOf[h.unit]] += float64(g.printRate[h.unit])
		}
	}
	for _, h := range holders {
		delete(expected, g.projectOf[h.unit])
	}
	for _, h := range hidden {
		elsewhere := max(expected[g.projectOf[h.unit]]-float64(g.printRate[h.unit]), 0)
		g.printRate[h.unit] *= float32(g.limits.pseudoCount / (g.limits.pseudoCount + elsewhere))
	}
}

// hintByProjects takes the units of a project to keep their dependencies.
func (g *guesser) hintByProjects(holders []holder, hint func(unitID, float64)) {
	const kept = 0.5 // releases keep most, and the members of a workspace few
	printing := map[projectID]int{}
	for _, h := range holders {
		if !g.alone.Test(uint(h.unit)) {
			printing[g.projectOf[h.unit]]++
		}
	}
	for id, count := range printing {
		p := g.projects[id]
		for u := p.first; u < p.end; u++ {
			hint(u, kept*float64(count)/float64(p.end-p.first))
		}
	}
}

// hintByDownloads returns the version that each unit downloaded. Cargo fetches for every platform,
// so how often a download means a build is learnt from all who downloaded the line.
func (g *guesser) hintByDownloads(line lineID, hint func(unitID, float64)) map[unitID]packageID {
	downloaded := map[unitID]packageID{}
	printed := 0.0
	for _, id := range g.lines[line].versions {
		for _, u := range g.downloads.Row(id) {
			downloaded[u] = id
			printed += oneIf(g.printRate[u] == listed)
		}
	}
	for u := range downloaded {
		hint(u, (printed+negligible)/(float64(len(downloaded))+g.limits.pseudoCount))
	}
	return downloaded
}

// hintByMarkers stands in for edges, which logs lack. Each unit takes its hint from the first marker that it has, and
// a later marker is judged only on the units that are left. Else whatever travels with a dependent would count again.
func (g *guesser) hintByMarkers(line lineID, holders []holder, hint func(unitID, float64)) {
	g.marked.forget()
	for _, marker := range g.markersOf(line, holders) {
		var users []unitID
		printing := 0.0
		for _, id := range g.lines[marker].versions {
			for _, user := range g.users.Row(id) {
				if u := user.unit(); g.marked.add(int32(u)) && !g.units[u].complete {
					users = append(users, u)
					printing += oneIf(g.printRate[u] == listed)
				}
			}
		}
		for _, u := range users {
			hint(u, printing/float64(len(users)+1))
		}
	}
}

// markersOf returns the lines whose users print this one significantly more often than others do, those that say most
// about it first. Cargo builds a package after its dependencies, so only what is printed later can be one.
func (g *guesser) markersOf(line lineID, holders []holder) []lineID {
	const most = 12
	sample := evenSample(holders, g.limits.maxSample)
	var later []lineID
	for _, h := range sample {
		uses := g.units[h.unit].uses
		for _, use := range uses[indexOf(uses, h.version)+1:] {
			other := g.lineOf[use.Package()]
			g.together[other]++
			if g.together[other] == 1 {
				later = append(later, other)
			}
		}
	}
	var markers []lineID
	information := map[lineID]float64{}
	sampled := float64(len(sample)) / float64(len(holders))
	baseRate := float64(len(holders)) / float64(len(g.units))
	for _, other := range later {
		together, users := float64(g.together[other]), float64(g.lineUsers[other])
		g.together[other] = 0
		// The first sighting is why the line was looked at, so it is no evidence.
		const deviations, leastLift = 3, 3
		expected := baseRate * users * sampled
		lift := together / sampled / (users + g.limits.pseudoCount) / baseRate
		if other != line && lift >= leastLift && together-1 >= expected+deviations*math.Sqrt(expected) {
			markers = append(markers, other)
			information[other] = together * math.Log(lift)
		}
	}
	slices.SortStableFunc(markers, func(a, b lineID) int { return cmp.Compare(information[b], information[a]) })
	return markers[:min(len(markers), most)]
}
