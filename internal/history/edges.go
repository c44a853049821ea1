package history

import (
	"slices"

	"depgraph/graph"
	"depgraph/internal/crate"
	"depgraph/internal/run"
	"depgraph/query/answer"
)

// When a dependency fails to build and has not changed itself, the cause is nearly always below it.

// weighEdges sorts the bumps by whether a failing dependency needs them. It reports false if the edges are unknown.
func (q *inquiry) weighEdges() bool {
	if q.options.Needs == nil {
		return false
	}
	bad := q.compared[0].first()
	held := map[string][]crate.Package{}
	for _, r := range bad.versions {
		p := q.project.slots.packages[r]
		held[p.Name] = append(held[p.Name], p)
	}
	// Edges come from other lockfiles too, so they are also followed by name, to the versions that this run had.
	needs := func(p crate.Package) (all []crate.Package) {
		for _, needed := range q.options.Needs(p) {
			all = append(append(all, needed), held[needed.Name]...)
		}
		return all
	}
	var failing []crate.Package
	for _, name := range q.failing {
		failing = append(failing, failedPackage(bad.Run, name).Package)
	}
	below := map[string]bool{}
	complete := bad.HasWholeLockfile() // otherwise a package without edges may only be one whose edges are unknown
	for _, p := range graph.Reachable(failing, needs) {
		direct := q.options.Needs(p)
		if len(direct) == 0 && bad.cameAfterLockfile(p) {
			complete = false
		}
		for _, needed := range direct {
			below[needed.Name] = true
		}
	}
	for _, b := range q.bumps {
		if below[b.to.Name] {
			b.clues |= beneath
		} else if complete && !b.clues.has(fails|named) {
			b.clues |= notBeneath
		}
	}
	return complete
}

// cameAfterLockfile reports whether the run's `cargo update` brought a package, whose edges its lockfile then lacks.
func (b *build) cameAfterLockfile(p crate.Package) bool {
	brought := func(u run.Update) bool { return u.Crate == p.Name && u.To == p.Version }
	return b.Lockfile == 0 && slices.ContainsFunc(b.Updates, brought)
}

// weighRebuilds learns of edges from earlier runs. Cargo rebuilds all that depends on a package that it
// rebuilds. So if a passing run compiled a crate and left the failing one cached, that one does not need it.
func (q *inquiry) weighRebuilds() {
	bad := q.compared[0].first()
	victim := failedPackage(bad.Run, q.failing[0]).Package
	at, known := q.project.slots.byLine[lineOf(victim)]
	if !known || len(q.failing) > 1 {
		return
	}
	for _, earlier := range bad.job.builds[max(0, bad.index-nearbyRuns):bad.index] {
		if earlier.Outcome != run.Pass || q.versionIn(earlier, at) != victim.Version {
			continue
		}
		rebuilt := earlier.PackagesIn(run.PhaseCompiled)
		victimToo := slices.Contains(rebuilt, victim)
		for _, b := range q.bumps {
			switch {
			case !slices.ContainsFunc(rebuilt, func(p crate.Package) bool { return p.Name == b.to.Name }):
			case victimToo:
				b.rebuiltTogether++
			case !b.clues.has(fails | named | beneath):
				b.clues |= notBeneath
			}
		}
	}
}

// weighFeatures takes the bumps back under suspicion when all are ruled out and nothing else can be the cause.
// A package can break a crate that does not depend on it, by turning on one of that crate's features.
func (q *inquiry) weighFeatures() {
	anyLeft := slices.ContainsFunc(q.bumps, func(b *bump) bool { return !b.clues.ruleOut() })
	if anyLeft || len(q.failing) == 0 || q.isOfMachine() {
		return
	}
	changes := q.changes()
	codeChanged := slices.Contains(changes, answer.CommitChange) && !q.onlyBotsCommitted()
	if codeChanged || slices.Contains(changes, answer.ToolchainChange) {
		return
	}
	for _, b := range q.bumps {
		b.clues = b.clues&^(notBeneath|notBuilt) | viaFeatures
	}
}
