package search_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"depgraph/internal/rebuild/lockfile"
	"depgraph/internal/rebuild/search"
	"depgraph/query/answer"
)

// A user bisects a test that has failed, so the first run fails here whatever the rate.
// At the worst rates, about 25 of the searches are expected to end wrongly, give or take 5.
func TestAtMostOneFlakyTestInAHundredGetsAVerdictOnVersions(t *testing.T) {
	const searches = 3000
	for _, rate := range []float64{0.1, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8} {
		t.Run(fmt.Sprint(rate), func(t *testing.T) {
			t.Parallel()
			verdicts := flakyVerdicts(t, rate, searches)
			t.Log(verdicts)
			if wrong := verdicts[answer.BisectProven] + verdicts[answer.BisectNotDependencies]; wrong > searches/100 {
				t.Errorf("%d of %d: %v", wrong, searches, verdicts)
			}
		})
	}
}

// flakyVerdicts counts how searches end for a test that fails at a rate, whatever the versions.
func flakyVerdicts(t *testing.T, rate float64, searches int) map[answer.BisectVerdict]int {
	const graphs = 20
	verdicts := map[answer.BisectVerdict]int{}
	luck := rand.New(rand.NewPCG(1, uint64(rate*100)))
	for seed := range uint64(graphs) {
		m := newModel(seed, 5)
		m.plant(testFails("races"), func(*lockfile.File) bool { return len(m.trials) == 1 || luck.Float64() < rate })
		options := search.Options{Bad: m.BadLock()}
		if seed%2 == 0 {
			options.Good = m.GoodLock()
		}
		for range searches / graphs {
			m.trials = nil
			verdicts[mustRun(t, m, options).Verdict]++
		}
	}
	return verdicts
}

// oneChange makes a project whose only dependency has two releases.
func oneChange() *model {
	m := &model{}
	m.Use(m.Add("only", 2, 0, 1))
	return m
}

// The outcomes are given in order, as F for a failure and P for a pass. A search must use them all.
func TestEveryPredictedOutcomeIsChecked(t *testing.T) {
	proof := "FFF" + "P" + "PFPPP"
	clearing := strings.Repeat("F", 23)
	cases := map[string]answer.BisectVerdict{proof: answer.BisectProven, clearing: answer.BisectNotDependencies}
	other := map[byte]string{'F': "P", 'P': "F"}
	const goodLockfile = 3 // its first outcome is not predicted
	for _, whole := range []string{proof, clearing} {
		for i := 1; i < len(whole); i++ {
			if i != goodLockfile {
				cases[whole[:i]+other[whole[i]]] = answer.BisectFlaky
			}
		}
	}
	for outcomes, want := range cases {
		m := oneChange()
		m.stopAfter = len(outcomes)
		m.plant(testFails("races"), func(*lockfile.File) bool { return outcomes[len(m.trials)-1] == 'F' })
		if result := mustSearch(t, m); result.Verdict != want || len(m.trials) != len(outcomes) {
			t.Errorf("%s: %s after %d builds, not %s", outcomes, result.Verdict, len(m.trials), want)
		}
	}
}

func TestAnOutageThatEndsIsNotProven(t *testing.T) {
	for failures := 1; failures < 15; failures++ {
		for _, repeat := range []int{1, 4} {
			m := newModel(1, 10)
			m.repeat = repeat
			m.plant(testFails("connects"), func(*lockfile.File) bool { return len(m.trials) <= failures })
			if result := mustSearch(t, m); result.Verdict == answer.BisectProven {
				t.Errorf("after %d failures, with %d runs of each trial: %s", failures, repeat, fmt.Sprint(result.Grounds))
			}
		}
	}
}

// Where a real fault fails the same test, the project's own lockfile always fails, and says nothing of a second cause.
func TestAFlakyTestSeldomAddsACulpritToARealOne(t *testing.T) {
	const graphs = 500
	accused := 0
	for seed := range uint64(graphs) {
		m := newModel(seed, 6)
		silent(m)
		m.plant(testFails("steady"), func(*lockfile.File) bool { return m.random.IntN(4) == 0 })
		if len(mustSearch(t, m).Culprits) > 1 {
			accused++
		}
	}
	if accused > graphs/100 {
		t.Errorf("%d of %d searches accused an innocent crate", accused, graphs)
	}
}

func TestACompileErrorIsNeverRepeated(t *testing.T) {
	ownError := func(m *model) {
		failure := search.Failure{Stage: search.Compiling, Signature: "mismatched types", Steady: true}
		m.verdict = answer.BisectNotDependencies
		m.plant(search.Outcome{Status: answer.TrialFailed, Failure: failure}, always)
	}
	for _, plant := range []func(*model){compile, ownError, withoutGood(ownError)} {
		m := newModel(1, 10)
		plant(m)
		if wrong := m.faultsOf(mustSearch(t, m)); len(wrong) > 0 || strings.Contains(m.story(), "again") {
			t.Errorf("%v\n%s", wrong, m.story())
		}
	}
}

// unrepeatable is a project in which the repeats of a passing lockfile are untestable.
type unrepeatable struct{ *model }

func (u unrepeatable) Build(ctx context.Context, trial search.Trial) (search.Outcome, error) {
	isRepeat := slices.ContainsFunc(u.trials, func(earlier search.Trial) bool {
		return earlier.Lockfile.Fingerprint() == trial.Lockfile.Fingerprint()
	})
	outcome, err := u.model.Build(ctx, trial)
	if isRepeat && outcome.Status == answer.TrialPassed {
		outcome.Status = answer.TrialUntestable
	}
	return outcome, err
}

func TestAnUntestableRepeatConfirmsNothing(t *testing.T) {
	m := newModel(1, 10)
	silent(m)
	result := mustRun(t, unrepeatable{m}, search.Options{Bad: m.BadLock(), Good: m.GoodLock()})
	if result.Verdict != answer.BisectInconclusive {
		t.Errorf("%+v", result)
	}
}
