package search_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"depgraph/internal/crate"
	"depgraph/internal/rebuild/catalog"
	"depgraph/internal/rebuild/lockfile"
	"depgraph/internal/rebuild/madeup"
	"depgraph/internal/rebuild/search"
	"depgraph/query/answer"
)

func always(*lockfile.File) bool { return true }

func silent(m *model) { m.breaks(m.used(), testFails("steady")) }

func compile(m *model) {
	c := m.used()
	m.breaks(c, compileFails(c, "mismatched types"))
}

func trigger(m *model) {
	victim, middle, cause := m.Add("victim", 6, 4, 4), m.Add("middle", 4, 2, 2), m.loose()
	m.Use(victim)
	victim.Need(middle, 0, 0)
	middle.Need(cause, 0, 0)
	m.breaks(cause, compileFails(victim, "mismatched types"))
}

func mended(m *model) {
	c := m.used()
	c.Bad = m.between(6, 7)
	m.breaksFrom(c, testFails("steady"), m.between(c.Good+2, c.Bad-1), c.Bad+m.between(2, 3))
}

func lockstep(m *model) {
	family := []*madeup.Crate{m.loose(), m.loose(), m.loose(), m.loose()}
	head, sibling, derive, shared := family[0], family[1], family[2], family[3]
	head.Pin(derive)
	derive.Pin(shared)
	sibling.Pin(shared)
	m.Use(head, sibling)
	for _, c := range family {
		c.Good, c.Bad = head.Good, head.Bad
	}
	m.breaks(derive, testFails("steady"))
	for _, c := range family {
		m.truths[c] = m.truths[derive]
	}
	m.anyOne, m.mostMoves = true, 4
}

func required(m *model) {
	parent, child := m.used(), m.loose()
	parent.Need(child, 0, 0)
	parent.Need(child, m.breaks(child, testFails("steady")), m.between(parent.Good+2, parent.Bad-1))
	m.mostMoves = 2
}

func added(outcome func(*madeup.Crate) search.Outcome) func(*model) {
	return func(m *model) {
		parent, child := m.used(), m.loose()
		parent.Need(child, 0, m.between(parent.Good+2, parent.Bad-1))
		m.breaks(child, outcome(child))
	}
}

func pair(m *model) {
	a, b := m.used(), m.used()
	firstA, firstB := m.between(a.Good+2, a.Bad-1), m.between(b.Good+2, b.Bad-1)
	m.plant(testFails("steady"), func(f *lockfile.File) bool { return a.In(f) >= firstA && b.In(f) >= firstB })
	m.truths[a] = truth{lastGood: firstA - 1, firstBad: firstA, fixedIn: -1, with: b}
	m.truths[b] = truth{lastGood: firstB - 1, firstBad: firstB, fixedIn: -1, with: a}
}

func both(one, other func(*model)) func(*model) {
	return func(m *model) {
		one(m)
		other(m)
		m.mostMoves = 2
	}
}

func potholes(hole func(*madeup.Crate) search.Outcome) func(*model) {
	return func(m *model) {
		c := m.used()
		c.Good, c.Bad = 0, 10
		first := m.between(8, 9)
		m.breaksFrom(c, testFails("steady"), first, -1)
		m.plant(hole(c), func(f *lockfile.File) bool { return c.In(f) == 5 })
		c.Releases[first-1].Yanked = true
		m.truths[c] = truth{lastGood: first - 2, firstBad: first, fixedIn: -1}
	}
}

func withoutGood(plant func(*model)) func(*model) {
	return func(m *model) {
		plant(m)
		m.noGood = true
	}
}

func illTyped(c *madeup.Crate) search.Outcome { return compileFails(c, "unresolved import") }

