package search

import (
	"context"

	"depgraph/internal/rebuild/lockfile"
	"depgraph/query/answer"
)

// A failure that can be flaky must pass a significance test, at the level of 1%, before a verdict rests on it.
// The null hypothesis is that each run fails with some probability p, whatever the versions. The search has an
// explanation for any series of outcomes, so its own trials are no evidence. Only a run whose outcome was
// predicted counts, and the first that goes against its prediction ends the search as flaky.
const (
	// A proof takes 3 predicted failures and 4 predicted passes. Chance gives those with the probability
	// p³(1-p)⁴, which is at most 0.84%, at p = 3/7. No 6 runs stay under 1%.
	failuresToProve = 3
	passesToProve   = 4

	// "Not the dependencies" takes 23 failures and no pass. After the first, chance gives those with the probability
	// p²². With the false proofs, that is under 1% for p up to 0.8. No number of runs would do for every p,
	// since a test that nearly always fails looks just like one that always does.
	failuresToClear = 23
)

const (
	// runsBeforeSearch is how often a failure must come before other versions are compiled. It is part of the
	// runs above, and shows most flaky tests early.
	runsBeforeSearch = 3
	// maxUntestableRepeats ends a search whose lockfiles can no longer be tested.
	maxUntestableRepeats = 6
)

var (
	errSometimesPasses = concluded(answer.BisectFlaky, answer.PassedAndFailed)
	errFailsVariously  = concluded(answer.BisectFlaky, answer.FailedVariously)
)

// repeatUntil runs a trial until its lockfile has given the same outcome some number of times.
// It ends the search if an outcome differs.
func (s *search) repeatUntil(ctx context.Context, trial Trial, runs int) error {
	past := s.past(trial.Lockfile)
	leftAfter := trial.Left
	trial.Again = true
	for untestable := 0; past.runs < runs; {
		trial.Left = leftAfter + runs - past.runs - 1
		next, err := s.project.Build(ctx, trial)
		if err != nil {
			return err
		}
		if next.Status != answer.TrialUntestable {
			if err := past.add(next); err != nil {
				return err
			}
			continue
		}
		untestable++
		if untestable == maxUntestableRepeats {
			return Stop(answer.Remark{Kind: answer.RepeatsUntestable, Detail: next.Reason})
		}
	}
	return nil
}

// add counts another run of a lockfile, or returns the conclusion that the command is flaky.
func (t *pastTrial) add(next Outcome) error {
	first := t.outcome
	switch {
	case first.Status != next.Status:
		return errSometimesPasses
	case first.Status == answer.TrialPassed || first.Failure.sameAs(next.Failure):
	case overlap(first.Failure.Tests, next.Failure.Tests):
		t.outcome.Failure.anyMessage = true
	case first.Failure.Steady && next.Failure.Steady: // two packages that both fail to compile, in either order
	default:
		return errFailsVariously
	}
	t.runs++
	return nil
}

// confirmFailure makes sure that a round's failure repeats, unless it is of a kind that always does.
func (s *search) confirmFailure(ctx context.Context, failing *lockfile.File) error {
	if s.target.Steady {
		return nil
	}
	trial := Trial{Lockfile: failing, Purpose: answer.TryFailing, Left: s.firstEstimate() + s.runsToConfirm()}
	if err := s.repeatUntil(ctx, trial, runsBeforeSearch); err != nil {
		return err
	}
	s.target = s.outcomeOf(failing).Failure
	return nil
}

// runsToConfirm returns about how many runs confirmCause will add to a round.
func (s *search) runsToConfirm() int {
	if s.target.Steady || len(s.trials) == 0 { // before the first build, no failure is known
		return 0
	}
	return failuresToProve + passesToProve - runsBeforeSearch
}

// confirmCause repeats the lockfiles that show a round's cause and its repair, until chance is ruled out.
func (s *search) confirmCause(ctx context.Context, found cause, failing, repaired *lockfile.File) error {
	if s.target.Steady {
		return nil
	}
	s.progress = about(answer.ChanceNotRuledOut, packagesOf(found.culprits)...)
	passes := s.outcomeOf(repaired).Status == answer.TrialPassed
	// The repair says nothing of the culprit if another cause hides what it did, or if it moved only the victims.
	if !passes || leavesInPlace(found, lockfile.Changes(failing, repaired)) {
		with, without, err := s.isolatedTrials(ctx, found)
		if err != nil {
			return err
		}
		if err := s.confirmDifference(ctx, with, without); err != nil || !passes {
			return err
		}
	}
	with := Trial{Lockfile: failing, Purpose: answer.TryFailing}
	return s.confirmDifference(ctx, with, Trial{Lockfile: repaired, Purpose: answer.TryRepair})
}

// confirmDifference repeats a trial that has the round's failure, and one that has not.
func (s *search) confirmDifference(ctx context.Context, with, without Trial) error {
	// The search chose each lockfile for its first outcome, so that one does not count, unless it was predicted.
	failures := 1 + failuresToProve
	passes := 1 + passesToProve
	if s.past(without.Lockfile).predicted {
		passes--
	}
	// A failure must come between the passes, however many runs --repeat has made. Otherwise an outage that has
	// ended, or a timeout that was spent on compiling, would look like a repair.
	const passesFirst = passesToProve / 2
	without.Left = 1 + passes - passesFirst
	if err := s.repeatUntil(ctx, without, passesFirst); err != nil {
		return err
	}
	with.Left = passes - passesFirst
	if err := s.repeatUntil(ctx, with, max(failures, s.past(with.Lockfile).runs+1)); err != nil {
		return err
	}
	without.Left = 0
	return s.repeatUntil(ctx, without, max(passes, s.past(without.Lockfile).runs+1))
}

// isolatedTrials returns two lockfiles that differ only in a cause, of which one has the failure and one has not.
func (s *search) isolatedTrials(ctx context.Context, found cause) (with, without Trial, err error) {
	g := found.group
	if len(found.lines) > 0 {
		if g, err = s.eitherSide(ctx, found.lines[0], found.culprits[0]); err != nil {
			return with, without, err
		}
	}
	if g.free == nil || g.failing == nil {
		return with, without, stopIfStuck(errNotIsolated)
	}
	with = Trial{Lockfile: g.failing, Purpose: answer.TryVersions, From: g.free}
	without = Trial{Lockfile: g.free, Purpose: answer.TryWithoutChange, From: g.failing}
	seenWith, err := s.try(ctx, with)
	if err != nil {
		return with, without, err
	}
	seenWithout, err := s.try(ctx, without)
	if err == nil && (seenWith != present || !seenWithout.free()) {
		err = stopIfStuck(errGoodFails)
	}
	return with, without, err
}

// confirmClearing repeats a lockfile until the failure has come too often for a flaky test.
// It returns how many runs have shown the failure.
func (s *search) confirmClearing(ctx context.Context, f *lockfile.File) (int, error) {
	failures := 0
	for _, past := range s.trialsWith(s.target) {
		failures += past.runs
	}
	if s.target.Steady || failures >= failuresToClear {
		return failures, nil
	}
	s.progress = answer.Remark{Kind: answer.FlakyNotRuledOut}
	past := s.past(f)
	trial := past.Trial
	trial.Left = 0
	return failuresToClear, s.repeatUntil(ctx, trial, past.runs+failuresToClear-failures)
}
