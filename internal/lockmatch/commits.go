package lockmatch

import (
	"slices"
	"strings"

	"depgraph/internal/crate"
	"depgraph/internal/run"
)

// A lockfile from a database of format 1 or 2 lacks the commits of its git dependencies.
// It fits a log that shows any commit of the same version, and takes the commit from that log.

// commits maps the plain versions of git dependencies to the same with their commits.
type commits map[crate.Package]crate.Package

// missingCommits returns the commits that a run shows, if the lockfile is one that lacks them.
func (l Lockfile) missingCommits(r *run.Run) commits {
	if !l.LacksCommits {
		return nil
	}
	known := commits{}
	for _, p := range shown(r) {
		if p.Commit() != "" {
			known[p.Plain()] = p
		}
	}
	return known
}

// fillIn returns a list of dependencies with the commits in it.
func (known commits) fillIn(dependencies []*run.Dependency) []*run.Dependency {
	if len(known) == 0 {
		return dependencies
	}
	dependencies = slices.Clone(dependencies)
	for i, dependency := range dependencies {
		if p, found := known[dependency.Package]; found {
			dependencies[i] = &run.Dependency{Package: p}
		}
	}
	return dependencies
}

// complete returns a copy of a lockfile with the commits in it, or nil if there are none.
func (known commits) complete(lockfile *crate.Resolution) *crate.Resolution {
	if len(known) == 0 {
		return nil
	}
	nodes := slices.Clone(lockfile.Nodes)
	for i, node := range nodes {
		if p, found := known[node.Package()]; found && !node.Member {
			nodes[i].Version = p.Version
		}
	}
	return &crate.Resolution{Source: lockfile.Source, Nodes: nodes}
}

// olderCopies finds the lockfiles that have been ingested again since the upgrade.
// It maps the position of each that has its commits to that of its copy without them.
func olderCopies(lockfiles []Lockfile) map[int]int {
	if len(lockfiles) == 1 {
		return nil
	}
	older := map[string]int{}
	for i, l := range lockfiles {
		if l.LacksCommits {
			older[l.plainPackages()] = i
		}
	}
	if len(older) == 0 {
		return nil
	}
	copies := map[int]int{}
	for i, l := range lockfiles {
		if position, found := older[l.plainPackages()]; found && !l.LacksCommits && l.hasCommits() {
			copies[i] = position
		}
	}
	return copies
}

func withoutOlderCopies(lockfiles []Lockfile) []Lockfile {
	isOlder := map[run.LockfileID]bool{}
	for _, position := range olderCopies(lockfiles) {
		isOlder[lockfiles[position].ID] = true
	}
	return slices.DeleteFunc(slices.Clone(lockfiles), func(l Lockfile) bool { return isOlder[l.ID] })
}

func (l Lockfile) hasCommits() bool {
	return slices.ContainsFunc(l.Nodes, func(node crate.Resolved) bool { return node.Package().Commit() != "" })
}

func (l Lockfile) plainPackages() string {
	var all strings.Builder
	for _, node := range l.Nodes {
		all.WriteString(node.Package().Plain().String() + " ")
	}
	return all.String()
}
