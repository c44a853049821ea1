package blame

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"
)

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if math.Abs(got-want) > tolerance {
		t.Errorf("%s: got %g, want %g", what, got, want)
	}
}

func TestPublishedValues(t *testing.T) {
	// Newcombe (1998), Statistics in Medicine 17, the score interval without continuity correction.
	for _, c := range []struct {
		hits, trials int
		low, high    float64
	}{{81, 263, 0.2553, 0.3662}, {15, 148, 0.0624, 0.1605}, {0, 20, 0, 0.1611}, {1, 29, 0.0061, 0.1718}} {
		got := Wilson(c.hits, c.trials, 0.95)
		near(t, "Wilson low", got.Low, c.low, 5e-5)
		near(t, "Wilson high", got.High, c.high, 5e-5)
	}

	// Fisher's lady tasting tea, had each of eight cups been a guess of its own: all right, and seven or more.
	near(t, "eight of eight", binomialTail(8, 8, 0.5), 1.0/256, 1e-12)
	near(t, "seven of eight", binomialTail(7, 8, 0.5), 9.0/256, 1e-12)

	// Benjamini and Hochberg (1995) reject four of these fifteen at 0.05.
	q := benjaminiHochberg([]float64{
		0.0001, 0.0004, 0.0019, 0.0095, 0.0201, 0.0278, 0.0298, 0.0344,
		0.0459, 0.3240, 0.4262, 0.5719, 0.6528, 0.7590, 1,
	})
	if q[3] > 0.05 || q[4] <= 0.05 || q[5] != q[6] {
		t.Errorf("q is %v", q)
	}
}

func TestTheBinomialTailBoundsThatOfUnequalRates(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rates := rapid.SliceOfN(rapid.Float64Range(0.01, 0.99), 2, 12).Draw(t, "rates")
		chances := []float64{1} // of each number of hits
		for _, rate := range rates {
			next := make([]float64, len(chances)+1)
			for hits, chance := range chances {
				next[hits] += chance * (1 - rate)
				next[hits+1] += chance * rate
			}
			chances = next
		}
		expected := floats.Sum(rates)
		for hits := int(math.Ceil(expected + 1)); hits <= len(rates); hits++ {
			exact, bound := floats.Sum(chances[hits:]), binomialTail(hits, len(rates), expected/float64(len(rates)))
			if bound < exact-1e-12 {
				t.Fatalf("%d hits: the bound %g is below %g", hits, bound, exact)
			}
		}
	})
}
