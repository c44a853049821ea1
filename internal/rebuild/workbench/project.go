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

	"depgraph/internal/rebuild/catalog"
	"depgraph/internal/rebuild/lockfile"
)

const (
	lockfileName = "Cargo.lock"
	manifestName = "Cargo.toml"
)

// Project is a Cargo project in its own folder, which is only ever read.
type Project struct {
	Dir       string // where the command is to run
	Root      string // of its workspace, where the lockfile is
	Lockfile  *lockfile.File
	Toolchain Toolchain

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
		return nil, fmt.Errorf("%s has no Cargo.lock; copy in the one that fails, "+
			"or run `cargo generate-lockfile` there", p.Root)
	}
	if err != nil {
		return nil, err
	}
	if p.Lockfile, err = lockfile.Parse(data); err != nil {
		return nil, fmt.Errorf("%s: %w; restore it, or write a new one with `cargo generate-lockfile`",
			p.LockfilePath(), err)
	}
	return p, nil
}

// LockfilePath returns where the project's own lockfile is.
func (p *Project) LockfilePath() string { return filepath.Join(p.Root, lockfileName) }

func (p *Project) targetPath() string { return filepath.Join(p.Root, "target") }

// ReadGood reads a lockfile from a path, or else from a revision of the project's repository.
func (p *Project) ReadGood(ctx context.Context, name string) (*lockfile.File, error) {
	data, err := os.ReadFile(name)
	if err != nil {
		data, err = p.lockfileAt(ctx, name)
	}
	if err != nil {
		return nil, err
	}
	good, err := lockfile.Parse(data)
	if err != nil {
		return nil, fmt.Errorf("--good %s is not a sound Cargo.lock: %w; give one that worked, or a git revision", name,
			err)
	}
	for _, entry := range good.Packages {
		if entry.Source.IsPath() && len(p.Lockfile.Named(entry.Name)) > 0 {
			return good, nil
		}
	}
	return nil, fmt.Errorf("--good %s is another project's lockfile, since it has none of this workspace's packages; "+
		"give one of this project's", name)
}

func (p *Project) lockfileAt(ctx context.Context, revision string) ([]byte, error) {
	if _, err := output(ctx, p.Root, nil, "git", "rev-parse", "--git-dir"); err != nil {
		return nil, fmt.Errorf("--good %s is not a file, and git cannot read a repository at %s (%w); "+
			"give the path of a Cargo.lock that worked", revision, p.Root, err)
	}
	commit, err := output(ctx, p.Root, nil, "git", "rev-parse", "--verify", "--end-of-options", revision+"^{commit}")
	if err != nil {
		return nil, fmt.Errorf("--good %s is neither a file nor a revision that git knows; "+
			"see `git log -- Cargo.lock`, and in a shallow clone run `git fetch --unshallow`", revision)
	}
	text, err := output(ctx, p.Root, nil, "git", "show", strings.TrimSpace(commit)+":./"+lockfileName)
	if err != nil {
		return nil, fmt.Errorf("--good %s has no Cargo.lock; give a revision that has one, or leave out --good",
			revision)
	}
	return []byte(text), nil
}

func isUnderAny(folders []string, path string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return within(folder, path) })
}

// within reports whether a path is a folder or lies under it.
func within(folder, path string) bool {
	relative, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(relative)
}
