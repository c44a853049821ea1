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
	runs = distinct(runs)
	total, centres := len(packages)+len(runs), len(packages)
	if total > most { // a few packages are the centre, and the rest is drawn only as it bears on them
		if centres = min(len(focus), most/2+1); len(focus) == 0 {
			centres = min(len(packages), most/5+1)
		}
		packages = packages[:min(len(packages), max(centres, min(centres+most/6, len(focus)*most)))]
		runs = takeTurns(g, runs, packages[:centres])
		runs = runs[:min(len(runs), most-len(packages))]
	}
	e := connect(g, packages, centres, runs)
	for i, id := range packages {
		e.Nodes[i].Failed = blamed[id] > 0
	}
	e.Omitted = total - len(e.Nodes)
	return e
}

// takeTurns orders runs so that each package gets some, and mostly those whose failures point at it.
func takeTurns(g *rungraph.Graph, runs, packages []int32) []int32 {
	slices.SortFunc(runs, func(a, b int32) int {
		return cmp.Or(crate.Compare(g.Runs[a].Subject, g.Runs[b].Subject), cmp.Compare(g.Runs[a].ID, g.Runs[b].ID))
	})
	type queue struct {
		of             int32
		failed, blamed bool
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
		if q.blamed = q.failed && len(run.Failure.Pointers) > 0 && rank[run.Failure.Pointers[0].Package] > 0; q.blamed {
			q.of = run.Failure.Pointers[0].Package
		}
		waiting[q]++
		switch {
		case q.of == 0:
			turn[index] = 4*len(runs) + waiting[q]
		case q.blamed:
			turn[index] = waiting[q]
		default:
			turn[index] = 4 * waiting[q]
		}
	}
	slices.SortStableFunc(runs, func(a, b int32) int { return turn[a] - turn[b] })
	return runs
}

// connect draws the edges from some nodes to the first packages among them.
func connect(g *rungraph.Graph, packages []int32, centres int, runs []int32) *Excerpt {
	e := &Excerpt{Nodes: []Node{}, Edges: []Edge{}}
	kept := map[int32]bool{}
	for i, id := range packages {
		kept[id], e.Nodes = i < centres, append(e.Nodes, packageNode(g.Packages[id]))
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
		first := len(e.Edges)
		for _, u := range run.Uses {
			if kept[u.Package()] {
				e.Edges = append(e.Edges, Edge{From: node.ID, To: g.Packages[u.Package()].String(), Phases: u.Phases().Names()})
			}
		}
		slices.SortFunc(e.Edges[first:], func(a, b Edge) int { return cmp.Compare(a.To, b.To) })
	}
	return e
}
