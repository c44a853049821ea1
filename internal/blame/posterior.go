package blame

import (
	"math"
	"slices"

	"depgraph/query/answer"
)

// posterior shares out the probability among some ranked hypotheses and the null hypothesis, whose log odds are 0.
type posterior struct {
	*study
	ranked   []hypothesis
	logTotal float64
}

func (s *study) newPosterior(ranked []hypothesis) posterior {
	p := posterior{study: s, ranked: ranked}
	for _, h := range ranked {
		p.logTotal = logAdd(p.logTotal, logAdd(h.fault, h.confounder))
	}
	return p
}

func (p posterior) probability(logOdds float64) float64 { return math.Exp(logOdds - p.logTotal) }

func (p posterior) ofNull() float64 { return p.probability(0) }

func (p posterior) ofConfounding() float64 {
	sum := 0.0
	for _, h := range p.ranked {
		sum += p.probability(h.confounder)
	}
	return sum
}

// ofFaultIn is the probability that the crates of some ranges are all at fault.
// Crates that are released together count as one.
func (p posterior) ofFaultIn(ranges ...versionRange) float64 {
	sum := 0.0
	for _, h := range p.ranked {
		leavesOut := func(r versionRange) bool { return !p.accuses(h, r) }
		if share := p.probability(h.fault); share > negligible && !slices.ContainsFunc(ranges, leavesOut) {
			sum += share
		}
	}
	return sum
}

func (p posterior) accuses(h hypothesis, r versionRange) bool {
	return slices.ContainsFunc(h.ranges, func(other versionRange) bool { return p.inLockstep(r.crate, other.crate) })
}

// best returns what to report: the likeliest hypothesis on the likeliest crate. A partner is named only
// when it is as certain as a culprit must be, since it is as much accused.
func (p posterior) best() hypothesis {
	best, highest := p.ranked[0], 0.0
	for _, h := range p.ranked {
		if p.probability(h.fault) <= negligible {
			break
		}
		for i, r := range h.ranges {
			if probability := p.ofFaultIn(r); probability > highest+negligible {
				highest = probability
				best = h
				best.ranges = slices.Concat(h.ranges[i:], h.ranges[:i])
			}
		}
	}
	if len(best.ranges) > 1 && p.ofFaultIn(best.ranges...) < p.limits.culpritPosterior {
		best.ranges = best.ranges[:1]
	}
	if len(best.ranges) > 1 && p.isBroad(best.ranges[0]) { // the half that has a way out leads
		slices.Reverse(best.ranges)
	}
	return best
}

// possiblePartners is for a fault that surely takes a second crate, though no one crate is sure to be it.
// It returns those that may be, the likeliest first.
func (p posterior) possiblePartners(best hypothesis) (names []string) {
	if len(best.ranges) > 1 {
		return nil
	}
	ofPairs := 0.0
	for _, h := range p.ranked {
		share := p.probability(h.fault)
		if len(h.ranges) == 1 || share <= negligible || !p.accuses(h, best.ranges[0]) {
			continue
		}
		ofPairs += share
		for _, r := range h.ranges {
			if name := p.crates[r.crate].name; !p.inLockstep(r.crate, best.ranges[0].crate) && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	if ofPairs < p.limits.culpritPosterior {
		return nil
	}
	return names
}

// isClose reports whether a rival's log odds alone would keep the best hypothesis from being a culprit.
func (s *study) isClose(rival, best float64) bool {
	return rival-best > math.Log(1-s.limits.culpritPosterior)
}

// alternatives returns the crates that cannot be told from the best hypothesis's, and the likeliest of the rest.
func (p posterior) alternatives(best hypothesis) (inseparable []string, ruledOut []hypothesis) {
	var met []crateID
	for _, r := range best.ranges {
		met = append(met, r.crate)
	}
	for _, h := range p.ranked {
		for _, r := range h.ranges {
			if slices.Contains(met, r.crate) {
				continue
			}
			switch {
			case p.inLockstep(best.ranges[0].crate, r.crate) && best.fault-h.fault < p.limits.screenMargin:
				inseparable = append(inseparable, p.crates[r.crate].name)
			case len(h.ranges) > 1 && p.accuses(h, best.ranges[0]): // only a partner that it might need
				continue
			case p.isClose(h.fault, best.fault):
				inseparable = append(inseparable, p.crates[r.crate].name)
			case len(h.ranges) == 1 && h.fault > 0 && len(ruledOut) < leaders:
				ruledOut = append(ruledOut, h)
			}
			met = append(met, r.crate)
		}
	}
	return inseparable, ruledOut
}

// rivals counts where some hypotheses differ from the accused one. Those on other failures are no rivals.
func (s *study) rivals(accused []exposed, others []hypothesis, exposure func(hypothesis) []exposed) []answer.Rival {
	var rivals []answer.Rival
	ours := s.projectsAmong(accused)
	for _, h := range others {
		r := h.ranges[0]
		theirs := s.projectsAmong(exposure(h))
		if ours.failed.IntersectionCardinality(&theirs.failed) == 0 {
			continue
		}
		rivals = append(rivals, answer.Rival{
			Crate:       s.crates[r.crate].name,
			Versions:    s.versionNames(s.versionsIn(r)),
			Alone:       int(theirs.all.DifferenceCardinality(&ours.all)),
			FailedAlone: int(theirs.failed.DifferenceCardinality(&ours.all)),
			Missed:      int(ours.failed.DifferenceCardinality(&theirs.failed)),
		})
	}
	return rivals
}
