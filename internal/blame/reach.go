package blame

import (
	"slices"

	"depgraph/internal/run"
	"depgraph/query/answer"
)

// reachOf counts who has a finding's versions. Through what they get them is in their own lockfiles, which query reads.
func (c *corpus) reachOf(f *finding) answer.Reach {
	users := sortedSet(slices.Concat(c.unitsOf(f.runs), c.unitsWith(f.packages)))
	// A project's own CI has a unit for each run.
	users = slices.CompactFunc(users, func(a, b unitID) bool { return c.subjectOf(a).Name != "" && c.subjectOf(a) == c.subjectOf(b) })
	hasEdge := func(id run.PackageID) bool { return len(c.Needs(id))+len(c.Dependents(id)) > 0 }
	return answer.Reach{Subjects: max(len(users), f.Subjects), HasEdges: c.HasEdges() && slices.ContainsFunc(f.packages, hasEdge)}
}
