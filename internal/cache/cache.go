// Package cache keeps what can be made again in the user's cache folder.
//
// It is the Go tool's own build cache: an entry is checked against its hash when it is read, so a damaged one is a
// miss, and entries that have not been used for five days are dropped. A cache that cannot be read or written only
// costs time, so nothing here fails.
package cache

import (
	"crypto/sha256"
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/cache"
)

// Shelf is one kind of cached thing, and the name of its folder.
type Shelf string

// The shelves.
const (
	Index    Shelf = "index"
	Analyses Shelf = "analyses"
	Bisect   Shelf = "bisect" // holds folders to build in, not entries
)

// besideSuffix names the folder that keeps a file's cached things beside it.
const besideSuffix = ".cache"

// KeepBeside makes a folder beside a file for what is cached about it, so that the two can be removed together.
func KeepBeside(file string) error { return os.Mkdir(file+besideSuffix, 0o700) }

// For returns the shelf for what is cached about a file: the folder beside it if it has one, or else this.
func (s Shelf) For(file string) Shelf {
	beside, err := filepath.Abs(file + besideSuffix)
	if info, missing := os.Stat(beside); err == nil && missing == nil && info.IsDir() {
		return Shelf(beside)
	}
	return s
}

// Folder makes the shelf's folder, and returns its path.
func (s Shelf) Folder() (string, error) {
	if filepath.IsAbs(string(s)) {
		return string(s), nil
	}
	root := os.Getenv("DEPGRAPH_CACHE")
	if root == "" {
		home, err := os.UserCacheDir()
		if err != nil {
			return "", err
		}
		root = filepath.Join(home, "depgraph")
	}
	folder := filepath.Join(root, string(s))
	return folder, os.MkdirAll(folder, 0o700)
}

// Entries is an open shelf. The zero value holds nothing, and keeps nothing.
type Entries struct{ cache *cache.Cache }

// Open makes the shelf's 256 folders if need be, so open it once for many entries.
func (s Shelf) Open() Entries {
	folder, err := s.Folder()
	if err != nil {
		return Entries{}
	}
	opened, _ := cache.Open(folder) // nil on an error
	return Entries{cache: opened}
}

// Read returns what was written under the key, or nil.
func (e Entries) Read(key string) []byte {
	if e.cache == nil {
		return nil
	}
	data, _, err := e.cache.GetBytes(sha256.Sum256([]byte(key)))
	if err != nil {
		return nil
	}
	return data
}

// Write stores data under the key.
func (e Entries) Write(key string, data []byte) {
	if e.cache == nil {
		return
	}
	_ = e.cache.PutBytes(sha256.Sum256([]byte(key)), data)
	_ = e.cache.Trim()
}
