package buildlog

import (
	"regexp"
	"slices"
	"strings"

	"depgraph/internal/buildlog/dialect"
	"depgraph/internal/buildlog/match"
	"depgraph/internal/crate"
	"depgraph/internal/run"
)

// leadList gathers the dependencies that a failure touches without accusing them. A typing mistake in the
// subject points into a dependency just as a change in that dependency does, so a lead counts only if it moved.
type leadList struct {
	*diagnosis
	failing *fault
	errors  []*block
	found   []crate.Package
}

const mostLeads = 8

// compileLeads returns the leads of a crate's errors, the likeliest first. The fault must have its triggers.
func (d *diagnosis) compileLeads(f *fault, errors []*block, victim owner) []crate.Package {
	const mostErrors = 10 // later ones mostly follow from these
	if victim.whose != ofDependency && victim.whose != ofSubject {
		return nil
	}
	errors = errors[:min(len(errors), mostErrors)]
	list := leadList{diagnosis: d, failing: f, errors: errors}
	for _, b := range errors {
		list.addNamedAfter(b, dialect.BridgeLabel)
	}
	if len(list.found) > 0 { // the other crates in such an error only hold the types that do not fit
		return list.found
	}
	for _, b := range errors {
		list.addNamedAfter(b, "found in the following crates: ")
		list.addNamedAfter(b, "conflicting implementation in crate ")
		if victim.whose == ofSubject { // what a dependency's errors point at is a trigger
			list.addPointedAt(b)
		}
		list.addOwnerOfBound(b)
	}
	// The crates in the failing line are the weakest sign, and none where the error is about a crate under another name.
	if len(list.found) == 0 && victim.whose == ofSubject && d.crateInMessage(errors[0]).Name == "" {
		for _, text := range errors[0].quoted {
			list.addOwnersOfItems(text)
		}
	}
	return list.found
}

func (list *leadList) add(p crate.Package) {
	if !crate.IsName(p.Name) || slices.Contains(notCrates, p.Name) || len(list.found) == mostLeads {
		return
	}
	isSame := func(other crate.Package) bool { return crate.SameName(other.Name, p.Name) }
	for _, trigger := range list.failing.triggers {
		if isSame(trigger.Package) {
			return
		}
	}
	if !isSame(list.failing.at) && !list.isOwn(p.Name) && !slices.ContainsFunc(list.found, isSame) {
		list.found = append(list.found, p)
	}
}

// addNamedAfter takes the crates that an error lists in backticks after some words.
func (list *leadList) addNamedAfter(b *block, words string) {
	for _, l := range b.lines {
		_, rest, _ := strings.Cut(match.Head(l.text, longestLine), words)
		for _, name := range quotedWords(rest) {
			list.add(list.withVersion(name, b.lines))
		}
	}
}

// withVersion completes a crate's name from a path in the error, or else from the run's packages.
// The cache may have hidden the version that the error is about, while another was printed.
func (list *leadList) withVersion(name string, within lines) crate.Package {
	printed, wasPrinted := list.printed(name)
	inPath := list.ownerInPaths(name, within)
	switch {
	case inPath.whose == ofDependency && (inPath.Version != "" || printed.Version == ""):
		return inPath.Package
	case wasPrinted:
		return printed
	}
	return crate.Package{Name: name}
}

// addPointedAt takes the crates in an error's message, in its paths and in its notes on macros.
func (list *leadList) addPointedAt(b *block) {
	list.addIfDependency(list.crateInMessage(b).Name, b)
	for i := range b.lines {
		if o := list.ownerOf(b.pathAt(i)); o.whose == ofDependency {
			list.add(o.Package)
		}
	}
	list.addNamedAfter(b, " is defined in crate ")
	list.addOwnersOfItems(b.headline().text)
	for _, l := range b.lines {
		// rustc spells out the path of a macro or a trait when it comes from elsewhere.
		for _, form := range []string{"= note: this error originates in the *macro '{name}::", "error[E0277]: the trait bound *: {name}::"} {
			if found, ok := match.Form(l.text, form); ok {
				list.addIfDependency(found.Name, b)
			}
		}
	}
}

// addOwnerOfBound takes the crate whose trait bound is not met. It may have tightened the bound,
// but most such crates only state it, so it is no trigger.
func (list *leadList) addOwnerOfBound(b *block) {
	note := b.find("note: required by a bound in ")
	if note < 0 || note+1 == len(b.lines) || !match.Is(b.headline().text, "error[E0277]") {
		return
	}
	if o := list.ownerOf(b.pathAt(note + 1)); o.whose == ofDependency {
		list.add(o.Package)
	}
}

// addIfDependency takes the first segment of a path. Where the log lists the packages, a name that is
// not among them is most likely one of the subject's modules.
func (list *leadList) addIfDependency(name string, b *block) {
	if _, printed := list.printed(name); name != "" && (printed || !list.listsDependencies()) {
		list.add(list.withVersion(name, b.lines))
	}
}

// listsDependencies is false for a log that begins at the subject's own build, or later.
func (list *leadList) listsDependencies() bool {
	printed := slices.Concat(list.packages.seen[run.PhaseCompiled], list.packages.seen[run.PhaseCached])
	return slices.ContainsFunc(printed, func(p *run.Dependency) bool { return p.Name != list.subject.Name })
}

// itemPath matches the first segment of a path such as wire::Frame.
var itemPath = regexp.MustCompile(`(?:^|[^\w:$])(\w+)::`)

// addOwnersOfItems takes the crates with which paths begin. Only the run's packages tell them from the subject's modules.
func (list *leadList) addOwnersOfItems(text string) {
	if !strings.Contains(text, "::") { // most lines have no path, and are spared the regular expression
		return
	}
	for _, found := range itemPath.FindAllStringSubmatch(match.Head(text, longestEvidence), mostLeads) {
		callsItAModule := func(b *block) bool { return b.callsModule(found[1]) }
		if p, printed := list.printed(found[1]); printed && !slices.ContainsFunc(list.errors, callsItAModule) {
			list.add(p)
		}
	}
}

// quotedWords returns what a text has between backticks.
func quotedWords(text string) []string {
	var words []string
	for i, part := range strings.Split(text, "`") {
		if i%2 == 1 {
			words = append(words, part)
		}
	}
	return words
}

// generatorLeads returns the library that a build script called, where the backtrace shows that the panic lies in a
// third crate. That crate only refused what the library gave it, as with a name that a code generator made up.
func (d *diagnosis) generatorLeads(f *fault, output lines) []crate.Package {
	panicked := lastPanic(output)
	if panicked < 0 {
		return nil
	}
	site := d.ownerOf(readPanic(output[panicked:]).path)
	called := ""
	for _, l := range output[panicked:] {
		frame, ok := match.Form(strings.Replace(l.text, ": <", ": ", 1), "{n}: {name}::")
		if !ok {
			frame, ok = match.Form(l.text, "{n}: *0x* - {name}::") // with RUST_BACKTRACE=full
		}
		switch {
		case !ok, slices.Contains(notCrates, frame.Name):
		case !strings.HasPrefix(frame.Name, "build_script_"):
			called = frame.Name
		case site.whose == ofDependency && !crate.SameName(site.Name, called):
			list := leadList{diagnosis: d, failing: f}
			list.add(list.withVersion(called, output))
			return list.found
		default:
			return nil
		}
	}
	return nil
}
