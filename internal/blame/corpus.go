package blame

import (
	"cmp"
	"slices"
	"sync"

	"github.com/bits-and-blooms/bitset"

	"depgraph/graph"
)

// corpus is the graph's runs, regrouped into units and projects.
type corpus struct {
	*graph.Graph
	catalogue
	families func() graph.Families
	limits   thresholds

	results  []result // by run
	unitOf   []unitID // by run
	units    []unit   // those of a project stand together
	projects []project

	projectOf []projectID                  // by unit; apart from the units, it fits the processor's cache
	alone     *bitset.BitSet               // by unit: it is the whole of its project, as most are, which spares looking that up
	users     *graph.Rows[packageID, user] // by package, in order of unit
	downloads *graph.Rows[packageID, unitID]
	lineUsers []int // by line: the units that list some version of it

	builds        []int // by package: the units that are known to have built it
	typicalBuilds int   // the median of those, over all that was built

	// These are made when they are first needed.
	exposures *exposureCache
	controls  map[controlKey]*controls

	// These are scratch space, in which one line is screened or one hypothesis weighed.
	seenSets       *scratchPool[seenSet] // of projects or of incidents
	exposedBuffers *scratchPool[[]exposed]
	holderBuffers  *scratchPool[[]holder]
	ratioBuffers   *scratchPool[[]likelihoodRatio]
}

func newCorpus(g *graph.Graph, limits thresholds) *corpus {
	c := &corpus{
		Graph:     g,
		catalogue: newCatalogue(g.Packages),
		limits:    limits,
		families:  sync.OnceValue(g.Families),

		exposedBuffers: newBufferPool[exposed](),
		holderBuffers:  newBufferPool[holder](),
		ratioBuffers:   newBufferPool[likelihoodRatio](),
	}
	c.readResults()
	c.makeUnits()
	c.findProjects()
	go c.families() // the next steps leave a core free
	c.seenSets = newScratchPool(func() *seenSet { return new(newSeenSet(len(c.units))) })
	c.index()
	c.stratify()
	return c
}

// user is a unit that has a package. Its lowest bit says whether the unit is known to have built the package.
type user uint32

func newUser(u unitID, phases graph.Phases) user {
	if phases.Any(graph.Built) {
		return user(u)<<1 | 1
	}
	return user(u) << 1
}

func (u user) unit() unitID { return unitID(u >> 1) }
func (u user) built() bool  { return u&1 == 1 }

// index finds the unit of each run and the units of each package, and starts the caches that rest on those.
func (c *corpus) index() {
	c.alone = bitset.New(uint(len(c.units)))
	for _, p := range c.projects {
		c.alone.SetTo(uint(p.first), p.end-p.first == 1)
	}
	c.unitOf = make([]unitID, c.RunCount())
	for u := range unitID(len(c.units)) {
		for _, r := range c.units[u].runs {
			c.unitOf[r] = u
		}
	}
	c.users = graph.Group(len(c.Packages), func(add func(packageID, user)) {
		for u := range unitID(len(c.units)) {
			for _, use := range c.units[u].uses {
				add(use.Package(), newUser(u, use.Phases()))
			}
		}
	})
	c.lineUsers = make([]int, len(c.lines))
	for id := range packageID(len(c.Packages)) {
		c.lineUsers[c.lineOf[id]] += len(c.users.Row(id))
	}
	c.downloads = graph.Group(len(c.Packages), func(add func(packageID, unitID)) {
		for u := range unitID(len(c.units)) {
			for _, r := range c.units[u].runs {
				for _, id := range c.Downloads(r) {
					add(id, u)
				}
			}
		}
	})
	c.countBuilds()
	c.exposures = c.newExposureCache()
	c.controls = map[controlKey]*controls{}
}

// inLockstep reports whether two crates are released together, so that nobody can have one without the other.
func (c *corpus) inLockstep(a, b crateID) bool {
	return c.families().InLockstep(c.crates[a].name, c.crates[b].name)
}

// unitsOf returns the units of some runs, in order.
func (c *corpus) unitsOf(runs []runIndex) []unitID {
	units := make([]unitID, len(runs))
	for i, r := range runs {
		units[i] = c.unitOf[r]
	}
	return sortedSet(units)
}

// unitsWith returns the units that list one of some packages, in order.
func (c *corpus) unitsWith(packages []packageID) []unitID {
	var units []unitID
	for _, id := range packages {
		for _, user := range c.users.Row(id) {
			units = append(units, user.unit())
		}
	}
	return sortedSet(units)
}

// use returns what a unit did with a package, if it lists it.
func (c *corpus) use(u unitID, id packageID) (user, bool) {
	users := c.users.Row(id)
	at, found := slices.BinarySearchFunc(users, u, func(x user, u unitID) int { return cmp.Compare(x.unit(), u) })
	if !found {
		return 0, false
	}
	return users[at], true
}

// shows reports whether a unit's logs or lockfile show a package, if only as a download.
func (c *corpus) shows(u unitID, id packageID) bool {
	_, listed := c.use(u, id)
	_, downloaded := slices.BinarySearch(c.downloads.Row(id), u)
	return listed || downloaded
}

// shownAmong returns the first of some packages that a unit shows, or noPackage.
func (c *corpus) shownAmong(u unitID, packages []packageID) packageID {
	for _, id := range packages {
		if c.shows(u, id) {
			return id
		}
	}
	return noPackage
}

// seenSet is a set of small numbers that takes no time to empty.
type seenSet struct {
	round  int32
	seenIn []int32 // by number: the last round that had it
}

func newSeenSet(size int) seenSet { return seenSet{round: 1, seenIn: make([]int32, size)} }

func (s *seenSet) forget() { s.round++ }

// add reports whether the number is new.
func (s *seenSet) add(n int32) bool {
	isNew := s.seenIn[n] != s.round
	s.seenIn[n] = s.round
	return isNew
}

// sortedSet sorts values in place, and returns each once.
func sortedSet[T cmp.Ordered](values []T) []T {
	slices.Sort(values)
	return slices.Compact(values)
}

// evenSample returns up to so many values, evenly spread. It may be the very slice that it was given.
func evenSample[T any](all []T, most int) []T {
	if len(all) <= most {
		return slices.Clip(all)
	}
	sample := make([]T, 0, most)
	for i := 0; i < len(all); i += 1 + len(all)/(most+1) {
		sample = append(sample, all[i])
	}
	return sample
}

func oneIf(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}
