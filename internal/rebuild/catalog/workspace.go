package catalog

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"depgraph/internal/crate"
)

// Workspace is the packages that a project has as folders: its members and path dependencies.
type Workspace struct {
	Packages map[string][]Release
	Folders  []string // of those packages, and of the workspaces that they inherit from

	// These are of the members alone, which are the packages that `cargo add` can edit.
	Members      map[string]string // each one's folder, by its name
	Declarations []Declaration
	RustVersion  string // the oldest that any of them promises; may be empty

	root    string
	read    ReadFile
	visited map[string]bool
}

// ReadWorkspace reads the manifest in a folder, and all that it leads to.
// A manifest that cannot be read is left out, so that what its package requires is unknown.
func ReadWorkspace(read ReadFile, root string, more ...string) *Workspace {
	w := &Workspace{
		Packages: map[string][]Release{},
		Members:  map[string]string{},
		root:     filepath.Clean(root),
		read:     read,
		visited:  map[string]bool{},
	}
	for _, folder := range append([]string{root}, more...) {
		w.visit(filepath.Clean(folder))
	}
	slices.Sort(w.Folders)
	w.Folders = slices.Compact(w.Folders)
	return w
}

// Loosen lets a planner disregard the requirement of a declaration.
func (w *Workspace) Loosen(d Declaration) {
	for _, release := range w.Packages[d.Owner] {
		for i := range release.Needs {
			if release.Needs[i] == d.Need {
				release.Needs[i].Loose = true
			}
		}
	}
}

func (w *Workspace) visit(folder string) {
	if w.visited[folder] {
		return
	}
	w.visited[folder] = true
	m, err := readManifest(w.read, folder)
	if err != nil {
		return
	}
	root := m.workspaceRoot(w.read)
	w.Folders = append(w.Folders, folder, root.folder)
	next := append(m.members(), m.Replace.folders(folder)...)
	for _, patch := range m.Patch {
		next = append(next, patch.folders(folder)...)
	}
	if m.Package != nil {
		w.addPackage(m, root)
		for _, d := range m.declarations(root) {
			if d.Path != "" {
				next = append(next, d.Path)
			}
		}
	}
	for _, path := range next {
		w.visit(filepath.Clean(path))
	}
}

func (w *Workspace) addPackage(m, root *manifest) {
	release := m.release(root, true)
	w.Packages[m.Package.Name] = append(w.Packages[m.Package.Name], release)
	if m.folder != w.root && root.folder != w.root {
		return
	}
	w.Members[m.Package.Name] = m.folder
	w.Declarations = append(w.Declarations, m.declarations(root)...)
	promised := release.RustVersion
	if promised != "" && (w.RustVersion == "" || crate.CompareRust(promised, w.RustVersion) < 0) {
		w.RustVersion = promised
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

// FindRoot returns the folder of the workspace that a folder lies in, or "" if it is in none.
func FindRoot(folder string) string {
	for _, above := range Ancestors(folder) {
		if m, err := readManifest(os.ReadFile, above); err == nil {
			return m.workspaceRoot(os.ReadFile).folder
		}
	}
	return ""
}
