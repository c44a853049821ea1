package blame

import (
	"slices"

	"depgraph/internal/rungraph"
)

// findReach adds to each finding who has its versions, through what, and which crates move with it.
func (c *corpus) findReach(findings []*Finding) {
	const examinedForCulprit, examinedForOther, examinedForFamily = 1000, 20, 40
	relatives := map[string][]string{}
	seen := make([]int32, len(c.units)) // the finding, from 1, that last counted each
	for i, f := range findings {
		most := examinedForOther
		if f.Verdict == Culprit {
			most = examinedForCulprit
		}
		var runs []int32
		count := func(u int32, candidates ...int32) {
			if seen[u] == int32(i+1) {
				return
			}
			if seen[u], f.Users = int32(i+1), f.Users+1; len(runs) < most {
				runs = append(runs, slices.MaxFunc(candidates, func(a, b int32) int { return len(c.Runs[a].Uses) - len(c.Runs[b].Uses) }))
			}
		}
		for _, index := range f.Runs { // the failing ones first
			count(c.unitOf[index], index)
		}
		for _, id := range f.packages {
			for _, u := range c.users.Row(id) {
				count(u, c.units[u].runs...)
			}
		}
		f.Reach = c.Reach(f.packages, runs)
		if _, done := relatives[f.Crate]; !done {
			relatives[f.Crate] = c.Relatives(f.Crate, c.spread(c.versions[c.crateOf[f.packages[0]]], examinedForFamily))
		}
	}
	families := rungraph.Families(relatives)
	for _, f := range findings {
		f.Family = slices.DeleteFunc(slices.Clone(families[f.Crate]), func(name string) bool { return name == f.Crate })
	}
}

// spread returns about so many runs that show a crate, shared among its versions.
func (c *corpus) spread(versions []int32, most int) (runs []int32) {
	for _, id := range versions {
		users := c.users.Row(id)
		for _, u := range users[:min(len(users), 1+most/len(versions))] {
			if at := slices.IndexFunc(c.units[u].runs, func(index int32) bool { return c.Runs[index].PhasesOf(id) != 0 }); at >= 0 {
				runs = append(runs, c.units[u].runs[at])
			}
		}
	}
	return runs
}
