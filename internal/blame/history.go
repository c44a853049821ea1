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
	projects []*history.Project
	breaks   []*history.Break
	breaksOf map[runIndex][]*history.Break
	flaky    map[runIndex]bool // a flaky test failed in it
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
		corpus:   c,
		projects: history.Analyse(e.Dated, options),
		breaksOf: map[runIndex][]*history.Break{},
		flaky:    map[runIndex]bool{},
	}
	for _, project := range p.projects {
		p.breaks = append(p.breaks, project.Breaks...)
		for _, b := range project.Breaks {
			for _, r := range c.indexesOf(b.Failures) {
				p.breaksOf[r] = append(p.breaksOf[r], b)
			}
		}
		for _, test := range project.Flaky {
			for _, r := range c.indexesOf(test.Failures) {
				p.flaky[r] = true
			}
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

func (c *corpus) indexesOf(runs []*run.Run) []runIndex {
	var indexes []runIndex
	for _, r := range runs {
		if index, found := c.Find(r.ID); found {
			indexes = append(indexes, index)
		}
	}
	return indexes
}

// bestSuspects returns the bumps that fit a break best, if a dependency is what changed.
func bestSuspects(b *history.Break) []history.Suspect {
	if b.Changed != history.Dependency {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(b.Suspects), func(s history.Suspect) bool { return s.Rank > 1 || s.RuledOut })
}

// soleSuspect returns the one package that fits a break best, or noPackage.
func (p *past) soleSuspect(b *history.Break) packageID {
	best := bestSuspects(b)
	if len(best) != 1 {
		return noPackage
	}
	return p.ID(crate.Package{Name: best[0].Crate, Version: best[0].To})
}

func (p *past) hasTies() bool {
	return slices.ContainsFunc(p.breaks, func(b *history.Break) bool { return len(b.Suspects) > 1 && b.Suspects[1].Rank == 1 })
}

// addTo gives the findings the evidence of the histories, and adds one on each version that alone fits a break.
func (p *past) addTo(findings []*finding) []*finding {
	findings = slices.DeleteFunc(findings, p.contradicts)
	bySuspect := map[packageID][]*history.Break{}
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
	fitsBest := func(b *history.Break) bool {
		return slices.ContainsFunc(bestSuspects(b), func(s history.Suspect) bool {
			id := p.ID(crate.Package{Name: s.Crate, Version: s.To})
			return slices.Contains(f.packages, id) || slices.Contains(f.partners, id)
		})
	}
	hasKnownCause := func(b *history.Break) bool { return b.Changed != history.Unknown }
	agree, disagree := 0, 0
	for _, r := range f.runs {
		switch {
		case slices.ContainsFunc(p.breaksOf[r], fitsBest):
			agree++
		case slices.ContainsFunc(p.breaksOf[r], hasKnownCause), p.flaky[r]:
			disagree++
		}
	}
	f.historyDisagrees = 2*disagree >= len(f.runs)
	return f.historyDisagrees && agree == 0
}

// isAbout reports whether a finding already ties a package to one of the breaks that it alone fits.
func (p *past) isAbout(f *finding, id packageID) bool {
	if f.crate != p.crateOf[id] || len(f.packages) > 0 && !slices.Contains(f.packages, id) {
		return false
	}
	return slices.ContainsFunc(f.runs, func(r runIndex) bool {
		return slices.ContainsFunc(p.breaksOf[r], func(b *history.Break) bool { return p.soleSuspect(b) == id })
	})
}

func (p *past) newArrivalFinding(id packageID, first *history.Break) *finding {
	failure := first.FirstBad().Failure
	f := newFinding(answer.History, p.crateOf[id], stageOf(failure.Step, failure.Kind))
	if first.Failing.Name != "" {
		f.stage = buildingDependencies
	}
	return f
}

// addBreaks adds to a finding the breaks that one of its versions alone fits.
func (p *past) addBreaks(f *finding, id packageID, breaks []*history.Break) {
	var alike []runIndex
	for _, b := range breaks {
		runs := p.indexesOf(b.Failures)
		f.runs = append(f.runs, runs...)
		if len(b.Suspects[0].AlsoBroke) > 0 {
			alike = append(alike, runs...)
		}
		if victim := p.ID(b.Failing); victim != noPackage && p.crateOf[victim] != f.crate {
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
		if p.crateOf[p.ID(b.Failing)] != f.crate || b.Compared == nil || !p.hasRun(f, b.Compared.ID) {
			continue
		}
		best := bestSuspects(b)
		if slices.ContainsFunc(best, func(s history.Suspect) bool { return crate.SameName(s.Crate, b.Failing.Name) }) {
			return
		}
		if b.Changed == history.Toolchain {
			f.MayBeVictim = false
			f.BreaksOn = append(f.BreaksOn, b.Compared.Rustc)
			f.WorksOn = append(f.WorksOn, b.LastGood.Rustc)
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
