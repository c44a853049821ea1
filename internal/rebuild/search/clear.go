package search

import (
	"context"
	"slices"

	"depgraph/internal/rebuild/lockfile"
	"depgraph/query/answer"
)

// This file holds what it takes to say that dependencies are not the cause. It goes by the lockfiles that were
// built and never by those that were planned, since a requirement, a yank or Cargo may have kept a package in place.

// findDespiteGood goes on when the good lockfile fails too. A new compiler can break a package that
// neither lockfile changed, and the manifests may keep a change from being undone.
func (s *search) findDespiteGood(ctx context.Context, failing *lockfile.File) (cause, error) {
	if free := s.anyFreeLockfile(); free != nil {
		found, err := s.isolate(ctx, gap{free: free, failing: failing})
		return found, stopIfStuck(err)
	}
	forced, added, unvouched := s.departuresFromGood()
	s.result.GoodFails = len(s.culprits) == 0 && len(unvouched) == 0
	if len(forced)+len(added)+len(unvouched)+len(lockfile.Changes(s.Bad, s.good)) == 0 {
		s.note(answer.Remark{Kind: answer.GoodIsSame})
		return s.findWithoutGood(ctx, failing)
	}
	found, ok, err := s.findFromSuspects(ctx, failing)
	if ok && err == nil && s.result.GoodFails {
		s.note(answer.Remark{Kind: answer.GoodFailsToo})
	}
	if ok || err != nil {
		return found, err
	}
	if found, ok, err := s.findAmong(ctx, failing, slices.Concat(forced, unvouched)); ok || err != nil {
		return found, err
	}
	s.progress = answer.Remark{}
	if len(forced) > 0 {
		return cause{}, s.orHeldByCode(about(answer.ManifestsForce, forced...))
	}
	if found, ok, err := s.findAtExtremes(ctx, s.good, failing, slices.Concat(added, unvouched)); ok || err != nil {
		return found, err
	}
	end := concluded(answer.BisectNotDependencies, answer.GoodFailsAlike)
	if len(s.target.Named) == 0 { // a package that fails in both versions is not cleared
		end.cleared = slices.DeleteFunc(slices.Clone(s.suspects.named), s.good.Has)
	}
	return cause{}, s.clearDependencies(ctx, end, s.good)
}

// departuresFromGood compares the good lockfile as it was built with the one that was given. It returns the packages
// that the manifests have forced in the place of others, those that they have added, and those that were only
// guesses at what worked, each parents first.
func (s *search) departuresFromGood() (forced, added, unvouched []lockfile.ID) {
	changed := changedPackages(s.Good, s.good)
	for _, p := range s.good.TopDown() {
		before := s.Good.Named(p.Name)
		switch {
		case changed[p.ID]:
			forced = append(forced, p.ID)
		case s.Unvouched[p.ID] && !s.unbuilt(p.ID):
			unvouched = append(unvouched, p.ID)
		case s.Good.In(p.Slot()) != nil:
		case len(before) > 0: // from another line or source
			forced = append(forced, p.ID)
		case !p.Source.IsPath():
			added = append(added, p.ID)
		}
	}
	return forced, added, unvouched
}

// findAtExtremes moves some packages of a base to their oldest releases, to their newest, and then to those between.
// If it finds no cause and returns no error, then each has been cleared.
func (s *search) findAtExtremes(
	ctx context.Context, base, failing *lockfile.File, ids []lockfile.ID,
) (cause, bool, error) {
	extremes := map[stride]*lockfile.File{}
	for _, by := range []stride{oldest, newest} {
		f, seen, err := s.tryStride(ctx, base, ids, by)
		switch {
		case err != nil:
			return cause{}, false, err
		case seen.free():
			found, err := s.isolate(ctx, gap{free: f, failing: failing})
			return found, true, stopIfStuck(err)
		case seen != present:
			return cause{}, false, s.nothingHelps()
		}
		extremes[by] = f
	}
	untried := slices.DeleteFunc(slices.Clone(ids), func(id lockfile.ID) bool {
		return s.triedThroughout(id, extremes[oldest], extremes[newest])
	})
	if len(untried) > 0 {
		return cause{}, false, s.notAllTried(untried)
	}
	return s.findBetweenExtremes(ctx, base, failing, slices.DeleteFunc(slices.Clone(ids), s.workedBefore))
}

// workedBefore reports whether the user has vouched for a package.
func (s *search) workedBefore(id lockfile.ID) bool {
	return s.Good != nil && s.Good.Has(id) && !s.Unvouched[id]
}

