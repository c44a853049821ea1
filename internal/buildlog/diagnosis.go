package buildlog

import (
	"cmp"
	"slices"
	"strings"

	"depgraph/internal/crate"
	"depgraph/internal/run"
)

// diagnosis is the close reading of the stretch in which a run failed.
type diagnosis struct {
	*scanner
	failure *failure
	subject crate.Package // the stretch may show it where the scan did not
	index   nameIndex
}

// fault is one thing that went wrong. A build can show several.
type fault struct {
	kind     run.Kind
	cause    run.Cause
	label    string
	at       crate.Package // the dependency in which it surfaced, if any
	suspect  crate.Package // the crate in which it surfaced, where the log does not say whose that is
	evidence line
	message  string // what the signature is made of
	place    string // in the subject's source
	macro    string
	triggers []run.Implicated
	leads    []crate.Package

	context lines // what the rules may match
	earlier lines // what they may match if nothing there does
}

// blameOn says whose the fault is.
func (f *fault) blameOn(o owner, path string) {
	switch o.whose {
	case ofDependency:
		f.cause = run.InDependency
		f.at = o.Package
	case ofSubject:
		f.cause = run.InSubject
		f.at = crate.Package{}
		f.place = path
	default:
		f.cause = run.Unexplained
		f.at = crate.Package{}
	}
}

func (d *diagnosis) conclude() (run.Outcome, run.Failure) {
	step := d.failure.step
	var faults []fault
	var context []lines
	if step == run.Test {
		faults, context = d.testFaults()
	} else {
		faults, context = d.buildFaults()
	}
	kind := run.Other
	if len(faults) > 0 {
		kind = faults[0].kind
	}
	prepares := kind == run.Manifest || kind == run.Resolution || kind == run.Fetch
	if prepares && step == run.Build && d.crater.step == "" { // the first line of the error did not show it
		step = run.Prepare
	}
	// When the machine gives out, whatever was being built fails, and none of it is to blame.
	rule, at := d.rules.match(run.InInfrastructure, kind, context...)
	if rule != nil {
		return infrastructureFailure(step, rule, at)
	}
	if len(faults) == 0 {
		return step.Outcome(), run.Failure{Step: step, Kind: run.Other, Cause: run.Unexplained}
	}
	for i := range faults {
		d.checkEnvironment(&faults[i])
		d.checkAssertion(&faults[i])
	}
	return step.Outcome(), d.summarise(step, faults)
}

func infrastructureFailure(step run.Step, r *rule, at line) (run.Outcome, run.Failure) {
	evidence := r.excerpt(at.text)
	f := run.Failure{
		Step: step, Kind: run.Other, Cause: run.InInfrastructure, Label: r.Label,
		Signature: "infrastructure: " + r.Label, Message: evidence, Evidence: evidence, Line: at.number,
	}
	if r.Label == cancelledLabel {
		return run.Unknown, f
	}
	return step.Outcome(), f
}

func (d *diagnosis) checkEnvironment(f *fault) {
	if f.cause == run.InCompiler || f.cause == run.InEnvironment {
		return
	}
	rule, at := d.rules.match(run.InEnvironment, f.kind, f.context)
	if rule == nil {
		rule, at = d.rules.match(run.InEnvironment, f.kind, f.earlier)
	}
	if rule == nil {
		return
	}
	f.cause = run.InEnvironment
	f.at = cmp.Or(f.at, f.suspect) // whoever's it is, it is what wants the missing thing
	f.label = rule.Label
	f.triggers = nil
	f.leads = nil
	hasOwnMessage := f.kind == run.TestFailure || f.kind == run.CompileError || f.kind == run.Linker
	isOldPanic := at == f.evidence && isPanic(at) // whose message has been cut out of that line
	if !hasOwnMessage && !isOldPanic {
		f.evidence = at
		f.message = at.text
	}
	if rule.Blameless {
		f.at = crate.Package{}
	}
}

// checkAssertion clears a testing library that panics to say that the subject's test failed.
func (d *diagnosis) checkAssertion(f *fault) {
	if f.kind != run.TestFailure || f.cause != run.InDependency {
		return
	}
	rule, _ := d.rules.match(run.InSubject, f.kind, f.context)
	if rule != nil {
		f.label = rule.Label
		f.blameOn(owner{whose: ofSubject}, "")
	}
}

// rank puts a compiler crash first, and then a failing dependency, which the subject may only be following.
func (f *fault) rank() int {
	switch {
	case f.cause == run.InCompiler:
		return 0
	case f.cause == run.Unexplained:
		return 3
	case f.at.Name != "":
		return 1
	}
	return 2
}

// summarise describes the run by its foremost fault, and implicates the packages of all.
func (d *diagnosis) summarise(step run.Step, faults []fault) run.Failure {
	slices.SortStableFunc(faults, func(a, b fault) int {
		return cmp.Or(a.rank()-b.rank(), a.evidence.number-b.evidence.number)
	})
	var failure run.Failure
	for i := range faults {
		f := &faults[i]
		message := excerpt(strings.TrimSpace(f.message), longestEvidence)
		signature := d.signature(f, message)
		if i == 0 {
			failure = run.Failure{
				Step: step, Kind: f.kind, Cause: f.cause, Label: f.label, Signature: signature, Message: message,
				Evidence: message, Line: f.evidence.number, Place: excerpt(f.place, longestName),
				Macro: excerpt(f.macro, longestName),
			}
			if f.evidence.text != message {
				failure.Evidence = excerpt(f.evidence.text, longestEvidence)
			}
		}
		implicate := func(p run.Implicated) {
			p.Kind, p.Cause, p.Signature, p.Message = f.kind, f.cause, signature, message
			isSame := func(old run.Implicated) bool { return old.Package == p.Package && old.Role == p.Role }
			if !slices.ContainsFunc(failure.Implicated, isSame) {
				failure.Implicated = append(failure.Implicated, p)
			}
		}
		if f.at.Name != "" && f.at != d.subject {
			implicate(run.Implicated{Package: d.withPrintedCommit(f.at), Role: run.Failed, Line: f.evidence.number})
		}
		for _, trigger := range f.triggers {
			implicate(trigger)
		}
		for _, lead := range f.leads {
			if len(failure.Leads) < mostLeads && !slices.Contains(failure.Leads, lead) {
				failure.Leads = append(failure.Leads, lead)
			}
		}
	}
	return failure
}
