package search_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"depgraph/internal/crate"
	"depgraph/internal/rebuild/lockfile"
	"depgraph/internal/rebuild/madeup"
	"depgraph/internal/rebuild/search"
	"depgraph/query/answer"
)

// require makes the project depend on a crate.
func (m *model) require(c *madeup.Crate, requirement string) {
	m.Use(c)
	m.Needs[len(m.Needs)-1].Requirement = requirement
}

// Each shape keeps the crate "held" from the releases that would work.
var heldShapes = map[string]func(m *model){
	"an exact requirement": func(m *model) {
		c := m.Add("held", 5, 2, 2)
		m.require(c, "=1.2.0")
	},
	"a lower bound at the locked release": func(m *model) {
		c := m.Add("held", 5, 2, 2)
		m.require(c, "1.2.0")
	},
	"a lower bound beneath the locked release": func(m *model) {
		c := m.Add("held", 5, 3, 3)
		m.require(c, "1.2.0")
	},
	"an upper bound": func(m *model) {
		c := m.Add("held", 5, 2, 2)
		m.require(c, ">=1, <1.4")
	},
	"its parent's requirement": func(m *model) {
		c, parent := m.Add("held", 5, 2, 2), m.Add("parent", 3, 1, 1)
		parent.Need(c, 2, 0)
		m.Use(parent)
	},
	"a new release line": func(m *model) {
		m.AddLine("held", "1.%d.0", 2, -1, -1)
		c := m.AddLine("held", "2.%d.0", 2, 0, 0)
		m.Use(c)
	},
	"only a later release line": func(m *model) {
		m.AddLine("held", "2.%d.0", 1, -1, -1)
		c := m.Add("held", 1, 0, 0)
		m.Use(c)
	},
	"a requirement of the last pre-release": func(m *model) {
		c := m.AddLine("held", "1.0.0-beta.%d", 3, 2, 2)
		m.require(c, c.Version(2))
	},
	"yanks": func(m *model) {
		c := m.Add("held", 2, 1, 1)
		c.Releases[0].Yanked = true
		m.Use(c)
	},
}

func TestACrateThatCouldNotBeMovedIsNotCleared(t *testing.T) {
	situations := []string{"no good lockfile", "a suspect", "new since the good lockfile", "the same lockfile"}
	for name, shape := range heldShapes {
		for _, situation := range situations {
			m := newModel(1, 10)
			var options search.Options
			if situation == "new since the good lockfile" {
				options.Good = m.GoodLock()
			}
			shape(m)
			options.Bad = m.BadLock()
			switch situation {
			case "a suspect":
				options.Hints = func(search.Failure) []search.Hint { return []search.Hint{{Crate: "held"}} }
			case "the same lockfile":
				options.Good = options.Bad
			}
			m.plant(testFails("steady"), always)
			result := mustRun(t, m, options)
			isNamed := strings.Contains(fmt.Sprint(result.Grounds), "held")
			if result.Verdict != answer.BisectInconclusive || len(result.Cleared) > 0 || !isNamed {
				t.Errorf("%s, %s: %+v", name, situation, result)
			}
		}
	}
}

// The good lockfile moves other packages, and fails too.
func TestASuspectThatWasNotTriedLeavesItInconclusive(t *testing.T) {
	for name, plant := range map[string]func(*model, *madeup.Crate){
		"a hint": func(m *model, c *madeup.Crate) {
			m.require(c, "=1.2.0")
			m.hints = []search.Hint{{Crate: c.Name}}
			m.plant(testFails("steady"), always)
		},
		"a hint of a forbidden release": func(m *model, c *madeup.Crate) {
			m.require(c, "1.2.0")
			m.hints = []search.Hint{{Crate: c.Name, Works: "1.1.0"}}
			m.plant(testFails("steady"), always)
		},
		"an error in it": func(m *model, c *madeup.Crate) {
			m.require(c, "=1.2.0")
			m.plant(illTyped(c), always)
		},
	} {
		m := newModel(1, 10)
		plant(m, m.Add("held", 5, 2, 2))
		if result := mustSearch(t, m); result.Verdict != answer.BisectInconclusive || len(result.Cleared) > 0 {
			t.Errorf("%s: %+v", name, result)
		}
	}
}

func TestASuspectWithAnEarlierLineIsNotClearedWithoutAGoodLockfile(t *testing.T) {
	m := newModel(1, 10)
	m.AddLine("held", "1.%d.0", 2, -1, -1)
	m.Use(m.AddLine("held", "2.%d.0", 2, 1, 1))
	m.noGood, m.hints = true, []search.Hint{{Crate: "held"}}
	m.plant(testFails("steady"), always)
	if result := mustSearch(t, m); result.Verdict != answer.BisectInconclusive {
		t.Errorf("%+v", result)
	}
}

