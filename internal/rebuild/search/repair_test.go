package search_test

import (
	"fmt"
	"slices"
	"testing"

	"depgraph/internal/rebuild/lockfile"
	"depgraph/internal/rebuild/madeup"
	"depgraph/internal/rebuild/search"
	"depgraph/query/answer"
)

func has(remarks []answer.Remark, kind answer.RemarkKind) bool {
	return slices.ContainsFunc(remarks, func(r answer.Remark) bool { return r.Kind == kind })
}

// brokenVictim plants a trigger whose victim copes from its third release on.
func brokenVictim(m *model, steady bool) (victim, cause *madeup.Crate) {
	victim, cause = m.Add("victim", 4, 1, 1), m.Add("cause", 2, 0, 1)
	m.Use(victim)
	victim.Need(cause, 0, 0)
	outcome := illTyped(victim)
	outcome.Failure.Steady = steady
	m.plant(outcome, func(f *lockfile.File) bool { return cause.In(f) == 1 && victim.In(f) < 2 })
	return victim, cause
}

func TestAVictimThatCopesGoesForwardAndItsTriggerStays(t *testing.T) {
	for _, steady := range []bool{true, false} {
		m := newModel(1, 10)
		victim, cause := brokenVictim(m, steady)
		result := mustSearch(t, m)
		got := fmt.Sprint(result.Culprits[0].Crate, result.Culprits[0].Copes, result.Cleared, cause.In(result.Repaired))
		if got != "cause[victim@1.3.0] [victim@1.1.0] 1" {
			t.Errorf("%s\n%s", got, m.story())
		}
		// The repair leaves the culprit alone, so its passes cannot rule out that the culprit is chance.
		withoutCause := 0
		for _, trial := range m.trials {
			if cause.In(trial.Lockfile) == 0 && victim.In(trial.Lockfile) == 1 {
				withoutCause++
			}
		}
		if !steady && withoutCause < 5 {
			t.Errorf("%d passes without the culprit\n%s", withoutCause, m.story())
		}
	}
}

func TestARepairKeepsToTheProjectsRustVersion(t *testing.T) {
	options := func(m *model) search.Options {
		return search.Options{Bad: m.BadLock(), Good: m.GoodLock(), Rust: "1.95.0", PromisedRust: "1.80"}
	}
	m := newModel(1, 10)
	victim, _ := brokenVictim(m, true)
	victim.NeedRust("1.90", 3)
	if result := mustRun(t, m, options(m)); victim.In(result.Repaired) != 2 {
		t.Errorf("the victim went to release %d", victim.In(result.Repaired))
	}

	// Each case is the Rust that the bad release needs, the first one that is bad, and where the repair goes.
	for _, c := range []struct {
		badNeeds           string
		firstBad, repaired int
	}{{"1.60", 1, 0}, {"1.90", 1, 2}, {"1.60", 0, 2}} {
		m := newModel(1, 10)
		mended := m.Add("mended", 3, 0, 1)
		m.Use(mended)
		mended.NeedRust(c.badNeeds, 1)
		mended.NeedRust("1.90", 2)
		m.breaksFrom(mended, illTyped(mended), c.firstBad, 2)
		result := mustRun(t, m, options(m))
		isNoted := has(result.Remarks, answer.NeedsNewerRust)
		if mended.In(result.Repaired) != c.repaired || result.Proofs[0].MovedTo != mended.Version(c.repaired) ||
			isNoted != (c.badNeeds == "1.60") {
			t.Errorf("%v: %+v", c, result)
		}
	}
}

func TestAReleaseThatTheToolchainCannotBuildIsNotTried(t *testing.T) {
	m := newModel(1, 10)
	c := m.Add("leaf", 9, 0, 3)
	m.Use(c)
	m.breaksFrom(c, illTyped(c), 2, 5)
	c.NeedRust("1.400", 7)
	result := mustRun(t, m, search.Options{Bad: m.BadLock(), Rust: "1.95.0"})
	tooNew := func(trial search.Trial) bool { return c.In(trial.Lockfile) >= 7 }
	if c.In(result.Repaired) != 5 || slices.ContainsFunc(m.trials, tooNew) {
		t.Error(m.story())
	}
}

// An old cargo names only the first package that is too new.
func TestPackagesThatAreTooNewTakeABuildEachAtMost(t *testing.T) {
	const count = 12
	m := &model{}
	for i := range count {
		c := m.Add(fmt.Sprintf("c%d", i), 9, 0, 8)
		m.Use(c)
		c.NeedRust("1.90", 3)
		c.NeedRust("1.400", 5)
		outcome := compileFails(c, "requires rustc 1.400")
		outcome.Failure.TooNew = true
		m.plant(outcome, func(f *lockfile.File) bool { return c.In(f) >= 5 })
	}
	unbuilt := m.Add("elsewhere", 2, 0, 1) // for another platform, so no error names it
	unbuilt.NeedRust("1.400", 1)
	m.Use(unbuilt)
	result := mustRun(t, m, search.Options{Bad: m.BadLock(), Rust: "1.95.0", PromisedRust: "1.80"})
	if len(result.Culprits) != count || len(m.trials) != count+1 {
		t.Fatalf("%v\n%s", result.Grounds, m.story())
	}
	if c := result.Culprits[0]; *c.LastGood != "1.2.0" || *c.FirstBad != "1.5.0" || len(c.MovesWith) > 0 {
		t.Errorf("%s<%s, with %v", *c.LastGood, *c.FirstBad, c.MovesWith)
	}
}

// In each, the fault is older than the lockfile that is taken for good.
func TestALockfileThatNobodyVouchesForClearsNothing(t *testing.T) {
	for _, guessed := range []bool{true, false} {
		m := newModel(1, 10)
		c := m.used()
		c.Good = c.Bad
		m.breaksFrom(c, testFails("steady"), 4, -1)
		options := search.Options{Bad: m.BadLock(), Good: m.GoodLock(), Guessed: guessed}
		if !guessed {
			options.Unvouched = map[lockfile.ID]bool{c.ID(c.Bad): true}
		}
		if wrong := m.faultsOf(mustRun(t, m, options)); len(wrong) > 0 {
			t.Errorf("%v\n%s", wrong, m.story())
		}
	}
}

func TestAFlakyTestBehindACompileErrorLeavesItsProof(t *testing.T) {
	m := newModel(1, 10)
	c := m.used()
	m.breaks(c, illTyped(c))
	m.plant(testFails("races"), func(*lockfile.File) bool { return m.trials[len(m.trials)-1].Purpose == answer.TryRepair })
	if result := mustSearch(t, m); result.Verdict != answer.BisectProven || !has(result.Remarks, answer.SomethingElseFlaky) {
		t.Errorf("%v\n%s", result.Grounds, m.story())
	}
}
