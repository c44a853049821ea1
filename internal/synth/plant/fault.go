package plant

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"depgraph/internal/crate"
	"depgraph/internal/run"
)

// Kind is the way in which a fault shows.
type Kind string

// The kinds of fault.
const (
	Build          Kind = "build"           // the package does not compile
	Panic          Kind = "panic"           // it panics in its users' tests
	NamedTrigger   Kind = "named-trigger"   // it breaks another package, whose error names it
	UnnamedTrigger Kind = "unnamed-trigger" // the same, and no error names it
	Link           Kind = "link"            // its users do not link, and no log names it
	Macro          Kind = "macro"           // the code that it writes does not compile
	Test           Kind = "test"            // its users' tests fail as they might for any reason
	Pair           Kind = "pair"            // it breaks only beside another package
)

// Kinds lists every kind of fault.
var Kinds = []Kind{Build, Panic, NamedTrigger, UnnamedTrigger, Link, Macro, Test, Pair}

// Fault is a planted fault.
type Fault struct {
	Kind     Kind
	Versions []crate.Package
	Partner  []crate.Package // the victim, or the other half of a pair

	id         string
	penetrance float64 // the share of the exposed projects that it breaks
	endOnly    bool    // it shows only on the newer toolchain
}

func (f *Fault) isTrigger() bool { return f.Kind == NamedTrigger || f.Kind == UnnamedTrigger }

// among returns the first of some versions that a list has.
func among(list, versions []crate.Package) (crate.Package, bool) {
	at := slices.IndexFunc(list, func(p crate.Package) bool { return slices.Contains(versions, p) })
	if at < 0 {
		return crate.Package{}, false
	}
	return list[at], true
}

// breaks reports whether a fault breaks a subject.
func (f *Fault) breaks(s *Subject) bool {
	own, exposed := among(s.built, f.Versions)
	if !exposed || chance(f.id, s.Project) >= f.penetrance {
		return false
	}
	partner, hasPartner := among(s.built, f.Partner)
	switch {
	case f.isTrigger():
		return hasPartner && slices.Contains(s.Needs[partner], own)
	case f.Kind == Pair:
		return hasPartner
	}
	return f.Kind != Macro || s.canName(own)
}

// failureIn returns how a fault shows in a subject that it breaks.
func (f *Fault) failureIn(s *Subject) run.Failure {
	own, _ := among(s.built, f.Versions)
	victim, _ := among(s.built, f.Partner)
	switch f.Kind {
	case Build:
		return inPackage(own, run.Build, run.CompileError, "error[E0282]: type annotations needed in "+f.id)
	case Panic:
		return inPackage(own, run.Test, run.TestFailure, "test: overflow in "+f.id)
	case NamedTrigger, UnnamedTrigger:
		failure := inPackage(victim, run.Build, run.CompileError, "error[E0308]: mismatched types in "+f.id)
		if f.Kind == NamedTrigger {
			pointer := failure.Implicated[0]
			pointer.Package, pointer.Role = crate.Package{Name: own.Name}, run.Trigger
			failure.Implicated = append(failure.Implicated, pointer)
		}
		return failure
	case Macro:
		return inMacro(s, own)
	case Test:
		return failingTest(s, f.id)
	default:
		return inSubject(run.TestBuild, run.Linker, "linker: undefined symbol: start_"+f.id)
	}
}

func inSubject(step run.Step, kind run.Kind, signature string) run.Failure {
	return run.Failure{Step: step, Kind: kind, Cause: run.InSubject, Signature: signature}
}

// inMacro is an error in the code that a crate's macro wrote. A fault and a mistake look the same.
func inMacro(s *Subject, macro crate.Package) run.Failure {
	failure := inSubject(run.Build, run.CompileError, "error[E0412]: cannot find type `"+s.Project+"` in this scope")
	failure.Macro = macro.Name
	return failure
}

func hasMacros(p crate.Package) bool {
	return strings.Contains(p.Name, "derive") || strings.Contains(p.Name, "macro")
}

