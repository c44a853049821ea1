package rebuild

import (
	"context"
	"errors"
	"slices"

	"depgraph/internal/rebuild/lockfile"
	"depgraph/internal/rebuild/sandbox"
	"depgraph/internal/rebuild/search"
	"depgraph/internal/rebuild/workbench"
	"depgraph/query/answer"
)

// A search takes each outcome at its word. The controls here ask whether the way that the trials were run can explain
// its verdict instead: a journal from other surroundings, a command that ignores the lockfile, or the sandbox. Each
// returns a search.Stop to withdraw the verdict.

// searchAndCheck searches, and returns a verdict that has stood up to the controls.
func (j *job) searchAndCheck(ctx context.Context, p *journalled, question search.Options) (*search.Result, error) {
	found, err := search.Run(ctx, p, question)
	if err != nil || found.Verdict == answer.BisectInconclusive {
		return found, err
	}
	err = j.checkVerdict(ctx, p, question.Bad, found)
	if errors.Is(err, errStaleJournal) {
		j.Progress.Say(answer.Remark{Kind: answer.StartingAfresh})
		p.trials = slices.DeleteFunc(p.trials, func(t finishedTrial) bool { return t.replayed })
		if err := p.journal.forget(); err != nil {
			return nil, err
		}
		return j.searchAndCheck(ctx, p, question)
	}
	if doubt, ok := errors.AsType[*search.Conclusion](err); ok {
		return found.Withdrawn(doubt.Grounds), nil
	}
	return found, err
}

func (j *job) checkVerdict(ctx context.Context, p *journalled, bad *lockfile.File, found *search.Result) error {
	if err := p.checkJournal(ctx, bad); err != nil {
		return err
	}
	switch found.Verdict {
	case answer.BisectNotDependencies:
		if err := p.checkLockfileRead(ctx, found.First); err != nil {
			return err
		}
		return j.checkSurroundings(ctx, p, found, answer.Remark{Kind: answer.FailsUnderOthers})
	case answer.BisectProven:
		if p.signsOf(found) == (workbench.Signs{}) || j.sandbox == sandbox.None {
			return nil
		}
		seen := answer.Remark{Kind: answer.PassesOnceMoved, Packages: found.Grounds[0].Packages}
		return j.checkSurroundings(ctx, p, found, seen)
	default:
		return nil
	}
}

var errStaleJournal = errors.New("the journal's builds were made in other surroundings")

// checkJournal makes sure that a resumed search has itself seen the project fail as the earlier one did.
// The digest cannot see all that may have changed in between, such as a server that was started.
func (p *journalled) checkJournal(ctx context.Context, bad *lockfile.File) error {
	key := bad.Fingerprint()
	earlier := slices.IndexFunc(p.trials, func(t finishedTrial) bool { return t.lockfile == key && t.replayed })
	if earlier < 0 {
		return nil
	}
	isFresh := func(t finishedTrial) bool { return t.lockfile == key && !t.replayed }
	if !slices.ContainsFunc(p.trials, isFresh) {
		delete(p.journal.unplayed, key)
		trial := search.Trial{Lockfile: bad, Purpose: answer.TryResumed}
		if _, err := p.Build(ctx, trial); err != nil {
			return err
		}
	}
	for _, trial := range p.trials {
		if isFresh(trial) && !shows(trial.result.Outcome, p.trials[earlier].result.Failure) {
			return errStaleJournal
		}
	}
	return nil
}

// checkLockfileRead makes sure that the command depends on the lockfile on trial. One that is mistyped, or builds
// another folder, fails in the same way whatever the versions are.
func (p *journalled) checkLockfileRead(ctx context.Context, failure search.Failure) error {
	result, err := p.run(ctx, experiment{
		key:   "broken",
		trial: answer.BisectTrial{Purpose: answer.TryBrokenLock},
		build: p.BuildBroken,
	})
	if err != nil || !shows(result.Outcome, failure) {
		return err
	}
	return search.Stop(answer.Remark{Kind: answer.LockfileNotRead})
}

// checkSurroundings makes sure that a failure is the project's, and not the sandbox's or the copy's.
// Its grounds begin with what the search has seen.
func (j *job) checkSurroundings(ctx context.Context, p *journalled, found *search.Result, seen answer.Remark) error {
	p.doubted = true
	signs := p.signsOf(found)
	doubt := func(kind answer.RemarkKind) error { return search.Stop(seen, answer.Remark{Kind: kind}) }
	switch {
	case j.sandbox == sandbox.None && signs.NoFile:
		return doubt(answer.CopyLacksFile)
	case j.sandbox == sandbox.None:
		return nil
	case j.Run != nil && found.First.Signature == j.Run.Failure.Signature:
		return nil // it failed so outside this sandbox too
	case j.Run != nil:
		return doubt(answer.NotAsInRun)
	case signs.Refused:
		return doubt(answer.SandboxRefused)
	}
	result, err := p.run(ctx, experiment{
		trial:   answer.BisectTrial{Purpose: answer.TryWidened},
		private: true,
		build:   p.BuildWidened,
	})
	switch {
	case err != nil:
		return err
	case result.Status == answer.TrialPassed:
		return search.Stop(answer.Remark{Kind: answer.SandboxCauses})
	case result.Signs.Refused || !shows(result.Outcome, found.First):
		return doubt(answer.SandboxMayCause)
	}
	return nil
}

// signsOf gathers the signs of the trials that had one of the failures which a result explains.
func (p *journalled) signsOf(found *search.Result) workbench.Signs {
	failures := append([]search.Failure{found.First}, found.Caused...)
	var all workbench.Signs
	for _, trial := range p.trials {
		if slices.ContainsFunc(failures, func(f search.Failure) bool { return shows(trial.result.Outcome, f) }) {
			all.Refused = all.Refused || trial.result.Signs.Refused
			all.NoFile = all.NoFile || trial.result.Signs.NoFile
			all.NoVariable = all.NoVariable || trial.result.Signs.NoVariable
		}
	}
	return all
}

// shows reports whether an outcome has the whole of a failure: each of its tests, and its error.
// Of several tests or packages that fail, any may come first.
func shows(outcome search.Outcome, f search.Failure) bool {
	other := outcome.Failure
	passesNow := func(test string) bool { return !slices.Contains(other.Tests, test) }
	if outcome.Status != answer.TrialFailed || slices.ContainsFunc(f.Tests, passesNow) {
		return false
	}
	return len(f.Tests) > 1 || other.Signature == f.Signature || slices.Contains(other.Others, f.Signature)
}
