package graph

import (
	"cmp"
	"slices"

	"depgraph/internal/run"
	"depgraph/query/answer"
)

// Reach finds the dominators of some packages in each of some runs, which should be of different subjects.
func (g *Graph) Reach(packages []run.PackageID, runs []RunIndex) answer.Reach {
	const mostPaths, mostDominators = 8, 5
	var reach answer.Reach
	if !g.HasEdges() {
		return reach
	}
	dominated := map[string]int{}
	for _, r := range runs {
		at := slices.IndexFunc(g.Uses(r), func(use Use) bool { return slices.Contains(packages, use.Package()) })
		if at < 0 {
			continue
		}
		ancestry := g.ancestry(r, g.Uses(r)[at].Package())
		if !ancestry.HasEdges() {
			continue
		}
		reach.Examined++
		for _, p := range ancestry.WayTo(ancestryTarget, nil).Holders {
			dominated[p.Name]++
		}
		if len(reach.Paths) == mostPaths {
			continue
		}
		var path []string
		for _, p := range ancestry.ShortestPath(ancestryTarget) {
			path = append(path, p.String())
		}
		// Two runs of one subject can differ in packages that are not on the path.
		if path != nil && !slices.ContainsFunc(reach.Paths, func(other []string) bool { return slices.Equal(other, path) }) {
			reach.Paths = append(reach.Paths, path)
		}
	}
	for name, subjects := range dominated {
		reach.Dominators = append(reach.Dominators, answer.Dominator{Crate: name, Subjects: subjects})
	}
	slices.SortFunc(reach.Dominators, func(a, b answer.Dominator) int {
		return cmp.Or(b.Subjects-a.Subjects, cmp.Compare(a.Crate, b.Crate))
	})
	reach.Dominators = reach.Dominators[:min(len(reach.Dominators), mostDominators)]
	return reach
}

// ancestryTarget is the node of the package that an ancestry leads to.
const ancestryTarget = 1

// ancestry returns the part of a run's graph that leads to a package.
func (g *Graph) ancestry(r RunIndex, target run.PackageID) *Closure {
	subject := g.ID(g.Subject(r))
	c := newClosure(g.Subject(r), 0, 0)
	needed := make(map[run.PackageID]bool, len(g.Uses(r)))
	for _, use := range g.Uses(r) {
		needed[use.Package()] = true
	}
	parents := only(g.Dependents, func(id run.PackageID) bool { return id == subject || needed[id] })
	nodeOf := map[run.PackageID]int32{subject: SubjectNode}
	var ancestors []run.PackageID
	for id := range g.walk([]run.PackageID{target}, parents) {
		if id == target || id != subject {
			nodeOf[id] = c.add(g.Packages[id])
			ancestors = append(ancestors, id)
		}
	}
	for _, id := range ancestors {
		for _, parent := range parents(id) {
			c.link(nodeOf[parent], nodeOf[id], g.Source(parent, id))
		}
	}
	c.adoptOrphans()
	return c
}
