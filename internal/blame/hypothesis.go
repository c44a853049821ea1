package blame

import (
	"cmp"
	"math"
	"slices"
)

// hypothesis says that one range, or two together, cause some of a study's incidents.
type hypothesis struct {
	ranges     []versionRange
	assumption assumption // the likeliest

	// These are log odds against the null hypothesis.
	fault      float64 // that it causes them
	confounder float64 // that it only marks a kind of project that fails so
}

// impossible is the log odds of what cannot be.
var impossible = math.Inf(-1)

// weigh scores a hypothesis in full. Its odds still lack the prior that there is a fault at all.
func (s *study) weigh(ranges ...versionRange) hypothesis {
	h := hypothesis{ranges: ranges, fault: impossible, confounder: impossible}
	assumptions := s.assumptionsFor(s.stage, ranges)
	best := impossible
	buffer := s.exposedBuffers.borrow()
	defer s.exposedBuffers.giveBack(buffer)
	for _, a := range assumptions {
		*buffer = s.exposedToAll(*buffer, ranges, a)
		likelihoods := s.likelihoodsOf(*buffer, a)
		fault := s.logBayesFactor(likelihoods, ofFault)
		h.fault = logAdd(h.fault, fault)
		h.confounder = logAdd(h.confounder, s.logBayesFactor(likelihoods, s.innocentPrior))
		if fault > best {
			best = fault
			h.assumption = a
		}
	}
	h.multiply(-math.Log(float64(len(assumptions))))
	for _, r := range ranges {
		h.fault += s.logRangePrior(r) + math.Log(s.crateWeight(r.crate))
	}
	// A kind of project is marked by a whole crate, as the tests of a database's users want a server,
	// or by versions that stand for a time. It is never marked by a pair.
	switch {
	case len(ranges) > 1:
		h.confounder = impossible
	case !ranges[0].isWholeCrate():
		h.confounder += s.logRangePrior(ranges[0])
	}
	if s.mayBeMisuse { // the crate is the same either way, so its weight must not favour a fault
		h.confounder += math.Log(s.crateWeight(ranges[0].crate))
	}
	return h
}

// multiply multiplies the odds by a factor, given as a log.
func (h *hypothesis) multiply(logFactor float64) {
	h.fault += logFactor
	h.confounder += logFactor
}

// weighLine returns the likeliest of a line's ranges, with the odds of all of them together.
func weighLine(x *screen, weigh func(versionRange) hypothesis) hypothesis {
	ranges, logShare := x.bestRanges()
	var best hypothesis
	fault, confounder := impossible, impossible
	for i, r := range ranges {
		h := weigh(r.versionRange)
		fault = logAdd(fault, h.fault)
		confounder = logAdd(confounder, h.confounder)
		if i == 0 || h.fault > best.fault {
			best = h
		}
	}
	best.fault = fault
	best.confounder = confounder
	best.multiply(-logShare)
	return best
}

// singles weighs some screened lines, and the crates of the likeliest as a whole.
func (s *study) singles(screens []*screen) []hypothesis {
	weighed := inParallel(screens, func(x *screen) hypothesis {
		return weighLine(x, func(r versionRange) hypothesis { return s.weigh(r) })
	})
	rank(weighed)
	var crates []crateID
	for _, h := range weighed {
		if max(h.fault, h.confounder) >= weighed[0].fault-s.limits.screenMargin {
			crates = append(crates, h.ranges[0].crate)
		}
	}
	weighCrate := func(id crateID) hypothesis { return s.weigh(versionRange{crate: id}) }
	weighed = append(weighed, inParallel(sortedSet(crates), weighCrate)...)
	rank(weighed)
	return weighed
}

// rank puts the likeliest cause first.
func rank(all []hypothesis) {
	slices.SortStableFunc(all, func(a, b hypothesis) int { return cmp.Compare(b.fault, a.fault) })
}
