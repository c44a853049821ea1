package blame

import (
	"math"
	"slices"
	"strings"

	"github.com/bits-and-blooms/bitset"
)

// controlKey says which units a failure is compared with: those that got past its stage, on some toolchains or on any.
type controlKey struct {
	stage      stage
	toolchains toolchainSet
}

// toolchainSet is some toolchains' names, each on a line of its own, so that it can be a map's key.
type toolchainSet string

const anyToolchain toolchainSet = ""

func newToolchainSet(names ...string) toolchainSet {
	return toolchainSet("\n" + strings.Join(names, "\n") + "\n")
}

// isOn reports whether a run used one of some toolchains.
func (c *corpus) isOn(r runIndex, toolchains toolchainSet) bool {
	return toolchains == anyToolchain || strings.Contains(string(toolchains), "\n"+c.toolchainOf(r)+"\n")
}

// controls are the units that got past a stage.
type controls struct {
	controlKey
	passes  *bitset.BitSet  // by unit
	reached int             // the projects that reached the stage
	peers   [strata]float64 // those projects, each shared among the strata of its units
	// atRisk says, for each stratum and each of ownRates, in how many projects an own fault would show.
	atRisk [strata][len(ownRates)]float64

	passCounts map[lineID]passCounts // for the screens, as they are needed
}

func (c *corpus) controlsFor(key controlKey) *controls {
	if known := c.controls[key]; known != nil {
		return known
	}
	k := &controls{controlKey: key, passes: bitset.New(uint(len(c.units))), passCounts: map[lineID]passCounts{}}
	var reached []unitID
	for _, p := range c.projects {
		reached = reached[:0]
		for u := p.first; u < p.end; u++ {
			passed, failed := c.outcomeAt(u, key)
			k.passes.SetTo(uint(u), passed && !failed)
			if passed || failed {
				reached = append(reached, u)
			}
		}
		c.addPeers(k, reached)
	}
	c.controls[key] = k
	return k
}

// outcomeAt reports whether a unit got past a stage, and whether it failed in it with no dependency named.
func (c *corpus) outcomeAt(u unitID, key controlKey) (passed, failed bool) {
	for _, r := range c.units[u].runs {
		if c.isOn(r, key.toolchains) {
			passed = passed || c.passed(r, key.stage)
			failed = failed || c.results[r].failedIn == key.stage
		}
	}
	// One that fails on a single toolchain shows, on the other, that it has no fault which strikes on all.
	return passed, failed && (key.toolchains != anyToolchain || !passed)
}

// addPeers counts one project, given its units that reached the stage.
func (c *corpus) addPeers(k *controls, reached []unitID) {
	if len(reached) == 0 {
		return
	}
	k.reached++
	n := float64(len(reached))
	for _, u := range reached {
		k.peers[c.units[u].stratum] += 1 / n
	}
	for i, rate := range ownRates {
		shows := 1 - math.Pow(1-rate, n)
		for _, u := range reached {
			k.atRisk[c.units[u].stratum][i] += shows / n
		}
	}
}

// passingRuns returns the runs by which a unit is one of some controls.
func (c *corpus) passingRuns(u unitID, key controlKey) []runIndex {
	return slices.DeleteFunc(slices.Clone(c.units[u].runs), func(r runIndex) bool {
		return !c.passed(r, key.stage) || !c.isOn(r, key.toolchains)
	})
}
