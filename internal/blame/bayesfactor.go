package blame

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Under a hypothesis, a fault affects some share of the exposed projects: its penetrance. In an affected project
// a unit fails if the fault strikes it or the project's own does (a noisy OR). The projects are independent.

// logLikelihoods holds, for each penetrance on the grid, the log of the likelihood ratio against the null hypothesis.
type logLikelihoods [gridSize]float64

// logBayesFactor integrates the likelihood ratios over one of the priors on the penetrance.
func (s *study) logBayesFactor(likelihoods logLikelihoods, prior func(penetrance) float64) float64 {
	for i, p := range s.limits.penetrances {
		likelihoods[i] += math.Log(prior(p))
	}
	return floats.LogSumExp(likelihoods[:])
}

func ofFault(p penetrance) float64      { return p.ofFault }
func ofBuildFault(p penetrance) float64 { return p.ofBuildFault }
func ofMisuse(p penetrance) float64     { return p.ofMisuse }
func ofTypo(p penetrance) float64       { return p.ofMisuse / 10 } // a mistake that does not compile is seldom left in
func ofConfounder(p penetrance) float64 { return p.ofConfounder }

// likelihoodRatio is how much likelier one project's outcomes are if the fault affects it than if it does not.
type likelihoodRatio struct {
	ownFault        float64 // with its incidents still its own doing
	dependencyFault float64 // with one of them due to the fault alone
}

// unaffected is the ratio of a project that the fault cannot reach.
var unaffected = likelihoodRatio{ownFault: 1}

// mixRatios averages two ratios, given the probability that the second applies.
func mixRatios(first, second likelihoodRatio, share float64) likelihoodRatio {
	return likelihoodRatio{
		ownFault:        (1-share)*first.ownFault + share*second.ownFault,
		dependencyFault: (1-share)*first.dependencyFault + share*second.dependencyFault,
	}
}

// likelihoodsOf scores a fault that can strike some units, which must be in order.
func (s *study) likelihoodsOf(units []exposed, a assumption) logLikelihoods {
	buffer := s.ratioBuffers.borrow()
	defer s.ratioBuffers.giveBack(buffer)
	cases := (*buffer)[:0]
	products := newLogProducts()
	for len(units) > 0 {
		count := 1
		for count < len(units) && s.projectOf[units[count].unit] == s.projectOf[units[0].unit] {
			count++
		}
		ratio := s.ratioOfProject(units[:count])
		if a.nearOnly && !s.units[units[0].unit].complete {
			ratio = mixRatios(unaffected, ratio, s.limits.nearShare)
		}
		units = units[count:]
		if ratio.dependencyFault > 0 {
			cases = append(cases, ratio)
			continue
		}
		for i := range gridSize {
			rate := s.limits.penetrances[i].rate
			products.multiply(i, 1-rate+rate*ratio.ownFault)
		}
	}
	*buffer = cases
	var likelihoods logLikelihoods
	for i, p := range s.limits.penetrances {
		// What the fault explains no longer counts toward the rate of own faults, which is therefore fitted again.
		own := s.shareStillOwn(cases, p.rate)
		for _, ratio := range cases {
			products.multiply(i, 1-p.rate+p.rate*(ratio.ownFault+ratio.dependencyFault/own))
		}
		likelihoods[i] = products.log(i) + float64(len(s.incidents))*(math.Log(own)+1-own)
	}
	return likelihoods
}

// shareStillOwn estimates the share of the incidents that the fault does not explain, by expectation-maximisation.
func (s *study) shareStillOwn(cases []likelihoodRatio, rate float64) float64 {
	const rounds = 3
	total := float64(len(s.incidents)) + 0.5 // so that the share is never zero
	own := (total - float64(len(cases))) / total
	for range rounds {
		explained := 0.0
		for _, ratio := range cases {
			byFault := rate * ratio.dependencyFault / own
			explained += byFault / (1 - rate + rate*ratio.ownFault + byFault)
		}
		own = (total - explained) / total
	}
	return own
}

// ratioOfProject takes the exposed units of one project.
func (s *study) ratioOfProject(units []exposed) likelihoodRatio {
	const nearlyAll, some = 0.98, 0.6 // of an affected project's exposed units fail
	var incidents []int
	for _, e := range units {
		if !s.isCase(e.unit) {
			continue
		}
		if i := s.incidentOf[e.unit]; !slices.Contains(incidents, i) {
			incidents = append(incidents, i)
		}
	}
	whole := s.ratioAt(nearlyAll, units, incidents)
	if len(units) == 1 || len(incidents) == 0 { // a project that escapes whole is a matter of penetrance
		return whole
	}
	partial := s.ratioAt(some, units, incidents)
	return mixRatios(whole, partial, s.limits.partialShare)
}

// ratioAt is the ratio for one project, given the probability that the fault strikes an exposed unit of it.
func (s *study) ratioAt(strike float64, units []exposed, incidents []int) likelihoodRatio {
	passes := 1.0
	for _, e := range units {
		if s.isControl(e.unit) {
			passes *= 1 - e.probability*strike
		}
	}
	ratio := likelihoodRatio{ownFault: passes}
	for _, i := range incidents {
		in := &s.incidents[i]
		withOwn, logAlone := in.likelihoods(units, strike)
		ratio.ownFault = min(ratio.ownFault*withOwn, s.limits.maxProjectFactor)
		alone := math.Exp(logAlone + math.Log(passes) - in.logOwn)
		ratio.dependencyFault += min(alone, s.limits.maxProjectFactor/in.baseRate)
	}
	return ratio
}

// likelihoods returns how much likelier an incident is when a fault strikes beside the project's own,
// and the log probability that the fault struck all of its units by itself.
func (in *incident) likelihoods(units []exposed, strike float64) (withOwn, logAlone float64) {
	const largest = 1e100 // keeps a product over hundreds of units finite
	either, faultOnly := in.ownRate, in.ownRate
	for _, u := range in.units {
		struck := probabilityOf(units, u) * strike
		logAlone += math.Log(struck)
		for j, own := range ownRates {
			either[j] = min(either[j]*(own+(1-own)*struck)/own, largest)
			faultOnly[j] = min(faultOnly[j]*struck/own, largest)
		}
	}
	return max(sumOf(either)-sumOf(faultOnly), 0), logAlone
}

// sumOf stands in for floats.Sum, which would move its argument to the heap: a gigabyte in all, for a million runs.
func sumOf(mixture ownMixture) (sum float64) {
	for _, part := range mixture {
		sum += part
	}
	return sum
}

// logProducts multiplies many factors for each point of the grid, with few logarithms and without overflow.
type logProducts struct{ logs, products [gridSize]float64 }

func newLogProducts() logProducts {
	var p logProducts
	floats.AddConst(1, p.products[:])
	return p
}

func (p *logProducts) multiply(i int, factor float64) {
	p.products[i] *= factor
	if p.products[i] > 1e100 || p.products[i] < 1e-100 {
		p.logs[i] += math.Log(p.products[i])
		p.products[i] = 1
	}
}

func (p *logProducts) log(i int) float64 { return p.logs[i] + math.Log(p.products[i]) }
