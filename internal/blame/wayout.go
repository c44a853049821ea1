package blame

import (
	"math"
	"slices"

	"depgraph/internal/run"
	"depgraph/query/answer"
)

// findWaysOut offers a version to move to from each bad one: the one that a rebuild passed with,
// or else the nearest on its release line that is known to work.
func (c *corpus) findWaysOut(findings []*finding, rebuilt proofs) {
	suspect := map[packageID]bool{}
	for _, f := range findings {
		for _, id := range f.packages {
			failsItself := f.Basis == answer.FailsToBuild && !f.Is(answer.Refuted)
			suspect[id] = suspect[id] || f.Verdict == answer.Culprit || failsItself
		}
	}
	for _, f := range findings {
		byLine := map[lineID]*answer.CleanVersion{}
		for _, bad := range f.packages {
			line := c.lineOf[bad]
			if _, sought := byLine[line]; !sought && f.isMendedByMoving() {
				byLine[line] = c.nearestClean(f, line, suspect)
			}
			clean := byLine[line]
			if way := rebuilt.rebuiltWayOut(c.Packages[bad]); way != "" && f.Is(answer.Proven) {
				clean = &answer.CleanVersion{Version: way, Rebuilt: true}
			}
			if clean != nil {
				clean.For = c.Packages[bad].Version
				f.Clean = append(f.Clean, *clean)
			}
		}
	}
}

// isMendedByMoving is false for a lead, a victim, a package that was cleared, and what the machine lacks.
func (f *finding) isMendedByMoving() bool {
	isCleared := f.Reason == answer.Victim || f.Reason == answer.RefutedByRebuild
	return f.cause != run.InEnvironment && f.Verdict != answer.Correlated && !isCleared
}

// nearestClean prefers the next newer version to the next older. A version between two that fail is taken to fail too.
func (c *corpus) nearestClean(f *finding, line lineID, suspect map[packageID]bool) *answer.CleanVersion {
	versions := c.lines[line].versions
	first, last := len(versions), 0
	for _, id := range f.packages {
		if c.lineOf[id] == line {
			first, last = min(first, c.position[id]), max(last, c.position[id])
		}
	}
	older := slices.Clone(versions[:first])
	slices.Reverse(older)
	for _, id := range slices.Concat(versions[last+1:], older) {
		if suspect[id] {
			continue
		}
		if clean := c.witnesses(f, id); clean != nil {
			return clean
		}
	}
	return nil
}

// witnesses counts the subjects for which a version works where the finding's versions break.
// It returns nil unless they are too many to have all escaped the fault by luck.
func (c *corpus) witnesses(f *finding, id packageID) *answer.CleanVersion {
	failsWithIt := func(r runIndex) bool {
		_, has := c.use(c.unitOf[r], id)
		return has
	}
	if slices.ContainsFunc(f.alike, failsWithIt) {
		return nil
	}
	key := c.controlKeyFor(f)
	clean := &answer.CleanVersion{Version: c.Packages[id].Version}
	var runs []runIndex
	for _, user := range c.users.Row(id) {
		if clean.Subjects < answer.MostWitnesses && c.passesFairly(f, key, user, id) == 1 {
			clean.Subjects++
			runs = append(runs, c.passingRuns(user.unit(), key)...)
		}
	}
	if clean.Subjects == 0 || !c.areEnoughWitnesses(f, c.countProjects(runs)) {
		return nil
	}
	clean.Toolchains = withoutBlank(c.toolchainsOf(runs))
	return clean
}

// areEnoughWitnesses reports whether so many projects would hardly all pass with a version that has a finding's fault,
// going by how many fail with its accused versions. A package that fails by itself takes fewer: the witnesses of any
// other fault may all lack something else that it needs.
func (c *corpus) areEnoughWitnesses(f *finding, projects int) bool {
	prior, allowed := ofBuildFault, c.limits.maxChance
	switch f.Basis {
	case answer.FailsToBuild:
		allowed = 1 - c.limits.culpritPosterior
	case answer.Panics, answer.Statistics, answer.History:
		prior = ofFault
	default:
	}
	failed, passed := f.Comparison.Failed, f.Comparison.Exposed-f.Comparison.Failed
	all, escaped := impossible, impossible
	for _, p := range c.limits.penetrances {
		weight := math.Log(prior(p)) + logBernoulli(failed, passed, p.rate)
		all = logAdd(all, weight)
		escaped = logAdd(escaped, weight+logBernoulli(0, projects, p.rate))
	}
	return math.Exp(escaped-all) <= allowed
}
