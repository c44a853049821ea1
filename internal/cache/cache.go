// Package cache keeps what can be made again in the user's cache folder.
// A cache that cannot be read or written only costs time, so nothing here fails.
package cache

import (
	"crypto/sha256"
	"encoding/hex"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// Shelf is one kind of cached thing.
type Shelf struct {
	folder string
	most   int // entries; 0 for no limit
}

// The shelves.
var (
	Index    = Shelf{folder: "index"}
	Analyses = Shelf{folder: "analyses", most: 16}
)

func (s Shelf) path(key string) (string, bool) {
	root := os.Getenv("DEPGRAPH_CACHE")
	if root == "" {
		home, err := os.UserCacheDir()
		if err != nil {
			return "", false
		}
		root = filepath.Join(home, "depgraph")
	}
	sum := sha256.Sum256([]byte(key))
	return filepath.Join(root, s.folder, hex.EncodeToString(sum[:16])), true
}

// Read returns what was written under the key, or nil.
func (s Shelf) Read(key string) []byte {
	if path, ok := s.path(key); ok {
		if data, err := os.ReadFile(path); err == nil {
			return data
		}
	}
	return nil
}

// Write stores data under the key, whole or not at all.
func (s Shelf) Write(key string, data []byte) {
	path, ok := s.path(key)
	if !ok || os.MkdirAll(filepath.Dir(path), 0o700) != nil {
		return
	}
	file, err := os.CreateTemp(filepath.Dir(path), "new-*")
	if err != nil {
		return
	}
	_, err = file.Write(data)
	if closeErr := file.Close(); err != nil || closeErr != nil || os.Rename(file.Name(), path) != nil {
		_ = os.Remove(file.Name())
	}
	if s.most > 0 {
		s.dropOldest(filepath.Dir(path))
	}
}

func (s Shelf) dropOldest(folder string) {
	entries, _ := os.ReadDir(folder)
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, old := range files[min(s.most, len(files)):] {
		_ = os.Remove(filepath.Join(folder, old.Name()))
	}
}
