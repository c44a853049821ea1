// Package lockfile compares, edits and writes lockfiles. Package crate reads them, into a [crate.Resolution].
// A [File] holds that graph with its packages keyed by [ID], since an edit would shift their positions.
package lockfile

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"sync"

	"depgraph/internal/crate"
)

// ID names one package of a lockfile.
type ID struct {
	Name    string
	Version string
	Source  crate.Source
}

// Slot is a place in a lockfile that holds one package at most, since Cargo
// allows one release of a crate from each source and compatible line.
type Slot struct {
	Name     string
	Line     string // empty for a path or a repository, which has one version at a time
	Location crate.Source
}

// Slot returns the place that the package takes.
func (id ID) Slot() Slot {
	slot := Slot{Name: id.Name, Location: id.Source.Location()}
	if id.Source.IsRegistry() {
		slot.Line = crate.ReleaseLine(id.Version)
	}
	return slot
}

// IsZero reports whether the id names no package.
func (id ID) IsZero() bool { return id == ID{} }

// Package returns the name and version.
func (id ID) Package() crate.Package { return crate.Package{Name: id.Name, Version: id.Version} }

// WithCommit is Package as the database has it, where a git dependency's commit is part of its version.
func (id ID) WithCommit() crate.Package {
	return crate.Package{Name: id.Name, Version: crate.JoinCommit(id.Version, id.Source.Commit())}
}

// At returns another release from the same source, or another commit of the same repository.
// The version at that commit is taken to be the same, until Cargo says otherwise.
func (id ID) At(precise string) ID {
	if id.Source.IsGit() {
		id.Source = id.Source.Location() + crate.Source("#"+precise)
	} else {
		id.Version = precise
	}
	return id
}

// Precise returns what `cargo update --precise` takes for the package: its version, or its commit.
func (id ID) Precise() string { return cmp.Or(id.Source.Commit(), id.Version) }

func (id ID) String() string { return id.Name + "@" + id.Precise() }

// Spell writes each package as name@version, or for one from git as name@commit.
func Spell(ids []ID) []string {
	words := make([]string, len(ids))
	for i, id := range ids {
		words[i] = id.String()
	}
	return words
}

// Compare orders packages as Cargo writes them.
func Compare(a, b ID) int {
	return cmp.Or(crate.Compare(a.Package(), b.Package()), cmp.Compare(a.Source, b.Source))
}

// Package is one entry of a lockfile.
type Package struct {
	ID
	Checksum     string
	Dependencies []ID
	Replacement  *ID // by the manifest's [replace]
}

// The values of File.Format for a lockfile that is made here.
const (
	UnstatedFormat = 0 // formats 1 and 2 do not state theirs
	Format3        = 3 // which any Cargo since 1.53 reads
)

// File is a lockfile. It does not change once made.
type File struct {
	Format   int        // as its `version` line states it
	Packages []*Package // in Cargo's order

	text    []byte // as read; nil for one made here
	bySlot  map[Slot]*Package
	byName  map[string][]*Package
	parents map[ID][]*Package

	fingerprint func() Fingerprint // computed once
}

// New makes a lockfile of packages, which it keeps.
func New(format int, packages []*Package) *File {
	slices.SortFunc(packages, func(a, b *Package) int { return Compare(a.ID, b.ID) })
	f := &File{
		Format:   format,
		Packages: packages,
		bySlot:   make(map[Slot]*Package, len(packages)),
		byName:   make(map[string][]*Package, len(packages)),
		parents:  make(map[ID][]*Package, len(packages)),
	}
	f.fingerprint = sync.OnceValue(f.hash)
	for _, p := range packages {
		slices.SortFunc(p.Dependencies, Compare)
		p.Dependencies = slices.Compact(p.Dependencies)
		f.bySlot[p.Slot()] = p
		f.byName[p.Name] = append(f.byName[p.Name], p)
		for _, child := range p.Dependencies {
			f.parents[child] = append(f.parents[child], p)
		}
	}
	return f
}

