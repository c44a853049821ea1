package history

import (
	"slices"

	"depgraph/internal/crate"
	"depgraph/internal/run"
)

// bump is a package that arrived between a break's last good run and its first bad one.
type bump struct {
	slot slot
	to   crate.Package
	from string // empty when it is new, or was never seen before

	clues     clues
	latest    string   // its version in the last failing run
	endedAt   string   // its version when the break ended, if it had moved again
	alsoBroke []string // other projects
	spared    int      // other projects that took it and passed
	// rebuiltTogether counts the earlier runs that compiled both its crate and the failing one.
	rebuiltTogether int
	rank            int
}

// changedSlots returns the slots in which a later run has a package that an earlier run of its job did not have.
func changedSlots(earlier, later *build) []slot {
	var changed []slot
	for i, now := range later.versions {
		at := slot(i)
		if now != 0 && now != earlier.versions.at(at) && now != earlier.assumed(at) {
			changed = append(changed, at)
		}
	}
	return changed
}

// findBumps lists what arrived in the job that was good most recently.
func (q *inquiry) findBumps() {
	if len(q.compared) == 0 {
		return
	}
	good, bad := q.compared[0].good, q.compared[0].first()
	packages := q.project.slots.packages
	for _, at := range changedSlots(good, bad) {
		b := &bump{slot: at, to: packages[bad.versions[at]], from: packages[good.versions.at(at)].Version}
		if b.from == "" {
			b.from = q.formerVersion(b.to, good, bad)
		}
		if onlyCommitIsUnknown(b.from, b.to.Version, good, bad) {
			b.from = ""
			if b.to.Commit() == "" || bad.Cache == run.CacheMiss { // nothing suggests that it moved
				q.result.Unseen++
				continue
			}
		}
		q.bumps = append(q.bumps, b)
	}
	for i, now := range bad.versions {
		if now != 0 && good.versions.at(slot(i)) == 0 && good.assumed(slot(i)) == now {
			q.result.Unseen++
		}
	}
}

// onlyCommitIsUnknown reports whether two runs have one version of a git dependency, and one lacks its commit, as
// runs from a database of format 2 do. A real move between git and a registry takes a change to the project.
func onlyCommitIsUnknown(before, after string, earlier, later *build) bool {
	return crate.DifferOnlyInHavingCommit(before, after) && !differs(earlier.Commit, later.Commit)
}

// formerVersion finds what a package replaced when its own slot was empty in the good run: the version that
// `cargo update` said it left, or one from another line of versions that the bad run no longer has.
func (q *inquiry) formerVersion(arrived crate.Package, good, bad *build) string {
	for _, update := range bad.Updates {
		if update.Crate == arrived.Name && update.To == arrived.Version && update.From != "" {
			return update.From
		}
	}
	var left []string
	for at, before := range good.versions {
		p := q.project.slots.packages[before]
		if p.Name == arrived.Name && bad.versions.at(slot(at)) == 0 {
			left = append(left, p.Version)
		}
	}
	if len(left) == 0 {
		return ""
	}
	return slices.MaxFunc(left, crate.CompareVersions)
}

// wentBack reports whether a version is from before a bump's latest. Commits of one version have no order.
func (b *bump) wentBack(version string) bool {
	if b.to.Commit() != "" && crate.PlainVersion(version) == crate.PlainVersion(b.latest) {
		return version == b.from
	}
	return crate.CompareVersions(version, b.latest) < 0
}

// hasPlain reports whether a run has a git dependency's version without a commit.
func (q *inquiry) hasPlain(b *build, p crate.Package) bool {
	at, known := q.project.slots.byLine[lineOf(p.Plain())]
	return p.Commit() != "" && known && q.versionIn(b, at) == crate.PlainVersion(p.Version)
}

func (q *inquiry) versionIn(b *build, at slot) string {
	return q.project.slots.packages[b.assumed(at)].Version
}
