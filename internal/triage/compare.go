package triage

import (
	"depgraph/internal/crate"
	"depgraph/internal/run"
)

// Results holds the subjects of one experiment whose result tells something of its toolchains.
type Results map[crate.Package]result

type result int

// Where a subject ran several times, the highest stands.
const (
	builds result = iota + 1 // and its tests were not run
	works
	failsAllAlong   // on the start side too, which would hide a regression
	regressesUnread // with no log, or one that shows no error
	regressesInTests
	regresses
)

// AddPair notes a subject by its pair.
func (r Results) AddPair(subject crate.Package, comparison run.Comparison, detail run.PairDetail) {
	gotFurther := comparison == run.Fixed || comparison == run.SpuriousFixed
	stillFails := comparison.FailsOnBothSides() || gotFurther && detail.End == run.TestFail
	passes := gotFurther || comparison == "test-pass" || comparison == "test-skipped"
	switch {
	case comparison == run.Regressed:
		r.add(subject, regression(detail.End, detail.EndHasError))
	case stillFails && detail.StartIsSpurious: // nothing shows whether it failed before
	case stillFails:
		r.add(subject, failsAllAlong)
	case passes && detail.SkipsTests:
		r.add(subject, builds)
	case passes:
		r.add(subject, works)
	default: // skipped, broken, spurious or unpaired
	}
}

// AddRun notes a run of an experiment that has one side only.
func (r Results) AddRun(one *run.Run) {
	switch {
	case one.Outcome == run.Pass:
		r.add(one.Subject, works)
	case one.Outcome.Failed() && !one.Spurious():
		r.add(one.Subject, regression(one.Outcome, one.Failure.Signature != ""))
	}
}

func regression(outcome run.Outcome, hasError bool) result {
	switch {
	case !hasError:
		return regressesUnread
	case outcome == run.TestFail:
		return regressesInTests
	}
	return regresses
}

// mayHide reports whether a subject with this result may have another experiment's regression all the same.
func (r result) mayHide(other result) bool {
	return r == builds && other == regressesInTests || r == regressesUnread && other > regressesUnread
}

func (r Results) add(subject crate.Package, found result) {
	r[identity(subject)] = max(r[identity(subject)], found)
}

// identity leaves out a repository's commit, since each experiment takes its latest.
func identity(subject crate.Package) crate.Package {
	if subject.IsRepository() {
		subject.Version = ""
	}
	return subject
}

// Common is the subjects on which two experiments can be compared.
type Common struct{ subjects map[crate.Package]bool }

// Compare returns the subjects that both experiments ran. It leaves out one whose regression the other experiment
// could not show, and one that regressed in the first and fails on both sides of the second.
func Compare(first, second Results) Common {
	common := Common{subjects: map[crate.Package]bool{}}
	for subject, before := range first {
		after := second[subject]
		hidden := before >= regressesUnread && after == failsAllAlong || before.mayHide(after) || after.mayHide(before)
		if after != 0 && !hidden {
			common.subjects[subject] = true
		}
	}
	return common
}

// Has reports whether a subject is compared.
func (c Common) Has(subject crate.Package) bool { return c.subjects[identity(subject)] }

// Count returns how many subjects are compared.
func (c Common) Count() int { return len(c.subjects) }
