// Package crate holds Cargo's vocabulary: packages, version requirements,
// lockfiles, `cargo metadata` and registry index entries.
package crate

import (
	"cmp"
	"strings"

	"github.com/Masterminds/semver/v3"
)

// Package is a crate at one version. Version is empty where the source lacks it.
// Build metadata tells versions apart, so the strings are the identity.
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

// CompareVersions orders by semver, then by text. What is not semver sorts last.
func CompareVersions(a, b string) int {
	if a == b {
		return 0
	}
	va, errA := semver.StrictNewVersion(a)
	vb, errB := semver.StrictNewVersion(b)
	switch {
	case errA == nil && errB == nil:
		return cmp.Or(va.Compare(vb), strings.Compare(a, b))
	case errA == nil:
		return -1
	case errB == nil:
		return 1
	}
	return strings.Compare(a, b)
}

// ReleaseLine names the versions that Cargo takes as compatible with this one:
// "1" for 1.4.2, "0.7" for 0.7.6 and "0.0.3" for 0.0.3.
func ReleaseLine(version string) string {
	end := strings.IndexAny(version, "-+")
	if end < 0 {
		end = len(version)
	}
	for i := range end {
		if version[i] == '.' && i > 0 && strings.Trim(version[:i], "0.") != "" {
			return version[:i]
		}
	}
	return version[:end]
}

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
	return Package{dir[:hyphen], dir[hyphen+1:]}, true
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

// IsVersion reports whether s is MAJOR.MINOR.PATCH with an optional pre-release and build.
func IsVersion(s string) bool {
	if len(s) > maxTokenLength {
		return false
	}
	for part := range 3 {
		rest := strings.TrimLeft(s, "0123456789")
		if rest == s {
			return false
		}
		s = rest
		if part < 2 {
			var dotted bool
			if s, dotted = strings.CutPrefix(s, "."); !dotted {
				return false
			}
		}
	}
	if s == "" {
		return true
	}
	if len(s) < 2 || s[0] != '-' && s[0] != '+' {
		return false
	}
	for i := range len(s) {
		if !isAlphanumeric(s[i]) && s[i] != '.' && s[i] != '-' && s[i] != '+' {
			return false
		}
	}
	return true
}

func isAlphanumeric(c byte) bool {
	return c-'0' < 10 || (c|0x20)-'a' < 26
}

// ParseID reads a Cargo package id in any of its forms: `NAME VERSION (SOURCE)`,
// `SOURCE#NAME@VERSION` or `SOURCE/NAME#VERSION`.
func ParseID(id string) (pkg Package, source string, ok bool) {
	if head, rest, old := strings.Cut(id, " ("); old && strings.Count(head, " ") == 1 && !strings.Contains(head, "/") {
		pkg.Name, pkg.Version, _ = strings.Cut(head, " ")
		source = strings.TrimSuffix(rest, ")")
	} else if hash := strings.LastIndexByte(id, '#'); hash >= 0 {
		source = id[:hash]
		var named bool
		if pkg.Name, pkg.Version, named = strings.Cut(id[hash+1:], "@"); !named {
			location, _, _ := strings.Cut(source, "?")
			pkg = Package{location[strings.LastIndexByte(location, '/')+1:], id[hash+1:]}
		}
	}
	return pkg, source, IsName(pkg.Name) && IsVersion(pkg.Version)
}

// ParsePackage reads NAME or NAME@VERSION.
func ParsePackage(text string) Package {
	name, version, _ := strings.Cut(text, "@")
	return Package{name, version}
}

// SortKey returns text whose byte order is the versions' semver order, for ORDER BY.
func SortKey(version string) string {
	version, _, _ = strings.Cut(version, "+")
	release, pre, early := strings.Cut(version, "-")
	key := make([]byte, 0, len(version)+8)
	number := func(digits string) { key = append(append(key, 'a'+byte(min(len(digits), 25))), digits...) } // longer is larger
	for part := range strings.SplitSeq(release, ".") {
		number(part)
	}
	if !early {
		return string(key) + "~"
	}
	for part := range strings.SplitSeq(pre, ".") {
		if strings.Trim(part, "0123456789") == "" {
			key = append(key, '!')
			number(part)
		} else {
			key = append(append(key, '#'), part...)
		}
	}
	return string(key)
}
