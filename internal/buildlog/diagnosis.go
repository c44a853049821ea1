package buildlog

import (
	"bytes"
	"cmp"
	"slices"

	"depgraph/internal/crate"
)

const longestEvidence = 400

// diagnosis is the close reading of the stretch in which a run failed.
type diagnosis struct {
	*scanner
	subject  crate.Package
	searches int
	byName   [PhaseCached + 1]map[string][]*Dependency
}

// fault is one thing that went wrong. A build can show several.
type fault struct {
	kind     Kind
	cause    Cause
	label    string
	at       crate.Package // the dependency in which it surfaced, if any
	evidence line
	message  []byte // what the signature is made of
	place    []byte
	context  []line // what the rules may match
	triggers []Implicated
}

func (d *diagnosis) conclude() (Outcome, Failure) {
	step := d.failure.step
	var faults []fault
	var context []line
	if step == Test {
		faults, context = d.testFaults()
	} else {
		faults, context = d.buildFaults()
	}
	kind := Other
	if len(faults) > 0 {
		kind = faults[0].kind
	}
	if d.step == "" && step == Build && isPreparation(kind) { // the first line of the error did not show it
		step = Prepare
	}
	// When the machine gives out, whatever was being built fails, and none of it is to blame.
	if r, at := d.rules.match(InInfrastructure, kind, context); r != nil {
		f := Failure{Step: step, Kind: Other, Cause: InInfrastructure, Label: r.Label, Signature: "infrastructure: " + r.Label}
		f.Evidence, f.Line = r.excerpt(at.text), at.number
		f.Message = f.Evidence
		if r.Label == cancelledLabel {
			return Unknown, f
		}
		return step.outcome(), f
	}
	if len(faults) == 0 {
		return step.outcome(), Failure{Step: step, Kind: Other, Cause: Unexplained}
	}
	for i := range faults {
		d.checkEnvironment(&faults[i])
		d.checkAssertion(&faults[i])
	}
	return step.outcome(), d.summarise(step, faults)
}

func (d *diagnosis) checkEnvironment(f *fault) {
	if f.cause == InCompiler {
		return
	}
	r, at := d.rules.match(InEnvironment, f.kind, f.context)
	if r == nil {
		return
	}
	f.cause, f.label, f.triggers = InEnvironment, r.Label, nil
	if f.kind != TestFailure && f.kind != CompileError && f.kind != Linker {
		f.evidence, f.message = at, at.text
	}
	if r.Blameless {
		f.at = crate.Package{}
	}
}

// checkAssertion clears a testing library that panics to say that the subject's test failed.
func (d *diagnosis) checkAssertion(f *fault) {
	if f.kind != TestFailure || f.cause != InDependency {
		return
	}
	if r, _ := d.rules.match(InSubject, f.kind, f.context); r != nil {
		f.cause, f.label, f.at = InSubject, r.Label, crate.Package{}
	}
}

// summarise leads with a compiler crash, else with the first failing dependency, which the subject may only be following.
func (d *diagnosis) summarise(step Step, faults []fault) Failure {
	rank := func(f fault) int {
		switch {
		case f.cause == InCompiler:
			return 0
		case f.cause == Unexplained:
			return 3
		case f.at.Name != "":
			return 1
		}
		return 2
	}
	slices.SortStableFunc(faults, func(a, b fault) int { return cmp.Or(rank(a)-rank(b), a.evidence.number-b.evidence.number) })
	var failure Failure
	for i, f := range faults {
		signature, message := d.signature(f), Excerpt(bytes.TrimSpace(f.message), longestEvidence)
		if i == 0 {
			failure = Failure{Step: step, Kind: f.kind, Cause: f.cause, Label: f.label, Signature: signature, Message: message,
				Evidence: Excerpt(f.evidence.text, longestEvidence), Line: f.evidence.number, Place: Excerpt(f.place, longestName)}
		}
		if f.at.Name == "" || f.at == d.subject {
			continue
		}
		for _, one := range append([]Implicated{{Package: f.at, Role: Failed, Line: f.evidence.number}}, f.triggers...) {
			one.Kind, one.Cause, one.Signature, one.Message = f.kind, f.cause, signature, message
			if !slices.ContainsFunc(failure.Implicated, func(old Implicated) bool { return old.Package == one.Package && old.Role == one.Role }) {
				failure.Implicated = append(failure.Implicated, one)
			}
		}
	}
	return failure
}

// blameOn says whose the fault is: the dependency's if there is one, else the subject's.
func (f *fault) blameOn(o owner, path []byte) {
	if o.dependency {
		f.cause, f.at = InDependency, o.Package
	} else {
		f.cause, f.place = InSubject, path
	}
}
