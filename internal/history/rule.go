package history

import (
	"slices"
	"strings"

	"depgraph/internal/run"
	"depgraph/query/answer"
)

// rule takes some changes out of those that could be the cause.
type rule struct {
	applies  bool
	rulesOut []answer.Change
	ground   answer.Ground
}

// narrow applies the rules in order. None may rule out the last change that is left.
func (q *inquiry) narrow(left []answer.Change) ([]answer.Change, []answer.Ground) {
	var grounds []answer.Ground
	if slices.Contains(left, answer.DependencyChange) && q.bumpsAreRuledOut() {
		left = without(left, answer.DependencyChange)
		grounds = append(grounds, answer.BumpsRuledOut)
	}
	for _, r := range q.rules(left) {
		rest := without(left, r.rulesOut...)
		if r.applies && len(rest) > 0 && len(rest) < len(left) {
			left = rest
			grounds = append(grounds, r.ground)
		}
	}
	return left, grounds
}

func (q *inquiry) rules(left []answer.Change) []rule {
	failure := q.failures[0].Failure
	var best clues
	if slices.Contains(left, answer.DependencyChange) {
		best = q.bumps[0].clues
	}
	allButDependency := []answer.Change{answer.CommitChange, answer.ToolchainChange, answer.RunnerChange}
	ofMachine := q.isOfMachine()
	sparedJob := slices.Contains(left, answer.ToolchainChange) && q.sparedJobHadBumps()
	return []rule{
		{
			applies:  best.has(proven),
			rulesOut: allButDependency,
			ground:   answer.BumpProven,
		}, {
			applies:  failure.Cause == run.InCompiler,
			rulesOut: []answer.Change{answer.DependencyChange, answer.CommitChange, answer.RunnerChange},
			ground:   answer.CompilerCrashed,
		}, {
			applies:  ofMachine,
			rulesOut: []answer.Change{answer.ToolchainChange},
			ground:   answer.MachineFault,
		}, {
			applies:  ofMachine && slices.Contains(left, answer.RunnerChange),
			rulesOut: []answer.Change{answer.CommitChange},
			ground:   answer.ImageChanged,
		}, {
			applies:  ofMachine && !best.has(fails|named) && slices.Contains(left, answer.RunnerChange),
			rulesOut: []answer.Change{answer.DependencyChange},
			ground:   answer.NoBumpNeedsIt,
		}, {
			applies:  !ofMachine,
			rulesOut: []answer.Change{answer.RunnerChange},
			ground:   answer.NoMachineFault,
		}, {
			applies:  sparedJob && !best.has(fails|named),
			rulesOut: []answer.Change{answer.DependencyChange},
			ground:   answer.PassedWithBumps,
		}, {
			applies:  !ofMachine && !sparedJob && best.has(fails|named),
			rulesOut: allButDependency,
			ground:   answer.ErrorNamesBump,
		}, {
			applies:  slices.Contains(left, answer.ToolchainChange) && best.has(stayed) && q.toolchainEndedIt(),
			rulesOut: []answer.Change{answer.DependencyChange},
			ground:   answer.EndedByToolchain,
		}, {
			applies:  best.has(movedBack),
			rulesOut: allButDependency,
			ground:   answer.EndedByRevert,
		}, {
			applies:  slices.Contains(left, answer.DependencyChange) && q.onlyBotsCommitted(),
			rulesOut: []answer.Change{answer.CommitChange},
			ground:   answer.BotCommit,
		}, {
			applies:  len(q.failing) > 0,
			rulesOut: []answer.Change{answer.CommitChange},
			ground:   answer.DependencyFails,
		}, {
			applies:  q.endedWithoutCommit(),
			rulesOut: []answer.Change{answer.CommitChange},
			ground:   answer.EndedOnSameCode,
		},
	}
}

// isOfMachine reports whether the failure says that the machine lacked something.
func (q *inquiry) isOfMachine() bool {
	return q.failures[0].Failure.Cause == run.InEnvironment || q.trail.kind == mishap
}

// toolchainEndedIt reports whether the very package that failed was built later, by another rustc.
func (q *inquiry) toolchainEndedIt() bool {
	at, known := q.project.slots.byLine[lineOf(q.firstFailing)]
	if !known || q.ended == nil || !differs(q.latestSpells()[q.ended.job].last().Rustc, q.ended.Rustc) {
		return false
	}
	return q.versionIn(q.ended, at) == q.firstFailing.Version
}

// bumpsAreRuledOut reports whether every bump is ruled out.
func (q *inquiry) bumpsAreRuledOut() bool { return q.bumps[0].clues.ruleOut() }

// sparedJobHadBumps reports whether a job that the break spared got past the failing step with all the bumps.
func (q *inquiry) sparedJobHadBumps() bool {
	affected := q.latestSpells()
	for _, failed := range q.failures[:min(len(q.failures), nearbyRuns)] {
		for _, sibling := range failed.round.builds {
			if affected[sibling.job] == nil && sibling.isFreeOf(q.trail, failed) && q.hasBumps(sibling, failed) {
				return true
			}
		}
	}
	return false
}

// hasBumps reports whether a run has the same version of each bumped crate as a failing run.
func (q *inquiry) hasBumps(b, failed *build) bool {
	return !slices.ContainsFunc(q.bumps, func(arrived *bump) bool {
		return !arrived.clues.ruleOut() && b.assumed(arrived.slot) != failed.assumed(arrived.slot)
	})
}

// onlyBotsCommitted reports whether every commit that was built since the last good run is a bot's.
func (q *inquiry) onlyBotsCommitted() bool {
	good, bad := q.compared[0].good, q.compared[0].first()
	return !slices.ContainsFunc(bad.job.builds[good.index:bad.index+1], func(b *build) bool {
		return b.Commit != good.Commit && !strings.HasSuffix(b.Author, "[bot]")
	})
}

func (q *inquiry) endedWithoutCommit() bool {
	return q.ended != nil && q.ended.Commit == q.compared[0].first().Commit
}
