package dataset

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"depgraph/internal/filelock"
)

// Trino passes over names that start with a dot.
const (
	lockName      = ".export.lock"
	stagingPrefix = ".export-"
)

// staging collects the changes to a dataset, and holds the lock that keeps other exports out meanwhile.
// Its names are relative to the dataset, with slashes.
type staging struct {
	dataset string
	lock    *filelock.Lock
	folder  string   // holds the new files
	made    []string // folders of the dataset that were not there before
	files   []string // to be moved into the dataset, in this order
	stale   []string // to be removed from it after that
}

// begin locks the dataset, and removes what a killed export left. Call end after it, even on an error.
func (s *staging) begin(ctx context.Context, waiting func()) (err error) {
	if err := s.makeFolder(s.dataset); err != nil {
		return err
	}
	// Publishing swaps the folder itself, and not a symbolic link to it.
	if s.dataset, err = filepath.EvalSymlinks(s.dataset); err != nil {
		return err
	}
	s.lock, err = filelock.Take(ctx, s.inDataset(lockName), waiting)
	if err != nil {
		return err
	}
	for _, name := range s.glob(stagingPrefix + "*") {
		if err := os.RemoveAll(s.inDataset(name)); err != nil {
			return err
		}
	}
	folder, err := os.MkdirTemp(s.dataset, stagingPrefix)
	if err == nil {
		s.folder = filepath.Base(folder)
	}
	return err
}

func (s *staging) inDataset(name string) string { return filepath.Join(s.dataset, name) }

func (s *staging) glob(pattern string) []string {
	names, _ := fs.Glob(os.DirFS(s.dataset), pattern) // the patterns are well formed
	return names
}

func (s *staging) makeFolder(path string) error {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		s.made = append(s.made, path)
	}
	return os.MkdirAll(path, 0o755)
}

// create starts the file that is to take a name in the dataset.
func (s *staging) create(name string) (*os.File, error) {
	path := filepath.Join(s.dataset, s.folder, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, err
	}
	s.files = append(s.files, name)
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
}

// end removes what was not published, and releases the lock.
func (s *staging) end() (err error) {
	if s.folder != "" {
		err = os.RemoveAll(s.inDataset(s.folder))
	}
	if s.lock != nil {
		s.lock.Release()
	}
	for _, path := range slices.Backward(s.made) {
		_ = os.Remove(path) // only if nobody else has put anything there
	}
	return err
}
