package blame

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat/distuv"

	"depgraph/query/answer"
)

func zScore(confidence float64) float64 { return distuv.UnitNormal.Quantile(1 - (1-confidence)/2) }

// Wilson returns a rate with its score interval, which stays sound for small counts and at 0 and 1.
func Wilson(hits, trials int, confidence float64) answer.Estimate {
	if trials == 0 {
		return answer.Estimate{High: 1}
	}
	n := float64(trials)
	p := float64(hits) / n
	z := zScore(confidence)
	centre := p + z*z/(2*n)
	spread := z * math.Sqrt(p*(1-p)/n+z*z/(4*n*n))
	scale := 1 + z*z/n
	return answer.Estimate{Value: p, Low: max((centre-spread)/scale, 0), High: min((centre+spread)/scale, 1)}
}

// oddsRatio compares the odds of some failures with the odds of those expected. It has Woolf's 95% interval, and
// Haldane's half in each cell, so that it is finite when all fail or none.
func oddsRatio(failed, trials int, expected float64) answer.Estimate {
	odds := func(failed float64) float64 { return (failed + 0.5) / (float64(trials) - failed + 0.5) }
	ratio := odds(float64(failed)) / odds(expected)
	spread := math.Exp(zScore(0.95) * math.Sqrt(1/(float64(failed)+0.5)+1/(float64(trials-failed)+0.5)))
	return answer.Estimate{Value: ratio, Low: ratio / spread, High: ratio * spread}
}

// binomialTail is the chance of so many hits or more. Where the trials' rates differ and this is their mean, it is an
// upper bound on the tail (Hoeffding, 1956).
func binomialTail(hits, trials int, rate float64) float64 {
	const least = 1e-300 // a chance of 0 would claim certainty
	if hits == 0 {
		return 1
	}
	return max(mathext.RegIncBeta(float64(hits), float64(trials-hits+1), min(rate, 1)), least)
}

// benjaminiHochberg returns the q of each p: the share of false discoveries among those at least as small.
func benjaminiHochberg(p []float64) []float64 {
	order := make([]int, len(p))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(p[a], p[b]) })
	q, least := make([]float64, len(p)), 1.0
	for rank, i := range slices.Backward(order) {
		least = min(least, p[i]*float64(len(p))/float64(rank+1))
		q[i] = least
	}
	return q
}

// logBernoulli is the log probability of one sequence of hits and misses at a rate.
func logBernoulli(hits, misses int, rate float64) float64 {
	return xLogY(float64(hits), rate) + xLogY(float64(misses), 1-rate)
}

// xLogY is x ln y, and 0 when x is.
func xLogY(x, y float64) float64 {
	if x == 0 {
		return 0
	}
	return x * math.Log(y)
}

// logAdd returns ln(e^a + e^b).
func logAdd(a, b float64) float64 {
	if a < b {
		a, b = b, a
	}
	if math.IsInf(b, -1) {
		return a
	}
	return a + math.Log1p(math.Exp(b-a))
}
