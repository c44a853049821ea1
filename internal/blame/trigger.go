package blame

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// A package that fails for some projects and builds for others may be broken by one of its own
// dependencies. Each range of each candidate is weighed against "it fails at one rate, whatever is under it".
const (
	strayRate     = 0.01 // of failures without the trigger
	triggerOdds   = 1.2  // in log odds, past which the victim is not accused
	triggerShare  = 0.5  // of the belief in some trigger, that must fall on one for a verdict
	orderMistakes = 0.05 // a dependency rebuilt with other features is printed after its dependent
	mostObserved  = 400  // projects on each side

	// A fault of the package's own that some projects escape goes with features, and so with a
	// middling share of them: as if so many had failed and so many passed beforehand.
	middling = 8
	// A lockfile's age is a weak guide to a version that the cache hid, and gets this weight.
	ageWeight = 0.25
	// A version with this many users is hidden about half the time.
	halfHidden = 30
)

// strikeRates are how often a trigger breaks its victim, with how likely each is beforehand. Most always do.
var strikeRates = []struct{ rate, prior float64 }{{0.99, 0.55}, {0.85, 0.1}, {0.7, 0.1}, {0.55, 0.1}, {0.4, 0.1}, {0.2, 0.05}}

// observation is one project's experience of the failing package, from a few of its units.
type observation struct {
	units  []*unit
	failed bool
}

func (c *corpus) observe(b *breakage, works []int32) (all []*observation, failures int) {
	const mostUnits = 8
	for i, units := range [][]int32{c.unitsOf(b.runs), works} {
		byLineage := map[int32]*observation{}
		for _, index := range units {
			u := &c.units[index]
			if byLineage[u.lineage] == nil && len(byLineage) < mostObserved {
				byLineage[u.lineage] = &observation{failed: i == 0}
				all = append(all, byLineage[u.lineage])
			}
			if o := byLineage[u.lineage]; o != nil && len(o.units) < mostUnits {
				o.units = append(o.units, u)
			}
		}
		if i == 0 {
			failures = len(all)
		}
	}
	return all, failures
}

func (c *corpus) unitsOf(runs []int32) []int32 {
	units := make([]int32, len(runs))
	for i, index := range runs {
		units[i] = c.unitOf[index]
	}
	return sortedSet(units)
}

// suspect is a crate as the trigger: the range that fits best, and the evidence over all its ranges.
type suspect struct {
	packages []int32
	logOdds  float64
	counts   Comparison
}

// searchTrigger returns the finding on the likeliest trigger, if a trigger is likelier than none.
func (c *corpus) searchTrigger(b *breakage, works []int32, victim *Finding) *Finding {
	observed, failures := c.observe(b, works)
	if failures < buildVotes {
		return nil
	}
	candidates := c.beneath(b)
	ownFault := logMarginal(failures+middling, len(observed)+2*middling) - logMarginal(middling, 2*middling)
	var suspects []suspect
	var weights []float64
	for crate, weight := range candidates {
		if len(c.versions[crate]) > 1 {
			s := c.weighTrigger(crate, observed, failures)
			s.logOdds += math.Log(weight) - ownFault
			suspects, weights = append(suspects, s), append(weights, weight)
		}
	}
	suspects = slices.DeleteFunc(suspects, func(s suspect) bool { return s.packages == nil })
	if len(suspects) == 0 {
		return nil
	}
	slices.SortFunc(suspects, func(a, b suspect) int {
		return cmp.Or(cmp.Compare(b.logOdds, a.logOdds), c.comparePackages(a.packages[0], b.packages[0]))
	})
	slices.Sort(weights)
	totalWeight, total, own := 0.0, math.Inf(-1), math.Inf(-1)
	for _, weight := range weights {
		totalWeight += weight
	}
	best := suspects[0]
	f := &Finding{Crate: c.Packages[best.packages[0]].Name, Verdict: Correlated, Basis: BreaksAnother, Runs: b.runs, packages: best.packages, Comparison: best.counts}
	for i, s := range suspects {
		total = logAdd(total, s.logOdds)
		switch twin := i > 0 && s.logOdds > best.logOdds-farBehind && c.inLockstep(best.packages[0], s.packages[0]); {
		case i == 0:
			own = s.logOdds
		case twin:
			own = logAdd(own, s.logOdds)
			fallthrough
		case s.logOdds > best.logOdds-closeBehind:
			f.InseparableFrom = append(f.InseparableFrom, c.Packages[s.packages[0]].Name)
		case len(f.RuledOut) < rivalsShown:
			f.RuledOut = append(f.RuledOut, s.asRival(c))
		}
	}
	odds := total - math.Log(totalWeight)
	switch {
	case odds < triggerOdds:
		victim.RuledOut = append(victim.RuledOut, best.asRival(c))
		return nil
	case math.Exp(own-total) >= triggerShare && best.counts.Failed >= buildVotes:
		f.Verdict = Culprit
	default:
		f.Missing = "other dependencies of " + victim.Crate + " fit the failures about as well"
	}
	return f
}

