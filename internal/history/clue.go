package history

import (
	"slices"

	"depgraph/internal/crate"
	"depgraph/internal/run"
	"depgraph/query/answer"
)

// clues is a set of things that are known about a bump.
type clues uint16

const (
	// For it.
	fails       clues = 1 << iota // it is the package that does not build
	proven                        // a rebuild failed with it and passed without it
	named                         // the error points at it
	lead                          // the error touches it, as it might if the project itself were wrong
	accused                       // it is known to break other projects
	beneath                       // the package that does not build depends on it
	movedAgain                    // its version changed when the break ended
	movedBack                     // to an older one
	viaFeatures                   // nothing below the failing package changed, so it may have turned on a feature

	// Against it.
	notBeneath // the package that does not build is known not to depend on it
	notBuilt   // a failing run failed before it was compiled
	notShared  // another affected job, or another project with the same failure, did not get it
	refuted    // a rebuild traced the same failure to something else
	stayed     // the break ended while it kept its version

	ruledOut = notBeneath | notBuilt | notShared | refuted
)

func (c clues) has(some clues) bool { return c&some != 0 }

// ruleOut reports whether the clues rule a bump out. A rebuild outweighs anything read from logs.
func (c clues) ruleOut() bool { return c.has(ruledOut) && !c.has(proven) }

// nearbyRuns is how many runs on either side of a break's start are searched
// for clues. Those further off had other versions, and so may mislead.
const nearbyRuns = 100

// weighBumps gathers what the project's own runs say about each bump.
func (q *inquiry) weighBumps() {
	if len(q.bumps) == 0 {
		return
	}
	q.weighError()
	q.weighOutsideEvidence()
	q.weighOtherJobs()
	q.weighEnd()
	q.weighPlatform()
	q.weighCompilation()
	if len(q.failing) > 0 && !q.weighEdges() {
		q.weighRebuilds()
	}
	q.weighFeatures()
}

// weighError notes the bumps that the first failures point at.
func (q *inquiry) weighError() {
	for _, b := range q.bumps {
		if slices.Contains(q.failing, b.to.Name) || q.wrapsMissingLibrary(b.to.Name) {
			b.clues |= fails
			continue
		}
		for _, s := range q.opening() {
			if pointsAt(s.first(), b.to) {
				b.clues |= named
			}
			if isLead(s.first(), b.to) {
				b.clues |= lead
			}
		}
	}
}

// weighOutsideEvidence notes what blame and bisect have found.
func (q *inquiry) weighOutsideEvidence() {
	for _, b := range q.bumps {
		if q.options.IsCulprit != nil && q.options.IsCulprit(b.to, q.failures[0].Outcome == run.TestFail) {
			b.clues |= accused
		}
		if q.options.Rebuilt == nil {
			continue
		}
		switch q.options.Rebuilt(b.to, q.result.Signature) {
		case answer.Proven:
			b.clues |= proven
		case answer.Refuted:
			b.clues |= refuted
		}
	}
}

func pointsAt(failed *build, p crate.Package) bool {
	return slices.ContainsFunc(failed.Failure.Implicated, func(i run.Implicated) bool {
		return run.Mentions(i.Package, p)
	})
}

func isLead(failed *build, p crate.Package) bool {
	return slices.ContainsFunc(failed.Failure.Leads, func(lead crate.Package) bool { return run.Mentions(lead, p) })
}

// wrapsMissingLibrary reports whether a crate is the binding of the library that is missing.
func (q *inquiry) wrapsMissingLibrary(name string) bool {
	if q.trail.kind != missingLibrary {
		return false
	}
	binding := crate.Fold(q.trail.name) + "-sys" // Cargo's convention
	if crate.Fold(name) == binding || crate.Fold(name) == "lib"+binding {
		return true
	}
	return failedPackage(q.failures[0].Run, name).Role == run.Failed
}

// weighOtherJobs rules out a bump that another job lacked when it broke in the same round.
func (q *inquiry) weighOtherJobs() {
	for _, other := range q.compared[1:] {
		if !other.first().job.ledger.listsAll {
			continue
		}
		changed := changedSlots(other.good, other.first())
		for _, b := range q.bumps {
			if !slices.Contains(changed, b.slot) {
				b.clues |= notShared
			}
		}
	}
}

// weighEnd notes which bumps moved again when the break ended.
func (q *inquiry) weighEnd() {
	s := q.latestSpells()[q.compared[0].good.job]
	for _, b := range q.bumps {
		b.latest = q.versionIn(s.last(), b.slot)
		if s.mended == nil || q.ended == nil {
			continue
		}
		version := q.versionIn(s.mended, b.slot)
		switch {
		case version == b.latest:
			b.clues |= stayed
		case version == "" && b.from == "" && q.hasPlain(s.mended, b.to): // it is there, at an unknown commit
		case version == "" || b.wentBack(version):
			b.clues |= movedAgain | movedBack
		default:
			b.clues |= movedAgain
		}
		if b.clues.has(movedAgain) {
			b.endedAt = version
		}
	}
}

// weighPlatform rules out the packages that a lockfile lists for other platforms or features:
// the job has built from nothing, and yet no run of it has ever compiled them.
func (q *inquiry) weighPlatform() {
	bad := q.compared[0].first()
	l := &bad.job.ledger
	if !l.builtAll || !bad.builtDependencies() {
		return
	}
	for _, b := range q.bumps {
		if b.from != "" && !l.compiles.Test(uint(b.slot)) {
			b.clues |= notBuilt
		}
	}
}

// weighCompilation rules out the bumps that a failing run had not compiled when it failed. The bumps
// arrived together, so a run that compiled one of them cannot have had another in its cache.
func (q *inquiry) weighCompilation() {
	for _, failed := range q.failures[:min(len(q.failures), nearbyRuns)] {
		inTime, all := q.compiledBeforeFailure(failed)
		if !slices.ContainsFunc(q.bumps, func(b *bump) bool { return all[b.to] }) {
			continue
		}
		for _, b := range q.bumps {
			present := q.versionIn(failed, b.slot) == b.to.Version
			if present && !inTime[b.to] && !b.clues.has(fails|named|lead) {
				b.clues |= notBuilt
			}
		}
	}
}

// compiledBeforeFailure returns the packages that a run began before the last
// dependency that failed, which cargo began only when all below it were done.
func (q *inquiry) compiledBeforeFailure(failed *build) (inTime, all map[crate.Package]bool) {
	order := failed.PackagesIn(run.PhaseCompiled)
	end := len(order)
	for i, p := range order {
		if slices.Contains(q.failing, p.Name) {
			end = i
		}
	}
	inTime = map[crate.Package]bool{}
	all = map[crate.Package]bool{}
	for i, p := range order {
		inTime[p] = i <= end
		all[p] = true
	}
	return inTime, all
}
