package dataset

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// An export changes many files, and a kill must not leave only some of them changed. So a snapshot of the
// dataset, made of hard links, takes the dataset's name while they change, and then the two swap back.
// Each swap is atomic, so the name always leads to the old dataset or to the new one.

// snapshotPath returns the name beside the dataset that the two folders swap with.
func (s *staging) snapshotPath() string {
	return filepath.Join(filepath.Dir(s.dataset), "."+filepath.Base(s.dataset)+".export")
}

// publish moves the staged files into the dataset.
func (s *staging) publish() error {
	aside := s.snapshotPath()
	_ = os.RemoveAll(aside) // a killed export may have left it, and snapshot fails if it is still there
	defer func() { _ = os.RemoveAll(aside) }()
	if s.snapshot(aside) != nil || exchange(s.dataset, aside) != nil {
		// A mount point cannot be swapped, for one, and not every file system has hard links.
		return s.changeFiles(s.dataset)
	}
	if err := s.changeFiles(aside); err != nil {
		return err
	}
	return exchange(s.dataset, aside)
}

var errInOtherUse = errors.New("the folder is used for more than a dataset")

// snapshot links the dataset's files into a new folder. The lock is among them, so it holds there too.
// It refuses a folder that people work in, since after a kill they would be left in the one that was set aside.
func (s *staging) snapshot(to string) error {
	here, _ := os.Stat(".")
	if dataset, _ := os.Stat(s.dataset); os.SameFile(here, dataset) {
		return errInOtherUse
	}
	return fs.WalkDir(os.DirFS(s.dataset), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case !entry.IsDir():
			return os.Link(s.inDataset(name), filepath.Join(to, name)) //nolint:gosec // the folder is locked
		case name == s.folder:
			return fs.SkipDir
		case name != "." && name == entry.Name() && !isTable(name):
			return errInOtherUse
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if err := os.Mkdir(filepath.Join(to, name), 0o700); err != nil {
			return err
		}
		return os.Chmod(filepath.Join(to, name), info.Mode())
	})
}

func isTable(name string) bool {
	return slices.ContainsFunc(tables, func(t table) bool { return t.name == name })
}

// changeFiles makes the staged changes in the dataset, which now lies at root.
// It makes every folder first, which is the part that can fail, and then only renames and removes.
func (s *staging) changeFiles(root string) error {
	var folders []string
	for _, t := range tables { // Trino wants a folder even for an empty table
		folders = append(folders, t.name)
	}
	for _, name := range s.files {
		folders = append(folders, filepath.Dir(name))
	}
	for _, name := range folders {
		if err := s.makeFolder(filepath.Join(root, name)); err != nil {
			return err
		}
	}
	s.made = nil

	// Earlier files were staged first, and change last: if this is cut short, rows are there twice and never missing.
	published := map[string]bool{}
	for _, name := range slices.Backward(s.files) {
		if err := os.Rename(filepath.Join(root, s.folder, name), filepath.Join(root, name)); err != nil {
			return err
		}
		published[name] = true
	}
	for _, name := range s.stale {
		if published[name] {
			continue
		}
		if err := os.Remove(filepath.Join(root, name)); err != nil {
			return err
		}
		if folder := filepath.Dir(name); !isTable(folder) {
			_ = os.Remove(filepath.Join(root, folder)) // a partition goes with its last file
		}
	}
	return nil
}
