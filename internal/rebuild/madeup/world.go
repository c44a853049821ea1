// Package madeup invents registries and projects for tests. A World is a catalog
// in memory, and can be written out for real cargo to build offline.
package madeup

import (
	"fmt"
	"slices"
	"time"

	"depgraph/internal/crate"
	"depgraph/internal/rebuild/catalog"
	"depgraph/internal/rebuild/lockfile"
)

// App is the project of every world.
var App = lockfile.ID{Name: "app", Version: "0.1.0"}

// Crate is one compatible line of releases. A release is named by its index.
type Crate struct {
	Name     string
	Releases []catalog.Release
	Code     []string       // of each release, when it is written out; it must define the constant OWN
	Manifest map[int]string // for some releases, text to add to the end of Cargo.toml
	Good     int            // the release in the good lockfile
	Bad      int            // the release in the bad one
}

// The code of a release.
const (
	Sound    = "const OWN: u32 = 0;"
	Drifted  = "const OWN: u32 = 1;"   // fails the project's test
	IllTyped = `const OWN: u32 = "0";` // does not compile
)

// World is a registry, and a project that uses it.
type World struct {
	Crates []*Crate
	Needs  []catalog.Need // the project's

	byName map[string][]*Crate
}

// Add publishes a crate's releases 1.0.0, 1.1.0 and so on.
func (w *World) Add(name string, releases, good, bad int) *Crate {
	return w.AddLine(name, "1.%d.0", releases, good, bad)
}

// AddLine publishes releases whose versions follow a pattern.
func (w *World) AddLine(name, pattern string, releases, good, bad int) *Crate {
	c := &Crate{Name: name, Good: good, Bad: bad}
	for i := range releases {
		c.Releases = append(c.Releases, catalog.Release{Version: fmt.Sprintf(pattern, i)})
		c.Code = append(c.Code, Sound)
	}
	w.Crates = append(w.Crates, c)
	if w.byName == nil {
		w.byName = map[string][]*Crate{}
	}
	w.byName[name] = append(w.byName[name], c)
	return c
}

// Use makes the project depend on any release of some crates.
func (w *World) Use(crates ...*Crate) {
	for _, c := range crates {
		w.Needs = append(w.Needs, catalog.Need{Name: c.Name, Requirement: c.Version(0)})
	}
}

// Version returns a release's version.
func (c *Crate) Version(release int) string { return c.Releases[release].Version }

// ID returns a release as a package.
func (c *Crate) ID(release int) lockfile.ID {
	return lockfile.ID{Name: c.Name, Version: c.Version(release), Source: crate.CratesIO}
}

// In returns the release that a lockfile holds, or -1.
func (c *Crate) In(f *lockfile.File) int {
	p := f.In(c.ID(0).Slot())
	return slices.IndexFunc(c.Releases, func(r catalog.Release) bool { return p != nil && r.Version == p.Version })
}

// Need makes the releases from start on depend on a child, at its release least or later.
func (c *Crate) Need(child *Crate, least, start int) {
	for i := start; i < len(c.Releases); i++ {
		c.Require(i, child.Name, child.Version(least))
	}
}

// Pin makes each release depend on exactly the same release of a child.
func (c *Crate) Pin(child *Crate) {
	for i := range c.Releases {
		c.Require(i, child.Name, "="+child.Version(i))
	}
}

// Require sets what one release asks of a crate.
func (c *Crate) Require(release int, name, requirement string) {
	needs := slices.DeleteFunc(c.Releases[release].Needs, func(need catalog.Need) bool { return need.Name == name })
	c.Releases[release].Needs = slices.Concat(needs, []catalog.Need{{Name: name, Requirement: requirement}})
}

// Change gives the releases from start on other code.
func (c *Crate) Change(code string, start int) {
	for i := start; i < len(c.Code); i++ {
		c.Code[i] = code
	}
}

// NeedRust makes the releases from start on need a version of Rust.
func (c *Crate) NeedRust(version string, start int) {
	for i := start; i < len(c.Releases); i++ {
		c.Releases[i].RustVersion = version
	}
}

// PublishMonthly dates every crate's releases: the first on 15 January 2025, the next on 15 February, and so on.
func (w *World) PublishMonthly() {
	for _, c := range w.Crates {
		for i := range c.Releases {
			c.Releases[i].Published = time.Date(2025, time.January+time.Month(i), 15, 12, 0, 0, 0, time.UTC)
		}
	}
}

// Releases implements catalog.Catalog.
func (w *World) Releases(name string, source crate.Source) []catalog.Release {
	if source.IsPath() {
		return []catalog.Release{{Version: App.Version, Needs: w.Needs}}
	}
	var releases []catalog.Release
	for _, c := range w.byName[name] {
		switch {
		case releases == nil:
			releases = c.Releases
		case crate.CompareVersions(c.Version(0), releases[0].Version) < 0:
			releases = slices.Concat(c.Releases, releases)
		default:
			releases = slices.Concat(releases, c.Releases)
		}
	}
	return releases
}

// GoodLock returns the lockfile with every crate at its good release.
func (w *World) GoodLock() *lockfile.File { return w.Lock(func(c *Crate) int { return c.Good }) }

// BadLock returns the lockfile with every crate at its bad release.
func (w *World) BadLock() *lockfile.File { return w.Lock(func(c *Crate) int { return c.Bad }) }

// Lock returns the lockfile with a chosen release of each crate that is needed. It is nil if that breaks a requirement.
func (w *World) Lock(choose func(*Crate) int) *lockfile.File {
	packages := []*lockfile.Package{{ID: App}}
	needs := [][]catalog.Need{w.Needs}
	seen := map[*Crate]bool{}
	for i := 0; i < len(packages); i++ {
		for _, need := range needs[i] {
			c := w.satisfying(need, choose)
			if c == nil {
				return nil
			}
			release := choose(c)
			packages[i].Dependencies = append(packages[i].Dependencies, c.ID(release))
			if !seen[c] {
				seen[c] = true
				entry := &lockfile.Package{ID: c.ID(release), Checksum: c.Releases[release].Checksum}
				packages = append(packages, entry)
				needs = append(needs, c.Releases[release].Needs)
			}
		}
	}
	return lockfile.New(lockfile.Format3, packages)
}

func (w *World) satisfying(need catalog.Need, choose func(*Crate) int) *Crate {
	for _, c := range w.byName[need.Name] {
		if choose(c) < 0 {
			continue
		}
		requirement, err := crate.ParseRequirement(need.Requirement)
		if err == nil && requirement.Matches(c.Version(choose(c))) {
			return c
		}
	}
	return nil
}
