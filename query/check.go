package query

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"

	"depgraph/graph"
	"depgraph/internal/advice"
	"depgraph/internal/advisory"
	"depgraph/internal/crate"
	"depgraph/internal/run"
	"depgraph/internal/source"
	"depgraph/internal/store"
	"depgraph/query/answer"
)

// CheckOptions names a lockfile to hold against what the database shows, or some files of findings.
type CheckOptions struct {
	Scope
	Lockfile        string // the path of a Cargo.lock, or of `cargo metadata` output
	MaxLockfileSize int64  // 32 MiB when 0
	// Findings has the paths or URLs of files that `blame --format osv` wrote. With any,
	// no database is read, and of the scope only the toolchain counts.
	Findings []string
}

// CheckResult is the locked versions that are known to break.
type CheckResult struct {
	Lockfile string           `json:"-"`               // its path
	Files    []FindingsFile   `json:"files,omitempty"` // that were read in place of a database
	Packages int              `json:"packages"`        // that were checked
	Seen     int              `json:"seen"`            // those of them that some run is known to have had, or some file names
	Findings []answer.Warning `json:"findings"`        // in the order of blame's
	Damage   []string         `json:"damage"`          // parts of the lockfile that could not be read, and so were not checked
	Caveats  []answer.Caveat  `json:"-"`               // what was not flagged and why, and what limits the evidence
	Notes    []string         `json:"notes"`           // the caveats in words
}

// largestMetadata is the limit on the output of `cargo metadata`, which is many times the size of its lockfile.
const largestMetadata = 512 << 20

// Check reads a lockfile, without ingesting it, and returns its versions that are known to break.
func Check(ctx context.Context, options CheckOptions) (*CheckResult, error) {
	limit := cmp.Or(options.MaxLockfileSize, crate.MaxLockfileSize)
	limits := source.Limits{LockfileSize: limit, LogSize: max(limit, largestMetadata)}
	lockfile, err := limits.ReadLockfile(options.Lockfile)
	if err != nil {
		return nil, err
	}
	c := newChecker(ctx, options.Lockfile, lockfile.Resolution)
	var result *CheckResult
	if len(options.Findings) > 0 {
		result, err = c.checkAgainstFiles(ctx, options.Findings, options.Toolchain)
	} else {
		result, err = c.checkAgainstDatabase(ctx, options.Scope)
	}
	if err != nil {
		return nil, err
	}
	result.Lockfile = filepath.Clean(options.Lockfile)
	for _, damage := range lockfile.Damage {
		result.Damage = append(result.Damage, damage.Error())
	}
	return result, nil
}

func (c *checker) checkAgainstDatabase(ctx context.Context, scope Scope) (*CheckResult, error) {
	return store.Reading(ctx, store.Scope(scope), func(db *store.DB, filter store.Filter) (*CheckResult, error) {
		a, err := analyse(ctx, db, filter)
		if err != nil {
			return nil, err
		}
		known, err := experiments(ctx, db, filter)
		if err != nil {
			return nil, err
		}
		result := c.check(a.Findings)
		for id, p := range a.Packages {
			if v := a.Versions[id]; c.nodes[p] != 0 && v.Compiled+v.Unprinted+v.Implicated > 0 {
				result.Seen++
			}
		}
		result.Caveats = append(result.Caveats, selectionCaveats(filter.Experiments(), known)...)
		return result, nil
	})
}

// checker holds findings against one lockfile.
type checker struct {
	planner  advice.Planner
	closure  *graph.Closure
	nodes    map[crate.Package]int32 // in the closure, of the packages that are not the workspace's own
	lines    map[crate.Package]int   // in the lockfile, of the same
	versions map[string][]string     // by crate, with the workspace's own

	findings  []Finding
	toolchain string // that the user asked about, where no database has narrowed the findings to it
}

func newChecker(ctx context.Context, path string, lockfile *crate.Resolution) *checker {
	c := &checker{
		planner:  advice.ForProject(ctx, path, lockfile),
		closure:  graph.FromLockfile(lockfile, crate.Package{}),
		nodes:    map[crate.Package]int32{},
		lines:    map[crate.Package]int{},
		versions: map[string][]string{},
	}
	for _, node := range lockfile.Nodes {
		c.versions[node.Name] = append(c.versions[node.Name], node.Version)
		if !node.Member {
			c.lines[node.Package()] = node.Line
		}
	}
	for node, p := range c.closure.Packages { // the later of two is the published copy of a member
		if _, isPublished := c.lines[p]; isPublished && node > 0 {
			c.nodes[p] = int32(node)
		}
	}
	return c
}

// check gives each locked package the first finding that bears on it, or the first proven one.
func (c *checker) check(findings []Finding) *CheckResult {
	for _, f := range findings {
		c.findings = append(c.findings, c.widen(f))
	}
	for i := range c.findings {
		c.widenPartners(&c.findings[i])
	}
	result := &CheckResult{Packages: len(c.nodes), Findings: []answer.Warning{}, Damage: []string{}}
	warned := map[crate.Package]int{} // the place of its warning
	excused := map[crate.Package]answer.Caveat{}
	for i := range c.findings {
		f := &c.findings[i]
		for _, p := range c.locked(f.Crate, f.Versions) {
			if !isFirm(f) || !c.hasTheRest(f) {
				continue
			}
			at, isWarned := warned[p]
			switch kind, others := c.excuse(f); {
			case kind != "":
				excused[p] = answer.Caveat{Kind: kind, About: p.Name, Version: p.Version, Others: others}
			case !isWarned:
				warned[p] = len(result.Findings)
				result.Findings = append(result.Findings, c.newWarning(f, p))
			case f.Is(answer.Proven) && result.Findings[at].Proof == nil:
				result.Findings[at] = c.newWarning(f, p)
			}
		}
	}
	for _, p := range slices.SortedFunc(maps.Keys(excused), crate.Compare) {
		if _, isWarned := warned[p]; !isWarned {
			result.Caveats = append(result.Caveats, excused[p])
		}
	}
	return result
}

