package catalog

import (
	"cmp"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"depgraph/internal/crate"
)

// manifest is the part of a Cargo.toml that says what a package requires.
type manifest struct {
	dependencyTables
	Package *struct {
		Name    string
		Version any // a string, or {workspace = true}
		Rust    any `toml:"rust-version"` // likewise
		Links   string
	}
	Target    map[string]dependencyTables
	Patch     map[string]dependencies
	Replace   dependencies
	Workspace *struct {
		Members      []string
		Dependencies dependencies
		Package      struct {
			Version string
			Rust    string `toml:"rust-version"`
		}
	}

	folder string
}

type dependencyTables struct {
	Dependencies dependencies
	Build        dependencies `toml:"build-dependencies"`
	Dev          dependencies `toml:"dev-dependencies"`
}

// dependencies is a table of a manifest, where each value is a requirement or a table.
type dependencies map[string]any

type dependency struct {
	Declaration
	path      string
	git       bool
	inherited bool // from the workspace's manifest
}

func (d dependencies) get(key string) dependency {
	requirement, _ := d[key].(string)
	table, _ := d[key].(map[string]any)
	version, _ := table["version"].(string)
	published, _ := table["package"].(string)

	var found dependency
	found.Name = cmp.Or(published, key)
	found.Requirement = cmp.Or(requirement, version, "*")
	found.Optional, _ = table["optional"].(bool)
	found.path, _ = table["path"].(string)
	_, found.git = table["git"]
	found.inherited, _ = table["workspace"].(bool)
	return found
}

func (d dependencies) keys() []string { return slices.Sorted(maps.Keys(d)) }

// folders returns the folders of those that are paths.
func (d dependencies) folders(base string) []string {
	var folders []string
	for _, key := range d.keys() {
		if path := d.get(key).path; path != "" {
			folders = append(folders, Under(base, path))
		}
	}
	return folders
}

func readManifest(folder string) (*manifest, error) {
	m := &manifest{folder: folder}
	return m, readTOML(filepath.Join(folder, "Cargo.toml"), m)
}

// workspaceRoot returns the manifest that a package inherits from: the nearest with a [workspace], else its own.
func (m *manifest) workspaceRoot() *manifest {
	for _, folder := range Ancestors(m.folder) {
		above, err := readManifest(folder)
		if err == nil && above.Workspace != nil {
			return above
		}
	}
	return m
}

// all returns the dependencies of every platform, with their paths made absolute.
func (m *manifest) all(root *manifest, withDev bool) []dependency {
	var all []dependency
	add := func(table dependencies, kind Table, target string) {
		for _, key := range table.keys() {
			d := table.get(key)
			optional := d.Optional || kind == DevDependencies
			base := m.folder
			if d.inherited && root.Workspace != nil {
				d = root.Workspace.Dependencies.get(key)
				base = root.folder
			}
			d.Optional = optional
			d.Package, d.Key, d.Table, d.Target = m.Package.Name, key, kind, target
			d.path = Under(base, d.path)
			all = append(all, d)
		}
	}
	platforms := map[string]dependencyTables{"": m.dependencyTables}
	maps.Copy(platforms, m.Target)
	for _, target := range slices.Sorted(maps.Keys(platforms)) {
		tables := platforms[target]
		add(tables.Dependencies, Dependencies, target)
		add(tables.Build, BuildDependencies, target)
		if withDev {
			add(tables.Dev, DevDependencies, target)
		}
	}
	return all
}

func (m *manifest) release(root *manifest, withDev bool) Release {
	version, _ := m.Package.Version.(string)
	_, inherited := m.Package.Version.(map[string]any)
	if inherited && root.Workspace != nil {
		version = root.Workspace.Package.Version
	}
	rust, _ := m.Package.Rust.(string)
	if _, inherited := m.Package.Rust.(map[string]any); inherited && root.Workspace != nil {
		rust = root.Workspace.Package.Rust
	}
	release := Release{Version: cmp.Or(version, "0.0.0"), Links: m.Package.Links, Rust: rust}
	for _, d := range m.all(root, withDev) {
		release.Needs = append(release.Needs, d.Need)
	}
	return release
}

// Workspace is the packages that a project has as folders: its members and path dependencies.
type Workspace struct {
	Packages map[string][]Release
	Folders  []string // of those packages, and of the workspaces that they inherit from

	declarations []Declaration
	read         map[string]bool
}

// PromisedRust returns the oldest `rust-version` among the packages, or "" if none has one.
func (w *Workspace) PromisedRust() string {
	oldest := ""
	for _, releases := range w.Packages {
		for _, release := range releases {
			if release.Rust != "" && (oldest == "" || crate.CompareRust(release.Rust, oldest) < 0) {
				oldest = release.Rust
			}
		}
	}
	return oldest
}

// ReadWorkspace reads the manifest in a folder, and all that it leads to.
// A manifest that cannot be read is left out, so that what its package requires is unknown.
func ReadWorkspace(root string, more ...string) *Workspace {
	w := &Workspace{Packages: map[string][]Release{}, read: map[string]bool{}}
	for _, folder := range append([]string{root}, more...) {
		w.visit(filepath.Clean(folder))
	}
	slices.Sort(w.Folders)
	w.Folders = slices.Compact(w.Folders)
	return w
}

func (w *Workspace) visit(folder string) {
	if w.read[folder] {
		return
	}
	w.read[folder] = true
	m, err := readManifest(folder)
	if err != nil {
		return
	}
	root := m.workspaceRoot()
	w.Folders = append(w.Folders, folder, root.folder)
	next := append(m.members(), m.Replace.folders(folder)...)
	for _, patch := range m.Patch {
		next = append(next, patch.folders(folder)...)
	}
	if m.Package != nil {
		w.Packages[m.Package.Name] = append(w.Packages[m.Package.Name], m.release(root, true))
		for _, d := range m.all(root, true) {
			if d.path != "" {
				next = append(next, d.path)
			} else if !d.git {
				w.declarations = append(w.declarations, d.Declaration)
			}
		}
	}
	for _, path := range next {
		w.visit(filepath.Clean(path))
	}
}

func (m *manifest) members() []string {
	if m.Workspace == nil {
		return nil
	}
	var folders []string
	for _, pattern := range m.Workspace.Members {
		if !strings.ContainsAny(pattern, "*?[") {
			folders = append(folders, Under(m.folder, pattern))
			continue
		}
		pattern = filepath.ToSlash(filepath.Clean(pattern))
		matches, _ := fs.Glob(os.DirFS(m.folder), pattern) // Cargo reports a bad pattern
		for _, match := range matches {
			folders = append(folders, filepath.Join(m.folder, match))
		}
	}
	return folders
}
