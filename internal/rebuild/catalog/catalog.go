// Package catalog lists the releases that a project can choose from, and what each requires.
//
// It reads only files: Cargo's configuration, the project's manifests, local and vendored sources, and
// the copy of a remote registry's index that Cargo keeps. So it needs no credentials, and runs no program.
package catalog

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"depgraph/internal/crate"
	"depgraph/internal/rebuild/lockfile"
)

// Release is a version of a crate, or a commit of a repository.
type Release struct {
	Version  string // empty for a commit
	Commit   string
	Checksum string
	Yanked   bool
	Links    string // a native library, which only one package of a lockfile may claim
	Needs    []Need

	RustVersion string    // the oldest Rust that it supports; empty if it states none
	Published   time.Time // zero if the index does not say
	Features    []string  // that can be asked of it
}

// Precise returns what `cargo update --precise` takes for the release.
func (r Release) Precise() string { return cmp.Or(r.Commit, r.Version) }

// Supports reports whether the release allows a version of Rust, as far as it says. Any supports the empty version.
func (r Release) Supports(rust string) bool {
	return rust == "" || crate.CompareRust(r.RustVersion, rust) <= 0
}

// Need is what a release asks of another crate.
type Need struct {
	Name        string
	Requirement string
	Optional    bool // it applies only under some feature, or in the package's own tests
	Loose       bool // it is the project's own, and may be rewritten to let another version in
}

// Accepts reports whether the requirement allows a version.
func (n Need) Accepts(version string) bool {
	requirement, err := crate.ParseRequirement(n.Requirement)
	return err == nil && requirement.Matches(version)
}

// Catalog lists releases.
type Catalog interface {
	// Releases returns a crate's releases in semver order, or nothing where they are not known.
	// A path has the one release that its manifest describes, and a repository has commits, oldest first.
	Releases(name string, source crate.Source) []Release
}

// Find returns what a catalog, which may be nil, knows of a package.
func Find(c Catalog, id lockfile.ID) (Release, bool) {
	if c == nil {
		return Release{}, false
	}
	for _, release := range c.Releases(id.Name, id.Source) {
		if release.Precise() == id.Precise() {
			return release, true
		}
	}
	return Release{}, false
}

// Disk is the catalog of a project on this machine.
type Disk struct {
	Config    *Config
	Workspace *Workspace

	locked   *lockfile.File
	releases map[listing][]Release
	vendored map[string]map[string][]Release // by folder, then by name
}

type listing struct {
	name   string
	source crate.Source
}

// Open returns the catalog of the workspace in a folder.
// The lockfile serves to tell one registry's index from another's.
func Open(root string, config *Config, locked *lockfile.File) *Disk {
	return &Disk{
		Config:    config,
		Workspace: ReadWorkspace(os.ReadFile, root, config.PatchFolders()...),
		locked:    locked,
		releases:  map[listing][]Release{},
		vendored:  map[string]map[string][]Release{},
	}
}

// Releases implements Catalog.
func (d *Disk) Releases(name string, source crate.Source) []Release {
	if source.IsPath() {
		return d.Workspace.Packages[name]
	}
	if source.IsGit() || !crate.IsName(name) {
		return nil
	}
	key := listing{name: name, source: source}
	if len(d.releases[key]) == 0 { // Cargo may have fetched it since it was last asked for
		releases := d.read(name, source)
		slices.SortFunc(releases, func(a, b Release) int { return crate.CompareVersions(a.Version, b.Version) })
		d.releases[key] = releases
	}
	return d.releases[key]
}

func (d *Disk) read(name string, source crate.Source) []Release {
	origin := d.Config.Origin(source)
	switch origin.Kind {
	case LocalRegistry:
		return readIndexFile(filepath.Join(origin.Location, "index", crate.IndexPath(name)))
	case Vendor:
		if d.vendored[origin.Location] == nil {
			d.vendored[origin.Location] = readVendor(origin.Location)
		}
		return d.vendored[origin.Location][name]
	default:
		return d.readCached(name, source, origin)
	}
}

// readCached reads Cargo's copy of a remote index. Its folder is named by the host and a hash that changes with
// Cargo's version, so there may be several. The newest that agrees with the lockfile's checksums is taken.
func (d *Disk) readCached(name string, source crate.Source, origin Origin) []Release {
	var newest []Release
	var newestTime int64
	for _, folder := range origin.cacheFolders(d.Config.Home) {
		path := filepath.Join(folder, ".cache", crate.IndexPath(name))
		info, err := os.Stat(path)
		if err != nil || info.ModTime().UnixNano() < newestTime {
			continue
		}
		releases := readIndexFile(path)
		if d.agreesWithLockfile(name, source, releases) {
			newest = releases
			newestTime = info.ModTime().UnixNano()
		}
	}
	return newest
}

func (d *Disk) agreesWithLockfile(name string, source crate.Source, releases []Release) bool {
	for _, p := range d.locked.Named(name) {
		if p.Source != source || p.Checksum == "" {
			continue
		}
		if !slices.ContainsFunc(releases, func(r Release) bool { return r.Checksum == p.Checksum }) {
			return false
		}
	}
	return true
}

// readIndexFile reads an index file, or Cargo's copy of one.
func readIndexFile(path string) []Release {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil
	}
	listed, _ := crate.ParseIndexFile(data) // Cargo too passes over a line that it cannot read
	var releases []Release
	for _, r := range listed {
		release := Release{Version: r.Version, Checksum: r.Checksum, Yanked: r.Yanked, Links: r.Links}
		release.RustVersion = r.RustVersion
		release.Published, _ = time.Parse(time.RFC3339, r.PubTime) // most old lines have none
		release.Features = slices.Sorted(maps.Keys(r.Features))
		for _, dep := range r.Deps {
			if dep.Optional {
				release.Features = append(release.Features, dep.Name)
			}
			if !dep.IsDev() {
				need := Need{Name: dep.Crate(), Requirement: cmp.Or(dep.Req, "*"), Optional: dep.Optional}
				release.Needs = append(release.Needs, need)
			}
		}
		releases = append(releases, release)
	}
	return releases
}

func readVendor(folder string) map[string][]Release {
	releases := map[string][]Release{}
	entries, _ := os.ReadDir(folder) // a folder that is missing offers nothing, and Cargo says so
	for _, entry := range entries {
		m, err := readManifest(os.ReadFile, filepath.Join(folder, entry.Name()))
		if err == nil && m.Package != nil {
			releases[m.Package.Name] = append(releases[m.Package.Name], m.release(m, false))
		}
	}
	return releases
}
