package crate

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/Masterminds/semver/v3"
)

// Requirement is a Cargo version requirement. Masterminds/semver parses and orders
// the versions; its constraints differ from Cargo's on bare versions, pre-releases
// and `~0.0.0`, so the matching is here. The zero value is `*`.
type Requirement struct {
	comparators []comparator
}

type comparator struct {
	op      string
	version *semver.Version
	given   int // how many of major, minor and patch were written
}

// How many of a version's numbers are meant.
const (
	upToMajor = 1
	upToMinor = 2
	upToPatch = 3
)

// ParseRequirement reads a requirement such as `1.2`, `^0.19`, `>=1, <1.4` or `0.3.*`.
func ParseRequirement(text string) (Requirement, error) {
	var req Requirement
	if isWildcard(strings.TrimSpace(text)) {
		return req, nil
	}
	for part := range strings.SplitSeq(text, ",") {
		c, ok := parseComparator(strings.TrimSpace(part))
		if !ok {
			return Requirement{}, fmt.Errorf("%q is not a version requirement; "+
				"write it as in Cargo.toml, such as ^0.19, =0.19.3 or '>=0.18, <0.20'", text)
		}
		req.comparators = append(req.comparators, c)
	}
	return req, nil
}

func isWildcard(s string) bool { return s == "*" || s == "x" || s == "X" }

func parseComparator(text string) (comparator, bool) {
	op, text := cutOperator(text)
	if full, err := semver.StrictNewVersion(text); err == nil {
		return comparator{op: cmp.Or(op, "^"), version: full, given: upToPatch}, true
	}
	// It is partial: one or two numbers, and perhaps wildcards in the place of the others.
	parts := strings.Split(text, ".")
	given := len(parts)
	for given > upToMajor && isWildcard(parts[given-1]) {
		given--
		op = cmp.Or(op, "=")
	}
	if len(parts) > upToPatch || given > upToMinor {
		return comparator{}, false
	}
	var numbers [upToMinor]uint64
	for i, part := range parts[:given] {
		n, err := strconv.ParseUint(part, 10, 64)
		hasLeadingZero := len(part) > 1 && part[0] == '0'
		if err != nil || hasLeadingZero {
			return comparator{}, false
		}
		numbers[i] = n
	}
	return comparator{op: cmp.Or(op, "^"), version: semver.New(numbers[0], numbers[1], 0, "", ""), given: given}, true
}

func cutOperator(text string) (op, rest string) {
	for _, op := range []string{">=", "<=", ">", "<", "=", "~", "^"} {
		if rest, found := strings.CutPrefix(text, op); found {
			return op, strings.TrimSpace(rest)
		}
	}
	return "", text
}

// Matches reports whether Cargo would accept the version.
func (r Requirement) Matches(version string) bool {
	v, err := semver.StrictNewVersion(PlainVersion(version))
	if err != nil {
		return false
	}
	allowed := v.Prerelease() == ""
	for _, c := range r.comparators {
		if !c.matches(v) {
			return false
		}
		// A pre-release is allowed only where the requirement names one of the same release.
		if c.version.Prerelease() != "" && comparePrefix(v, c.version, upToPatch) == 0 {
			allowed = true
		}
	}
	return allowed
}

func (c comparator) matches(v *semver.Version) bool {
	order := comparePrefix(v, c.version, c.given)
	if c.given == upToPatch {
		order = v.Compare(c.version)
	}
	// A partial version stands for releases only, so it equals no pre-release.
	equal := order == 0 && v.Prerelease() == c.version.Prerelease()
	switch c.op {
	case "=":
		return equal
	case ">":
		return order > 0
	case ">=":
		return order > 0 || equal
	case "<":
		return order < 0
	case "<=":
		return order < 0 || equal
	case "~":
		return (order > 0 || equal) && comparePrefix(v, c.version, min(c.given, upToMinor)) == 0
	}
	fixed := upToPatch // a caret fixes everything up to the first part that is not zero
	if c.version.Major() > 0 {
		fixed = upToMajor
	} else if c.version.Minor() > 0 {
		fixed = upToMinor
	}
	return order >= 0 && comparePrefix(v, c.version, min(c.given, fixed)) == 0
}

// comparePrefix orders two versions by their first numbers alone.
func comparePrefix(a, b *semver.Version, parts int) int {
	orders := [upToPatch]int{
		cmp.Compare(a.Major(), b.Major()),
		cmp.Compare(a.Minor(), b.Minor()),
		cmp.Compare(a.Patch(), b.Patch()),
	}
	return cmp.Or(orders[:parts]...)
}
