package catalog

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"depgraph/internal/crate"
	"depgraph/internal/text"
)

// Config is what Cargo's configuration says of where packages come from.
// No stable command of Cargo's prints it, and a lockfile names crates.io even when that is replaced.
type Config struct {
	Home  string // Cargo's
	Files []File // that were read, the one that takes precedence first

	sources    map[string]sourceTable
	registries map[string]string // each one's index
	patches    []string          // folders
}

// File is one of Cargo's configuration files.
type File struct {
	Path string
	Via  string // the file that Cargo finds by its place: this one, or the one whose includes lead to it
}

// Base returns the folder that the file's relative paths start from.
func (f File) Base() string { return filepath.Dir(filepath.Dir(f.Path)) }

type sourceTable struct {
	ReplaceWith   string `toml:"replace-with"`
	Registry      string `toml:"registry"`
	LocalRegistry string `toml:"local-registry"`
	Directory     string `toml:"directory"`
}

type configFile struct {
	Include    any                               `toml:"include"` // a list of paths, or of tables that have one
	Source     map[string]sourceTable            `toml:"source"`
	Registries map[string]struct{ Index string } `toml:"registries"`
	Patch      map[string]dependencies           `toml:"patch"`
	Paths      []string                          `toml:"paths"`
}

const (
	cratesIOName  = "crates-io"
	cratesIOIndex = "sparse+https://index.crates.io/"
)

// Home returns the folder where Cargo keeps its downloads and the user's configuration.
func Home() string {
	user, _ := os.UserHomeDir() // without one Cargo fails too, and says why
	home, _ := filepath.Abs(cmp.Or(os.Getenv("CARGO_HOME"), filepath.Join(user, ".cargo")))
	return home
}

// configIn returns the configuration in a folder such as .cargo, or "".
func configIn(folder string) string {
	for _, name := range []string{"config", "config.toml"} { // Cargo prefers the older name
		info, err := os.Stat(filepath.Join(folder, name))
		if err == nil && !info.IsDir() {
			return filepath.Join(folder, name)
		}
	}
	return ""
}

// ReadConfig reads the configuration that applies in a folder, given by its absolute path.
func ReadConfig(folder string) (*Config, error) {
	c := &Config{Home: Home(), sources: map[string]sourceTable{}, registries: map[string]string{}}
	var places []string
	for _, ancestor := range Ancestors(folder) {
		places = append(places, filepath.Join(ancestor, ".cargo"))
	}
	for _, place := range append(places, c.Home) {
		if path := configIn(place); path != "" {
			if err := c.read(File{Path: path, Via: path}); err != nil {
				return nil, err
			}
		}
	}
	return c, nil
}

// read adds a file and those that it includes. Its own values take precedence, and then the last included file's.
func (c *Config) read(f File) error {
	if slices.ContainsFunc(c.Files, func(other File) bool { return other.Path == f.Path }) {
		return nil
	}
	var file configFile
	err := readTOML(f.Path, &file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // Cargo reports an included file that is missing, unless it is optional
	}
	if err != nil {
		return fmt.Errorf("%s: %w; cargo cannot read it either, so mend it first", f.Path, err)
	}
	c.Files = append(c.Files, f)
	c.add(file, f.Base())
	includes, _ := file.Include.([]any)
	for _, include := range slices.Backward(includes) {
		if table, isTable := include.(map[string]any); isTable {
			include = table["path"]
		}
		if path, _ := include.(string); path != "" {
			if err := c.read(File{Path: Under(filepath.Dir(f.Path), path), Via: f.Via}); err != nil {
				return err
			}
		}
	}
	return nil
}

// Ancestors returns a folder and those above it, nearest first.
func Ancestors(folder string) []string {
	folders := []string{folder}
	for filepath.Dir(folder) != folder {
		folder = filepath.Dir(folder)
		folders = append(folders, folder)
	}
	return folders
}

func readTOML[T any](path string, into *T) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return toml.Unmarshal(text.Decode(data), into)
}

