package blame

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"depgraph/internal/buildlog"
)

var (
	leadOdds     = math.Log(20)
	shareNeeded  = 0.8 // of the belief in some cause, that must fall on this one
	closeBehind  = 2.0 // in log odds: a rival within this is inseparable
	farBehind    = 12.0
	attackNeeded = 0.25
	rivalsShown  = 4
)

// search is the hunt for culprits that no log names. It takes the best explanation of any
// outbreak, sets aside what that explains, and goes on until nothing is left to explain.
type search struct {
	*corpus
	arenas    [stageCount]*arena
	outbreaks [sameKind + 1]int    // how many there are of each grain
	explained map[int32]bool       // runs
	earlier   [stageCount][]bitset // the users of the culprits found so far
}

func (c *corpus) silentFindings() (findings []*Finding) {
	s := &search{corpus: c, explained: map[int32]bool{}}
	queue := c.outbreaks()
	for _, o := range queue {
		if s.outbreaks[o.grain]++; s.arenas[o.stage] == nil {
			s.arenas[o.stage] = c.newArena(o.stage)
		}
	}
	queue = slices.DeleteFunc(queue, func(o *outbreak) bool {
		_, ranked := s.weigh(o)
		return ranked == nil
	})
	for len(queue) > 0 {
		slices.SortStableFunc(queue, func(a, b *outbreak) int { return cmp.Compare(b.score, a.score) })
		o := queue[0]
		sample, ranked := s.weigh(o)
		switch {
		case ranked == nil:
			queue = queue[1:]
		case len(queue) > 1 && o.score < queue[1].score: // some of it has been explained meanwhile
		default:
			f, whole := s.conclude(o, sample, ranked)
			if f != nil {
				findings = append(findings, f)
			}
			if whole {
				queue = queue[1:]
			}
		}
	}
	return findings
}

// weigh ranks an outbreak's explanations, and returns none unless the best stands out from all that was tried.
func (s *search) weigh(o *outbreak) (*sample, []*hypothesis) {
	sample := s.arenas[o.stage].sample(o, s.explained)
	if len(sample.cases) < leastVotes {
		return nil, nil
	}
	ranked := sample.hypotheses()
	if len(ranked) == 0 {
		return nil, nil
	}
	total := math.Inf(-1)
	for _, h := range ranked {
		total = logAdd(total, h.score)
	}
	best := ranked[0]
	if o.score = total - math.Log(float64(s.outbreaks[o.grain])); o.score < leadOdds || best.failed < leastVotes || float64(best.failed) < 2*best.expected {
		return nil, nil
	}
	return sample, ranked
}

// conclude makes a finding of the best explanation, and reports whether that is the end of the outbreak.
func (s *search) conclude(o *outbreak, sample *sample, ranked []*hypothesis) (_ *Finding, whole bool) {
	best := ranked[0]
	f := &Finding{Crate: s.Packages[best.lead()].Name, Verdict: Correlated, Basis: Statistics, Cause: buildlog.InDependency, stage: o.stage}
	if o.environment {
		f.Cause = buildlog.InEnvironment
	}
	others := sample.tally(sample.users(s.versions[s.crateOf[best.lead()]]).andNot(sample.users(best.ranges[0])))
	f.Comparison = Comparison{Failed: best.failed, Exposed: best.exposed, Expected: best.expected,
		OthersFailed: len(sample.cases) - best.failed, Others: sample.counted.count() - best.exposed, OtherVersionsFailed: others.failed, OtherVersions: others.exposed}
	share := s.weighRivals(f, sample, ranked)
	whole = o.grain == sameText && 2*best.failed >= len(sample.cases)
	s.claim(f, o, best, whole)
	local := s.localScore(sample, best)
	shadow := s.shadowed(o, best)
	debugf("silent [%d %s %q] K=%d score %.1f local %.1f %s%v n=%d %d/%d E=%.1f other %d/%d share %.2f shadow %v insep %v", o.grain, o.onlyOn, o.text, len(sample.cases), o.score, local, f.Crate, s.rangeOf(best.ranges[0]).Versions, len(best.ranges), best.failed, best.exposed, best.expected, others.failed, others.exposed, share, shadow, f.InseparableFrom)
	attack := Wilson(best.failed, best.exposed, attackConfidence).Low
	switch {
	case shadow:
		return nil, whole
	case !whole && local < leadOdds || attack < attackNeeded && !versionSpecific(best.tally, others):
		f.Missing = "projects like its users fail this way without it too, so it may only mark a kind of project"
	case share < shareNeeded:
		f.Missing = "other packages fit the failures about as well"
	default:
		f.Verdict = Culprit
	}
	if f.Verdict == Culprit || attack >= attackNeeded {
		s.earlier[o.stage] = append(s.earlier[o.stage], best.set)
	}
	return f, whole
}

// versionSpecific reports whether a range fails far more than the rest of its crate, whose users are the closest controls there are.
func versionSpecific(bad, others tally) bool {
	share := bad.expected / (bad.expected + others.expected)
	failures := bad.failed + others.failed
	return others.exposed > 0 && surprise(bad.failed, failures, share*float64(failures)) >= 7 &&
		float64(bad.failed)/bad.expected >= 3*(float64(others.failed)+0.5)/(others.expected+0.5)
}

