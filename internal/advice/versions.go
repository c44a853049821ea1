package advice

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"depgraph/internal/crate"
	"depgraph/internal/rebuild/move"
	"depgraph/internal/run"
	"depgraph/query/answer"
)

// whatTheErrorAsks turns on the feature, or takes the version, that the error itself names.
func (f Failure) whatTheErrorAsks() suggestions {
	stated := f.Log.Stated
	switch {
	case stated.Feature != "":
		return f.turnOn(stated.Feature)
	case stated.Program.Name != "":
		return suggestPlan(answer.MatchLibrary, stated.Library.Name, f.Planner.plan(stated.Library, stated.Program.Version))
	case stated.Upgrade.Name != "":
		for _, p := range slices.Concat(f.failed(), f.suspects()) {
			if crate.SameName(p.Name, stated.Upgrade.Name) && crate.ReleaseLine(p.Version) == crate.ReleaseLine(stated.Upgrade.Version) {
				return f.later(p)
			}
		}
	}
	return nil
}

// turnOn adds a feature to the crate whose item is missing, or else to the crate that asked for it as it failed.
// Features add up across a build, so this also reaches a crate that the project does not name itself.
func (f Failure) turnOn(feature string) suggestions {
	candidates := slices.Concat(f.suspects(), f.failed())
	kind := f.Run.Failure.Kind
	if len(candidates) == 0 || candidates[0].Commit() != "" || kind == run.Manifest || kind == run.Resolution {
		return nil
	}
	of := candidates[0]
	if release, listed := f.Planner.release(of); listed && !f.Planner.isVendored(of) && !slices.Contains(release.Features, feature) {
		return nil
	}
	requirement := requirementOn(of.Version)
	if declared := f.Planner.declarationsOf(of); len(declared) > 0 {
		requirement = declared[0].Requirement
	}
	edit := f.Planner.editsOf(of, requirement)[0]
	if edit.Inherited { // with anything but its key, cargo would write it out and leave the workspace's entry
		edit.Name, edit.Requirement, edit.Registry = edit.Key, "", ""
		edit.Inherited, edit.NoDefaults = false, false
	}
	arguments := edit.Arguments()
	arguments[1] = strings.TrimSuffix(arguments[1], "@") // without a version, cargo keeps the manifest's
	return suggest(answer.TurnOnFeature, of.Name, slices.Concat([]string{"cargo"}, arguments, []string{"--features", feature})...)
}

// forDependency moves the crate at fault. Where the errors of one dependency point at another, that is the other.
func (f Failure) forDependency() suggestions {
	failed, suspects := f.failed(), f.suspects()
	if len(failed) == 0 {
		return f.rebuildIfAnyMoved()
	}
	victim := failed[0]
	known := slices.Concat(f.releaseThatCopes(victim, suspects), f.undo(suspects), f.undo(failed), f.unify())
	forward := f.later(victim)
	if len(forward) == 0 {
		forward = f.raiseAbove(victim)
	}
	switch {
	case len(suspects) > 0 && f.Run.Failure.Kind == run.BuildScript: // a generator that is behind its input
		return slices.Concat(known, f.later(suspects[0]), forward, f.rebuild(suspects))
	case len(suspects) > 0:
		return slices.Concat(known, f.rebuild(suspects), forward)
	case len(known) == 0 && f.Run.Failure.Kind == run.TestFailure: // where it panicked, it may only have been misused
		return slices.Concat(f.seeCaller(), forward, f.rebuild(failed))
	case len(known) == 0:
		return slices.Concat(forward, f.rebuild(failed))
	}
	return slices.Concat(known, forward)
}

// forOwnCode looks at the dependencies only where one may have moved, since most such errors are the project's own.
func (f Failure) forOwnCode() suggestions {
	kind := f.Run.Failure.Kind
	isInCode := kind == run.CompileError || kind == run.TestFailure || kind == run.Linker || kind == run.BuildScript
	if !isInCode || f.Run.Mode != "" { // Crater changes the toolchain, and no version
		return nil
	}
	suspects := f.suspects()
	known := slices.Concat(f.undo(suspects), f.unify())
	switch {
	case len(suspects) == 0:
		return f.rebuildIfAnyMoved()
	case kind == run.BuildScript:
		return slices.Concat(known, f.later(suspects[0]), f.rebuild(suspects))
	case len(known) == 0 && f.gitShowsNoMove():
		return nil
	}
	if _, newer := f.Planner.neighbours(suspects[0], f.rustToKeep()); len(newer) > 0 {
		return slices.Concat(known, f.rebuild(suspects), f.later(suspects[0]))
	}
	return slices.Concat(known, f.rebuild(suspects))
}

