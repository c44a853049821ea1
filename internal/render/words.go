package render

import (
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"depgraph/internal/plural"
)

// Count writes a number with its noun.
func Count(n int, noun string) string {
	return plural.Count(n, noun)
}

func number(n int) string { return humanize.Comma(int64(n)) }

// joinKnown lists the parts that are not empty.
func joinKnown(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", ")
}

// Toolchain shortens a commit's hash.
func Toolchain(name string) string {
	branch, commit, _ := strings.Cut(name, "#")
	if len(commit) >= fullHash {
		return branch + "#" + commit[:shortHash] + commit[fullHash:]
	}
	return name
}

func toolchains(names []string) string {
	return plural.Series(mapped(names, Toolchain), 3)
}

// Subject shortens a repository's commit.
func Subject(subject string) string {
	name, commit, _ := strings.Cut(subject, "@")
	if strings.Contains(name, "/") && len(commit) == fullHash {
		return name + "@" + commit[:shortHash]
	}
	return subject
}

// The digits of a git commit's hash.
const (
	fullHash  = 40
	shortHash = 8
)

// deref reads what query gives as nil when it is unknown.
func deref[T ~string](text *T) T {
	if text == nil {
		return ""
	}
	return *text
}
