// Package plant measures accuracy. It plants faults in an ecosystem of lockfiles, makes up the runs that
// would follow, and scores an analysis of those against what it planted.
//
// The faults are never real, even where the crates are.
package plant

import (
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"depgraph/internal/crate"
)

// Ecosystem is the subjects that an experiment could build.
type Ecosystem []*Subject

// Subject is one revision of a project, with its lockfile.
type Subject struct {
	crate.Package
	Project string // shared by the revisions and the forks of one code base
	Locked  []crate.Package
	Needs   map[crate.Package][]crate.Package // of the subject and of each locked package

	built []crate.Package // each after its dependencies
	age   float64         // from 0 for the newest versions to 1 for the oldest
}

// The shares of what a lockfile lists that is not built.
const (
	foreignShare  = 0.05 // of the crates are for another platform
	optionalShare = 0.12 // of a subject's dependencies belong to a feature that is off
)

// chance returns a number from 0 to 1 that is always the same for the same words.
func chance(words ...string) float64 {
	return float64(xxh3.HashString(strings.Join(words, "\x00"))>>11) / (1 << 53)
}

func pick[T any](random *rand.Rand, values []T) T { return values[random.IntN(len(values))] }

// ReadLockfiles makes an ecosystem of every file in a folder whose name ends in ".lock".
// The subject of each is its member with the most dependencies. The first part of its path is its project.
func ReadLockfiles(folder fs.FS) (Ecosystem, error) {
	var subjects Ecosystem
	err := fs.WalkDir(folder, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || !strings.HasSuffix(path, ".lock") {
			return err
		}
		text, err := fs.ReadFile(folder, path)
		if err != nil || !crate.IsLockfile(text) {
			return err
		}
		resolution, _ := crate.ParseLockfile(text) // what is whole of a damaged one serves as well
		if s := subjectOf(resolution); s != nil {
			s.Project, _, _ = strings.Cut(path, "/")
			s.Version = fmt.Sprintf("0.%d.0", len(subjects)) // two revisions often have one version
			s.Needs[s.Package] = s.Needs[crate.Package{Name: s.Name}]
			subjects = append(subjects, s)
		}
		return nil
	})
	if err == nil && len(subjects) == 0 {
		err = fmt.Errorf("no Cargo.lock with dependencies is in %v; name a folder that has one for each project", folder)
	}
	return subjects.finish(), err
}

// subjectOf returns a lockfile's subject without its version, or nil if no member has a dependency.
func subjectOf(lockfile *crate.Resolution) *Subject {
	root, most := -1, 0
	for i, node := range lockfile.Nodes {
		if node.Member && len(node.Deps) > most {
			root, most = i, len(node.Deps)
		}
	}
	if root < 0 {
		return nil
	}
	s := &Subject{Package: crate.Package{Name: lockfile.Nodes[root].Name}, Needs: map[crate.Package][]crate.Package{}}
	for _, i := range lockfile.Reach([]int{root}) {
		from := s.Package
		if i != root {
			from = lockfile.Nodes[i].Package()
			s.Locked = append(s.Locked, from)
		}
		for _, dep := range lockfile.Nodes[i].Deps {
			if dep != root {
				s.Needs[from] = append(s.Needs[from], lockfile.Nodes[dep].Package())
			}
		}
	}
	return s
}

// finish works out what each subject builds, and how old it is.
func (e Ecosystem) finish() Ecosystem {
	lines := e.releaseLines()
	for _, s := range e {
		visited := map[crate.Package]bool{}
		for _, p := range s.Needs[s.Package] {
			if chance(s.Project, p.Name) >= optionalShare {
				s.build(p, visited)
			}
		}
		for _, p := range s.Locked {
			versions := lines[lineOf(p)]
			newer := len(versions) - 1 - slices.Index(versions, p)
			s.age += float64(newer) / float64(len(versions)*len(s.Locked))
		}
	}
	return slices.DeleteFunc(e, func(s *Subject) bool { return len(s.built) == 0 })
}

func (s *Subject) build(p crate.Package, visited map[crate.Package]bool) {
	if visited[p] || chance("foreign", p.Name) < foreignShare {
		return
	}
	visited[p] = true
	for _, needed := range s.Needs[p] {
		s.build(needed, visited)
	}
	s.built = append(s.built, p)
}

// canName reports whether a subject's code can name a package: directly, or through a crate that re-exports it.
func (s *Subject) canName(p crate.Package) bool {
	return slices.ContainsFunc(s.Needs[s.Package], func(direct crate.Package) bool {
		return direct == p || slices.Contains(s.Needs[direct], p)
	})
}

func lineOf(p crate.Package) crate.Package {
	return crate.Package{Name: p.Name, Version: crate.ReleaseLine(p.Version)}
}

// releaseLines returns the versions of each release line, in order.
func (e Ecosystem) releaseLines() map[crate.Package][]crate.Package {
	all := map[crate.Package]bool{}
	for _, s := range e {
		for _, p := range s.Locked {
			all[p] = true
		}
	}
	lines := map[crate.Package][]crate.Package{}
	for _, p := range slices.SortedFunc(maps.Keys(all), crate.Compare) {
		lines[lineOf(p)] = append(lines[lineOf(p)], p)
	}
	return lines
}
