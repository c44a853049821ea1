package crate

import "strings"

// Source is where a package comes from, as a lockfile writes it. It is empty for a path.
type Source string

// CratesIO is the source of crates.io's packages, even where the configuration replaces it.
const CratesIO Source = "registry+https://github.com/rust-lang/crates.io-index"

// IsPath reports whether the package is a folder: a member of the workspace, or a path dependency.
func (s Source) IsPath() bool { return s == "" }

// IsGit reports whether the package is a commit of a repository.
func (s Source) IsGit() bool { return strings.HasPrefix(string(s), "git+") }

// IsRegistry reports whether the package is a published release.
func (s Source) IsRegistry() bool { return !s.IsPath() && !s.IsGit() }

// Commit returns the commit of a git source, or "".
func (s Source) Commit() string { return CommitOf(string(s)) }

// Location returns the source without its commit.
func (s Source) Location() Source {
	location, _, _ := strings.Cut(string(s), "#")
	return Source(location)
}
