package search_test

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"depgraph/internal/crate"
	"depgraph/internal/rebuild/lockfile"
	"depgraph/internal/rebuild/madeup"
	"depgraph/internal/rebuild/search"
	"depgraph/query/answer"
)

// fault makes the lockfiles that meet its condition fail.
type fault struct {
	strikes func(*lockfile.File) bool
	outcome search.Outcome
}

// truth is what a search should say of a culprit, by release; -1 for none.
type truth struct {
	lastGood, firstBad, fixedIn int
	with                        *madeup.Crate
}

// model is a project in memory, with planted faults and the right answer.
type model struct {
	madeup.World
	random *rand.Rand
	faults []fault
	noGood bool
	hints  []search.Hint
	repeat int

	verdict   answer.BisectVerdict
	truths    map[*madeup.Crate]truth
	anyOne    bool // of the truths is a right answer
	mostMoves int

	unfetchable []lockfile.ID
	stopAfter   int
	trials      []search.Trial
}

// newModel makes a healthy project, in which most crates differ between the two lockfiles.
func newModel(seed uint64, crates int) *model {
	m := &model{
		random:    rand.New(rand.NewPCG(seed, 1)),
		verdict:   answer.BisectProven,
		truths:    map[*madeup.Crate]truth{},
		mostMoves: 1,
	}
	for i := range crates {
		releases := m.between(3, 12)
		good := m.between(0, releases-2)
		bad := good
		if i%3 != 0 {
			bad = m.between(good+1, releases-1)
		}
		c := m.Add(fmt.Sprintf("c%d", i), releases, good, bad)
		if i < crates/2 {
			m.Use(c)
			continue
		}
		parent := m.Crates[m.random.IntN(i)]
		parent.Need(c, 0, 0)
		if m.random.IntN(4) == 0 && parent.Bad > parent.Good { // so that some mixtures do not resolve
			parent.Need(c, c.Bad, parent.Bad)
		}
	}
	m.Crates[3].Need(m.AddLine(m.Crates[2].Name, "0.1.%d", 4, 1, 2), 0, 0) // one name on two lines
	return m
}

func (m *model) between(low, high int) int { return low + m.random.IntN(high-low+1) }

// loose publishes a crate that went through many releases between the lockfiles.
func (m *model) loose() *madeup.Crate {
	return m.Add(fmt.Sprintf("x%d", len(m.Crates)), 12, m.between(0, 2), m.between(9, 11))
}

// used is loose, with a place in the graph.
func (m *model) used() *madeup.Crate {
	parent := m.Crates[m.random.IntN(len(m.Crates))]
	c := m.loose()
	if m.random.IntN(5) < 3 {
		parent.Need(c, 0, 0)
	} else {
		m.Use(c)
	}
	return c
}

func testFails(name string) search.Outcome {
	failure := search.Failure{Stage: search.Running, Signature: "test: " + name, Tests: []string{name}}
	return search.Outcome{Status: answer.TrialFailed, Failure: failure}
}

func compileFails(c *madeup.Crate, message string) search.Outcome {
	return search.Outcome{Status: answer.TrialFailed, Failure: search.Failure{
		Stage:     search.Compiling,
		Signature: c.Name + ": " + message,
		Steady:    true,
		Named:     []crate.Package{{Name: c.Name}},
	}}
}

func (m *model) plant(outcome search.Outcome, strikes func(*lockfile.File) bool) {
	m.faults = append(m.faults, fault{strikes: strikes, outcome: outcome})
}

// breaks plants a fault in a crate's releases from one on, and records it as the truth.
func (m *model) breaks(c *madeup.Crate, outcome search.Outcome) int {
	first := m.between(c.Good+2, c.Bad-1)
	m.breaksFrom(c, outcome, first, -1)
	return first
}

func (m *model) breaksFrom(c *madeup.Crate, outcome search.Outcome, first, fixed int) {
	m.plant(outcome, func(f *lockfile.File) bool { return c.In(f) >= first && (fixed < 0 || c.In(f) < fixed) })
	m.truths[c] = truth{lastGood: first - 1, firstBad: first, fixedIn: fixed}
}

// Settle stands for Cargo. It works the lockfile out again from the draft's versions, with none of the planner's code.
func (m *model) Settle(_ context.Context, draft *lockfile.File) (*lockfile.File, error) {
	settled := m.Lock(func(c *madeup.Crate) int { return c.In(draft) })
	if settled == nil {
		return nil, fmt.Errorf("the planner broke a requirement:\n%s", draft.Bytes())
	}
	if slices.ContainsFunc(m.unfetchable, settled.Has) {
		return nil, search.Refusal("failed to download")
	}
	return settled, nil
}

