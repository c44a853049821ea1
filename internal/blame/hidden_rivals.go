package blame

import (
	"math"
	"slices"
)

// The cache may have hidden a culprit in nearly every case, and then the crate above it stands in for it.
// So what is hidden gets the benefit of the doubt before anything else is accused.

// hiddenBelow weighs the lines that the best hypotheses depend on and the screen passed over.
func (s *study) hiddenBelow(ranked []hypothesis) []hypothesis {
	if !s.exposures.guesser.anyIncomplete {
		return nil
	}
	lines := map[lineID]bool{}
	for _, h := range s.leading(ranked) {
		for _, version := range s.versionsIn(h.ranges[0]) {
			for _, id := range s.Needs(version) {
				lines[s.lineOf[id]] = true
			}
		}
	}
	for _, h := range ranked {
		delete(lines, h.ranges[0].line)
	}
	delete(lines, noLine)
	var weighed []hypothesis
	for _, line := range sortedKeys(lines) {
		weighed = append(weighed, s.weigh(s.wholeLine(line)))
	}
	return weighed
}

// temper narrows the gap between the best hypothesis and each rival that rests on guesses at what the cache hid.
// Each project's guess may be off either way, so the error grows as the root of their number.
func (s *study) temper(ranked []hypothesis) {
	var cases []unitID
	for _, e := range s.exposureOf(ranked[0]) {
		if e.probability >= likely && s.isCase(e.unit) && !s.units[e.unit].complete {
			cases = append(cases, e.unit)
		}
	}
	projects := s.byProject(cases)
	temperature := func(guesses int) float64 { return max(s.limits.tempering*math.Sqrt(float64(guesses)), 1) }
	gaps := inParallel(ranked, func(h hypothesis) float64 {
		gap := ranked[0].fault - h.fault
		if gap/temperature(len(projects)) > -math.Log(negligible) {
			return gap
		}
		return gap / temperature(s.countGuesses(h, projects))
	})
	highest := ranked[0].fault
	before, after := impossible, impossible
	for i, gap := range gaps {
		before = logAdd(before, ranked[i].fault)
		ranked[i].fault = highest - gap
		after = logAdd(after, ranked[i].fault)
	}
	for i := range ranked { // doubt about which fault it is does not make some fault any likelier
		ranked[i].fault -= after - before
	}
	rank(ranked)
}

// countGuesses counts the projects in which some unit may have had a hypothesis's versions without showing them.
func (s *study) countGuesses(h hypothesis, projects [][]unitID) (guesses int) {
	units := s.exposureOfCases(h)
	isGuess := func(u unitID) bool {
		probability := probabilityOf(units, u)
		return s.limits.minClaimExposure <= probability && probability < 1
	}
	for _, project := range projects {
		guesses += int(oneIf(slices.ContainsFunc(project, isGuess)))
	}
	return guesses
}
