package rungraph

import (
	"cmp"
	"slices"

	"depgraph/internal/crate"
)

// ancestry returns the part of a run's graph that leads to a package, which is node 1.
func (g *Graph) ancestry(run *Run, target int32) *Closure {
	needed := map[int32]bool{}
	for _, u := range run.Uses {
		needed[u.Package()] = u.Phases()&Needed != 0
	}
	c := newClosure(run.Subject)
	nodeOf := map[int32]int32{target: c.add(g.Packages[target])}
	subject := g.ID(run.Subject)
	for queue := []int32{target}; len(queue) > 0; queue = queue[1:] {
		for _, parent := range g.Dependents(queue[0]) {
			if parent != subject && !needed[parent] {
				continue
			}
			if parent != subject && nodeOf[parent] == 0 {
				nodeOf[parent], queue = c.add(g.Packages[parent]), append(queue, parent)
			}
			c.link(nodeOf[parent], nodeOf[queue[0]], g.Source(parent, queue[0]))
		}
	}
	c.adoptOrphans()
	return c
}

// Gateway is a crate through which some subjects get a package, and through no other way.
type Gateway struct {
	Crate    string
	Subjects int
}

// Reach says how some runs come by a package.
type Reach struct {
	Examined int // the runs whose edges are known
	Gateways []Gateway
	Routes   [][]crate.Package // the shortest path from each of the first few
}

// Reach finds the dominators of the packages in each of the runs, which should be of different subjects.
func (g *Graph) Reach(packages, runs []int32) (reach Reach) {
	const mostRoutes, mostGateways = 8, 5
	if !g.HasEdges() {
		return reach
	}
	freed := map[string]int{}
	for _, index := range runs {
		run := &g.Runs[index]
		at := slices.IndexFunc(packages, func(id int32) bool { return run.PhasesOf(id)&Needed != 0 })
		if at < 0 {
			continue
		}
		c := g.ancestry(run, packages[at])
		if !c.HasEdges() {
			continue
		}
		reach.Examined++
		for _, p := range c.Dominators(1) {
			freed[p.Name]++
		}
		if len(reach.Routes) < mostRoutes {
			if paths, _ := c.Paths([]int32{1}, 1); len(paths) > 0 {
				reach.Routes = append(reach.Routes, c.Along(paths[0]))
			}
		}
	}
	for name, subjects := range freed {
		reach.Gateways = append(reach.Gateways, Gateway{name, subjects})
	}
	slices.SortFunc(reach.Gateways, func(a, b Gateway) int { return cmp.Or(b.Subjects-a.Subjects, cmp.Compare(a.Crate, b.Crate)) })
	reach.Gateways = reach.Gateways[:min(len(reach.Gateways), mostGateways)]
	return reach
}
