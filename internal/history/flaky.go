package history

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"depgraph/internal/run"
	"depgraph/query/answer"
)

const (
	// leastFlakiness is the rate of failure assumed of a flaky test that has shown
	// a lower one, since a few failures say little about the rate.
	leastFlakiness = 0.1
	// tooLucky is the chance below which a streak of failures is not put down to luck.
	tooLucky = 0.01
	// longestFluke is the most failures in an episode that is taken as a sign of flakiness.
	longestFluke = 2
)

// separateFlaky returns the episodes that are breaks, and the tests that are flaky.
func (p *project) separateFlaky() (breaks []*episode, flaky []answer.FlakyTest) {
	for _, episodes := range p.episodes() {
		t := episodes[0].trail
		switch {
		case t.kind == mishap:
			breaks = append(breaks, slices.DeleteFunc(episodes, (*episode).isOneRound)...)
		case t.kind == failedTest && isFlaky(episodes):
			lasting, flukes := splitFlukes(episodes)
			breaks = append(breaks, lasting...)
			if len(flukes) > 0 {
				flaky = append(flaky, p.flakyTest(t, flukes))
			}
		default:
			breaks = append(breaks, episodes...)
		}
	}
	slices.SortFunc(flaky, func(a, b answer.FlakyTest) int {
		return cmp.Or(b.Failures-a.Failures, strings.Compare(a.Test, b.Test))
	})
	return breaks, flaky
}

func (e *episode) isOneRound() bool { return e.last == e.spells[0].first().round }

// isFlaky reports whether a test both passed and failed on the same code, or keeps failing for a run or two.
// A test that was broken twice and mended twice is not flaky.
func isFlaky(episodes []*episode) bool {
	single, brief := 0, 0
	for _, e := range episodes {
		if slices.ContainsFunc(e.spells, (*spell).isFluke) {
			return true
		}
		if e.ended == nil { // so nothing shows that it is brief
			continue
		}
		if len(e.failures) == 1 {
			single++
		}
		if len(e.failures) <= longestFluke {
			brief++
		}
	}
	// Two real breaks may both be mended quickly, but hardly before the next run.
	const breaksByChance = 2
	return brief > breaksByChance || brief == breaksByChance && single > 0
}

// isFluke reports whether a spell ended, and nothing explains both its start and its end.
func (s *spell) isFluke() bool {
	if s.mended == nil {
		return false // it may be the first night of a break
	}
	if isSameBuild(s.last(), s.mended) && !s.lastedAsLongAsAnImage() {
		return true
	}
	if s.good == nil || len(s.failures) > 1 {
		return false
	}
	return isSameBuild(s.good, s.first()) || s.passedWithWhatArrived()
}

// lastedAsLongAsAnImage reports whether several failures began and ended with changes of the machine's image.
func (s *spell) lastedAsLongAsAnImage() bool {
	return len(s.failures) > 1 && s.good != nil && differs(s.good.Runner, s.first().Runner) && differs(s.last().Runner, s.mended.Runner)
}

// isSameBuild reports whether two runs of a job are known to have had the same commit, and show no other difference.
func isSameBuild(a, b *build) bool {
	if a.Commit == "" || a.Commit != b.Commit || a.Rustc != b.Rustc {
		return false
	}
	return len(changedSlots(a, b)) == 0
}

// passedWithWhatArrived reports whether the test passed again on the same commit, with every bump still in place.
func (s *spell) passedWithWhatArrived() bool {
	if s.first().Commit == "" || s.first().Commit != s.mended.Commit || s.first().Rustc != s.mended.Rustc {
		return false
	}
	moved := changedSlots(s.first(), s.mended)
	arrived := changedSlots(s.good, s.first())
	return !slices.ContainsFunc(arrived, func(at slot) bool { return slices.Contains(moved, at) })
}

// splitFlukes sorts the episodes of a flaky test. Even a flaky test can
// really break, and then it fails more often in a row than its luck allows.
func splitFlukes(episodes []*episode) (lasting []*episode, flukes []*build) {
	t := episodes[0].trail
	tries := t.tries()
	for _, e := range episodes {
		streak := len(e.failures)
		rate := max(leastFlakiness, float64(len(t.failures)-streak)/float64(max(tries-streak, 1)))
		chances := tries // for such a streak to begin
		if e.ended == nil {
			chances = 1
		}
		if streak > longestFluke && float64(chances)*math.Pow(rate, float64(streak)) < tooLucky {
			lasting = append(lasting, e)
		} else {
			flukes = append(flukes, e.failures...)
		}
	}
	slices.SortFunc(flukes, compareBuilds)
	return lasting, flukes
}

func (p *project) flakyTest(t *trail, failures []*build) answer.FlakyTest {
	return answer.FlakyTest{
		Subject:    p.result.Subject,
		Test:       t.name,
		Failures:   len(failures),
		Tries:      t.tries(),
		Jobs:       jobNames(failures),
		LastFailed: failures[len(failures)-1].start(),
		Runs:       idsOf(failures),
	}
}

// tries counts the runs that got as far as their tests, in the jobs where this one has failed.
func (t *trail) tries() int {
	jobs := map[*job]bool{}
	count := 0
	for _, failed := range t.failures {
		if jobs[failed.job] {
			continue
		}
		jobs[failed.job] = true
		for _, b := range failed.job.builds {
			if b.Progress >= run.TestsStarted {
				count++
			}
		}
	}
	return count
}
