package move

import (
	"slices"

	"depgraph/internal/crate"
	"depgraph/internal/rebuild/catalog"
	"depgraph/internal/rebuild/lockfile"
)

// mostOlderCommits is how far a git dependency's neighbours go back. Commits have no release line to end at,
// and a repository's first ones would build with nothing.
const mostOlderCommits = 64

// position returns the place of a commit in its branch's history, or -1.
func (p *Planner) position(id lockfile.ID) int {
	history := p.catalog.Releases(id.Name, id.Source)
	return slices.IndexFunc(history, func(r catalog.Release) bool { return r.Commit == id.Precise() })
}

// Ordered reports whether it is known which of two versions of a crate is the newer. Two commits may lie
// on different branches.
func (p *Planner) Ordered(a, b lockfile.ID) bool {
	return !a.Source.IsGit() || p.position(a) >= 0 && p.position(b) >= 0
}

// IsNewer reports whether one version of a crate is known to come after another.
func (p *Planner) IsNewer(a, b lockfile.ID) bool {
	if a.Source.IsGit() {
		return p.Ordered(a, b) && p.position(a) > p.position(b)
	}
	return crate.CompareVersions(a.Version, b.Version) > 0
}

// Between returns the releases or commits that lie strictly between two of a crate, in order.
// It leaves out the pre-releases that the project has not opted in to.
func (p *Planner) Between(a, b lockfile.ID) []lockfile.ID {
	if p.IsNewer(a, b) {
		a, b = b, a
	}
	if !p.IsNewer(b, a) {
		return nil
	}
	releases := p.catalog.Releases(a.Name, a.Source)
	if a.Source.IsGit() {
		return p.commits(a, releases[p.position(a)+1:p.position(b)])
	}
	var ids []lockfile.ID
	for _, release := range releases {
		id := a.At(release.Version)
		if p.IsNewer(id, a) && p.IsNewer(b, id) && p.Considers(id) {
			ids = append(ids, id)
		}
	}
	return ids
}

func (p *Planner) neighbouringCommits(id lockfile.ID) (older, newer []lockfile.ID) {
	history := p.catalog.Releases(id.Name, id.Source)
	at := p.position(id)
	if at < 0 {
		return nil, nil
	}
	older = p.commits(id, history[max(at-mostOlderCommits, 0):at])
	slices.Reverse(older)
	return older, p.commits(id, history[at+1:])
}

func (p *Planner) commits(id lockfile.ID, history []catalog.Release) []lockfile.ID {
	ids := make([]lockfile.ID, len(history))
	for i, release := range history {
		ids[i] = p.At(id, release.Commit)
	}
	return ids
}

// fromSameRepository returns the other packages that a lockfile takes from a git dependency's repository.
// Cargo has one commit for them all.
func fromSameRepository(f *lockfile.File, id lockfile.ID) []lockfile.ID {
	if !id.Source.IsGit() {
		return nil
	}
	var others []lockfile.ID
	for _, p := range f.Packages {
		if p.Source.Location() == id.Source.Location() && p.Name != id.Name {
			others = append(others, p.ID)
		}
	}
	return others
}