// widen adds to a finding the locked versions in its proven ranges, each with the way out of the one that was rebuilt.
func (c *checker) widen(f Finding) Finding {
	for _, span := range advisory.Spans(&f) {
		for _, version := range c.versions[f.Crate] {
			if !span.Holds(version) || slices.Contains(f.Versions, version) {
				continue
			}
			f.Versions = append(slices.Clip(f.Versions), version)
			if way := f.WayOut(span.LastBad); way != "" {
				f.Clean = append(slices.Clip(f.Clean), answer.CleanVersion{For: version, Version: way, Rebuilt: true})
			}
		}
	}
	return f
}

// widenPartners gives one half of a pair the versions that the other half's own finding has.
func (c *checker) widenPartners(f *Finding) {
	f.WithVersions = maps.Clone(f.WithVersions)
	for _, other := range c.findings {
		if f.WithVersions[other.Crate] != nil && slices.Contains(other.With, f.Crate) && other.Signature == f.Signature {
			f.WithVersions[other.Crate] = slices.Concat(f.WithVersions[other.Crate], other.Versions)
		}
	}
}

// locked returns those of a crate's versions that the lockfile holds.
func (c *checker) locked(name string, versions []string) []crate.Package {
	return slices.DeleteFunc(packagesOf(name, versions), func(p crate.Package) bool { return c.nodes[p] == 0 })
}

func packagesOf(name string, versions []string) []crate.Package {
	packages := make([]crate.Package, len(versions))
	for i, version := range versions {
		packages[i] = crate.Package{Name: name, Version: version}
	}
	return packages
}

// isFirm reports whether a finding rests on enough to speak of.
func isFirm(f *Finding) bool {
	failed := f.Basis == answer.FailsToBuild || f.Basis == answer.BrokenByAnother
	return f.Verdict == answer.Culprit || f.Proof != nil || failed
}

// hasTheRest reports whether the lockfile has what else a finding takes: its other half, or something for it to break.
func (c *checker) hasTheRest(f *Finding) bool {
	for name, versions := range f.WithVersions {
		if len(c.locked(name, versions)) == 0 {
			return false
		}
	}
	hasOneOf := func(names []string) bool {
		return len(names) == 0 || slices.ContainsFunc(names, func(name string) bool { return c.hasAny(name, nil) })
	}
	return hasOneOf(f.WithOneOf) && hasOneOf(f.Victims)
}

// excuse says why a finding does not bear on this lockfile, and what else that is about. The kind is empty if it does.
func (c *checker) excuse(f *Finding) (kind answer.CaveatKind, others []string) {
	switch {
	case f.Is(answer.Refuted):
		return answer.ClearedByRebuild, nil
	case len(f.Victims) > 0 && !c.hasVictim(f):
		return answer.VictimNotLocked, f.Victims
	case worksOnlyOn(f, c.toolchain):
		return answer.WorksOnToolchain, []string{c.toolchain}
	case f.Is(answer.Proven):
		return "", nil
	case f.Cause == string(run.InEnvironment):
		return answer.NeedsOfMachine, nil
	case f.Basis == answer.BrokenByAnother && !slices.ContainsFunc(f.BrokenBy, c.hasTrigger):
		return answer.TriggerNotLocked, f.BrokenBy
	}
	return "", nil
}

// hasVictim reports whether the lockfile has a version that a trigger is seen to break.
// Where nothing shows which version of a victim failed, any counts.
func (c *checker) hasVictim(f *Finding) bool {
	return slices.ContainsFunc(f.Victims, func(name string) bool { return c.hasAny(name, f.VictimVersions[name]) })
}

// hasAny reports whether the lockfile has a crate at one of some versions, or at any if none is given.
func (c *checker) hasAny(name string, versions []string) bool {
	if len(versions) == 0 {
		return len(c.versions[name]) > 0
	}
	return len(c.locked(name, versions)) > 0
}

// hasTrigger reports whether a crate is locked at a version that breaks others. Where no finding gives one, any counts.
func (c *checker) hasTrigger(name string) bool {
	var versions []string
	for _, f := range c.findings {
		if f.Crate == name {
			versions = append(versions, f.Versions...)
		}
	}
	return c.hasAny(name, versions)
}

func (c *checker) newWarning(f *Finding, p crate.Package) answer.Warning {
	path := names(c.closure.ShortestPath(c.nodes[p]))
	w := answer.Warning{
		Crate:     p.Name,
		Version:   crate.PlainVersion(p.Version),
		GitCommit: p.Commit(),
		Line:      c.lines[p],
		Finding:   f.ID,
		Verdict:   f.Verdict,
		Proof:     f.Proof,
		Cause:     f.Cause,
		Signature: f.Signature,
		Subjects:  f.Subjects,
		BrokenBy:  list(f.BrokenBy),
		BreaksOn:  list(f.BreaksOn),
		WorksOn:   list(f.WorksOn),
		Path:      slices.DeleteFunc(path, func(name string) bool { return name == "" }),
	}
	for _, span := range advisory.Spans(f) {
		if span.Holds(p.Version) {
			w.Range = &span.ProvenRange
		}
	}
	c.planner.AdviseWarning(&w, f, p)
	return w
}
