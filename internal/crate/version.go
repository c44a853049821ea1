package crate

import (
	"cmp"
	"strings"

	"github.com/Masterminds/semver/v3"
)

// CompareVersions orders by semver, then by text. What is not semver sorts last.
func CompareVersions(a, b string) int {
	if a == b {
		return 0
	}
	va, errA := semver.StrictNewVersion(PlainVersion(a))
	vb, errB := semver.StrictNewVersion(PlainVersion(b))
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
	end := strings.IndexAny(version, "-+#")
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

// IsVersion reports whether s is MAJOR.MINOR.PATCH with an optional pre-release and build, and no commit.
func IsVersion(s string) bool {
	if len(s) > maxTokenLength {
		return false
	}
	for _, separator := range []string{".", ".", ""} {
		digits := leadingDigits(s)
		rest, separated := strings.CutPrefix(s[digits:], separator)
		if digits == 0 || !separated {
			return false
		}
		s = rest
	}
	return s == "" || isVersionSuffix(s)
}

func leadingDigits(s string) (count int) {
	for count < len(s) && isDigit(s[count]) {
		count++
	}
	return count
}

func isVersionSuffix(s string) bool {
	if len(s) < 2 || s[0] != '-' && s[0] != '+' {
		return false
	}
	for _, c := range []byte(s) {
		if !isAlphanumeric(c) && c != '.' && c != '-' && c != '+' {
			return false
		}
	}
	return true
}

// SortKey returns text whose byte order is the versions' semver order, for ORDER BY. Databases hold it.
func SortKey(version string) string {
	version, _, _ = strings.Cut(PlainVersion(version), "+")
	release, pre, isPrerelease := strings.Cut(version, "-")
	key := make([]byte, 0, len(version)+8)
	for part := range strings.SplitSeq(release, ".") {
		key = appendSortableNumber(key, part)
	}
	if !isPrerelease {
		return string(key) + "~" // after all its pre-releases
	}
	for part := range strings.SplitSeq(pre, ".") {
		if leadingDigits(part) == len(part) {
			key = appendSortableNumber(append(key, '!'), part) // numbers come before words
		} else {
			key = append(append(key, '#'), part...)
		}
	}
	return string(key)
}

// appendSortableNumber puts a letter for its length before a number, since a longer one is larger.
func appendSortableNumber(key []byte, digits string) []byte {
	key = append(key, 'a'+byte(min(len(digits), 'z'-'a')))
	return append(key, digits...)
}
