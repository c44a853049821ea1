// Package lockmatch decides which lockfile is a run's own.
//
// A project has many lockfiles over time, all with its name in them, and a log prints only what was
// not cached. So a name is never enough. A lockfile fits a run when it holds every package that the log
// shows. One that fits alone is the run's; of several, only what they agree on is known.
// A lockfile that was found by name alone must also agree with the other runs of the same job.
package lockmatch

import (
	"slices"

	"github.com/bits-and-blooms/bitset"

	"depgraph/internal/crate"
	"depgraph/internal/run"
)

// Lockfile is a stored lockfile.
type Lockfile struct {
	ID run.LockfileID
	*crate.Resolution
	Packages     []*run.Dependency // beside the nodes
	LacksCommits bool              // it was stored before git commits were
}

// reachedBy returns a subject's dependencies, without the workspace's own crates.
func (l Lockfile) reachedBy(subject crate.Package) []*run.Dependency {
	positions := l.Reach(l.Roots(subject))
	reached := make([]*run.Dependency, 0, len(positions))
	for _, i := range positions {
		if !l.Nodes[i].Member {
			reached = append(reached, l.Packages[i])
		}
	}
	return reached
}

// Match is what some lockfiles say of one run.
type Match struct {
	Own     run.LockfileID // 0 unless one fits alone, and is as the run built it
	Fitting int
	Locked  []*run.Dependency // what the subject reaches in all that fit
	// Completed stands for Own where that lacks git commits which the run's log shows. It is nil otherwise.
	Completed *crate.Resolution
}

// Candidates are the lockfiles that name one subject. They are indexed by package, so that
// matching a run takes about as long with a thousand of them as with one.
type Candidates struct {
	lockfiles []Lockfile
	reached   [][]*run.Dependency // by lockfile: the subject's dependencies
	holders   table               // the lockfiles that have a package at all
	reachers  table               // those in which the subject depends on it
	used      *bitset.BitSet      // those that have fitted a run

	lackCommits *bitset.BitSet
	olderCopies map[int]int
	fromGit     map[crate.Package]bool // the plain versions of their git dependencies
}

// NewCandidates indexes the lockfiles that may be a subject's.
func NewCandidates(subject crate.Package, lockfiles []Lockfile) *Candidates {
	size := 0
	if len(lockfiles) > 0 {
		size = len(lockfiles[0].Nodes)
	}
	c := &Candidates{
		lockfiles: lockfiles,
		holders:   newTable(len(lockfiles), size),
		reachers:  newTable(len(lockfiles), 0),
		used:      bitset.New(uint(len(lockfiles))),

		lackCommits: bitset.New(uint(len(lockfiles))),
		olderCopies: olderCopies(lockfiles),
		fromGit:     map[crate.Package]bool{},
	}
	for i, lockfile := range lockfiles {
		c.lackCommits.SetTo(uint(i), lockfile.LacksCommits)
		for _, node := range lockfile.Nodes {
			c.holders.add(node.Package(), i)
			if node.Package().Commit() != "" {
				c.fromGit[node.Package().Plain()] = true
			}
		}
		c.reached = append(c.reached, lockfile.reachedBy(subject))
		if len(lockfiles) == 1 {
			break // there is nothing to agree with
		}
		for _, p := range c.reached[i] {
			c.reachers.add(p.Package, i)
		}
	}
	return c
}

// Match finds the candidates that hold all that a run's log shows. With a timeline, which may
// be nil, it leaves out what the other runs of the same job put in doubt.
func (c *Candidates) Match(r *run.Run, timeline *Timeline) Match {
	fitting := c.fitting(r)
	first, found := fitting.NextSet(0)
	if !found {
		return Match{}
	}
	match := Match{Fitting: int(fitting.Count()), Locked: c.reached[first]}
	if match.Fitting > 1 {
		isDisputed := func(p *run.Dependency) bool { return !c.reachers.row(p.Package).IsSuperSet(fitting) }
		match.Locked = slices.DeleteFunc(slices.Clone(match.Locked), isDisputed)
	}
	commits := c.lockfiles[first].missingCommits(r)
	match.Locked = commits.fillIn(match.Locked)
	if timeline != nil {
		confirmed := c.confirm(r, match.Locked, fitting, timeline)
		if match.Fitting == 1 && len(confirmed) < len(match.Locked) {
			return Match{}
		}
		match.Locked = confirmed
	}
	if match.Fitting == 1 {
		match.Own = c.lockfiles[first].ID
		match.Completed = commits.complete(c.lockfiles[first].Resolution)
	}
	c.used.InPlaceUnion(fitting)
	return match
}

