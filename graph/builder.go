package graph

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/bits-and-blooms/bitset"

	"depgraph/internal/crate"
	"depgraph/internal/run"
)

// Builder makes a Graph.
type Builder struct {
	graph    *Graph
	ids      map[crate.Package]run.PackageID
	edges    []link
	origins  map[origin]int32
	failures map[failureKey]int32 // so that runs which fail alike share one
	subjects strings.Builder
	last     subjectPlace // of the run before, which the next often shares
	lists    *listBuilder

	// Narrowed says that the runs are only some of those known. A package that has edges and no run is then no node.
	Narrowed bool
}

type link struct {
	from, to run.PackageID
	source   sourceRank
}

// NewBuilder starts a graph with room for so many runs. Packages has those whose ids
// are already given, each at its id and a blank first. It may be nil.
func NewBuilder(packages []crate.Package, runs int) *Builder {
	if len(packages) == 0 {
		packages = []crate.Package{NoPackage: {}}
	}
	b := &Builder{
		graph: &Graph{
			Packages: packages, runs: make([]keptRun, 0, runs), traits: make([]traits, 0, runs),
			failures: []*keptFailure{nil},
		},
		ids:      make(map[crate.Package]run.PackageID, len(packages)),
		origins:  map[origin]int32{},
		failures: map[failureKey]int32{},
		lists:    newListBuilder(runs),
	}
	for id, p := range packages {
		if p.Name != "" {
			b.ids[p] = run.PackageID(id)
		}
	}
	return b
}

// ID returns a package's id, and gives it one if it is new.
func (b *Builder) ID(p crate.Package) run.PackageID {
	id, known := b.ids[p]
	if !known {
		id = run.PackageID(len(b.graph.Packages))
		b.ids[p] = id
		b.graph.Packages = append(b.graph.Packages, p)
	}
	return id
}

// AddEdge records that one package depends on another.
func (b *Builder) AddEdge(from, to run.PackageID, source crate.EdgeSource) {
	rank := max(slices.Index(rankedSources, source), 0)
	b.edges = append(b.edges, link{from: from, to: to, source: sourceRank(rank)})
}

// Add adds a run.
func (b *Builder) Add(r *run.Run) {
	var ids [run.PhaseCount][]run.PackageID
	for phase, dependencies := range r.Packages {
		for _, dependency := range dependencies {
			ids[phase] = append(ids[phase], b.ID(dependency.Package))
		}
	}
	b.AddRun(r)
	b.AddPackages(&ids)
}

// AddRun adds a run without its packages, and does not keep it.
func (b *Builder) AddRun(r *run.Run) {
	b.graph.traits = append(b.graph.traits, traits{
		origin: b.originOf(r), failure: b.failureOf(r), progress: r.Progress, hasLog: r.HasLog(),
		wholeLock: r.HasWholeLockfile(),
	})
	b.last = b.placeOf(r.Subject)
	b.graph.runs = append(b.graph.runs, keptRun{id: r.ID, subject: b.last, lockfile: int32(r.Lockfile)})
}

// AddPackages adds a run's packages by their ids, and does not keep those. Its nth call goes with the nth of AddRun.
// The two share nothing, so each may have a goroutine of its own.
func (b *Builder) AddPackages(ids *[run.PhaseCount][]run.PackageID) { b.lists.add(ids) }

func (b *Builder) placeOf(subject crate.Package) subjectPlace {
	text, at := b.subjects.String(), b.last
	if text[at.name:at.version] == subject.Name && text[at.version:at.end] == subject.Version {
		return at
	}
	b.subjects.WriteString(subject.Name)
	b.subjects.WriteString(subject.Version)
	start := uint32(len(text))
	return subjectPlace{name: start, version: start + uint32(len(subject.Name)), end: uint32(b.subjects.Len())}
}

