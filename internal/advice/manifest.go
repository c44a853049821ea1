package advice

import (
	"maps"
	"slices"
	"strings"

	"depgraph/internal/crate"
	"depgraph/internal/rebuild/catalog"
	"depgraph/internal/rebuild/lockfile"
	"depgraph/internal/rebuild/move"
)

func planOfEdits(edits []move.Edit) plan {
	var edited plan
	for _, e := range edits {
		edited.Commands = append(edited.Commands, e.Command())
	}
	return edited
}

// requirementOn spells a version as a requirement, without the build metadata that Cargo warns of there.
func requirementOn(version string) string {
	version, _, _ = strings.Cut(version, "+")
	return version
}

// declarationsOf returns the lines of the project's manifests that ask for a package from a registry.
func (p Planner) declarationsOf(of crate.Package) []catalog.Declaration {
	if p.project == nil || !p.idOf(of).Source.IsRegistry() {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(p.project.Workspace.Declarations), func(d catalog.Declaration) bool {
		return !crate.SameName(d.Name, of.Name) || d.Path != "" || of.Version != "" && !d.Accepts(of.Version)
	})
}

// editsToAllow rewrites the declarations of a package that do not allow another version of it.
func (p Planner) editsToAllow(from crate.Package, to string) []move.Edit {
	var edits []move.Edit
	for _, d := range p.declarationsOf(from) {
		if !d.Accepts(to) {
			d.Requirement = requirementOn(to)
			edits = append(edits, move.Edit{Declaration: d})
		}
	}
	return edits
}

// guessEdits does without the manifests. A lockfile shows which members depend on a package, but not in which table.
func (p Planner) guessEdits(from crate.Package, to string) []move.Edit {
	if p.lockfile == nil || p.project != nil {
		return nil
	}
	var edits []move.Edit
	for _, parent := range p.lockfile.Parents(p.idOf(from)) {
		if parent.Source.IsPath() {
			edit := newEdit(from.Name, requirementOn(to))
			edit.Owner = parent.Name
			edits = append(edits, edit)
		}
	}
	return edits
}

func newEdit(name, requirement string) move.Edit {
	return move.Edit{Declaration: catalog.Declaration{
		Need: catalog.Need{Name: name, Requirement: requirement}, Key: name, Table: catalog.NormalTable,
	}}
}

// editsOf returns the edits that give a package a requirement: one for each of its declarations, or else a new one.
func (p Planner) editsOf(of crate.Package, requirement string) []move.Edit {
	var edits []move.Edit
	for _, d := range p.declarationsOf(of) {
		d.Requirement = requirement
		edits = append(edits, move.Edit{Declaration: d})
	}
	if len(edits) == 0 {
		edits = append(edits, p.addition(of, requirement))
	}
	return p.withoutLoneOwner(edits)
}

// addition declares a package that the manifests are not seen to name.
func (p Planner) addition(of crate.Package, requirement string) move.Edit {
	if p.project == nil {
		added := newEdit(of.Name, requirement)
		if members := p.members(); len(members) > 0 {
			added.Owner = members[0]
		}
		return added
	}
	id := p.idOf(of)
	for _, entry := range p.project.locked.Named(id.Name) { // a lockfile that is behind the run has another version
		if entry.Slot() == id.Slot() {
			id = entry.ID
		}
	}
	added, _ := move.NewDeclaration(p.project.locked, p.project.Workspace, p.project.Config, id)
	added.Requirement = requirement
	return move.Edit{Declaration: added}
}

// pins holds a package at a version of its line, even when the project is resolved afresh.
func (p Planner) pins(from crate.Package, to string) []move.Edit {
	edits := p.editsOf(from, "="+requirementOn(to))
	if len(p.declarationsOf(from)) == 0 {
		edits[0].NoDefaults = true // a pin must not change what is built
	}
	return edits
}

// withoutLoneOwner leaves out `-p` where there is no other package to choose.
func (p Planner) withoutLoneOwner(edits []move.Edit) []move.Edit {
	if len(p.members()) <= 1 {
		for i := range edits {
			edits[i].Owner = ""
		}
	}
	return edits
}

// members returns the names of the project's own packages, in order.
func (p Planner) members() []string {
	switch {
	case p.project != nil:
		return slices.Sorted(maps.Keys(p.project.Workspace.Members))
	case p.lockfile == nil:
		return nil
	}
	var names []string
	for _, locked := range p.lockfile.Packages {
		if locked.Source.IsPath() {
			names = append(names, locked.Name)
		}
	}
	return names
}

// directDependenciesAbove returns those of the members' own dependencies that are a package, or that bring it in.
func (p Planner) directDependenciesAbove(below crate.Package) []crate.Package {
	if p.lockfile == nil {
		return nil
	}
	id := p.idOf(below)
	var direct []crate.Package
	for _, locked := range p.lockfile.TopDown() {
		isDirect := slices.ContainsFunc(p.lockfile.Parents(locked.ID), func(parent *lockfile.Package) bool { return parent.Source.IsPath() })
		if isDirect && locked.Source.IsRegistry() && (locked.ID == id || p.lockfile.Beneath(locked.ID)[id]) {
			direct = append(direct, locked.Package())
		}
	}
	return direct
}
