package search

import (
	"slices"

	"depgraph/internal/crate"
	"depgraph/internal/rebuild/lockfile"
	"depgraph/query/answer"
)

// culprit is a package that causes a failure. The search fills in its answer as it goes.
type culprit struct {
	answer.BisectCulprit
	id        lockfile.ID
	failure   Failure
	partners  []lockfile.ID // that must be there too for it to fail
	broughtIn []lockfile.ID // those in which it fails that came with it, and left with the repair
	movedTo   string        // by the repair; empty if that left it in place

	fromIndex bool // it is too new for the toolchain, and no build searched its releases
}

func newCulprit(id lockfile.ID, failure Failure) culprit {
	c := culprit{id: id, failure: failure, BisectCulprit: answer.BisectCulprit{
		Crate:   id.Name,
		Version: id.Version,
		Source:  string(id.Source),
		Failure: failure.Message,
		Tests:   answer.List(failure.Tests),
		Named:   []string{}, With: []string{}, MovesWith: []string{}, Copes: []string{}, Skipped: []string{},
	}}
	for _, p := range failure.Named {
		if p.Name != id.Name {
			c.Named = append(c.Named, p.String())
		}
	}
	return c
}

func (c *culprit) setPartners(ids []lockfile.ID) {
	c.partners = ids
	c.With = lockfile.Spell(ids)
}

// skip adds releases that could not be tested.
func (c *culprit) skip(ids ...lockfile.ID) {
	for _, id := range ids {
		c.Skipped = append(c.Skipped, id.Precise())
	}
	slices.SortFunc(c.Skipped, crate.CompareVersions)
	c.Skipped = slices.Compact(c.Skipped)
}

// releaseOf returns the first of a culprit's releases that was found, such as its last good one, or else the zero ID.
func (s *search) releaseOf(c culprit, releases ...*string) lockfile.ID {
	for _, release := range releases {
		if release != nil {
			return s.planner.At(c.id, *release)
		}
	}
	return lockfile.ID{}
}

func (c culprit) proof() answer.PackageProof {
	proof := answer.PackageProof{
		Name:      c.Crate,
		Version:   c.id.WithCommit().Version,
		Result:    answer.Proven,
		Signature: c.failure.Signature,
		LastGood:  orEmpty(c.LastGood),
		FirstBad:  orEmpty(c.FirstBad),
		FixedIn:   c.firstMended(),
		MovedTo:   c.movedTo,
	}
	for _, id := range slices.Concat(c.partners, c.broughtIn) {
		proof.With = append(proof.With, id.WithCommit().String())
	}
	// If it only keeps others from compiling, a project without them has nothing to fear.
	if c.failure.Stage == Compiling && len(c.Named) == len(c.failure.Named) && len(c.broughtIn) == 0 {
		proof.Victims = c.Named
	}
	return proof
}

// firstMended returns the release that mends the fault, unless one before it that could not be tested may have.
// A proof's range goes on up to that release.
func (c culprit) firstMended() string {
	fixed := orEmpty(c.FixedIn)
	isBetween := func(version string) bool {
		return crate.CompareVersions(c.Version, version) < 0 && crate.CompareVersions(version, fixed) < 0
	}
	if crate.IsVersion(fixed) && slices.ContainsFunc(c.Skipped, isBetween) {
		return ""
	}
	return fixed
}

// noteBroughtIn finds the failing packages that no trial built without the culprit. They may fail for anyone.
func (c *culprit) noteBroughtIn(bad, repaired *lockfile.File) {
	beneath := bad.Beneath(c.id)
	for _, p := range bad.Packages {
		if beneath[p.ID] && c.failure.names(p.ID) && !repaired.Has(p.ID) && !slices.Contains(c.partners, p.ID) {
			c.broughtIn = append(c.broughtIn, p.ID)
		}
	}
}

func orEmpty(text *string) string {
	if text == nil {
		return ""
	}
	return *text
}

func packagesOf(culprits []culprit) []lockfile.ID {
	var ids []lockfile.ID
	for _, c := range culprits {
		ids = append(ids, c.id)
	}
	return ids
}