func (b *Builder) originOf(r *run.Run) int32 {
	key := origin{setting: r.Setting, repository: r.Repository}
	at, known := b.origins[key]
	if !known {
		at = int32(len(b.graph.origins))
		b.origins[key] = at
		b.graph.origins = append(b.graph.origins, new(key))
	}
	return at
}

func (b *Builder) failureOf(r *run.Run) int32 {
	if r.Outcome == run.Pass {
		return 0
	}
	kept := keptFailure{Failure: r.Failure, outcome: r.Outcome, spurious: r.Spurious()}
	kept.Message, kept.Evidence, kept.Line = "", "", 0
	if len(r.FailedTests) > 0 {
		kept.firstTest = r.FailedTests[0]
	}
	key := failureKey{signature: kept.Signature, place: kept.Place}
	if len(kept.Implicated) > 0 {
		key.first = b.ID(kept.Implicated[0].Package)
	}
	if last := b.failures[key]; last != 0 && b.graph.failures[last].equals(&kept) {
		return last
	}
	kept.Implicated = slices.Clone(kept.Implicated)
	for _, implicated := range kept.Implicated {
		b.ID(implicated.Package)
	}
	b.failures[key] = int32(len(b.graph.failures))
	b.graph.failures = append(b.graph.failures, new(kept))
	return b.failures[key]
}

// failureKey is enough of a failure to find the last one like it.
type failureKey struct {
	signature, place string
	first            run.PackageID
}

func (f *keptFailure) equals(other *keptFailure) bool {
	ending := f.outcome == other.outcome && f.spurious == other.spurious && f.firstTest == other.firstTest
	kind := f.Step == other.Step && f.Kind == other.Kind && f.Cause == other.Cause && f.Label == other.Label
	words := f.Signature == other.Signature && f.Place == other.Place && f.Macro == other.Macro
	return ending && kind && words && slices.Equal(f.Implicated, other.Implicated)
}

// Graph finishes the graph. The builder is of no use afterwards.
func (b *Builder) Graph() *Graph {
	g := b.graph
	size := len(g.Packages)

	// Of several edges between two packages, the one from the most direct source stays.
	slices.SortFunc(b.edges, func(x, y link) int {
		return cmp.Or(cmp.Compare(x.from, y.from), cmp.Compare(x.to, y.to), cmp.Compare(y.source, x.source))
	})
	links := slices.CompactFunc(b.edges, func(x, y link) bool { return x.from == y.from && x.to == y.to })
	g.sources = Group(size, func(add func(run.PackageID, sourceRank)) {
		for _, l := range links {
			add(l.from, l.source)
		}
	})
	g.needs = Group(size, func(add func(run.PackageID, run.PackageID)) {
		for _, l := range links {
			add(l.from, l.to)
		}
	})

	g.lists = b.lists.packageLists
	g.ids = b.ids
	g.subjects = b.subjects.String()
	g.sortRuns()
	g.dependents = sync.OnceValue(g.findDependents)
	g.users = sync.OnceValue(g.findUsers)
	narrowed := b.Narrowed
	g.inScope = sync.OnceValue(func() *bitset.BitSet { return g.findScope(narrowed) })
	g.Directed = g.runsAndPackages()
	g.byID = sync.OnceValue(func() []RunIndex {
		return slices.SortedFunc(g.Runs(), func(a, b RunIndex) int { return cmp.Compare(g.RunID(a), g.RunID(b)) })
	})
	return g
}

func (g *Graph) findDependents() *Rows[run.PackageID, run.PackageID] {
	return Group(len(g.Packages), func(add func(run.PackageID, run.PackageID)) {
		for from := range run.PackageID(len(g.Packages)) {
			for _, to := range g.Needs(from) {
				add(to, from)
			}
		}
	})
}

func (g *Graph) findUsers() *Rows[run.PackageID, RunIndex] {
	return Group(len(g.Packages), func(add func(run.PackageID, RunIndex)) {
		for r := range g.Runs() {
			for _, use := range g.AllUses(r) {
				add(use.Package(), r)
			}
		}
	})
}