func TestNoTrialThatMovedAnythingIsInconclusive(t *testing.T) {
	m := &model{noGood: true}
	m.Use(m.Add("only", 1, 0, 0))
	m.plant(testFails("steady"), always)
	if result := mustSearch(t, m); result.Verdict != answer.BisectInconclusive {
		t.Errorf("%+v", result)
	}
}

func TestASuspectIsClearedWhenTheFailureStaysWithoutIt(t *testing.T) {
	for _, noGood := range []bool{false, true} {
		m := newModel(1, 10)
		suspect := m.used()
		m.Use(m.Add("single", 1, 0, 0))
		m.plant(testFails("steady"), always)
		m.noGood, m.hints = noGood, []search.Hint{{Crate: suspect.Name}}
		if cleared := mustSearch(t, m).Cleared; !slices.Equal(cleared, []string{suspect.ID(suspect.Bad).String()}) {
			t.Errorf("cleared %v", cleared)
		}
	}
}

func TestTheHalfOfAPairThatCouldNotBeMovedIsNotCleared(t *testing.T) {
	m := newModel(1, 10)
	held, free := m.loose(), m.used()
	m.Use(held)
	good := m.GoodLock()
	m.Needs[len(m.Needs)-1].Requirement = "=" + held.Version(held.Bad)
	m.plant(testFails("steady"), func(f *lockfile.File) bool {
		return held.In(f) == held.Bad && free.In(f) == free.Bad
	})
	hints := func(search.Failure) []search.Hint { return []search.Hint{{Crate: held.Name}} }
	result := mustRun(t, m, search.Options{Bad: m.BadLock(), Good: good, Hints: hints})
	if result.Verdict != answer.BisectProven || len(result.Cleared) > 0 {
		t.Errorf("%+v", result)
	}
}

func TestADependencyThatIsNewSinceTheGoodLockfileIsTried(t *testing.T) {
	for _, guilty := range []bool{true, false} {
		m := newModel(1, 10)
		good := m.GoodLock()
		c := m.loose()
		m.Use(c)
		if guilty {
			m.breaks(c, testFails("steady"))
		} else {
			m.verdict = answer.BisectNotDependencies
			m.plant(testFails("steady"), always)
		}
		if wrong := m.faultsOf(mustRun(t, m, search.Options{Bad: m.BadLock(), Good: good})); len(wrong) > 0 {
			t.Errorf("%v\n%s", wrong, m.story())
		}
	}
}

func TestAGoodLockfileWithTheSameVersionsIsSetAside(t *testing.T) {
	m := newModel(1, 10)
	silent(m)
	if wrong := m.faultsOf(mustRun(t, m, search.Options{Bad: m.BadLock(), Good: m.BadLock()})); len(wrong) > 0 {
		t.Errorf("%v\n%s", wrong, m.story())
	}
}

// Both lines are in both lockfiles, so only the project's edge shows that the manifest forced a change.
func TestALineThatTheManifestForcesIsNotTheProjectsFault(t *testing.T) {
	m := newModel(1, 10)
	old, young := m.AddLine("held", "1.%d.0", 1, 0, 0), m.AddLine("held", "2.%d.0", 1, 0, 0)
	user := m.Add("user", 1, 0, 0)
	user.Need(young, 0, 0)
	m.Use(user, old)
	good := m.GoodLock()
	m.Needs[len(m.Needs)-1].Requirement = young.Version(0)
	m.plant(testFails("steady"), always)
	result := mustRun(t, m, search.Options{Bad: m.BadLock(), Good: good})
	if result.Verdict != answer.BisectInconclusive || !strings.Contains(fmt.Sprint(result.Grounds), "held@2.0.0") {
		t.Errorf("%+v", result)
	}
}

// The good lockfile has a fault of its own, in another crate, that fails in the same way.
func TestAPassingTrialTakesThePlaceOfAGoodLockfileThatFails(t *testing.T) {
	for seed := range uint64(20) {
		m := newModel(seed, 6)
		silent(m)
		old := m.used()
		m.plant(testFails("steady"), func(f *lockfile.File) bool { return old.In(f) <= old.Good })
		m.hints = []search.Hint{{Crate: old.Name}}
		if wrong := m.faultsOf(mustSearch(t, m)); len(wrong) > 0 {
			t.Fatalf("seed %d: %v\n%s", seed, wrong, m.story())
		}
	}
}

// Six crates build only at the same release, so none can be singled out. Their oldest and newest releases fail.
func TestAPassingTrialRulesOutNotTheDependencies(t *testing.T) {
	m := &model{noGood: true}
	for i := range 6 {
		m.Use(m.Add(fmt.Sprintf("c%d", i), 12, 10, 10))
	}
	first := m.Crates[0]
	m.plant(search.Outcome{Status: answer.TrialUntestable}, func(f *lockfile.File) bool {
		return slices.ContainsFunc(m.Crates, func(c *madeup.Crate) bool { return c.In(f) != first.In(f) })
	})
	m.plant(testFails("steady"), func(f *lockfile.File) bool { return first.In(f) == 0 || first.In(f) >= 10 })
	if result := mustSearch(t, m); result.Verdict != answer.BisectInconclusive {
		t.Errorf("%+v\n%s", result, m.story())
	}
}