// FromResolution makes a lockfile of a graph, or nil of nil. The database keeps no sources, so in a
// stored graph a package with a commit is from an unnamed repository, and any other dependency is from crates.io.
func FromResolution(resolution *crate.Resolution) *File {
	if resolution == nil {
		return nil
	}
	packages := make([]*Package, len(resolution.Nodes))
	for i, node := range resolution.Nodes {
		packages[i] = &Package{ID: ID{Name: node.Name, Version: crate.PlainVersion(node.Version)}}
		switch {
		case node.Origin != nil:
			packages[i].Source = node.Origin.Source
			packages[i].Checksum = node.Origin.Checksum
		case node.Package().Commit() != "":
			packages[i].Source = crate.Source("git+#" + node.Package().Commit())
		case !node.Member:
			packages[i].Source = crate.CratesIO
		}
	}
	for i, node := range resolution.Nodes {
		for _, child := range node.Deps {
			packages[i].Dependencies = append(packages[i].Dependencies, packages[child].ID)
			if node.Origin != nil && node.Origin.Replaced {
				packages[i].Replacement = new(packages[child].ID)
			}
		}
	}
	return New(resolution.Format, packages)
}

// WithSources returns the lockfile with some sources in the place of others.
func (f *File) WithSources(replaced map[crate.Source]crate.Source) *File {
	moved := func(id ID) ID {
		id.Source = cmp.Or(replaced[id.Source], id.Source)
		return id
	}
	packages := make([]*Package, len(f.Packages))
	for i, p := range f.Packages {
		packages[i] = &Package{ID: moved(p.ID), Checksum: p.Checksum}
		for _, child := range p.Dependencies {
			packages[i].Dependencies = append(packages[i].Dependencies, moved(child))
		}
		if p.Replacement != nil {
			packages[i].Replacement = new(moved(*p.Replacement))
		}
	}
	return New(f.Format, packages)
}

// In returns the package in a slot, or nil.
func (f *File) In(slot Slot) *Package { return f.bySlot[slot] }

// Named returns the packages of a name.
func (f *File) Named(name string) []*Package { return f.byName[name] }

// Find returns a package's entry, or nil.
func (f *File) Find(id ID) *Package {
	for _, p := range f.byName[id.Name] {
		if p.ID == id {
			return p
		}
	}
	return nil
}

// Has reports whether the lockfile holds a package.
func (f *File) Has(id ID) bool { return f.Find(id) != nil }

// Parents returns the packages that depend on one directly.
func (f *File) Parents(id ID) []*Package { return f.parents[id] }

// Beneath returns all that some packages depend on, directly or not.
func (f *File) Beneath(ids ...ID) map[ID]bool {
	beneath := map[ID]bool{}
	var visit func(ID)
	visit = func(id ID) {
		p := f.Find(id)
		if p == nil {
			return
		}
		for _, child := range p.Dependencies {
			if !beneath[child] {
				beneath[child] = true
				visit(child)
			}
		}
	}
	for _, id := range ids {
		visit(id)
	}
	return beneath
}

// TopDown returns the packages with each before those that it depends on.
func (f *File) TopDown() []*Package {
	order := make([]*Package, 0, len(f.Packages))
	seen := make(map[*Package]bool, len(f.Packages))
	var visit func(*Package)
	visit = func(p *Package) {
		if seen[p] {
			return
		}
		seen[p] = true
		for _, parent := range f.parents[p.ID] {
			visit(parent)
		}
		order = append(order, p)
	}
	for _, p := range f.Packages {
		visit(p)
	}
	return order
}

// Fingerprint is the same for lockfiles with the same packages and edges, however they are written.
type Fingerprint string

// Fingerprint identifies the lockfile.
func (f *File) Fingerprint() Fingerprint { return f.fingerprint() }

func (f *File) hash() Fingerprint {
	hash := sha256.New()
	for _, p := range f.Packages {
		_, _ = fmt.Fprintln(hash, p.Name, p.Version, p.Source) // a hash takes any write
		for _, child := range p.Dependencies {
			_, _ = fmt.Fprintln(hash, "", child.Name, child.Version, child.Source)
		}
	}
	return Fingerprint(hex.EncodeToString(hash.Sum(nil)[:16]))
}
