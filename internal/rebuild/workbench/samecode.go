package workbench

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"depgraph/internal/rebuild/lockfile"
)

// packagingFiles differ between any two releases, whatever their code does.
var packagingFiles = []string{"Cargo.toml", "Cargo.toml.orig", "Cargo.lock", ".cargo_vcs_info.json", ".cargo-ok"}

// SameCode reports whether two fetched releases differ only in their manifests and their Markdown,
// as when a workspace publishes all its crates for a change to one.
func (b *Bench) SameCode(one, other lockfile.ID) bool {
	digest := b.codeDigest(one)
	return digest != "" && digest == b.codeDigest(other)
}

// codeDigest returns "" for a release that Cargo has not unpacked.
func (b *Bench) codeDigest(id lockfile.ID) string {
	digest, known := b.codeDigests[id]
	if known || !id.Source.IsRegistry() {
		return digest
	}
	unpacked := os.DirFS(filepath.Join(b.Config.Home, "registry", "src"))
	// The folder's name is a hash that varies with Cargo's version. Any copy will do, since this only orders trials.
	folders, _ := fs.Glob(unpacked, "*/"+id.Name+"-"+id.Version)
	if len(folders) > 0 {
		digest = digestOfCode(unpacked, folders[0])
	}
	b.codeDigests[id] = digest
	return digest
}

// digestOfCode returns "" if the folder cannot be read.
func digestOfCode(files fs.FS, folder string) string {
	hash := sha256.New()
	err := fs.WalkDir(files, folder, func(file string, entry fs.DirEntry, err error) error {
		name := strings.TrimPrefix(file, folder+"/")
		if err != nil || !entry.Type().IsRegular() || slices.Contains(packagingFiles, name) || path.Ext(name) == ".md" {
			return err
		}
		data, err := fs.ReadFile(files, file)
		_, _ = fmt.Fprintf(hash, "%q %x\n", name, sha256.Sum256(data)) // a hash takes any write
		return err
	})
	if err != nil {
		return ""
	}
	return string(hash.Sum(nil))
}
