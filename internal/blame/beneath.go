package blame

import (
	"math"
	"slices"

	"depgraph/internal/rungraph"
)

// beneath returns the crates that the failing package may depend on, each with a weight: by the
// edges where they are known, and else those built with it that are never printed after it.
func (c *corpus) beneath(b *breakage) map[int32]float64 {
	crates := map[int32]float64{}
	reached := map[int32]bool{}
	for level, weight := b.packages, 1.0; len(level) > 0; weight /= 8 {
		var next []int32
		for _, id := range level {
			for _, dep := range c.Needs(id) {
				if !reached[dep] {
					reached[dep], next = true, append(next, dep)
					crates[c.crateOf[dep]] = max(crates[c.crateOf[dep]], weight)
				}
			}
		}
		level = next
	}
	if len(crates) == 0 {
		crates = c.printedBefore(c.crateOf[b.Package])
	}
	delete(crates, c.crateOf[b.Package])
	return crates
}

func (c *corpus) printedBefore(victim int32) map[int32]float64 {
	before, after, with := map[int32]float64{}, map[int32]float64{}, map[int32]float64{}
	var units []int32
	for _, id := range c.versions[victim] {
		users := c.users.Row(id)
		units = append(units, users[:min(len(users), 1+2*mostObserved/len(c.versions[victim]))]...)
	}
	lineages := map[int32]bool{}
	for _, index := range units {
		o := &c.units[index]
		if lineages[o.lineage] {
			continue
		}
		lineages[o.lineage] = true
		for _, id := range o.packages {
			with[c.crateOf[id]]++
		}
		for _, index := range o.runs {
			uses := c.Runs[index].Uses
			at := slices.IndexFunc(uses, func(u rungraph.Use) bool {
				return c.crateOf[u.Package()] == victim && u.Phases()&rungraph.Compiled != 0
			})
			for i, u := range uses {
				if at < 0 || u.Phases()&rungraph.Compiled == 0 {
					break
				}
				if i < at {
					before[c.crateOf[u.Package()]]++
				} else {
					after[c.crateOf[u.Package()]]++
				}
			}
		}
	}
	crates := map[int32]float64{}
	for crate, count := range before {
		if after[crate] <= orderMistakes*count {
			// A true dependency is there every time, and shows as often as the cache lets it.
			users := 0.0
			for _, id := range c.versions[crate] {
				users += float64(len(c.users.Row(id)))
			}
			share, visible := min(with[crate]/float64(len(lineages)), 1), halfHidden/(halfHidden+users/float64(len(c.versions[crate])))
			crates[crate] = math.Pow(min(share/visible, 1), 3) * min(share*float64(len(c.units))/users, 4)
		}
	}
	return crates
}

// inLockstep reports whether two packages' crates are released together: where both are seen, they have the same version.
func (c *corpus) inLockstep(a, b int32) bool {
	const mostUnits = 200
	together, same, ownUsers, versions := 0, 0, 0, 0
	for _, id := range c.versions[c.crateOf[a]] {
		users, before := c.users.Row(id), same
		for _, u := range users[:min(len(users), mostUnits)] {
			ownUsers++
			if at := c.newestIn(&c.units[u], c.crateOf[b]); at >= 0 {
				if together++; c.Packages[c.versions[c.crateOf[b]][at]].Version == c.Packages[id].Version {
					same++
				}
			}
		}
		versions += min(same-before, 1)
	}
	return versions >= 2 && 20*same >= 19*together && 4*together >= ownUsers
}
