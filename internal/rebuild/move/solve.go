package move

import (
	"slices"
	"sort"

	"depgraph/internal/rebuild/lockfile"
)

// maxBacktracks bounds the search for one move. Conflicts are local, so a move that takes more has no answer.
const maxBacktracks = 300

// Move grants a wish, with as few other changes as the requirements allow. Later moves leave the wish in place.
// If no lockfile holds the wish's To, it changes nothing and returns false.
func (d *Draft) Move(wish lockfile.Change) bool {
	return d.keepIf(d.grant([]lockfile.Change{wish}, wish.To))
}

// MoveTogether is Move for wishes of which some may drop out, since their parents no longer need them.
func (d *Draft) MoveTogether(wishes ...lockfile.Change) bool {
	return d.keepIf(d.grant(wishes, lockfile.ID{}))
}

// CanMove reports whether Move would grant a wish.
func (d *Draft) CanMove(wish lockfile.Change) bool {
	defer d.rollBack(0)
	return d.grant([]lockfile.Change{wish}, wish.To)
}

// Blockers returns the packages that conflict directly with a change, were it made alone.
func (d *Draft) Blockers(change lockfile.Change) []lockfile.ID {
	defer d.rollBack(0)
	blockers := fromSameRepository(d.base, change.To)
	if replaced := d.In(change.To.Slot()); !replaced.IsZero() && replaced != change.To {
		blockers = append(blockers, replaced)
	}
	d.apply(change)
	for _, l := range d.conflicts {
		if !d.broken(l) {
			continue
		}
		blockers = append(blockers, l.parent.id)
		if l.child == nil {
			continue
		}
		blockers = append(blockers, l.child.id)
		for _, rival := range d.rivalLinks(l.child) {
			blockers = append(blockers, rival.parent.id)
		}
	}
	return blockers
}

func (d *Draft) keepIf(granted bool) bool {
	if !granted {
		d.rollBack(0)
	}
	d.undoLog = d.undoLog[:0]
	return granted
}

func (d *Draft) grant(wishes []lockfile.Change, mustStay lockfile.ID) bool {
	for _, wish := range wishes {
		d.apply(wish)
	}
	s := solver{Draft: d, mustStay: mustStay}
	return s.solve()
}

// solver resolves a draft's conflicts by backtracking.
type solver struct {
	*Draft
	mustStay   lockfile.ID // may be zero
	backtracks int
}

// solve tries each way out of the topmost conflict. That one goes first, since its way out may end those beneath it.
func (s *solver) solve() bool {
	conflict := s.topConflict()
	if conflict == nil {
		return s.mustStay.IsZero() || s.In(s.mustStay.Slot()) == s.mustStay
	}
	before := len(s.undoLog)
	for _, id := range s.waysOut(conflict) {
		moved := s.fix(id)
		if s.solve() {
			moved.fixed = false // it was not wished for, so a later move may take it elsewhere
			return true
		}
		s.rollBack(before)
		s.backtracks++
		if s.backtracks >= maxBacktracks {
			break
		}
	}
	return false
}

// broken reports whether Cargo would refuse a link.
func (d *Draft) broken(l *link) bool {
	if l.cut {
		return false
	}
	return l.child == nil || !d.planner.allows(l.edge, l.child.id) || len(d.rivalLinks(l.child)) > 0
}

// rivalLinks returns the links to other packages with a node's native library. A lockfile may have only one.
func (d *Draft) rivalLinks(n *node) []*link {
	var links []*link
	for _, rival := range d.nativeLibs[n.nativeLib] {
		if rival == n || rival.nativeLib != n.nativeLib {
			continue
		}
		for _, l := range rival.in {
			if !l.cut {
				links = append(links, l)
			}
		}
	}
	return links
}

// check adds a link to the conflicts if it is broken.
func (d *Draft) check(l *link) {
	if !d.broken(l) {
		return
	}
	at := sort.Search(len(d.conflicts), func(i int) bool { return d.conflicts[i].parent.rank <= l.parent.rank })
	d.conflicts = slices.Insert(d.conflicts, at, l)
	d.undoLog = append(d.undoLog, func() { d.conflicts = slices.Delete(d.conflicts, at, at+1) })
}

// topConflict returns the broken link with the topmost parent, or nil. It drops those that have been resolved.
func (d *Draft) topConflict() *link {
	for last, l := range slices.Backward(d.conflicts) {
		if d.broken(l) {
			return l
		}
		d.conflicts = d.conflicts[:last]
		d.undoLog = append(d.undoLog, func() { d.conflicts = append(d.conflicts, l) })
	}
	return nil
}

// waysOut returns the packages that would each end a conflict.
func (d *Draft) waysOut(l *link) []lockfile.ID {
	if l.child == nil {
		return d.otherParents(l, lockfile.ID{})
	}
	if !d.planner.allows(l.edge, l.child.id) {
		return append(d.otherChildren(l), d.otherParents(l, l.child.id)...)
	}
	// Two packages link one native library, so either parent must come to the other's choice.
	rival := d.rivalLinks(l.child)[0]
	return append(d.otherParents(l, rival.child.id), d.otherParents(rival, l.child.id)...)
}

// otherChildren returns the versions of a link's child that its parent allows.
func (d *Draft) otherChildren(l *link) []lockfile.ID {
	if l.child.fixed {
		return nil
	}
	refused := func(id lockfile.ID) bool { return !d.planner.allows(l.edge, id) }
	return slices.DeleteFunc(d.alternatives(l.child.id), refused)
}

// otherParents returns the versions of a link's parent that allow a child, and then those that do without its crate.
func (d *Draft) otherParents(l *link, child lockfile.ID) []lockfile.ID {
	if l.parent.fixed {
		return nil
	}
	var allowing, without []lockfile.ID
	for _, id := range d.alternatives(l.parent.id) {
		needed, allowed := false, false
		for _, e := range d.edgesOf(id) {
			if e.name == l.edge.name {
				needed = true
				allowed = allowed || !child.IsZero() && d.planner.allows(e, child)
			}
		}
		switch {
		case allowed:
			allowing = append(allowing, id)
		case !needed:
			without = append(without, id)
		}
	}
	return append(allowing, without...)
}

// alternatives returns what else could take a package's slot: the first known lockfile's choice, then
// the nearest releases.
func (d *Draft) alternatives(id lockfile.ID) []lockfile.ID {
	if id.Source.IsGit() {
		return nil // what a commit requires is not known, so no other would end a conflict
	}
	older, newer := d.planner.Neighbours(id)
	if d.NeverDowngrade {
		return newer
	}
	var all []lockfile.ID
	if known := d.planner.known; len(known) > 0 && !id.Source.IsPath() {
		if preferred := known[0].In(id.Slot()); preferred != nil && preferred.ID != id {
			all = append(all, preferred.ID)
		}
	}
	for i := range max(len(older), len(newer)) {
		if i < len(newer) {
			all = append(all, newer[i])
		}
		if i < len(older) {
			all = append(all, older[i])
		}
	}
	return all
}
