package catalog

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"

	"github.com/pelletier/go-toml/v2"

	"depgraph/internal/text"
)

// manifest is the part of a Cargo.toml that says what a package requires.
type manifest struct {
	dependencyTables
	Package *struct {
		Name        string
		Version     any // a string, or {workspace = true}
		RustVersion any `toml:"rust-version"` // likewise
		Links       string
	}
	Target    map[string]dependencyTables
	Patch     map[string]dependencies
	Replace   dependencies
	Workspace *struct {
		Members      []string
		Dependencies dependencies
		Package      struct {
			Version     string
			RustVersion string `toml:"rust-version"`
		}
	}

	folder string
}

type dependencyTables struct {
	Dependencies dependencies
	Build        dependencies `toml:"build-dependencies"`
	Dev          dependencies `toml:"dev-dependencies"`
}

// Table is a kind of dependency, as a manifest names it.
type Table string

// The tables.
const (
	NormalTable Table = "dependencies"
	BuildTable  Table = "build-dependencies"
	DevTable    Table = "dev-dependencies"
)

// Declaration is a dependency as a manifest declares it, with what it inherits from its workspace.
type Declaration struct {
	Need
	Owner  string // the package that declares it
	Folder string // of the manifest that holds the requirement
	Key    string // which is not the crate's name if it is renamed
	Table  Table
	Target string // a triple or a cfg(...); empty for all

	Inherited  bool // from [workspace.dependencies]
	Features   []string
	NoDefaults bool
	Registry   string // its name in Cargo's configuration; empty for crates.io
	Path       string // for a folder
}

// SamePlace reports whether two declarations are the same entry of the same package.
func (d Declaration) SamePlace(other Declaration) bool {
	return d.Owner == other.Owner && d.Key == other.Key && d.Table == other.Table && d.Target == other.Target
}

// dependencies is a table of a manifest, where each value is a requirement or a table.
type dependencies map[string]any

func (d dependencies) get(key string) Declaration {
	requirement, _ := d[key].(string)
	table, _ := d[key].(map[string]any)
	version, _ := table["version"].(string)
	published, _ := table["package"].(string)

	found := Declaration{Key: key}
	found.Name = cmp.Or(published, key)
	found.Requirement = cmp.Or(requirement, version, "*")
	found.Optional, _ = table["optional"].(bool)
	found.Path, _ = table["path"].(string)
	found.Inherited, _ = table["workspace"].(bool)
	found.Registry, _ = table["registry"].(string)
	found.NoDefaults = table["default-features"] == false || table["default_features"] == false
	features, _ := table["features"].([]any)
	for _, feature := range features {
		if name, ok := feature.(string); ok {
			found.Features = append(found.Features, name)
		}
	}
	return found
}

func (d dependencies) keys() []string { return slices.Sorted(maps.Keys(d)) }

// folders returns the folders of those that are paths.
func (d dependencies) folders(base string) []string {
	var folders []string
	for _, key := range d.keys() {
		if path := d.get(key).Path; path != "" {
			folders = append(folders, Under(base, path))
		}
	}
	return folders
}

// ReadFile reads a file by its absolute path: from the disk, or as it was at some revision.
type ReadFile func(path string) ([]byte, error)

func readManifest(read ReadFile, folder string) (*manifest, error) {
	data, err := read(filepath.Join(folder, "Cargo.toml"))
	if err != nil {
		return nil, err
	}
	m := &manifest{folder: folder}
	return m, toml.Unmarshal(text.Decode(data), m)
}

// workspaceRoot returns the manifest that a package inherits from: the nearest with a [workspace], else its own.
func (m *manifest) workspaceRoot(read ReadFile) *manifest {
	for _, folder := range Ancestors(m.folder) {
		above, err := readManifest(read, folder)
		if err == nil && above.Workspace != nil {
			return above
		}
	}
	return m
}

// declarations returns a package's dependencies on every platform, with their paths made absolute.
func (m *manifest) declarations(root *manifest) []Declaration {
	var all []Declaration
	add := func(target string, table Table, declared dependencies) {
		for _, key := range declared.keys() {
			d := declared.get(key)
			d.Folder = m.folder
			if d.Inherited && root.Workspace != nil {
				d = inherit(d, root)
			}
			d.Owner = m.Package.Name
			d.Table = table
			d.Target = target
			d.Optional = d.Optional || table == DevTable
			d.Path = Under(d.Folder, d.Path)
			all = append(all, d)
		}
	}
	platforms := map[string]dependencyTables{"": m.dependencyTables}
	maps.Copy(platforms, m.Target)
	for _, target := range slices.Sorted(maps.Keys(platforms)) {
		add(target, NormalTable, platforms[target].Dependencies)
		add(target, BuildTable, platforms[target].Build)
		add(target, DevTable, platforms[target].Dev)
	}
	return all
}

func inherit(own Declaration, root *manifest) Declaration {
	d := root.Workspace.Dependencies.get(own.Key)
	d.Folder = root.folder
	d.Inherited = true
	d.Optional = own.Optional
	d.Features = append(d.Features, own.Features...)
	return d
}

func (m *manifest) release(root *manifest, withDev bool) Release {
	version, _ := m.Package.Version.(string)
	rustVersion, _ := m.Package.RustVersion.(string)
	if isInherited(m.Package.Version) && root.Workspace != nil {
		version = root.Workspace.Package.Version
	}
	if isInherited(m.Package.RustVersion) && root.Workspace != nil {
		rustVersion = root.Workspace.Package.RustVersion
	}
	release := Release{Version: cmp.Or(version, "0.0.0"), Links: m.Package.Links, RustVersion: rustVersion}
	for _, d := range m.declarations(root) {
		if withDev || d.Table != DevTable {
			release.Needs = append(release.Needs, d.Need)
		}
	}
	return release
}

func isInherited(value any) bool {
	_, isTable := value.(map[string]any)
	return isTable
}
