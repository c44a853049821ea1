package buildlog

import (
	"bytes"
	"strings"

	"depgraph/internal/crate"
)

// Dependency is a package interned in a Catalog, so that a sighting costs no allocation.
type Dependency struct {
	crate.Package
	// Ref belongs to the one consumer of the runs, which keeps its own id for the package here.
	Ref int32

	lastLog uint32 // the log in which it was last seen
	phases  uint8  // and its phases there
}

// Catalog interns packages. It is not safe for concurrent use.
type Catalog struct {
	byText map[string]*Dependency
}

// Intern returns the catalog's one Dependency for the package.
func (c *Catalog) Intern(p crate.Package) *Dependency {
	key := p.Name + " v" + p.Version
	if d := c.byText[key]; d != nil {
		return d
	}
	if c.byText == nil {
		c.byText = map[string]*Dependency{}
	}
	d := &Dependency{Package: crate.Package{Name: key[:len(p.Name)], Version: key[len(p.Name)+2:]}}
	c.byText[key] = d
	return d
}

// InternAll interns each of the packages.
func (c *Catalog) InternAll(packages []crate.Package) []*Dependency {
	deps := make([]*Dependency, len(packages))
	for i, p := range packages {
		deps[i] = c.Intern(p)
	}
	return deps
}

// lookup interns cargo's `NAME vVERSION`, and returns nil for other text.
func (c *Catalog) lookup(text []byte) *Dependency {
	if d := c.byText[string(text)]; d != nil {
		return d
	}
	if p, ok := parsePackage(text); ok {
		return c.Intern(p)
	}
	return nil
}

func parsePackage(text []byte) (crate.Package, bool) {
	const longest = 260
	if len(text) > longest {
		return crate.Package{}, false
	}
	name, version, _ := strings.Cut(string(bytes.TrimSpace(text)), " v")
	return crate.Package{Name: name, Version: version}, crate.IsName(name) && crate.IsVersion(version)
}
