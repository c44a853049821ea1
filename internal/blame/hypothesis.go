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
	together tally   // of the first range's users, those seen with the second
	score    float64 // the log of its posterior odds against no cause at all
}

func (h *hypothesis) lead() int32 { return h.ranges[0][0] }

const (
	mostWeighed = 24
	mostPaired  = 8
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

const (
	// A screened score this far short of 0 will not be made up by exact counts.
	hopeless = -6.0
)

// hypotheses returns the likeliest explanations, counted exactly and ranked.
func (s *sample) hypotheses(pairs bool) []*hypothesis {
	weighed := s.screen()
	if len(weighed) == 0 || weighed[0].score < hopeless {
		return nil
	}
	weighed = weighed[:min(len(weighed), mostWeighed)]
	for _, h := range weighed {
		h.set = s.users(h.ranges[0])
		h.tally = s.tally(h.set)
		h.score = s.evidence(h.tally) + s.rangePrior(h.ranges[0])
	}
	s.rank(weighed)
	for _, h := range weighed[:min(len(weighed), mostPaired)] {
		if pairs && h.failed > leastVotes && h.score > weighed[0].score-farBehind {
			weighed = append(weighed, s.partners(h)...)
		}
	}
	s.rank(weighed)
	return weighed
}
