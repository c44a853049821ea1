package blame

import "math"

// logRangePrior is the log probability that a fault in a crate is in just this range. A fault
// comes in with some release, and the longer it has lasted the longer it tends to last.
func (c *corpus) logRangePrior(r versionRange) float64 {
	limits := &c.limits
	if r.isWholeCrate() {
		return math.Log(limits.wholeCratePrior)
	}
	versions := len(c.lines[r.line].versions)
	onLine := (1 - limits.wholeCratePrior) * float64(versions) / float64(len(c.crates[r.crate].versions))
	begins := (1-limits.fromStartPrior)/float64(versions) + limits.fromStartPrior*oneIf(r.first == 0)
	survives := func(releases int) float64 { return limits.medianReleases / (limits.medianReleases + float64(releases)) }
	lasts := survives(r.last - r.first)
	if r.last < versions-1 {
		lasts -= survives(r.last - r.first + 1)
	}
	return math.Log(onLine * begins * lasts)
}

// releaseWeight is how much likelier a fault is in a crate than in one with a single release.
// Faults come with releases, but a crate with many releases makes smaller ones.
func (c *corpus) releaseWeight(id crateID) float64 {
	return math.Sqrt(float64(max(len(c.crates[id].versions), 1)))
}

// crateWeight is releaseWeight, with macros favoured for the errors that they can cause.
func (s *study) crateWeight(id crateID) float64 {
	const procMacroShare = 0.08 // of a build's crates; it keeps the mean weight at one
	if s.stage != compiling {
		return s.releaseWeight(id)
	}
	mean := procMacroShare*s.limits.macroOdds + 1 - procMacroShare
	if s.crates[id].macro {
		return s.releaseWeight(id) * s.limits.macroOdds / mean
	}
	return s.releaseWeight(id) / mean
}

// totalWeight adds up the weights of the crates that enough units built for a fault in them to be found.
func (c *corpus) totalWeight() float64 {
	total := 0.0
	for id, entry := range c.crates {
		built := 0.0
		for _, version := range entry.versions {
			for _, user := range c.users.Row(version) {
				built += oneIf(user.built())
			}
		}
		if built >= float64(c.limits.minProjects) {
			total += c.releaseWeight(crateID(id))
		}
	}
	return max(total, 1)
}
