package blame

import (
	"testing"

	"depgraph/internal/run"
)

func TestOneCodeBaseIsOneVote(t *testing.T) {
	broken := brokenIn("gearbox@1.0.0")
	for name, add := range map[string]func(w *world){
		"releases": func(w *world) {
			w.add("ledger@1.0.0", "gearbox@1.0.0", broken)
			w.add("ledger@2.0.0", "gearbox@1.0.0", broken)
		},
		"forks by name": func(w *world) {
			w.add("acme/ledger@abc", "gearbox@1.0.0", broken)
			w.add("other/ledger@def", "gearbox@1.0.0", broken)
		},
		"renamed forks": func(w *world) {
			w.add("ledger@1.0.0", numbered("rare%d@1.0.0", 12)+"gearbox@1.0.0", broken)
			w.add("tally@1.0.0", numbered("rare%d@1.0.0", 12)+"gearbox@1.0.0", broken)
		},
		"siblings with one lockfile": func(w *world) {
			shared := numbered("common%d@1.9.0", 12) + "gearbox@1.0.0 "
			w.add("ledger-cli@1.0.0", shared+numbered("terminal%d@1.0.0", 12), broken)
			w.add("ledger-web@1.0.0", shared+numbered("server%d@1.0.0", 12), broken)
		},
		"a sibling and the one that it needs": func(w *world) {
			w.add("ledger-cli@1.0.0", "ledger-core@1.0.0 gearbox@1.0.0", broken)
			w.add("ledger-core@1.0.0", "gearbox@1.0.0", broken)
		},
		"crates of one repository": func(w *world) {
			w.add("ledger@1.0.0", "gearbox@1.0.0", broken, fromCI("acme/books"))
			w.add("acme/books@abc", "gearbox@1.0.0", broken, fromCI("acme/books"))
		},
		"logs that fail before they name a subject": func(w *world) {
			w.add("", "memo@1.0.0 gearbox@1.0.0", broken, fromCI(""))
			w.add("", "gearbox@1.0.0", broken, fromCI(""))
			w.add("ledger@1.0.0", "memo@1.0.1 gearbox@1.0.0", broken, fromCI(""))
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, 100)
			add(w)
			expect(t, "projects", w.convicts()["gearbox"].Projects, 1)
		})
	}
}

func TestFailingAtOnePlaceIsOneVote(t *testing.T) {
	w := newWorld(t, 100)
	w.projects(6, "gearbox@1.0.0", miscompiled, at("src/ledger.rs:83:9"))
	w.convicts()

	w = newWorld(t, 100)
	w.projects(6, "gearbox@1.0.0", miscompiled, at("/rustc/library/core/src/macros.rs:83:9"))
	w.convicts("gearbox 1.0.0")
}

func TestUnrelatedProjectsStayApart(t *testing.T) {
	// Everyone has the same popular crates at the same versions, as after a fresh resolution.
	popular := numbered("popular%d@1.0.0", 60)
	w := newWorld(t, 0)
	w.projects(100, popular)
	w.projects(3, popular+"gearbox@1.0.0", panicsIn("gearbox@1.0.0"))
	expect(t, "projects", w.convicts("gearbox 1.0.0")["gearbox"].Projects, 3)

	w = newWorld(t, 0)
	w.add("", numbered("audio%d@1.0.0", 8)+"gearbox@1.0.0", brokenIn("gearbox@1.0.0"))
	w.add("", numbered("video%d@1.0.0", 8)+"gearbox@1.0.0", brokenIn("gearbox@1.0.0"))
	w.convicts("gearbox 1.0.0")
}

func TestRunsShareAUnitOnlyWithTheirVersions(t *testing.T) {
	side := func(s run.Side) change { return func(r *run.Run) { r.Side, r.Mode = s, "" } }
	w := newWorld(t, 0)
	w.add("pair@1.0.0", "a@1.0.0 a@2.0.0", side(run.Start))
	w.add("pair@1.0.0", "a@2.0.0 b@1.0.0", side(run.End))
	w.add("relocked@1.0.0", "a@1.0.0")
	w.add("relocked@1.0.0", "a@1.0.1")
	w.add("nightly@1.0.0", "a@1.0.0", fromCI(""))
	w.add("nightly@1.0.0", "b@1.0.0", fromCI(""))
	c := w.corpus()
	expect(t, "units", len(c.units), 5)
	expect(t, "the pair's packages", len(c.units[c.unitOf[w.nth(c, 0)]].uses), 3)
}

func TestRunsWithTwoLockfilesAreTwoUnits(t *testing.T) {
	w := newWorld(t, 0)
	w.add("ledger@1.0.0", "a@1.0.0", func(r *run.Run) { r.Lockfile = 1 })
	w.add("ledger@1.0.0", "b@1.0.0", func(r *run.Run) { r.Lockfile = 2 })
	expect(t, "units", len(w.corpus().units), 2)
}

func TestAFirstWordAloneMakesNoSiblings(t *testing.T) {
	w := newWorld(t, 100)
	w.add("tiny-ledger@1.0.0", numbered("common%d@1.0.0", 8)+"gearbox@1.0.0", miscompiled)
	w.add("tiny-synth@1.0.0", numbered("common%d@1.1.0", 8)+numbered("audio%d@1.0.0", 8), miscompiled)
	c := w.corpus()
	expect(t, "projects", c.countProjects([]runIndex{w.nth(c, 100), w.nth(c, 101)}), 2)
}
