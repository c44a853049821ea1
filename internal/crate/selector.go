package crate

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Selector is how a user names packages: `cudarc`, `cudarc@^0.19`, `cudarc@0.19.3#8092f84` or `cubecl*`.
type Selector struct {
	Name        string
	pattern     string
	exact       string // a whole version means that version, as in `cargo update -p`
	commit      string // and with a commit, only that one
	requirement *Requirement
}

// ParseSelector reads NAME or NAME@REQUIREMENT.
func ParseSelector(text string) (Selector, error) {
	name, version, limited := strings.Cut(text, "@")
	if !IsName(strings.ReplaceAll(name, "*", "x")) {
		return Selector{}, fmt.Errorf("%q is not a crate name; "+
			"write NAME, NAME@REQUIREMENT or a pattern such as 'wgpu*'", text)
	}
	s := Selector{Name: name, pattern: Fold(name)}
	switch {
	case IsVersion(version):
		s.exact = version
	case IsVersion(PlainVersion(version)) && CommitOf(version) != "":
		s.exact, s.commit = SplitCommit(JoinCommit(version, CommitOf(version)))
	case limited:
		req, err := ParseRequirement(version)
		if err != nil {
			return Selector{}, err
		}
		s.requirement = &req
	}
	return s, nil
}

// MatchesName reports whether the selector names this crate.
func (s Selector) MatchesName(name string) bool {
	if !strings.Contains(s.pattern, "*") {
		return len(name) == len(s.pattern) && Fold(name) == s.pattern
	}
	matched, err := path.Match(s.pattern, Fold(name))
	return err == nil && matched
}

// Matches reports whether the selector names this package.
func (s Selector) Matches(p Package) bool {
	switch {
	case !s.MatchesName(p.Name), s.commit != "" && s.commit != p.Commit():
		return false
	case s.exact != "":
		return PlainVersion(p.Version) == s.exact || strings.HasPrefix(p.Version, s.exact+"+")
	}
	return s.requirement == nil || s.requirement.Matches(p.Version)
}

// Explain says why the selector matches none of the packages, and what would match. The command lists them.
func (s Selector) Explain(text string, known []Package, command string) error {
	var versions, names []string
	for _, p := range known {
		names = append(names, p.Name)
		if s.MatchesName(p.Name) && p.Version != "" {
			versions = append(versions, p.Version)
		}
	}
	if len(versions) > 0 {
		slices.SortFunc(versions, CompareVersions)
		seen := strings.Join(slices.Compact(versions), ", ")
		return fmt.Errorf("no version matches %s; the versions seen are %s "+
			"(a pre-release matches only a requirement that names it)", text, seen)
	}
	if near := Nearest(strings.ReplaceAll(s.Name, "*", ""), names); len(near) > 0 {
		return fmt.Errorf("no crate named %q was seen; did you mean %s?", s.Name, strings.Join(near, ", "))
	}
	return fmt.Errorf("no crate named %q was seen; `%s` lists those that were", s.Name, command)
}

// Nearest returns up to five of the names that a user may have meant.
func Nearest(name string, names []string) []string {
	const most = 5
	name = Fold(name)
	distances := map[string]int{}
	for _, other := range slices.Compact(slices.Clone(names)) {
		folded := Fold(other)
		distance := levenshtein.ComputeDistance(name, folded)
		isMistyped := distance <= 1+len(name)/4
		isPart := len(name) > 2 && strings.Contains(folded, name)
		if isMistyped || isPart {
			distances[other] = distance
		}
	}
	near := slices.Collect(maps.Keys(distances))
	slices.SortFunc(near, func(a, b string) int { return cmp.Or(distances[a]-distances[b], strings.Compare(a, b)) })
	return near[:min(len(near), most)]
}

// Select returns the indexes of the packages that any of the selectors names. Each must name one.
func Select(selectors []string, packages []Package) (indexes []int32, err error) {
	for _, text := range selectors {
		s, err := ParseSelector(text)
		if err != nil {
			return nil, err
		}
		before := len(indexes)
		for i, p := range packages {
			if p.Name != "" && s.Matches(p) {
				indexes = append(indexes, int32(i))
			}
		}
		if len(indexes) == before {
			return nil, s.Explain(text, packages, "depgraph query crates")
		}
	}
	slices.Sort(indexes)
	return slices.Compact(indexes), nil
}
