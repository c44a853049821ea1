// Package move works out how a lockfile can get from one version of a package to another.
//
// Cargo moves one package at a time and never its parents, and often exits 0 without making the move. So the
// Planner first finds the lockfile to reach: the wished versions, and as few other changes as the requirements
// allow. NextStep then finds `cargo update` commands that get there, and Suggest does both for a user.
// Where a manifest must change, an Edit gives the `cargo add`.
// Nothing here runs cargo.
package move

import (
	"slices"
	"strings"

	"depgraph/internal/crate"
	"depgraph/internal/rebuild/catalog"
	"depgraph/internal/rebuild/lockfile"
)

// Planner plans lockfiles. It does not follow features: an optional dependency counts where a
// known lockfile has it. So a plan is a draft, which Cargo must complete.
type Planner struct {
	Rust string // the toolchain's version, which keeps releases that need a newer one from being chosen; may be empty

	catalog catalog.Catalog
	known   []*lockfile.File
	accepts map[offer]bool
}

// NewPlanner returns a planner that prefers the versions of some known lockfiles, the first one's most.
// It chooses a yanked release only if one of them holds it.
func NewPlanner(c catalog.Catalog, known ...*lockfile.File) *Planner {
	return &Planner{catalog: c, known: known, accepts: map[offer]bool{}}
}

// Move returns the lockfile nearest to base that holds the To of a wish, or false where the requirements allow none.
// It takes time for the whole lockfile. For many moves from one base, use a Draft.
func (p *Planner) Move(base *lockfile.File, wish lockfile.Change) (*lockfile.File, bool) {
	draft := p.Draft(base)
	if !draft.Move(wish) {
		return nil, false
	}
	return draft.File(), true
}

// MoveTogether is Move for wishes of which some may drop out, since their parents no longer need them.
func (p *Planner) MoveTogether(base *lockfile.File, wishes ...lockfile.Change) (*lockfile.File, bool) {
	draft := p.Draft(base)
	if !draft.MoveTogether(wishes...) {
		return nil, false
	}
	return draft.File(), true
}

// MoveAsFarAsAllowed grants wishes in turn, and passes over each that the requirements do not allow beside the
// earlier ones. It returns base itself if it grants none.
func (p *Planner) MoveAsFarAsAllowed(base *lockfile.File, wishes ...lockfile.Change) *lockfile.File {
	draft := p.Draft(base)
	granted := false
	for _, wish := range wishes {
		if draft.MoveTogether(wish) {
			granted = true
		}
	}
	if !granted {
		return base
	}
	return draft.File()
}

// At is like the package's own At, but takes the version at a commit from a known lockfile where one holds it.
func (p *Planner) At(id lockfile.ID, precise string) lockfile.ID {
	id = id.At(precise)
	for _, f := range p.known {
		if locked := f.In(id.Slot()); locked != nil && locked.Precise() == precise {
			return locked.ID
		}
	}
	return id
}

// Usable reports whether a release may be chosen. One that is yanked, or too new for the toolchain,
// must be in a known lockfile.
func (p *Planner) Usable(id lockfile.ID, release catalog.Release) bool {
	if !release.Yanked && release.Supports(p.Rust) && p.Considers(id) {
		return true
	}
	return slices.ContainsFunc(p.known, func(f *lockfile.File) bool { return f.Has(id) })
}

// Considers is false for a pre-release, unless the project has opted in to it:
// a known lockfile holds a pre-release of the same version, or a requirement there accepts this one.
func (p *Planner) Considers(id lockfile.ID) bool {
	if id.Source.IsGit() || !p.isPreRelease(id) {
		return true
	}
	return slices.ContainsFunc(p.known, func(f *lockfile.File) bool {
		locked := f.In(id.Slot())
		if locked == nil {
			return false
		}
		if p.isPreRelease(locked.ID) && finalVersion(locked.ID) == finalVersion(id) {
			return true
		}
		return slices.ContainsFunc(f.Parents(locked.ID), func(parent *lockfile.Package) bool {
			return p.asksFor(parent.ID, id)
		})
	})
}

func (p *Planner) isPreRelease(id lockfile.ID) bool { return !p.accepted("*", id.Version) }

// finalVersion returns the version that a pre-release leads up to.
func finalVersion(id lockfile.ID) string {
	version, _, _ := strings.Cut(id.Version, "-")
	return version
}

// asksFor reports whether the catalog shows a requirement of a parent that accepts a child.
func (p *Planner) asksFor(parent, child lockfile.ID) bool {
	release, _ := catalog.Find(p.catalog, parent)
	return slices.ContainsFunc(release.Needs, func(need catalog.Need) bool {
		return need.Name == child.Name && p.accepted(need.Requirement, child.Version)
	})
}

// Neighbours returns the usable releases on a package's line, on each side of it, nearest first.
func (p *Planner) Neighbours(id lockfile.ID) (older, newer []lockfile.ID) {
	if id.Source.IsGit() {
		return p.neighbouringCommits(id)
	}
	if id.Source.IsPath() {
		return nil, nil
	}
	releases := p.catalog.Releases(id.Name, id.Source)
	at, _ := slices.BinarySearchFunc(releases, id.Version, func(r catalog.Release, version string) int {
		return crate.CompareVersions(r.Version, version)
	})
	for i, release := range releases {
		other := id.At(release.Version)
		switch {
		case other == id || other.Slot() != id.Slot() || !p.Usable(other, release):
		case i < at:
			older = append(older, other)
		default:
			newer = append(newer, other)
		}
	}
	slices.Reverse(older)
	return older, newer
}
