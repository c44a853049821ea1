package history

import (
	"slices"

	"github.com/bits-and-blooms/bitset"

	"depgraph/internal/crate"
	"depgraph/internal/run"
)

// A log prints only the packages that were not in its cache. So a run's versions
// are worked out in four layers, each over the one before:
//
//  1. the versions of the job's previous run;
//  2. the cache's, for a package that the failing runs before it printed and it did not;
//  3. what its siblings showed;
//  4. what it showed itself.

// ledger is what is known of a job's packages, as its runs are read in order.
type ledger struct {
	// saved is the versions of the last passing run. CI saves its cache only then.
	saved versions
	// unsaved holds what the runs since then have printed, and how.
	unsaved map[slot]shown
	// symptoms holds how those runs failed.
	symptoms map[symptom]bool
	// revealed holds the packages that came into view without being new, such as
	// those that a cold run printed after weeks of a warm cache.
	revealed map[slot]revelation

	// lastPass has an entry for each release that a failing run showed: the index of the last later run to pass with it.
	lastPass map[release]int

	uses           bitset.BitSet // every slot that one of its runs shows
	compiles       bitset.BitSet // those that one of its runs compiles
	builtAll       bool          // one of its runs compiled everything that it needs
	listsAll       bool          // one of its runs shows all of its packages, so it uses no others
	downloads      bool          // its logs have `Downloaded` lines, which vendored sources do not give
	seenWhole      bool          // one of the runs read so far showed all of its packages
	contradictions map[*job]int  // the sum of its contradictions with each other job
}

// revelation is the first sight of a package that the job probably had all along.
type revelation struct {
	release release
	index   int // of the run that showed it
}

// workOutVersions gives every build its versions.
func (p *project) workOutVersions(packages *catalog) {
	p.slots = &slots{catalog: packages, byLine: map[crate.Package]slot{}}
	for _, j := range p.jobs {
		j.ledger = ledger{
			unsaved:        map[slot]shown{},
			symptoms:       map[symptom]bool{},
			lastPass:       map[release]int{},
			revealed:       map[slot]revelation{},
			contradictions: map[*job]int{},
		}
	}
	p.eachRound(survey)
	p.scratch = make(versions, len(p.slots.byLine))
	p.eachRound(func(sheets []sheet) {
		for i := range sheets {
			p.settle(&sheets[i], sheets)
		}
	})
}

func (p *project) eachRound(visit func([]sheet)) {
	sheets := make([]sheet, len(p.jobs))
	for _, r := range p.rounds {
		for i, b := range r.builds {
			sheets[i].read(b, p.slots)
		}
		visit(sheets[:len(r.builds)])
	}
}

// survey learns which packages each job uses, and which jobs resolve the same
// versions. A job for minimal versions or an old rustc is no witness for the others.
func survey(sheets []sheet) {
	for i := range sheets {
		own := &sheets[i]
		l := &own.job.ledger
		l.listsAll = l.listsAll || own.HasWholeLockfile() || own.printedEverything()
		l.builtAll = l.builtAll || own.Cache == run.CacheMiss && own.builtDependencies()
		l.downloads = l.downloads || len(own.Packages[run.PhaseDownloaded]) > 0
		for _, at := range own.slots {
			l.uses.Set(uint(at))
			if own.ways[at]&compiled != 0 {
				l.compiles.Set(uint(at))
			}
			l.noteOutcome(own.releases[at], own.build)
		}
		for k := range sheets[:i] {
			vote := contradiction(own, &sheets[k])
			l.contradictions[sheets[k].job] += vote
			sheets[k].job.ledger.contradictions[own.job] += vote
		}
	}
}

func (l *ledger) noteOutcome(shown release, b *build) {
	_, hasFailed := l.lastPass[shown]
	switch {
	case hasFailed && b.Outcome == run.Pass:
		l.lastPass[shown] = b.index
	case !hasFailed && b.Outcome.Failed():
		l.lastPass[shown] = 0
	}
}

// contradiction is positive for two runs that show different versions of a crate, -1 for
// two that agree on all that both show, and 0 for two that show nothing in common.
func contradiction(a, b *sheet) int {
	// Warm runs have little in common to differ in, so one difference outweighs many
	// agreements. Not all of them, since a release can come between two siblings.
	const disagreement, agreement = 10, -1
	vote := 0
	for _, at := range a.slots {
		if b.way(at) == 0 {
			continue
		}
		if a.releases[at] != b.releases[at] {
			return disagreement
		}
		vote = agreement
	}
	return vote
}

// settle works out the versions of one run of a round.
func (p *project) settle(own *sheet, round []sheet) {
	l := &own.job.ledger
	var before versions
	if own.previous() != nil {
		before = own.previous().versions
	}
	now := p.scratch
	clear(now)
	witnesses := []*sheet{own}
	if !own.HasWholeLockfile() {
		copy(now, before)
		l.restoreCache(own, now)
		witnesses = l.borrow(own, round, now)
	}
	for _, at := range own.slots {
		now[at] = own.releases[at]
	}
	p.applyRemovals(own, now)

	for at, r := range now {
		if r == 0 || before.at(slot(at)) != 0 {
			continue
		}
		if left, ok := p.lineLeftFor(r, own, before); ok {
			now[left] = 0
			continue
		}
		fromGit := p.slots.packages[r].Commit() != ""
		if !l.isNew(slot(at), fromGit, own.build, witnesses) {
			l.reveal(slot(at), revelation{release: r, index: own.index})
		}
	}
	own.versions = before // most runs have the versions of the run before, and share its memory
	if !slices.Equal(now, before) {
		own.versions = slices.Clone(now)
	}
	l.record(own)
}