// Each kind is planted in many graphs. The budget is for the mean number of builds.
var kinds = []struct {
	name   string
	budget float64
	plant  func(*model)
}{
	{"compile", 6.5, compile},
	{"trigger", 7.5, trigger},
	{"silent", 15, silent},
	{"mended", 17.5, mended},
	{"lockstep", 14, lockstep},
	{"required", 15, required},
	{"added", 6, added(illTyped)},
	{"pair", 23, pair},
	{"compile error hides a test", 20, both(compile, silent)},
	{"potholes", 15.5, potholes(illTyped)},
	{"flaky", 3, func(m *model) {
		m.verdict = answer.BisectFlaky
		failures := m.between(1, 2)
		m.plant(testFails("steady"), func(*lockfile.File) bool { return len(m.trials) <= failures })
	}},
	{"own fault", 23, func(m *model) {
		m.verdict = answer.BisectNotDependencies
		m.plant(testFails("steady"), always)
	}},
	{"passes", 1, func(m *model) { m.verdict = answer.BisectPasses }},
	{"compile without good", 6, withoutGood(compile)},
	{"trigger without good", 10.5, withoutGood(trigger)},
	{"mended without good", 19.5, withoutGood(mended)},

	{"silent without good", 20, withoutGood(silent)},
	{"lockstep without good", 18, withoutGood(lockstep)},
	{"required without good", 20, withoutGood(required)},
	{"potholes without good", 20, withoutGood(potholes(illTyped))},
	{"two without good", 25.5, withoutGood(both(compile, silent))},
	{"own fault without good", 23, withoutGood(func(m *model) {
		m.verdict = answer.BisectNotDependencies
		m.plant(testFails("steady"), always)
	})},
	{"two that fail alike", 31, both(silent, silent)},
	{"two that fail alike, one mended", 34, both(silent, mended)},
	{"two compile errors", 11.5, both(compile, compile)},
	{"added, and unnamed", 19.5, added(func(*madeup.Crate) search.Outcome { return testFails("steady") })},
	{"a release that cannot be tested", 15.5, potholes(func(*madeup.Crate) search.Outcome {
		return search.Outcome{Status: answer.TrialUntestable}
	})},
	{"a release that cannot be fetched", 14.5, func(m *model) {
		c := m.used()
		first := m.breaks(c, testFails("steady"))
		m.unfetchable = append(m.unfetchable, c.ID(first-1))
		m.truths[c] = truth{lastGood: first - 2, firstBad: first, fixedIn: -1}
	}},
	{"the release before compiles, and fails a test", 8, func(m *model) {
		c := m.used()
		first := m.breaks(c, illTyped(c))
		m.plant(testFails("other"), func(f *lockfile.File) bool { return c.In(f) == first-1 })
		m.truths[c] = truth{lastGood: first - 2, firstBad: first, fixedIn: -1}
	}},
	{"a newcomer that never worked", 12, func(m *model) {
		parent, child := m.used(), m.loose()
		first := m.between(parent.Good+2, parent.Bad-1)
		parent.Need(child, 0, first)
		m.plant(illTyped(child), func(f *lockfile.File) bool { return child.In(f) >= 0 })
		m.truths[parent] = truth{lastGood: first - 1, firstBad: first, fixedIn: -1}
	}},
	{"a package that went", 15, func(m *model) {
		parent, child := m.used(), m.loose()
		first := m.between(parent.Good+2, parent.Bad-1)
		for i := range first {
			parent.Require(i, child.Name, child.Version(0))
		}
		m.plant(testFails("steady"), func(f *lockfile.File) bool { return child.In(f) < 0 })
		m.truths[parent] = truth{lastGood: first - 1, firstBad: first, fixedIn: -1}
	}},
	{"a downgrade", 18, func(m *model) {
		c := m.used()
		c.Good, c.Bad = 11, 5
		m.breaksFrom(c, testFails("steady"), m.between(2, 5), m.between(6, 11))
	}},
	{"a new compiler breaks both lockfiles", 13.5, func(m *model) {
		c := m.used()
		c.Good, c.Bad = 3, 3
		m.breaksFrom(c, illTyped(c), 0, m.between(4, 11))
		m.truths[c] = truth{lastGood: -1, firstBad: -1, fixedIn: m.truths[c].fixedIn}
	}},
	{"bystanders that build only together", 18.5, func(m *model) {
		silent(m)
		a, b := m.used(), m.used()
		m.plant(illTyped(a), func(f *lockfile.File) bool { return (a.In(f) == a.Bad) != (b.In(f) == b.Bad) })
	}},
	{"the good lockfile no longer compiles", 19, func(m *model) {
		silent(m)
		old := m.used()
		m.plant(illTyped(old), func(f *lockfile.File) bool { return old.In(f) <= old.Good })
	}},
	{"a wrong hint", 20.5, func(m *model) {
		silent(m)
		m.hints = []search.Hint{{Crate: m.used().Name}}
	}},
	{"a right hint, without good", 10, func(m *model) {
		c := m.used()
		m.breaksFrom(c, testFails("steady"), c.Bad, -1)
		m.noGood, m.hints = true, []search.Hint{{Crate: c.Name, Works: c.Version(c.Bad - 1)}}
	}},
	{"a move to another line", 15, func(m *model) {
		old, young := m.AddLine("wide", "1.%d.0", 5, 2, -1), m.AddLine("wide", "2.%d.0", 6, -1, 4)
		m.Use(old)
		m.Needs[len(m.Needs)-1].Requirement = ">=1, <3"
		m.breaksFrom(young, testFails("steady"), m.between(1, 4), -1)
	}},
}