func (s suspect) asRival(c *corpus) Rival {
	n := s.counts
	return Rival{c.rangeOf(s.packages), fmt.Sprintf("as a trigger: %d of %d projects fail with it, and %d of %d with its other versions",
		n.Failed, n.Exposed, n.OtherVersionsFailed, n.OtherVersions)}
}

// weighTrigger averages the chance of the observations over a crate's ranges. Where the cache hid
// the crate, its version is taken to be distributed as in other lockfiles of that age.
func (c *corpus) weighTrigger(crate int32, observed []*observation, failed int) suspect {
	versions := c.versions[crate]
	shown := make([][2]int, len(versions)+1) // running totals of passes and failures
	var hidden [ageBins][2]int
	for _, o := range observed {
		outcome := compareBool(o.failed, false)
		if at := slices.IndexFunc(o.units, func(u *unit) bool { return c.newestIn(u, crate) >= 0 }); at >= 0 {
			shown[c.newestIn(o.units[at], crate)+1][outcome]++
		} else {
			hidden[o.units[0].age][outcome]++
		}
	}
	var ends []int // the versions at which a range may begin or end
	for i := range versions {
		if shown[i+1][0]+shown[i+1][1] > 0 || i == 0 || i == len(versions)-1 {
			ends = append(ends, i)
		}
		shown[i+1][0], shown[i+1][1] = shown[i+1][0]+shown[i][0], shown[i+1][1]+shown[i][1]
	}
	overall := (float64(failed) + 0.5) / float64(len(observed)+1)
	byAge, all := c.versionsByAge(crate), shown[len(versions)]
	s, likeliest, priors := suspect{logOdds: math.Inf(-1)}, math.Inf(-1), 0.0
	for i, from := range ends {
		for _, to := range ends[i:] {
			if from == 0 && to == len(versions)-1 {
				continue // that is no trigger, but the victim itself
			}
			prior := 1.0
			if to == len(versions)-1 { // a change that breaks a dependent is seldom taken back
				prior = float64(len(ends))
			}
			priors += prior
			passes, failures := shown[to+1][0]-shown[from][0], shown[to+1][1]-shown[from][1]
			chance := math.Inf(-1)
			for _, strike := range strikeRates {
				sum := math.Log(strike.prior*prior) + logChance(failures, passes, strike.rate) + logChance(all[1]-failures, all[0]-passes, strayRate)
				for age, n := range hidden {
					share := ageWeight*(byAge[age][to+1]-byAge[age][from]) + (1-ageWeight)*overall
					sum += logChance(n[1], n[0], share*strike.rate+(1-share)*strayRate)
				}
				chance = logAdd(chance, sum)
			}
			if s.logOdds = logAdd(s.logOdds, chance); chance > likeliest && failures > 0 {
				likeliest, s.packages = chance, nil
				for at := from; at <= to; at++ {
					if shown[at+1][1] > shown[at][1] {
						s.packages = append(s.packages, versions[at])
					}
				}
				s.counts = Comparison{Failed: failures, Exposed: failures + passes,
					OtherVersionsFailed: all[1] - failures, OtherVersions: all[0] + all[1] - failures - passes}
			}
		}
	}
	s.logOdds -= math.Log(priors)
	return s
}

func logChance(hits, misses int, rate float64) float64 {
	return xLogY(float64(hits), rate) + xLogY(float64(misses), 1-rate)
}

// newestIn returns the position of the newest version of a crate that a unit has, or -1.
func (c *corpus) newestIn(u *unit, crate int32) int {
	newest := int32(-1)
	for _, id := range u.packages {
		if c.crateOf[id] == crate {
			newest = max(newest, c.position[id])
		}
	}
	return int(newest)
}
