package buildlog

import (
	"slices"
	"strings"

	"depgraph/internal/buildlog/dialect"
	"depgraph/internal/buildlog/match"
	"depgraph/internal/run"
)

// buildFaults reads a failed preparation or build. It also returns
// every line that could show an infrastructure failure.
func (d *diagnosis) buildFaults() ([]fault, []lines) {
	r := readBlocks(d.failure)
	context := append(make([]lines, 0, len(r.blocks)+1), r.loose)
	for _, b := range r.blocks {
		context = append(context, b.lines)
	}
	d.findSubject(context)

	var faults, fragments []fault
	var errors, verdicts []*block
	for _, b := range r.blocks {
		b.unwrapCause()
		switch {
		case b.isVerdict():
			verdicts = append(verdicts, b)
		case b.cause() != "":
			faults = append(faults, statedFault(b))
		case b.kind == run.BuildScript && b.headless && b.event.Version == "":
			fragments = append(fragments, d.buildScriptFault(b))
		case b.kind == run.BuildScript:
			faults = append(faults, d.buildScriptFault(b))
		case b.kind == run.ICE:
			return []fault{iceFault(b)}, context
		case b.kind != run.Other && b.kind != run.Linker && b.kind != run.CompileError:
			faults = append(faults, d.cargoFaults(b)...)
		case r.verdicts == 0 && match.Any(b.span(), "Cargo.toml:", "config.toml:"):
			faults = append(faults, d.manifestSyntaxFault(b))
		case b.event.Message != dialect.InstallFailed || len(r.blocks) == 1:
			errors = append(errors, b)
		}
	}
	switch {
	case len(verdicts) > 0:
		faults = append(faults, d.verdictFaults(errors, verdicts, r.loose)...)
	case len(faults) > 0:
	case len(fragments) > 0:
		faults = fragments
	case slices.ContainsFunc(r.loose, isLinkerError):
		faults = append(faults, d.linkerFault(r.loose, owner{}, false))
	case len(errors) > 0:
		faults = append(faults, d.unclaimedFault(errors))
	case slices.ContainsFunc(r.loose, isReplayedError):
		faults = append(faults, d.replayedFault(r.loose))
	case len(r.loose) > 0:
		faults = append(faults, d.looseFault(r.loose))
	}
	crash := slices.IndexFunc(faults, func(f fault) bool { return f.cause == run.InCompiler })
	if crash >= 0 {
		return faults[crash : crash+1], context
	}
	return faults, context
}

// findSubject takes the subject from an error that names a workspace crate, where none was built.
func (d *diagnosis) findSubject(context []lines) {
	if d.subject.Name != "" {
		return
	}
	for _, all := range context {
		for _, l := range all {
			m, ok := mentionedMember(match.Head(l.text, longestLine))
			if ok {
				d.subject = m.Package // the last in a chain is the root
			}
		}
	}
}

// fault describes an error by its first line, and leaves open whose it is.
func (b *block) fault(kind run.Kind) fault {
	first := b.headline()
	return fault{kind: kind, cause: run.Unexplained, evidence: first, message: first.text, context: b.lines}
}

// statedFault is an error whose message alone says whose it is.
func statedFault(b *block) fault {
	f := b.fault(b.kind)
	f.cause = b.cause()
	f.label = b.event.Message.Label
	return f
}

// unclaimedFault reads errors that no verdict follows: the log was cut, or they are not the compiler's.
func (d *diagnosis) unclaimedFault(errors []*block) fault {
	// What a shell said before the failure began is not it.
	first := slices.IndexFunc(errors, isCompilers)
	if first < 0 {
		first = slices.IndexFunc(errors, func(b *block) bool {
			return b.lines[len(b.lines)-1].number >= d.failure.firstLine
		})
	}
	b := errors[max(first, 0)]
	if !isCompilers(b) {
		return b.fault(run.Other)
	}
	o := d.ownerOfError(b)
	if b.owner.whose == ofNobodyKnown && d.isSubjectsUseOfMacro(b) {
		o = owner{whose: ofSubject}
	}
	return d.compileFault(errors[first:first+1], nil, o)
}

// isCompilers reports whether an error shows itself to be rustc's.
func isCompilers(b *block) bool {
	return b.kind == run.Linker || b.owner.whose != ofNobodyKnown || strings.HasPrefix(b.headline().text, "error[") ||
		b.span() != ""
}

func (d *diagnosis) ownerOfError(b *block) owner {
	if b.owner.whose != ofNobodyKnown {
		return b.owner
	}
	return d.ownerOf(b.span())
}

// isSubjectsUseOfMacro reports whether an error that points into other source arose in the subject's.
// It then says where the macro was called, or names one of the subject's types, which no dependency knows.
func (d *diagnosis) isSubjectsUseOfMacro(b *block) bool {
	if d.subject.Name != "" && strings.Contains(b.headline().text, d.subjectPrefix()) {
		return true
	}
	call := b.find("::: ")
	if call < 0 || !b.has("this error originates in", "in this macro invocation") {
		return false
	}
	return d.ownerOf(b.pathAt(call)).whose == ofSubject
}

// looseFault covers failures that cargo did not report, such as a repository that could not be cloned.
func (d *diagnosis) looseFault(loose lines) fault {
	f := fault{kind: run.Other, cause: run.Unexplained, context: loose}
	if d.failure.step == run.Prepare {
		f.kind = run.Fetch
		f.evidence = loose[len(loose)-1]
	}
	for _, l := range loose {
		isEvidence := l.number == d.failure.firstLine
		if d.failure.step == run.Prepare {
			isEvidence = strings.HasPrefix(l.text, "fatal: ") // git's reason
		}
		if isEvidence {
			f.evidence = l
		}
	}
	f.message = f.evidence.text
	span := loose.span()
	if span != "" && d.failure.certainty == certain { // the rest of an error whose first line was cut off
		f.kind = run.CompileError
		f.evidence = loose[loose.find(span)]
		f.message = doesNotCompile
		f.blameOn(d.ownerOf(span), span)
	}
	return f
}

func iceFault(b *block) fault {
	f := fault{kind: run.ICE, cause: run.InCompiler, evidence: b.headline()}
	f.message = strings.TrimPrefix(strings.TrimPrefix(b.headline().text, "error: "), "internal compiler error: ")
	if b.event.Type == dialect.Panic && b.event.Detail != "" {
		f.message = readPanic(b.lines).message
	}
	return f
}
