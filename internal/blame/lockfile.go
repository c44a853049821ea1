package blame

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"

	"depgraph/graph"
)

// lockReader works out which of a lockfile's packages a unit built. A lockfile also lists those for other
// platforms and for features that were off, and all that only they need.
type lockReader struct {
	*corpus
	foreign []bool                     // by crate: many units lock it and none prints it, so it is for another platform
	byUnit  []atomic.Pointer[[]holder] // in order of package; nil until the unit is asked about

	mutex sync.Mutex // for place
	place []int32    // by package: its place in the unit being read, from 1
}

func (c *corpus) newLockReader() *lockReader {
	l := &lockReader{
		corpus:  c,
		foreign: make([]bool, len(c.crates)),
		byUnit:  make([]atomic.Pointer[[]holder], len(c.units)),
		place:   make([]int32, len(c.Packages)),
	}
	for i, entry := range c.crates {
		listed, printed := 0, false
		for _, id := range entry.versions {
			listed += len(c.users.Row(id))
			printed = printed || slices.ContainsFunc(c.users.Row(id), user.built)
		}
		l.foreign[i] = !printed && listed >= c.limits.minProjects
	}
	return l
}

// holder says how sure it is that one of a package's users built it.
func (l *lockReader) holder(u user, id packageID) holder {
	if u.built() && (!l.HasEdges() || !l.units[u.unit()].complete) {
		return holder{unit: u.unit(), version: id, built: 1}
	}
	known := &l.byUnit[u.unit()]
	if known.Load() == nil {
		known.Store(new(l.read(u.unit())))
	}
	holders := *known.Load()
	at, _ := slices.BinarySearchFunc(holders, id, func(h holder, id packageID) int { return cmp.Compare(h.version, id) })
	return holders[at]
}

// read follows a unit's edges down. What a printed package needs was built, and what only the subject needs may be.
func (l *lockReader) read(u unitID) []holder {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	uses := l.units[u].uses
	holders := make([]holder, len(uses))
	var printed []packageID
	for i, use := range uses {
		l.place[use.Package()] = int32(i + 1)
		holders[i] = holder{unit: u, version: use.Package(), distant: true}
		if use.Phases().Any(graph.Built) {
			holders[i].built = 1
			printed = append(printed, use.Package())
		}
	}
	direct := l.directDependencies(u)
	for _, id := range direct {
		holders[l.place[id]-1].distant = false
		for _, reexported := range l.Needs(id) {
			if at := l.place[reexported]; at != 0 {
				holders[at-1].distant = false
			}
		}
	}
	// The index knows platforms and features, so what it did not infer was not built.
	if !slices.ContainsFunc(uses, func(use graph.Use) bool { return use.Phases().Any(graph.Inferred) }) {
		l.markBelow(holders, printed, direct)
	}
	for _, use := range uses {
		l.place[use.Package()] = 0
	}
	slices.SortFunc(holders, func(a, b holder) int { return cmp.Compare(a.version, b.version) })
	return holders
}

// markBelow gives a probability to each of a unit's holders that a printed package or a direct dependency leads to.
func (l *lockReader) markBelow(holders []holder, printed, direct []packageID) {
	isClosed := func(id packageID) bool {
		return l.place[id] == 0 || holders[l.place[id]-1].built > 0 || l.foreign[l.crateOf[id]]
	}
	mark := func(starts []packageID, probability float64) {
		for id := range l.Below(slices.DeleteFunc(starts, isClosed), func(id packageID) bool { return !isClosed(id) }) {
			holders[l.place[id]-1].built = float32(probability)
		}
	}
	var needed []packageID
	for _, id := range printed {
		needed = append(needed, l.Needs(id)...)
	}
	mark(needed, 1)

	// A direct dependency that is left was cached, or else is optional and off. A rare one is seldom cached,
	// unless this run's cache was so warm that it hid most of the others too.
	unseen := slices.DeleteFunc(slices.Clone(direct), isClosed)
	seen := 0.0
	for _, id := range direct {
		seen += float64(holders[l.place[id]-1].built)
	}
	expected := l.limits.optionalBuilt * (seen + float64(len(unseen)))
	cache := warmth{shared: max((expected-seen)/(seen+1), l.limits.warm.shared)}
	slices.SortStableFunc(unseen, func(a, b packageID) int { return l.builds[b] - l.builds[a] })
	for _, id := range unseen { // the likeliest first, since what two lead to is as likely as the likelier
		mark([]packageID{id}, builtUnseen(l.limits.optionalBuilt, cache.visibility(l.popularity(id))))
	}
}

// directDependencies returns the packages that a unit's subject names: by its edges, and those that no other leads to,
// since a workspace's other members are not among the unit's packages.
func (l *lockReader) directDependencies(u unitID) []packageID {
	uses := l.units[u].uses
	isIndirect := make([]bool, len(uses)+1)
	for _, use := range uses {
		for _, id := range l.Needs(use.Package()) {
			isIndirect[l.place[id]] = true
		}
	}
	for _, id := range l.Needs(l.ID(l.subjectOf(u))) {
		isIndirect[l.place[id]] = false
	}
	var direct []packageID
	for i, use := range uses {
		if !isIndirect[i+1] {
			direct = append(direct, use.Package())
		}
	}
	return direct
}
