package workbench

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"depgraph/internal/crate"
	"depgraph/internal/rebuild/catalog"
	"depgraph/internal/rebuild/lockfile"
)

// largestSubject bounds what a .crate file may unpack to, as Cargo does.
const largestSubject = 512 << 20

// FetchSubject unpacks a published crate somewhere under a folder, gives it a lockfile and returns its path.
// It comes from the registry that Cargo uses in the folder here. None of the crate's code is run.
func FetchSubject(
	ctx context.Context, folder, here string, subject crate.Package, toolchain Toolchain,
) (string, error) {
	t := newTree(filepath.Join(folder, "subject"))
	stubPlace := filepath.Join(here, "depgraph-stub")
	place := filepath.Join(here, subject.Name+"-"+subject.Version)
	mark := filepath.Join(folder, "fetched")
	if exists(mark) && exists(t.at(place)) {
		return t.at(place), nil
	}
	config, err := catalog.ReadConfig(here)
	if err != nil {
		return "", err
	}
	shadow, err := t.shadow(layout{}, here, config, func(settings) {}, stubPlace, place)
	if err != nil {
		return "", err
	}
	if err := errors.Join(os.RemoveAll(mark), t.restore(ctx, shadow, "")); err != nil {
		return "", err
	}
	if err := download(ctx, t.at(stubPlace), t.at(place), subject, toolchain); err != nil {
		return "", fmt.Errorf("%s cannot be fetched: %w; see that cargo can reach the registry, "+
			"or run `depgraph bisect DIR` on a copy of its source", subject, err)
	}
	if err := standAlone(t.at(place)); err != nil {
		return "", err
	}
	if !exists(filepath.Join(t.at(place), lockfileName)) {
		if _, err := output(ctx, t.at(place), toolchain.Env, "cargo", "generate-lockfile"); err != nil {
			return "", fmt.Errorf("the dependencies of %s cannot be resolved: %w; "+
				"run `depgraph bisect DIR` on a copy of its source that has a Cargo.lock", subject, err)
		}
	}
	return t.at(place), os.WriteFile(mark, nil, 0o600)
}

// download has cargo fetch a crate for a stub that depends on it, and unpacks it.
func download(ctx context.Context, stub, destination string, subject crate.Package, toolchain Toolchain) error {
	id := lockfile.ID{Name: subject.Name, Version: subject.Version, Source: crate.CratesIO}
	if err := writeStub(stub, id); err != nil {
		return err
	}
	// This also fails when one of the crate's dependencies cannot be fetched, which is for later to find out.
	_, fetchErr := output(ctx, stub, toolchain.Env, "cargo", "fetch")
	config, err := catalog.ReadConfig(stub)
	if err != nil {
		return err
	}
	nothingLocked := lockfile.New(lockfile.UnstatedFormat, nil)
	release, listed := catalog.Find(catalog.Open(stub, config, nothingLocked), id)
	name := subject.Name + "-" + subject.Version + ".crate"
	cached, _ := fs.Glob(os.DirFS(config.Home), "registry/cache/*") // the pattern is well formed
	folders := config.Folders(catalog.LocalRegistry)
	for _, folder := range cached {
		folders = append(folders, filepath.Join(config.Home, folder))
	}
	for _, folder := range folders {
		data, err := os.ReadFile(filepath.Join(folder, name))
		sum := sha256.Sum256(data)
		if err == nil && listed && hex.EncodeToString(sum[:]) == release.Checksum {
			return unpack(data, destination)
		}
	}
	if fetchErr != nil {
		return fetchErr
	}
	return errors.New("the source that replaces the registry has no .crate file for it")
}

// writeStub writes a project that needs one release.
// Its lockfile names it already, so that cargo takes it even if yanked.
func writeStub(folder string, id lockfile.ID) error {
	stub := lockfile.ID{Name: "depgraph-stub", Version: "0.0.0"}
	manifest := fmt.Sprintf(`[package]
name = %q
version = %q
[lib]
path = "lib.rs"
[workspace]
[dependencies]
%s = { version = "=%s", default-features = false }
`, stub.Name, stub.Version, id.Name, id.Version)
	packages := []*lockfile.Package{{ID: stub, Dependencies: []lockfile.ID{id}}, {ID: id}}
	locked := lockfile.New(lockfile.Format3, packages)
	return errors.Join(
		os.MkdirAll(folder, 0o700),
		os.WriteFile(filepath.Join(folder, manifestName), []byte(manifest), 0o600),
		os.WriteFile(filepath.Join(folder, "lib.rs"), nil, 0o600),
		os.WriteFile(filepath.Join(folder, lockfileName), locked.Bytes(), 0o600),
	)
}

// unpack writes a .crate file's regular files, without the folder that they are all in.
func unpack(data []byte, destination string) error {
	unzipped, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return err
	}
	archive := tar.NewReader(io.LimitReader(unzipped, largestSubject))
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		_, name, _ := strings.Cut(header.Name, "/")
		if header.Typeflag != tar.TypeReg || !filepath.IsLocal(name) {
			continue
		}
		content, err := io.ReadAll(archive)
		if err != nil {
			return err
		}
		path := filepath.Join(destination, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(path, content, header.FileInfo().Mode().Perm()|0o600); err != nil {
			return err
		}
	}
}

// standAlone makes a crate a workspace of its own. As Crater does, it removes the files with which the crate
// could choose the toolchain, or the programs that cargo and git run outside the sandbox.
func standAlone(folder string) error {
	for _, name := range []string{".cargo", ".git", "rust-toolchain", "rust-toolchain.toml"} {
		if err := os.RemoveAll(filepath.Join(folder, name)); err != nil {
			return err
		}
	}
	manifest := filepath.Join(folder, manifestName)
	data, _, err := editSettings(manifest, func(all settings) {
		all["workspace"] = settings{}
		delete(all, "patch")
		delete(all, "replace")
		pkg, _ := all["package"].(settings)
		delete(pkg, "workspace")
	})
	if err != nil {
		return err
	}
	return os.WriteFile(manifest, data, 0o600)
}
