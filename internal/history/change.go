package history

import (
	"slices"

	"depgraph/query/answer"
)

// whatFits returns the changes between the last good and the first bad runs that neither the failure nor the other
// jobs speak against, and the grounds for that. If several are left it does not guess. The bumps must be ranked.
func (q *inquiry) whatFits() ([]answer.Change, []answer.Ground) {
	all := q.changes()
	switch {
	case len(q.compared) == 0:
		return nil, []answer.Ground{answer.NoGoodRun}
	case q.isOfTool():
		return nil, []answer.Ground{answer.ToolInstall}
	case len(all) == 0:
		return nil, []answer.Ground{answer.NoChangeSeen}
	}
	left, grounds := q.narrow(all)
	switch {
	case len(left) > 1:
		return left, []answer.Ground{answer.SeveralFit}
	case len(left) == 1 && len(all) == 1:
		return left, []answer.Ground{answer.OnlyChange}
	}
	return left, grounds
}

// isOfTool reports whether the fault lies in a tool that CI installs, where no change to the project bears on it.
func (q *inquiry) isOfTool() bool { return q.trail.kind == failedTool && !q.isOfMachine() }

// unstated returns what may have changed without the logs saying so.
func (q *inquiry) unstated() []answer.Change {
	if len(q.compared) == 0 || q.isOfTool() {
		return nil
	}
	good, bad := q.compared[0].good, q.compared[0].first()
	var missing []answer.Change
	if good.Commit == "" || bad.Commit == "" {
		missing = append(missing, answer.CommitChange)
	}
	if good.Rustc == "" || bad.Rustc == "" {
		missing = append(missing, answer.ToolchainChange)
	}
	return missing
}

// changes returns what differs between good and bad runs.
func (q *inquiry) changes() []answer.Change {
	if len(q.compared) == 0 {
		return nil
	}
	var changes []answer.Change
	if len(q.bumps) > 0 {
		changes = append(changes, answer.DependencyChange)
	}
	if differs(q.compared[0].good.Commit, q.compared[0].first().Commit) {
		changes = append(changes, answer.CommitChange)
	}
	if q.differsInEveryJob(func(b *build) string { return b.Rustc }) {
		changes = append(changes, answer.ToolchainChange)
	}
	if q.differsInEveryJob(func(b *build) string { return b.Runner }) {
		changes = append(changes, answer.RunnerChange)
	}
	return changes
}

func differs(before, after string) bool { return before != "" && after != "" && before != after }

// differsInEveryJob reports whether something changed, and no job broke without that change. A
// nightly toolchain changes every night, but it is not the cause if the stable job broke as well.
func (q *inquiry) differsInEveryJob(value func(*build) string) bool {
	if !differs(value(q.compared[0].good), value(q.compared[0].first())) {
		return false
	}
	began := q.compared[0].first().round.number
	return !slices.ContainsFunc(q.spells, func(s *spell) bool {
		brokeWithIt := s.good != nil && s.good.round.number < began
		return brokeWithIt && value(s.good) != "" && value(s.good) == value(s.first())
	})
}

func without(changes []answer.Change, unwanted ...answer.Change) []answer.Change {
	return slices.DeleteFunc(slices.Clone(changes), func(c answer.Change) bool { return slices.Contains(unwanted, c) })
}
