package workbench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"
)

// tree is a folder that stands for the root of the file system. A project has the same path in it as outside, so
// relative paths lead where they did: to path dependencies, and to the configuration of the folders above.
//
// A build may have left links anywhere in it, so it is only ever changed through an os.Root.
type tree struct {
	top    string
	placed map[string]placement // by name
}

// placement is an entry as it was written.
type placement struct {
	entry entry
	stamp stamp
}

func newTree(top string) *tree { return &tree{top: top, placed: map[string]placement{}} }

// at returns the place in the tree of an absolute path.
func (t *tree) at(path string) string { return filepath.Join(t.top, nameInTree(path)) }

// nameInTree returns an absolute path as io/fs names it, from the top of a tree.
func nameInTree(absolute string) string {
	absolute = strings.TrimPrefix(absolute, filepath.VolumeName(absolute))
	return path.Clean("./" + filepath.ToSlash(absolute))
}

// restoration is one call of restore.
type restoration struct {
	*tree
	root   *os.Root
	wanted map[string]entry // by name

	target    string   // the name of Cargo's target folder, if there is one
	scratch   []string // names where a change says nothing about the sources
	disturbed bool     // something else had changed
}

// restore makes the tree hold a layout and nothing else, but for what Cargo has compiled in a target folder.
// It writes only what differs. A change under a scratch path is not taken for one to the sources.
func (t *tree) restore(ctx context.Context, l layout, target string, scratch ...string) error {
	if err := os.MkdirAll(t.top, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(t.top)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	r := &restoration{tree: t, root: root, wanted: map[string]entry{}}
	for path, e := range l {
		r.wanted[nameInTree(path)] = e
	}
	for _, path := range scratch {
		r.scratch = append(r.scratch, nameInTree(path))
	}
	if target != "" {
		r.target = nameInTree(target)
	}
	kept := map[string]bool{}
	if err := r.sweep(".", kept); err != nil {
		return err
	}
	return r.fill(ctx, l, kept)
}

// sweep removes from a folder all that is not as it was placed, and notes what it keeps.
func (r *restoration) sweep(folder string, kept map[string]bool) error {
	kept[folder] = true
	found, err := listForRemoval(r.root, folder)
	if err != nil {
		return err
	}
	for _, info := range found {
		name := path.Join(folder, info.Name())
		switch {
		case info.IsDir() && name == r.target:
			err = sweepTarget(r.root, name)
		case info.IsDir() && r.wanted[name].kind == folderEntry:
			err = r.sweep(name, kept)
		case r.placed[name] == placement{entry: r.wanted[name], stamp: stampOf(info)}:
			kept[name] = true
		default:
			r.noteChange(name)
			err = remove(r.root, name, info)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *restoration) noteChange(name string) {
	if !isUnderAny(r.scratch, name) {
		r.disturbed = true
	}
}

// fill writes what is missing. A file that was swept away may have been a build script's work, which Cargo would take
// as done. So after any change every source gets a new time, and the project's own build scripts run again.
func (r *restoration) fill(ctx context.Context, l layout, kept map[string]bool) error {
	for _, path := range l.paths() {
		name, e := nameInTree(path), l[path]
		isSource := e.kind == copyEntry || e.kind == textEntry
		needsNewTime := isSource && r.disturbed
		if kept[name] && !needsNewTime {
			continue
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if !kept[name] {
			if err := r.write(name, e); err != nil {
				return err
			}
		}
		// The time is set to the nanosecond, so that a write in the same tick of the kernel's clock still changes it.
		if isSource {
			if err := r.root.Chtimes(name, time.Time{}, time.Now()); err != nil {
				return err
			}
		}
		info, err := r.root.Lstat(name)
		if err != nil {
			return err
		}
		r.placed[name] = placement{entry: e, stamp: stampOf(info)}
	}
	return nil
}

func (r *restoration) write(name string, e entry) error {
	switch e.kind {
	case folderEntry:
		return r.root.Mkdir(name, 0o700)
	case textEntry:
		return r.root.WriteFile(name, []byte(e.text), 0o600)
	case copyEntry:
		return r.copyFile(name, e)
	default:
		if err := r.root.Symlink(e.from, name); err != nil {
			return fmt.Errorf("%w; the cache folder must allow symbolic links, which on Windows takes Developer Mode", err)
		}
		return nil
	}
}

// errEdited is for a source that can no longer be restored as the earlier trials had it.
var errEdited = errors.New("changed during the search, so the trials cannot be compared; run the command again")

func (r *restoration) copyFile(name string, e entry) error {
	if info, err := os.Stat(e.from); err != nil || stampOf(info) != e.stamp {
		return fmt.Errorf("%s %w", e.from, errEdited)
	}
	source, err := os.Open(e.from)
	if err != nil {
		return err
	}
	defer source.Close()
	file, err := r.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, e.stamp.mode.Perm()|0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, source)
	return errors.Join(err, file.Close())
}

// replace writes a file in the place of whatever stands for a path, and never through a link.
func (t *tree) replace(path string, data []byte) error {
	root, err := os.OpenRoot(t.top)
	if err != nil {
		return err
	}
	name := nameInTree(path)
	return errors.Join(root.RemoveAll(name), root.WriteFile(name, data, 0o600), root.Close())
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// listForRemoval describes what a folder holds. A test may have taken away the permission to list or change it.
func listForRemoval(root *os.Root, folder string) ([]fs.FileInfo, error) {
	if err := root.Chmod(folder, 0o700); err != nil {
		return nil, err
	}
	opened, err := root.Open(folder)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	return opened.Readdir(0)
}
