package madeup

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"depgraph/internal/crate"
	"depgraph/internal/rebuild/catalog"
)

// Files is a package's files, by their paths.
type Files map[string]string

// Write writes the files under a folder.
func (files Files) Write(folder string) error {
	for name, content := range files {
		file := filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(file, []byte(content), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// Test is the code of a package whose one test fails when anything beneath it has drifted.
const Test = Sound + "\n#[test]\nfn steady() { assert_eq!(drift(), 0); }"

// Sources returns a package whose drift() adds its OWN to that of its dependencies.
func Sources(name, version, code string, needs []catalog.Need) Files {
	manifest := fmt.Sprintf("[package]\nname = %q\nversion = %q\nedition = \"2021\"\n", name, version)
	manifest += "\n[lib]\ndoctest = false\n\n[dependencies]\n"
	var dependencies []string
	terms := []string{"OWN"}
	for _, need := range needs {
		dependencies = append(dependencies, fmt.Sprintf("%s = %q\n", need.Name, need.Requirement))
		terms = append(terms, strings.ReplaceAll(need.Name, "-", "_")+"::drift()")
	}
	return Files{
		"Cargo.toml": manifest + strings.Join(dependencies, ""),
		"src/lib.rs": code + "\npub fn drift() -> u32 { " + strings.Join(terms, " + ") + " }\n",
	}
}

// Project returns the project's files, with the bad lockfile. Publish must have given the releases their checksums.
func (w *World) Project() Files {
	files := Sources(App.Name, App.Version, Test, w.Needs)
	files["Cargo.lock"] = string(w.BadLock().Bytes())
	return files
}

// Publish writes the world as a local registry.
func (w *World) Publish(folder string) error {
	files := Files{}
	for _, c := range w.Crates {
		for i := range c.Releases {
			release := &c.Releases[i]
			folder := c.Name + "-" + release.Version
			sources := Sources(c.Name, release.Version, c.Code[i], release.Needs)
			if release.Links != "" {
				links := "[package]\nlinks = '" + release.Links + "'"
				sources["Cargo.toml"] = strings.Replace(sources["Cargo.toml"], "[package]", links, 1)
				sources["build.rs"] = "fn main() {}"
			}
			if release.RustVersion != "" {
				rust := "[package]\nrust-version = '" + release.RustVersion + "'"
				sources["Cargo.toml"] = strings.Replace(sources["Cargo.toml"], "[package]", rust, 1)
			}
			sources["Cargo.toml"] += c.Manifest[i]
			if len(release.Features) > 0 {
				sources["Cargo.toml"] += "[features]\n" + strings.Join(release.Features, " = []\n") + " = []\n"
			}
			packed, err := pack(folder, sources)
			if err != nil {
				return err
			}
			sum := sha256.Sum256(packed)
			release.Checksum = hex.EncodeToString(sum[:])
			files[folder+".crate"] = string(packed)
			files["index/"+crate.IndexPath(c.Name)] += indexLine(c.Name, *release)
		}
	}
	return files.Write(folder)
}

func indexLine(name string, release catalog.Release) string {
	deps := []map[string]any{}
	for _, need := range release.Needs {
		deps = append(deps, map[string]any{
			"name": need.Name, "req": need.Requirement, "features": []string{},
			"optional": false, "default_features": true, "kind": "normal",
		})
	}
	features := map[string][]string{}
	for _, feature := range release.Features {
		features[feature] = []string{}
	}
	fields := map[string]any{
		"name": name, "vers": release.Version, "deps": deps, "features": features,
		"cksum": release.Checksum, "yanked": release.Yanked,
	}
	if release.Links != "" {
		fields["links"] = release.Links
	}
	if release.RustVersion != "" {
		fields["rust_version"] = release.RustVersion
	}
	if !release.Published.IsZero() {
		fields["pubtime"] = release.Published.Format(time.RFC3339)
	}
	line, _ := json.Marshal(fields) // plain values always encode
	return string(line) + "\n"
}

func pack(folder string, files Files) ([]byte, error) {
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	archive := tar.NewWriter(zipped)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		header := &tar.Header{Name: folder + "/" + name, Mode: 0o644, Size: int64(len(files[name]))}
		if err := archive.WriteHeader(header); err != nil {
			return nil, err
		}
		if _, err := archive.Write([]byte(files[name])); err != nil {
			return nil, err
		}
	}
	err := errors.Join(archive.Close(), zipped.Close())
	return packed.Bytes(), err
}

// Sparse serves what Publish wrote by Cargo's sparse protocol, with the index under /index/.
func Sparse(registry fs.FS) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/index/config.json", func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprintf(w, `{"dl": "http://%s/{crate}-{version}.crate"}`, r.Host)
	})
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		data, err := fs.ReadFile(registry, path.Clean(r.URL.Path)[1:])
		if err != nil {
			http.NotFound(w, r)
			return
		}
		sum := sha256.Sum256(data)
		w.Header().Set("ETag", fmt.Sprintf(`"%x"`, sum[:8]))
		_, _ = w.Write(data)
	})
	return mux
}

// Replacement returns a Cargo configuration that puts a source, such as `directory = "vendor"`, in crates.io's place.
func Replacement(name, source string) string {
	return fmt.Sprintf("[source.crates-io]\nreplace-with = %q\n\n[source.%s]\n%s\n", name, name, source)
}
