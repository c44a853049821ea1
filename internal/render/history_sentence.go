package render

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"depgraph/internal/crate"
	"depgraph/internal/plural"
	"depgraph/query"
)

// breakSentence says how a crate figures in a break. It is empty when the crate does not.
func breakSentence(b query.Break, name string) string {
	state := fmt.Sprintf("%s has been red since %s", cmp.Or(b.Subject, "The project"), day(b.FirstBad))
	if b.Ended != nil {
		state = fmt.Sprintf("%s was red from %s to %s", cmp.Or(b.Subject, "The project"), day(b.FirstBad), day(*b.Ended))
	}
	see := "; see `" + strings.TrimSpace("depgraph history "+b.Subject) + "`."
	for _, s := range b.Suspects {
		switch {
		case crate.Fold(s.Crate) != crate.Fold(name) || s.RuledOut:
		case s.Proven:
			return state + ", because of " + s.Bump() + ", as a rebuild has shown" + see
		default:
			return state + ", and " + s.Bump() + " arrived with the first failure" + rivalsOf(b, s) + see
		}
	}
	if b.Failing == nil || crate.Fold(crate.ParsePackage(*b.Failing).Name) != crate.Fold(name) {
		return ""
	}
	state += ", because " + strings.Replace(*b.Failing, "@", " ", 1) + " did not build"
	switch {
	case b.Changed == "dependency":
		best := b.Suspects[0]
		return state + " when " + best.Bump() + " arrived" + rivalsOf(b, best) + see
	case b.Changed != "unknown":
		return state + " after the " + b.Changed + " changed" + see
	}
	return state + see
}

func rivalsOf(b query.Break, s query.Suspect) string {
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
func sentencesOn(name string, breaks []query.Break) []string {
	var sentences []string
	for _, b := range breaks {
		if sentence := breakSentence(b, name); sentence != "" {
			sentences = append(sentences, sentence)
		}
	}
	return sentences
}

func day(moment time.Time) string { return moment.Format(time.DateOnly) }
