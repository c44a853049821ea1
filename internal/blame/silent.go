package blame

import (
	"cmp"
	"math"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
)

const (
	leadOdds     = 1    // in log odds, after allowing for every range and outbreak tried
	shareNeeded  = 0.8  // of the belief in some cause, that must fall on this one
	pairShare    = 0.5  // likewise, for the partner of a pair to be named
	closeBehind  = 2    // in log odds: a rival within this is inseparable
	farBehind    = 12   // and one beyond this is not looked at
	attackNeeded = 0.25 // of a package's users, that must fail
	attackIfMost = 0.12 // when it is in three quarters of the failures with one text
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
		if o.grain != sameKind { // there is one of those for each kind, however many logs there are
			s.outbreaks[o.grain]++
		}
		if s.arenas[o.stage] == nil {
			s.arenas[o.stage] = c.newArena(o.stage)
		}
	}
	var first errgroup.Group // nothing is explained yet, so these only read
	first.SetLimit(runtime.GOMAXPROCS(0))
	for i, o := range queue {
		first.Go(func() error {
			if _, ranked := s.weigh(o); ranked == nil {
				queue[i] = nil
			}
			return nil
		})
	}
	_ = first.Wait() // none fails
	queue = slices.DeleteFunc(queue, func(o *outbreak) bool { return o == nil })
	for len(queue) > 0 {
		slices.SortStableFunc(queue, compareOutbreaks)
		o := queue[0]
		sample, ranked := s.weigh(o)
		switch {
		case ranked == nil:
			queue = queue[1:]
		case len(queue) > 1 && compareOutbreaks(o, queue[1]) > 0: // some of it has been explained meanwhile
		default:
			if f := s.conclude(o, sample, ranked); f != nil {
				findings = append(findings, f)
			}
			if o.whole {
				queue = queue[1:]
			}
		}
	}
	return findings
}

// compareOutbreaks puts first those of one text and one cause, whose cases would only blur a coarser one.
func compareOutbreaks(a, b *outbreak) int {
	return cmp.Or(compareBool(b.whole, a.whole), cmp.Compare(b.score, a.score))
}

// weigh ranks an outbreak's explanations, and returns none unless the best stands out from all that was tried.
func (s *search) weigh(o *outbreak) (*sample, []*hypothesis) {
	sample := s.arenas[o.stage].sample(o, s.explained)
	if len(sample.cases) < leastVotes {
		return nil, nil
	}
	ranked := sample.hypotheses(!o.environment)
	if len(ranked) == 0 {
		return nil, nil
	}
	total := math.Inf(-1)
	for _, h := range ranked {
		total = logAdd(total, h.score)
	}
	best := ranked[0]
	o.whole = o.grain == sameText && 2*best.failed >= len(sample.cases)
	if o.score = total - math.Log(float64(max(s.outbreaks[o.grain], 1))); o.score < leadOdds || best.failed < leastVotes || float64(best.failed) < 2*best.expected {
		return nil, nil
	}
	return sample, ranked
}

// claim gives a finding the runs that have its versions, and sets those aside: all of the outbreak's, when it explains the whole.
func (s *search) claim(f *Finding, o *outbreak, best *hypothesis) {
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
		s.explained[index] = s.explained[index] || exposed || o.whole || best.set.has(u.lineage)
	}
	// A version between two that fail is in the range; one beyond them is not accused.
	between := func(seen []int32) []int32 {
		slices.SortFunc(seen, func(a, b int32) int { return cmp.Compare(s.position[a], s.position[b]) })
		return slices.Clone(s.versions[s.crateOf[seen[0]]][s.position[seen[0]] : s.position[seen[len(seen)-1]]+1])
	}
	if len(f.Runs) == 0 {
		return
	}
	if f.packages = between(seen[0]); len(seen) > 1 {
		f.company = between(seen[1])
		f.With = []Range{s.rangeOf(f.company)}
	}
}