func TestEachKindOfBreakage(t *testing.T) {
	const graphs = 30
	for _, kind := range kinds {
		t.Run(kind.name, func(t *testing.T) {
			t.Parallel()
			builds := 0
			for seed := range uint64(graphs) {
				m := newModel(seed, 18)
				kind.plant(m)
				result := mustSearch(t, m)
				if wrong := m.faultsOf(result); len(wrong) > 0 {
					t.Fatalf("seed %d: %s\n%s", seed, strings.Join(wrong, "; "), m.story())
				}
				builds += len(m.trials)
			}
			mean := float64(builds) / graphs
			t.Logf("%.1f builds", mean)
			if mean > kind.budget {
				t.Errorf("%.1f builds on average, over the budget of %.1f", mean, kind.budget)
			}
		})
	}
}

func mustSearch(t testing.TB, m *model) *search.Result {
	t.Helper()
	result, err := m.search(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func mustRun(t testing.TB, project search.Project, options search.Options) *search.Result {
	t.Helper()
	result, err := search.Run(t.Context(), project, options)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// Whatever faults lie in a graph, a proof rests on a passing build, and accuses only crates that have a part in one.
func TestAProofIsNeverWrong(t *testing.T) {
	const graphs = 1000
	proven, broken := 0, 0
	for seed := range uint64(graphs) {
		m := newModel(seed, 10)
		m.noGood = seed%4 == 0
		guilty := plantAnything(m)
		result := mustSearch(t, m)
		if result.Verdict != answer.BisectPasses {
			broken++
		}
		if result.Verdict != answer.BisectProven {
			continue
		}
		proven++
		if m.outcome(result.Repaired).Status != answer.TrialPassed {
			t.Fatalf("seed %d: the repair fails\n%s", seed, m.story())
		}
		for _, c := range result.Culprits {
			if !slices.Contains(guilty, lockfile.ID{Name: c.Crate, Version: c.Version, Source: crate.CratesIO}.Slot()) {
				t.Fatalf("seed %d: accuses %s, not one of %v\n%s", seed, c.Crate, guilty, m.story())
			}
		}
	}
	t.Logf("%d of %d failures proven", proven, broken)
	if proven < broken*9/10 {
		t.Errorf("only %d of %d failures were proven", proven, broken)
	}
}

// plantAnything plants up to three faults, each in any stretch of releases of one or two crates, and
// yanks some releases.
func plantAnything(m *model) (guilty []lockfile.Slot) {
	for range m.between(1, 3) {
		var conditions []func(*lockfile.File) bool
		var c *madeup.Crate
		for range m.between(1, 2) {
			part := m.Crates[m.random.IntN(len(m.Crates))]
			first := m.between(min(part.Good+1, part.Bad), part.Bad)
			last := m.between(max(first, part.Bad-1), len(part.Releases))
			inStretch := func(f *lockfile.File) bool { return part.In(f) >= first && part.In(f) <= last }
			conditions = append(conditions, inStretch)
			guilty = append(guilty, part.ID(0).Slot())
			c = part
		}
		outcomes := []search.Outcome{testFails("one"), testFails("other"), illTyped(c)}
		strikes := func(f *lockfile.File) bool {
			return !slices.ContainsFunc(conditions, func(holds func(*lockfile.File) bool) bool { return !holds(f) })
		}
		if !strikes(m.GoodLock()) {
			m.plant(outcomes[m.random.IntN(len(outcomes))], strikes)
		}
	}
	for _, c := range m.Crates {
		c.Releases[m.random.IntN(len(c.Releases))].Yanked = m.random.IntN(3) == 0
	}
	return guilty
}

func TestAHangIsProvenAndASlowBuildIsNot(t *testing.T) {
	timeout := search.Outcome{Status: answer.TrialFailed, Failure: search.Failure{Signature: "timeout", TimedOut: true}}
	for name, plant := range map[string]func(*model){
		"a hang": func(m *model) { m.breaks(m.used(), timeout) },
		"always too slow": func(m *model) {
			m.verdict = answer.BisectInconclusive
			m.plant(timeout, always)
		},
		"too slow until all is compiled": func(m *model) {
			m.verdict = answer.BisectInconclusive
			for _, c := range m.Crates {
				c.Good = c.Bad
			}
			c := m.used()
			c.Good = c.Bad - 1
			m.plant(timeout, func(*lockfile.File) bool { return len(m.trials) <= 3 })
		},
	} {
		m := newModel(1, 10)
		plant(m)
		if wrong := m.faultsOf(mustSearch(t, m)); len(wrong) > 0 {
			t.Errorf("%s: %v\n%s", name, wrong, m.story())
		}
	}
}

func TestATestThatHasBeenFlakyIsRepeated(t *testing.T) {
	m := newModel(1, 10)
	m.plant(testFails("steady"), func(*lockfile.File) bool { return len(m.trials) <= 4 })
	options := search.Options{Bad: m.BadLock(), Good: m.GoodLock(), FlakyTests: []string{"steady"}}
	result, err := search.Run(t.Context(), m, options)
	if err != nil || result.Verdict != answer.BisectFlaky {
		t.Errorf("%+v, %v", result, err)
	}
}

// unlisted is a project whose catalog knows nothing of one crate.
type unlisted struct {
	*model
	name string
}

func (u unlisted) Releases(name string, source crate.Source) []catalog.Release {
	if name == u.name {
		return nil
	}
	return u.model.Releases(name, source)
}

func TestACrateWhoseReleasesAreUnknownIsNotCleared(t *testing.T) {
	m := newModel(1, 10)
	c := m.loose()
	m.Use(c)
	m.breaks(c, testFails("steady"))
	result, err := search.Run(t.Context(), unlisted{model: m, name: c.Name}, search.Options{Bad: m.BadLock()})
	if err != nil || result.Verdict != answer.BisectInconclusive {
		t.Errorf("%+v, %v", result, err)
	}
}

func TestAStoppedSearchAccusesNobodyAndAsksTheSameAgain(t *testing.T) {
	whole := newModel(1, 26)
	both(compile, silent)(whole)
	mustSearch(t, whole)
	for stop := 1; stop < len(whole.trials); stop++ {
		m := newModel(1, 26)
		both(compile, silent)(m)
		m.stopAfter, m.verdict = stop, answer.BisectInconclusive
		if wrong := m.faultsOf(mustSearch(t, m)); len(wrong) > 0 {
			t.Errorf("after %d builds: %v", stop, wrong)
		}
		if !strings.HasPrefix(whole.story(), m.story()) {
			t.Errorf("after %d builds the trials differ:\n%s", stop, m.story())
		}
	}
}

func TestAVictimIsClearedAndTheCulpritIsNot(t *testing.T) {
	m := newModel(1, 26)
	trigger(m)
	if cleared := mustSearch(t, m).Cleared; len(cleared) != 1 || cleared[0] != "victim@1.4.0" {
		t.Errorf("cleared %v", cleared)
	}
	m = newModel(1, 26)
	compile(m)
	if cleared := mustSearch(t, m).Cleared; len(cleared) > 0 {
		t.Errorf("cleared %v", cleared)
	}
}

func TestAChangeThatTheManifestForcesIsNotTheProjectsFault(t *testing.T) {
	m := newModel(1, 26)
	c := m.loose()
	m.Use(c)
	m.plant(testFails("steady"), func(f *lockfile.File) bool { return c.In(f) > c.Good })
	good := m.GoodLock()
	m.Needs[len(m.Needs)-1].Requirement = c.Version(c.Bad)
	result, err := search.Run(t.Context(), m, search.Options{Bad: m.BadLock(), Good: good})
	if err != nil || result.Verdict != answer.BisectInconclusive || !strings.Contains(fmt.Sprint(result.Grounds), c.Name) {
		t.Errorf("%+v, %v", result, err)
	}
}

func TestTheGoodLockfilesYankedReleaseMayBeTheRepair(t *testing.T) {
	m := newModel(1, 26)
	c := m.used()
	c.Releases[c.Good].Yanked = true
	m.breaksFrom(c, testFails("steady"), c.Good+1, -1)
	if wrong := m.faultsOf(mustSearch(t, m)); len(wrong) > 0 {
		t.Error(wrong)
	}
}

func TestCratesThatBuildOnlyTogetherAreBlamedTogether(t *testing.T) {
	m := newModel(1, 26)
	a, b := m.used(), m.used()
	m.plant(illTyped(a), func(f *lockfile.File) bool {
		return a.In(f)-a.Good+b.In(f)-b.Good > 0 && (a.In(f) != a.Bad || b.In(f) != b.Bad)
	})
	m.plant(testFails("steady"), func(f *lockfile.File) bool { return a.In(f) == a.Bad })
	result := mustSearch(t, m)
	if len(result.Culprits) != 2 || len(result.Culprits[0].With) != 1 || result.Culprits[0].FirstBad != nil {
		t.Fatalf("%+v\n%s", result, m.story())
	}
	if a.In(result.Repaired) != a.Good || b.In(result.Repaired) != b.Good {
		t.Errorf("the repair is\n%s", result.Repaired.Bytes())
	}
}

// Only the parent's old releases allow the child's newest, and only its newest release is mended.
func TestANewerChildDoesNotTakeItsParentBack(t *testing.T) {
	m := newModel(1, 10)
	parent, child := m.Add("parent", 4, 2, 2), m.Add("child", 3, 1, 1)
	parent.Need(child, 0, 0)
	for release := 1; release < len(parent.Releases); release++ {
		parent.Require(release, child.Name, ">=1, <1.2")
	}
	m.Use(parent)
	m.noGood = true
	m.breaksFrom(parent, testFails("steady"), 0, 3)
	m.truths[parent] = truth{lastGood: -1, firstBad: -1, fixedIn: 3}
	if wrong := m.faultsOf(mustSearch(t, m)); len(wrong) > 0 {
		t.Errorf("%v\n%s", wrong, m.story())
	}
}

// A mixture that left out what its changes force would grow when it is planned, and so be no half.
func TestAChainOfForcedChangesIsHalved(t *testing.T) {
	const links, halvings = 32, 5
	for guilty := range links {
		m := &model{}
		for i := range links {
			c := m.Add(fmt.Sprintf("c%d", i), 2+i%2, 0, 1+i%2)
			m.Use(c)
			if i > 0 {
				c.Need(m.Crates[i-1], m.Crates[i-1].Bad, c.Bad)
			}
		}
		c := m.Crates[guilty]
		m.plant(testFails("steady"), func(f *lockfile.File) bool { return c.In(f) == c.Bad })
		mustSearch(t, m)
		if mixtures := strings.Count(m.story(), string(answer.TryMixture)); mixtures > halvings+1 {
			t.Fatalf("%d mixtures:\n%s", mixtures, m.story())
		}
	}
}
