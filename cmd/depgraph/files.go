package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// writeWhole replaces a file only once its new content is complete.
func writeWhole(path string, write func(*os.File) error) (err error) {
	defer func() {
		if pathErr, ok := errors.AsType[*os.PathError](err); ok {
			err = pathErr.Err
		}
		if err != nil {
			err = fmt.Errorf("%s: %w; name a file in a folder that exists, may be written and has room", path, err)
		}
	}()
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() { // a link or a device must stay one
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_TRUNC, 0)
		if err != nil {
			return err
		}
		return errors.Join(write(file), file.Close())
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".depgraph-*")
	if err != nil {
		return err
	}
	if err = errors.Join(write(file), file.Chmod(0o644), file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		_ = os.Remove(file.Name())
	}
	return err
}
