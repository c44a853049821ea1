package blame

import (
	"fmt"
	"slices"
	"testing"

	"depgraph/internal/crate"
)

// exposureOf returns the probability that the nth run built some version of a crate, where the cache is warm.
func (w *world) exposureOf(name string, n int) float64 {
	c := w.corpus()
	id := slices.IndexFunc(c.crates, func(entry crateEntry) bool { return entry.name == name })
	return probabilityOf(c.exposedTo(versionRange{crate: crateID(id)}, assumption{warmth: c.limits.hot}), c.unitOf[w.nth(c, n)])
}

func TestAProjectKeepsItsDependencies(t *testing.T) {
	w := newWorld(t, 0)
	w.add("ledger@1.0.0", "one@1.0.0")
	w.add("ledger@1.1.0", "two@1.0.0 glyph@1.0.0")
	w.add("stranger@1.0.0", "three@1.0.0")
	expect(t, "in another release", w.exposureOf("glyph", 0) > likely, true)
	expect(t, "in a stranger", w.exposureOf("glyph", 2), 0)
}

func TestALockfileLeavesNothingToGuess(t *testing.T) {
	w := newWorld(t, 0)
	w.needs("above@1.0.0>below@1.0.0")
	w.add("open@1.0.0", "above@1.0.0")
	w.add("locked@1.0.0", "above@1.0.0", locked)
	w.add("shown@1.0.0", "below@1.0.0")
	expect(t, "without one", w.exposureOf("below", 0) > likely, true)
	expect(t, "with one", w.exposureOf("below", 1), 0)
}

func TestWhatTravelsWithADependentIsNoSignByItself(t *testing.T) {
	w := newWorld(t, 0)
	w.projects(10, "companion@1.0.0")
	w.projects(10, "above@1.0.0 companion@1.0.0")
	w.projects(20, "below@1.0.0 above@1.0.0 companion@1.0.0")
	w.projects(300, "")
	expect(t, "with the companion alone", w.exposureOf("below", 0), 0)
	expect(t, "with the dependent", w.exposureOf("below", 10) > likely, true)
}

func TestTheCacheHidesPopularVersions(t *testing.T) {
	w := newWorld(t, 100)
	w.projects(2, "rare@1.0.0")
	w.projects(30, "popular@1.0.0")
	c := w.corpus()
	visibility := func(name string) float64 {
		return c.limits.warm.visibility(c.popularity(c.ID(crate.Package{Name: name, Version: "1.0.0"})))
	}
	expect(t, "a rare one is printed", visibility("rare") > 0.9, true)
	expect(t, "a popular one is printed", visibility("popular") > 0.75, false)
}

func TestWhatAProjectNeverPrintsItLacks(t *testing.T) {
	w := newWorld(t, 0)
	for release := range 60 {
		w.add(fmt.Sprint("ledger@1.0.", release), "above@1.0.0")
	}
	w.projects(1, "above@1.0.0")
	w.projects(40, "below@1.0.0 above@1.0.0")
	w.projects(900, "")
	expect(t, "after sixty releases", w.exposureOf("below", 0) > 0.2, false)
	expect(t, "after one", w.exposureOf("below", 60) > likely, true)
}
