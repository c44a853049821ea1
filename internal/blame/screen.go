package blame

import (
	"cmp"
	"math"
	"slices"

	"github.com/bits-and-blooms/bitset"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mathext"

	"depgraph/graph"
)

// screen scores the ranges of one line from a two-by-two table of projects. It ignores which units of a project fail
// and what the cache hid, and so is quick. Only its best ranges get the full Bayes factor.
type screen struct {
	*study
	line      lineID
	sightings *graph.Rows[packageID, int32]
	passed    passCounts
	cases     int // in the whole table, with the line or not
	total     int // likewise, the projects

	best screened
}

// screened is a range with its score: about the log of its odds, but for the prior of there being a fault at all.
type screened struct {
	versionRange
	score float64
	rate  float64 // of failure, among the projects that show it
}

// subgroup is the part of a study that is screened: all of it, or the users of something.
type subgroup struct {
	incidents []int
	controls  *bitset.BitSet // by unit; nil for all the study's
	projects  int
}

func (s *study) everyone() subgroup {
	all := subgroup{projects: s.reached}
	for i := range s.incidents {
		all.incidents = append(all.incidents, i)
	}
	return all
}

// subgroupOf returns the cases and controls that probably were exposed.
func (s *study) subgroupOf(units []exposed) subgroup {
	group := subgroup{controls: bitset.New(uint(len(s.units))), projects: int(s.projectsAmong(units).all.Count())}
	for _, e := range units {
		switch {
		case e.probability < likely:
		case s.isCase(e.unit):
			group.incidents = append(group.incidents, s.incidentOf[e.unit])
		case s.isControl(e.unit):
			group.controls.Set(uint(e.unit))
		}
	}
	group.incidents = sortedSet(group.incidents)
	return group
}

// screens returns the lines that are commoner among a subgroup's cases than among its controls, the best first.
// A line must be listed in some number of incidents.
func (s *study) screens(group subgroup, leastCases int, wanted func(lineID) bool) []*screen {
	sightings := s.sightingsIn(group.incidents, wanted)
	var candidates []*screen
	for line := range lineID(len(s.lines)) {
		count := 0
		for _, id := range s.lines[line].versions {
			count += len(sightings.Row(id))
		}
		if count >= leastCases {
			x := &screen{study: s, line: line, sightings: sightings, cases: len(group.incidents), total: group.projects}
			candidates = append(candidates, x)
		}
	}
	isCommoner := inParallel(candidates, func(x *screen) bool {
		x.passed = s.passCountsIn(group, x.line)
		return x.findBest()
	})
	var screens []*screen
	for i, x := range candidates {
		if group.controls == nil {
			s.passCounts[x.line] = x.passed
		}
		if isCommoner[i] {
			screens = append(screens, x)
		}
	}
	slices.SortStableFunc(screens, func(a, b *screen) int { return cmp.Compare(b.best.score, a.best.score) })
	return screens
}

// sightingsIn returns, by package, which of some incidents list it.
func (s *study) sightingsIn(incidents []int, wanted func(lineID) bool) *graph.Rows[packageID, int32] {
	return graph.Group(len(s.Packages), func(add func(packageID, int32)) {
		inIncident := newSeenSet(len(s.Packages))
		for _, i := range incidents {
			inIncident.forget()
			for _, u := range s.incidents[i].units {
				for _, use := range s.units[u].uses {
					id := use.Package()
					if !wanted(s.lineOf[id]) || s.isMacro(s.crateOf[id]) && !s.canCall(newUser(u, use.Phases()), id) {
						continue
					}
					if inIncident.add(int32(id)) {
						add(id, int32(i))
					}
				}
			}
		}
	})
}

func anyLine(lineID) bool { return true }

// isMacro holds for a crate that, at this stage, can break only the units that call it. A popular macro is somewhere
// in most builds, and would seem harmless if those counted.
func (s *study) isMacro(id crateID) bool { return s.stage == compiling && s.crates[id].macro }

func (s *study) canCall(u user, id packageID) bool { return !s.exposures.locks.holder(u, id).distant }

// passCounts is how many projects pass with each version of a line.
type passCounts struct {
	cumulative []int // the sum over the versions before each position
	projects   int   // with any version; fewer than the sum, since a project goes through several
}

func (p passCounts) in(r versionRange) float64 {
	return float64(min(p.cumulative[r.last+1]-p.cumulative[r.first], p.projects))
}

func (s *study) passCountsIn(group subgroup, line lineID) passCounts {
	if group.controls != nil {
		return s.countPasses(line, group.controls)
	}
	if counts, known := s.passCounts[line]; known {
		return counts
	}
	return s.countPasses(line, s.passes)
}

