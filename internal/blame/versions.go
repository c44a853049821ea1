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

// Association is how a package goes with failure, with nothing corrected for.
type Association struct {
	Counts
	Comparable bool // runs were counted both with it and without; else the rest is zero
	OddsRatio  Interval
	P, Q       float64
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

// Associate compares each package's runs with all the others. Q corrects over every package given.
func Associate(counts []Counts, totals Counts) []Association {
	all := make([]Association, len(counts))
	known := map[table]Association{} // rare packages share their tables
	factorials := logFactorialsTo(totals.Failed + totals.Passed)
	var p []float64
	for i, c := range counts {
		t := table{
			failedWith: c.Failed, failedWithout: totals.Failed - c.Failed,
			passedWith: c.Passed, passedWithout: totals.Passed - c.Passed,
		}
		if t.failedWith+t.passedWith > 0 && t.failedWithout+t.passedWithout > 0 {
			if _, ok := known[t]; !ok {
				known[t] = Association{Comparable: true, OddsRatio: t.oddsRatio(), P: t.fisher(factorials)}
			}
			all[i] = known[t]
			p = append(p, all[i].P)
		}
		all[i].Counts = c
	}
	q := benjaminiHochberg(p)
	for i := range all {
		if all[i].Comparable {
			all[i].Q, q = q[0], q[1:]
		}
	}
	return all
}
