package workbench

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"depgraph/internal/rebuild/catalog"
	"depgraph/internal/rebuild/sandbox"
)

// survey finds the user's files that a trial gets copies of. No link in the copy leads back to one of them.
type survey struct {
	*Bench
	found   layout
	visited map[string]bool
}

// findSources lays out the workspace, its path dependencies, the rest of its repository, and what its files point at.
func (b *Bench) findSources(ctx context.Context) (layout, error) {
	s := &survey{Bench: b, found: layout{}, visited: map[string]bool{}}
	p := b.project
	for _, folder := range slices.Concat([]string{p.Root}, p.workspace.Folders, p.config.Folders(catalog.Vendor)) {
		if err := s.add(ctx, folder); err != nil {
			return nil, err
		}
	}
	if !b.options.Untrusted {
		for _, path := range s.namedPaths() {
			if err := s.addNamed(ctx, path); err != nil {
				return nil, err
			}
		}
	}
	for _, path := range p.repository.tracked {
		if err := s.add(ctx, path); err != nil {
			return nil, err
		}
	}
	return s.found, nil
}

// add takes a file, or a folder with all that it holds. A link on the way to it is taken too.
func (s *survey) add(ctx context.Context, path string) error {
	if s.visited[path] || s.found[path].kind == copyEntry {
		return nil
	}
	s.visited[path] = true
	for _, ancestor := range slices.Backward(catalog.Ancestors(path)) {
		if s.found[ancestor].kind == folderEntry {
			continue
		}
		if target, err := os.Readlink(ancestor); err == nil {
			return s.addLink(ctx, ancestor, target, path[len(ancestor):])
		}
	}
	return filepath.Walk(path, func(found string, info fs.FileInfo, err error) error {
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, fs.ErrPermission) || info == nil:
			return nil // a build could not read it either
		case err != nil:
			return err
		case info.IsDir() && found != path && s.isLeftOut(found, info):
			return filepath.SkipDir
		case info.IsDir():
			s.visited[found] = true
			s.found.putFolder(found)
		case s.isLeftOut(found, info):
		case info.Mode().IsRegular() && isReadable(found):
			s.found.put(found, entry{kind: copyEntry, from: found, stamp: stampOf(info)})
		case info.Mode()&fs.ModeSymlink != 0 && found != path:
			return s.add(ctx, found)
		}
		return nil
	})
}

// isLeftOut reports whether something is a repository, the output of builds, or depgraph's own.
func (s *survey) isLeftOut(path string, info fs.FileInfo) bool {
	isOutput := path == s.project.targetPath() || info.IsDir() && exists(filepath.Join(path, "CACHEDIR.TAG"))
	return isOutput || info.Name() == ".git" || isAmong(s.options.Ignored, info)
}

func isAmong(files []fs.FileInfo, info fs.FileInfo) bool {
	return slices.ContainsFunc(files, func(other fs.FileInfo) bool { return os.SameFile(info, other) })
}

func isReadable(path string) bool {
	file, err := os.Open(path)
	return err == nil && file.Close() == nil
}

// addLink points a link into the copy, and takes what it leads to. The wanted path goes on below it with rest.
func (s *survey) addLink(ctx context.Context, link, target, rest string) error {
	destination := target
	if !filepath.IsAbs(target) {
		destination = filepath.Join(filepath.Dir(link), target)
	}
	if s.isSystem(destination) {
		s.found.putLink(link, destination)
		return nil
	}
	if filepath.IsAbs(target) {
		target = s.builder.at(target)
	}
	s.found.putLink(link, target)
	_, err := os.Stat(link + rest) // it may lead nowhere, or in a circle
	isFollowed := err == nil && (!s.options.Untrusted || rest != "" || slices.Contains(s.project.workspace.Folders, link))
	destination = filepath.Join(destination, rest)
	if !isFollowed || s.isTooWide(destination) {
		return nil
	}
	return s.add(ctx, destination)
}

