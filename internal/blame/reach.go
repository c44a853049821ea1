package blame

import (
	"slices"

	"depgraph/query/answer"
)

// reachOf says who has a finding's versions, and through what.
func (c *corpus) reachOf(f *finding) answer.Reach {
	failing := c.unitsOf(f.runs)
	others := slices.DeleteFunc(c.unitsWith(f.packages), func(u unitID) bool {
		_, failed := slices.BinarySearch(failing, u)
		return failed
	})
	users := slices.Concat(failing, others)
	examined := c.limits.maxCandidates
	if f.Verdict == answer.Culprit {
		examined = c.limits.maxSample
	}
	var fullestRuns []runIndex
	for _, u := range users[:min(len(users), examined)] {
		fullest := slices.MaxFunc(c.units[u].runs, func(a, b runIndex) int { return len(c.Uses(a)) - len(c.Uses(b)) })
		fullestRuns = append(fullestRuns, fullest)
	}
	reach := c.Reach(f.packages, fullestRuns)
	reach.Subjects = max(len(users), f.Subjects)
	return reach
}
