package query

import (
	"depgraph/internal/crate"
	"depgraph/internal/rebuild/move"
)

// pinCommand spells the command that moves a package to a version, or a git dependency to a commit.
// It returns "" for a move between git and a registry, which takes a change to Cargo.toml.
func pinCommand(p crate.Package, to string) string {
	precise := preciseOf(to)
	if crate.IsCommit(precise) != (p.Commit() != "") {
		return ""
	}
	return move.ShellLine([]string{"cargo", "update", "-p", p.Plain().String(), "--precise", precise})
}

// preciseOf returns what `cargo update --precise` takes for a version: its commit if it has one, or else itself.
func preciseOf(version string) string {
	if _, commit := crate.SplitCommit(version); commit != "" {
		return commit
	}
	return version
}