// moves returns the versions that have just changed: in the log, or else in the project's last commits.
func (f Failure) moves() []run.Update {
	moves := slices.DeleteFunc(slices.Clone(f.Run.Updates), func(u run.Update) bool { return u.From == "" || u.To == "" })
	if len(moves) == 0 && f.Planner.project != nil {
		return f.Planner.project.moves
	}
	return moves
}

// resolvedAfresh reports whether the log shows cargo choosing all that it then built, which is then the newest there was.
func (f Failure) resolvedAfresh() bool {
	updates := slices.ContainsFunc(f.Run.Updates, func(u run.Update) bool { return u.From != "" })
	return f.Log.Resolved > 0 && f.Log.Resolved >= len(f.Run.Packages[run.PhaseCompiled]) && !updates
}

// mayHaveMoved reports whether anything shows that the build had other versions than the one before it.
func (f Failure) mayHaveMoved() bool {
	return len(f.moves()) > 0 || f.resolvedAfresh() || f.Planner.ignoresLockfile()
}

func (f Failure) gitShowsNoMove() bool {
	return f.Planner.project != nil && !f.Planner.project.lastCommit.IsZero() && !f.mayHaveMoved()
}

// moveOf returns the change that has just brought a package.
func (f Failure) moveOf(p crate.Package) (run.Update, bool) {
	for _, u := range slices.Backward(f.moves()) {
		if run.Mentions(p, crate.Package{Name: u.Crate, Version: u.To}) {
			return u, true
		}
	}
	return run.Update{}, false
}

// undo takes back each package that has just moved. One that cannot go back alone, or that came as a
// second version of its crate, goes with the dependent that brought it.
func (f Failure) undo(packages []crate.Package) suggestions {
	var all suggestions
	for _, p := range packages {
		own := f.undoOne(p)
		all = append(all, own...)
		_, moved := f.moveOf(p)
		isSecond := len(f.Planner.locked(crate.Package{Name: p.Name})) > 1
		if len(own) > 0 || !moved && !isSecond || f.Planner.lockfile == nil {
			continue
		}
		for _, parent := range f.Planner.lockfile.Parents(f.Planner.idOf(p)) {
			all = append(all, f.undoOne(parent.WithCommit())...)
		}
	}
	return all
}

func (f Failure) undoOne(p crate.Package) suggestions {
	u, moved := f.moveOf(p)
	if !moved {
		return nil
	}
	aim := answer.UndoChange
	if slices.Contains(f.Run.Updates, u) {
		aim = answer.UndoUpdate
	}
	return suggestPlan(aim, u.Crate, f.Planner.plan(crate.Package{Name: u.Crate, Version: u.To}, u.From))
}

// releaseThatCopes goes forward to a release of the victim whose author has seen the trigger. The sign
// of that is a new requirement on it, which either starts after the last good version or shuts out this one.
func (f Failure) releaseThatCopes(victim crate.Package, triggers []crate.Package) suggestions {
	own, _ := f.Planner.release(victim)
	_, newer := f.Planner.neighbours(victim, f.rustToKeep())
	for _, trigger := range triggers {
		before := f.versionBefore(trigger)
		for _, release := range newer {
			asked := requirementOf(release, trigger.Name)
			requirement, err := crate.ParseRequirement(cmp.Or(asked, "<0")) // one that has dropped it allows none
			if err != nil || before == "" || asked == requirementOf(own, trigger.Name) {
				continue
			}
			if !requirement.Matches(before) || !requirement.Matches(trigger.Version) {
				return f.goForward(answer.TakeReleaseThatCopes, victim, release.Version)
			}
		}
	}
	return nil
}

// versionBefore returns the version that a package has just left, or else the release before it, or "".
func (f Failure) versionBefore(p crate.Package) string {
	if u, moved := f.moveOf(p); moved {
		return u.From
	}
	if older, _ := f.Planner.neighbours(p, ""); len(older) > 0 {
		return older[0].Version
	}
	return ""
}

// goForward needs no pin where the project is resolved afresh, since that takes the newest release by itself.
func (f Failure) goForward(aim answer.Aim, p crate.Package, to string) suggestions {
	if f.Planner.ignoresLockfile() {
		return suggest(aim, p.Name, "cargo", "update", "-p", f.spec(p))
	}
	return suggestPlan(aim, p.Name, f.Planner.plan(p, to))
}

