package buildlog

import (
	"slices"
	"strings"

	"depgraph/internal/buildlog/match"
	"depgraph/internal/crate"
	"depgraph/internal/run"
)

// triggerList gathers the other dependencies that the errors of a failing crate point at.
type triggerList struct {
	*diagnosis
	victim string
	found  []run.Implicated
}

// triggers returns them. That the subject's errors point at a dependency is usual, and says
// nothing against it; only two versions of one crate are then more than the subject's mistake.
func (d *diagnosis) triggers(errors []*block, victim owner) []run.Implicated {
	if victim.whose != ofDependency && victim.whose != ofSubject {
		return nil
	}
	list := triggerList{diagnosis: d, victim: victim.Name}
	for _, b := range errors {
		list.addClash(b)
		if victim.whose == ofDependency {
			list.addPointedAt(b)
			list.add(d.crateInMessage(b), b.headline())
		}
	}
	return list.found
}

func (list *triggerList) add(p crate.Package, at line) {
	const most = 8
	if p.Name == "" || len(list.found) == most || crate.SameName(p.Name, list.victim) || list.isOwn(p.Name) {
		return
	}
	isKnown := func(t run.Implicated) bool {
		return t.Package == p || p.Version == "" && crate.SameName(t.Package.Name, p.Name)
	}
	if !slices.ContainsFunc(list.found, isKnown) {
		list.found = append(list.found, run.Implicated{Package: p, Role: run.Trigger, Line: at.number})
	}
}

// addPointedAt takes the paths under notes such as "function defined here".
func (list *triggerList) addPointedAt(b *block) {
	pointing := false
	for i, l := range b.lines {
		if match.AnyPrefix(l.text, "note: ", "help: ", "= note: ") {
			pointing = match.Any(l.text, "defined here", "candidate #", "configured out")
		} else if pointing {
			list.add(list.ownerOf(b.pathAt(i)).Package, l)
		}
	}
}

// addClash takes two versions of one crate: those that the error's paths lead into, else those that the run printed.
func (list *triggerList) addClash(b *block) {
	const mostPaths = 40
	var inPaths []run.Implicated
	for i := 2; i < len(b.lines) && len(inPaths) < mostPaths; i++ { // past the error's own place
		o := list.ownerOf(b.pathAt(i))
		if o.whose == ofDependency && o.Name != "" {
			inPaths = append(inPaths, run.Implicated{Package: o.Package, Line: b.lines[i].number})
		}
	}
	note := b.find("different versions of crate ")
	var said match.Found
	if note >= 0 {
		said, _ = match.Form(b.lines[note].text, "*different versions of crate '{name}")
	}
	shown := false
	for _, p := range inPaths {
		isOtherVersion := func(other run.Implicated) bool {
			return other.Package.Name == p.Package.Name && other.Package.Version != p.Package.Version
		}
		isSaid := crate.SameName(p.Package.Name, said.Name)
		if isSaid || slices.ContainsFunc(inPaths, isOtherVersion) {
			list.add(p.Package, line{number: p.Line})
			shown = shown || isSaid
		}
	}
	if said.Name == "" || shown {
		return
	}
	versions := list.printedVersions(said.Name)
	switch len(versions) {
	case 0:
		list.add(crate.Package{Name: said.Name}, b.lines[note])
	case 2:
		list.add(versions[0], b.lines[note])
		list.add(versions[1], b.lines[note])
	default: // which two is not known
		list.add(crate.Package{Name: versions[0].Name}, b.lines[note])
	}
}

var notCrates = []string{"crate", "self", "super", "std", "core", "alloc", "proc_macro"}

// crateInMessage finds the crate in "unresolved import `wire::Frame`" and its like.
func (d *diagnosis) crateInMessage(b *block) crate.Package {
	rest, isImport, saysCrate := afterMissingItem(b.headline().text)
	rest = strings.TrimLeft(rest, "`:")
	name := identifier.Prefix(rest)
	isPath := strings.HasPrefix(rest[len(name):], "::")
	crateIsMissing := isImport && !isPath // and so it broke nothing
	if crateIsMissing || !crate.IsName(name) || slices.Contains(notCrates, name) || b.callsModule(name) {
		return crate.Package{}
	}
	p, printed := d.printed(name)
	switch {
	case printed:
		return p
	case isPath || saysCrate:
		return crate.Package{Name: name}
	}
	return crate.Package{} // most likely one of the victim's own modules
}

// callsModule reports whether an error shows that a name is a module's, though a crate may have it too.
// Of a crate, rustc says "in crate `name`" and "no `item` in the root".
func (b *block) callsModule(name string) bool {
	headline := b.headline().text
	_, path, _ := strings.Cut(headline, "`"+name+"::")
	item, _, _ := strings.Cut(path, "`")
	return strings.HasSuffix(headline, " in module `"+name+"`") || b.has("no `"+item+"` in `"+name+"`")
}

// afterMissingItem returns a message from where it says in which crate or module rustc missed an item, or "".
func afterMissingItem(text string) (rest string, isImport, saysCrate bool) {
	if _, rest, found := strings.Cut(text, "unresolved import"); found {
		_, rest, _ = strings.Cut(rest, " ") // past the s of "imports"
		return rest, true, false
	}
	if _, rest, found := strings.Cut(text, " in module "); found {
		return rest, false, false
	}
	if _, rest, found := strings.Cut(text, " in crate "); found {
		return rest, false, true
	}
	if _, rest, found := strings.Cut(text, " in `"); found && match.Any(text, "could not find `", "cannot find `") {
		return rest, false, false
	}
	return "", false, false
}
