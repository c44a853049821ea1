package catalog

import (
	"cmp"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// manifest is the part of a Cargo.toml that says what a package requires.
type manifest struct {
	dependencyTables
	Package *struct {
		Name    string
		Version any // a string, or {workspace = true}
		Links   string
	}
	Target    map[string]dependencyTables
	Patch     map[string]dependencies
	Replace   dependencies
	Workspace *struct {
		Members      []string
		Dependencies dependencies
		Package      struct{ Version string }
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
	Need
	path      string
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
	add := func(table dependencies, dev bool) {
		for _, key := range table.keys() {
			d := table.get(key)
			optional := d.Optional || dev
			base := m.folder
			if d.inherited && root.Workspace != nil {
				d = root.Workspace.Dependencies.get(key)
				base = root.folder
			}
			d.Optional = optional
			d.path = Under(base, d.path)
			all = append(all, d)
		}
	}
	platforms := []dependencyTables{m.dependencyTables}
	for _, target := range slices.Sorted(maps.Keys(m.Target)) {
		platforms = append(platforms, m.Target[target])
	}
	for _, tables := range platforms {
		add(tables.Dependencies, false)
		add(tables.Build, false)
		if withDev {
			add(tables.Dev, true)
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
	release := Release{Version: cmp.Or(version, "0.0.0"), Links: m.Package.Links}
	for _, d := range m.all(root, withDev) {
		release.Needs = append(release.Needs, d.Need)
	}
	return release
}

// Workspace is the packages that a project has as folders: its members and path dependencies.
type Workspace struct {
	Packages map[string][]Release
	Folders  []string // of those packages, and of the workspaces that they inherit from

	read map[string]bool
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