// localScore weighs a hypothesis against the worst-hit neighbourhood of its users: those
// of another crate that most of them have. A topic's crates fail together without any being the cause.
func (s *search) localScore(sample *sample, best *hypothesis) float64 {
	inCases := map[int32]int{}
	for _, u := range sample.cases {
		if best.set.has(u.lineage) {
			for _, id := range u.packages {
				inCases[s.crateOf[id]]++
			}
		}
	}
	const leastNeighbours = 20
	excess := 1.0
	for crate, n := range inCases {
		if 2*n < best.failed {
			continue
		}
		if t := sample.tally(sample.users(s.versions[crate]).andNot(best.set)); t.exposed >= leastNeighbours {
			excess = max(excess, Wilson(t.failed, t.exposed, 0.68).Low*float64(t.exposed)/t.expected)
		}
	}
	rate := min(excess*best.expected/float64(best.exposed), 0.99)
	score := logMarginal(best.failed, best.exposed) - logChance(best.failed, best.exposed-best.failed, rate)
	for _, versions := range best.ranges {
		score += sample.rangePrior(versions)
	}
	return score
}

// shadowed finds a package that only travels with an earlier culprit, and has the failures in which the cache hid that one.
func (s *search) shadowed(o *outbreak, h *hypothesis) bool {
	projects := s.arenas[o.stage].active.count()
	return slices.ContainsFunc(s.earlier[o.stage], func(users bitset) bool {
		shared := users.shared(h.set)
		return shared >= 2 && shared*projects >= 3*users.count()*h.exposed && 5*shared >= h.exposed
	})
}

// weighRivals names what cannot be told from the best hypothesis and what can, and returns the best's share of the belief.
func (s *search) weighRivals(f *Finding, sample *sample, ranked []*hypothesis) float64 {
	best := ranked[0]
	twins := map[[2]int32]bool{}
	same := func(a, b []int32) bool {
		key := [2]int32{a[0], b[0]}
		if _, known := twins[key]; !known {
			twins[key] = s.crateOf[a[0]] == s.crateOf[b[0]] || s.inLockstep(a[0], b[0])
		}
		return twins[key]
	}
	total, own := math.Inf(-1), math.Inf(-1)
	for _, h := range ranked {
		total = logAdd(total, h.score)
		agrees := h.score > best.score-farBehind && !slices.ContainsFunc(best.ranges, func(ours []int32) bool {
			return !slices.ContainsFunc(h.ranges, func(theirs []int32) bool { return same(ours, theirs) })
		})
		if agrees {
			own = logAdd(own, h.score)
		}
		for _, versions := range h.ranges {
			switch {
			case slices.ContainsFunc(best.ranges, func(ours []int32) bool { return s.crateOf[ours[0]] == s.crateOf[versions[0]] }):
			case agrees && same(best.ranges[0], versions) || !agrees && h.score > best.score-closeBehind:
				f.InseparableFrom = append(f.InseparableFrom, s.Packages[versions[0]].Name)
			case !agrees && len(h.ranges) == 1 && len(f.RuledOut) < rivalsShown:
				f.RuledOut = append(f.RuledOut, Rival{s.rangeOf(versions), whyNot(sample, best, h, f.Crate)})
			}
		}
	}
	return math.Exp(own - total)
}

func whyNot(sample *sample, best, rival *hypothesis, name string) string {
	if alone := sample.tally(rival.set.andNot(best.set)); alone.exposed > 0 && rival.failed >= best.failed {
		return fmt.Sprintf("of its %d projects without %s, %d fail", alone.exposed, name, alone.failed)
	}
	return fmt.Sprintf("%d of the failing projects have %s and not this", best.set.andNot(rival.set).shared(sample.isCase), name)
}

// claim gives a finding the runs that have its versions, and sets those aside: all of the outbreak's, when it explains the whole.
func (s *search) claim(f *Finding, o *outbreak, best *hypothesis, whole bool) {
	signatures := map[string]int{}
	seen := make([][]int32, len(best.ranges))
	for _, index := range o.runs {
		u := &s.units[s.unitOf[index]]
		exposed := !slices.ContainsFunc(best.ranges, func(versions []int32) bool { return !slices.ContainsFunc(versions, u.has) })
		if exposed && !s.explained[index] {
			f.Runs = append(f.Runs, index)
			signature := s.Runs[index].Failure.Signature
			if signatures[signature]++; signatures[signature] > signatures[f.Signature] {
				f.Signature = signature
			}
			for i, versions := range best.ranges {
				for _, id := range versions {
					if u.has(id) && !slices.Contains(seen[i], id) {
						seen[i] = append(seen[i], id)
					}
				}
			}
		}
		s.explained[index] = s.explained[index] || exposed || whole || best.set.has(u.lineage)
	}
	// A version between two that fail is in the range; one beyond them is not accused.
	between := func(seen []int32) []int32 {
		slices.SortFunc(seen, func(a, b int32) int { return cmp.Compare(s.position[a], s.position[b]) })
		return slices.Clone(s.versions[s.crateOf[seen[0]]][s.position[seen[0]] : s.position[seen[len(seen)-1]]+1])
	}
	if f.packages = between(seen[0]); len(seen) > 1 {
		f.company = between(seen[1])
		f.With = []Range{s.rangeOf(f.company)}
	}
}
