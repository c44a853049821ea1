package blame

import (
	"slices"

	"depgraph/internal/run"
	"depgraph/query/answer"
)

// explanations has the one explanation of each failed run.
type explanations struct {
	all     []answer.Explanation // in the graph's order
	placeOf []int32              // by run: its place in all, from 1
}

// of returns a blank for a run that did not fail.
func (e explanations) of(r runIndex) answer.Explanation {
	if e.placeOf[r] == 0 {
		return answer.Explanation{}
	}
	return e.all[e.placeOf[r]-1]
}

// explain takes the findings in order of rank.
func (c *corpus) explain(findings []*finding, earlier *past, rebuilt proofs) explanations {
	e := explainer{past: earlier, rebuilt: rebuilt, findings: findings, claims: map[runIndex][]*finding{}}
	for _, f := range findings {
		for _, r := range f.runs {
			e.claims[r] = append(e.claims[r], f)
		}
	}
	failed := slices.DeleteFunc(slices.Collect(c.Runs()), func(r runIndex) bool { return !c.Outcome(r).Failed() })
	placeOf := make([]int32, c.RunCount())
	for place, r := range failed {
		placeOf[r] = int32(place + 1)
	}
	all := inParallel(failed, func(r runIndex) answer.Explanation {
		explanation := e.explain(r)
		explanation.RunID = int64(c.RunID(r))
		return explanation
	})
	return explanations{all: all, placeOf: placeOf}
}

type explainer struct {
	*past
	rebuilt  proofs
	findings []*finding
	claims   map[runIndex][]*finding // in order of rank
}

// explain takes the first that applies. What a run's own log or history shows goes before statistics, which
// say only that some of a version's failures are its doing.
func (e explainer) explain(r runIndex) answer.Explanation {
	f := e.bestFinding(r)
	change := e.changeBehind(r)
	cause := e.Failure(r).Cause
	switch {
	case f != nil && (f.Is(answer.Proven) || f.Verdict == answer.Culprit && f.Basis != answer.Statistics):
		return e.byFinding(f, r)
	case cause == run.InInfrastructure:
		return answer.Explanation{Kind: answer.ByEnvironment, Source: answer.FromLog}
	case e.isFlaky(r):
		return answer.Explanation{Kind: answer.ByFlakyTest, Source: answer.PassedAgain}
	case f != nil && f.Basis != answer.Statistics:
		return e.byFinding(f, r)
	case change == answer.CommitChange:
		return answer.Explanation{Kind: answer.BySubject, Source: answer.CommitBroke}
	case change == answer.RunnerChange:
		return answer.Explanation{Kind: answer.ByEnvironment, Source: answer.RunnerBroke}
	case f != nil && (f.Verdict == answer.Culprit || cause != run.InEnvironment):
		return e.byFinding(f, r)
	case change == answer.DependencyChange:
		return answer.Explanation{Kind: answer.Unexplained, Source: answer.BumpsBroke}
	case change == answer.ToolchainChange:
		return answer.Explanation{Kind: kindOfCause(cause), Source: answer.ToolchainBroke}
	}
	return answer.Explanation{Kind: kindOfCause(cause), Source: answer.FromLog}
}

func kindOfCause(cause run.Cause) answer.ExplanationKind {
	switch cause {
	case run.InSubject:
		return answer.BySubject
	case run.InEnvironment:
		return answer.ByEnvironment
	default:
		return answer.Unexplained
	}
}

func (e explainer) byFinding(f *finding, r runIndex) answer.Explanation {
	version := e.Packages[e.versionIn(f, r)].Version
	return answer.Explanation{Kind: answer.ByFinding, Source: answer.FromFinding, Finding: f.ID, Version: version}
}

// bestFinding returns the highest ranked finding that accounts for a run, or nil. A victim's trigger stands in for it.
// A lead that is too weak to clear its victim accounts for nothing.
func (e explainer) bestFinding(r runIndex) *finding {
	var candidates []*finding
	for _, f := range e.claims[r] {
		if len(f.triggers) > 0 {
			candidates = append(candidates, e.triggerIn(f, r))
		} else if len(f.Victims) == 0 || f.Verdict == answer.Culprit {
			candidates = append(candidates, f)
		}
	}
	// The history's own suspect goes before any other lead.
	for _, b := range e.breaksOf[r] {
		id := e.soleSuspect(b)
		at := slices.IndexFunc(e.findings, func(f *finding) bool { return slices.Contains(f.packages, id) && len(f.triggers) == 0 })
		if at >= 0 {
			candidates = slices.Insert(candidates, 0, e.findings[at])
		}
	}
	candidates = slices.DeleteFunc(candidates, func(f *finding) bool {
		refutedHere := e.rebuilt.of(e.Packages[e.versionIn(f, r)], e.Failure(r).Signature) == answer.Refuted
		return f.Is(answer.Refuted) || refutedHere
	})
	if len(candidates) == 0 {
		return nil
	}
	return slices.MinFunc(candidates, culpritFirst)
}

// triggerIn returns the one of a victim's triggers that bears on a run.
func (e explainer) triggerIn(victim *finding, r runIndex) *finding {
	at := slices.IndexFunc(victim.triggers, func(t *finding) bool { return slices.Contains(e.claims[r], t) })
	return victim.triggers[max(at, 0)]
}

// changeBehind returns what the history says changed when a run's break began, or "" for a run that is in no break.
func (e explainer) changeBehind(r runIndex) answer.Change {
	for _, b := range e.breaksOf[r] {
		if b.Changed == answer.UnknownChange && len(b.Suspects) > 0 {
			return answer.DependencyChange // among other changes, so the log's word that it is the subject's is not enough
		}
		if b.Changed != answer.UnknownChange {
			return b.Changed
		}
	}
	return ""
}

// isFlaky reports whether a run's tests fail at random: by the history, or because the same build also passed.
func (e explainer) isFlaky(r runIndex) bool {
	if e.Outcome(r) != run.TestFail || len(e.breaksOf[r]) > 0 {
		return false
	}
	sameToolchain := controlKey{stage: running, toolchains: newToolchainSet(e.toolchainOf(r))}
	return e.flaky[r] || len(e.passingRuns(e.unitOf[r], sameToolchain)) > 0
}
