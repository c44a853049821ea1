package blame

import (
	"cmp"
	"math"
	"slices"

	"github.com/bits-and-blooms/bitset"

	"depgraph/internal/run"
	"depgraph/query/answer"
)

// unnamedSearch finds the faults that no log names. It takes the group of failures with the best hypothesis,
// sets aside the failures which that explains, and goes on until nothing is left to explain.
type unnamedSearch struct {
	*corpus
	explained *bitset.BitSet  // by run
	samples   map[int]*corpus // by stride
	logPriors [grains]float64 // that a group has a fault behind it, in a given crate of unit weight
}

// scoredGroup is a group of failures with its hypotheses.
type scoredGroup struct {
	*group
	posterior posterior // whose study may be of a sample
	logOdds   float64   // of any of them being the fault
}

func (c *corpus) newUnnamedSearch(groups []*group) *unnamedSearch {
	s := &unnamedSearch{corpus: c, explained: bitset.New(uint(c.RunCount())), samples: map[int]*corpus{}}
	var tested [grains]float64
	for _, g := range groups {
		tested[g.grain]++
	}
	totalWeight := c.totalWeight()
	for grain, count := range tested {
		s.logPriors[grain] = math.Log(min(c.limits.expectedFaults/count, 1) / totalWeight)
	}
	return s
}

func (c *corpus) unnamedFindings() []*finding {
	groups := c.groups()
	s := c.newUnnamedSearch(groups)
	var queue []*scoredGroup
	enqueue := func(g *group) {
		if scored := s.score(g); scored != nil {
			queue = append(queue, scored)
		}
	}
	for _, g := range groups {
		enqueue(g)
	}
	var findings []*finding
	for len(queue) > 0 {
		slices.SortStableFunc(queue, func(a, b *scoredGroup) int { return cmp.Compare(b.logOdds, a.logOdds) })
		best := queue[0]
		queue = queue[1:]
		if slices.ContainsFunc(best.runs, s.isExplained) {
			enqueue(best.group)
		} else if f := s.conclude(best); f != nil {
			findings = append(findings, f)
			enqueue(best.group)
		}
	}
	return findings
}

func (s *unnamedSearch) isExplained(r runIndex) bool { return s.explained.Test(uint(r)) }

// score weighs the hypotheses on what is left of a group. It returns nil unless some fault is likelier than none.
func (s *unnamedSearch) score(g *group) *scoredGroup {
	g.runs = slices.DeleteFunc(g.runs, s.isExplained)
	projects := s.countProjects(g.runs)
	if projects < s.limits.minProjects {
		return nil
	}
	if scored := s.scoreInSample(g, projects); scored != nil {
		return scored
	}
	return s.weighGroup(g, s.studyOf(g.symptom, g.runs))
}

// studyOf sets up the study of some failures, with the innocent explanation that their symptom allows.
func (c *corpus) studyOf(what symptom, runs []runIndex) *study {
	study := c.newStudy(what.controlKey, runs)
	study.inMacro = c.areInOneMacro(runs)
	switch {
	case what.toolchains != anyToolchain: // the same code passes elsewhere, so neither its kind nor a mistake explains it
	case study.inMacro:
		study.allowForMisuse(ofTypo)
	case what.stage == running:
		study.innocentPrior = ofConfounder
	}
	return study
}

func (s *unnamedSearch) weighGroup(g *group, study *study) *scoredGroup {
	logPrior := s.logPriors[g.grain]
	ranked := study.singles(study.shortlist(study.screens(study.everyone(), 2, anyLine), logPrior, s.limits.maxCandidates))
	if len(ranked) == 0 || ranked[0].fault+logPrior < -s.limits.screenMargin {
		return nil
	}
	ranked = append(ranked, study.hiddenBelow(ranked)...)
	rank(ranked)
	if !g.environment {
		ranked = append(ranked, study.pairs(ranked, logPrior)...)
		rank(ranked)
	}
	logOdds := impossible
	for i := range ranked {
		ranked[i].multiply(logPrior)
		logOdds = logAdd(logOdds, ranked[i].fault)
	}
	if logOdds < 0 {
		return nil
	}
	study.temper(ranked)
	return &scoredGroup{group: g, posterior: study.newPosterior(ranked), logOdds: logOdds}
}

func (c *corpus) areInOneMacro(runs []runIndex) bool {
	macro := c.Failure(runs[0]).Macro
	return macro != "" && !slices.ContainsFunc(runs, func(r runIndex) bool { return c.Failure(r).Macro != macro })
}

func (c *corpus) shareSignature(runs []runIndex) bool {
	return !slices.ContainsFunc(runs, func(r runIndex) bool { return c.Failure(r).Signature != c.Failure(runs[0]).Signature })
}