func (s *study) countPasses(line lineID, among *bitset.BitSet) passCounts {
	counts := passCounts{cumulative: make([]int, 1, len(s.lines[line].versions)+1)}
	projectsSeen := s.seenSets.borrow()
	defer s.seenSets.giveBack(projectsSeen)
	projectsSeen.forget()
	isMacro := s.isMacro(s.lines[line].crate)
	sum := 0
	for _, id := range s.lines[line].versions {
		last := projectID(-1)
		for _, user := range s.users.Row(id) {
			if !among.Test(uint(user.unit())) || isMacro && !s.canCall(user, id) {
				continue
			}
			if s.alone.Test(uint(user.unit())) {
				counts.projects++
				sum++
			} else if p := s.projectOf[user.unit()]; p != last {
				last = p
				counts.projects += int(oneIf(projectsSeen.add(int32(p))))
				sum++
			}
		}
		counts.cumulative = append(counts.cumulative, sum)
	}
	return counts
}

// score is the log of the beta-binomial Bayes factor for "the projects with the range fail at a rate of their own",
// times the range's prior. It reports false unless that rate is the higher.
func (x *screen) score(r versionRange, cases int) (float64, bool) {
	hits, misses := float64(cases), x.passed.in(r)
	all := float64(x.cases)
	baseRate := min(all/float64(max(x.total, 1)), likely)
	expected := min((hits+misses)*baseRate, all-0.5)
	leastPenetrance := x.limits.penetrances[gridSize-1].rate
	if hits <= expected || hits < leastPenetrance*(hits+misses) {
		return 0, false
	}
	exposed := mathext.Lbeta(hits+1, misses+1) - hits*math.Log(baseRate) - misses*math.Log1p(-baseRate)
	unexposed := xLogY(all-hits, (all-hits)/(all-expected)) + hits - expected
	return exposed + unexposed + x.logRangePrior(r) + math.Log(x.crateWeight(r.crate)), true
}

// scoreRanges scores every range that begins at one of some positions and ends at one of some others.
func (x *screen) scoreRanges(firsts, lasts []int) []screened {
	incidentsSeen := x.seenSets.borrow()
	defer x.seenSets.giveBack(incidentsSeen)
	var ranges []screened
	for _, first := range firsts {
		incidentsSeen.forget()
		next, cases := first, 0
		for _, last := range lasts {
			for ; next <= last; next++ {
				for _, incident := range x.sightings.Row(x.lines[x.line].versions[next]) {
					cases += int(oneIf(incidentsSeen.add(incident)))
				}
			}
			if last < first {
				continue
			}
			r := versionRange{crate: x.lines[x.line].crate, line: x.line, first: first, last: last}
			if score, isHigher := x.score(r, cases); isHigher {
				ranges = append(ranges, screened{versionRange: r, score: score, rate: float64(cases) / (float64(cases) + x.passed.in(r))})
			}
		}
	}
	return ranges
}

// leastRival returns the lowest score that may yet rival a better one. A score's error grows with the evidence.
func (s *study) leastRival(best float64) float64 { return min(best/2, best) - s.limits.screenMargin }

func byScore(a, b screened) int { return cmp.Compare(b.score, a.score) }

// findBest finds the best of the ranges that end at versions which failed, or at the ends of the line.
func (x *screen) findBest() bool {
	versions := x.lines[x.line].versions
	ends := []int{0, len(versions) - 1}
	for position, id := range versions {
		if len(x.sightings.Row(id)) > 0 {
			ends = append(ends, position)
		}
	}
	ends = sortedSet(ends)
	ranges := x.scoreRanges(ends, ends)
	if len(ranges) > 0 {
		x.best = slices.MinFunc(ranges, byScore)
	}
	return len(ranges) > 0
}

// bestRanges returns the few best ranges whose ends are near those of the best,
// and the log of their share of the odds of all such ranges.
func (x *screen) bestRanges() (ranges []screened, logShare float64) {
	const most, nearby = 6, 8
	end := len(x.lines[x.line].versions) - 1
	near := func(position, edge int) []int {
		positions := []int{edge}
		for at := max(position-nearby, 0); at <= min(position+nearby, end); at++ {
			positions = append(positions, at)
		}
		return sortedSet(positions)
	}
	ranges = x.scoreRanges(near(x.best.first, 0), near(x.best.last, end))
	slices.SortStableFunc(ranges, byScore)
	scores := make([]float64, len(ranges))
	for i, r := range ranges {
		scores[i] = r.score
	}
	kept := min(len(ranges), most)
	for kept > 1 && scores[kept-1] < x.leastRival(scores[0]) {
		kept--
	}
	return ranges[:kept], floats.LogSumExp(scores[:kept]) - floats.LogSumExp(scores)
}
