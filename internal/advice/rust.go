package advice

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"depgraph/internal/buildlog"
	"depgraph/internal/crate"
	"depgraph/internal/rebuild/lockfile"
	"depgraph/internal/rebuild/move"
	"depgraph/internal/run"
	"depgraph/query/answer"
)

// firstWithFallback is the release of Cargo that brought the setting resolver.incompatible-rust-versions.
const firstWithFallback = "1.84"

// rust returns the version of the toolchain that the run had, or "".
func (f Failure) rust() string {
	stated, _, _ := strings.Cut(f.Run.Rustc, " ")
	return cmp.Or(f.Log.Rust, stated)
}

// rustToKeep returns the Rust that any release which is suggested must support, or "" if none is known.
func (f Failure) rustToKeep() string {
	rust := f.rust()
	if f.Planner.project == nil {
		return rust
	}
	promised := f.Planner.project.Workspace.RustVersion
	if rust == "" || promised != "" && crate.CompareRust(promised, rust) < 0 {
		return promised
	}
	return rust
}

var jobOfOldRust = regexp.MustCompile(`(?i)msrv|minimum|\b1\.\d\d`)

// testsThisRust reports whether the build is meant to run on its Rust, so that a newer one would defeat it.
// CI has a current Rust unless it asks for another. So a job counts as one if it ran on a hosted runner, or if it
// prints its rustc and takes new versions.
func (f Failure) testsThisRust() bool {
	isJob := f.Log.OnHostedRunner && buildlog.MismatchOf(&f.Run.Failure) == run.RustTooOld || f.Run.Rustc != "" && f.mayHaveMoved()
	if f.Log.RustIsPinned || jobOfOldRust.MatchString(f.Run.Job) || isJob {
		return true
	}
	p := f.Planner.project
	if p == nil {
		return false
	}
	promised := p.Workspace.RustVersion
	return p.pinsRust() || promised != "" && strings.HasPrefix(f.rust()+".", promised+".")
}

// newerRust gets one from wherever the build's Rust comes from.
func (f Failure) newerRust() suggestions {
	var newer suggestions
	switch {
	case f.Log.Builder == buildlog.Docker:
		newer = suggest(answer.TryNewerImage, "", "docker", "build", "--pull", ".")
	case f.Log.Builder == buildlog.Nix:
		newer = suggest(answer.TryNewerNixpkgs, "", "nix", "flake", "update")
	case f.testsThisRust():
		return nil
	default:
		newer = suggest(answer.TryNewerRust, "", "rustup", "update")
	}
	newer[0].Rust = f.Log.Stated.Rust
	if failed := f.failed(); len(failed) > 0 {
		newer[0].Crate = failed[0].Name
	}
	return newer
}

// forOldRust either takes the crates back to what this Rust builds, or the Rust forward. It never tries
// a later release, which would need a newer Rust all the more.
func (f Failure) forOldRust() suggestions {
	failure := &f.Run.Failure
	if failure.Label == run.OldCargoLabel && f.Log.Stated.Rust != "" {
		// Formats 3 and 4 differ only in how they escape the address of a git dependency.
		return append(f.newerRust(), suggest(answer.LowerLockfile, "", "sed", "-i.bak", "s/^version = 4$/version = 3/", lockfileName)...)
	}
	if failure.Cause != run.InDependency {
		return slices.Concat(f.newerRust(), f.olderTool())
	}
	failed := f.failed()
	back := f.fitToRust(failed)
	if len(back) == 0 {
		back = f.undoAll(failed)
	}
	all := slices.Concat(back, f.newerRust())
	isDeclared := failure.Kind == run.RustVersion || failure.Kind == run.Manifest
	if isDeclared && len(back) == 0 && crate.CompareRust(f.rust(), firstWithFallback) >= 0 {
		setting := `resolver.incompatible-rust-versions="fallback"`
		all = append(all, suggest(answer.ResolveForThisRust, nameAll(failed), "cargo", "update", "--config", setting)...)
	}
	if len(back) == 0 && len(failed) > 0 {
		all = append(all, f.rebuild(failed)...)
	}
	return all
}

// undoAll takes back all of some packages in one command, or none, since any that stays fails the build.
func (f Failure) undoAll(packages []crate.Package) suggestions {
	if len(packages) <= 1 {
		return f.undo(packages)
	}
	var all plan
	for _, p := range packages {
		one := f.undoOne(p)
		if len(one) == 0 {
			return nil
		}
		all.Commands = append(all.Commands, one[0].Command)
	}
	return suggestPlan(f.undoOne(packages[0])[0].Aim, nameAll(packages), all)
}

// nameAll names some packages for a suggestion's Crate.
func nameAll(packages []crate.Package) string {
	switch len(packages) {
	case 0:
		return "the dependencies"
	case 1:
		return packages[0].Name
	}
	return packages[0].Name + " and the others"
}

// fitToRust takes each package that states too new a Rust to its newest release that does not. Cargo may have
// stopped at the first, so it goes through the whole lockfile. It gives up if one of those that failed cannot move.
func (f Failure) fitToRust(failed []crate.Package) suggestions {
	planner := f.Planner
	candidates := failed
	if planner.lockfile != nil {
		candidates = nil
		for _, locked := range planner.lockfile.TopDown() {
			candidates = append(candidates, locked.Package())
		}
	}
	fits := func(p crate.Package) bool {
		release, _ := planner.release(p)
		return release.Supports(f.rust())
	}
	if slices.ContainsFunc(failed, fits) { // it states no Rust, so the index cannot say which of its releases would do
		return nil
	}
	var all plan
	for _, p := range candidates {
		wentWithDependent := planner.lockfile != nil && len(planner.locked(p)) == 0
		if fits(p) || wentWithDependent {
			continue
		}
		step, after := planner.moveBack(p, f.rustToKeep())
		if len(step.Commands) == 0 && slices.Contains(failed, p) {
			return nil
		}
		all.Commands = append(all.Commands, step.Commands...)
		planner = after
	}
	return suggestPlan(answer.FitThisRust, nameAll(failed), all)
}

// moveBack plans the move to the newest earlier release that supports a Rust, and returns the planner for after it.
func (p Planner) moveBack(from crate.Package, rust string) (plan, Planner) {
	older, _ := p.neighbours(from, rust)
	if len(older) == 0 {
		return plan{}, p
	}
	step := p.plan(from, older[0].Version)
	if p.lockfile != nil && len(step.Commands) > 0 {
		id := p.idOf(from)
		wish := lockfile.Change{From: id, To: id.At(older[0].Version)}
		if moved, ok := move.NewPlanner(p.project.loosened(), p.lockfile).Move(p.lockfile, wish); ok {
			p.lockfile = moved
		}
	}
	return step, p
}

// forStableRust is for code or flags that only a nightly toolchain takes. Some build scripts find out which they
// have, and their answer can be left over from another toolchain.
func (f Failure) forStableRust() suggestions {
	nightly := suggest(answer.UseNightly, "", "cargo", "+nightly", "build")
	if f.Run.Failure.Cause != run.InDependency {
		return nightly
	}
	return slices.Concat(f.undo(f.failed()), nightly, suggest(answer.RuleOutCache, "", "cargo", "clean"))
}
