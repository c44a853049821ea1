package crate

import (
	"cmp"
	"net/url"
	"strings"
)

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

// Repository returns the address of a git source, without its branch, tag or commit.
func (s Source) Repository() string {
	address, _, _ := strings.Cut(strings.TrimPrefix(string(s.Location()), "git+"), "?")
	return address
}

// Branch returns the branch that a git source follows, which is HEAD for the default one.
// It is "" for a source that is held at a tag or a commit.
func (s Source) Branch() string {
	_, query, _ := strings.Cut(string(s.Location()), "?")
	values, _ := url.ParseQuery(query) // Cargo wrote it
	if !s.IsGit() || values.Has("tag") || values.Has("rev") {
		return ""
	}
	return cmp.Or(values.Get("branch"), "HEAD")
}

// IsHeld reports whether a manifest holds a git source at a tag or a commit.
func (s Source) IsHeld() bool { return s.IsGit() && s.Branch() == "" }
