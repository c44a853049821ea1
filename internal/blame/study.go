package blame

import (
	"math"

	"github.com/bits-and-blooms/bitset"
	"gonum.org/v1/gonum/floats"
)

// study is a case-control study of one group of failures. It holds the null hypothesis:
// that each failing project has a fault of its own, which strikes some share of its units.
type study struct {
	*corpus
	*controls
	incidents  []incident // the cases, in order of project
	incidentOf map[unitID]int
	failed     *bitset.BitSet // by unit; it says "no" faster than the map
	// innocentPrior is the prior that a crate only marks projects which fail in this way, at each penetrance.
	innocentPrior func(penetrance) float64
	// mayBeMisuse is set where every case is known to use the crate at fault, if there is one.
	mayBeMisuse bool
	inMacro     bool // every case's error is in the code that one macro wrote
}

// ownRates are the shares of a project's units that its own fault may strike, from a flaky test to a lasting break.
// How common each is, is learnt from the failures.
var ownRates = [...]float64{0.04, 0.25, 0.55, 0.9}

// ownMixture has a number for each of ownRates.
type ownMixture = [len(ownRates)]float64

// incident is the units of one project that fail in the same words.
type incident struct {
	project projectID
	units   []unitID
	runs    []runIndex

	// The rest is under the null hypothesis.
	ownRate  ownMixture // the posterior of each rate for its fault
	logOwn   float64    // the log probability that the project has such a fault, and that just these units show it
	baseRate float64    // the probability that a project like it has such a fault at all
}

// newStudy takes failed runs in the order of their units.
func (c *corpus) newStudy(key controlKey, runs []runIndex) *study {
	s := &study{
		corpus:        c,
		controls:      c.controlsFor(key),
		incidentOf:    map[unitID]int{},
		failed:        bitset.New(uint(len(c.units))),
		innocentPrior: func(p penetrance) float64 { return c.limits.farFetched * p.ofConfounder },
	}
	type incidentKey struct {
		project   projectID
		signature string
	}
	numbers := map[incidentKey]int{}
	for _, r := range runs {
		u := c.unitOf[r]
		if !s.failed.Test(uint(u)) {
			k := incidentKey{project: c.projectOf[u], signature: c.Failure(r).Signature}
			if _, known := numbers[k]; !known {
				numbers[k] = len(s.incidents)
				s.incidents = append(s.incidents, incident{project: k.project})
			}
			s.failed.Set(uint(u))
			s.incidentOf[u] = numbers[k]
			s.incidents[numbers[k]].units = append(s.incidents[numbers[k]].units, u)
		}
		in := &s.incidents[s.incidentOf[u]]
		in.runs = append(in.runs, r)
	}
	s.fitNull()
	return s
}

// allowForMisuse is for failures inside a crate's own code, which also come of using it wrongly.
// Misuse comes with any version and strikes few users, while a fault keeps to some versions or strikes many.
func (s *study) allowForMisuse(prior func(penetrance) float64) {
	s.innocentPrior = prior
	s.mayBeMisuse = true
}

func (s *study) isCase(u unitID) bool    { return s.failed.Test(uint(u)) }
func (s *study) isControl(u unitID) bool { return s.passes.Test(uint(u)) && !s.isCase(u) }

// fitNull estimates how common own faults of this kind are: by their rate, and by the size and age of the unit.
func (s *study) fitNull() {
	logLikelihoods := make([]ownMixture, len(s.incidents))
	for i, in := range s.incidents {
		p := s.projects[in.project]
		passed := int(s.passes.OnesBetween(uint(p.first), uint(p.end)))
		for j, rate := range ownRates {
			logLikelihoods[i][j] = logBernoulli(len(in.units), passed, rate)
		}
	}
	prevalence := s.fitMixture(logLikelihoods)
	risks := s.relativeRisks(prevalence)
	for i := range s.incidents {
		in := &s.incidents[i]
		risk := risks[s.units[in.units[0]].stratum]
		in.ownRate, in.logOwn = mixturePosterior(prevalence, logLikelihoods[i])
		in.logOwn += math.Log(risk)
		in.baseRate = risk * floats.Sum(prevalence[:])
	}
}

// fitMixture returns the share of projects with an own fault of each rate, by expectation-maximisation.
func (s *study) fitMixture(logLikelihoods []ownMixture) (prevalence ownMixture) {
	const rounds = 4
	var atRisk ownMixture
	for _, stratum := range s.atRisk {
		floats.Add(atRisk[:], stratum[:])
	}
	pooled := float64(len(s.incidents)) / max(floats.Sum(atRisk[:]), 1)
	floats.AddConst(pooled, prevalence[:])
	for range rounds {
		var counts ownMixture
		for _, logLikelihood := range logLikelihoods {
			posterior, _ := mixturePosterior(prevalence, logLikelihood)
			floats.Add(counts[:], posterior[:])
		}
		for j := range prevalence { // as if one more incident of each rate had been seen
			prevalence[j] = (counts[j] + 1) / (atRisk[j] + 1/pooled)
		}
	}
	return prevalence
}

// mixturePosterior returns the posterior of each component, and the log of the marginal likelihood.
func mixturePosterior(prior, logLikelihood ownMixture) (posterior ownMixture, logMarginal float64) {
	for j := range posterior {
		posterior[j] = math.Log(prior[j]) + logLikelihood[j]
	}
	logMarginal = floats.LogSumExp(posterior[:])
	for j := range posterior {
		posterior[j] = math.Exp(posterior[j] - logMarginal)
	}
	return posterior, logMarginal
}

// relativeRisks returns how much commoner the incidents are in each stratum than overall. Each is shrunk
// toward 1, so that a small stratum cannot explain its own cases away.
func (s *study) relativeRisks(prevalence ownMixture) (risks [strata]float64) {
	for _, in := range s.incidents {
		risks[s.units[in.units[0]].stratum]++
	}
	for stratum, observed := range risks {
		expected := floats.Dot(prevalence[:], s.atRisk[stratum][:])
		risks[stratum] = (observed + s.limits.pseudoCount) / (expected + s.limits.pseudoCount)
	}
	return risks
}

// projectsAmong returns the projects that probably were exposed and reached the stage.
func (s *study) projectsAmong(units []exposed) *projectCount {
	projects := &projectCount{}
	for _, e := range units {
		if e.probability >= likely && (s.isCase(e.unit) || s.isControl(e.unit)) {
			projects.add(s.projectOf[e.unit], s.isCase(e.unit))
		}
	}
	return projects
}
