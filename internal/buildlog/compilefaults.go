package buildlog

import (
	"slices"
	"strings"

	"depgraph/internal/buildlog/dialect"
	"depgraph/internal/buildlog/match"
	"depgraph/internal/crate"
	"depgraph/internal/run"
)

const doesNotCompile = "does not compile"

// verdictFaults gives each crate that cargo could not compile its first error. Several
// rustc's print at once, so an error goes by its path, and by its position only when it has none.
func (d *diagnosis) verdictFaults(errors, verdicts []*block, loose lines) []fault {
	began := d.stepBegan()
	errors = slices.DeleteFunc(errors, func(b *block) bool { // those of a shell, before cargo began to build
		return b.headline().number < began && !isCompilers(b)
	})
	for _, b := range errors {
		b.owner = d.ownerOfError(b)
	}
	var faults []fault
	for i, verdict := range verdicts {
		isSame := func(other *block) bool { return crate.SameName(other.event.Name, verdict.event.Name) }
		if !slices.ContainsFunc(verdicts[:i], isSame) {
			faults = append(faults, d.faultsOfCrate(verdict, errors, verdicts, loose)...)
		}
	}
	return faults
}

// stepBegan returns the first line of the step that failed.
func (d *diagnosis) stepBegan() int {
	began := 0
	for _, step := range d.result.Steps {
		if step.Line <= d.failure.firstLine {
			began = step.Line
		}
	}
	return began
}

func (d *diagnosis) faultsOfCrate(verdict *block, errors, verdicts []*block, loose lines) []fault {
	name := verdict.event.Name
	var named, unclaimed []*block
	for _, b := range errors {
		claims := func(v *block) bool {
			return b.owner.whose == ofDependency && crate.SameName(b.owner.Name, v.event.Name)
		}
		switch {
		case claims(verdict):
			named = append(named, b)
		case !slices.ContainsFunc(verdicts, claims):
			unclaimed = append(unclaimed, b)
		}
	}
	if len(named) > 0 {
		return d.faultsByVersion(named)
	}
	o := d.ownerOfVerdict(verdict, unclaimed, loose)
	workspaceCameLater := d.failure.members == 0 && d.sawWorkspace() // and so may be another project's
	unannounced := d.subject.Name == "" || workspaceCameLater && !d.isOwn(name)
	if o.whose == ofSubject && unannounced && !d.crater.rustwide {
		d.subject = crate.Package{Name: name}
	}
	if o.whose == ofDependency {
		unclaimed = nearestErrors(unclaimed, verdict)
	}
	if len(unclaimed) == 0 && slices.ContainsFunc(loose, isLinkerComplaint) {
		return []fault{d.linkerFault(loose, o, isOfBuildScript(verdict))}
	}
	if len(unclaimed) == 0 {
		return []fault{silentCompileFault(verdict, o, loose)}
	}
	return []fault{d.compileFault(unclaimed, verdict, o)}
}

// ownerOfVerdict says whose a crate is that no error's path shows to be a dependency.
func (d *diagnosis) ownerOfVerdict(verdict *block, errors []*block, loose lines) owner {
	name := verdict.event.Name
	if verdict.event.ByBazel() {
		return d.ownerOf(verdict.event.Detail)
	}
	if d.isOwn(name) {
		return owner{whose: ofSubject}
	}
	printed, wasPrinted := d.printed(name)
	if printed.Version != "" {
		return dependency(printed)
	}
	// The log was saved from halfway, or built several versions. The rustc command under the verdict may tell.
	inPath := d.ownerInPaths(name, slices.Concat(verdict.lines, loose))
	switch {
	case inPath.whose == ofDependency:
		return inPath
	case wasPrinted:
		return dependency(printed)
	case match.Any(verdict.headline().text, "(bin ", "(test ", " test)", "(example ", "(bench "):
		return owner{whose: ofSubject} // of a dependency, cargo builds only the library
	case d.isInstalledSubject(d.subject.Name): // which has no workspace
		return dependency(crate.Package{Name: name})
	}
	return d.ownerByErrors(name, errors, loose)
}

