package render

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"depgraph/internal/crate"
	"depgraph/internal/plural"
	"depgraph/query/answer"
)

// breakSentence says how a crate figures in a break. It is empty when the crate does not.
func breakSentence(b answer.Break, name string) string {
	part := partInBreak(b, name)
	if part == "" {
		return ""
	}
	return part + "; see `" + strings.TrimSpace("depgraph history "+b.Subject) + "`."
}

func partInBreak(b answer.Break, name string) string {
	state := fmt.Sprintf("%s has been red since %s", cmp.Or(b.Subject, "The project"), day(b.FirstBad))
	if b.Ended != nil {
		state = fmt.Sprintf("%s was red from %s to %s", cmp.Or(b.Subject, "The project"), day(b.FirstBad), day(*b.Ended))
	}
	for _, s := range b.Suspects {
		switch {
		case crate.Fold(s.Crate) != crate.Fold(name) || s.RuledOut:
		case s.Proven:
			return state + ", because of " + s.Bump() + ", as a rebuild has shown"
		default:
			return state + ", and " + s.Bump() + " arrived with the first failure" + rivalsOf(b, s)
		}
	}
	if b.Failing == nil || crate.Fold(crate.ParsePackage(*b.Failing).Name) != crate.Fold(name) {
		return ""
	}
	state += ", because " + strings.Replace(*b.Failing, "@", " ", 1) + " did not build"
	switch {
	case b.Changed == answer.DependencyChange:
		best := b.Suspects[0]
		return state + " when " + best.Bump() + " arrived" + rivalsOf(b, best)
	case b.Changed != answer.UnknownChange:
		return state + " after " + changeName(b.Changed) + " changed"
	}
	return state
}

func rivalsOf(b answer.Break, s answer.Suspect) string {
	rivals := 0
	for _, other := range b.Suspects {
		if other.Bump() != s.Bump() && other.Rank <= s.Rank {
			rivals++
		}
	}
	if rivals == 0 {
		return ""
	}
	return ", as did " + plural.Count(rivals, "other bump")
}

// sentencesOn says how a crate figures in each break that it took part in.
func sentencesOn(name string, breaks []answer.Break) []string {
	var sentences []string
	for _, b := range breaks {
		if sentence := breakSentence(b, name); sentence != "" {
			sentences = append(sentences, sentence)
		}
	}
	return sentences
}

func day(moment time.Time) string { return moment.Format(time.DateOnly) }
