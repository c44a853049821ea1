package workbench

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"
)

// cargoLock marks a profile's folder, such as target/debug, where Cargo keeps what it has compiled.
const cargoLock = ".cargo-lock"

// cargoNotes are Cargo's own files at the top of a target folder.
var cargoNotes = []string{"CACHEDIR.TAG", ".rustc_info.json", ".rustdoc_fingerprint.json"}

// sweepTarget removes from a target folder all but the compiled code. Tests often keep their files there.
func sweepTarget(root *os.Root, folder string) error {
	found, err := listForRemoval(root, folder)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(found, func(info fs.FileInfo) bool { return info.Name() == cargoLock }) {
		return sweepOutDirs(root, folder)
	}
	for _, info := range found {
		name := path.Join(folder, info.Name())
		switch {
		case info.IsDir():
			err = sweepTarget(root, name)
			_ = root.Remove(name) // it stays if a profile's folder is in it
		case !slices.Contains(cargoNotes, info.Name()):
			err = root.Remove(name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// sweepOutDirs removes the work of each build script whose OUT_DIR was written to after the script ended, as by a test.
// Cargo then runs the script again.
func sweepOutDirs(root *os.Root, profile string) error {
	scripts, _ := fs.ReadDir(root.FS(), path.Join(profile, "build")) // there may be none
	for _, script := range scripts {
		folder := path.Join(profile, "build", script.Name())
		ended, err := root.Stat(path.Join(folder, "root-output")) // Cargo writes it when the script has ended
		if err != nil || !changedAfter(root, path.Join(folder, "out"), ended.ModTime()) {
			continue
		}
		info, err := script.Info()
		if err == nil {
			err = remove(root, folder, info)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func changedAfter(root *os.Root, folder string, moment time.Time) bool {
	changed := false
	_ = fs.WalkDir(root.FS(), folder, func(_ string, found fs.DirEntry, err error) error { // it returns no error
		if err == nil {
			info, err := found.Info()
			changed = changed || err == nil && info.ModTime().After(moment)
		}
		return nil
	})
	return changed
}

// remove is like RemoveAll, but is not stopped by a read-only folder.
func remove(root *os.Root, name string, info fs.FileInfo) error {
	if info.IsDir() {
		found, err := listForRemoval(root, name)
		if err != nil {
			return err
		}
		for _, inner := range found {
			if err := remove(root, path.Join(name, inner.Name()), inner); err != nil {
				return err
			}
		}
	}
	return root.Remove(name)
}

// RemoveAll removes a folder in which builds have run, if it is there.
func RemoveAll(folder string) error {
	info, err := os.Lstat(folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(filepath.Dir(folder))
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	return remove(root, filepath.Base(folder), info)
}

// makeAfresh makes an empty, private folder, and then some in it. It fails if another user's stands in its place.
func makeAfresh(folder string, inner ...string) error {
	if err := RemoveAll(folder); err != nil {
		return err
	}
	for _, path := range append([]string{folder}, inner...) {
		if err := os.Mkdir(path, 0o700); err != nil {
			return err
		}
	}
	return nil
}
