package blame

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

// sampling is the default thresholds, but that a few hundred failures are enough to be sampled.
func sampling() thresholds {
	limits := defaultThresholds
	limits.maxSample = 20
	return limits
}

// unitsWeighed returns the size of the corpus in which the largest group's fault was settled.
func (w *world) unitsWeighed() int {
	c := newCorpus(w.graph(), sampling())
	groups := c.groups()
	return len(c.newUnnamedSearch(groups).score(groups[0]).posterior.units)
}

func (w *world) expectSameWithSampling() {
	w.t.Helper()
	sampled := analyse(Evidence{Graph: w.graph()}, sampling())
	if diff := cmp.Diff(summary(w.analyse().Findings), summary(sampled.Findings)); diff != "" {
		w.t.Errorf("the findings differ (-whole +sampled):\n%s", diff)
	}
}

func TestALargeFaultIsSettledInASampleAndCountedInTheWhole(t *testing.T) {
	w := newWorld(t, 1200)
	w.projects(200, "glyph@1.0.0")
	w.projects(240, "glyph@1.1.0", unlinked)
	expect(t, "a sample is weighed", w.unitsWeighed() < len(w.runs)/4, true)
	f := analyse(Evidence{Graph: w.graph()}, sampling()).Findings[0]
	expect(t, "its versions", f.Versions, []string{"1.1.0"})
	expect(t, "its runs", f.Runs, 240)
}

func TestASmallFaultBesideALargeOneIsStillFound(t *testing.T) {
	w := newWorld(t, 1200)
	w.projects(240, "glyph@1.1.0", unlinked, locked)
	w.projects(5, "ledger@2.0.0", unlinked, locked)
	w.convicts("glyph 1.1.0", "ledger 2.0.0")
	w.expectSameWithSampling()
}

func TestWhatASampleCannotTellApartIsWeighedInTheWhole(t *testing.T) {
	w := newWorld(t, 1200)
	w.projects(240, "glyph@1.1.0 companion@1.0.0", unlinked, locked)
	w.projects(2, "companion@1.0.0", locked)
	expect(t, "units weighed", w.unitsWeighed(), len(w.runs))
	w.convicts("glyph 1.1.0")
	w.expectSameWithSampling()
}