// fitting returns the candidates that a run's own log does not contradict.
func (c *Candidates) fitting(r *run.Run) *bitset.BitSet {
	fitting := bitset.New(uint(len(c.lockfiles))).SetAll()
	mayBeFromGit := func(p crate.Package) bool { return c.fromGit[p] }
	for _, p := range append(shown(r), tooNew(r, mayBeFromGit)...) {
		fitting.InPlaceIntersection(c.holding(p))
	}
	for newer, older := range c.olderCopies {
		if fitting.Test(uint(newer)) {
			fitting.Clear(uint(older))
		}
	}
	return fitting
}

// holding returns the candidates that have a package, or that may have it for all that is known of their commits.
func (c *Candidates) holding(p crate.Package) *bitset.BitSet {
	exact := c.holders.row(p)
	if p.Commit() == "" {
		return exact
	}
	return exact.Union(c.holders.row(p.Plain()).Intersection(c.lackCommits))
}

// Used returns the candidates that have fitted some run so far.
func (c *Candidates) Used() (ids []run.LockfileID) {
	for i := range c.used.EachSet() {
		ids = append(ids, c.lockfiles[i].ID)
	}
	return ids
}

// shown returns the packages that a run's lockfile must have held when the run ended.
func shown(r *run.Run) []crate.Package {
	packages := r.PackagesIn(run.PhaseDownloaded, run.PhaseCompiled, run.PhaseCached)
	for _, i := range r.Failure.Implicated {
		// What cargo could not resolve never got into the lockfile. For the other kind, see tooNew.
		isExact := i.Kind != run.Resolution && i.Kind != run.RustVersion
		if i.Package.Version != "" && !i.Package.IsRepository() && isExact {
			packages = append(packages, i.Package)
		}
	}
	for _, u := range r.Updates {
		packages = applyUpdate(packages, u)
	}
	return packages
}

// tooNew returns the packages that need a newer rustc. Cargo lists them without a commit, so a git
// dependency cannot be told from the registry's release, and those that may be one are left out.
func tooNew(r *run.Run, mayBeFromGit func(crate.Package) bool) []crate.Package {
	var packages []crate.Package
	for _, i := range r.Failure.Implicated {
		if i.Kind == run.RustVersion && i.Package.Version != "" && !mayBeFromGit(i.Package) {
			packages = append(packages, i.Package)
		}
	}
	return packages
}

func applyUpdate(packages []crate.Package, u run.Update) []crate.Package {
	old := crate.Package{Name: u.Crate, Version: u.From}
	packages = slices.DeleteFunc(packages, func(p crate.Package) bool { return p == old })
	updated := crate.Package{Name: u.Crate, Version: u.To}
	if u.To != "" && !slices.Contains(packages, updated) {
		packages = append(packages, updated)
	}
	return packages
}

// table gives each package a set of lockfiles. The sets lie in one array, since most projects have one lockfile.
type table struct {
	width int // of a set, in words
	rows  map[crate.Package]int
	words []uint64 // the first set is the empty one
}

const bitsPerWord = 64

func newTable(lockfiles, packages int) table {
	width := lockfiles/bitsPerWord + 1
	return table{
		width: width,
		rows:  make(map[crate.Package]int, packages),
		words: make([]uint64, width, (packages+1)*width),
	}
}

func (t *table) add(p crate.Package, lockfile int) {
	start := t.rows[p]
	if start == 0 {
		start = len(t.words)
		t.rows[p] = start
		t.words = append(t.words, make([]uint64, t.width)...)
	}
	t.words[start+lockfile/bitsPerWord] |= 1 << (lockfile % bitsPerWord)
}

func (t *table) row(p crate.Package) *bitset.BitSet {
	start := t.rows[p]
	return bitset.From(t.words[start : start+t.width])
}
