package rungraph

import (
	"slices"
	"strings"

	"gonum.org/v1/gonum/graph/simple"
	"gonum.org/v1/gonum/graph/topo"

	"depgraph/internal/crate"
)

// Relatives returns the crates that move in step with one, in some runs that need it. Two
// crates do when they are nearly always at the same version, over several versions;
// a common stem, as in wgpu and wgpu-core, stands in for the several.
func (g *Graph) Relatives(name string, runs []int32) []string {
	type tally struct {
		together, same int
		versions       int
	}
	have := map[int32][2]int{} // by package: the runs with it, and those in which the crate has its version
	for _, index := range runs {
		var own []string
		uses := g.Runs[index].Uses
		for _, u := range uses {
			if p := &g.Packages[u.Package()]; p.Name == name {
				own = append(own, p.Version)
			}
		}
		for _, u := range uses {
			n := have[u.Package()]
			if n[0]++; slices.Contains(own, g.Packages[u.Package()].Version) {
				n[1]++
			}
			have[u.Package()] = n
		}
	}
	tallies := map[string]tally{}
	for id, n := range have {
		t := tallies[g.Packages[id].Name]
		tallies[g.Packages[id].Name] = tally{t.together + n[0], t.same + n[1], t.versions + min(n[1], 1)}
	}
	var relatives []string
	for other, t := range tallies {
		if other != name && 20*t.same >= 19*t.together && 2*t.together >= len(runs) && (stem(other) == stem(name) || t.versions > 2 && t.same >= 20) {
			relatives = append(relatives, other)
		}
	}
	return relatives
}

func stem(name string) string {
	first, _, _ := strings.Cut(crate.Fold(name), "-")
	return first
}

// Families joins each crate's relatives, and theirs, into whole families, each in order of name.
func Families(relatives map[string][]string) map[string][]string {
	g := simple.NewUndirectedGraph()
	var names []string
	nodes := map[string]simple.Node{}
	node := func(name string) simple.Node {
		if _, known := nodes[name]; !known {
			nodes[name], names = simple.Node(len(names)), append(names, name)
		}
		return nodes[name]
	}
	for name, others := range relatives {
		for _, other := range others {
			g.SetEdge(g.NewEdge(node(name), node(other)))
		}
	}
	families := map[string][]string{}
	for _, component := range topo.ConnectedComponents(g) {
		var family []string
		for _, n := range component {
			family = append(family, names[n.ID()])
		}
		slices.Sort(family)
		for _, name := range family {
			families[name] = family
		}
	}
	return families
}
