package query

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"depgraph/internal/crate"
	"depgraph/internal/run"
	"depgraph/internal/store"
	"depgraph/query/answer"
)

// changeOrder is the order in which changes are listed.
var changeOrder = []answer.VersionChange{answer.VersionChanged, answer.CrateAdded, answer.CrateDropped, answer.OnlyPrintedInB, answer.OnlyPrintedInA}

func (d *DiffResult) compareStoredRuns(ctx context.Context, db *store.DB, filter store.Filter) error {
	a, err := db.FindRun(ctx, filter, d.A, store.WithPackages)
	if err != nil {
		return err
	}
	b, err := db.FindRun(ctx, filter, d.B, store.WithPackages)
	if err != nil {
		return err
	}
	known, err := analyse(ctx, db, filter)
	if err != nil {
		return err
	}
	d.compareRuns(a, b, known.Findings)
	return nil
}

func (d *DiffResult) compareRuns(a, b *run.Run, findings []Finding) {
	d.Kind = "runs"
	d.Runs = []Run{newRun(a), newRun(b)}
	d.Settings = settingChanges(a, b)
	d.comparePackages(a, b, findings)
}

func (d *DiffResult) comparePackages(a, b *run.Run, findings []Finding) {
	before, after := newVersionList(a), newVersionList(b)
	before.learnFrom(b.Updates, &after)
	suspects := suspectPackages(a, b, findings)
	leads := slices.Concat(a.Failure.Leads, b.Failure.Leads)
	isLead := map[string]bool{}
	names := maps.Clone(before.versions)
	maps.Copy(names, after.versions)
	for _, name := range slices.Sorted(maps.Keys(names)) {
		c := answer.PackageChange{
			Crate: name,
			From:  without(before.versions[name], after.versions[name]),
			To:    without(after.versions[name], before.versions[name]),
		}
		c.Change = changeOf(c, before.knowsAllOf(name), after.knowsAllOf(name))
		isLead[name] = mentionsChange(leads, c)
		c.Suspect = isLead[name] || mentionsChange(suspects, c)
		if onlyCommitIsUnknown(c, a, b) {
			d.addCaveat(answer.Caveat{Kind: answer.UnknownCommit, About: name})
		} else if c.Change != "" {
			d.Packages = append(d.Packages, c)
		}
	}
	slices.SortFunc(d.Packages, func(a, b answer.PackageChange) int {
		return cmp.Or(
			answer.TrueFirst(isLead[a.Crate], isLead[b.Crate]),
			answer.TrueFirst(a.Suspect, b.Suspect),
			slices.Index(changeOrder, a.Change)-slices.Index(changeOrder, b.Change),
			cmp.Compare(a.Crate, b.Crate),
		)
	})
	d.noteGaps(a, b)
}

// mentionsChange reports whether any of some packages is a version that came or went.
func mentionsChange(packages []crate.Package, c answer.PackageChange) bool {
	return slices.ContainsFunc(slices.Concat(c.From, c.To), func(version string) bool {
		changed := crate.Package{Name: c.Crate, Version: version}
		return slices.ContainsFunc(packages, func(p crate.Package) bool { return run.Mentions(p, changed) })
	})
}

// onlyCommitIsUnknown reports whether two runs have one version of a git dependency, and one lacks its commit, as
// runs from a database of format 2 do. A real move between git and a registry takes a change to the project.
func onlyCommitIsUnknown(c answer.PackageChange, a, b *run.Run) bool {
	sameCode := a.Commit != "" && a.Commit == b.Commit
	return sameCode && len(c.From) == 1 && len(c.To) == 1 && crate.DifferOnlyInHavingCommit(c.From[0], c.To[0])
}

func settingChanges(a, b *run.Run) []answer.SettingChange {
	all := []answer.SettingChange{
		{What: "commit", From: a.Commit, To: b.Commit},
		{What: "rustc", From: a.Rustc, To: b.Rustc},
		{What: "runner", From: a.Runner, To: b.Runner},
	}
	return slices.DeleteFunc(all, func(c answer.SettingChange) bool { return c.From == "" || c.To == "" || c.From == c.To })
}

