// Package graph is the graph across runs, in memory: runs and packages as nodes, an edge with its phases
// from each run to its packages, and the packages' own edges. It is a gonum graph, which the analyses walk.
//
// A [Builder] makes it from runs, and knows nothing of where they are stored; query.LoadGraph reads one from a
// database. The graph keeps only what the analyses read, since it holds a million runs at once.
// A [Closure] is the graph of one subject.
package graph

import (
	"cmp"
	"iter"
	"slices"

	"github.com/bits-and-blooms/bitset"
	gonum "gonum.org/v1/gonum/graph"

	"depgraph/internal/crate"
	"depgraph/internal/run"
)

// NoPackage is the id that no package has.
const NoPackage run.PackageID = 0

// RunIndex is a run's place in a graph, from 0. It does not depend on the order in which the runs were added:
// those of one subject stand together, and the subjects with the most packages come first.
type RunIndex int32

// Graph is the graph across runs. It does not change once built, and is safe for concurrent use.
//
// As a gonum graph, a package's node has the package's id, and the runs' nodes follow the last package's.
type Graph struct {
	gonum.Directed
	Packages []crate.Package // by id; the first is blank

	runs     []keptRun
	traits   []traits // beside runs
	subjects string   // the names and versions of all, end to end
	origins  []*origin
	failures []*keptFailure // the first is nil, for a pass
	lists    packageLists
	ids      map[crate.Package]run.PackageID
	needs    *Rows[run.PackageID, run.PackageID]
	sources  *Rows[run.PackageID, sourceRank] // beside needs

	// These are made when first asked for.
	inScope    func() *bitset.BitSet // by package
	dependents func() *Rows[run.PackageID, run.PackageID]
	users      func() *Rows[run.PackageID, RunIndex]
	byID       func() []RunIndex
}

// keptRun is what the graph holds of a run. It has places in the graph's tables and no
// pointers, which halves its size and spares the garbage collector a million of them.
type keptRun struct {
	id       run.ID
	subject  subjectPlace
	lockfile int32
}

// traits is the part of a run that the analyses read most, and in no order. Kept apart, it fits a cache.
type traits struct {
	origin    int32
	failure   int32
	progress  run.Progress
	hasLog    bool
	wholeLock bool
}

// subjectPlace is where a subject's name starts, where its version does, and where that ends.
type subjectPlace struct{ name, version, end uint32 }

// origin is what many runs share.
type origin struct {
	setting    run.Setting
	repository string
}

type keptFailure struct {
	run.Failure
	outcome   run.Outcome
	firstTest string
	spurious  bool
}

// sourceRank is a place in rankedSources.
type sourceRank uint8

// rankedSources has the sources of edges from the least direct to the most.
var rankedSources = []crate.EdgeSource{crate.FromIndex, crate.FromMetadata, crate.FromLockfile}

// RunCount returns the number of runs.
func (g *Graph) RunCount() int { return len(g.runs) }

// Runs yields every run.
func (g *Graph) Runs() iter.Seq[RunIndex] {
	return func(yield func(RunIndex) bool) {
		for r := range RunIndex(len(g.runs)) {
			if !yield(r) {
				return
			}
		}
	}
}

// RunID returns a run's id.
func (g *Graph) RunID(r RunIndex) run.ID { return g.runs[r].id }

// Find returns the run that has an id.
func (g *Graph) Find(id run.ID) (RunIndex, bool) {
	byID := g.byID()
	at, found := slices.BinarySearchFunc(byID, id, func(r RunIndex, id run.ID) int { return cmp.Compare(g.RunID(r), id) })
	if !found {
		return 0, false
	}
	return byID[at], true
}

// Subject returns what a run built.
func (g *Graph) Subject(r RunIndex) crate.Package {
	at := g.runs[r].subject
	return crate.Package{Name: g.subjects[at.name:at.version], Version: g.subjects[at.version:at.end]}
}

// Setting returns a run's setting.
func (g *Graph) Setting(r RunIndex) *run.Setting { return &g.origins[g.traits[r].origin].setting }

// Repository returns the repository that a run checked out, or "".
func (g *Graph) Repository(r RunIndex) string { return g.origins[g.traits[r].origin].repository }