// add takes from a file what the earlier ones left unsaid. Its paths are relative to base.
func (c *Config) add(file configFile, base string) {
	for name, table := range file.Source {
		earlier := c.sources[name]
		c.sources[name] = sourceTable{
			ReplaceWith:   cmp.Or(earlier.ReplaceWith, table.ReplaceWith),
			Registry:      cmp.Or(earlier.Registry, table.Registry),
			LocalRegistry: cmp.Or(earlier.LocalRegistry, Under(base, table.LocalRegistry)),
			Directory:     cmp.Or(earlier.Directory, Under(base, table.Directory)),
		}
	}
	for name, registry := range file.Registries {
		c.registries[name] = cmp.Or(c.registries[name], registry.Index)
	}
	for _, patch := range file.Patch {
		c.patches = append(c.patches, patch.folders(base)...)
	}
	for _, path := range file.Paths {
		c.patches = append(c.patches, Under(base, path))
	}
}

// Under returns a path from a configuration or a manifest as an absolute one. An empty path stays empty.
func Under(base, path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(base, path)
}

// PatchFolders returns the folders that the configuration puts in the place of published packages.
func (c *Config) PatchFolders() []string { return c.patches }

// Folders returns the folders of the sources of a kind.
func (c *Config) Folders(kind Kind) []string {
	var folders []string
	for _, name := range slices.Sorted(maps.Keys(c.sources)) {
		switch table := c.sources[name]; {
		case kind == LocalRegistry && table.LocalRegistry != "":
			folders = append(folders, table.LocalRegistry)
		case kind == Vendor && table.Directory != "":
			folders = append(folders, table.Directory)
		}
	}
	return folders
}

// IsVendor reports whether a source, by its name in the configuration, is a vendor folder.
func (c *Config) IsVendor(name string) bool { return c.sources[name].Directory != "" }

// Kind is a way of providing a registry's packages.
type Kind int

// The kinds.
const (
	Remote        Kind = iota // an index over HTTP or in git
	LocalRegistry             // a folder with an index and .crate files
	Vendor                    // a folder of unpacked packages, as a rule only the locked ones
)

// Origin is where a source's packages really come from.
type Origin struct {
	Kind     Kind
	Location string // a folder, or a URL
}

// Origin follows a registry's replacements to their end.
func (c *Config) Origin(source crate.Source) Origin {
	origin := Origin{Kind: Remote, Location: strings.TrimPrefix(string(source), "registry+")}
	name := c.nameOf(origin.Location)
	if source == crate.CratesIO {
		origin.Location = cratesIOIndex
		name = cratesIOName
	}
	for range len(c.sources) { // Cargo refuses a cycle
		name = cmp.Or(c.sources[name].ReplaceWith, name)
	}
	table := c.sources[name]
	switch {
	case table.LocalRegistry != "":
		return Origin{Kind: LocalRegistry, Location: table.LocalRegistry}
	case table.Directory != "":
		return Origin{Kind: Vendor, Location: table.Directory}
	}
	variable := "CARGO_REGISTRIES_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_")) + "_INDEX"
	origin.Location = cmp.Or(table.Registry, os.Getenv(variable), c.registries[name], origin.Location)
	return origin
}

func (c *Config) nameOf(address string) string {
	for name, table := range c.sources {
		if table.Registry != "" && strings.TrimSuffix(table.Registry, "/") == strings.TrimSuffix(address, "/") {
			return name
		}
	}
	return ""
}

// cacheFolders returns the folders in Cargo's home that may hold its copy of this index.
func (o Origin) cacheFolders(home string) []string {
	address, err := url.Parse(strings.TrimPrefix(o.Location, "sparse+"))
	if err != nil {
		return nil
	}
	hosts := []string{address.Hostname()}
	if o.Location == cratesIOIndex {
		hosts = append(hosts, "github.com") // under the git protocol
	}
	indexes := filepath.Join(home, "registry", "index")
	entries, _ := os.ReadDir(indexes) // it is missing until Cargo has fetched something
	var folders []string
	for _, entry := range entries {
		hash := strings.LastIndexByte(entry.Name(), '-')
		if hash >= 0 && slices.Contains(hosts, entry.Name()[:hash]) {
			folders = append(folders, filepath.Join(indexes, entry.Name()))
		}
	}
	return folders
}

// RegistryName returns what the configuration calls a source's registry, or "" for crates.io.
func (c *Config) RegistryName(source crate.Source) string {
	address := strings.TrimSuffix(strings.TrimPrefix(string(source), "registry+"), "/")
	for _, name := range slices.Sorted(maps.Keys(c.registries)) {
		if source != crate.CratesIO && strings.TrimSuffix(c.registries[name], "/") == address {
			return name
		}
	}
	return ""
}
