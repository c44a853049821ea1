package blame

import (
	"slices"

	"github.com/bits-and-blooms/bitset"

	"depgraph/graph"
	"depgraph/query/answer"
)

// passedWith is the probability that a unit built a package and got past a stage with it.
func (c *corpus) passedWith(u user, id packageID, key controlKey) float64 {
	// A run that stopped before its tests were built may not have come to a dev-dependency that another run printed.
	reachedIt := func(r runIndex) bool {
		passed := c.passed(r, key.stage) && c.isOn(r, key.toolchains)
		return passed && (c.passed(r, linking) || !u.built() || c.PhasesOf(r, id).Any(graph.Built))
	}
	if !slices.ContainsFunc(c.units[u.unit()].runs, reachedIt) {
		return 0
	}
	return float64(c.exposures.locks.holder(u, id).built)
}

// passesFairly is the probability that a unit, with one version of a finding's crate, is a fair test of the finding
// and passed it. It must surely have built the victim or the other half of the pair, if there is one.
func (c *corpus) passesFairly(f *finding, key controlKey, u user, id packageID) float64 {
	builtPartner := func(partner packageID) bool {
		user, has := c.use(u.unit(), partner)
		return has && c.passedWith(user, partner, key) == 1
	}
	if len(f.partners) > 0 && !slices.ContainsFunc(f.partners, builtPartner) {
		return 0
	}
	if f.nearOnly && c.exposures.locks.holder(u, id).distant {
		return 0
	}
	return c.passedWith(u, id, key)
}

// count fills in, for each version of a finding's crate, the projects that fail its way and those that were put to
// the test.
func (c *corpus) count(f *finding) {
	key := c.controlKeyFor(f)
	failing := c.unitsOf(f.runs)
	var accused, others projectCount
	for _, u := range failing {
		accused.add(c.projectOf[u], true)
	}
	for _, id := range c.crates[f.crate].versions {
		var own projectCount
		isAccused := slices.Contains(f.packages, id)
		for _, user := range c.users.Row(id) {
			_, failed := slices.BinarySearch(failing, user.unit())
			if failed && !isAccused || !failed && c.passesFairly(f, key, user, id) < likely {
				continue
			}
			own.add(c.projectOf[user.unit()], failed)
			if isAccused {
				accused.add(c.projectOf[user.unit()], failed)
			} else {
				others.add(c.projectOf[user.unit()], false)
			}
		}
		failed, exposed := own.totals()
		f.ByVersion = append(f.ByVersion, answer.VersionCount{Version: c.Packages[id].Version, Failed: failed, Exposed: exposed})
	}
	n := &f.Comparison
	n.Failed, n.Exposed = accused.totals()
	n.Others = max(n.Others-n.Exposed, n.OthersFailed)
	if f.Basis == answer.Statistics || f.Basis == answer.BreaksAnother {
		_, passed := others.totals()
		n.OtherVersionsFailed = c.failedWithOthers(f)
		n.OtherVersions = passed + n.OtherVersionsFailed
	}
}

// failedWithOthers counts the projects that fail in a finding's way with versions of its crate that it does not accuse.
func (c *corpus) failedWithOthers(f *finding) int {
	withAny := c.unitsWith(c.crates[f.crate].versions)
	return c.countProjects(slices.DeleteFunc(slices.Clone(f.alike), func(r runIndex) bool {
		_, hasCrate := slices.BinarySearch(withAny, c.unitOf[r])
		return !hasCrate || c.shownAmong(c.unitOf[r], f.packages) != noPackage
	}))
}

// projectCount counts projects, each once.
type projectCount struct{ failed, all bitset.BitSet }

func (n *projectCount) add(p projectID, failed bool) {
	n.all.Set(uint(p))
	if failed {
		n.failed.Set(uint(p))
	}
}

func (n *projectCount) totals() (failed, all int) {
	return int(n.failed.Count()), int(n.all.Count())
}
