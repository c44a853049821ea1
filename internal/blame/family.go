package blame

import (
	"slices"
	"strings"
)

// inLockstep reports whether two crates are released together, so that nobody can have one without the other.
// They nearly always have the same version, and that is no accident: they are named alike, or agree at several versions.
func (c *corpus) inLockstep(a, b crateID) bool {
	const severalVersions, oftenShown = 3, 0.25 // the cache hides the other crate in many of the logs
	if a == b {
		return true
	}
	if known, asked := c.lockstep[[2]crateID{a, b}]; asked {
		return known
	}
	var sampled, together, same float64
	agreeAt := map[string]bool{}
	for _, own := range c.crates[a].versions {
		version := c.Packages[own].Version
		for _, user := range c.fewUsers(own) {
			has, agrees := false, false
			for _, use := range c.units[user.unit()].uses {
				if c.crateOf[use.Package()] == b {
					has = true
					agrees = agrees || c.Packages[use.Package()].Version == version
				}
			}
			sampled++
			together += oneIf(has)
			same += oneIf(agrees)
			if agrees {
				agreeAt[version] = true
			}
		}
	}
	ours, theirs := baseName(c.crates[a].name), baseName(c.crates[b].name)
	namedAlike := strings.HasPrefix(ours, stem(theirs)) || strings.HasPrefix(theirs, stem(ours))
	inStep := same > 0 && same >= c.limits.lockstepShare*together && together >= oftenShown*sampled
	c.lockstep[[2]crateID{a, b}] = inStep && (namedAlike || len(agreeAt) >= severalVersions)
	return c.lockstep[[2]crateID{a, b}]
}

// fewUsers returns a version's part of a small sample of its crate's users.
func (c *corpus) fewUsers(id packageID) []user {
	return evenSample(c.users.Row(id), 1+c.limits.maxCandidates/len(c.crates[c.crateOf[id]].versions))
}

// family returns the other crates that are in lockstep with one.
func (c *corpus) family(id crateID) []crateID {
	var sameVersion []crateID
	for _, own := range c.crates[id].versions {
		for _, user := range c.fewUsers(own) {
			for _, use := range c.units[user.unit()].uses {
				if c.Packages[use.Package()].Version == c.Packages[own].Version {
					sameVersion = append(sameVersion, c.crateOf[use.Package()])
				}
			}
		}
	}
	return slices.DeleteFunc(sortedSet(sameVersion), func(other crateID) bool {
		return other == id || !c.inLockstep(id, other)
	})
}
