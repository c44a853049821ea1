package search

import (
	"cmp"
	"slices"

	"depgraph/internal/crate"
	"depgraph/internal/rebuild/catalog"
	"depgraph/internal/rebuild/lockfile"
	"depgraph/internal/rebuild/move"
	"depgraph/query/answer"
)

// This file holds what the index says of each release's rust-version. Knowing that costs no build.

func (s *search) supports(id lockfile.ID, rust string) bool {
	release, _ := catalog.Find(s.project, id)
	return release.Supports(rust)
}

// findInIndex explains a failure in which cargo names packages that are too new for the toolchain.
// It plans a lockfile without them, which is yet to be built.
func (s *search) findInIndex(failing *lockfile.File) (cause, bool) {
	found := cause{fromIndex: true}
	draft := s.planner.Draft(failing)
	for _, id := range s.suspects.named {
		if !s.target.TooNew || !s.target.names(id) || s.supports(id, s.Rust) {
			continue
		}
		now := draft.In(id.Slot()) // a parent's move may have taken it along, or away
		if now.IsZero() || s.supports(now, s.Rust) || s.moveToSupported(draft, failing, id) {
			c := newCulprit(id, s.target)
			c.Failure = cmp.Or(s.target.Messages[id.Name], c.Failure)
			c.Named = []string{} // the others are no victims of it
			found.culprits = append(found.culprits, c)
		}
	}
	found.group = gap{free: draft.File(), failing: failing}
	return found, len(found.culprits) > 0
}

// moveToSupported takes a package to the nearest release that supports the project's rust-version,
// or else the toolchain.
func (s *search) moveToSupported(draft *move.Draft, failing *lockfile.File, id lockfile.ID) bool {
	older, newer := s.planner.Neighbours(id)
	undo := lockfile.Change{From: id}
	if s.goodInFull != nil {
		changes := lockfile.Changes(failing, s.goodInFull)
		at := slices.IndexFunc(changes, func(c lockfile.Change) bool { return c.From == id })
		if at >= 0 && s.planner.IsNewer(id, changes[at].To) && s.supports(changes[at].To, s.Rust) {
			undo = changes[at] // it need go back no further, and that may be on another release line
			older = slices.Insert(s.usableBetween(undo.To, id), 0, undo.To)
			slices.Reverse(older)
		}
	}
	for _, promised := range []string{s.PromisedRust, ""} {
		for _, to := range slices.Concat(newer, older) {
			undo.To = to
			if s.supports(to, s.Rust) && s.supports(to, promised) && draft.Move(undo) {
				return true
			}
		}
	}
	return false
}

// readBoundsFromIndex gives a culprit that is too new its releases. Only the one that passed in the repair is called good.
func (s *search) readBoundsFromIndex(c *culprit, passed lockfile.ID) {
	if s.planner.IsNewer(passed, c.id) {
		c.FixedIn = new(passed.Precise())
		return
	}
	releases := append(s.planner.Between(passed, c.id), c.id)
	firstBad := slices.IndexFunc(releases, func(id lockfile.ID) bool { return !s.supports(id, s.Rust) })
	c.LastGood = new(passed.Precise())
	c.FirstBad = new(releases[firstBad].Precise())
	c.skip(releases[:firstBad]...)
}

// breakOfPromise returns a package of a repair that needs a newer Rust than the project promises its users,
// with that Rust. One that needs no more than the package that it replaces does not count.
func (s *search) breakOfPromise(failing, repaired *lockfile.File) (remark answer.Remark, broken bool) {
	replaced := map[lockfile.ID]lockfile.ID{}
	for _, change := range lockfile.Changes(failing, repaired) {
		replaced[change.To] = change.From
	}
	for _, p := range repaired.Packages {
		if failing.Has(p.ID) || s.supports(p.ID, s.PromisedRust) {
			continue
		}
		now, _ := catalog.Find(s.project, p.ID)
		before, _ := catalog.Find(s.project, replaced[p.ID])
		if crate.CompareRust(now.RustVersion, before.RustVersion) > 0 {
			remark = about(answer.NeedsNewerRust, p.ID)
			remark.From = s.PromisedRust
			remark.To = now.RustVersion
			return remark, true
		}
	}
	return remark, false
}
