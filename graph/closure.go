package graph

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/graph/path"
	"gonum.org/v1/gonum/graph/simple"

	"depgraph/internal/crate"
	"depgraph/internal/run"
)

// SubjectNode is the subject in its closure.
const SubjectNode int32 = 0

// Closure is the dependency graph of one subject.
type Closure struct {
	Packages []crate.Package
	needs    [][]int32
	parents  [][]int32
	members  []int32 // the other crates of the subject's workspace

	// A lockfile's edges all have one source, so only those that differ from the usual one are listed.
	usualSource  crate.EdgeSource
	otherSources map[[2]int32]crate.EdgeSource
}

// newClosure has room for so many nodes.
func newClosure(subject crate.Package, nodes int, usualSource crate.EdgeSource) *Closure {
	c := &Closure{
		Packages: make([]crate.Package, 0, nodes), needs: make([][]int32, 0, nodes), parents: make([][]int32, 0, nodes),
		usualSource: usualSource, otherSources: map[[2]int32]crate.EdgeSource{},
	}
	c.add(subject)
	return c
}

func (c *Closure) add(p crate.Package) int32 {
	c.Packages, c.needs, c.parents = append(c.Packages, p), append(c.needs, nil), append(c.parents, nil)
	return int32(len(c.Packages) - 1)
}

func (c *Closure) link(from, to int32, source crate.EdgeSource) {
	if from == to || slices.Contains(c.needs[from], to) {
		return
	}
	c.needs[from] = append(c.needs[from], to)
	c.parents[to] = append(c.parents[to], from)
	if source != c.usualSource {
		c.otherSources[[2]int32{from, to}] = source
	}
}

// Source says where one of the edges is known from. It is empty for an edge that is only assumed.
func (c *Closure) Source(from, to int32) crate.EdgeSource {
	if source, differs := c.otherSources[[2]int32{from, to}]; differs {
		return source
	}
	return c.usualSource
}

// adoptOrphans hangs on the subject whatever no known edge leads to.
func (c *Closure) adoptOrphans() {
	for node := int32(1); int(node) < len(c.Packages); node++ {
		if len(c.parents[node]) == 0 {
			c.link(0, node, "")
		}
	}
}

// Needs returns a node's dependencies.
func (c *Closure) Needs(node int32) []int32 { return c.needs[node] }

// Find returns the node of a dependency. A lockfile that lacks commits has a git dependency by its version alone.
func (c *Closure) Find(p crate.Package) (node int32, found bool) {
	for _, wanted := range []crate.Package{p, p.Plain()} {
		for node, q := range c.Packages {
			if q == wanted && int32(node) != SubjectNode && !slices.Contains(c.members, int32(node)) {
				return int32(node), true
			}
		}
	}
	return 0, false
}

// Parents returns the nodes that depend on one.
func (c *Closure) Parents(node int32) []int32 { return c.parents[node] }

// FromLockfile returns what a subject reaches in a lockfile. A subject that is no member,
// such as a repository, leads to them all.
func FromLockfile(lockfile *crate.Resolution, subject crate.Package) *Closure {
	roots := lockfile.Roots(subject)
	c := newClosure(subject, len(lockfile.Nodes), lockfile.Source)
	nodeOf := make(map[int]int32, len(lockfile.Nodes))
	isSubject := func(name string) bool { return subject.Name == "" || crate.Fold(name) == crate.Fold(subject.Name) }
	if len(roots) == 1 && isSubject(lockfile.Nodes[roots[0]].Name) {
		nodeOf[roots[0]], c.Packages[0] = 0, lockfile.Nodes[roots[0]].Package()
	}
	reached := lockfile.Reach(roots)
	for _, i := range reached {
		if _, isSubject := nodeOf[i]; !isSubject {
			nodeOf[i] = c.add(lockfile.Nodes[i].Package())
			if lockfile.Nodes[i].Member {
				c.members = append(c.members, nodeOf[i])
			}
		}
	}
	for _, root := range roots {
		c.link(0, nodeOf[root], lockfile.Source)
	}
	for _, i := range reached {
		from, deps := nodeOf[i], lockfile.Nodes[i].Deps
		c.needs[from] = slices.Grow(c.needs[from], len(deps))
		for _, dep := range deps {
			c.link(from, nodeOf[dep], lockfile.Source)
		}
	}
	return c
}