func TestAVendorFoldersReleasesClearNothing(t *testing.T) {
	m := newModel(1, 10)
	m.plant(testFails("steady"), always)
	result := mustRun(t, m, search.Options{Bad: m.BadLock(), OnlyVendored: true})
	if result.Verdict != answer.BisectInconclusive {
		t.Errorf("%+v", result)
	}
}

func TestADependencyFromAnotherSourceIsNotTheProjectsFault(t *testing.T) {
	m := newModel(1, 10)
	c := m.Add("held", 1, 0, 0)
	fork := lockfile.ID{Name: c.Name, Version: c.Version(0), Source: "git+https://example.invalid/held#8092f84"}
	good := lockfile.New(lockfile.Format3, append(m.GoodLock().Packages, &lockfile.Package{ID: fork}))
	m.Use(c)
	m.plant(testFails("steady"), always)
	if result := mustRun(t, m, search.Options{Bad: m.BadLock(), Good: good}); result.Verdict != answer.BisectInconclusive {
		t.Errorf("%+v", result)
	}
}

func TestPreReleasesAreTriedWhereTheProjectAsksForThem(t *testing.T) {
	for name, versions := range map[string][]string{
		"locked at one":       {"1.0.0-beta.1", "1.0.0-beta.2", "1.0.0-beta.3", "1.0.0-beta.4"},
		"locked at the final": {"1.0.0-beta.1", "1.0.0-beta.2", "1.0.0-beta.3", "1.0.0"},
	} {
		for _, noGood := range []bool{false, true} {
			m := newModel(1, 10)
			c := m.Add("early", len(versions), 0, 3)
			for i, version := range versions {
				c.Releases[i].Version = version
			}
			m.Use(c)
			m.noGood = noGood
			m.breaksFrom(c, testFails("steady"), 2, -1)
			if wrong := m.faultsOf(mustSearch(t, m)); len(wrong) > 0 {
				t.Errorf("%s: %v\n%s", name, wrong, m.story())
			}
		}
	}
}

func TestAFamilyOfPreReleasesMovesTogether(t *testing.T) {
	m := newModel(1, 10)
	parent, child := m.AddLine("kit", "1.0.0-rc.%d", 5, 0, 4), m.AddLine("kit-core", "1.0.0-rc.%d", 5, 0, 4)
	parent.Pin(child)
	m.Use(parent)
	failure := testFails("steady")
	failure.Failure.Named = []crate.Package{{Name: child.Name}}
	m.noGood, m.mostMoves = true, 2
	m.breaksFrom(child, failure, 2, -1)
	if wrong := m.faultsOf(mustSearch(t, m)); len(wrong) > 0 {
		t.Errorf("%v\n%s", wrong, m.story())
	}
}

func TestAPreReleaseThatNobodyAskedForIsNeitherBuiltNorListed(t *testing.T) {
	m := newModel(1, 10)
	c := m.Add("plain", 3, 0, 2)
	c.Releases[1].Version = "1.2.0-rc.1"
	m.Use(c)
	m.plant(testFails("steady"), func(f *lockfile.File) bool { return c.In(f) == 2 })
	result := mustSearch(t, m)
	if len(result.Culprits) != 1 || *result.Culprits[0].LastGood != c.Version(0) || len(result.Culprits[0].Skipped) > 0 {
		t.Errorf("%+v", result)
	}
}

func TestTheOneReleaseThatWorksIsFoundBetweenTwoEndsThatFail(t *testing.T) {
	for works := 1; works < 11; works++ {
		m := newModel(1, 10)
		c := m.Add("narrow", 12, 11, 11)
		m.Use(c)
		m.noGood = true
		m.breaksFrom(c, testFails("steady"), works+1, -1)
		m.plant(testFails("steady"), func(f *lockfile.File) bool { return c.In(f) < works })
		if wrong := m.faultsOf(mustSearch(t, m)); len(wrong) > 0 {
			t.Errorf("release %d: %v\n%s", works, wrong, m.story())
		}
	}
}

func TestReleasesThatWereNotTriedAreClearedOnlyByAGoodLockfile(t *testing.T) {
	for _, vouched := range []bool{false, true} {
		m := &model{}
		m.Use(m.Add("long", 40, 39, 39))
		m.plant(testFails("steady"), always)
		m.noGood = !vouched
		result := mustSearch(t, m)
		want := answer.NotTriedBetween
		if vouched {
			want = answer.ExtremesFailAlike
		}
		if result.Grounds[0].Kind != want || (result.Verdict == answer.BisectNotDependencies) != vouched {
			t.Errorf("%+v", result)
		}
	}
}
