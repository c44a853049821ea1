// Package advice turns what depgraph has found into the commands that mend it.
//
// [Failure] decides what to try on one log, [OpenBreak] on a break in a project's history, and
// [Planner.AdviseWarning] on a locked version. They all leave it to [Planner] to say how a package gets to
// another version: by the lockfile, by a manifest, or not at all. Nothing here runs cargo.
package advice

import (
	"slices"
	"strings"

	"depgraph/internal/crate"
	"depgraph/internal/rebuild/catalog"
	"depgraph/internal/rebuild/lockfile"
	"depgraph/internal/rebuild/move"
	"depgraph/query/answer"
)

// Planner plans the moves of one project's packages. The less it knows of the project, the more doubt its plans carry.
type Planner struct {
	lockfile *lockfile.File // nil where it is not known
	project  *project       // nil where it is not on this machine
}

// ForLockfile plans from a stored lockfile alone, which may be nil.
func ForLockfile(resolution *crate.Resolution) Planner {
	if resolution == nil {
		return Planner{}
	}
	return Planner{lockfile: lockfile.FromResolution(resolution)}
}

// plan is how to make one move.
type plan move.Advice

// obstacle is what keeps a crate from a version or a commit.
func obstacle(kind answer.ObstacleKind, crateName, to string) answer.Obstacle {
	return answer.Obstacle{Kind: kind, Crate: crateName, Version: precise(to)}
}

// line joins the commands for a shell.
func (p plan) line() string { return strings.Join(p.Commands, " && ") }

// plan says how to take a package to another version, or a git dependency to another commit.
func (p Planner) plan(from crate.Package, to string) plan {
	fromGit := from.Commit() != ""
	switch {
	case fromGit != crate.IsCommit(precise(to)):
		return plan{Obstacle: obstacle(answer.ChangedSource, from.Name, to)}
	case fromGit && p.ignoresLockfile():
		return plan{Obstacle: obstacle(answer.NeedsRev, from.Name, to)}
	case fromGit:
		return plan{Commands: []string{move.UpdateCommand(from.Plain().String(), precise(to))}}
	case !crate.IsName(from.Name) || !crate.IsVersion(from.Version) || !crate.IsVersion(to):
		return plan{}
	case p.isYanked(crate.Package{Name: from.Name, Version: to}):
		return plan{Obstacle: obstacle(answer.YankedRelease, from.Name, to)}
	case crate.ReleaseLine(from.Version) != crate.ReleaseLine(to):
		return p.changeLine(from, to)
	case p.ignoresLockfile():
		return planOfEdits(p.pins(from, to))
	}
	return p.moveInLine(from, to)
}

// moveInLine goes by the lockfile alone where the manifests allow that, and else lowers or raises them first.
func (p Planner) moveInLine(from crate.Package, to string) plan {
	if p.isVendored(from) {
		commands := move.Suggest(p.lockfile, nil, from, to).Commands
		return plan{Commands: commands, Obstacle: obstacle(answer.Vendored, from.Name, to)}
	}
	edits := p.editsToAllow(from, to)
	strict := move.Suggest(p.lockfile, p.catalog(), from, to)
	if p.project == nil || len(edits) == 0 && len(strict.Commands) > 0 {
		return plan(strict)
	}
	loose := p.project.loosened()
	steps := move.Suggest(p.lockfile, loose, from, to)
	if len(steps.Commands) == 0 {
		return plan(steps)
	}
	id := p.idOf(from)
	if target, ok := move.NewPlanner(loose, p.lockfile).Move(p.lockfile, lockfile.Change{From: id, To: id.At(to)}); ok {
		edits = move.EditsToAllow(target, loose.Workspace, nil)
	}
	movesTheLock := slices.ContainsFunc(edits, func(e move.Edit) bool {
		return !slices.ContainsFunc(move.Locked(p.lockfile, e.Declaration), func(id lockfile.ID) bool { return e.Accepts(id.Version) })
	})
	edited := planOfEdits(p.withoutLoneOwner(edits))
	if !movesTheLock { // else `cargo add` has done it, and the steps would name versions that are gone
		edited.Commands = append(edited.Commands, steps.Commands...)
	}
	return edited
}

// changeLine moves to a release that is not compatible with the present one. Hardly any requirement allows both,
// so `cargo update` is offered only where the index shows that they do.
func (p Planner) changeLine(from crate.Package, to string) plan {
	if edits := p.editsToAllow(from, to); len(edits) > 0 {
		return p.requireAndTake(edits, from, to)
	}
	if _, listed := catalog.Find(p.catalog(), p.idOf(from).At(to)); listed && !p.ignoresLockfile() {
		return plan(move.Suggest(p.lockfile, p.catalog(), from, to))
	}
	if edits := p.guessEdits(from, to); len(edits) > 0 {
		guessed := p.requireAndTake(edits, from, to)
		guessed.Obstacle = obstacle(answer.UnseenManifest, from.Name, to)
		return guessed
	}
	return plan{Obstacle: obstacle(answer.OtherLine, from.Name, to)}
}

// requireAndTake makes some edits that ask for another line. They bring its newest release, which may not be the one that is wanted.
func (p Planner) requireAndTake(edits []move.Edit, from crate.Package, to string) plan {
	edits = p.withoutLoneOwner(edits)
	target := crate.Package{Name: from.Name, Version: to}
	_, isListed := p.release(target)
	_, newer := p.neighbours(target, "")
	switch {
	case isListed && len(newer) == 0, len(p.locked(target)) > 0:
		return planOfEdits(edits)
	case p.ignoresLockfile():
		for i := range edits {
			edits[i].Requirement = "=" + requirementOn(to)
		}
		return planOfEdits(edits)
	}
	edited := planOfEdits(edits)
	edited.Commands = append(edited.Commands, move.UpdateCommand(from.Name+"@"+crate.ReleaseLine(to), to))
	return edited
}

// precise returns what `cargo update --precise` takes for a version: its commit if it has one, or else itself.
func precise(version string) string {
	if _, commit := crate.SplitCommit(version); commit != "" {
		return commit
	}
	return version
}
