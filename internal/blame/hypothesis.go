package blame

import (
	"cmp"
	"math"
	"slices"
)

// hypothesis says that one range of versions, or two together, cause an outbreak.
type hypothesis struct {
	ranges [][]int32
	set    bitset
	tally
	score float64 // the log of its posterior odds against no cause at all
	fit   float64 // how far its cases exceed what was expected, whatever the rate
}

func (h *hypothesis) lead() int32 { return h.ranges[0][0] }

const (
	mostWeighed = 24
	mostPaired  = 24
	mostEnds    = 48
)

// rangePrior is the log chance, beforehand, that a range is the one at fault. A whole crate gets a quarter of its share.
func (s *sample) rangePrior(versions []int32) float64 {
	all := float64(len(s.versions[s.crateOf[versions[0]]]))
	share := 0.75 / (all * (all + 1) / 2)
	if len(versions) == int(all) {
		share += 0.25
	}
	return math.Log(share / float64(max(s.crates, 1)))
}

// screen returns each crate's best range, from counts that take no walk over its users.
func (s *sample) screen() []*hypothesis {
	failed, failedByCrate := map[int32]int{}, map[int32]int{}
	for _, u := range s.cases {
		for _, id := range u.packages {
			failed[id]++
			failedByCrate[s.crateOf[id]]++
		}
	}
	var found []*hypothesis
	for crate, total := range failedByCrate {
		if total < leastVotes {
			continue
		}
		versions := s.versions[crate]
		running := make([]tally, len(versions)+1)
		var ends []int
		for i, id := range versions {
			t := tally{failed: failed[id]}
			for stratum, n := range s.exposed[id] {
				t.exposed, t.expected = t.exposed+int(n), t.expected+float64(n)*s.rates[stratum]
			}
			if t.failed > t.exposed { // the case is not its lineage's delegate
				t.exposed, t.expected = t.failed, t.expected+float64(t.failed-t.exposed)*slices.Min(s.rates[:])
			}
			if float64(t.failed) > t.expected {
				ends = append(ends, i)
			}
			running[i+1] = tally{running[i].failed + t.failed, running[i].exposed + t.exposed, running[i].expected + t.expected}
		}
		best := hypothesis{score: math.Inf(-1)}
		try := func(from, to int) {
			t := tally{min(running[to+1].failed-running[from].failed, len(s.cases)), running[to+1].exposed - running[from].exposed, running[to+1].expected - running[from].expected}
			if t.failed < leastVotes || float64(t.failed) < 1.25*t.expected {
				return
			}
			if score := s.evidence(t) + s.rangePrior(versions[from:to+1]); score > best.score {
				best = hypothesis{ranges: [][]int32{versions[from : to+1]}, tally: t, score: score}
			}
		}
		try(0, len(versions)-1)
		for i, from := range ends {
			for _, to := range ends[i:min(len(ends), i+mostEnds)] {
				try(from, to)
			}
			try(from, ends[len(ends)-1])
		}
		if best.ranges != nil {
			best.fit = s.evidence(best.tally) - logMarginal(best.failed, best.exposed) + logChance(best.failed, best.exposed-best.failed, float64(best.failed)/float64(best.exposed))
			found = append(found, new(best))
		}
	}
	s.rank(found)
	return found
}

func (s *sample) rank(all []*hypothesis) {
	slices.SortFunc(all, func(a, b *hypothesis) int {
		return cmp.Or(cmp.Compare(b.score, a.score), s.comparePackages(a.lead(), b.lead()), s.comparePackages(a.ranges[len(a.ranges)-1][0], b.ranges[len(b.ranges)-1][0]))
	})
}

var (
	// A screened score this far short of 0 will not be made up by exact counts.
	hopeless = -6.0
	pairOdds = math.Log(0.5)
	pairFit  = 4.0
)

// hypotheses returns the likeliest explanations, counted exactly and ranked.
func (s *sample) hypotheses() []*hypothesis {
	screened := s.screen()
	count := func(h *hypothesis) {
		if h.set == nil {
			h.set = s.users(h.ranges[0])
			h.tally = s.tally(h.set)
			h.score = s.evidence(h.tally) + s.rangePrior(h.ranges[0])
		}
	}
	var weighed, halves []*hypothesis
	for i, h := range screened {
		if i < mostWeighed && screened[0].score > hopeless {
			weighed = append(weighed, h)
		}
		// Each half of a pair is in most of the cases, though it does little alone.
		if 3*h.failed >= len(s.cases) && h.failed > leastVotes && h.fit >= pairFit {
			halves = append(halves, h)
		}
	}
	slices.SortStableFunc(halves, func(a, b *hypothesis) int { return cmp.Compare(b.fit, a.fit) })
	if halves = halves[:min(len(halves), mostPaired)]; len(halves) == 1 {
		halves = nil
	}
	for _, h := range slices.Concat(weighed, halves) {
		count(h)
	}
	for i, a := range halves {
		for _, b := range halves[i+1:] {
			if pair := s.pair(a, b); pair != nil {
				weighed = append(weighed, pair)
			}
		}
	}
	s.rank(weighed)
	return weighed
}

func (s *sample) pair(a, b *hypothesis) *hypothesis {
	// Two packages that mostly come together are not a pair, but inseparable.
	if both := a.set.shared(b.set); 4*both > 3*min(a.exposed, b.exposed) {
		return nil
	}
	set := a.set.and(b.set)
	if set.shared(s.isCase) <= leastVotes {
		return nil
	}
	h := &hypothesis{ranges: [][]int32{a.ranges[0], b.ranges[0]}, set: set, tally: s.tally(set)}
	h.score = s.evidence(h.tally) + s.rangePrior(a.ranges[0]) + s.rangePrior(b.ranges[0]) + pairOdds
	return h
}
