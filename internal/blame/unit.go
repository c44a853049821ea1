package blame

import (
	"slices"

	"depgraph/graph"
	"depgraph/internal/crate"
	"depgraph/internal/run"
)

type unitID int32

// unit is one subject version with one set of locked versions. What any of its runs built, they all had.
type unit struct {
	runs     []runIndex
	uses     []graph.Use // often the very list of one of its runs, so it must not be changed in place
	complete bool        // it lists all that it could have built: by its own lockfile, or by cargo's -v

	age     uint8 // of its versions, from 0 for the oldest to ageBins-1
	stratum uint8 // shared by the units of about its size and age
}

func (c *corpus) subjectOf(u unitID) crate.Package { return c.Subject(c.units[u].runs[0]) }

// makeUnits groups the runs into units, in the graph's order.
func (c *corpus) makeUnits() {
	// A project's CI has thousands of runs of one version, so each run is tried against only its last few units.
	const unitsTried = 8
	onLine := make([]graph.Use, len(c.lines))
	c.units = make([]unit, 0, c.RunCount()/2) // as many as an experiment has
	unitOf := make([]unitID, c.RunCount())
	var firstRuns []runIndex // by unit
	var subject crate.Package
	first := 0 // of that subject's units
	for r := range c.Runs() {
		if next := c.Subject(r); next != subject || next.Name == "" {
			subject, first = next, len(c.units)
		}
		u := max(first, len(c.units)-unitsTried)
		for ; u < len(c.units); u++ {
			if c.sameResolution(firstRuns[u], r) && c.join(&c.units[u], r, onLine) {
				break
			}
		}
		if u == len(c.units) {
			c.units = append(c.units, unit{uses: c.Uses(r)})
			firstRuns = append(firstRuns, r)
		}
		unitOf[r] = unitID(u)
	}
	// One array holds the runs of all, since half a million small ones would keep the garbage collector busy.
	runs := graph.Group(len(c.units), func(add func(unitID, runIndex)) {
		for r := range c.Runs() {
			add(unitOf[r], r)
		}
	})
	for u := range unitID(len(c.units)) {
		c.units[u].runs = runs.Row(u)
		c.units[u].complete = slices.ContainsFunc(runs.Row(u), c.listsEverything)
		c.addImplicated(&c.units[u])
	}
}

func (c *corpus) listsEverything(r runIndex) bool {
	return c.HasWholeLockfile(r) || c.ListsCached(r) && c.Progress(r) >= run.Compiled
}

// sameResolution holds for Crater's runs of one release and for the two sides of a pair.
// A project's own CI changes its dependencies under one version, so its runs stay apart.
func (c *corpus) sameResolution(a, b runIndex) bool {
	if c.Lockfile(a) != c.Lockfile(b) {
		return false
	}
	x, y := c.Setting(a), c.Setting(b)
	byCrater := x.Mode != "" && y.Mode != ""
	twoSides := x.Side != "" && y.Side != "" && x.Side != y.Side && x.Experiment == y.Experiment
	return byCrater || twoSides
}

// join adds a run's packages to a unit, unless it shows a version that Cargo would not lock beside one of the unit's.
// onLine is scratch space, all zero before and after.
func (c *corpus) join(u *unit, r runIndex, onLine []graph.Use) bool {
	longer, shorter := u.uses, c.Uses(r)
	if slices.Equal(longer, shorter) {
		return true
	}
	if len(longer) < len(shorter) {
		longer, shorter = shorter, longer
	}
	for _, use := range longer {
		onLine[c.lineOf[use.Package()]] = use
	}
	defer func() {
		for _, use := range longer {
			onLine[c.lineOf[use.Package()]] = 0
		}
	}()
	var added []graph.Use
	for _, use := range shorter {
		known := onLine[c.lineOf[use.Package()]]
		// A git or path package may stand beside the registry's on one line, so look before calling it a conflict.
		if known != 0 && known.Package() != use.Package() && indexOf(longer, use.Package()) < 0 {
			return false
		}
		if known.Package() != use.Package() || use.Phases().Any(^known.Phases()) {
			added = append(added, use)
		}
	}
	u.uses = withUses(longer, added)
	return true
}

func indexOf(uses []graph.Use, id packageID) int {
	return slices.IndexFunc(uses, func(use graph.Use) bool { return use.Package() == id })
}

// withUses returns a list with more uses. It leaves the list itself alone, since the graph shares it.
func withUses(uses, more []graph.Use) []graph.Use {
	if len(more) == 0 {
		return uses
	}
	all := slices.Clone(uses)
	for _, use := range more {
		if at := indexOf(all, use.Package()); at >= 0 {
			all[at] |= use
		} else {
			all = append(all, use)
		}
	}
	return all
}

// addImplicated gives a unit the packages that its errors lie in. They were built, though the cache may have hidden it.
func (c *corpus) addImplicated(u *unit) {
	var more []graph.Use
	for _, r := range u.runs {
		f := c.Failure(r)
		if f == nil || f.Step == run.Prepare {
			continue
		}
		for _, implicated := range f.Implicated {
			id := c.ID(implicated.Package)
			at := indexOf(u.uses, id)
			if c.hasVersion(id) && (at < 0 || !u.uses[at].Phases().Any(graph.Built)) {
				more = append(more, graph.NewUse(id, graph.Cached))
			}
		}
	}
	u.uses = withUses(u.uses, more)
}
