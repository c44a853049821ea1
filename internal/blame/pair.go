package blame

import (
	"math"
	"slices"
)

// leaders is how many of the best hypotheses are followed up, with a partner or with what lies below them.
const leaders = 4

// pairs weighs the hypotheses that a range breaks only together with a range of another crate. A partner is sought for
// each of the best ranges, and then for the best partners in turn: the first may only have stood in for the other half.
func (s *study) pairs(ranked []hypothesis, logPrior float64) []hypothesis {
	search := pairSearch{study: s, toRival: max(ranked[0].fault, -logPrior), tried: map[[2]lineID]bool{}}
	for _, first := range s.leading(ranked) {
		search.findPartners(first)
	}
	rank(search.weighed)
	var partners []hypothesis
	for _, h := range search.weighed {
		if s.isClose(h.fault, ranked[0].fault) {
			partners = append(partners, hypothesis{ranges: h.ranges[1:], fault: h.fault})
		}
	}
	for _, partner := range s.leading(partners) {
		search.findPartners(s.weigh(partner.ranges...))
	}
	return search.weighed
}

// leading returns the first few hypotheses, one for each crate.
func (s *study) leading(ranked []hypothesis) []hypothesis {
	var leading []hypothesis
	for _, h := range ranked {
		sameCrate := func(other hypothesis) bool { return other.ranges[0].crate == h.ranges[0].crate }
		if len(leading) < leaders && h.fault >= s.leastRival(ranked[0].fault) && !slices.ContainsFunc(leading, sameCrate) {
			leading = append(leading, h)
		}
	}
	return leading
}

type pairSearch struct {
	*study
	toRival float64 // the odds of the best single range, or of the null hypothesis
	tried   map[[2]lineID]bool
	weighed []hypothesis
}

// findPartners looks among a range's users for what most of those that fail have, and those that pass lack.
func (s *pairSearch) findPartners(first hypothesis) {
	half := first.ranges[0]
	users := s.subgroupOf(s.exposedTo(half, first.assumption))
	if len(users.incidents) < s.limits.minProjects || users.controls.None() {
		return
	}
	logPrior := math.Log(s.limits.pairOdds / s.meanWeight(users.incidents))
	// The odds of a line are those of all its ranges, and the same goes for it as half of a pair.
	otherRanges := first.fault - s.weigh(half).fault
	ofOtherCrate := func(line lineID) bool { return s.lines[line].crate != half.crate }
	screens := s.screens(users, max(len(users.incidents)/2, 2), ofOtherCrate)
	// A partner has only its own evidence to go on, and most that are screened have none. So the margin is narrow.
	const pairMargin = 8
	screens = slices.DeleteFunc(screens, func(x *screen) bool {
		return x.best.score+logPrior < min(s.toRival-first.fault, s.limits.screenMargin)-pairMargin
	})
	var untried []*screen
	for _, x := range s.shortlist(screens, logPrior, s.limits.maxCandidates/leaders) {
		key := [2]lineID{min(half.line, x.line), max(half.line, x.line)}
		if s.tried[key] && !half.isWholeCrate() {
			continue
		}
		s.tried[key] = true
		untried = append(untried, x)
	}
	s.weighed = append(s.weighed, inParallel(untried, func(x *screen) hypothesis {
		h := weighLine(x, func(r versionRange) hypothesis { return s.weigh(half, r) })
		h.multiply(logPrior + otherRanges)
		return h
	})...)
}

// meanWeight is the weight of all the crates in a failing unit, any of which might have been the partner.
func (s *study) meanWeight(incidents []int) float64 {
	sample := evenSample(incidents, s.limits.maxSample)
	sum := 0.0
	for _, i := range sample {
		for _, use := range s.units[s.incidents[i].units[0]].uses {
			sum += s.crateWeight(s.crateOf[use.Package()])
		}
	}
	return max(sum/float64(len(sample)), 1)
}

// shortlist keeps the best screens that could reach even odds. A tie is kept whole, so that names decide nothing.
// One far behind the best is kept only if its users fail about as often, since the cache may have hidden most of them.
func (s *study) shortlist(screens []*screen, logPrior float64, most int) []*screen {
	if len(screens) == 0 {
		return nil
	}
	best := screens[0].best
	least := -s.limits.screenMargin - logPrior
	if len(screens) > most {
		least = max(least, screens[most-1].best.score)
	}
	return slices.DeleteFunc(screens, func(x *screen) bool {
		isOutdone := x.best.score+logPrior < s.leastRival(best.score+logPrior) && x.best.rate < best.rate/2
		return x.best.score < least || isOutdone
	})
}