// ownerByErrors decides for a crate that the log never announced, by where its errors are.
func (d *diagnosis) ownerByErrors(name string, errors []*block, loose lines) owner {
	first := d.ownerOf(loose.span())
	for _, b := range errors {
		if b.owner.whose != ofNobodyKnown {
			first = b.owner
			break
		}
	}
	switch {
	case first.whose == ofSubject, len(errors) > 0 && d.isSubjectsUseOfMacro(errors[0]):
		return owner{whose: ofSubject}
	case first.whose == ofDependency && (first.Name == "" || first.guessed):
		return dependency(crate.Package{Name: name})
	}
	return owner{}
}

// faultsByVersion gives each version of a crate the errors in its own source.
func (d *diagnosis) faultsByVersion(errors []*block) []fault {
	var faults []fault
	for len(errors) > 0 {
		o := errors[0].owner
		var own, others []*block
		for _, b := range errors {
			if b.owner.Package == o.Package {
				own = append(own, b)
			} else {
				others = append(others, b)
			}
		}
		if o.Version == "" {
			printed, ok := d.printed(o.Name)
			if ok {
				o.Package = printed
			}
		}
		faults = append(faults, d.compileFault(own, nil, o))
		errors = others
	}
	return faults
}

// nearestErrors prefers, for a dependency, the errors before its verdict that are not in the subject's source.
func nearestErrors(errors []*block, verdict *block) []*block {
	likely := slices.DeleteFunc(slices.Clone(errors), func(b *block) bool {
		return b.headline().number > verdict.headline().number || b.owner.whose == ofSubject
	})
	if len(likely) == 0 {
		return errors
	}
	return likely
}

func isOfBuildScript(verdict *block) bool {
	return verdict != nil && strings.Contains(verdict.headline().text, "(build script)")
}

// compileFault describes a crate's failure by the first of its errors. Cargo's verdict on it may be nil.
func (d *diagnosis) compileFault(errors []*block, verdict *block, o owner) fault {
	first := errors[0]
	if first.kind == run.Linker {
		return d.linkerFault(first.lines, o, isOfBuildScript(verdict))
	}
	f := first.fault(run.CompileError)
	if !isErrorLine(f.message) {
		_, short := dialect.SplitShort(f.message)
		if short != "" {
			f.message = short
		}
	}
	f.blameOn(o, first.span())
	f.macro = macroOf(first)
	f.triggers = d.triggers(errors, o)
	f.leads = d.compileLeads(&f, errors, o)
	return f
}

// macroOf returns the macro that an error comes from. Each user may import it by another path, so the path is left out.
func macroOf(b *block) string {
	note := b.find("this error originates in the ")
	if note < 0 {
		return ""
	}
	names := quotedWords(b.lines[note].text)
	if len(names) == 0 {
		return ""
	}
	outermost := names[len(names)-1] // rustc goes on with "which comes from the expansion of" the one that was called
	return outermost[strings.LastIndexByte(outermost, ':')+1:]
}

var crashSignals = []string{"SIGSEGV", "SIGILL", "SIGABRT", "STATUS_ACCESS_VIOLATION", "STATUS_STACK_OVERFLOW"}

// silentCompileFault is a verdict without errors: rustc died, or they are in a part of the log that was not saved.
func silentCompileFault(verdict *block, o owner, loose lines) fault {
	crash := verdict.find(crashSignals...)
	if crash >= 0 {
		evidence := verdict.lines[crash]
		message := "rustc crashed" + exitStatus(evidence.text)
		return fault{kind: run.ICE, cause: run.InCompiler, evidence: evidence, message: message}
	}
	f := verdict.fault(run.CompileError)
	f.message = "rustc failed without a message"
	hadErrors := strings.Contains(verdict.headline().text, "previous error") ||
		loose.has("error: aborting due to", "rustc --explain E") // before 2021 only rustc said so
	if hadErrors || verdict.event.ByBazel() {
		f.message = doesNotCompile
		f.blameOn(o, "")
	}
	if f.message == doesNotCompile && f.cause == run.Unexplained {
		f.message = "`" + verdict.event.Name + "` " + doesNotCompile
	}
	return f
}

// exitStatus returns the closing ` (signal: 11, SIGSEGV...)` of cargo's report on a process.
func exitStatus(text string) string {
	at := max(strings.LastIndex(text, " (signal"), strings.LastIndex(text, " (exit"))
	if at < 0 {
		return ""
	}
	return text[at:]
}
