package history

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"depgraph/internal/crate"
	"depgraph/internal/run"
	"depgraph/query/answer"
)

// Jobs of one name whose logs show the same settings can still be told apart by when they run.

// byPlaceInRound divides runs that as a rule start together, as do two workflows on one push.
func byPlaceInRound(s series) []string {
	const leastRounds = 2
	rounds := s.startedTogether()
	bySize := map[int]int{}
	for _, together := range rounds {
		if !s.mayBeReruns(together) {
			bySize[len(together)]++
		}
	}
	for size, count := range bySize {
		if size > 1 && count >= leastRounds && 2*count > len(rounds) {
			return s.nameByPlace(rounds, size)
		}
	}
	return nil
}

// startedTogether returns the positions of the runs that began on one commit within the length of a round.
func (s series) startedTogether() (rounds [][]int) {
	latest := map[string]int{} // by commit
	for i, r := range s.runs {
		at, known := latest[r.Commit]
		if !known || r.StartedAt.Sub(s.runs[rounds[at][0]].StartedAt) > roundLength {
			at = len(rounds)
			latest[r.Commit] = at
			rounds = append(rounds, nil)
		}
		rounds[at] = append(rounds[at], i)
	}
	return rounds
}

// mayBeReruns reports whether runs could be the tries of one job. Nobody tries a pass again, nor anything at once.
func (s series) mayBeReruns(together []int) bool {
	const soonestRerun = time.Minute
	first, last := s.runs[together[0]], s.runs[together[len(together)-1]]
	if first.Commit == "" || last.Attempt > first.Attempt { // without a commit they may be any two builds
		return true
	}
	return first.Outcome != run.Pass && last.StartedAt.Sub(first.StartedAt) >= soonestRerun
}

// nameByPlace numbers the runs of each round that has all of the jobs.
func (s series) nameByPlace(rounds [][]int, jobs int) []string {
	names := make([]string, len(s.runs))
	for _, together := range rounds {
		if len(together) != jobs {
			continue
		}
		slices.SortStableFunc(together, func(a, b int) int { return compareNamesakes(s.runs[a], s.runs[b]) })
		for place, i := range together {
			names[i] = s.nameWith(strconv.Itoa(place + 1))
		}
	}
	return names
}

// compareNamesakes orders the runs of a round in a way that holds from night to night, as their starts do not.
// The job with the newer toolchain or packages comes later, as does the one that fails.
func compareNamesakes(a, b *run.Run) int {
	return cmp.Or(
		strings.Compare(imageOf(a), imageOf(b)),
		strings.Compare(a.Rustc, b.Rustc),
		compareShown(a, b),
		answer.TrueFirst(len(a.Updates) == 0, len(b.Updates) == 0),
		answer.TrueFirst(!a.Outcome.Failed(), !b.Outcome.Failed()),
		len(a.Packages[run.PhaseDownloaded])-len(b.Packages[run.PhaseDownloaded]),
		len(a.Packages[run.PhaseCompiled])-len(b.Packages[run.PhaseCompiled]),
	)
}

// imageOf returns the runner's image without the number of its weekly build.
func imageOf(r *run.Run) string {
	image, _, _ := strings.Cut(r.Runner, " ")
	return image
}

// compareShown is positive when the first run has the newer versions of the packages that both show.
func compareShown(a, b *run.Run) int {
	balance := 0
	theirs := shownBy(b)
	for line, version := range shownBy(a) {
		if other, both := theirs[line]; both {
			balance += crate.CompareVersions(version, other)
		}
	}
	return balance
}

// shownBy returns the version that a run shows of each line of releases.
func shownBy(r *run.Run) map[crate.Package]string {
	shown := map[crate.Package]string{}
	for _, p := range r.PackagesIn(run.PhaseLocked, run.PhaseDownloaded, run.PhaseCached, run.PhaseCompiled) {
		shown[lineOf(p)] = p.Version
	}
	return shown
}

// scheduleSlack is how far apart the daily starts of a scheduled job may be.
const scheduleSlack = 90 * time.Minute

const day = 24 * time.Hour

func timeOfDay(r *run.Run) time.Duration { return r.StartedAt.Sub(r.StartedAt.Truncate(day)) }

