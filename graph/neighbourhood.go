package graph

import (
	"cmp"
	"slices"

	gonum "gonum.org/v1/gonum/graph"

	"depgraph/internal/crate"
	"depgraph/internal/run"
	"depgraph/query/answer"
)

// Of a drawing that is full, one node in so many goes to each kind of package.
const (
	nodesPerCentreOfWhole = 5
	nodesPerFocus         = 2
	nodesPerDependent     = 6
)

// neighbourhood chooses what to draw of a graph that is too large to draw.
type neighbourhood struct {
	*Graph
	causes     func(run.ID) Cause
	verdicts   []answer.Verdict // by package: the strongest with which a failure is put down to it
	victims    map[crate.Package]bool
	blamed     []int // by package: those failures
	inFailures []int // by package: the failed runs that have it
}

// Excerpt returns up to so many nodes: some packages with their runs and their dependents, or with none the whole graph.
func (g *Graph) Excerpt(focus []run.PackageID, causes func(run.ID) Cause, most int) *Excerpt {
	n := neighbourhood{
		Graph:      g,
		causes:     causes,
		verdicts:   make([]answer.Verdict, len(g.Packages)),
		victims:    map[crate.Package]bool{},
		blamed:     make([]int, len(g.Packages)),
		inFailures: make([]int, len(g.Packages)),
	}
	for r := range g.Runs() {
		if !g.Outcome(r).Failed() {
			continue
		}
		if id := n.causeOf(r); id != NoPackage {
			cause := causes(g.RunID(r))
			n.blamed[id]++
			if n.verdicts[id] != answer.Culprit {
				n.verdicts[id] = cause.Verdict
			}
			for name, versions := range cause.Victims {
				for _, version := range versions {
					n.victims[crate.Package{Name: name, Version: version}] = true
				}
			}
		}
		for _, use := range g.AllUses(r) {
			n.inFailures[use.Package()]++
		}
	}
	if len(focus) == 0 {
		return n.whole(most)
	}
	return n.around(focus, most)
}

func (n neighbourhood) causeOf(r RunIndex) run.PackageID { return n.ID(n.causes(n.RunID(r)).Package) }

// byInterest drops the packages that are out of scope, and puts first those that have most to do with failures.
func (n neighbourhood) byInterest(ids []run.PackageID) []run.PackageID {
	ids = slices.DeleteFunc(ids, func(id run.PackageID) bool { return !n.inScope().Test(uint(id)) })
	slices.SortFunc(ids, func(a, b run.PackageID) int {
		return cmp.Or(n.blamed[b]-n.blamed[a], n.inFailures[b]-n.inFailures[a], n.compare(a, b))
	})
	return slices.Compact(ids)
}

func (n neighbourhood) compare(a, b run.PackageID) int {
	return crate.Compare(n.Packages[a], n.Packages[b])
}

// whole returns the whole graph, or past the limit the packages with the most failures and some of their runs.
func (n neighbourhood) whole(most int) *Excerpt {
	var packages []run.PackageID
	for id := range n.inScope().EachSet() {
		packages = append(packages, run.PackageID(id))
	}
	centres := min(len(packages), most/nodesPerCentreOfWhole+1)
	return n.draw(n.byInterest(packages), slices.Collect(n.Runs()), room{nodes: most, centres: centres})
}

// around returns some packages with their runs and their dependents.
func (n neighbourhood) around(focus []run.PackageID, most int) *Excerpt {
	focus = n.byInterest(focus)
	var dependents []run.PackageID
	var runs []RunIndex
	for _, id := range focus {
		for _, node := range gonum.NodesOf(n.To(int64(id))) {
			if r, isRun := n.RunAt(node); isRun {
				runs = append(runs, r)
			} else {
				dependents = append(dependents, run.PackageID(node.ID()))
			}
		}
	}
	packages := distinct(slices.Concat(focus, n.byInterest(dependents)))
	shares := room{nodes: most, centres: min(len(focus), most/nodesPerFocus+1), others: most / nodesPerDependent}
	return n.draw(packages, distinct(runs), shares)
}

