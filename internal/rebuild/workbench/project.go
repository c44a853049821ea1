package workbench

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"depgraph/internal/crate"
	"depgraph/internal/rebuild/catalog"
	"depgraph/internal/rebuild/lockfile"
)

const (
	lockfileName = "Cargo.lock"
	manifestName = "Cargo.toml"
)

// Project is a Cargo project in its own folder, which is only ever read.
type Project struct {
	Dir       string         // where the command is to run
	Root      string         // of its workspace, where the lockfile is
	Lockfile  *lockfile.File // nil if it has none
	Toolchain Toolchain
	// ResolvesAfresh says that a fresh clone has no lockfile, so that only a change to a manifest can last.
	ResolvesAfresh bool

	config     *catalog.Config
	workspace  *catalog.Workspace
	repository repository
}

// Folder returns the real, absolute path of a folder that the user named.
func Folder(path string) (string, error) {
	folder, err := filepath.Abs(path)
	if err == nil {
		folder, err = filepath.EvalSymlinks(folder)
	}
	if info, statErr := os.Stat(folder); err != nil || statErr != nil || !info.IsDir() {
		return "", fmt.Errorf("%s is not a folder; name the one that holds the project's Cargo.toml", path)
	}
	return folder, nil
}

// OpenProject reads the project in a folder that Folder returned.
func OpenProject(ctx context.Context, dir string, toolchain Toolchain) (*Project, error) {
	manifest, err := output(ctx, dir, toolchain.Env, "cargo", "locate-project", "--workspace", "--message-format=plain")
	if err != nil {
		return nil, fmt.Errorf("%s is not a project that cargo can read (%w); name the folder that holds Cargo.toml",
			dir, err)
	}
	p := &Project{Dir: dir, Root: filepath.Dir(strings.TrimSpace(manifest)), Toolchain: toolchain}
	if !within(p.Root, p.Dir) {
		p.Dir = p.Root // a member that lies outside its workspace's folder
	}
	if p.config, err = catalog.ReadConfig(p.Dir); err != nil {
		return nil, err
	}
	p.workspace = catalog.ReadWorkspace(os.ReadFile, p.Root, p.config.PatchFolders()...)
	p.repository = findRepository(ctx, p.Root)
	data, err := os.ReadFile(p.LockfilePath())
	if errors.Is(err, fs.ErrNotExist) {
		p.ResolvesAfresh = true
		return p, nil
	}
	if err != nil {
		return nil, err
	}
	if p.Lockfile, err = lockfile.Parse(data); err != nil {
		return nil, fmt.Errorf("%s: %w; restore it, or write a new one with `cargo generate-lockfile`",
			p.LockfilePath(), err)
	}
	p.ResolvesAfresh = p.tracks(ctx, manifestName) && !p.tracks(ctx, lockfileName)
	return p, nil
}

// LockfilePath returns where the project's own lockfile is.
func (p *Project) LockfilePath() string { return filepath.Join(p.Root, lockfileName) }

func (p *Project) targetPath() string { return filepath.Join(p.Root, "target") }

// Workspace returns the project's own packages, and what they declare.
func (p *Project) Workspace() *catalog.Workspace { return p.workspace }

// isVendored reports whether any of the project's packages comes from a vendor folder.
func (p *Project) isVendored() bool {
	if p.Lockfile == nil {
		return p.config.Origin(crate.CratesIO).Kind == catalog.Vendor
	}
	return slices.ContainsFunc(p.Lockfile.Packages, func(entry *lockfile.Package) bool {
		return entry.Source.IsRegistry() && p.config.Origin(entry.Source).Kind == catalog.Vendor
	})
}

// Owns reports whether a lockfile has any of the workspace's packages.
func (p *Project) Owns(f *lockfile.File) bool {
	return slices.ContainsFunc(f.Packages, func(entry *lockfile.Package) bool {
		return entry.Source.IsPath() && len(p.workspace.Packages[entry.Name]) > 0
	})
}

func isUnderAny(folders []string, path string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return within(folder, path) })
}

// within reports whether a path is a folder or lies under it.
func within(folder, path string) bool {
	relative, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(relative)
}
