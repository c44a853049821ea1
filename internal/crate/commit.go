package crate

import "strings"

// A git dependency can change without changing its version, so its commit is written into the
// version, as in 0.4.0#8092f84. Whatever compares, stores or prints versions then tells commits apart.
// Cargo, the SQL views and the JSON fields named `version` take the two parts separately.

// commitLength is the shortest form in which Cargo gives a commit: the name of a checkout's folder.
// Its status lines have 8 digits and a lockfile has all, and each is cut to this so that they compare equal.
const commitLength = 7

// IsCommit reports whether s is a commit's hash, or enough of its start.
func IsCommit(s string) bool {
	return len(s) >= commitLength && strings.Trim(s, "0123456789abcdef") == ""
}

// CommitOf returns the commit at the end of a git source, which is URL#COMMIT. It returns "" for any other source.
func CommitOf(source string) string {
	_, commit, _ := strings.Cut(source, "#")
	if !IsCommit(commit) {
		return ""
	}
	return commit
}

// JoinCommit returns a version at a commit. If either is missing, the version stays as it is.
func JoinCommit(version, commit string) string {
	if version == "" || !IsCommit(commit) {
		return version
	}
	return PlainVersion(version) + "#" + commit[:commitLength]
}

// SplitCommit undoes JoinCommit. The commit is empty for a package that is not from git.
func SplitCommit(version string) (plain, commit string) {
	plain, commit, _ = strings.Cut(version, "#")
	return plain, commit
}

// PlainVersion returns a version as its Cargo.toml has it, without a commit.
func PlainVersion(version string) string {
	plain, _ := SplitCommit(version)
	return plain
}

// DifferOnlyInHavingCommit reports whether one version is the other without its commit.
func DifferOnlyInHavingCommit(a, b string) bool {
	return a != b && (a == PlainVersion(b) || b == PlainVersion(a))
}

// Commit returns a git dependency's commit, or "".
func (p Package) Commit() string {
	_, commit := SplitCommit(p.Version)
	return commit
}

// AtCommit returns the package at a commit. Without one it returns the package as it is.
func (p Package) AtCommit(commit string) Package {
	return Package{Name: p.Name, Version: JoinCommit(p.Version, commit)}
}

// Plain returns the package without its commit, which is how a Cargo command must name it.
func (p Package) Plain() Package { return Package{Name: p.Name, Version: PlainVersion(p.Version)} }
