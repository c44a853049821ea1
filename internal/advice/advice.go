// Package advice turns what depgraph has found into the commands that mend it. Every command that suggests
// another version gets it from [Planner.Move].
package advice

import (
	"depgraph/internal/crate"
	"depgraph/internal/rebuild/lockfile"
	"depgraph/internal/rebuild/move"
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

// Move says how to take a package to another version, or a git dependency to another commit.
func (p Planner) Move(from crate.Package, to string) move.Advice {
	toCommit := crate.IsCommit(Precise(to))
	switch fromCommit := from.Commit() != ""; {
	case fromCommit != toCommit:
		return move.Advice{Doubt: from.Name + " moved between git and a registry, so only a change to Cargo.toml takes it back."}
	case fromCommit:
		words := []string{"cargo", "update", "-p", from.Plain().String(), "--precise", Precise(to)}
		return move.Advice{Commands: []string{move.ShellLine(words)}}
	}
	return p.suggest(from, to)
}

// Precise returns what `cargo update --precise` takes for a version: its commit if it has one, or else itself.
func Precise(version string) string {
	if _, commit := crate.SplitCommit(version); commit != "" {
		return commit
	}
	return version
}
