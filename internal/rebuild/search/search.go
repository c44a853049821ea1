// Package search finds the versions that make a command fail, in as few builds as it can. It runs nothing itself.
//
// It goes in rounds, one for each independent cause:
//
//  1. Find a lockfile that is free of the failure: the good one (good.go), or else one found by moving the suspects
//     (explore.go). A package that needs a newer Rust takes no search, since the index has its releases (rust.go).
//  2. Narrow the changes between the two lockfiles to one (narrow.go).
//  3. Make that change alone, a release at a time, to find where the fault came and went (releases.go).
//     If it does no harm alone, it is half of a pair, and step 2 finds the other half (cause.go).
//  4. Take the failing lockfile to the best release, and build that (repair.go). If it still fails, another round begins.
//
// No verdict rests on a failure that can be flaky until repeated runs have ruled chance out (confirm.go), and no
// dependency is cleared unless a build really had other versions of it (clear.go).
//
// Steps 2 and 3 halve the likelihood and not the list: every release is a chance to break something,
// and those of a suspect count for more (suspects.go). A wrong guess costs builds, and never the answer.
package search

import (
	"context"
	"errors"

	"depgraph/internal/rebuild/catalog"
	"depgraph/internal/rebuild/lockfile"
	"depgraph/internal/rebuild/move"
	"depgraph/query/answer"
)

// Project is what a search experiments on.
type Project interface {
	catalog.Catalog
	// Settle returns what Cargo makes of a draft, with its packages fetched.
	// It returns a Refusal if Cargo will not have it.
	Settle(ctx context.Context, draft *lockfile.File) (*lockfile.File, error)
	// Build runs the command under a settled lockfile. It may end the search with a Conclusion.
	Build(ctx context.Context, trial Trial) (Outcome, error)
}

// Refusal is the error for a lockfile that cannot be resolved or fetched.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// Options is a question for a search.
type Options struct {
	Bad    *lockfile.File       // settled
	Good   *lockfile.File       // nil if none is known
	Hints  func(Failure) []Hint // suspects from outside the log; may be nil
	Repeat int                  // how often to run each trial; once if 0

	Guessed   bool                 // nobody has said that Good worked
	Unvouched map[lockfile.ID]bool // the packages of Good that may not be as they were when it worked

	Rust         string // the toolchain's version; empty if a release's rust-version does not count
	PromisedRust string // the project's own rust-version; may be empty

	FlakyTests []string // that are known to fail at random now and then
	// OnlyVendored says that the project lists a vendor folder's releases, and not all that were published.
	OnlyVendored bool
	// SameCode reports whether two settled releases differ only in their manifests. It may be nil.
	SameCode func(a, b lockfile.ID) bool
}

// roundsAllowed ends a search in which every repair uncovers another failure.
const roundsAllowed = 8

type search struct {
	Options
	project Project
	planner *move.Planner

	settled  map[lockfile.Fingerprint]*lockfile.File // by draft; nil for one that Cargo refused
	trials   map[lockfile.Fingerprint]*pastTrial
	inOrder  []*pastTrial    // the same, as they were built
	compiled map[string]bool // the crates that the first build compiled

	goodInFull *lockfile.File // Options.Good, as far as the manifests can be made to allow it
	good       *lockfile.File // that this round goes by; nil if there is none
	target     Failure        // that this round is about
	suspects   suspects
	heldByCode []lockfile.ID // whose raised requirements could not be taken back, since something else fails then
	grouped    map[gap][]*unit
	culprits   []culprit
	progress   answer.Remark // what is known so far, for a search that is cut short
	result     Result
}

// Run searches. It returns an error only if the project does.
func Run(ctx context.Context, project Project, options Options) (*Result, error) {
	s := &search{
		Options:  options,
		project:  project,
		settled:  map[lockfile.Fingerprint]*lockfile.File{},
		trials:   map[lockfile.Fingerprint]*pastTrial{},
		compiled: map[string]bool{},
		result:   Result{BisectResult: answer.NewBisectResult()},
	}
	s.aimAt(options.Bad)
	err := s.run(ctx)
	if end, ok := errors.AsType[*Conclusion](err); ok {
		s.conclude(end)
		return &s.result, nil
	}
	if err != nil {
		return nil, err
	}
	return &s.result, nil
}

// aimAt makes the planner prefer a lockfile's versions when a move forces others.
func (s *search) aimAt(f *lockfile.File) {
	known := []*lockfile.File{f, s.Bad}
	if s.Good != nil {
		known = append(known, s.Good)
	}
	s.planner = move.NewPlanner(s.project, known...)
	s.planner.Rust = s.Rust
}

func (s *search) run(ctx context.Context) error {
	if err := s.prepareGood(ctx); err != nil {
		return err
	}
	outcome, err := s.build(ctx, Trial{Lockfile: s.Bad, Purpose: answer.TryProject, Left: s.firstEstimate()})
	switch {
	case err != nil:
		return err
	case outcome.Status == answer.TrialPassed:
		return concluded(answer.BisectPasses, answer.OwnLockfilePasses)
	case outcome.Status == answer.TrialUntestable:
		return Stop(answer.Remark{Kind: answer.ProjectUntestable, Detail: outcome.Reason})
	}
	s.result.setFailure(outcome.Failure)
	for _, name := range outcome.Failure.Built {
		s.compiled[name] = true
	}
	return s.repairAll(ctx)
}

// repairAll goes round by round from the bad lockfile to one that passes.
func (s *search) repairAll(ctx context.Context) error {
	failing := s.Bad
	var firstSuspects []lockfile.ID
	// An old cargo names one package at a time that is too new for it, and those rounds take no search.
	for round, searches := 0, 0; searches < roundsAllowed && round < roundsAllowed+len(s.Bad.Packages); round++ {
		previous := s.target
		err := s.beginRound(ctx, failing)
		if errors.Is(err, errSometimesPasses) && previous.Steady {
			s.note(answer.Remark{Kind: answer.SomethingElseFlaky})
			s.prove(failing, firstSuspects)
			return nil
		}
		if err != nil {
			return err
		}
		if round == 0 {
			firstSuspects = s.suspects.named
		}
		found, err := s.findCause(ctx, failing)
		if err != nil {
			return err
		}
		if !found.fromIndex {
			searches++
		}
		repaired, err := s.repair(ctx, failing, found)
		if err != nil {
			return err
		}
		if err := s.confirmCause(ctx, found, failing, repaired); err != nil {
			return err
		}
		// A failure at an earlier stage cannot have been hidden by the last one: the last repair brought it.
		s.record(found, failing, repaired, previous.laterThan(s.target))
		if s.outcomeOf(repaired).Status == answer.TrialPassed {
			s.prove(repaired, firstSuspects)
			return nil
		}
		failing = repaired
	}
	return Stop(answer.Remark{Kind: answer.TooManyRepairs, Count: roundsAllowed})
}

func (s *search) beginRound(ctx context.Context, failing *lockfile.File) error {
	s.target = s.outcomeOf(failing).Failure
	s.progress = answer.Remark{}
	s.heldByCode = nil
	s.grouped = map[gap][]*unit{}
	s.aimAt(failing)
	s.suspects = s.findSuspects(failing)
	if err := s.confirmFailure(ctx, failing); err != nil {
		return err
	}
	if s.Repeat < runsBeforeSearch && overlap(s.target.Tests, s.FlakyTests) {
		s.Repeat = runsBeforeSearch
		s.note(answer.Remark{Kind: answer.RepeatedForFlaky, Count: s.Repeat})
	}
	return nil
}
