// Package crate holds Cargo's vocabulary: packages, version requirements,
// lockfiles, `cargo metadata` and registry index entries.
package crate

import "strings"

// Package is a crate at one version. Version is empty where the source lacks it.
// Build metadata and a git dependency's commit tell versions apart, so the strings are the identity.
type Package struct {
	Name    string
	Version string
}

func (p Package) String() string {
	if p.Version == "" {
		return p.Name
	}
	return p.Name + "@" + p.Version
}

// IsRepository reports whether a subject is ORG/REPO, whose version is then a commit.
func (p Package) IsRepository() bool { return strings.Contains(p.Name, "/") }

// Compare orders packages by name, then in semver order.
func Compare(a, b Package) int {
	if a.Name != b.Name {
		return strings.Compare(a.Name, b.Name)
	}
	return CompareVersions(a.Version, b.Version)
}

// Fold returns the form in which Cargo compares crate names.
func Fold(name string) string {
	return strings.ReplaceAll(strings.ToLower(name), "_", "-")
}

// SameName reports whether Cargo takes two names for one crate's.
func SameName(a, b string) bool { return len(a) == len(b) && Fold(a) == Fold(b) }

// SplitDirName splits "NAME-VERSION", where both halves may hold hyphens. A name
// has no dot, so the version starts at the last hyphen before the first dot.
func SplitDirName(dir string) (Package, bool) {
	before, _, ok := strings.Cut(dir, ".")
	if !ok {
		return Package{}, false
	}
	hyphen := strings.LastIndexByte(before, '-')
	if hyphen < 0 || !IsName(dir[:hyphen]) || !IsVersion(dir[hyphen+1:]) {
		return Package{}, false
	}
	return Package{Name: dir[:hyphen], Version: dir[hyphen+1:]}, true
}

const maxTokenLength = 128

// IsName reports whether s can be a crate's name. Such a name is safe as a shell word and a file name.
func IsName(s string) bool {
	if s == "" || len(s) > maxTokenLength || s[0] == '-' {
		return false
	}
	for i := range len(s) {
		if !isAlphanumeric(s[i]) && s[i] != '-' && s[i] != '_' {
			return false
		}
	}
	return true
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isAlphanumeric(c byte) bool { return isDigit(c) || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' }

// ParseID reads a Cargo package id in any of its forms: `NAME VERSION (SOURCE)`,
// `SOURCE#NAME@VERSION` or `SOURCE/NAME#VERSION`.
func ParseID(id string) (pkg Package, source string, ok bool) {
	head, rest, bracketed := strings.Cut(id, " (")
	hash := strings.LastIndexByte(id, '#')
	switch {
	case bracketed && strings.Count(head, " ") == 1 && !strings.Contains(head, "/"):
		pkg.Name, pkg.Version, _ = strings.Cut(head, " ")
		source = strings.TrimSuffix(rest, ")")
	case hash >= 0 && strings.Contains(id[hash:], "@"):
		pkg, source = ParsePackage(id[hash+1:]), id[:hash]
	case hash >= 0:
		source = id[:hash]
		location, _, _ := strings.Cut(source, "?")
		pkg = Package{Name: location[strings.LastIndexByte(location, '/')+1:], Version: id[hash+1:]}
	}
	return pkg, source, IsName(pkg.Name) && IsVersion(pkg.Version)
}

// ParsePackage reads NAME or NAME@VERSION.
func ParsePackage(text string) Package {
	name, version, _ := strings.Cut(text, "@")
	return Package{Name: name, Version: version}
}
