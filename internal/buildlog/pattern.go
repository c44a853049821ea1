package buildlog

import (
	"bytes"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
)

// Pattern is a regular expression that first looks for the plain text it needs,
// which rules out most input a hundred times faster than the expression could.
type Pattern struct {
	*regexp.Regexp
	needles [][]byte // a match holds one of these; nil when that is not known
}

// CompilePattern compiles a regular expression in Go's syntax.
func CompilePattern(pattern string) (*Pattern, error) {
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return nil, fmt.Errorf("%w; put a backslash before a special character that is meant as text", err)
	}
	expression, err := regexp.Compile(pattern)
	return &Pattern{expression, needles(tree)}, err
}

// MayMatch reports false when no line of the text can match.
func (p *Pattern) MayMatch(text []byte) bool {
	return p.needles == nil || slices.ContainsFunc(p.needles, func(needle []byte) bool { return bytes.Contains(text, needle) })
}

// trigrams is a small Bloom filter of a text. Made once, it spares searching the text for each of many needles.
type trigrams [128]uint64

func trigramAt(text []byte, i int) uint32 {
	return (uint32(text[i]) | uint32(text[i+1])<<8 | uint32(text[i+2])<<16) * 0x9e3779b1 >> 19
}

func (t *trigrams) add(text []byte) {
	for i := range len(text) - 2 {
		h := trigramAt(text, i)
		t[h/64] |= 1 << (h % 64)
	}
}

func (t *trigrams) mayHold(needle []byte) bool {
	for i := len(needle) - 3; i >= 0; i -= 2 {
		if h := trigramAt(needle, i); t[h/64]&(1<<(h%64)) == 0 {
			return false
		}
	}
	return true
}

// Matches reports whether the line matches.
func (p *Pattern) Matches(line []byte) bool { return p.MayMatch(line) && p.Match(line) }

func needles(tree *syntax.Regexp) [][]byte {
	shortest := func(set [][]byte) int {
		if set == nil {
			return 0
		}
		return len(slices.MinFunc(set, func(a, b []byte) int { return len(a) - len(b) }))
	}
	var found [][]byte
	switch tree.Op {
	case syntax.OpLiteral:
		if tree.Flags&syntax.FoldCase == 0 {
			found = [][]byte{[]byte(string(tree.Rune))}
		}
	case syntax.OpCapture, syntax.OpPlus:
		found = needles(tree.Sub[0])
	case syntax.OpConcat:
		for _, sub := range tree.Sub {
			if set := needles(sub); shortest(set) > shortest(found) {
				found = set
			}
		}
	case syntax.OpAlternate:
		for _, sub := range tree.Sub {
			set := needles(sub)
			if set == nil {
				return nil
			}
			found = append(found, set...)
		}
	default:
	}
	return found
}