// Progress returns how far a run got.
func (g *Graph) Progress(r RunIndex) run.Progress { return g.traits[r].progress }

// Lockfile returns a run's own lockfile, or 0.
func (g *Graph) Lockfile(r RunIndex) run.LockfileID { return run.LockfileID(g.runs[r].lockfile) }

// HasWholeLockfile reports whether a run's locked packages are all that it could have built.
func (g *Graph) HasWholeLockfile(r RunIndex) bool { return g.traits[r].wholeLock }

func (g *Graph) failureOf(r RunIndex) *keptFailure { return g.failures[g.traits[r].failure] }

// ListsCached reports whether a run names packages that it had cached, as cargo does with -v.
func (g *Graph) ListsCached(r RunIndex) bool { return g.lists.cached[r] }

// Outcome returns how a run ended.
func (g *Graph) Outcome(r RunIndex) run.Outcome {
	if g.failureOf(r) == nil {
		return run.Pass
	}
	return g.failureOf(r).outcome
}

// Failure returns a run's diagnosis without the log's own words, or nil on a pass.
func (g *Graph) Failure(r RunIndex) *run.Failure {
	if g.failureOf(r) == nil {
		return nil
	}
	return &g.failureOf(r).Failure
}

// FailedTest returns the first of the tests that failed in a run, or "".
func (g *Graph) FailedTest(r RunIndex) string {
	if g.failureOf(r) == nil {
		return ""
	}
	return g.failureOf(r).firstTest
}

// Spurious reports whether a run failed in a way that calls for a retry.
func (g *Graph) Spurious(r RunIndex) bool {
	return g.failureOf(r) != nil && g.failureOf(r).spurious
}

// Counts reports whether statistics count a run, as a pass or as a failure.
func (g *Graph) Counts(r RunIndex) bool {
	if !g.traits[r].hasLog {
		return false
	}
	f := g.failureOf(r)
	return f == nil || f.outcome != run.Unknown && f.Cause != run.InInfrastructure
}

// Uses returns the packages that a run needed, without its downloads. Those that it compiled come first, as printed.
func (g *Graph) Uses(r RunIndex) []Use { return g.lists.at(g.lists.places[r]) }

// Downloads returns the packages that a run downloaded.
func (g *Graph) Downloads(r RunIndex) []run.PackageID { return g.lists.downloads.Row(r) }

// AllUses returns one edge to each of a run's packages, with its downloads too.
func (g *Graph) AllUses(r RunIndex) []Use {
	if len(g.Downloads(r)) == 0 {
		return g.Uses(r)
	}
	all := slices.Clone(g.Uses(r))
	place := make(map[run.PackageID]int, len(all))
	for i, use := range all {
		place[use.Package()] = i
	}
	for _, id := range g.Downloads(r) {
		if i, needed := place[id]; needed {
			all[i] |= Use(Downloaded)
		} else {
			all = append(all, NewUse(id, Downloaded))
		}
	}
	return all
}

// PhasesOf returns what a run did with a package.
func (g *Graph) PhasesOf(r RunIndex, id run.PackageID) Phases {
	var phases Phases
	if slices.Contains(g.Downloads(r), id) {
		phases = Downloaded
	}
	for _, use := range g.Uses(r) {
		if use.Package() == id {
			return phases | use.Phases()
		}
	}
	return phases
}

// ID returns a package's id, or NoPackage.
func (g *Graph) ID(p crate.Package) run.PackageID { return g.ids[p] }

// HasEdges reports whether any package's dependencies are known.
func (g *Graph) HasEdges() bool { return len(g.needs.values) > 0 }

// Needs returns a package's dependencies, in any lockfile or index.
func (g *Graph) Needs(id run.PackageID) []run.PackageID { return g.needs.Row(id) }

// Dependents returns the packages that depend on one.
func (g *Graph) Dependents(id run.PackageID) []run.PackageID { return g.dependents().Row(id) }

// Source returns the best source of the edge between two packages, or "" where there is none.
func (g *Graph) Source(from, to run.PackageID) crate.EdgeSource {
	at, found := slices.BinarySearch(g.Needs(from), to)
	if !found {
		return ""
	}
	return rankedSources[g.sources.Row(from)[at]]
}