func isSameTimeOfDay(a, b *run.Run) bool {
	apart := (timeOfDay(a) - timeOfDay(b)).Abs()
	return min(apart, day-apart) <= scheduleSlack
}

// byTimeOfDay divides a scheduled job from its namesakes, if they keep building different things. One job
// may well run both at night and on each push, but it does not go back and forth between versions.
func byTimeOfDay(s series) []string {
	start := s.busiestTime()
	scheduled := make([]bool, len(s.runs))
	for i, r := range s.runs {
		scheduled[i] = (timeOfDay(r)-start+day)%day <= scheduleSlack
	}
	if !s.alternates(scheduled) {
		return nil
	}
	names := slices.Repeat([]string{s.name}, len(s.runs))
	for i := range names {
		if scheduled[i] {
			names[i] = s.nameWith(time.Time{}.Add(start).Format("15:04"))
		}
	}
	return names
}

// busiestTime returns the time of day from which the most runs start within the slack of a schedule.
func (s series) busiestTime() time.Duration {
	times := make([]time.Duration, 0, 2*len(s.runs))
	for _, r := range s.runs {
		times = append(times, timeOfDay(r), timeOfDay(r)+day) // a schedule may straddle midnight
	}
	slices.Sort(times)
	var busiest time.Duration
	most := 0
	for i, start := range times[:len(s.runs)] {
		end, _ := slices.BinarySearch(times, start+scheduleSlack+1)
		if end-i > most {
			busiest, most = start, end-i
		}
	}
	return busiest
}

// alternates reports whether something comes and goes as two sets of runs take turns.
func (s series) alternates(inFirstSet []bool) bool {
	var handovers [][2]*run.Run // the last run of a turn, and the first of the next
	previous := -1
	for i, r := range s.runs {
		if r.Outcome == run.Unknown || r.Failure.Tool.Name != "" { // it says little of the project's packages
			continue
		}
		if previous >= 0 && inFirstSet[i] != inFirstSet[previous] {
			handovers = append(handovers, [2]*run.Run{s.runs[previous], r})
		}
		previous = i
	}
	// A pin that is soon taken out makes a version come and go once, but not twice in a row.
	for i := 2; i < len(handovers); i++ {
		earlier, later := handovers[i-2], handovers[i]
		if comesAndGoes(earlier[0], earlier[1], later[0], later[1]) {
			return true
		}
	}
	return false
}

// comesAndGoes reports whether the first and third of four runs have something that the second and fourth lack.
func comesAndGoes(first, second, third, fourth *run.Run) bool {
	if differs(first.Rustc, second.Rustc) && first.Rustc == third.Rustc && second.Rustc == fourth.Rustc {
		return first.Runner == second.Runner // or else a new image, with its rustc, is being rolled out
	}
	again := map[crate.Package]bool{}
	for _, p := range broughtBy(third) {
		again[p] = true
	}
	twice := slices.DeleteFunc(broughtBy(first), func(p crate.Package) bool { return !again[p] })
	if len(twice) == 0 {
		return false
	}
	inSecond, inFourth := shownBy(second), shownBy(fourth)
	return slices.ContainsFunc(twice, func(p crate.Package) bool {
		return lacks(second, inSecond[lineOf(p)], p, first) && lacks(fourth, inFourth[lineOf(p)], p, third)
	})
}

// broughtBy returns the packages that a run did not merely build again because one below them had changed.
func broughtBy(r *run.Run) []crate.Package {
	if len(r.Packages[run.PhaseDownloaded]) > 0 {
		return r.PackagesIn(run.PhaseLocked, run.PhaseDownloaded)
	}
	return r.PackagesIn(run.PhaseLocked, run.PhaseCompiled)
}

// lacks reports whether a run, which shows some version of a package or none, lacks the one that the run before it had.
func lacks(r *run.Run, version string, p crate.Package, before *run.Run) bool {
	if version != "" {
		return version != p.Version
	}
	// A run that fails does not as a rule save its cache, so the next run of its job would have printed the package.
	savedAnyway := before.Cache == run.CacheMiss && r.Cache == run.CacheHit
	return before.Outcome.Failed() && r.Outcome == run.Pass && !savedAnyway
}