// restoreCache finds the packages that went back to the cached version, by a pin
// or a yank: the failing runs had to print them, and this run did not.
func (l *ledger) restoreCache(own *sheet, now versions) {
	if own.Cache != run.CacheHit {
		return
	}
	for at, way := range l.unsaved {
		if own.way(at) != 0 || way&own.conclusive() == 0 {
			continue
		}
		delete(l.unsaved, at)
		passesLater := l.lastPass[now[at]] > own.index // so more likely the failing run saved the cache
		if !l.repeatsFailure(own.build) && !passesLater {
			now[at] = l.saved.at(at)
		}
	}
}

// repeatsFailure reports whether a run fails as one did since the last pass. If
// it prints less, then the cache was saved after all, and nothing went back.
func (l *ledger) repeatsFailure(b *build) bool {
	return slices.ContainsFunc(b.symptoms, func(s symptom) bool { return l.symptoms[s] })
}

// borrow takes what a run's siblings showed, and returns those that it believed, with the run itself.
func (l *ledger) borrow(own *sheet, round []sheet, now versions) []*sheet {
	witnesses := []*sheet{own}
	for i := range round {
		sibling := &round[i]
		if sibling == own || l.contradictions[sibling.job] > 0 || contradiction(own, sibling) > 0 {
			continue
		}
		witnesses = append(witnesses, sibling)
		for _, at := range sibling.slots {
			if !l.listsAll || l.uses.Test(uint(at)) {
				now[at] = sibling.releases[at]
			}
		}
	}
	return witnesses
}

// applyRemovals empties the slots that cargo said it left, and those that a cold build did not need.
func (p *project) applyRemovals(own *sheet, now versions) {
	for _, update := range own.Updates {
		at, known := p.slots.byLine[lineOf(crate.Package{Name: update.Crate, Version: update.From})]
		if known && own.way(at) == 0 {
			now[at] = 0
		}
	}
	if own.Outcome != run.Pass || !own.printedEverything() {
		return
	}
	for at := range now {
		if own.way(slot(at)) == 0 {
			now[at] = 0
		}
	}
}

// lineLeftFor returns the slot of the version that a release has replaced, as after a raised requirement: the run
// compiled the crate on a new line of versions, and not on the one that it had. Where the log shows a warm cache,
// that may as well hold the other line.
func (p *project) lineLeftFor(arrived release, own *sheet, before versions) (slot, bool) {
	if own.Cache == run.CacheHit || own.way(p.slots.of(arrived))&compiled == 0 {
		return 0, false
	}
	name := p.slots.packages[arrived].Name
	for at, had := range before {
		if had != 0 && own.way(slot(at)) == 0 && p.slots.packages[had].Name == name {
			return slot(at), own.builtDependencies() || own.Failure.Cause == run.InSubject
		}
	}
	return 0, false
}

// isNew reports whether a package that a job's runs have not shown before arrived in this one.
func (l *ledger) isNew(at slot, fromGit bool, b *build, witnesses []*sheet) bool {
	if b.previous() == nil {
		return false
	}
	if b.previous().HasWholeLockfile() {
		return true
	}
	return slices.ContainsFunc(witnesses, func(w *sheet) bool {
		way := w.way(at)
		switch {
		case way&updated != 0:
			return true
		case way&(downloaded|compiled) == 0:
			return false
		case l.seenWhole:
			return true
		case w.looksCold():
			return false
		}
		// A cached package is compiled again when one below it changes, but it is not downloaded again.
		// Cargo announces no download of a git dependency, so nothing shows that one did not move.
		return way&downloaded != 0 || !w.job.ledger.downloads || fromGit
	})
}

// looksCold reports whether a run started with an empty cache, and so printed old packages with the new.
func (s *sheet) looksCold() bool {
	const fewest = 20 // any night can bring this many
	if s.previous() == nil || s.Cache == run.CacheMiss {
		return true
	}
	if s.Cache == run.CacheHit {
		return false
	}
	unseen := 0
	for _, at := range s.slots {
		if s.previous().versions.at(at) == 0 {
			unseen++
		}
	}
	return unseen > max(fewest, len(s.slots)/2)
}

func (l *ledger) reveal(at slot, r revelation) {
	_, known := l.revealed[at]
	if !known {
		l.revealed[at] = r
	}
}

// record notes what a run leaves for the next.
func (l *ledger) record(own *sheet) {
	l.seenWhole = l.seenWhole || own.HasWholeLockfile() || own.printedEverything()
	if own.Outcome == run.Pass {
		l.saved = own.versions
		clear(l.unsaved)
		clear(l.symptoms)
		return
	}
	for _, s := range own.symptoms {
		l.symptoms[s] = true
	}
	for _, at := range own.slots {
		if own.versions.at(at) != l.saved.at(at) {
			l.unsaved[at] |= own.ways[at] & (downloaded | compiled)
		}
	}
}

// assumed returns the run's release in a slot. For one that no log had shown yet, it is the release revealed later.
func (b *build) assumed(at slot) release {
	known := b.versions.at(at)
	later := b.job.ledger.revealed[at]
	if known == 0 && later.index > b.index {
		return later.release
	}
	return known
}
