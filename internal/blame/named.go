package blame

import (
	"regexp"
	"slices"

	"depgraph/internal/run"
	"depgraph/query/answer"
)

// breakage is one error in one dependency, across runs.
type breakage struct {
	crate     crateID // that of noPackage where the error is in the subject, and only points at a dependency
	kind      run.Kind
	cause     run.Cause
	signature string
	failures  []failure // in the order of their units
}

// failure is one run of a breakage.
type failure struct {
	run      runIndex
	in       packageID   // the version that failed; noPackage where the subject did
	pointsAt []packageID // the other packages that its error names
}

func (b *breakage) runs() []runIndex {
	runs := make([]runIndex, len(b.failures))
	for i, f := range b.failures {
		runs[i] = f.run
	}
	return runs
}

func (b *breakage) packages() []packageID {
	packages := make([]packageID, len(b.failures))
	for i, f := range b.failures {
		packages[i] = f.in
	}
	return sortedSet(packages)
}

func (b *breakage) isInSubject() bool { return b.failures[0].in == noPackage }

func (b *breakage) stage() stage {
	if at := stageOf(run.Build, b.kind); at != compiling || b.isInSubject() {
		return at
	}
	return buildingDependencies
}

// breakages gathers the failures that logs name.
func (c *corpus) breakages() []*breakage {
	type key struct {
		crate     crateID
		signature string
	}
	var all []*breakage
	byKey := map[key]*breakage{}
	add := func(r runIndex, in packageID, one run.Implicated) *failure {
		k := key{crate: c.crateOf[in], signature: one.Signature}
		if byKey[k] == nil {
			byKey[k] = &breakage{crate: k.crate, kind: one.Kind, cause: one.Cause, signature: one.Signature}
			all = append(all, byKey[k])
		}
		b := byKey[k]
		b.failures = append(b.failures, failure{run: r, in: in})
		return &b.failures[len(b.failures)-1]
	}
	for _, u := range c.units {
		for _, r := range u.runs {
			if c.Failure(r) == nil || c.Failure(r).Cause == run.InInfrastructure {
				continue
			}
			var last *failure // a trigger follows the package that it broke
			for _, one := range c.Failure(r).Implicated {
				if one.Role == run.Failed {
					last = add(r, c.ID(one.Package), one)
					continue
				}
				if last == nil {
					last = add(r, noPackage, one)
				}
				last.pointsAt = append(last.pointsAt, c.ID(one.Package))
			}
		}
	}
	return all
}

// namedFindings returns a finding on each package that fails in a log, and on each that may be what breaks it.
func (c *corpus) namedFindings() []*finding {
	breakages := c.breakages()
	ownFailures := ownBuildFailures(breakages)
	var findings []*finding
	for _, b := range breakages {
		if b.isInSubject() {
			findings = append(findings, c.pointedFindings(b)...)
			continue
		}
		f := newFinding(answer.FailsToBuild, b.crate, b.stage())
		f.cause = b.cause
		f.Signature = b.signature
		f.runs = b.runs()
		f.packages = slices.DeleteFunc(b.packages(), func(id packageID) bool { return !c.hasVersion(id) })
		f.projects = c.countProjects(f.runs)
		if b.kind == run.TestFailure {
			f.Basis = answer.Panics
		}
		switch {
		case b.cause == run.InEnvironment:
		case b.kind == run.TestFailure || b.kind == run.Linker:
			c.weighMisuse(f)
		case b.kind == run.Resolution && len(f.packages) == 0:
			f.doubt = answer.NoVersionFits
		default:
			c.findTriggers(f, b, ownFailures)
		}
		findings = append(append(findings, f), f.triggers...)
	}
	return findings
}

// ownBuildFailures returns, by package, the runs in which it failed to build with no other crate named.
func ownBuildFailures(breakages []*breakage) map[packageID][]runIndex {
	runs := map[packageID][]runIndex{}
	for _, b := range breakages {
		for _, f := range b.failures {
			if b.kind != run.TestFailure && len(f.pointsAt) == 0 {
				runs[f.in] = append(runs[f.in], f.run)
			}
		}
	}
	return runs
}

// weighMisuse is for a package that panics in its users' tests, or that the linker names.
func (c *corpus) weighMisuse(f *finding) {
	if f.projects < c.limits.minProjects || len(f.packages) == 0 {
		return
	}
	s := c.newStudy(c.controlKeyFor(f), f.runs)
	s.allowForMisuse(ofMisuse)
	ofCrate := func(line lineID) bool { return c.lines[line].crate == f.crate }
	f.weighed = &probabilities{confounder: 1}
	if ranked := s.singles(s.screens(s.everyone(), 1, ofCrate)); len(ranked) > 0 {
		fault := s.newPosterior(ranked).ofFaultIn(ranked[0].ranges...)
		f.weighed = &probabilities{fault: fault, confounder: 1 - fault}
	}
}

// controlKeyFor compares a finding with the units that got past its stage on the toolchains where it breaks.
func (c *corpus) controlKeyFor(f *finding) controlKey {
	return controlKey{stage: f.stage, toolchains: newToolchainSet(c.toolchainsOf(f.runs)...)}
}

// findTriggers asks whether a package that fails to build is only the victim of one of its own dependencies.
func (c *corpus) findTriggers(f *finding, b *breakage, ownFailures map[packageID][]runIndex) {
	// Builds that work on another toolchain with the same versions were broken by the toolchain.
	byToolchain := len(c.worksOn(f.runs, f.stage)) > 0
	f.triggers = c.pointedFindings(b)
	for _, trigger := range f.triggers {
		if byToolchain {
			trigger.doubt = answer.ToolchainFits
		}
	}
	// A broken version's first error can differ with the features in use, so its failures count together.
	if len(f.packages) == 1 && len(f.triggers) == 0 {
		f.projects = c.countProjects(ownFailures[f.packages[0]])
	}
	if isOwnError(b) || slices.ContainsFunc(f.triggers, func(t *finding) bool { return t.isNamedByMostErrors() }) {
		return
	}
	search := c.newTriggerSearch(f, b)
	if !search.buildsForOthers {
		f.MayBeVictim = !byToolchain
		hasDependencies := func(id packageID) bool { return len(c.Needs(id)) > 0 }
		f.misfits = interfaceError.MatchString(b.signature) && slices.ContainsFunc(f.packages, hasDependencies)
		return
	}
	search.weigh(byToolchain)
}

// interfaceError matches the compiler's complaints that an item is missing, ambiguous or of another shape. Cargo builds
// a package before it publishes it, so such an error in one came later, and most often with another crate's release.
var interfaceError = regexp.MustCompile(`E0(034|046|053|061|107|277|308|412|425|432|433|560|599|609)`)

// unstableOrSyntax matches the compiler's complaints about a crate's own text, which no dependency can bring about.
var unstableOrSyntax = regexp.MustCompile(`E0554|E0557|E0635|E0658|error: (expected|unknown start|unexpected closing)`)

// isOwnError reports whether the error itself rules out that another crate caused it.
func isOwnError(b *breakage) bool {
	switch b.kind {
	case run.CompileError:
		return unstableOrSyntax.MatchString(b.signature)
	case run.BuildScript:
		return false
	default:
		return true
	}
}
