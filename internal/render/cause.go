package render

import (
	"depgraph/internal/crate"
	"depgraph/query/answer"
)

var kindWords = map[answer.ExplanationKind]string{
	answer.BySubject:     "the subject",
	answer.ByEnvironment: "the machine",
	answer.ByFlakyTest:   "a flaky test",
	answer.Unexplained:   "nothing yet",
}

// PutDownTo names in a few words what explains a failure. The finding is nil for the other kinds of explanation.
func PutDownTo(e answer.Explanation, f *answer.Finding) string {
	if f == nil {
		return kindWords[e.Kind]
	}
	name := spoken(crate.Package{Name: f.Crate, Version: e.Version})
	if f.Verdict != answer.Culprit {
		return "perhaps " + name
	}
	return name
}

// HistoryByCrate has, for each crate that took part in some breaks, a sentence on each of those.
func HistoryByCrate(breaks []answer.Break) map[string][]string {
	sentences := map[string][]string{}
	for _, b := range breaks {
		names := map[string]bool{crate.ParsePackage(deref(b.Failing)).Name: true}
		for _, s := range b.Suspects {
			names[s.Crate] = true
		}
		for name := range names {
			if part := partInBreak(b, name); part != "" {
				sentences[name] = append(sentences[name], part+".")
			}
		}
	}
	return sentences
}
