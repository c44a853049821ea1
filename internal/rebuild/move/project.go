package move

import (
	"os"
	"path/filepath"

	"depgraph/internal/crate"
	"depgraph/internal/rebuild/catalog"
	"depgraph/internal/rebuild/lockfile"
)

// Project is a lockfile on this machine, with what can be read around it of the releases and their requirements.
type Project struct {
	lockfile *lockfile.File
	disk     *catalog.Disk // nil if the configuration cannot be read
}

// OpenProject reads what lies around a Cargo.lock, or the output of `cargo metadata`. A pipe has nothing around it.
func OpenProject(path string, graph *crate.Resolution) Project {
	project := Project{lockfile: lockfile.FromResolution(graph)}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return project
	}
	folder, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return project
	}
	if config, err := catalog.ReadConfig(folder); err == nil {
		project.disk = catalog.Open(folder, config, project.lockfile)
	}
	return project
}

// Suggest says how to move one of the project's packages to another version.
func (p Project) Suggest(from crate.Package, to string) Advice {
	if p.disk == nil {
		return Suggest(p.lockfile, nil, from, to)
	}
	id, found := locked(p.lockfile, from)
	if found && id.Source.IsRegistry() && p.disk.Config.Origin(id.Source).Kind == catalog.Vendor {
		advice := Suggest(p.lockfile, nil, from, to)
		advice.Doubt = "The packages are vendored, and there `cargo update` exits 0 and changes nothing. " +
			"Take the replacement out of .cargo/config.toml first, and run `cargo vendor` after. " + advice.Doubt
		return advice
	}
	return Suggest(p.lockfile, p.disk, from, to)
}
