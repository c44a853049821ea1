package history

import (
	"slices"

	"depgraph/internal/crate"
	"depgraph/internal/run"
	"depgraph/query/answer"
)

// compareProjects lets each break hear from the other projects: which bumps broke them too, and which they passed with.
func compareProjects(inquiries []*inquiry, projects []*project) {
	if len(projects) < 2 {
		return
	}
	shareFailingPackages(inquiries)
	breaksBy := map[crate.Package][]*inquiry{}
	for _, q := range inquiries {
		q.rankBumps()
		if fitting, _ := q.whatFits(); !slices.Contains(fitting, answer.DependencyChange) {
			continue
		}
		for _, b := range q.bumps {
			if b.rank == 1 {
				breaksBy[b.to] = append(breaksBy[b.to], q)
			}
		}
	}
	passedWith := countPasses(projects)
	for _, q := range inquiries {
		for _, b := range q.bumps {
			b.alsoBroke = q.othersLike(breaksBy[b.to])
			b.spared = passedWith[b.to]
		}
	}
}

// shareFailingPackages compares the projects in which one package stopped building with
// the same error. They share a cause, so a bump that is missing from one of them is not it.
func shareFailingPackages(inquiries []*inquiry) {
	type fault struct {
		failing   crate.Package
		signature string
	}
	alike := map[fault][]*inquiry{}
	for _, q := range inquiries {
		if len(q.failing) > 0 && len(q.bumps) > 0 {
			f := fault{failing: q.firstFailing, signature: q.result.Signature}
			alike[f] = append(alike[f], q)
		}
	}
	for _, group := range alike {
		common := commonCrates(group)
		if len(common) == 0 {
			continue // a cache has hidden the cause from one of them
		}
		for _, q := range group {
			for _, b := range q.bumps {
				if !common[b.to.Name] && !b.clues.has(fails|named|ruledOut) {
					b.clues |= notShared
				}
			}
		}
	}
}

// commonCrates returns the crates that are still suspect in every one of the inquiries.
func commonCrates(group []*inquiry) map[string]bool {
	common := map[string]bool{}
	for _, b := range group[0].bumps {
		isRuledOut := func(q *inquiry) bool {
			return !slices.ContainsFunc(q.bumps, func(other *bump) bool {
				return other.to.Name == b.to.Name && !other.clues.ruleOut()
			})
		}
		if !slices.ContainsFunc(group, isRuledOut) {
			common[b.to.Name] = true
		}
	}
	return common
}

// othersLike names the other projects whose break is of the same sort: in tests, or in the same dependency.
func (q *inquiry) othersLike(candidates []*inquiry) []string {
	var names []string
	for _, other := range candidates {
		sameSort := other.trail.kind == q.trail.kind && other.firstFailing.Name == q.firstFailing.Name
		if sameSort && other.project != q.project {
			names = append(names, other.project.result.Subject)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// countPasses counts for each package the projects that passed their tests with it.
func countPasses(projects []*project) map[crate.Package]int {
	counts := map[crate.Package]int{}
	for _, p := range projects {
		passed := make([]bool, len(p.slots.packages))
		for _, j := range p.jobs {
			for _, b := range j.builds {
				if b.Outcome != run.Pass || b.Progress < run.TestsStarted {
					continue
				}
				for _, r := range b.versions {
					passed[r] = true
				}
			}
		}
		for r, did := range passed {
			if did {
				counts[p.slots.packages[r]]++
			}
		}
	}
	return counts
}
