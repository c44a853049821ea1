package graph

import (
	"cmp"
	"slices"

	"depgraph/internal/crate"
	"depgraph/internal/rungraph"
)

// extractAround returns some packages with their runs and neighbours, or with no focus the whole graph.
func extractAround(g *rungraph.Graph, focus []int32, most int) *Excerpt {
	blamed, inFailures := make([]int, len(g.Packages)), make([]int, len(g.Packages))
	for i := range g.Runs {
		if run := &g.Runs[i]; run.Outcome().Failed() {
			for _, p := range run.Failure.Pointers {
				blamed[p.Package]++
			}
			for _, u := range run.Uses {
				inFailures[u.Package()]++
			}
		}
	}
	byInterest := func(ids []int32) []int32 {
		slices.SortFunc(ids, func(a, b int32) int {
			return cmp.Or(blamed[b]-blamed[a], inFailures[b]-inFailures[a], crate.Compare(g.Packages[a], g.Packages[b]))
		})
		return slices.Compact(ids)
	}
	var packages, runs []int32
	if len(focus) == 0 {
		for id := int32(1); int(id) < len(g.Packages); id++ {
			if blamed[id]+len(g.Users(id))+len(g.Needs(id))+len(g.Dependents(id)) > 0 {
				packages = append(packages, id)
			}
		}
		packages = byInterest(packages)
		for i := range g.Runs {
			runs = append(runs, int32(i))
		}
	} else {
		for _, id := range focus {
			packages, runs = append(packages, g.Dependents(id)...), append(runs, g.Users(id)...)
		}
		packages = distinct(append(byInterest(focus), byInterest(packages)...))
	}
	runs = takeTurns(g, distinct(runs), packages[:min(len(packages), most/2+1)])
	total := len(packages) + len(runs)
	runs = runs[:min(len(runs), max(most/2, most-len(packages)))]
	packages = packages[:min(len(packages), most-len(runs))]
	e := connect(g, packages, runs, total > most)
	for i, id := range packages {
		e.Nodes[i].Failed = blamed[id] > 0
	}
	e.Omitted = total - len(e.Nodes)
	return e
}

// takeTurns orders runs so that each package's failures, and then its passes, get a place before any package gets a second.
func takeTurns(g *rungraph.Graph, runs, packages []int32) []int32 {
	slices.SortFunc(runs, func(a, b int32) int {
		return cmp.Or(crate.Compare(g.Runs[a].Subject, g.Runs[b].Subject), cmp.Compare(g.Runs[a].ID, g.Runs[b].ID))
	})
	type queue struct {
		of     int32
		failed bool
	}
	rank := make([]int, len(g.Packages)) // higher for the more interesting
	for i, id := range packages {
		rank[id] = len(packages) - i
	}
	turn, waiting := map[int32]int{}, map[queue]int{}
	for _, index := range runs {
		run := &g.Runs[index]
		q := queue{failed: run.Outcome().Failed()}
		for _, u := range run.Uses {
			if rank[u.Package()] > rank[q.of] {
				q.of = u.Package()
			}
		}
		if q.failed && len(run.Failure.Pointers) > 0 && rank[run.Failure.Pointers[0].Package] > 0 {
			q.of = run.Failure.Pointers[0].Package
		}
		waiting[q]++
		switch {
		case q.of == 0:
			turn[index] = 4*len(runs) + waiting[q]
		case q.failed:
			turn[index] = waiting[q]
		default:
			turn[index] = 4 * waiting[q]
		}
	}
	slices.SortStableFunc(runs, func(a, b int32) int { return turn[a] - turn[b] })
	return runs
}

// connect draws the edges among some nodes. Thinning drops a run's edge to a package that it reaches through another anyway.
func connect(g *rungraph.Graph, packages, runs []int32, thin bool) *Excerpt {
	e := &Excerpt{Nodes: []Node{}, Edges: []Edge{}}
	kept := map[int32]bool{}
	for _, id := range packages {
		kept[id], e.Nodes = true, append(e.Nodes, packageNode(g.Packages[id]))
	}
	for _, id := range packages {
		for _, to := range slices.SortedFunc(slices.Values(g.Needs(id)), func(a, b int32) int { return crate.Compare(g.Packages[a], g.Packages[b]) }) {
			if kept[to] {
				e.Edges = append(e.Edges, Edge{From: g.Packages[id].String(), To: g.Packages[to].String(), Source: string(g.Source(id, to))})
			}
		}
	}
	for _, index := range runs {
		run := &g.Runs[index]
		node := runNode(run)
		e.Nodes = append(e.Nodes, node)
		indirect := map[int32]bool{}
		for _, u := range run.Uses {
			if thin && kept[u.Package()] {
				for _, to := range g.Needs(u.Package()) {
					indirect[to] = true
				}
			}
		}
		first := len(e.Edges)
		for _, u := range run.Uses {
			if kept[u.Package()] && !indirect[u.Package()] {
				e.Edges = append(e.Edges, Edge{From: node.ID, To: g.Packages[u.Package()].String(), Phases: u.Phases().Names()})
			}
		}
		slices.SortFunc(e.Edges[first:], func(a, b Edge) int { return cmp.Compare(a.To, b.To) })
	}
	return e
}
