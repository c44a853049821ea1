package history

import (
	"depgraph/internal/crate"
	"depgraph/internal/run"
)

// shown is a set of the ways in which a run showed a package.
type shown uint8

const (
	downloaded shown = 1 << iota
	compiled
	updated // by `cargo update`
	listed  // in the lockfile, as `Fresh`, or in the error
)

// sheet is what one run itself shows of its packages. Its memory is reused from round to round.
type sheet struct {
	*build
	slots    []slot    // those that it shows
	releases []release // by slot
	ways     []shown   // by slot
}

func (s *sheet) read(b *build, numbers *slots) {
	for _, at := range s.slots {
		s.releases[at] = 0
		s.ways[at] = 0
	}
	s.build = b
	s.slots = s.slots[:0]

	// From the least sure to the most, since the later wins: a job may download
	// one version, then run `cargo update`, and compile another.
	s.addPhase(numbers, run.PhaseLocked, listed)
	if b.failedInTool() {
		return
	}
	s.addPhase(numbers, run.PhaseDownloaded, downloaded)
	s.addUpdates(numbers)
	for _, implicated := range b.Failure.Implicated {
		if crate.IsVersion(implicated.Package.Plain().Version) {
			s.add(numbers, numbers.number(implicated.Package), listed)
		}
	}
	s.addPhase(numbers, run.PhaseCached, listed)
	s.addPhase(numbers, run.PhaseCompiled, compiled)
}

func (s *sheet) addPhase(numbers *slots, phase run.Phase, way shown) {
	for _, dependency := range s.Packages[phase] {
		s.add(numbers, numbers.numberDependency(dependency), way)
	}
}

func (s *sheet) add(numbers *slots, r release, way shown) {
	at := numbers.of(r)
	for int(at) >= len(s.releases) {
		s.releases = append(s.releases, 0)
		s.ways = append(s.ways, 0)
	}
	if s.releases[at] == 0 {
		s.slots = append(s.slots, at)
	}
	s.releases[at] = r
	s.ways[at] |= way
}

func (s *sheet) way(at slot) shown {
	if int(at) >= len(s.ways) {
		return 0
	}
	return s.ways[at]
}

func (s *sheet) addUpdates(numbers *slots) {
	for _, update := range s.Updates {
		way := updated
		if update.From == "" {
			way = listed // without a lockfile, cargo says `Adding` of any package that has a newer version
		}
		if update.To != "" {
			s.add(numbers, numbers.number(crate.Package{Name: update.Crate, Version: update.To}), way)
		}
	}
}

// builtDependencies reports whether the run got through the building of its dependencies.
func (b *build) builtDependencies() bool {
	return b.Outcome == run.Pass || b.Progress >= run.Compiled && !b.failedInTool()
}

// printedEverything reports whether the log names every package that the job uses.
func (b *build) printedEverything() bool {
	verbose := len(b.Packages[run.PhaseCached]) > 0
	return b.builtDependencies() && (verbose || b.Cache == run.CacheMiss)
}

// conclusive returns the ways in which the run would have shown any package that was not in its cache.
func (b *build) conclusive() shown {
	switch {
	case b.failedInTool():
		return 0
	case b.builtDependencies():
		return downloaded | compiled
	case len(b.Packages[run.PhaseCompiled]) > 0: // cargo downloads everything before it compiles anything
		return downloaded
	}
	return 0
}
