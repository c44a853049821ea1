package blame

import (
	"maps"
	"slices"

	"depgraph/internal/crate"
	"depgraph/internal/history"
	"depgraph/internal/run"
	"depgraph/query/answer"
)

// past is what the projects' histories show. Statistics know which versions go with failures,
// but only a history knows what came first.
type past struct {
	*corpus
	histories answer.Histories
	breaks    []*answer.Break
	breaksOf  map[runIndex][]*answer.Break
	flaky     map[runIndex]bool // a flaky test failed in it
}

// readHistories follows each project through time. The findings, if there are any yet, rank the bumps that tie.
func (c *corpus) readHistories(e Evidence, rebuilt proofs, findings []*finding) *past {
	options := history.Options{Branch: e.Branch, Needs: c.needs, Rebuilt: rebuilt.of}
	options.IsCulprit = func(p crate.Package, inTests bool) bool {
		return slices.ContainsFunc(findings, func(f *finding) bool {
			return f.Verdict == answer.Culprit && (f.stage == running) == inTests && slices.Contains(f.packages, c.ID(p))
		})
	}
	p := &past{
		corpus:    c,
		histories: history.Analyse(e.Dated, options),
		breaksOf:  map[runIndex][]*answer.Break{},
		flaky:     map[runIndex]bool{},
	}
	for i := range p.histories.Breaks {
		b := &p.histories.Breaks[i]
		p.breaks = append(p.breaks, b)
		for _, r := range c.indexesOf(b.Runs) {
			p.breaksOf[r] = append(p.breaksOf[r], b)
		}
	}
	for _, test := range p.histories.Flaky {
		for _, r := range c.indexesOf(test.Runs) {
			p.flaky[r] = true
		}
	}
	return p
}

func (c *corpus) needs(p crate.Package) []crate.Package {
	var needs []crate.Package
	for _, id := range c.Needs(c.ID(p)) {
		needs = append(needs, c.Packages[id])
	}
	return needs
}

func (c *corpus) indexesOf(runs []int64) []runIndex {
	var indexes []runIndex
	for _, id := range runs {
		if index, found := c.Find(run.ID(id)); found {
			indexes = append(indexes, index)
		}
	}
	return indexes
}

// failingIn returns the dependency that did not build in a break, or none.
func failingIn(b *answer.Break) crate.Package {
	if b.Failing == nil {
		return crate.Package{}
	}
	return crate.ParsePackage(*b.Failing)
}

// mayFailAlone reports whether the failing package of a proven break came with it, and so was never seen to build.
// Only the proof can then say that it is a victim.
func mayFailAlone(b *answer.Break) bool { return failsIn(b, b.Suspects) && b.Suspects[0].Proven }

// failsIn reports whether the dependency that did not build in a break is one of some suspects.
func failsIn(b *answer.Break, suspects []answer.Suspect) bool {
	return slices.ContainsFunc(suspects, func(s answer.Suspect) bool { return crate.SameName(s.Crate, failingIn(b).Name) })
}

// soleSuspect returns the one package that fits a break best, or noPackage.
func (p *past) soleSuspect(b *answer.Break) packageID {
	best := b.BestSuspects()
	if len(best) != 1 {
		return noPackage
	}
	return p.ID(crate.Package{Name: best[0].Crate, Version: best[0].To})
}

func (p *past) hasTies() bool {
	return slices.ContainsFunc(p.breaks, func(b *answer.Break) bool { return len(b.Suspects) > 1 && b.Suspects[1].Rank == 1 })
}

// addTo gives the findings the evidence of the histories, and adds one on each version that alone fits a break.
func (p *past) addTo(findings []*finding) []*finding {
	findings = slices.DeleteFunc(findings, p.contradicts)
	findings = slices.DeleteFunc(findings, p.isToolchainsDoing)
	for _, f := range findings {
		f.triggers = slices.DeleteFunc(f.triggers, p.isToolchainsDoing)
	}
	bySuspect := map[packageID][]*answer.Break{}
	for _, b := range p.breaks {
		if id := p.soleSuspect(b); id != noPackage {
			bySuspect[id] = append(bySuspect[id], b)
		}
	}
	onSuspect := map[packageID]*finding{}
	for _, id := range slices.SortedFunc(maps.Keys(bySuspect), p.comparePackages) {
		at := slices.IndexFunc(findings, func(f *finding) bool { return p.isAbout(f, id) })
		if at < 0 {
			at = len(findings)
			findings = append(findings, p.newArrivalFinding(id, bySuspect[id][0]))
		}
		onSuspect[id] = findings[at]
		p.addBreaks(findings[at], id, bySuspect[id])
	}
	for _, f := range findings {
		if f.Basis == answer.FailsToBuild {
			p.explainFailureToBuild(f, onSuspect)
		}
	}
	return findings
}