// FromOwnLockfile returns what a run's subject reaches, or the whole workspace if the run built members beyond that.
func FromOwnLockfile(lockfile *crate.Resolution, r *run.Run) *Closure {
	c := FromLockfile(lockfile, r.Subject)
	reached := c.Along(append([]int32{SubjectNode}, c.members...))
	for name := range strings.FieldsSeq(r.Members) {
		isMember := slices.ContainsFunc(lockfile.Nodes, func(n crate.Resolved) bool { return n.Member && n.Name == name })
		if isMember && !slices.ContainsFunc(reached, func(p crate.Package) bool { return p.Name == name }) {
			return FromLockfile(lockfile, crate.Package{})
		}
	}
	return c
}

// FromEdges returns the graph of a run that has no lockfile: the edges known from anywhere among its packages.
func FromEdges(r *run.Run, needs map[crate.Package]map[crate.Package]crate.EdgeSource) *Closure {
	c := newClosure(r.Subject, 0, crate.FromIndex)
	nodeOf := map[crate.Package]int32{}
	for _, dep := range slices.Concat(r.Packages[run.PhaseCompiled:]...) {
		if nodeOf[dep.Package] == 0 {
			nodeOf[dep.Package] = c.add(dep.Package)
		}
	}
	for node, p := range c.Packages {
		among := commonKeys(needs[p], nodeOf)
		slices.SortFunc(among, crate.Compare)
		for _, to := range among {
			c.link(int32(node), nodeOf[to], needs[p][to])
		}
	}
	c.adoptOrphans()
	return c
}

// commonKeys goes through the smaller map. A subject with thousands of lockfiles needs far more versions than a run has.
func commonKeys[A, B any](a map[crate.Package]A, b map[crate.Package]B) (common []crate.Package) {
	if len(b) < len(a) {
		return commonKeys(b, a)
	}
	for p := range a {
		if _, inBoth := b[p]; inBoth {
			common = append(common, p)
		}
	}
	return common
}

// HasEdges reports whether any edge is known rather than assumed.
func (c *Closure) HasEdges() bool {
	for from, needs := range c.needs {
		if slices.ContainsFunc(needs, func(to int32) bool { return c.Source(int32(from), to) != "" }) {
			return true
		}
	}
	return false
}

// Paths returns up to most paths from the subject to the targets, shortest first, and whether there are more.
func (c *Closure) Paths(targets []int32, most int) (paths [][]int32, more bool) {
	// One further node comes after all of the targets, so that one search serves. Only what leads there is searched.
	end := int32(len(c.Packages))
	leadsThere := make([]bool, end)
	for _, node := range c.LeadingTo(targets) {
		leadsThere[node] = true
	}
	next := make([][]int32, end+1)
	for node := range end {
		next[node] = slices.DeleteFunc(slices.Clone(c.needs[node]), func(to int32) bool { return !leadsThere[to] })
		slices.SortFunc(next[node], c.compare)
	}
	for _, target := range targets {
		next[target] = append(next[target], end)
	}
	g := digraph[int32]{size: len(next), from: func(node int32) []int32 { return next[node] }}
	for _, nodes := range path.YenKShortestPaths(g, most+1, math.Inf(1), simple.Node(SubjectNode), simple.Node(end)) {
		var found []int32
		for _, node := range nodes[:len(nodes)-1] {
			found = append(found, int32(node.ID()))
		}
		paths = append(paths, found)
	}
	slices.SortFunc(paths, func(a, b []int32) int { return cmp.Or(len(a)-len(b), slices.CompareFunc(a, b, c.compare)) })
	return paths[:min(len(paths), most)], len(paths) > most
}

func (c *Closure) compare(a, b int32) int { return crate.Compare(c.Packages[a], c.Packages[b]) }

// LeadingTo returns the targets and all that depends on them, nearest to them first.
func (c *Closure) LeadingTo(targets []int32) []int32 {
	var nodes []int32
	for node := range breadthFirst(len(c.Packages), targets, c.Parents) {
		nodes = append(nodes, node)
	}
	return nodes
}

// Along returns the packages on a path.
func (c *Closure) Along(nodes []int32) []crate.Package {
	packages := make([]crate.Package, len(nodes))
	for i, node := range nodes {
		packages[i] = c.Packages[node]
	}
	return packages
}

// ShortestPath returns the packages on a shortest path from the subject to a node, or nil where none leads there.
func (c *Closure) ShortestPath(target int32) []crate.Package {
	paths, _ := c.Paths([]int32{target}, 1)
	if len(paths) == 0 {
		return nil
	}
	return c.Along(paths[0])
}