// room shares out a drawing that cannot hold everything. Runs get what the packages leave.
type room struct {
	nodes   int
	centres int // the first packages, to which edges are drawn
	others  int // packages that are drawn only as they bear on those
}

func (n neighbourhood) draw(packages []run.PackageID, runs []RunIndex, room room) *Excerpt {
	total := len(packages) + len(runs)
	centres := packages
	if total > room.nodes {
		centres = packages[:room.centres]
		packages = packages[:min(len(packages), room.centres+room.others)]
		n.takeTurns(runs, centres)
		runs = runs[:min(len(runs), room.nodes-len(packages))]
	}
	e := n.connect(packages, centres, runs)
	e.Omitted = total - len(e.Nodes)
	return e
}

// takeTurns orders runs so that each package gets some, and mostly those whose failures are put down to it.
func (n neighbourhood) takeTurns(runs []RunIndex, packages []run.PackageID) {
	const blamedPerOther = 4
	slices.SortFunc(runs, func(a, b RunIndex) int {
		return cmp.Or(crate.Compare(n.Subject(a), n.Subject(b)), cmp.Compare(n.RunID(a), n.RunID(b)))
	})
	interest := make([]int, len(n.Packages))
	for i, id := range packages {
		interest[id] = len(packages) - i
	}
	turn := map[RunIndex]int{}
	waiting := map[queue]int{}
	for _, r := range runs {
		q := n.queueOf(r, interest)
		waiting[q]++
		switch {
		case q.of == NoPackage:
			turn[r] = blamedPerOther*len(runs) + waiting[q]
		case q.blamed:
			turn[r] = waiting[q]
		default:
			turn[r] = blamedPerOther * waiting[q]
		}
	}
	slices.SortStableFunc(runs, func(a, b RunIndex) int { return turn[a] - turn[b] })
}

// queue is the runs that show the same of one package.
type queue struct {
	of             run.PackageID
	failed, blamed bool
}

func (n neighbourhood) queueOf(r RunIndex, interest []int) queue {
	q := queue{failed: n.Outcome(r).Failed()}
	if cause := n.causeOf(r); interest[cause] > 0 {
		return queue{of: cause, failed: true, blamed: true}
	}
	for _, use := range n.AllUses(r) {
		if interest[use.Package()] > interest[q.of] {
			q.of = use.Package()
		}
	}
	return q
}

// connect returns some nodes, and their edges to the centres.
func (n neighbourhood) connect(packages, centres []run.PackageID, runs []RunIndex) *Excerpt {
	e := &Excerpt{Nodes: []Node{}, Edges: []Edge{}}
	isCentre := map[run.PackageID]bool{}
	for _, id := range centres {
		isCentre[id] = true
	}
	for _, id := range packages {
		node := packageNode(n.Packages[id], n.verdicts[id])
		if !node.Failed && n.victims[n.Packages[id]] {
			node.Standing = answer.IsVictim
		}
		e.Nodes = append(e.Nodes, node)
		for _, to := range slices.SortedFunc(slices.Values(n.Needs(id)), n.compare) {
			if isCentre[to] {
				edge := Edge{From: node.ID, To: n.Packages[to].String(), Source: string(n.Source(id, to))}
				e.Edges = append(e.Edges, edge)
			}
		}
	}
	for _, r := range runs {
		node := n.runNode(r)
		e.Nodes = append(e.Nodes, node)
		first := len(e.Edges)
		for _, use := range n.AllUses(r) {
			if isCentre[use.Package()] {
				edge := Edge{From: node.ID, To: n.Packages[use.Package()].String(), Phases: use.Phases().Names()}
				e.Edges = append(e.Edges, edge)
			}
		}
		slices.SortFunc(e.Edges[first:], func(a, b Edge) int { return cmp.Compare(a.To, b.To) })
	}
	return e
}