// later tries the newest release on a package's line that keeps to the project's Rust.
func (f Failure) later(p crate.Package) suggestions {
	_, usable := f.Planner.neighbours(p, f.rustToKeep())
	for _, release := range usable {
		if forward := f.goForward(answer.TryLaterRelease, p, release.Version); len(forward) > 0 {
			return forward
		}
	}
	// Cargo's copy of the index may be months old, so that it lists nothing later does not show that there is nothing.
	_, listed := f.Planner.neighbours(p, "")
	_, justMoved := f.moveOf(p)
	if len(listed) > 0 || justMoved || f.resolvedAfresh() || f.Planner.idOf(p).Source.IsHeld() {
		return nil
	}
	return suggest(answer.TryLaterRelease, p.Name, "cargo", "update", "-p", f.spec(p))
}

// raiseAbove takes a direct dependency that holds a package on its line to a later line.
func (f Failure) raiseAbove(p crate.Package) suggestions {
	for _, direct := range f.Planner.directDependenciesAbove(p) {
		if raised := f.raiseToListed(direct); len(raised) > 0 {
			return raised
		}
	}
	return nil
}

// raiseToListed asks for the newest release in the index, if that is on a later line.
func (f Failure) raiseToListed(direct crate.Package) suggestions {
	choices := f.Planner.choices(direct, f.rustToKeep())
	if len(choices) == 0 {
		return nil
	}
	newest := choices[0].Version
	if crate.CompareVersions(newest, direct.Version) <= 0 || crate.ReleaseLine(newest) == crate.ReleaseLine(direct.Version) {
		return nil
	}
	return f.require(answer.RaiseRequirement, direct, requirementOn(newest))
}

// require gives a direct dependency another requirement.
func (f Failure) require(aim answer.Aim, direct crate.Package, requirement string) suggestions {
	return suggestPlan(aim, direct.Name, planOfEdits(f.Planner.editsOf(direct, requirement)))
}

// unify makes one of two versions that clash, where the project's manifests or the index show that it can be done.
func (f Failure) unify() suggestions {
	triggers := withRole(&f.Run.Failure, run.Trigger)
	if len(triggers) == 0 || f.Planner.project == nil {
		return nil
	}
	both := f.Planner.locked(crate.Package{Name: triggers[0].Name})
	if len(both) != 2 || !f.mayMixVersions() {
		return nil
	}
	older, newer := both[0].Package(), both[1].Package()
	if forward := suggestPlan(answer.UseOneVersion, older.Name, f.Planner.plan(older, newer.Version)); len(forward) > 0 {
		return forward
	}
	return suggestPlan(answer.UseOneVersion, older.Name, f.Planner.plan(newer, older.Version))
}

// rebuild leaves it to `depgraph bisect`, with what is known to start from.
func (f Failure) rebuild(suspects []crate.Package) suggestions {
	const mostNamed = 3
	r := move.Rebuild{Good: f.lastGood()}
	if f.Log.TestedMember != "" {
		r.Command = f.cargoTest()
	}
	for _, p := range suspects {
		if len(r.Crates) < mostNamed && !slices.Contains(r.Crates, p.Name) {
			r.Crates = append(r.Crates, p.Name)
		}
	}
	s := answer.Suggestion{Aim: answer.FindUpdate, Command: move.BisectCommand(r)}
	switch {
	case len(suspects) > 0:
		s.Aim, s.Crate = answer.FindRelease, suspects[0].Name
	case r.Good == "" && len(f.moves()) == 0: // with nothing to start from, bisect can only try the extremes
		s.Aim = answer.FindUpdateSince
	}
	return suggestions{s}
}

func (f Failure) rebuildIfAnyMoved() suggestions {
	if !f.mayHaveMoved() {
		return nil
	}
	return f.rebuild(nil)
}

// lastGood returns the commit before the versions moved. For a project that keeps none, it is the day of
// its last commit, which was presumably built. A day that is not over tells nothing.
func (f Failure) lastGood() string {
	p := f.Planner.project
	switch {
	case p == nil:
		return ""
	case p.afresh && !p.lastCommit.IsZero() && time.Since(p.lastCommit) > 24*time.Hour:
		return p.lastCommit.Format(time.DateOnly)
	}
	return p.good
}