func inPackage(p crate.Package, step run.Step, kind run.Kind, signature string) run.Failure {
	failed := run.Implicated{Package: p, Role: run.Failed, Kind: kind, Cause: run.InDependency, Signature: signature}
	return run.Failure{Step: step, Kind: kind, Cause: run.InDependency, Signature: signature, Implicated: []run.Implicated{failed}}
}

// failingTest words a failure as tests usually do: half in words that anyone's has, and half in the project's own.
func failingTest(s *Subject, reason string) run.Failure {
	signature := "test: assertion `left == right` failed"
	if chance(reason, s.Project, "words") < 0.5 {
		signature = "test: assertion failed: " + s.Project + "_" + reason
	}
	return inSubject(run.Test, run.TestFailure, signature)
}

// plant returns so many faults of each kind, each in crates of its own.
// An ecosystem that is too small for one of some kind goes without.
func (e Ecosystem) plant(random *rand.Rand, each int) []*Fault {
	const tries = 400
	lines := e.releaseLines()
	taken := map[string]bool{}
	var faults []*Fault
	for _, kind := range slices.Repeat(Kinds, each) {
		for range tries {
			f := e.draw(random, kind, lines)
			if f == nil || slices.ContainsFunc(f.stems(), func(stem string) bool { return taken[stem] }) {
				continue
			}
			f.id = "fault" + strconv.Itoa(len(faults))
			if e.isWorthPlanting(f) {
				for _, stem := range f.stems() {
					taken[stem] = true
				}
				faults = append(faults, f)
				break
			}
		}
	}
	return faults
}

func stemOf(p crate.Package) string {
	stem, _, _ := strings.Cut(crate.Fold(p.Name), "-")
	return stem
}

func (f *Fault) stems() []string {
	if f.Partner == nil {
		return []string{stemOf(f.Versions[0])}
	}
	return []string{stemOf(f.Versions[0]), stemOf(f.Partner[0])}
}

// draw puts a fault in a range around a package that some subject builds. It returns nil where that package does not suit.
func (e Ecosystem) draw(random *rand.Rand, kind Kind, lines map[crate.Package][]crate.Package) *Fault {
	around := func(p crate.Package) []crate.Package {
		versions := lines[lineOf(p)]
		at := slices.Index(versions, p)
		return versions[max(at-random.IntN(3), 0):min(at+1+random.IntN(3), len(versions))]
	}
	s := pick(random, e)
	p := pick(random, s.built)
	f := &Fault{Kind: kind, Versions: around(p), penetrance: 0.35 + 0.65*random.Float64(), endOnly: random.IntN(3) == 0}
	switch kind {
	case Build:
		f.penetrance = 1
	case NamedTrigger, UnnamedTrigger:
		if len(s.Needs[p]) == 0 {
			return nil
		}
		f.Partner, f.Versions = f.Versions, around(pick(random, s.Needs[p]))
		f.penetrance, f.endOnly = 1, false
	case Macro:
		if !hasMacros(p) {
			return nil
		}
	case Pair:
		f.Partner = around(pick(random, s.built))
	default:
	}
	if f.Partner != nil && stemOf(f.Partner[0]) == stemOf(f.Versions[0]) {
		return nil
	}
	return f
}

// isWorthPlanting holds for a fault that breaks a few projects and not a great many. One with a partner must also
// spare some users of each half, or no log could tell the two apart.
func (e Ecosystem) isWorthPlanting(f *Fault) bool {
	const leastProjects, mostShare = 4, 0.05
	broken, projects := 0, map[string]bool{}
	var ownAlone, partnerAlone bool
	for _, s := range e {
		_, hasOwn := among(s.built, f.Versions)
		_, hasPartner := among(s.built, f.Partner)
		ownAlone = ownAlone || hasOwn && !hasPartner
		partnerAlone = partnerAlone || hasPartner && !hasOwn
		if f.breaks(s) {
			broken++
			projects[s.Project] = true
		}
	}
	separable := f.Partner == nil || partnerAlone && (ownAlone || f.isTrigger())
	return separable && len(projects) >= leastProjects && float64(broken) <= mostShare*float64(len(e))
}