// triedThroughout reports whether two failing lockfiles had a package at both ends of its release line,
// or one did without it.
func (s *search) triedThroughout(id lockfile.ID, atOldest, atNewest *lockfile.File) bool {
	if id.Source.IsPath() || atOldest.In(id.Slot()) == nil || atNewest.In(id.Slot()) == nil {
		return true
	}
	releases := s.project.Releases(id.Name, id.Source)
	if id.Source.IsGit() || s.OnlyVendored || len(releases) == 0 {
		return false // its other versions are unknown
	}
	older, newer := s.planner.Neighbours(id)
	switch {
	case len(older) > 0 && !atOldest.Has(older[len(older)-1]):
		return false
	case len(newer) > 0 && !atNewest.Has(newer[len(newer)-1]):
		return false
	case len(older) > 0: // a suspect's fault may have come with its whole line
		return !slices.Contains(s.suspects.named, id) || id.At(releases[0].Version).Slot() == id.Slot()
	}
	// It never went back. Then the fault may have come with it, if there is an earlier release of any kind.
	isFirst := releases[0].Version == id.Version
	return isFirst && (len(newer) > 0 || len(releases) == 1)
}

// clearDependencies returns the conclusion that no dependency is the cause, if the builds show that.
func (s *search) clearDependencies(ctx context.Context, end *Conclusion, repeat *lockfile.File) error {
	if s.anyFreeLockfile() != nil { // so the versions do matter
		return stopIfStuck(errNotIsolated)
	}
	if len(s.heldByCode) > 0 {
		return s.nothingHelps()
	}
	if untried := slices.DeleteFunc(slices.Clone(s.suspects.named), s.suspectTried); len(untried) > 0 {
		return s.notAllTried(untried)
	}
	if len(s.culprits) > 0 || s.target.TimedOut {
		return end // it becomes inconclusive, so more runs would be wasted
	}
	failures, err := s.confirmClearing(ctx, repeat)
	if err != nil {
		return err
	}
	if !s.target.Steady {
		end.Grounds = append(end.Grounds, answer.Remark{Kind: answer.NeverPassed, Count: failures})
	}
	return end
}

// suspectTried reports whether the round's failure came without a suspect,
// and with the version of it that is thought to work: the good lockfile's, or else a hint's.
func (s *search) suspectTried(id lockfile.ID) bool {
	works, hinted := s.suspects.works[id]
	if !hinted || s.good != nil && !s.good.Has(id) {
		return s.failsWithout(s.target, id)
	}
	return slices.ContainsFunc(s.trialsWith(s.target), func(past *pastTrial) bool {
		return past.Lockfile.Has(works) && !past.Lockfile.Has(id)
	})
}

func (s *search) failsWithout(failure Failure, id lockfile.ID) bool {
	return slices.ContainsFunc(s.trialsWith(failure), func(past *pastTrial) bool { return !past.Lockfile.Has(id) })
}

func (s *search) notAllTried(ids []lockfile.ID) error {
	var suspects, others []lockfile.ID
	for _, id := range ids {
		if slices.Contains(s.suspects.named, id) {
			suspects = append(suspects, id)
		} else {
			others = append(others, id)
		}
	}
	return s.orHeldByCode(about(answer.NotAllTried, append(suspects, others...)...))
}

// orHeldByCode ends a search that found no way out. A raised requirement that could not be tested is the better ground.
func (s *search) orHeldByCode(ground answer.Remark) error {
	s.progress = answer.Remark{}
	if len(s.heldByCode) > 0 {
		ground = about(answer.HeldByCode, s.heldByCode...)
	}
	return Stop(ground)
}

// clearedByRepair returns the suspects that a repair shows to be innocent. That it passes with one in place is not
// enough, since the suspect may be the half of a pair that could not be moved.
func (s *search) clearedByRepair(repaired *lockfile.File, suspects []lockfile.ID) []lockfile.ID {
	involved := packagesOf(s.culprits)
	for _, c := range s.culprits {
		involved = append(involved, c.partners...)
	}
	var cleared []lockfile.ID
	for _, id := range suspects {
		isVictim := s.result.First.names(id)
		passed := repaired.Has(id) || isVictim && s.passedWith(id) // the repair may have taken a victim forward
		if !passed || slices.Contains(involved, id) {
			continue
		}
		if isVictim || s.workedBefore(id) || s.failsWithout(s.result.First, id) {
			cleared = append(cleared, id)
		}
	}
	return cleared
}

func (s *search) passedWith(id lockfile.ID) bool {
	return slices.ContainsFunc(s.inOrder, func(past *pastTrial) bool {
		return past.outcome.Status == answer.TrialPassed && past.Lockfile.Has(id)
	})
}
