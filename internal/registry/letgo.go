package registry

import (
	"context"
	"slices"
	"strings"

	"depgraph/internal/crate"
)

// Hold is some versions of a crate that projects get through other crates.
type Hold struct {
	Crate   string
	Held    func(version string) bool // reports whether a version is one of them
	Between []string                  // the crates that are known to lead to it
}

// Escape is a release of a dependency with which Cargo would choose none of the held versions.
type Escape struct {
	Release string   // of the dependency
	Takes   []string // the versions of the held crate that it then gets, in order; none if it no longer needs the crate
}

// Escapes finds the ways out of one hold. It is not safe for concurrent use.
type Escapes struct {
	index *Index
	hold  Hold
	known map[string]bool     // the crates that are followed
	takes map[string][]string // by release, as name@version
}

// EscapesFrom reads the crates of a hold.
//
// A release is judged as a fresh lockfile would have it, with the newest release that each requirement accepts.
// Only the crates of the hold are followed, so a dependency that is new in that release may bring a held version back.
// An optional dependency counts as turned on, since the index does not say what each project asks for.
func (x *Index) EscapesFrom(ctx context.Context, hold Hold) (*Escapes, error) {
	e := &Escapes{index: x, hold: hold, known: map[string]bool{}, takes: map[string][]string{}}
	names := append([]string{hold.Crate}, hold.Between...)
	for _, name := range names {
		e.known[name] = true
	}
	return e, x.load(ctx, names)
}

// Of returns the first release of a dependency, from the one in use on, that lets go. It is nil if none does.
// Listed is false where the index lacks the release in use, and so cannot tell.
func (e *Escapes) Of(inUse crate.Package) (escape *Escape, listed bool) {
	releases := e.index.releases[inUse.Name]
	from := slices.IndexFunc(releases, func(r crate.Release) bool { return r.Version == inUse.Version })
	if from < 0 {
		return nil, false
	}
	for i := from; i < len(releases); i++ {
		release := &releases[i]
		if i > from && (release.Yanked || isPreRelease(release.Version) && !isPreRelease(inUse.Version)) {
			continue
		}
		takes := e.taken(release)
		switch {
		case slices.Contains(takes, unresolved) && i == from:
			return nil, false
		case !slices.Contains(takes, unresolved) && !slices.ContainsFunc(takes, e.hold.Held):
			return &Escape{Release: release.Version, Takes: takes}, true
		}
	}
	return nil, true
}

// unresolved stands for a version where the index has no release that a requirement on the way accepts.
const unresolved = ""

// taken returns the versions of the held crate that a release leads to.
func (e *Escapes) taken(release *crate.Release) []string {
	key := release.Name + "@" + release.Version
	if takes, asked := e.takes[key]; asked {
		return takes
	}
	e.takes[key] = nil // in case of a cycle
	var takes []string
	for _, dep := range release.Deps {
		if dep.IsDev() || !e.known[dep.Crate()] {
			continue
		}
		chosen := e.newest(dep)
		if chosen == nil {
			takes = append(takes, unresolved)
			continue
		}
		if dep.Crate() == e.hold.Crate {
			takes = append(takes, chosen.Version)
		}
		takes = append(takes, e.taken(chosen)...) // also of the held crate, whose old line may pass on to its new one
	}
	slices.SortFunc(takes, crate.CompareVersions)
	e.takes[key] = slices.Compact(takes)
	return e.takes[key]
}

// newest returns the release that Cargo would choose, or nil. It falls back on a yanked one, which a lockfile may hold.
func (e *Escapes) newest(dep crate.Dependency) *crate.Release {
	var yanked *crate.Release
	releases := e.index.releases[dep.Crate()]
	for i := range slices.Backward(releases) {
		switch {
		case !e.index.accepts(dep.Req, releases[i].Version):
		case !releases[i].Yanked:
			return &releases[i]
		case yanked == nil:
			yanked = &releases[i]
		}
	}
	return yanked
}

func isPreRelease(version string) bool {
	version, _, _ = strings.Cut(version, "+")
	return strings.Contains(version, "-")
}
