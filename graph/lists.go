package graph

import (
	"slices"

	"depgraph/internal/run"
)

// packageLists holds the packages of every run, which are most of a graph's memory.
type packageLists struct {
	blocks    [][]Use     // that the lists are cut from
	places    []listPlace // by run; those that have the same list share it
	cached    []bool      // by run: it names packages that it had cached
	downloads *Rows[RunIndex, run.PackageID]
}

// listPlace is where a list of uses is.
type listPlace struct{ block, start, end uint32 }

func (l *packageLists) at(place listPlace) []Use {
	return l.blocks[place.block][place.start:place.end:place.end]
}

// listBuilder makes packageLists.
type listBuilder struct {
	packageLists
	last    listPlace                       // of the run before, which the next often shares
	lastIDs [run.PhaseCount][]run.PackageID // that run's packages
	firsts  map[uint64]RunIndex             // by the hash of a list: the first run that had it

	uses     []Use   // of the run being added
	position []int32 // by package: its position in uses, from 1
}

func newListBuilder(runs int) *listBuilder {
	return &listBuilder{
		packageLists: packageLists{
			blocks:    [][]Use{nil},
			places:    make([]listPlace, 0, runs),
			cached:    make([]bool, 0, runs),
			downloads: noRows[RunIndex, run.PackageID](),
		},
		firsts: map[uint64]RunIndex{},
	}
}

func (b *listBuilder) add(ids *[run.PhaseCount][]run.PackageID) {
	// This spares the merging for a run with the packages of the one before: 44% of those of a simulated experiment.
	if !slices.EqualFunc(ids[run.PhaseCompiled:], b.lastIDs[run.PhaseCompiled:], slices.Equal) {
		for phase := range ids {
			b.lastIDs[phase] = append(b.lastIDs[phase][:0], ids[phase]...)
		}
		b.last = b.share(b.merge(ids))
	}
	b.places = append(b.places, b.last)
	b.cached = append(b.cached, len(ids[run.PhaseCached]) > 0)
	b.downloads.appendRow(ids[run.PhaseDownloaded])
}

// merge returns one use for each package, in memory that the next call reuses.
func (b *listBuilder) merge(ids *[run.PhaseCount][]run.PackageID) []Use {
	b.uses = b.uses[:0]
	for _, phase := range []run.Phase{run.PhaseCompiled, run.PhaseCached, run.PhaseInferred, run.PhaseLocked} {
		for _, id := range ids[phase] {
			for int(id) >= len(b.position) {
				b.position = append(b.position, 0)
			}
			if b.position[id] == 0 {
				b.uses = append(b.uses, NewUse(id, 0))
				b.position[id] = int32(len(b.uses))
			}
			b.uses[b.position[id]-1] |= 1 << phase
		}
	}
	for _, use := range b.uses {
		b.position[use.Package()] = 0
	}
	return b.uses
}

// share returns a lasting copy of a list. The runs of a pair often print the same, and then have one copy between them.
func (b *listBuilder) share(uses []Use) listPlace {
	const blockSize = 1 << 16 // one array for all would need twice the memory whenever it grew
	const prime = 1099511628211
	if slices.Equal(b.at(b.last), uses) {
		return b.last
	}
	var hash uint64
	for _, use := range uses {
		hash = (hash ^ uint64(use)) * prime
	}
	first, known := b.firsts[hash]
	if known && slices.Equal(b.at(b.places[first]), uses) {
		return b.places[first]
	}
	b.firsts[hash] = RunIndex(len(b.places))
	if block := b.blocks[len(b.blocks)-1]; cap(block)-len(block) < len(uses) {
		b.blocks = append(b.blocks, make([]Use, 0, max(len(uses), blockSize)))
	}
	last := len(b.blocks) - 1
	start := len(b.blocks[last])
	b.blocks[last] = append(b.blocks[last], uses...)
	return listPlace{block: uint32(last), start: uint32(start), end: uint32(start + len(uses))}
}
