package blame

import (
	"depgraph/graph"
	"depgraph/internal/run"
)

// Counts are the runs that had one package, or for Totals all runs.
type Counts struct {
	Downloaded int
	Compiled   int // built it or had it cached
	Unprinted  int // needed it by their lockfile or the index, and did not print it
	Tested     int // of Compiled, those that got as far as running tests
	Failed     int // of Compiled
	Passed     int // of Compiled; the rest were cut short or failed for the infrastructure
	Implicated int
}

// Count tallies the runs of each package, by its id, and all runs.
func Count(g *graph.Graph) (byPackage []Counts, totals Counts) {
	byPackage = make([]Counts, len(g.Packages))
	built := make([][endings]int32, len(g.Packages))
	var all [endings]int32
	for r := range g.Runs() {
		e := endingOf(g, r)
		all[e]++
		for _, id := range g.Downloads(r) {
			byPackage[id].Downloaded++
		}
		for _, use := range g.Uses(r) {
			if use.Phases().Any(graph.Seen) {
				built[use.Package()][e]++
			} else {
				byPackage[use.Package()].Unprinted++
			}
		}
		if failure := g.Failure(r); failure != nil {
			var implicated []packageID
			for _, one := range failure.Implicated {
				implicated = append(implicated, g.ID(one.Package))
			}
			for _, id := range sortedSet(implicated) {
				byPackage[id].Implicated++
			}
		}
	}
	for id := range byPackage {
		byPackage[id].addBuilt(built[id])
	}
	totals.addBuilt(all)
	return byPackage, totals
}

// ending is all that Counts needs to know of a run. Counting by it takes one addition for each package, not four.
type ending uint8

const (
	endedTested ending = 1 << iota
	endedFailed
	endedPassed
	endings
)

func endingOf(g *graph.Graph, r runIndex) ending {
	var e ending
	if g.Progress(r) >= run.TestsStarted {
		e = endedTested
	}
	switch {
	case !g.Counts(r):
		return e
	case g.Outcome(r) == run.Pass:
		return e | endedPassed
	default:
		return e | endedFailed
	}
}

// addBuilt adds some runs, counted by their ending.
func (c *Counts) addBuilt(runs [endings]int32) {
	for e := range endings {
		n := int(runs[e])
		c.Compiled += n
		if e&endedTested != 0 {
			c.Tested += n
		}
		if e&endedFailed != 0 {
			c.Failed += n
		}
		if e&endedPassed != 0 {
			c.Passed += n
		}
	}
}
