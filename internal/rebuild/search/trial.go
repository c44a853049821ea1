package search

import (
	"context"
	"errors"
	"math/bits"
	"slices"

	"depgraph/internal/rebuild/lockfile"
	"depgraph/query/answer"
)

// Trial is one run of the command.
type Trial struct {
	Lockfile *lockfile.File
	Purpose  answer.Purpose
	From     *lockfile.File // in which packages were moved to make it; nil if none were
	Among    int            // for a mixture, how many changes are in question
	Again    bool           // the lockfile has been built before
	Left     int            // about how many more trials there will be

	base      answer.Base // which lockfile From is
	predicted bool        // the search expects it to pass, and has not chosen it for having passed
}

// Answer describes the trial, for a person who is watching.
func (t Trial) Answer() answer.BisectTrial {
	var moved []lockfile.ID
	if t.From != nil {
		moved = destinations(lockfile.Changes(t.From, t.Lockfile))
	}
	return answer.BisectTrial{Purpose: t.Purpose, Moved: lockfile.Spell(moved), Base: t.base, Among: t.Among, Again: t.Again}
}

// pastTrial is a lockfile that has been built.
type pastTrial struct {
	Trial           // as it was first asked for
	outcome Outcome // of its first run
	runs    int     // that gave this outcome
}

// What each part of a search usually costs, for the estimate of the builds that are left.
const (
	buildsToFinish  = 2 // the newest release, and the repair
	buildsToExplore = 3
	buildsToExamine = 2 + buildsToFinish
)

// halvings returns how many trials it takes to pick one of n.
func halvings(n int) int { return bits.Len(uint(max(n, 1) - 1)) }

func (s *search) firstEstimate() int {
	if s.good == nil {
		return buildsToExplore + buildsToExamine
	}
	return halvings(len(lockfile.Changes(s.good, s.Bad))) + buildsToExamine
}

// settle returns what Cargo makes of a draft, or nil if it refuses.
func (s *search) settle(ctx context.Context, draft *lockfile.File) (*lockfile.File, error) {
	key := draft.Fingerprint()
	if settled, asked := s.settled[key]; asked {
		return settled, nil
	}
	if s.built(draft) {
		return draft, nil
	}
	settled, err := s.project.Settle(ctx, draft)
	if _, refused := errors.AsType[Refusal](err); refused {
		settled, err = nil, nil
	}
	s.settled[key] = settled
	return settled, err
}

// reach returns the settled lockfile in which one change is made, or nil if there is none.
func (s *search) reach(ctx context.Context, base *lockfile.File, change lockfile.Change) (*lockfile.File, error) {
	draft, ok := s.planner.Move(base, change)
	if !ok {
		return nil, nil
	}
	settled, err := s.settle(ctx, draft)
	if settled == nil {
		return nil, err
	}
	// Cargo undoes what it cannot allow, and says nothing.
	if p := settled.In(change.To.Slot()); p == nil || p.Precise() != change.To.Precise() {
		return nil, nil
	}
	return settled, nil
}

// past returns what is known of a lockfile, or nil if it has not been built.
func (s *search) past(f *lockfile.File) *pastTrial { return s.trials[f.Fingerprint()] }

// outcomeOf returns the outcome of a lockfile, which is zero if it has not been built.
func (s *search) outcomeOf(f *lockfile.File) Outcome {
	if past := s.past(f); past != nil {
		return past.outcome
	}
	return Outcome{}
}

func (s *search) built(f *lockfile.File) bool { return s.past(f) != nil }

// trialsWith returns the trials that showed a failure.
func (s *search) trialsWith(failure Failure) []*pastTrial {
	return slices.DeleteFunc(slices.Clone(s.inOrder), func(past *pastTrial) bool {
		return past.outcome.Status != answer.TrialFailed || !failure.sameAs(past.outcome.Failure)
	})
}

// anyFreeLockfile returns the last lockfile that was seen to be free of the round's failure, or nil.
func (s *search) anyFreeLockfile() *lockfile.File {
	for _, past := range slices.Backward(s.inOrder) {
		if s.read(past.outcome).free() {
			return past.Lockfile
		}
	}
	return nil
}

// try builds a lockfile, unless that has been done, and reads the outcome.
func (s *search) try(ctx context.Context, trial Trial) (reading, error) {
	outcome, err := s.build(ctx, trial)
	return s.read(outcome), err
}

func (s *search) build(ctx context.Context, trial Trial) (Outcome, error) {
	if s.built(trial.Lockfile) {
		return s.outcomeOf(trial.Lockfile), nil
	}
	trial.Left += s.runsToConfirm()
	trial.base = s.baseOf(trial.From)
	outcome, err := s.project.Build(ctx, trial)
	if err != nil {
		return outcome, err
	}
	past := &pastTrial{Trial: trial, outcome: outcome, runs: 1}
	s.trials[trial.Lockfile.Fingerprint()] = past
	s.inOrder = append(s.inOrder, past)
	if outcome.Status == answer.TrialUntestable {
		return outcome, nil
	}
	return outcome, s.repeatUntil(ctx, trial, s.Repeat)
}

func (s *search) baseOf(from *lockfile.File) answer.Base {
	switch {
	case from == nil || from.Fingerprint() == s.Bad.Fingerprint():
		return answer.OnProject
	case s.good != nil && from.Fingerprint() == s.good.Fingerprint():
		return answer.OnGood
	}
	return answer.OnTrial
}

func destinations(changes []lockfile.Change) []lockfile.ID {
	ids := make([]lockfile.ID, len(changes))
	for i, change := range changes {
		ids[i] = change.To
	}
	return ids
}

// changedPackages returns the packages of a lockfile that stand in the place of an earlier one's.
func changedPackages(before, after *lockfile.File) map[lockfile.ID]bool {
	changed := map[lockfile.ID]bool{}
	for _, change := range lockfile.Changes(before, after) {
		changed[change.To] = true
	}
	return changed
}
