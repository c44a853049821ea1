package blame

import (
	"math"
	"slices"
)

const (
	pairOdds     = 3 // in log odds: the cache mostly hides a popular partner, so what shows of one counts for more
	mostPartners = 6
	mostSearched = 3000 // projects; of more, an even sample
)

// partners returns the hypotheses that a range breaks only together with a range of another crate.
// Its users fall in three: with the partner, who fail at some rate; with another version of the
// partner's crate, who fail no more than anyone; and the rest, in whom the cache may have hidden it.
func (s *sample) partners(h *hypothesis) []*hypothesis {
	if h.failed == h.exposed {
		return nil
	}
	type count struct{ failed, exposed int }
	counts := map[int32]count{}
	crates := map[int32]int{} // the cases that have each
	var searched count
	step, met := 1+h.exposed/mostSearched, 0
	add := func(u *unit, failed int) {
		if met++; met%step != 0 {
			return
		}
		searched = count{searched.failed + failed, searched.exposed + 1}
		for _, id := range u.packages {
			counts[id] = count{counts[id].failed + failed, counts[id].exposed + 1}
			crates[s.crateOf[id]] += failed
		}
	}
	for _, u := range s.cases {
		if h.set.has(u.lineage) {
			add(u, 1)
		}
	}
	for lineage := range h.set.andNot(s.isCase).all() {
		add(&s.units[s.delegate[lineage]], 0)
	}
	delete(crates, s.crateOf[h.lead()])
	candidates := 0
	for _, cases := range crates {
		candidates += min(cases, 1)
	}
	background := min(max(float64(len(s.cases)-h.failed+1)/float64(s.counted.count()), strayRate), 0.5)
	var found []*hypothesis
	for crate, cases := range crates {
		if cases < leastVotes {
			continue
		}
		versions := s.versions[crate]
		running := make([]count, len(versions)+1)
		var ends []int
		for i, id := range versions {
			if running[i+1] = (count{running[i].failed + counts[id].failed, running[i].exposed + counts[id].exposed}); counts[id].failed > 0 {
				ends = append(ends, i)
			}
		}
		all := running[len(versions)]
		hidden := count{max(searched.failed-all.failed, 0), max(searched.exposed-all.exposed, searched.failed-all.failed, 0)}
		best := hypothesis{score: math.Inf(-1), set: h.set, tally: h.tally}
		for i, from := range ends {
			for _, to := range ends[i:min(len(ends), i+mostEnds)] {
				with := count{running[to+1].failed - running[from].failed, running[to+1].exposed - running[from].exposed}
				if with.failed < leastVotes || with.failed*searched.exposed <= searched.failed*with.exposed || with.failed*hidden.exposed < hidden.failed*with.exposed {
					continue
				}
				others := count{all.failed - with.failed, all.exposed - with.exposed}
				gain := logMarginal(with.failed, with.exposed) + logMarginal(hidden.failed, hidden.exposed) +
					logChance(others.failed, others.exposed-others.failed, background) - logMarginal(searched.failed, searched.exposed)
				prior := s.rangePrior(versions[from:to+1]) + math.Log(float64(s.crates)/float64(candidates))
				if score := h.score + gain + prior + pairOdds; score > best.score {
					best.score, best.ranges, best.together = score, [][]int32{h.ranges[0], versions[from : to+1]}, tally{failed: with.failed, exposed: with.exposed}
				}
			}
		}
		if best.score > h.score-farBehind {
			found = append(found, new(best))
		}
	}
	s.rank(found)
	return slices.Clip(found[:min(len(found), mostPartners)])
}