// isSystem reports whether a path is the system's. A project may lie in /usr/src or /opt, with its own files beside it.
func (s *survey) isSystem(path string) bool {
	parent := filepath.Dir(s.project.Root)
	isBesideProject := sandbox.IsSystem(parent) && within(parent, path)
	return sandbox.IsSystem(path) && !isBesideProject
}

// isTooWide reports whether a path that is only pointed at would bring in far more than a project can mean by it.
func (s *survey) isTooWide(path string) bool {
	home, _ := os.UserHomeDir()
	holdsOthers := within(path, s.project.Root) || within(path, home) || within(path, s.folder)
	isOwn := within(s.project.targetPath(), path) || within(s.folder, path) && !within(s.project.Root, path)
	return holdsOthers || isOwn || s.isSystem(path)
}

// addNamed takes what a path names. If that is not there it takes the folder for it, since it may be an output.
func (s *survey) addNamed(ctx context.Context, path string) error {
	if within(s.project.Root, path) || s.isTooWide(path) || !s.isNeighbour(path) {
		return nil
	}
	if exists(path) {
		return s.add(ctx, path)
	}
	folder := filepath.Dir(path)
	if resolved, _ := filepath.EvalSymlinks(folder); resolved == folder && isFolder(folder) {
		s.found.putFolder(folder)
	}
	return nil
}

// isNeighbour reports whether a named path can be an input of the project. A test of path traversal names such
// paths as ../../../etc/shadow and ../.ssh/id_rsa, which must not come into the sandbox.
func (s *survey) isNeighbour(path string) bool {
	if isUnderAny(s.project.ownFolders(), path) {
		return true
	}
	for _, folder := range catalog.Ancestors(path) {
		if within(folder, s.project.Root) {
			return filepath.Dir(folder) != folder // they share more than the top of the file system
		}
		if strings.HasPrefix(filepath.Base(folder), ".") {
			return false
		}
	}
	return false
}

// upwardPath matches a relative path that leaves its folder, as in include_str!("../../README.md").
var upwardPath = regexp.MustCompile(`(?:\.\./)+[\w.@+-][\w.@+/-]*`)

// scannedExtensions are those of the files that can name an input: code, scripts and settings.
var scannedExtensions = []string{"", ".rs", ".toml", ".json", ".json5", ".yml", ".yaml", ".sh", ".py", ".mk"}

const largestScanned = 1 << 20

// namedPaths returns the paths that the sources, Cargo's configuration and the command spell out.
func (s *survey) namedPaths() []string {
	var named []string
	collect := func(text []byte, bases ...string) {
		if !bytes.Contains(text, []byte("../")) {
			return
		}
		for _, match := range upwardPath.FindAll(text, -1) {
			for _, base := range bases {
				named = append(named, filepath.Join(base, string(match)))
			}
		}
	}
	vendored := s.project.config.Folders(catalog.Vendor) // a dependency has no say in what the sandbox gets
	for path, e := range s.found {
		isText := e.kind == copyEntry && e.stamp.size <= largestScanned && slices.Contains(scannedExtensions, filepath.Ext(path))
		if isText && !isUnderAny(vendored, path) {
			text, _ := os.ReadFile(path) // copying it reports what is wrong
			// The compiler starts from the file, and a test or a build script from its package.
			collect(text, filepath.Dir(path), s.packageOf(path))
		}
	}
	for _, word := range s.options.Command {
		collect([]byte(word), s.project.Dir)
	}
	for _, file := range s.project.config.Files {
		named = append(named, filesNamedIn(file)...)
	}
	slices.Sort(named)
	return slices.Compact(named)
}

// packageOf returns the nearest folder above a file that has a manifest.
func (s *survey) packageOf(path string) string {
	for _, folder := range catalog.Ancestors(filepath.Dir(path)) {
		if s.found.has(filepath.Join(folder, manifestName)) {
			return folder
		}
	}
	return s.project.Dir
}