func suspectPackages(a, b *run.Run, findings []Finding) []crate.Package {
	var suspects []crate.Package
	for _, implicated := range slices.Concat(a.Failure.Implicated, b.Failure.Implicated) {
		suspects = append(suspects, implicated.Package)
	}
	for _, f := range findings {
		if f.Is(answer.Refuted) {
			continue
		}
		for _, version := range f.Versions {
			suspects = append(suspects, crate.Package{Name: f.Crate, Version: version})
		}
	}
	return suspects
}

// noteGaps says why the comparison may be incomplete.
func (d *DiffResult) noteGaps(a, b *run.Run) {
	for i, r := range []*run.Run{a, b} {
		if r.FittingLockfiles > 1 {
			d.addCaveat(answer.Caveat{Kind: answer.SeveralLockfiles, About: string(rune('A' + i)), Count: r.FittingLockfiles})
		}
	}
	if !isComplete(a) || !isComplete(b) {
		d.addCaveat(answer.Caveat{Kind: answer.CacheHides})
	}
}

func changeOf(c answer.PackageChange, knownInA, knownInB bool) answer.VersionChange {
	switch {
	case len(c.From) > 0 && len(c.To) > 0:
		return answer.VersionChanged
	case len(c.To) > 0 && knownInA:
		return answer.CrateAdded
	case len(c.To) > 0:
		return answer.OnlyPrintedInB
	case len(c.From) > 0 && knownInB:
		return answer.CrateDropped
	case len(c.From) > 0:
		return answer.OnlyPrintedInA
	}
	return ""
}

// isComplete holds for a run with a lockfile of its own, and for one that
// built to the end with -v, which prints the cached packages too.
func isComplete(r *run.Run) bool {
	return r.HasWholeLockfile() || len(r.Packages[run.PhaseCached]) > 0 && r.Progress >= run.Compiled
}

// versionList is the versions that a run is known to have had.
type versionList struct {
	versions map[string][]string // by crate
	complete bool
	settled  map[string]bool // crates of which cargo said that they were added or removed
}

func newVersionList(r *run.Run) versionList {
	list := versionList{versions: map[string][]string{}, complete: isComplete(r), settled: map[string]bool{}}
	for _, p := range r.PackagesIn(run.PhaseCompiled, run.PhaseCached, run.PhaseLocked, run.PhaseInferred) {
		list.add(p.Name, p.Version)
	}
	if r.Failure.Kind != run.Resolution && r.Failure.Tool.Name == "" { // an error may be all that shows a package
		for _, implicated := range r.Failure.Implicated {
			if crate.IsVersion(implicated.Package.Version) && len(list.versions[implicated.Package.Name]) == 0 {
				list.add(implicated.Package.Name, implicated.Package.Version)
			}
		}
	}
	for _, update := range r.Updates {
		// One log may hold a build, an update and another build. It is the last that counts.
		list.versions[update.Crate] = without(list.versions[update.Crate], []string{update.From})
		list.add(update.Crate, update.To)
	}
	return list
}

func (l *versionList) add(name, version string) {
	if version != "" && !slices.Contains(l.versions[name], version) {
		l.versions[name] = append(l.versions[name], version)
	}
}

func (l *versionList) knowsAllOf(name string) bool { return l.complete || l.settled[name] }

// learnFrom fills in an earlier run from the updates of a later one, which name the versions that it left.
// What the earlier run showed itself stands, since the later may have begun from an older lockfile.
func (l *versionList) learnFrom(updates []run.Update, later *versionList) {
	// Without a lockfile to update, cargo says `Adding` of any package that has a newer version.
	hadLockfile := slices.ContainsFunc(updates, func(u run.Update) bool { return u.From != "" })
	for _, update := range updates {
		sameLine := func(version string) bool { return crate.ReleaseLine(version) == crate.ReleaseLine(update.From) }
		shown := l.versions[update.Crate]
		if !l.complete && !slices.ContainsFunc(shown, sameLine) && !slices.Contains(shown, update.To) {
			l.add(update.Crate, update.From)
		}
		if update.From == "" && hadLockfile {
			l.settled[update.Crate] = true
		}
		if update.To == "" {
			later.settled[update.Crate] = true
		}
	}
}

// without returns the versions that are not among others, in order.
func without(versions, others []string) []string {
	rest := slices.DeleteFunc(slices.Clone(versions), func(v string) bool { return slices.Contains(others, v) })
	slices.SortFunc(rest, crate.CompareVersions)
	return list(rest)
}
