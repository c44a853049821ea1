package workbench

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"depgraph/internal/rebuild/catalog"
	"depgraph/internal/rebuild/sandbox"
)

// confinement is how much of the machine a run of the command gets.
type confinement int

const (
	unconfined confinement = iota
	confined
	widened // confined, but it gets the whole environment and may read every file
)

func (b *Bench) usualConfinement() confinement {
	if b.options.Sandbox == sandbox.None {
		return unconfined
	}
	return confined
}

// readable returns what a confined build may read beyond its copy: the toolchain, programs and fetched packages.
func (b *Bench) readable() ([]string, error) {
	p := b.project
	paths := slices.Concat(p.config.Folders(catalog.LocalRegistry), downloadFolders(), b.programs())
	paths = append(paths, p.Toolchain.sysroot, rustupHome())
	if p.repository.objects != "" {
		paths = append(paths, p.repository.objects)
	}
	configs, err := b.configsAboveCopy()
	return append(paths, configs...), err
}

// programs returns the folders on the PATH, and the files that the command names, such as a script.
func (b *Bench) programs() []string {
	var paths []string
	home, _ := os.UserHomeDir() // without one there is none to hide
	private := []string{home, catalog.Home(), b.project.Root}
	for _, folder := range filepath.SplitList(os.Getenv("PATH")) {
		holdsIt := func(path string) bool { return within(folder, path) }
		if filepath.IsAbs(folder) && !slices.ContainsFunc(private, holdsIt) {
			paths = append(paths, filepath.Clean(folder))
		}
	}
	files := slices.Clone(b.command)
	for _, program := range []string{"cargo", "rustc", "rustdoc"} {
		path, _ := exec.LookPath(program) // a build says which is missing
		files = append(files, path)
	}
	for _, path := range files {
		// A link in the copy is passed over, since a build can point it anywhere.
		if !filepath.IsAbs(path) || within(b.builder.top, path) {
			continue
		}
		if resolved, err := filepath.EvalSymlinks(path); err == nil && !isFolder(path) {
			paths = append(paths, filepath.Clean(path), resolved)
		}
	}
	return paths
}

// configsAboveCopy returns the configuration that Cargo finds above the cache folder, as it does ~/.cargo's.
// Cargo stops at a file that it can see and not read, so a sandbox that hides no names must let it be read.
func (b *Bench) configsAboveCopy() ([]string, error) {
	if b.options.Sandbox.HidesNames() {
		return nil, nil
	}
	config, err := catalog.ReadConfig(b.folder)
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, file := range config.Files {
		if !b.builder.liesBelow(file) {
			continue
		}
		if _, hasSecrets, _ := editSettings(file.Path, dropSecrets); hasSecrets { // it has just been read
			return nil, fmt.Errorf("%s holds a token or a password, which %s cannot hide from a build under %s; "+
				"move tokens to credentials.toml, or set DEPGRAPH_CACHE to a folder elsewhere",
				file.Path, b.options.Sandbox, filepath.Dir(filepath.Dir(file.Via)))
		}
		paths = append(paths, file.Path)
	}
	return paths, nil
}

func rustupHome() string {
	home, _ := os.UserHomeDir()
	folder, _ := filepath.Abs(cmp.Or(os.Getenv("RUSTUP_HOME"), filepath.Join(home, ".rustup")))
	return folder
}
