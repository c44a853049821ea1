package advisory

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"depgraph/query/answer"
)

// Span is a proof's range that may hold more than the version that was proven. It holds no pre-release, since bisect
// seldom tries one.
type Span struct {
	answer.ProvenRange
	from, until release // it holds the first of these, and not the second
}

// release is a version's major, minor and patch.
type release [3]uint64

// parseRelease ignores build metadata, as Cargo does. It fails for a pre-release and for a commit.
func parseRelease(version string) (r release, ok bool) {
	numbers, _, _ := strings.Cut(version, "+")
	parts := strings.Split(numbers, ".")
	if len(parts) != len(r) || isCommit(version) {
		return r, false
	}
	for i, part := range parts {
		const bits = 62 // so that no sum of two overflows
		var err error
		if r[i], err = strconv.ParseUint(part, 10, bits); err != nil {
			return r, false
		}
	}
	return r, true
}

func (r release) String() string            { return fmt.Sprintf("%d.%d.%d", r[0], r[1], r[2]) }
func (r release) next() release             { return release{r[0], r[1], r[2] + 1} }
func (r release) before(other release) bool { return slices.Compare(r[:], other[:]) < 0 }

// Spans returns those of a finding's ranges that may add to its versions.
func Spans(f *answer.Finding) []Span {
	var spans []Span
	for _, r := range f.Ranges {
		final, _, _ := strings.Cut(r.FirstBad, "-") // after a bad pre-release, the span begins at its release
		first, firstIsRelease := parseRelease(final)
		last, lastIsRelease := parseRelease(r.LastBad)
		until, isFixed := parseRelease(r.FixedIn)
		if !isFixed {
			r.FixedIn = ""
			until = last.next()
		}
		if firstIsRelease && lastIsRelease && first.next().before(until) {
			spans = append(spans, Span{ProvenRange: r, from: first, until: until})
		}
	}
	return spans
}

// Holds reports whether a version is in the span.
func (s Span) Holds(version string) bool {
	r, isRelease := parseRelease(version)
	return isRelease && !r.before(s.from) && r.before(s.until)
}

// Requirement returns the span as Cargo writes one.
func (s Span) Requirement() string { return fmt.Sprintf(">=%s,<%s", s.from, s.until) }

// Patterns returns regular expressions that between them match the span's versions, without any build metadata.
func (s Span) Patterns() []string { return versionPatterns(s.from[:], s.until[:]) }

// versionPatterns matches the last numbers of a version, from some values up to others. A nil end is no end.
func versionPatterns(from, until []uint64) []string {
	if len(from) == 1 {
		return numberPatterns(from[0], until, "")
	}
	if until != nil && from[0] == until[0] {
		return after(from[0], versionPatterns(from[1:], until[1:]))
	}
	patterns := after(from[0], versionPatterns(from[1:], nil))
	patterns = append(patterns, numberPatterns(from[0]+1, until, strings.Repeat(`\.\d+`, len(from)-1))...)
	if until != nil {
		zeros := make([]uint64, len(from)-1)
		patterns = append(patterns, after(until[0], versionPatterns(zeros, until[1:]))...)
	}
	return patterns
}

func after(number uint64, patterns []string) []string {
	for i, pattern := range patterns {
		patterns[i] = fmt.Sprintf(`%d\.%s`, number, pattern)
	}
	return patterns
}

// numberPatterns matches the numbers from one up to the first of until, followed by a suffix. It takes them in whole
// tens and hundreds where it can, so that the pattern stays short. It returns one pattern, or none for no numbers.
func numberPatterns(from uint64, until []uint64, suffix string) []string {
	var choices []string
	end := uint64(10)
	if until != nil {
		end = until[0]
	} else {
		for end <= from {
			end *= 10
		}
		choices = append(choices, fmt.Sprintf(`\d{%d,}`, len(strconv.FormatUint(end, 10))))
	}
	for n := from; n < end; {
		block, anyDigits := uint64(1), ""
		for n > 0 && n%(block*10) == 0 && n+block*10 <= end {
			block *= 10
			anyDigits += `\d`
		}
		choices = append(choices, strconv.FormatUint(n/block, 10)+anyDigits)
		n += block
	}
	if len(choices) == 0 {
		return nil
	}
	return []string{"(" + strings.Join(choices, "|") + ")" + suffix}
}
