package blame

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"depgraph/internal/rungraph"
)

// A package that fails for some projects and builds for others may be broken by one of its own
// dependencies. Each range of each candidate is weighed against "it fails at one rate, whatever is under it".
var (
	strayRate     = 0.01          // of failures without the trigger
	triggerOdds   = math.Log(10)  // for a verdict on a trigger
	doubtOdds     = math.Log(1.5) // past which the victim is not accused
	orderMistakes = 0.05
	mostObserved  = 400
)

// strikeRates are how often a trigger breaks its victim, with how likely each is beforehand. Most always do.
var strikeRates = []struct{ rate, prior float64 }{{0.99, 0.55}, {0.85, 0.1}, {0.7, 0.1}, {0.55, 0.1}, {0.4, 0.1}, {0.2, 0.05}}

// observation is one project's experience of the failing package.
type observation struct {
	*unit
	failed bool
}

func (c *corpus) observe(b *breakage, works []int32) (all []observation, failures int) {
	type key struct {
		lineage int32
		failed  bool
	}
	seen := map[key]bool{}
	add := func(u *unit, failed bool) {
		if !seen[key{u.lineage, failed}] {
			seen[key{u.lineage, failed}], all = true, append(all, observation{u, failed})
		}
	}
	for _, index := range b.runs {
		add(&c.units[c.unitOf[index]], true)
	}
	all = all[:min(len(all), mostObserved)]
	failures = len(all)
	for _, u := range works {
		add(&c.units[u], false)
	}
	return all[:min(len(all), failures+mostObserved)], failures
}

// beneath returns the crates that the failing package may depend on, each with a weight: by the
// edges where they are known, and else those built with it that are never printed after it.
func (c *corpus) beneath(b *breakage, observed []observation) map[int32]float64 {
	crates := map[int32]float64{}
	reached := map[int32]bool{}
	for level, weight := b.packages, 1.0; len(level) > 0; weight /= 8 {
		var next []int32
		for _, id := range level {
			for _, dep := range c.Needs(id) {
				if !reached[dep] {
					reached[dep], next = true, append(next, dep)
					crates[c.crateOf[dep]] = max(crates[c.crateOf[dep]], weight)
				}
			}
		}
		level = next
	}
	if len(crates) == 0 {
		crates = c.printedBefore(c.crateOf[b.Package], observed)
	}
	delete(crates, c.crateOf[b.Package])
	return crates
}

func (c *corpus) printedBefore(victim int32, observed []observation) map[int32]float64 {
	before, after, with := map[int32]float64{}, map[int32]float64{}, map[int32]float64{}
	for _, o := range observed {
		for _, id := range o.packages {
			with[c.crateOf[id]]++
		}
		for _, index := range o.runs {
			uses := c.Runs[index].Uses
			at := slices.IndexFunc(uses, func(u rungraph.Use) bool {
				return c.crateOf[u.Package()] == victim && u.Phases()&rungraph.Compiled != 0
			})
			for i, u := range uses {
				if at < 0 || u.Phases()&rungraph.Compiled == 0 {
					break
				} else if i < at {
					before[c.crateOf[u.Package()]]++
				} else {
					after[c.crateOf[u.Package()]]++
				}
			}
		}
	}
	crates := map[int32]float64{}
	for crate, count := range before {
		if after[crate] <= orderMistakes*count {
			// A true dependency is there every time, though the cache may hide it.
			share := with[crate] / float64(len(observed))
			crates[crate] = share * share
		}
	}
	return crates
}

// suspect is a crate as the trigger: the range that fits best, and the evidence over all its ranges.
type suspect struct {
	packages []int32
	logOdds  float64
	counts   Comparison
}