func (m *model) Build(_ context.Context, trial search.Trial) (search.Outcome, error) {
	if m.stopAfter > 0 && len(m.trials) == m.stopAfter {
		return search.Outcome{}, search.Stop(answer.Remark{Kind: answer.OutOfBuilds})
	}
	m.trials = append(m.trials, trial)
	return m.outcome(trial.Lockfile), nil
}

// outcome is that of the fault at the earliest stage.
func (m *model) outcome(f *lockfile.File) search.Outcome {
	outcome := search.Outcome{Status: answer.TrialPassed}
	for _, fault := range m.faults {
		earlier := outcome.Status == answer.TrialPassed || fault.outcome.Failure.Stage < outcome.Failure.Stage
		if earlier && fault.strikes(f) {
			outcome = fault.outcome
		}
	}
	return outcome
}

func (m *model) search(ctx context.Context) (*search.Result, error) {
	options := search.Options{Bad: m.BadLock(), Repeat: m.repeat}
	options.Hints = func(search.Failure) []search.Hint { return m.hints }
	if !m.noGood {
		options.Good = m.GoodLock()
	}
	return search.Run(ctx, m, options)
}

// faultsOf returns what is wrong with a result.
func (m *model) faultsOf(result *search.Result) []string {
	var wrong []string
	complain := func(format string, args ...any) { wrong = append(wrong, fmt.Sprintf(format, args...)) }
	if result.Verdict != m.verdict {
		complain("verdict %s (%s), not %s", result.Verdict, fmt.Sprint(result.Grounds), m.verdict)
	}
	built := map[lockfile.Fingerprint]bool{}
	for _, trial := range m.trials {
		if built[trial.Lockfile.Fingerprint()] && !trial.Again {
			complain("built twice: %s", trial.Purpose)
		}
		built[trial.Lockfile.Fingerprint()] = true
		if trial.Purpose == answer.TryVersions && len(lockfile.Changes(trial.From, trial.Lockfile)) == 0 {
			complain("a trial of other versions names none")
		}
		for _, c := range m.Crates {
			held := c.In(trial.Lockfile) == c.Bad || c.In(trial.Lockfile) == c.Good && !m.noGood
			if c.In(trial.Lockfile) >= 0 && c.Releases[c.In(trial.Lockfile)].Yanked && !held {
				complain("built the yanked %s", c.ID(c.In(trial.Lockfile)))
			}
		}
	}
	if result.Verdict != answer.BisectProven {
		if result.Repaired != nil || len(result.Culprits) > 0 {
			complain("accuses without a proof")
		}
		return wrong
	}
	if !built[result.Repaired.Fingerprint()] || m.outcome(result.Repaired).Status != answer.TrialPassed {
		complain("the repair was not built, or fails")
	}
	if moves := lockfile.Changes(m.BadLock(), result.Repaired); len(moves) > m.mostMoves {
		complain("the repair moves %v, more than %d", moves, m.mostMoves)
	}
	if want := len(m.truths); len(result.Culprits) != want && (!m.anyOne || len(result.Culprits) == 0) {
		complain("%d culprits, not %d: %s", len(result.Culprits), want, fmt.Sprint(result.Grounds))
	}
	for _, got := range result.Culprits {
		wrong = append(wrong, m.faultsOfCulprit(got, result.Repaired)...)
	}
	return wrong
}

func (m *model) faultsOfCulprit(got answer.BisectCulprit, repair *lockfile.File) []string {
	for c, truth := range m.truths {
		if c.Name != got.Crate || c.Version(c.Bad) != got.Version {
			continue
		}
		version := func(release int) string {
			if release < 0 {
				return ""
			}
			return c.Version(release)
		}
		var with []lockfile.ID
		if truth.with != nil {
			with = append(with, truth.with.ID(truth.with.Bad))
		}
		want := fmt.Sprint([]string{version(truth.lastGood), version(truth.firstBad), version(truth.fixedIn)}, with)
		have := fmt.Sprint([]string{orEmpty(got.LastGood), orEmpty(got.FirstBad), orEmpty(got.FixedIn)}, got.With)
		if have != want {
			return []string{fmt.Sprintf("%s: %s, not %s", got.Crate, have, want)}
		}
		if truth.fixedIn >= 0 && c.In(repair) != truth.fixedIn {
			return []string{"the repair does not take the mended release"}
		}
		return nil
	}
	return []string{"accuses the innocent " + got.Crate}
}

func orEmpty(text *string) string { return *cmp.Or(text, new("")) }

func (m *model) story() string {
	var lines []string
	for _, trial := range m.trials {
		outcome := m.outcome(trial.Lockfile)
		lines = append(lines, fmt.Sprint(trial.Purpose, trial.Answer().Moved, ": ", outcome.Status, " ", outcome.Failure.Signature))
	}
	return strings.Join(lines, "\n")
}
