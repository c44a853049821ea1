package search_test

import (
	"testing"

	"depgraph/internal/crate"
	"depgraph/internal/rebuild/lockfile"
	"depgraph/internal/rebuild/search"
)

func TestALeadSavesBuilds(t *testing.T) {
	builds := func(withLead bool) int {
		m := newModel(1, 60)
		c := m.Add("spindle", 2, 0, 1)
		m.Use(c)
		failure := testFails("steady")
		if withLead {
			failure.Failure.Leads = []crate.Package{{Name: c.Name}}
		}
		m.breaksFrom(c, failure, 1, -1)
		if wrong := m.faultsOf(mustSearch(t, m)); len(wrong) > 0 {
			t.Errorf("%v\n%s", wrong, m.story())
		}
		return len(m.trials)
	}
	if with, without := builds(true), builds(false); with >= without {
		t.Errorf("%d builds with the lead, and %d without", with, without)
	}
}

func TestACulpritIsFoundThoughOnlyItsManifestChanged(t *testing.T) {
	for seed := range uint64(10) {
		m := newModel(seed, 10)
		c := m.used()
		m.breaks(c, testFails("steady"))
		sameCode := func(a, _ lockfile.ID) bool { return a.Name == c.Name }
		result := mustRun(t, m, search.Options{Bad: m.BadLock(), Good: m.GoodLock(), SameCode: sameCode})
		if wrong := m.faultsOf(result); len(wrong) > 0 {
			t.Errorf("seed %d: %v\n%s", seed, wrong, m.story())
		}
	}
}
