package lockfile

import (
	"maps"
	"slices"
)

// Change is a package that stands in another's place.
type Change struct {
	From, To ID
	// Parents is set when the two are on different release lines, which can be locked side by side.
	// It holds the packages whose edge leads to the one, and then to the other.
	Parents []Slot
}

// Reversed returns the change that undoes this one.
func (c Change) Reversed() Change { return Change{From: c.To, To: c.From, Parents: c.Parents} }

// Changes returns the choices that differ between two lockfiles, parents first. A package
// that comes or goes is no choice: it follows from the version of its parent.
func Changes(from, to *File) []Change {
	var changes []Change
	for _, p := range to.TopDown() {
		if p.Source.IsPath() {
			continue
		}
		old := from.In(p.Slot())
		if old != nil && old.ID != p.ID {
			changes = append(changes, Change{From: old.ID, To: p.ID})
		}
		if old == nil || len(from.Named(p.Name)) > 1 {
			changes = append(changes, changesOfLine(from, to, p.ID)...)
		}
	}
	return changes
}

// changesOfLine finds the parents that stayed as they were, and yet came to a package from another line of its crate.
func changesOfLine(from, to *File, id ID) []Change {
	parents := map[ID][]Slot{}
	for _, parent := range to.Parents(id) {
		before := from.In(parent.Slot())
		if before == nil || before.leadsTo(id.Slot()) {
			continue
		}
		if before.ID != parent.ID && !parent.Source.IsPath() { // the new line follows from the parent's own change
			continue
		}
		for _, old := range before.Dependencies {
			if old.Name == id.Name && old.Source == id.Source && !parent.leadsTo(old.Slot()) {
				parents[old] = append(parents[old], parent.Slot())
			}
		}
	}
	var changes []Change
	for _, old := range slices.SortedFunc(maps.Keys(parents), Compare) {
		changes = append(changes, Change{From: old, To: id, Parents: parents[old]})
	}
	return changes
}

func (p *Package) leadsTo(slot Slot) bool {
	return slices.ContainsFunc(p.Dependencies, func(child ID) bool {
		return child.Name == slot.Name && child.Slot() == slot
	})
}