// searchTrigger returns the finding on the likeliest trigger, if there is one, and whether the victim's guilt is in doubt.
func (c *corpus) searchTrigger(b *breakage, works []int32, victim *Finding) (_ *Finding, doubt bool) {
	observed, failures := c.observe(b, works)
	if failures < buildVotes {
		return nil, false
	}
	candidates := c.beneath(b, observed)
	var suspects []suspect
	var weights []float64
	for crate, weight := range candidates {
		if len(c.versions[crate]) > 1 {
			s := c.weighTrigger(crate, observed)
			s.logOdds += math.Log(weight) - logMarginal(failures, len(observed))
			suspects, weights = append(suspects, s), append(weights, weight)
		}
	}
	suspects = slices.DeleteFunc(suspects, func(s suspect) bool { return s.packages == nil })
	if len(suspects) == 0 {
		return nil, false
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
	debugf("trigger %s fails %d/%d odds %.1f best %s share %.2f %+v", victim.Crate, failures, len(observed), odds, f.Crate, math.Exp(own-total), best.counts)
	switch {
	case odds < doubtOdds:
		victim.RuledOut = append(victim.RuledOut, best.asRival(c))
		return nil, false
	case odds < triggerOdds:
		return nil, true
	case math.Exp(own-total) >= shareNeeded && best.counts.Failed >= buildVotes:
		f.Verdict = Culprit
	default:
		f.Missing = "other dependencies of " + victim.Crate + " fit the failures about as well"
	}
	return f, true
}

func (s suspect) asRival(c *corpus) Rival {
	n := s.counts
	return Rival{c.rangeOf(s.packages), fmt.Sprintf("as a trigger: %d of %d projects fail with it, and %d of %d with its other versions",
		n.Failed, n.Exposed, n.OtherVersionsFailed, n.OtherVersions)}
}

// weighTrigger averages the chance of the observations over a crate's ranges. Where the cache hid
// the crate, its version is taken to be distributed as in other lockfiles of that age.
func (c *corpus) weighTrigger(crate int32, observed []observation) suspect {
	versions := c.versions[crate]
	shown := make([][2]int, len(versions)+1) // running totals of passes and failures
	var hidden [ageBins][2]int
	for _, o := range observed {
		outcome := compareBool(o.failed, false)
		if at := c.newestIn(o.unit, crate); at >= 0 {
			shown[at+1][outcome]++
		} else {
			hidden[o.age][outcome]++
		}
	}
	var ends []int // the versions at which a range may begin or end
	for i := range versions {
		if shown[i+1][0]+shown[i+1][1] > 0 || i == 0 || i == len(versions)-1 {
			ends = append(ends, i)
		}
		shown[i+1][0], shown[i+1][1] = shown[i+1][0]+shown[i][0], shown[i+1][1]+shown[i][1]
	}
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
					share := byAge[age][to+1] - byAge[age][from]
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

// versionsByAge returns, for each age of lockfile, the running share of a crate's users over its versions.
func (c *corpus) versionsByAge(crate int32) *[ageBins][]float64 {
	if known := c.byAge[crate]; known != nil {
		return known
	}
	versions := c.versions[crate]
	counts := make([][ageBins]float64, len(versions))
	for i, id := range versions {
		for _, u := range c.users.Row(id) {
			counts[i][c.units[u].age]++
		}
	}
	var shares [ageBins][]float64
	for age := range shares {
		running := make([]float64, len(versions)+1)
		for i := range versions {
			weight := 0.5 / float64(len(versions))
			for other, count := range counts[i] { // neighbouring ages fill in for a rare crate
				weight += count * math.Pow(0.25, math.Abs(float64(other-age)))
			}
			running[i+1] = running[i] + weight
		}
		for i := range running {
			running[i] /= running[len(versions)]
		}
		shares[age] = running
	}
	if c.byAge == nil {
		c.byAge = map[int32]*[ageBins][]float64{}
	}
	c.byAge[crate] = &shares
	return &shares
}

// inLockstep reports whether two packages' crates are released together: where both are seen, they have the same version.
func (c *corpus) inLockstep(a, b int32) bool {
	const mostUnits = 200
	together, same, ownUsers, versions := 0, 0, 0, 0
	for _, id := range c.versions[c.crateOf[a]] {
		users, before := c.users.Row(id), same
		for _, u := range users[:min(len(users), mostUnits)] {
			ownUsers++
			if at := c.newestIn(&c.units[u], c.crateOf[b]); at >= 0 {
				if together++; c.Packages[c.versions[c.crateOf[b]][at]].Version == c.Packages[id].Version {
					same++
				}
			}
		}
		versions += min(same-before, 1)
	}
	return versions >= 2 && 20*same >= 19*together && 4*together >= ownUsers
}
