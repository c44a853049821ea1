package graph

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"gonum.org/v1/gonum/graph/simple"
	"gonum.org/v1/gonum/graph/topo"

	"depgraph/internal/crate"
)

// Families are the crates whose versions move together, such as wgpu, wgpu-core and naga. The key is a crate's name,
// and a crate that moves alone has none.
type Families map[string]Member

// Member is a crate's place in its family.
type Member struct {
	Family string   // the name of its foremost crate
	Lines  []string // the release lines on which this crate was in step with another of the family
	// Twin is the same as Family, among those of it that nearly always have this crate's very version. It may be empty.
	Twin string
}

// Name returns the name of a crate's family, or the crate's own if it moves alone.
func (f Families) Name(name string) string { return cmp.Or(f[name].Family, name) }

// InLockstep reports whether two crates are released together, so that nobody has one version of the one
// with another version of the other.
func (f Families) InLockstep(a, b string) bool { return cmp.Or(f[a].Twin, a) == cmp.Or(f[b].Twin, b) }

// Others returns the other crates of a crate's family, in order of name.
// Given release lines, it returns only those that were in step with it on one of them.
func (f Families) Others(name string, lines ...string) []string {
	var others []string
	for other, member := range f {
		bothOn := func(line string) bool {
			return slices.Contains(member.Lines, line) && slices.Contains(f[name].Lines, line)
		}
		if other != name && member.Family == f[name].Family && (len(lines) == 0 || slices.ContainsFunc(lines, bothOn)) {
			others = append(others, other)
		}
	}
	slices.Sort(others)
	return others
}

// Line is a release line of a crate or of a family: the versions that Cargo takes as compatible.
type Line struct {
	Name, Line string
	FromGit    bool // Cargo keeps those versions apart from the published ones
}

func lineOf(p crate.Package) Line { return Line{Name: p.Name, Line: crate.ReleaseLine(p.Version)} }

// LineOf returns the line of its family that a package is on. A package from before its crate
// joined the family is on a line of its own crate. Two packages that have the same line move together.
func (f Families) LineOf(p crate.Package) Line {
	line := lineOf(p)
	line.FromGit = p.Commit() != ""
	if member := f[p.Name]; slices.Contains(member.Lines, line.Line) {
		line.Name = member.Family
	}
	return line
}

// compareProminence orders the packages of a family: the one that it is named after first, and then by length of name.
func (f Families) compareProminence(a, b crate.Package) int {
	length := func(p crate.Package) int {
		if f.Name(p.Name) == p.Name {
			return 0
		}
		return len(p.Name)
	}
	return cmp.Or(length(a)-length(b), crate.Compare(a, b))
}

// Foremost returns the package that stands for some which move together.
func (f Families) Foremost(packages []crate.Package) crate.Package {
	return slices.MinFunc(packages, f.compareProminence)
}

// Families finds the families from the versions that runs have side by side. It needs no edges.
//
// A crate follows another if most of its runs that have the other have it on the same line, for its last three release
// lines. Of two that are named alike, the very same version will do too. Two crates are in step if each follows the
// other. If they are named alike, one way is enough, unless all that they share is one version such as 0.1.0.
func (g *Graph) Families() Families {
	steps := newStepFinder(g)
	follows := map[[2]crateID]streak{}
	for id := range crateID(len(steps.crates)) {
		for other, shared := range steps.followedBy(id) {
			follows[[2]crateID{id, other}] = shared
		}
	}

	inStep, twins := simple.NewUndirectedGraph(), simple.NewUndirectedGraph()
	lines := map[crateID][]string{}
	for pair, shared := range follows {
		a, b := pair[0], pair[1]
		_, mutual := follows[[2]crateID{b, a}]
		if mutual || steps.namedAlike(a, b) && (len(shared.lines) > 1 || shared.patched) {
			inStep.SetEdge(simple.Edge{F: simple.Node(a), T: simple.Node(b)})
			lines[a] = append(lines[a], shared.lines...)
			lines[b] = append(lines[b], shared.lines...)
			if shared.hasSameVersion() {
				twins.SetEdge(simple.Edge{F: simple.Node(a), T: simple.Node(b)})
			}
		}
	}

	families := Families{}
	twinOf := steps.foremostIn(twins)
	for id, family := range steps.foremostIn(inStep) {
		slices.Sort(lines[id])
		families[steps.crates[id].name] = Member{Family: family, Lines: slices.Compact(lines[id]), Twin: twinOf[id]}
	}
	return families
}

// foremostIn gives each crate of a graph the name of the foremost crate that it is connected to.
func (f *stepFinder) foremostIn(g *simple.UndirectedGraph) map[crateID]string {
	foremostOf := map[crateID]string{}
	for _, component := range topo.ConnectedComponents(g) {
		use := map[string]int{}
		for _, node := range component {
			use[f.crates[node.ID()].name] = f.crates[node.ID()].use
		}
		name := foremost(use)
		for _, node := range component {
			foremostOf[crateID(node.ID())] = name
		}
	}
	return foremostOf
}

// foremost returns the crate to name a family after, given how much each is used. That is the one whose name the others
// extend, as wgpu-core extends wgpu, or else the most used.
func foremost(use map[string]int) string {
	names := slices.Sorted(maps.Keys(use))
	extended := map[string]int{}
	for i, name := range names {
		for _, other := range names[i+1:] { // in order, those that extend a name come right after it
			if !strings.HasPrefix(other, name) {
				break
			}
			extended[name]++
		}
		// That a few extend a long name, such as candle-flash-attn, says nothing of the whole family.
		if strings.ContainsAny(name, "-_") && 2*extended[name] < len(names)-1 {
			extended[name] = 0
		}
	}
	return slices.MinFunc(names, func(a, b string) int { return cmp.Or(extended[b]-extended[a], use[b]-use[a], len(a)-len(b)) })
}
