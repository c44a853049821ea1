package move

import (
	"maps"
	"slices"
	"strings"

	"depgraph/internal/rebuild/catalog"
	"depgraph/internal/rebuild/lockfile"
)

// Edit is one `cargo add`. It changes a declaration of a manifest, or adds one.
type Edit struct {
	catalog.Declaration        // as it is to be; the Owner may be left out where the project has one package
	Git, Rev            string // a repository and a commit, in place of the requirement
	IsPin               bool   // it is there only because Cargo.lock is not kept
}

// Arguments returns cargo's arguments for the edit.
func (e Edit) Arguments() []string {
	arguments := []string{"add", e.Name + "@" + e.Requirement}
	if e.Git != "" {
		arguments = []string{"add", e.Name, "--git", e.Git, "--rev", e.Rev}
	}
	option := func(flag, value string) {
		if value != "" {
			arguments = append(arguments, flag, value)
		}
	}
	option("-p", e.Owner)
	switch e.Table {
	case catalog.DevTable:
		arguments = append(arguments, "--dev")
	case catalog.BuildTable:
		arguments = append(arguments, "--build")
	case catalog.NormalTable:
	}
	option("--target", e.Target)
	if e.Key != e.Name {
		option("--rename", e.Key)
	}
	option("--registry", e.Registry)
	if e.Inherited { // cargo keeps the features of a package's own entry, and would lose the workspace's
		option("--features", strings.Join(e.Features, ","))
	}
	if e.NoDefaults {
		arguments = append(arguments, "--no-default-features")
	}
	return arguments
}

// Command returns the edit as a line for a shell.
func (e Edit) Command() string { return ShellLine(append([]string{"cargo"}, e.Arguments()...)) }

// Locked returns what a lockfile holds of the crate that a declaration names, among its owner's dependencies.
// That is one package, unless the owner also declares another release line.
func Locked(f *lockfile.File, d catalog.Declaration) []lockfile.ID {
	var locked []lockfile.ID
	for _, owner := range f.Named(d.Owner) {
		for _, child := range owner.Dependencies {
			if owner.Source.IsPath() && child.Name == d.Name {
				locked = append(locked, child)
			}
		}
	}
	return locked
}

// Satisfies reports whether a package can stand for a declaration. Cargo alone checks a folder or a repository.
func Satisfies(id lockfile.ID, d catalog.Declaration) bool {
	return !id.Source.IsRegistry() || d.Accepts(id.Version)
}

// EditsToAllow returns the edits after which a workspace's manifests allow a lockfile. A declaration goes back to
// the requirement that it had in an earlier workspace, which may be nil, if that one will do.
func EditsToAllow(f *lockfile.File, w, earlier *catalog.Workspace) []Edit {
	var edits []Edit
	for _, d := range w.Declarations {
		locked := Locked(f, d)
		if slices.ContainsFunc(locked, func(id lockfile.ID) bool { return Satisfies(id, d) }) {
			continue
		}
		at := slices.IndexFunc(locked, func(id lockfile.ID) bool { return !isDeclared(w, d.Owner, id) })
		if at < 0 {
			continue
		}
		id := locked[at]
		before, found := Counterpart(earlier, d)
		switch {
		case found && before.Accepts(id.Version):
			d.Requirement = before.Requirement
		case strings.HasPrefix(d.Requirement, "="):
			d.Requirement = "=" + withoutBuild(id.Version)
		default:
			d.Requirement = withoutBuild(id.Version)
		}
		edits = append(edits, Edit{Declaration: d})
	}
	return edits
}

func isDeclared(w *catalog.Workspace, owner string, id lockfile.ID) bool {
	return slices.ContainsFunc(w.Declarations, func(d catalog.Declaration) bool {
		return d.Owner == owner && d.Name == id.Name && Satisfies(id, d)
	})
}

// Counterpart finds a declaration in another workspace, which may be nil.
func Counterpart(w *catalog.Workspace, d catalog.Declaration) (catalog.Declaration, bool) {
	if w != nil {
		for _, other := range w.Declarations {
			if other.SamePlace(d) && other.Name == d.Name {
				return other, true
			}
		}
	}
	return catalog.Declaration{}, false
}

// withoutBuild drops a version's build metadata, which Cargo warns of in a requirement.
func withoutBuild(version string) string {
	version, _, _ = strings.Cut(version, "+")
	return version
}

// Pins returns the edits that hold a package of a lockfile where it is, even when the project is resolved afresh.
// One that the project does not name itself is added to it. There are none for such a package from git.
func Pins(f *lockfile.File, w *catalog.Workspace, config *catalog.Config, id lockfile.ID) []Edit {
	var direct []Edit
	for _, d := range w.Declarations {
		if slices.Contains(lockedFor(f, w, d), id) {
			direct = append(direct, pin(d, id))
		}
	}
	if len(direct) > 0 || id.Source.IsGit() {
		return direct
	}
	added, isNeeded := NewDeclaration(f, w, config, id)
	if !isNeeded {
		return nil
	}
	added.NoDefaults = true // the pin must not change what is built
	return []Edit{pin(added, id)}
}

// lockedFor is [Locked] without the packages that stand for the owner's other declarations.
func lockedFor(f *lockfile.File, w *catalog.Workspace, d catalog.Declaration) []lockfile.ID {
	return slices.DeleteFunc(Locked(f, d), func(id lockfile.ID) bool { return !Satisfies(id, d) && isDeclared(w, d.Owner, id) })
}

// NewDeclaration returns the line by which a project can name a package that it has only through others, but for its
// requirement. It goes beside what brings the package in, so that a test's dependency is not forced on the crate's users.
// Where the lockfile shows nothing that does, it is a plain dependency of the first member.
func NewDeclaration(
	f *lockfile.File, w *catalog.Workspace, config *catalog.Config, id lockfile.ID,
) (_ catalog.Declaration, isBroughtIn bool) {
	leading := slices.DeleteFunc(slices.Clone(w.Declarations), func(d catalog.Declaration) bool {
		return !f.Beneath(lockedFor(f, w, d)...)[id]
	})
	via := catalog.Declaration{Table: catalog.NormalTable}
	switch {
	case len(leading) > 0:
		via = slices.MinFunc(leading, func(a, b catalog.Declaration) int { return narrowness(a) - narrowness(b) })
	case len(w.Members) > 0:
		via.Owner = slices.Min(slices.Collect(maps.Keys(w.Members)))
	}
	added := catalog.Declaration{
		Need:     catalog.Need{Name: id.Name},
		Owner:    via.Owner,
		Key:      id.Name,
		Table:    via.Table,
		Target:   via.Target,
		Registry: config.RegistryName(id.Source),
	}
	isTaken := func(d catalog.Declaration) bool { return d.Owner == added.Owner && d.Key == added.Key }
	if slices.ContainsFunc(w.Declarations, isTaken) {
		added.Key += "-pin"
	}
	return added, len(leading) > 0
}

// narrowness counts the ways in which a declaration applies to fewer builds than a plain dependency does.
func narrowness(d catalog.Declaration) int {
	count := 0
	ways := []bool{d.Table != catalog.NormalTable, d.Table == catalog.DevTable, d.Target != "", d.Path != ""}
	for _, narrows := range ways {
		if narrows {
			count++
		}
	}
	return count
}

func pin(d catalog.Declaration, id lockfile.ID) Edit {
	if id.Source.IsGit() {
		return Edit{Declaration: d, Git: id.Source.Repository(), Rev: id.Precise(), IsPin: true}
	}
	d.Requirement = "=" + withoutBuild(id.Version)
	return Edit{Declaration: d, IsPin: true}
}
