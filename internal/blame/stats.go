package blame

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/stat/distuv"
)

// Interval is an estimate with its bounds.
type Interval struct{ Value, Low, High float64 }

// table counts failures and passes, with a package and without it.
type table struct{ failedWith, passedWith, failedWithout, passedWithout int }

func zScore(confidence float64) float64 { return distuv.UnitNormal.Quantile(1 - (1-confidence)/2) }

// Wilson returns a rate with its score interval, which stays sound for small counts and at 0 and 1.
func Wilson(hits, trials int, confidence float64) Interval {
	if trials == 0 {
		return Interval{High: 1}
	}
	n := float64(trials)
	p := float64(hits) / n
	z := zScore(confidence)
	centre := p + z*z/(2*n)
	spread := z * math.Sqrt(p*(1-p)/n+z*z/(4*n*n))
	scale := 1 + z*z/n
	return Interval{Value: p, Low: max((centre-spread)/scale, 0), High: min((centre+spread)/scale, 1)}
}

// oddsRatio returns Woolf's 95% interval, with Haldane's half added to each cell when one is empty.
func (t table) oddsRatio() Interval {
	a, b, c, d := float64(t.failedWith), float64(t.passedWith), float64(t.failedWithout), float64(t.passedWithout)
	if a*b*c*d == 0 {
		a, b, c, d = a+0.5, b+0.5, c+0.5, d+0.5
	}
	ratio, spread := a*d/(b*c), math.Exp(zScore(0.95)*math.Sqrt(1/a+1/b+1/c+1/d))
	return Interval{ratio, ratio / spread, ratio * spread}
}

// logFactorials holds ln n! for each n. Working each out where it is needed takes 0.4 s more at a million runs.
type logFactorials []float64

func logFactorialsTo(most int) logFactorials {
	logs := make(logFactorials, most+1)
	for n := range logs {
		logs[n], _ = math.Lgamma(float64(n + 1))
	}
	return logs
}

// choose is the log of the ways to choose k things from n.
func (l logFactorials) choose(n, k int) float64 { return l[n] - l[k] - l[n-k] }

// fisher returns the two-sided p of Fisher's exact test: the chance of all tables no likelier than this one.
func (t table) fisher(factorials logFactorials) float64 {
	with, failed := t.failedWith+t.passedWith, t.failedWith+t.failedWithout
	total := with + t.failedWithout + t.passedWithout
	choose := factorials.choose
	ways := choose(total, with)
	logChance := func(k int) float64 { return choose(failed, k) + choose(total-failed, with-k) - ways }
	lowest, highest := max(0, with+failed-total), min(with, failed)
	mode := min(max(int(float64(with+1)*float64(failed+1)/float64(total+2)), lowest), highest)
	bar := logChance(t.failedWith) + 1e-7 // so that rounding does not drop a table that is just as likely
	// On each side of the mode, find where the tail begins, and add terms until they no longer count.
	tail := func(from, end, step int) (sum float64) {
		length := (end-from)*step + 1
		begins := sort.Search(length, func(i int) bool { return logChance(from+i*step) <= bar })
		for i := begins; i < length; i++ {
			term := math.Exp(logChance(from + i*step))
			sum += term
			if term <= sum*1e-10 {
				break
			}
		}
		return sum
	}
	return min(tail(mode, lowest, -1)+tail(mode+1, highest, 1), 1)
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
