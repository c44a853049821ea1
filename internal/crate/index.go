package crate

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"depgraph/internal/text"
)

// Release is one line of a registry index: a published version and what it asks for.
type Release struct {
	Name      string              `json:"name"`      // of the crate
	Version   string              `json:"vers"`      // of the release
	Checksum  string              `json:"cksum"`     // of its .crate file
	Yanked    bool                `json:"yanked"`    // withdrawn by its owner
	Links     string              `json:"links"`     // the native library that it claims
	Deps      []Dependency        `json:"deps"`      // of every kind and platform
	Features  map[string][]string `json:"features"`  // what each turns on; ParseIndexFile adds Features2
	Features2 map[string][]string `json:"features2"` // those in a syntax that Cargo before 1.60 must not see

	RustVersion string `json:"rust_version"` // the oldest Rust that it supports; may be empty
	PubTime     string `json:"pubtime"`      // when it was published, in RFC 3339; may be empty
}

// Dependency is what a Release asks of another crate.
type Dependency struct {
	Name            string   `json:"name"`             // as the dependent and its features call it
	Package         string   `json:"package"`          // its published name, if that is another
	Req             string   `json:"req"`              // a version requirement
	Features        []string `json:"features"`         // that it turns on
	Optional        bool     `json:"optional"`         // a feature must turn it on
	DefaultFeatures *bool    `json:"default_features"` // nil for true
	Target          string   `json:"target"`           // a triple or a cfg(...); empty for all
	Kind            string   `json:"kind"`             // normal, build or dev
}

// Crate returns the name under which the dependency is published.
func (d Dependency) Crate() string { return cmp.Or(d.Package, d.Name) }

// IsDev reports whether only the dependent's own tests, examples and benchmarks need it.
func (d Dependency) IsDev() bool { return d.Kind == "dev" }

// IndexPath returns where an index keeps a crate's file.
func IndexPath(name string) string {
	name = strings.ToLower(name)
	switch len(name) {
	case 0, 1:
		return "1/" + name
	case 2:
		return "2/" + name
	case 3:
		return "3/" + name[:1] + "/" + name
	}
	return name[:2] + "/" + name[2:4] + "/" + name
}

// ParseIndexFile reads a crate's index file, or Cargo's cached copy of it, into semver order.
func ParseIndexFile(data []byte) (releases []Release, damage []Damage) {
	for i, line := range indexLines(data) {
		number := i + 1
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		var r Release
		if err := json.Unmarshal(line, &r); err != nil {
			damage = append(damage, Damage{Line: number, Reason: err.Error()})
			continue
		}
		if !IsName(r.Name) || !IsVersion(r.Version) {
			damage = append(damage, Damage{Line: number, Reason: "no valid `name` and `vers`"})
			continue
		}
		if r.Features == nil {
			r.Features = map[string][]string{}
		}
		maps.Copy(r.Features, r.Features2)
		releases = append(releases, r)
	}
	slices.SortFunc(releases, func(a, b Release) int { return CompareVersions(a.Version, b.Version) })
	return releases, damage
}

func indexLines(data []byte) [][]byte {
	const headerSize = 5 // the cache's version, then the index's
	// The cache's version is 3 today. Any small number is a byte with which no text begins.
	isCache := len(data) >= headerSize && data[0] > 0 && data[0] < '\t'
	if !isCache {
		return bytes.Split(text.Decode(bytes.Clone(data)), []byte("\n"))
	}
	var lines [][]byte
	fields := bytes.Split(data[headerSize:], []byte{0}) // a tag, then pairs of version and JSON
	for i := 2; i < len(fields); i += 2 {
		lines = append(lines, fields[i])
	}
	return lines
}