// contradicts weighs a finding that rests on statistics against the histories, and reports whether none supports it.
// Projects that update every night all take a release at once, so whatever came out in a bad week goes with failure.
func (p *past) contradicts(f *finding) bool {
	if f.Basis != answer.Statistics {
		return false
	}
	fitsBest := func(b *answer.Break) bool {
		return slices.ContainsFunc(b.BestSuspects(), func(s answer.Suspect) bool {
			id := p.ID(crate.Package{Name: s.Crate, Version: s.To})
			return slices.Contains(f.packages, id) || slices.Contains(f.partners, id)
		})
	}
	// Where a commit and some bumps came together, it is not known which broke it. But it was one of those.
	hasKnownCause := func(b *answer.Break) bool { return b.Changed != answer.UnknownChange || len(b.Suspects) > 0 }
	anyAgrees := false
	var undisputed []runIndex
	for _, r := range f.runs {
		agrees := slices.ContainsFunc(p.breaksOf[r], fitsBest)
		anyAgrees = anyAgrees || agrees
		if agrees || !slices.ContainsFunc(p.breaksOf[r], hasKnownCause) && !p.flaky[r] {
			undisputed = append(undisputed, r)
		}
	}
	// A project whose failures all have another cause is no evidence, however few its runs.
	losesProjects := p.countProjects(undisputed) < min(f.projects, p.limits.minProjects)
	f.historyDisagrees = 2*len(undisputed) <= len(f.runs) || losesProjects
	return f.historyDisagrees && !anyAgrees
}

// isToolchainsDoing reports whether a trigger rests only on counts, of runs that all broke with a new toolchain.
func (p *past) isToolchainsDoing(f *finding) bool {
	byToolchain := func(b *answer.Break) bool { return b.Changed == answer.ToolchainChange }
	return f.Basis == answer.BreaksAnother &&
		!slices.ContainsFunc(f.runs, func(r runIndex) bool { return !slices.ContainsFunc(p.breaksOf[r], byToolchain) })
}

// isAbout reports whether a finding already ties a package to one of the breaks that it alone fits.
func (p *past) isAbout(f *finding, id packageID) bool {
	if f.crate != p.crateOf[id] || len(f.packages) > 0 && !slices.Contains(f.packages, id) {
		return false
	}
	return slices.ContainsFunc(f.runs, func(r runIndex) bool {
		return slices.ContainsFunc(p.breaksOf[r], func(b *answer.Break) bool { return p.soleSuspect(b) == id })
	})
}

func (p *past) newArrivalFinding(id packageID, first *answer.Break) *finding {
	failure := p.Failure(p.indexesOf(first.Runs[:1])[0])
	f := newFinding(answer.History, p.crateOf[id], stageOf(failure.Step, failure.Kind))
	if first.Failing != nil {
		f.stage = buildingDependencies
	}
	return f
}

// addBreaks adds to a finding the breaks that one of its versions alone fits.
func (p *past) addBreaks(f *finding, id packageID, breaks []*answer.Break) {
	var alike []runIndex
	for _, b := range breaks {
		runs := p.indexesOf(b.Runs)
		f.runs = append(f.runs, runs...)
		if len(b.Suspects[0].AlsoBroke) > 0 {
			alike = append(alike, runs...)
		}
		if victim := p.ID(failingIn(b)); victim != noPackage && p.crateOf[victim] != f.crate && !mayFailAlone(b) {
			f.Victims = append(f.Victims, p.crates[p.crateOf[victim]].name)
			f.partners = sortedSet(append(f.partners, victim))
			f.arrivedAlone = true
		}
	}
	f.packages = sortedSet(append(f.packages, id))
	f.brokeProjects = max(f.brokeProjects, p.countProjects(alike))
}

// explainFailureToBuild notes what changed when a package that had been building stopped.
func (p *past) explainFailureToBuild(f *finding, onSuspect map[packageID]*finding) {
	var triggers []*finding
	var suspects []string
	for _, b := range p.breaks {
		if p.crateOf[p.ID(failingIn(b))] != f.crate || b.Good == nil || !p.hasRun(f, run.ID(b.Bad.ID)) {
			continue
		}
		best := b.BestSuspects()
		if failsIn(b, best) || mayFailAlone(b) {
			return
		}
		if b.Changed == answer.ToolchainChange {
			f.MayBeVictim = false
			if f.doubt == answer.BuildsForOthers && len(f.triggers) == 0 {
				f.doubt = ""
			}
			f.BreaksOn = append(f.BreaksOn, *b.Bad.Rustc)
			f.WorksOn = append(f.WorksOn, *b.Good.Rustc)
		}
		if trigger := onSuspect[p.soleSuspect(b)]; trigger != nil {
			triggers = append(triggers, trigger)
		}
		for _, s := range best {
			suspects = append(suspects, s.Crate)
		}
	}
	f.triggers = append(f.triggers, triggers...)
	f.Suspects = sortedSet(suspects)
}

func (c *corpus) hasRun(f *finding, id run.ID) bool {
	r, found := c.Find(id)
	return found && slices.Contains(f.runs, r)
}
