package rebuild

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"depgraph/internal/plural"
	"depgraph/internal/rebuild/lockfile"
	"depgraph/internal/rebuild/sandbox"
	"depgraph/internal/rebuild/search"
	"depgraph/internal/rebuild/workbench"
)

// A search takes each outcome at its word. The controls here ask whether the way that the trials were run can explain
// its verdict instead: a journal from other surroundings, a command that ignores the lockfile, or the sandbox. Each
// returns a search.Stop to withdraw the verdict.

// searchAndCheck searches, and returns a verdict that has stood up to the controls.
func (j *job) searchAndCheck(ctx context.Context, p *journalled, question search.Options) (*search.Result, error) {
	found, err := search.Run(ctx, p, question)
	if err != nil || found.Verdict == search.Inconclusive {
		return found, err
	}
	err = j.checkVerdict(ctx, p, question.Bad, found)
	if errors.Is(err, errStaleJournal) {
		j.Progress.Say("The project no longer fails as it did in the earlier search, so this one begins afresh.")
		p.trials = slices.DeleteFunc(p.trials, func(t Trial) bool { return t.replayed })
		if err := p.journal.forget(); err != nil {
			return nil, err
		}
		return j.searchAndCheck(ctx, p, question)
	}
	if stop, ok := errors.AsType[search.Stop](err); ok {
		return &search.Result{Verdict: search.Inconclusive, Reason: string(stop), Failure: found.Failure}, nil
	}
	return found, err
}

func (j *job) checkVerdict(ctx context.Context, p *journalled, bad *lockfile.File, found *search.Result) error {
	if err := p.checkJournal(ctx, bad); err != nil {
		return err
	}
	switch found.Verdict {
	case search.NotDependencies:
		if err := p.checkLockfileRead(ctx, found.Failure); err != nil {
			return err
		}
		return j.checkSurroundings(ctx, p, found, "The command fails in the same way under other versions")
	case search.Proven:
		if p.signsOf(found) == (workbench.Signs{}) || j.sandbox == sandbox.None {
			return nil
		}
		return j.checkSurroundings(ctx, p, found, "The command passes once "+culpritNames(found)+" is moved")
	default:
		return nil
	}
}

var errStaleJournal = errors.New("the journal's builds were made in other surroundings")

// checkJournal makes sure that a resumed search has itself seen the project fail as the earlier one did.
// The digest cannot see all that may have changed in between, such as a server that was started.
func (p *journalled) checkJournal(ctx context.Context, bad *lockfile.File) error {
	key := bad.Fingerprint()
	earlier := slices.IndexFunc(p.trials, func(t Trial) bool { return t.lockfile == key && t.replayed })
	if earlier < 0 {
		return nil
	}
	isFresh := func(t Trial) bool { return t.lockfile == key && !t.replayed }
	if !slices.ContainsFunc(p.trials, isFresh) {
		delete(p.journal.unplayed, key)
		trial := search.Trial{Lockfile: bad, Purpose: "the project as it is, since the search was resumed"}
		if _, err := p.Build(ctx, trial); err != nil {
			return err
		}
	}
	for _, trial := range p.trials {
		if isFresh(trial) && !shows(trial.Outcome, p.trials[earlier].Outcome.Failure) {
			return errStaleJournal
		}
	}
	return nil
}

// checkLockfileRead makes sure that the command depends on the lockfile on trial. One that is mistyped, or builds
// another folder, fails in the same way whatever the versions are.
func (p *journalled) checkLockfileRead(ctx context.Context, failure search.Failure) error {
	result, err := p.run(ctx, experiment{
		key:     "broken",
		purpose: "a broken Cargo.lock, to see that the command reads it",
		build:   p.BuildBroken,
	})
	if err != nil || !shows(result.Outcome, failure) {
		return err
	}
	return search.Stop("The command fails in the same way even with a broken Cargo.lock, so nothing shows that " +
		"it built the versions on trial. See that it is right, prints cargo's errors, " +
		"builds in the folder that it is started in, and needs nothing that the sandbox hides.")
}

// checkSurroundings makes sure that a failure is the project's, and not the sandbox's or the copy's.
// The first words of its reason say what the search has seen.
func (j *job) checkSurroundings(ctx context.Context, p *journalled, found *search.Result, seen string) error {
	p.doubted = true
	signs := p.signsOf(found)
	switch {
	case j.sandbox == sandbox.None && signs.NoFile:
		return search.Stop(seen + ", but it misses a file, which may be one that the copy lacks. " +
			"A file outside the project is copied if git tracks it, or a link or a path such as ../data leads to it.")
	case j.sandbox == sandbox.None:
		return nil
	case j.Run != nil && found.Failure.Signature == j.Run.Failure.Signature:
		return nil // it failed so outside this sandbox too
	case j.Run != nil:
		return search.Stop(seen + ", but it does not fail as the run did, so the sandbox may be the cause.")
	case signs.Refused:
		return search.Stop(seen + ", but it was refused the network or a file, so the sandbox may be the cause. " +
			"--no-sandbox builds unconfined.")
	}
	result, err := p.run(ctx, experiment{
		purpose: "the project as it is, with your files and environment in sight",
		private: true,
		build:   p.BuildWidened,
	})
	switch {
	case err != nil:
		return err
	case result.Status == search.Passed:
		return search.Stop("The sandbox is the likely cause: the command passes once it can read your files and " +
			"environment. To search for another cause, " + sandboxRemedy)
	case result.Signs.Refused || !shows(result.Outcome, found.Failure):
		return search.Stop(seen + ", but it tries the network, or fails in another way once it can read your files " +
			"and environment. The sandbox may be the cause, so " + sandboxRemedy)
	}
	return nil
}

// signsOf gathers the signs of the trials that had one of the failures which a result explains.
func (p *journalled) signsOf(found *search.Result) workbench.Signs {
	failures := []search.Failure{found.Failure}
	for _, culprit := range found.Culprits {
		failures = append(failures, culprit.Failure)
	}
	var all workbench.Signs
	for _, trial := range p.trials {
		if slices.ContainsFunc(failures, func(f search.Failure) bool { return shows(trial.Outcome, f) }) {
			all.Refused = all.Refused || trial.signs.Refused
			all.NoFile = all.NoFile || trial.signs.NoFile
			all.NoVariable = all.NoVariable || trial.signs.NoVariable
		}
	}
	return all
}

// shows reports whether an outcome has the whole of a failure: each of its tests, and its error.
// Of several tests or packages that fail, any may come first.
func shows(outcome search.Outcome, f search.Failure) bool {
	other := outcome.Failure
	passesNow := func(test string) bool { return !slices.Contains(other.Tests, test) }
	if outcome.Status != search.Failed || slices.ContainsFunc(f.Tests, passesNow) {
		return false
	}
	return len(f.Tests) > 1 || other.Signature == f.Signature || slices.Contains(other.Others, f.Signature)
}

func culpritNames(found *search.Result) string {
	var names []string
	for _, culprit := range found.Culprits {
		names = append(names, fmt.Sprint(culprit.Package.Name, " ", culprit.Package.Precise()))
	}
	return plural.Series(names, len(names))
}
