package catalog_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"depgraph/internal/crate"
	"depgraph/internal/rebuild/catalog"
	"depgraph/internal/rebuild/lockfile"
	"depgraph/internal/rebuild/madeup"
)

func open(t *testing.T, files madeup.Files, locked ...*lockfile.Package) *catalog.Disk {
	t.Helper()
	folder := t.TempDir()
	t.Setenv("CARGO_HOME", filepath.Join(folder, "home"))
	if err := files.Write(folder); err != nil {
		t.Fatal(err)
	}
	config, err := catalog.ReadConfig(filepath.Join(folder, "app"))
	if err != nil {
		t.Fatal(err)
	}
	return catalog.Open(filepath.Join(folder, "app"), config, lockfile.New(4, locked))
}

func want(t *testing.T, releases []catalog.Release, want string) {
	t.Helper()
	var lines []string
	for _, r := range releases {
		var needs []string
		for _, need := range r.Needs {
			needs = append(needs, fmt.Sprintf("{%s %s %t}", need.Name, need.Requirement, need.Optional))
		}
		lines = append(lines, fmt.Sprintf("{%s %s %t %s %v}", r.Version, r.Checksum, r.Yanked, r.Links, needs))
	}
	if got := fmt.Sprint(lines); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestTheNearestConfigurationWinsAndReplacementsChain(t *testing.T) {
	disk := open(t, madeup.Files{
		"home/config.toml":       madeup.Replacement("far", `local-registry = "nowhere"`),
		".cargo/config":          "[source.last]\nlocal-registry = \"registry\"",
		"app/.cargo/config.toml": madeup.Replacement("middle", `replace-with = "last"`),
		"registry/index/le/af/leaf": `{"name": "leaf", "vers": "1.10.0", "yanked": true, "links": "z"}` + "\r\ntorn\n" +
			`{"name": "leaf", "vers": "1.9.0", "deps": [` +
			`{"name": "x", "package": "real", "req": "^1", "optional": true},` +
			`{"name": "tool", "req": "1", "kind": "dev"}]}`,
	})
	want(t, disk.Releases("leaf", crate.CratesIO), "[{1.9.0  false  [{real ^1 true}]} {1.10.0  true z []}]")
}

func TestCargosCopyOfAnIndexIsToldFromAnothersByChecksum(t *testing.T) {
	cached := func(checksum string) string {
		line := `{"name": "leaf", "vers": "1.0.0", "cksum": "` + checksum + `"}`
		return "\x03\x02\x00\x00\x00etag\x001.0.0\x00" + line + "\x00"
	}
	leaf := lockfile.ID{Name: "leaf", Version: "1.0.0", Source: "sparse+http://own.example/index/"}
	for _, checksum := range []string{"aa", "bb"} {
		disk := open(t, madeup.Files{
			"home/registry/index/own.example-1111/.cache/le/af/leaf": cached("aa"),
			"home/registry/index/own.example-2222/.cache/le/af/leaf": cached("bb"),
		}, &lockfile.Package{ID: leaf, Checksum: checksum})
		want(t, disk.Releases("leaf", leaf.Source), "[{1.0.0 "+checksum+" false  []}]")
		want(t, disk.Releases("leaf", crate.CratesIO), "[]")
	}
}

func TestAWorkspacesRequirements(t *testing.T) {
	disk := open(t, madeup.Files{
		"app/Cargo.toml": `[workspace]
members = ["crates/*"]
package.version = "0.3.0"
dependencies.shared = { version = "=1.2.0", package = "renamed" }`,
		"app/crates/one/Cargo.toml": `[package]
name = "one"
version.workspace = true
[dependencies]
shared = { workspace = true, optional = true }
[target.'cfg(unix)'.build-dependencies]
outside = { path = "../../../outside" }`,
		"outside/Cargo.toml": "[package]\nname = \"outside\"\n[dev-dependencies]\ntool = \"2\"",
	})
	want(t, disk.Releases("one", ""), "[{0.3.0  false  [{renamed =1.2.0 true} {outside * false}]}]")
	want(t, disk.Releases("outside", ""), "[{0.0.0  false  [{tool 2 true}]}]")
}

func TestAFilesOwnValuesWinAndThenTheLastIncludedOnes(t *testing.T) {
	disk := open(t, madeup.Files{
		"app/.cargo/config.toml": `include = ["first.toml", { path = "more/last.toml" }, { path = "absent.toml" }]` +
			"\n[source.crates-io]\nreplace-with = \"own\"",
		"app/.cargo/first.toml": madeup.Replacement("own", `local-registry = "nowhere"`),
		"app/.cargo/more/last.toml": "include = [\"../config.toml\"]\n[source.crates-io]\nreplace-with = \"other\"\n" +
			"[source.own]\nlocal-registry = \"registry\"",
		"app/.cargo/registry/index/le/af/leaf": `{"name": "leaf", "vers": "1.0.0"}`,
	})
	want(t, disk.Releases("leaf", crate.CratesIO), "[{1.0.0  false  []}]")
}
