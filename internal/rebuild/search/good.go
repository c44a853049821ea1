package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"depgraph/internal/rebuild/lockfile"
	"depgraph/query/answer"
)

// prepareGood takes the bad lockfile back to the good one's versions.
func (s *search) prepareGood(ctx context.Context) error {
	if s.Good == nil {
		return nil
	}
	draft := s.draftWith(lockfile.Changes(s.Bad, s.Good))
	good, err := s.project.Settle(ctx, draft)
	if _, refused := errors.AsType[Refusal](err); refused && s.Guessed {
		s.setGoodAside()
		return nil
	}
	if err != nil {
		return fmt.Errorf("the good lockfile cannot be used: %w", err)
	}
	s.settled[draft.Fingerprint()] = good
	s.goodInFull = good
	s.good = good
	return nil
}

// draftWith makes changes to the bad lockfile. The manifests may forbid some.
func (s *search) draftWith(wishes []lockfile.Change) *lockfile.File {
	if draft, ok := s.planner.MoveTogether(s.Bad, wishes...); ok {
		return draft
	}
	return s.planner.MoveAsFarAsAllowed(s.Bad, wishes...)
}

func (s *search) setGoodAside() {
	s.Good = nil
	s.goodInFull = nil
	s.good = nil
}

// raisedIn returns the changes that would take back the requirements which have been raised since the good lockfile,
// the likeliest first.
func (s *search) raisedIn(f *lockfile.File) []lockfile.Change {
	raised := slices.DeleteFunc(lockfile.Changes(f, s.goodInFull), func(undo lockfile.Change) bool {
		return !s.planner.NeedsEdit(f, undo)
	})
	slices.SortStableFunc(raised, func(a, b lockfile.Change) int {
		return cmp.Compare(s.weight(b.Reversed()), s.weight(a.Reversed()))
	})
	return raised
}

// chooseGood sets the lockfile that a round takes to be free of its failure. It returns a narrower gap if it finds one.
//
// The good lockfile is usually taken on trust. It is built first if it is a guess, or if it takes requirements back:
// the commit that raised one may also have fitted the project's code to it.
func (s *search) chooseGood(ctx context.Context, failing *lockfile.File) (*gap, error) {
	s.good = s.goodInFull
	if s.good == nil {
		return nil, nil
	}
	raised := s.raisedIn(failing)
	if len(raised) == 0 && !s.Guessed {
		return nil, nil
	}
	seen, err := s.tryGood(ctx)
	if err == nil && seen == unclear && len(raised) > 0 {
		seen, err = s.tryGoodKeeping(ctx, raised)
	}
	if err != nil || seen.free() {
		return nil, err
	}
	for _, undo := range raised {
		f, seen, err := s.tryChange(ctx, failing, undo)
		if err != nil {
			return nil, err
		}
		if seen.free() {
			return &gap{free: f, failing: failing}, nil
		}
		if seen != present && !s.failsWithout(s.target, undo.From) {
			s.heldByCode = append(s.heldByCode, undo.From)
		}
	}
	if s.Guessed {
		s.setGoodAside()
	}
	return nil, nil
}

func (s *search) tryGood(ctx context.Context) (reading, error) {
	return s.try(ctx, Trial{Lockfile: s.good, Purpose: answer.TryGood, From: s.Bad, Left: s.firstEstimate()})
}

// tryGoodKeeping makes the good lockfile one in which the raised requirements stay as they are, and builds it.
func (s *search) tryGoodKeeping(ctx context.Context, raised []lockfile.Change) (reading, error) {
	var wishes []lockfile.Change
	for _, undo := range raised {
		wishes = append(wishes, lockfile.Change{From: undo.From, To: undo.From})
	}
	for _, undo := range lockfile.Changes(s.Bad, s.goodInFull) {
		if !s.planner.NeedsEdit(s.Bad, undo) {
			wishes = append(wishes, undo)
		}
	}
	kept, err := s.settle(ctx, s.draftWith(wishes))
	if kept == nil {
		return unclear, err
	}
	s.good = kept
	return s.tryGood(ctx)
}

// tryChange builds a lockfile with one change made. The lockfile is nil if Cargo refuses that.
func (s *search) tryChange(
	ctx context.Context, base *lockfile.File, change lockfile.Change,
) (*lockfile.File, reading, error) {
	f, err := s.reach(ctx, base, change)
	if f == nil {
		return nil, unclear, err
	}
	return s.tryDraft(ctx, base, f)
}
