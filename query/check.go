package query

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"depgraph/graph"
	"depgraph/internal/advice"
	"depgraph/internal/crate"
	"depgraph/internal/run"
	"depgraph/internal/source"
	"depgraph/internal/store"
	"depgraph/query/answer"
)

// CheckOptions names a lockfile to hold against what the database shows.
type CheckOptions struct {
	Scope
	Lockfile        string // the path of a Cargo.lock, or of `cargo metadata` output
	MaxLockfileSize int64  // 32 MiB when 0
}

// CheckResult is the locked versions that are known to break.
type CheckResult struct {
	Packages int              `json:"packages"` // that were checked
	Seen     int              `json:"seen"`     // those of them that some run is known to have had
	Findings []answer.Warning `json:"findings"` // in the order of blame's
	Damage   []string         `json:"damage"`   // parts of the lockfile that could not be read, and so were not checked
	Caveats  []answer.Caveat  `json:"-"`        // what was not flagged and why, and what limits the evidence
	Notes    []string         `json:"notes"`    // the caveats in words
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
	read := func(db *store.DB, filter store.Filter) (*CheckResult, error) {
		a, err := analyse(ctx, db, filter)
		if err != nil {
			return nil, err
		}
		known, err := experiments(ctx, db, filter)
		if err != nil {
			return nil, err
		}
		c := newChecker(lockfile.Resolution, a.Findings)
		c.planner = advice.ForProject(options.Lockfile, lockfile.Resolution)
		result := c.check(a)
		result.Caveats = append(result.Caveats, selectionCaveats(filter.Experiments(), known)...)
		for _, damage := range lockfile.Damage {
			result.Damage = append(result.Damage, damage.Error())
		}
		return result, nil
	}
	return store.Reading(ctx, store.Scope(options.Scope), read)
}

// checker holds findings against one lockfile.
type checker struct {
	findings []Finding
	planner  advice.Planner
	closure  *graph.Closure
	nodes    map[crate.Package]int32 // in the closure, of the packages that are not the workspace's own
	crates   map[string]bool         // with the workspace's own
}

func newChecker(lockfile *crate.Resolution, findings []Finding) *checker {
	c := &checker{
		findings: findings,
		closure:  graph.FromLockfile(lockfile, crate.Package{}),
		nodes:    map[crate.Package]int32{},
		crates:   map[string]bool{},
	}
	published := map[crate.Package]bool{}
	for _, node := range lockfile.Nodes {
		c.crates[node.Name] = true
		if !node.Member {
			published[node.Package()] = true
		}
	}
	for node, p := range c.closure.Packages { // the later of two is the published copy of a member
		if published[p] && node > 0 {
			c.nodes[p] = int32(node)
		}
	}
	return c
}

func (c *checker) check(a *analysis) *CheckResult {
	result := &CheckResult{Packages: len(c.nodes), Findings: []answer.Warning{}, Damage: []string{}}
	for id, p := range a.Packages {
		if v := a.Versions[id]; c.nodes[p] != 0 && v.Compiled+v.Unprinted+v.Implicated > 0 {
			result.Seen++
		}
	}
	warned := map[crate.Package]bool{}
	excused := map[crate.Package]answer.Caveat{}
	for i := range c.findings {
		f := &c.findings[i]
		for _, p := range c.locked(f.Crate, f.Versions) {
			if warned[p] || !isFirm(f) || !c.hasTheRest(f) {
				continue
			}
			if kind, others := c.excuse(f); kind != "" {
				excused[p] = answer.Caveat{Kind: kind, About: p.Name, Version: p.Version, Others: others}
				continue
			}
			warned[p] = true
			result.Findings = append(result.Findings, c.newWarning(f, p))
		}
	}
	for _, p := range slices.SortedFunc(maps.Keys(excused), crate.Compare) {
		if !warned[p] {
			result.Caveats = append(result.Caveats, excused[p])
		}
	}
	return result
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
	return len(f.Victims) == 0 || slices.ContainsFunc(f.Victims, func(name string) bool { return c.crates[name] })
}

// excuse says why a finding does not bear on this lockfile, and which other crates that is about. The kind is empty if it does.
func (c *checker) excuse(f *Finding) (kind answer.CaveatKind, others []string) {
	switch {
	case f.Is(answer.Refuted):
		return answer.ClearedByRebuild, nil
	case len(f.Victims) > 0 && !c.hasVictim(f):
		return answer.VictimNotLocked, f.Victims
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
		return c.crates[name]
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
	c.planner.AdviseWarning(&w, f, p)
	return w
}
