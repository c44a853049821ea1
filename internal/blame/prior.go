package blame

import "math"

// logRangePrior is the log probability that a fault in a crate is in just this range.
func (c *corpus) logRangePrior(r versionRange) float64 {
	if r.isWholeCrate() {
		return math.Log(c.limits.wholeCratePrior)
	}
	onLine := float64(len(c.lines[r.line].versions)) / float64(len(c.crates[r.crate].versions))
	return math.Log((1-c.limits.wholeCratePrior)*onLine) + c.logPriorOnLine(r)
}

// logPriorOnLine is the same for a fault that is known to be on the range's line. A fault
// comes in with some release, and the longer it has lasted the longer it tends to last.
func (c *corpus) logPriorOnLine(r versionRange) float64 {
	limits := &c.limits
	versions := len(c.lines[r.line].versions)
	begins := (1-limits.fromStartPrior)/float64(versions) + limits.fromStartPrior*oneIf(r.first == 0)
	survives := func(releases int) float64 { return limits.medianReleases / (limits.medianReleases + float64(releases)) }
	lasts := survives(r.last - r.first)
	if r.last < versions-1 {
		lasts -= survives(r.last - r.first + 1)
	}
	return math.Log(begins * lasts)
}

// releaseWeight is how much likelier a fault is among some releases than in a single one.
// Faults come with releases, but a crate with many releases makes smaller ones.
func releaseWeight(versions []packageID) float64 { return math.Sqrt(float64(max(len(versions), 1))) }

// crateWeight is releaseWeight, with macros favoured for the errors that they can cause.
func (s *study) crateWeight(id crateID) float64 {
	const procMacroShare = 0.08 // of a build's crates; it keeps the mean weight at one
	if s.stage != compiling {
		return releaseWeight(s.crates[id].versions)
	}
	odds := s.limits.macroOdds
	if s.inMacro {
		odds = s.limits.inMacroOdds
	}
	mean := procMacroShare*odds + 1 - procMacroShare
	if s.crates[id].macro {
		return releaseWeight(s.crates[id].versions) * odds / mean
	}
	return releaseWeight(s.crates[id].versions) / mean
}

// totalWeight adds up the weights of the crates that enough units built for a fault in them to be found.
func (c *corpus) totalWeight() float64 {
	total := 0.0
	for _, entry := range c.crates {
		built := 0
		for _, version := range entry.versions {
			built += c.builds[version]
		}
		if built >= c.limits.minProjects {
			total += releaseWeight(entry.versions)
		}
	}
	return max(total, 1)
}
