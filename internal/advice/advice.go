// Package advice turns what depgraph has found into the commands that mend it. Every command that suggests
// another version gets it from [Planner].
package advice

import (
	"strings"

	"depgraph/internal/crate"
	"depgraph/internal/rebuild/lockfile"
	"depgraph/internal/rebuild/move"
	"depgraph/query/answer"
)

// Planner plans the moves of one project's packages. The less it knows of the project, the more doubt its plans carry.
type Planner struct {
	suggest func(from crate.Package, to string) move.Advice
}

// ForLockfile plans from a stored lockfile alone, which may be nil.
func ForLockfile(resolution *crate.Resolution) Planner {
	var locked *lockfile.File
	if resolution != nil {
		locked = lockfile.FromResolution(resolution)
	}
	return Planner{suggest: func(from crate.Package, to string) move.Advice { return move.Suggest(locked, nil, from, to) }}
}

// ForProject plans from a lockfile on this machine, with the manifests and the index that lie around it.
func ForProject(path string, resolution *crate.Resolution) Planner {
	return Planner{suggest: move.OpenProject(path, resolution).Suggest}
}

// plan is how to make one move.
type plan struct {
	move.Advice
	obstacle answer.Obstacle
}

// line joins the commands for a shell.
func (p plan) line() string { return strings.Join(p.Commands, " && ") }

// plan says how to take a package to another version, or a git dependency to another commit.
func (p Planner) plan(from crate.Package, to string) plan {
	toCommit := crate.IsCommit(precise(to))
	switch fromCommit := from.Commit() != ""; {
	case fromCommit != toCommit:
		return plan{obstacle: answer.ChangedSource}
	case fromCommit:
		words := []string{"cargo", "update", "-p", from.Plain().String(), "--precise", precise(to)}
		return plan{Advice: move.Advice{Commands: []string{move.ShellLine(words)}}}
	}
	return plan{Advice: p.suggest(from, to)}
}

// precise returns what `cargo update --precise` takes for a version: its commit if it has one, or else itself.
func precise(version string) string {
	if _, commit := crate.SplitCommit(version); commit != "" {
		return commit
	}
	return version
}