func (s *study) exposureOf(h hypothesis) []exposed {
	return s.exposedToAll(nil, h.ranges, h.assumption)
}

// exposureOfCases is exposureOf with the hottest cache. Failing in a hypothesis's way is a sign
// of having had its versions, even where most logs seem to hide nothing.
func (s *study) exposureOfCases(h hypothesis) []exposed {
	h.assumption.warmth = s.limits.hot
	return s.exposureOf(h)
}

// conclude makes a finding of a group's best hypothesis, and sets aside the failures that it accounts for.
func (s *unnamedSearch) conclude(g *scoredGroup) *finding {
	p, whole := g.posterior, g.posterior.study
	if whole.corpus != s.corpus {
		whole = s.studyOf(g.symptom, g.runs)
	}
	best := p.best()
	f := whole.accuse(best)
	if f.projects < s.limits.minProjectsNamed {
		return nil
	}
	s.setAside(whole, g.grain, best)
	f.ErrorsDiffer = g.grain == sameKind && !s.shareSignature(f.runs)
	if g.environment {
		f.cause = run.InEnvironment
	}
	f.weighed = &probabilities{fault: p.ofFaultIn(best.ranges...), null: p.ofNull(), confounder: p.ofConfounding()}
	f.WithOneOf = p.possiblePartners(best)
	var ruledOut []hypothesis
	f.InseparableFrom, ruledOut = p.alternatives(best)
	f.RuledOut = whole.rivals(whole.exposureOf(best), ruledOut, whole.exposureOf)
	return f
}

// accuse returns a finding on a hypothesis, with the failures of the units that may well have had its versions.
func (s *study) accuse(h hypothesis) *finding {
	f := newFinding(answer.Statistics, h.ranges[0].crate, s.stage)
	f.nearOnly = h.assumption.nearOnly
	units := s.exposureOfCases(h)
	for _, in := range s.incidents {
		f.alike = append(f.alike, in.runs...)
		for _, r := range in.runs {
			if probabilityOf(units, s.unitOf[r]) >= s.limits.minClaimExposure {
				f.runs = append(f.runs, r)
			}
		}
	}
	f.packages = s.shownIn(f.runs, h.ranges[0])
	if len(h.ranges) > 1 {
		f.partners = s.shownIn(f.runs, h.ranges[1])
		f.With = []string{s.crates[h.ranges[1].crate].name}
	}
	f.projects = s.countProjects(f.runs)
	f.Comparison.OthersFailed = s.countProjects(f.alike) - f.projects
	f.Comparison.Others = s.reached
	f.Comparison.Expected = s.expectedAmong(f.packages)
	return f
}

// shownIn returns the versions in a range that some runs show.
func (c *corpus) shownIn(runs []runIndex, r versionRange) []packageID {
	units := c.unitsOf(runs)
	return slices.DeleteFunc(slices.Clone(c.versionsIn(r)), func(id packageID) bool {
		return !slices.ContainsFunc(units, func(u unitID) bool { return c.shows(u, id) })
	})
}

// expectedAmong is how many of the projects with some packages would fail so, going by their size and age.
func (s *study) expectedAmong(packages []packageID) float64 {
	var failed [strata]float64
	for _, in := range s.incidents {
		failed[s.units[in.units[0]].stratum]++
	}
	overall := float64(len(s.incidents)) / float64(max(s.reached, 1))
	expected, last := 0.0, projectID(-1)
	for _, u := range s.unitsWith(packages) {
		if s.projectOf[u] != last && (s.isCase(u) || s.isControl(u)) {
			last = s.projectOf[u]
			stratum, prior := s.units[u].stratum, s.limits.pseudoCount
			expected += min((failed[stratum]+prior)/(s.peers[stratum]+prior/overall), 1)
		}
	}
	return expected
}

// setAside takes out of the search every incident in which a unit may well have had the accused versions. Where those
// are most of one error, the rest of it goes too: else whatever travels with them is accused of what the cache hid.
func (s *unnamedSearch) setAside(study *study, grouped grain, h hypothesis) {
	touched := map[int]bool{}
	h.ranges = h.ranges[:1] // with or without the partner
	for _, e := range study.exposureOfCases(h) {
		if study.isCase(e.unit) && e.probability >= s.limits.minClaimExposure {
			touched[study.incidentOf[e.unit]] = true
		}
	}
	isOneError := grouped == sameText && 2*len(touched) > len(study.incidents)
	for i, in := range study.incidents {
		if touched[i] || isOneError && !s.units[in.units[0]].complete {
			for _, r := range in.runs {
				s.explained.Set(uint(r))
			}
		}
	}
}
