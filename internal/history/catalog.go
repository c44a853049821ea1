package history

import (
	"depgraph/internal/crate"
	"depgraph/internal/run"
)

// release is a package's number in a catalog. Zero is no package.
type release int32

// slot numbers a place in a project's lockfile: a crate and a line of compatible
// versions, such as syn 2.x. Cargo allows one version in each.
type slot int32

// catalog numbers packages, so that the versions of a run fit in a small array.
type catalog struct {
	packages  []crate.Package // by release
	lines     []crate.Package // by release: its crate and its line of compatible versions
	byPackage map[crate.Package]release
	byPointer map[*run.Dependency]release // quicker, since runs share their dependencies
}

func newCatalog() *catalog {
	return &catalog{
		packages:  make([]crate.Package, 1),
		lines:     make([]crate.Package, 1),
		byPackage: map[crate.Package]release{},
		byPointer: map[*run.Dependency]release{},
	}
}

// lineOf names a package's slot. A git dependency has one of its own, since it can stand
// beside the registry's release, and its next commit can have any version.
func lineOf(p crate.Package) crate.Package {
	if p.Commit() != "" {
		return crate.Package{Name: p.Name, Version: "git"}
	}
	return crate.Package{Name: p.Name, Version: crate.ReleaseLine(p.Version)}
}

func (c *catalog) number(p crate.Package) release {
	number, known := c.byPackage[p]
	if !known {
		number = release(len(c.packages))
		c.packages = append(c.packages, p)
		c.lines = append(c.lines, lineOf(p))
		c.byPackage[p] = number
	}
	return number
}

func (c *catalog) numberDependency(d *run.Dependency) release {
	number, known := c.byPointer[d]
	if !known {
		number = c.number(d.Package)
		c.byPointer[d] = number
	}
	return number
}

// slots numbers the slots of one project.
type slots struct {
	*catalog
	byLine    map[crate.Package]slot
	byRelease []slot // one more than the slot, so that zero is "not yet asked"
}

func (s *slots) of(r release) slot {
	if int(r) >= len(s.byRelease) {
		s.byRelease = append(s.byRelease, make([]slot, len(s.packages)-len(s.byRelease))...)
	}
	if s.byRelease[r] == 0 {
		number, known := s.byLine[s.lines[r]]
		if !known {
			number = slot(len(s.byLine))
			s.byLine[s.lines[r]] = number
		}
		s.byRelease[r] = number + 1
	}
	return s.byRelease[r] - 1
}

// versions holds a run's release in each slot. Zero is a slot that is empty, or that no log has shown yet.
type versions []release

func (v versions) at(s slot) release {
	if int(s) >= len(v) {
		return 0
	}
	return v[s]
}
