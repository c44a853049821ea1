package advice

import (
	"slices"
	"strings"

	"depgraph/internal/crate"
	"depgraph/internal/rebuild/catalog"
	"depgraph/internal/rebuild/lockfile"
	"depgraph/internal/run"
)

// catalog returns what is known of the releases, or nil.
func (p Planner) catalog() catalog.Catalog {
	if p.project == nil {
		return nil
	}
	return p.project.Disk
}

// locked returns the lockfile's entries for a package that a log mentions, perhaps without its version.
func (p Planner) locked(mention crate.Package) []lockfile.ID {
	if p.lockfile == nil {
		return nil
	}
	var ids []lockfile.ID
	for _, entry := range p.lockfile.Packages {
		if !entry.Source.IsPath() && (run.Mentions(mention, entry.WithCommit()) || run.Mentions(mention, entry.Package())) {
			ids = append(ids, entry.ID)
		}
	}
	return ids
}

// complete gives a mention the name and the version that the lockfile has, where it has just one.
func (p Planner) complete(mention crate.Package) crate.Package {
	if ids := p.locked(mention); len(ids) == 1 {
		return ids[0].WithCommit()
	}
	return mention
}

// idOf returns a package as it is locked, or else as one from crates.io.
func (p Planner) idOf(of crate.Package) lockfile.ID {
	if ids := p.locked(of); len(ids) > 0 && of.Version != "" {
		return ids[0]
	}
	return lockfile.ID{Name: of.Name, Version: of.Version, Source: crate.CratesIO}
}

func (p Planner) isVendored(of crate.Package) bool {
	source := p.idOf(of).Source
	return p.project != nil && source.IsRegistry() && p.project.Config.Origin(source).Kind == catalog.Vendor
}

// releasesOf returns all that the index lists of a package's crate, oldest first.
func (p Planner) releasesOf(of crate.Package) []catalog.Release {
	id := p.idOf(of)
	if p.project == nil || of.Commit() != "" || !id.Source.IsRegistry() || p.isVendored(of) {
		return nil
	}
	return p.project.Releases(id.Name, id.Source)
}

// release returns what the index says of a package.
func (p Planner) release(of crate.Package) (catalog.Release, bool) {
	return catalog.Find(p.catalog(), p.idOf(of))
}

func (p Planner) isYanked(of crate.Package) bool {
	release, _ := p.release(of)
	return release.Yanked
}

// choices returns the releases that could take a package's place under some Rust, newest first.
// As in Cargo, a pre-release is a choice only for a project that is on a pre-release of the same version.
func (p Planner) choices(of crate.Package, rust string) []catalog.Release {
	var choices []catalog.Release
	for _, release := range slices.Backward(p.releasesOf(of)) {
		final, isPreRelease := finalOf(release.Version)
		ownFinal, isOnPreRelease := finalOf(of.Version)
		if !release.Yanked && release.Supports(rust) && (!isPreRelease || isOnPreRelease && final == ownFinal) {
			choices = append(choices, release)
		}
	}
	return choices
}

// finalOf returns the version that a pre-release leads up to.
func finalOf(version string) (final string, isPreRelease bool) {
	final, _, isPreRelease = strings.Cut(requirementOn(version), "-")
	return final, isPreRelease
}

// neighbours returns the choices on a package's own line, on each side of it, newest first.
func (p Planner) neighbours(of crate.Package, rust string) (older, newer []catalog.Release) {
	for _, release := range p.choices(of, rust) {
		order := crate.CompareVersions(release.Version, of.Version)
		switch {
		case crate.ReleaseLine(release.Version) != crate.ReleaseLine(of.Version):
		case order < 0:
			older = append(older, release)
		case order > 0:
			newer = append(newer, release)
		}
	}
	return older, newer
}

// requirementOf returns what a release asks of a crate, or "".
func requirementOf(release catalog.Release, name string) string {
	for _, need := range release.Needs {
		if crate.SameName(need.Name, name) {
			return need.Requirement
		}
	}
	return ""
}
