package search

import (
	"context"
	"slices"

	"depgraph/internal/rebuild/lockfile"
	"depgraph/query/answer"
)

// sweepsAllowed bounds the builds that look between the oldest releases and the newest. A failure that can be
// flaky needs more runs than this to clear the dependencies, and these count among them.
const sweepsAllowed = 16

// findBetweenExtremes tries the releases of some packages that no failing trial has had. The two ends of a release
// line say nothing of those between, since the oldest may lack what the newest has lost.
// If it finds no cause and returns no error, then the failure has come with every release.
func (s *search) findBetweenExtremes(
	ctx context.Context, base, failing *lockfile.File, ids []lockfile.ID,
) (cause, bool, error) {
	for range sweepsAllowed {
		before := len(s.inOrder)
		f, seen, err := s.tryDraft(ctx, base, s.draftUntried(base, ids))
		if err != nil {
			return cause{}, false, err
		}
		if seen.free() {
			found, err := s.isolate(ctx, gap{free: f, failing: failing})
			return found, true, stopIfStuck(err)
		}
		if len(s.inOrder) == before { // nothing is left that can be built
			break
		}
	}
	failures := s.trialsWith(s.target)
	open := slices.DeleteFunc(slices.Clone(ids), func(id lockfile.ID) bool { return len(s.untried(id, failures)) == 0 })
	if len(open) > 0 {
		return cause{}, false, s.orHeldByCode(about(answer.NotTriedBetween, open...))
	}
	return cause{}, false, nil
}

// draftUntried moves each package, given parents first, to a release that has not been built.
func (s *search) draftUntried(base *lockfile.File, ids []lockfile.ID) *lockfile.File {
	draft := s.planner.Draft(base)
	for _, id := range ids {
		for _, to := range s.untried(id, s.inOrder) {
			current := draft.In(id.Slot()) // an earlier move may have forced it, or dropped it
			if current.Name == "" || draft.Move(lockfile.Change{From: current, To: to}) {
				break
			}
		}
	}
	return draft.File()
}

// untried returns the releases of a package's line that none of some trials had, the likeliest to work first.
// That is the one before the locked release, and then the one furthest from any that was tried.
func (s *search) untried(id lockfile.ID, trials []*pastTrial) []lockfile.ID {
	if slices.ContainsFunc(trials, func(past *pastTrial) bool { return past.Lockfile.In(id.Slot()) == nil }) {
		return nil // the failure does without it
	}
	older, newer := s.planner.Neighbours(id)
	slices.Reverse(older)
	releases := slices.Concat(older, []lockfile.ID{id}, newer)
	var tried []int
	for i, release := range releases {
		if slices.ContainsFunc(trials, func(past *pastTrial) bool { return past.Lockfile.Has(release) }) {
			tried = append(tried, i)
		}
	}
	priority := map[lockfile.ID]int{}
	for i, release := range releases {
		priority[release] = len(releases)
		for _, other := range tried {
			priority[release] = min(priority[release], max(i-other, other-i))
		}
		if i == len(older)-1 && priority[release] > 0 {
			priority[release] = len(releases)
		}
	}
	releases = slices.DeleteFunc(releases, func(release lockfile.ID) bool { return priority[release] == 0 })
	slices.SortStableFunc(releases, func(a, b lockfile.ID) int { return priority[b] - priority[a] })
	return releases
}
