package move

import (
	"slices"

	"depgraph/internal/crate"
	"depgraph/internal/rebuild/catalog"
	"depgraph/internal/rebuild/lockfile"
)

// edge is a package's dependency on a crate.
type edge struct {
	name         string
	requirements []string      // all must hold; none where they are not known
	slot         lockfile.Slot // that it leads to; zero if no release will do
	arrival      lockfile.ID   // to put there if the slot is empty
	unlisted     bool          // the catalog knows nothing of the crate
}

// offer is a version that is held against a requirement.
type offer struct{ requirement, version string }

func (p *Planner) accepted(requirement, version string) bool {
	key := offer{requirement: requirement, version: version}
	accepted, known := p.accepts[key]
	if !known {
		parsed, err := crate.ParseRequirement(requirement)
		accepted = err == nil && parsed.Matches(version)
		p.accepts[key] = accepted
	}
	return accepted
}

func (p *Planner) allows(e edge, child lockfile.ID) bool {
	if !child.Source.IsRegistry() {
		return true // the manifests chose it, and Cargo checks them
	}
	for _, requirement := range e.requirements {
		if !p.accepted(requirement, child.Version) {
			return false
		}
	}
	return true
}

// entryOf returns a package's entry in base or a known lockfile, or nil.
func (p *Planner) entryOf(base *lockfile.File, id lockfile.ID) *lockfile.Package {
	if entry := base.Find(id); entry != nil {
		return entry
	}
	for _, f := range p.known {
		if entry := f.Find(id); entry != nil {
			return entry
		}
	}
	return nil
}

// edgesOf returns a package's edges: those that a lockfile shows, or else those that its requirements imply.
func (p *Planner) edgesOf(base *lockfile.File, id lockfile.ID) []edge {
	release, _ := catalog.Find(p.catalog, id)
	if entry := p.entryOf(base, id); entry != nil {
		return p.lockedEdges(entry, release)
	}
	if entry := base.In(id.Slot()); entry != nil && id.Source.IsGit() {
		return p.lockedEdges(entry, release) // a guess, which Cargo corrects
	}
	return p.impliedEdges(id, release)
}

func (p *Planner) lockedEdges(entry *lockfile.Package, release catalog.Release) []edge {
	requirements := map[string][]string{}
	for _, need := range release.Needs {
		if !need.Loose {
			requirements[need.Name] = append(requirements[need.Name], need.Requirement)
		}
	}
	edges := make([]edge, 0, len(entry.Dependencies))
	for _, child := range entry.Dependencies {
		e := edge{name: child.Name, slot: child.Slot(), arrival: child}
		for _, requirement := range requirements[child.Name] {
			if p.accepted(requirement, child.Version) {
				e.requirements = append(e.requirements, requirement)
			}
		}
		if preferred, ok := p.knownChoice(e, func(id lockfile.ID) bool { return id.Slot() == e.slot }); ok {
			e.arrival = preferred
		}
		edges = append(edges, e)
	}
	return edges
}

func (p *Planner) impliedEdges(id lockfile.ID, release catalog.Release) []edge {
	var before []lockfile.ID // what other versions of the package depend on
	for _, f := range p.known {
		if other := f.In(id.Slot()); other != nil {
			before = append(before, other.Dependencies...)
		}
	}
	var edges []edge
	for _, need := range release.Needs {
		source := id.Source
		earlier := slices.IndexFunc(before, func(child lockfile.ID) bool { return child.Name == need.Name })
		if earlier >= 0 {
			source = before[earlier].Source
		} else if need.Optional {
			continue
		}
		e := edge{name: need.Name, requirements: []string{need.Requirement}}
		child, found := p.knownChoice(e, func(child lockfile.ID) bool {
			return child.Source == source && slices.Contains(before, child)
		})
		if !found {
			child, found = p.knownChoice(e, func(child lockfile.ID) bool { return child.Source == source })
		}
		if !found {
			child, found = p.newest(e, source)
		}
		if found {
			e.slot = child.Slot()
			e.arrival = child
		}
		e.unlisted = len(p.catalog.Releases(need.Name, source)) == 0
		edges = append(edges, e)
	}
	return edges
}

// knownChoice returns the first package of the known lockfiles that an edge allows and that fits.
func (p *Planner) knownChoice(e edge, fits func(lockfile.ID) bool) (lockfile.ID, bool) {
	for _, f := range p.known {
		for _, candidate := range slices.Backward(f.Named(e.name)) {
			if fits(candidate.ID) && p.allows(e, candidate.ID) {
				return candidate.ID, true
			}
		}
	}
	return lockfile.ID{}, false
}

// newest returns the release that Cargo would choose for a new edge.
func (p *Planner) newest(e edge, source crate.Source) (lockfile.ID, bool) {
	for _, release := range slices.Backward(p.catalog.Releases(e.name, source)) {
		id := lockfile.ID{Name: e.name, Version: release.Version, Source: source}
		if !release.Yanked && p.allows(e, id) {
			return id, true
		}
	}
	return lockfile.ID{}, false
}

// refusers returns the parents in a lockfile that do not allow a package to give way to another.
func (p *Planner) refusers(f *lockfile.File, from, to lockfile.ID) []lockfile.ID {
	var refusers []lockfile.ID
	for _, parent := range f.Parents(from) {
		for _, e := range p.edgesOf(f, parent.ID) {
			if e.slot == from.Slot() && !p.allows(e, to) {
				refusers = append(refusers, parent.ID)
			}
		}
	}
	return refusers
}

// NeedsEdit reports whether a change goes against a loose requirement, so that a manifest must change with it.
func (p *Planner) NeedsEdit(f *lockfile.File, change lockfile.Change) bool {
	return slices.ContainsFunc(f.Parents(change.From), func(parent *lockfile.Package) bool {
		release, _ := catalog.Find(p.catalog, parent.ID)
		isMoved := change.Parents == nil || slices.Contains(change.Parents, parent.Slot())
		return isMoved && slices.ContainsFunc(release.Needs, func(need catalog.Need) bool {
			return need.Loose && need.Name == change.To.Name && !need.Accepts(change.To.Version)
		})
	})
}
