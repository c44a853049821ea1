package history_test

import (
	"testing"

	"depgraph/internal/crate"
	"depgraph/internal/history"
	"depgraph/internal/run"
)

func TestALockfileFromBeforeAnUpdateRulesNothingOut(t *testing.T) {
	c := newCI("org/app")
	c.locked = true
	c.night("check")
	c.release("mid", "1.1.0", "low", "1.1.0")
	c.night("check breaks mid")
	c.last().Updates = []run.Update{
		{Crate: "low", From: "1.0.0", To: "1.1.0"},
		{Crate: "mid", From: "1.0.0", To: "1.1.0"},
	}
	committedEdges := func(p crate.Package) []crate.Package {
		if p.Version != "1.0.0" {
			return nil
		}
		return needs(p)
	}
	options := history.Options{Needs: committedEdges}
	check(t, history.Analyse(c.runs, options), "0/1/- [check] [] dependency 1:mid:1.0.0>1.1.0 2:low:1.0.0>1.1.0")

	c.last().Lockfile = 1 // from after the update, so mid is known to need nothing now
	check(t, history.Analyse(c.runs, options), "0/1/- [check] [] dependency 1:mid:1.0.0>1.1.0 x:low:1.0.0>1.1.0")
}
