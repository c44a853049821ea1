package graph

import (
	"cmp"
	"slices"

	"depgraph/internal/run"

	"github.com/zeebo/xxh3"
)

// sortRuns puts the runs in the order that RunIndex promises. An analysis goes through them in that order
// many times, and is much the quicker for finding them so in memory.
func (g *Graph) sortRuns() {
	order := g.largestFirst(g.bySubject())
	g.runs = inOrder(g.runs, order)
	g.traits = inOrder(g.traits, order)
	g.lists.places = inOrder(g.lists.places, order)
	g.lists.cached = inOrder(g.lists.cached, order)
	downloads := noRows[RunIndex, run.PackageID]()
	for _, r := range order {
		downloads.appendRow(g.Downloads(r))
	}
	g.lists.downloads = downloads
}

func inOrder[Value any](byRun []Value, order []RunIndex) []Value {
	sorted := make([]Value, len(order))
	for i, r := range order {
		sorted[i] = byRun[r]
	}
	return sorted
}

// bySubject sorts by a hash of the subject's name first, which spares reading a million names twenty times each.
func (g *Graph) bySubject() []RunIndex {
	const indexBits = 32
	keys := make([]uint64, 0, g.RunCount())
	for r := range g.Runs() {
		keys = append(keys, xxh3.HashString(g.Subject(r).Name)<<indexBits|uint64(r))
	}
	slices.Sort(keys)
	runs := make([]RunIndex, len(keys))
	first := 0 // of the runs with one hash
	for i, key := range keys {
		runs[i] = RunIndex(key)
		if i+1 == len(keys) || keys[i+1]>>indexBits != key>>indexBits {
			slices.SortFunc(runs[first:i+1], g.compareRuns)
			first = i + 1
		}
	}
	return runs
}

func (g *Graph) compareRuns(a, b RunIndex) int {
	x, y := g.Subject(a), g.Subject(b)
	if x != y {
		return cmp.Or(cmp.Compare(x.Name, y.Name), cmp.Compare(x.Version, y.Version))
	}
	return cmp.Or(cmp.Compare(g.Setting(a).Experiment, g.Setting(b).Experiment), cmp.Compare(g.RunID(a), g.RunID(b)))
}

// largestFirst takes runs that are in order of subject, and sorts the subjects by the most packages that a run of theirs had.
func (g *Graph) largestFirst(runs []RunIndex) []RunIndex {
	sizes := make([]int, len(runs)) // beside runs
	for first := 0; first < len(runs); {
		end, size := first, 0
		for ; end < len(runs) && g.Subject(runs[end]) == g.Subject(runs[first]); end++ {
			size = max(size, len(g.Uses(runs[end])))
		}
		for ; first < end; first++ {
			sizes[first] = size
		}
	}
	return Group(len(g.Packages)+1, func(add func(int32, RunIndex)) {
		for i, r := range runs {
			add(int32(len(g.Packages)-sizes[i]), r)
		}
	}).All()
}
