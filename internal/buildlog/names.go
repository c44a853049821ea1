package buildlog

import (
	"slices"
	"strings"

	"depgraph/internal/crate"
	"depgraph/internal/run"
)

func (d *diagnosis) sawNoPackages() bool {
	return len(d.packages.seen[run.PhaseCompiled])+len(d.packages.seen[run.PhaseCached]) == 0
}

func (d *diagnosis) sawWorkspace() bool { return len(d.workspace.members) > 0 }

// nameIndex finds the run's crates by their folded names.
type nameIndex struct {
	searches int
	printed  [printedPhases]map[string][]*run.Dependency
	members  map[string][]member
}

// indexed reports whether to use the index. A search costs less, until it is repeated many times.
func (d *diagnosis) indexed() bool {
	const searchesBeforeIndex = 40
	index := &d.index
	index.searches++
	if index.searches != searchesBeforeIndex {
		return index.searches > searchesBeforeIndex
	}
	for phase, seen := range d.packages.seen {
		index.printed[phase] = map[string][]*run.Dependency{}
		for _, p := range seen {
			name := crate.Fold(p.Name)
			index.printed[phase][name] = append(index.printed[phase][name], p)
		}
	}
	index.members = map[string][]member{}
	for _, m := range d.workspace.members {
		index.members[crate.Fold(m.Name)] = []member{m}
	}
	return true
}

// printedVersions returns the versions of a crate in the most telling phase that has any.
func (d *diagnosis) printedVersions(name string) []crate.Package {
	indexed := d.indexed()
	var found []crate.Package
	for _, phase := range [...]run.Phase{run.PhaseCompiled, run.PhaseCached, run.PhaseDownloaded} {
		candidates := d.packages.seen[phase]
		if indexed {
			candidates = d.index.printed[phase][crate.Fold(name)]
		}
		for _, candidate := range candidates {
			if crate.SameName(candidate.Name, name) {
				found = append(found, candidate.Package)
			}
		}
		if found != nil {
			break
		}
	}
	return found
}

// printed finds a dependency of the run by name. The version is left out where it has several.
func (d *diagnosis) printed(name string) (crate.Package, bool) {
	versions := d.printedVersions(name)
	switch len(versions) {
	case 0:
		return crate.Package{}, false
	case 1:
		return versions[0], true
	}
	return crate.Package{Name: versions[0].Name}, true
}

// printedAt finds a git dependency of the run by its name and the commit of its checkout.
func (d *diagnosis) printedAt(name, commit string) (crate.Package, bool) {
	for _, p := range d.printedVersions(name) {
		if p.Commit() != "" && strings.HasPrefix(commit, p.Commit()) {
			return p, true
		}
	}
	return d.printed(name)
}

// withPrintedCommit completes a git dependency that an error names only as NAME@VERSION.
func (d *diagnosis) withPrintedCommit(p crate.Package) crate.Package {
	isOther := func(printed crate.Package) bool { return printed.Plain() != p }
	if same := slices.DeleteFunc(d.printedVersions(p.Name), isOther); len(same) == 1 {
		return same[0]
	}
	return p
}

// isOwn reports whether a crate is the subject or in its workspace.
func (d *diagnosis) isOwn(name string) bool {
	if name == "" {
		return false
	}
	if crate.SameName(name, d.subject.Name) {
		return true
	}
	members := d.workspace.members
	if d.indexed() {
		members = d.index.members[crate.Fold(name)]
	}
	toolIsSubject := d.isInstalledSubject(d.install.tool.Name)
	return slices.ContainsFunc(members, func(m member) bool {
		return crate.SameName(m.Name, name) && (!m.ofTool || toolIsSubject)
	})
}

// isInstalledSubject reports whether a crate is the subject although its source is where dependencies are.
func (d *diagnosis) isInstalledSubject(name string) bool {
	return name != "" && name == d.install.tool.Name && name == d.subject.Name
}

// subjectPrefix is how rustc's messages begin the path of an item of the subject's.
func (d *diagnosis) subjectPrefix() string {
	return "`" + strings.ReplaceAll(d.subject.Name, "-", "_") + "::"
}
