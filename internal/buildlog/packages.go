package buildlog

import (
	"slices"

	"github.com/zeebo/xxh3"

	"depgraph/internal/buildlog/match"
	"depgraph/internal/crate"
	"depgraph/internal/run"
)

// printedPhases counts the phases that a log can show.
const printedPhases = run.PhaseCached + 1

// byPhase holds dependencies in the order in which they were first printed.
type byPhase [printedPhases][]*run.Dependency

// packageList holds the dependencies that the current log has printed, and interns those of every log.
// Nearly every line is looked up in it, so it is an open table keyed by a 64-bit hash alone, in
// which a sighting touches one line of the processor's cache.
type packageList struct {
	seen  byPhase
	slots []slot // a power of two of them, at most half in use
	used  int
	log   uint32 // counts the logs
}

type slot struct {
	hash       uint64
	dependency *run.Dependency
	lastLog    uint32 // in which it was seen
	phases     uint8  // there, a bit for each
}

func newPackageList() packageList {
	const firstSize = 1024
	return packageList{slots: make([]slot, firstSize)}
}

// forget begins a new log.
func (l *packageList) forget() {
	l.log++
	for phase := range l.seen {
		l.seen[phase] = l.seen[phase][:0]
	}
}

func (l *packageList) find(hash uint64) *slot {
	mask := uint64(len(l.slots) - 1)
	for i := hash; ; i++ {
		s := &l.slots[i&mask]
		if s.hash == hash || s.dependency == nil {
			return s
		}
	}
}

// known returns the slot of cargo's `NAME vVERSION`, or nil for a package not seen before and for other text.
func (l *packageList) known(text string) *slot {
	s := l.find(xxh3.HashString(text))
	if s.dependency == nil {
		return nil
	}
	return s
}

// intern returns a package's slot, which is valid until the next call.
func (l *packageList) intern(p crate.Package) *slot {
	if 2*l.used >= len(l.slots) {
		l.grow()
	}
	hash := xxh3.HashString(p.Name + " v" + p.Version)
	s := l.find(hash)
	if s.dependency == nil {
		*s = slot{hash: hash, dependency: &run.Dependency{Package: clonePackage(p)}}
		l.used++
	}
	return s
}

func (l *packageList) grow() {
	old := l.slots
	l.slots = make([]slot, 2*len(old))
	clear(l.slots) // a fresh page that is read before it is written faults twice, which added 1% to an ingest
	for _, s := range old {
		if s.dependency != nil {
			*l.find(s.hash) = s
		}
	}
}

// add notes that the log printed a package in a phase.
func (l *packageList) add(s *slot, phase run.Phase) {
	if s.lastLog != l.log {
		s.lastLog = l.log
		s.phases = 0
	}
	if s.phases&(1<<phase) == 0 {
		s.phases |= 1 << phase
		l.seen[phase] = append(l.seen[phase], s.dependency)
	}
}

// batchSize is the most that addAll takes.
const batchSize = 32

// addAll adds packages written as cargo's `NAME vVERSION`, and passes over any other text.
func (l *packageList) addAll(texts []string, phase run.Phase) {
	var hashes, filed [batchSize]uint64
	for i, text := range texts {
		hashes[i] = xxh3.HashString(text)
	}
	mask := uint64(len(l.slots) - 1)
	for i := range texts { // nothing here waits for an earlier slot
		filed[i] = l.slots[hashes[i]&mask].hash
	}
	for i, text := range texts {
		s := &l.slots[hashes[i]&mask]
		if filed[i] != hashes[i] || s.hash != hashes[i] { // the table may have grown meanwhile
			s = l.find(hashes[i])
		}
		if s.dependency == nil {
			found, ok := match.Form(text, "{name} v{version}$")
			if !ok {
				continue
			}
			s = l.intern(found.Package)
		}
		l.add(s, phase)
	}
}

// takeFrom removes and returns the packages of a phase from one position on. The log may print them again.
func (l *packageList) takeFrom(phase run.Phase, from int) []*run.Dependency {
	taken := slices.Clone(l.seen[phase][from:])
	l.seen[phase] = l.seen[phase][:from]
	for _, dependency := range taken {
		l.intern(dependency.Package).phases &^= 1 << phase
	}
	return taken
}

// copyTo gives a run its packages, in one allocation.
func (l *packageList) copyTo(r *run.Run) {
	total := 0
	for _, seen := range l.seen {
		total += len(seen)
	}
	all := make([]*run.Dependency, total)
	for phase, seen := range l.seen {
		n := copy(all, seen)
		if n > 0 {
			r.Packages[phase] = all[:n:n]
			all = all[n:]
		}
	}
	correctGitUpdates(r.Updates, l.seen[run.PhaseCompiled])
}

// correctGitUpdates gives each move to a commit the version that was then compiled. Cargo's own line leaves it out.
func correctGitUpdates(updates []run.Update, compiled []*run.Dependency) {
	for i, update := range updates {
		_, commit := crate.SplitCommit(update.To)
		if commit == "" {
			continue
		}
		for _, p := range compiled {
			if p.Name == update.Crate && p.Commit() == commit {
				updates[i].To = p.Version
			}
		}
	}
}
