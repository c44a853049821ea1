package query_test

import (
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"depgraph/query"
)

func explainAlone(t *testing.T, log string) *query.ShowResult {
	t.Helper()
	return explainLog(t, log, query.Scope{Database: filepath.Join(t.TempDir(), "none.db")})
}

func TestShowGivesBothSidesOfAConflict(t *testing.T) {
	const asked = `error: failed to select a version for 'loom-sys'.
    ... required by package 'weaver v0.8.2'
    ... which satisfies dependency 'weaver = "^0.8"' of package 'app v0.1.0 (/home/me/app)'
versions that meet the requirements '^0.4' are: 0.4.1

`
	const chain = `    ... which satisfies dependency 'loom-sys = "^0.5"' of package 'spinner v2.0.0'` + "\n"
	for _, conflict := range []string{
		"package 'loom-sys' links to the native library 'loom', but it conflicts with a previous package:\n" +
			"package 'loom-sys v0.5.0'\n",
		"all possible versions conflict with previously selected packages.\n\n" +
			"  previously selected package 'loom-sys v0.5.0'\n",
	} {
		shown := explainAlone(t, asked+conflict+chain)
		want := [][]string{{"weaver@0.8.2", "app@0.1.0"}, {"loom-sys@0.5.0", "spinner@2.0.0"}}
		if diff := cmp.Diff(want, [][]string{shown.RequiredBy, shown.ConflictsWith}); diff != "" {
			t.Errorf("%s\n%s", conflict, diff)
		}
	}
}

func TestShowSuggestsFirst(t *testing.T) {
	const (
		broken   = "error[E0308]: mismatched types\n --> src/lib.rs:1:1\n"
		finished = "    Finished `release` profile [optimized] target(s) in 4.00s\n"
		clash    = "  = note: perhaps two different versions of crate `loom` are being used?\n"
		fromGit  = "error: failed to compile `tool v2.0.0 (https://example.org/tool.git?tag=v2#1f7b4683)`\n"
		edition  = "error: failed to parse manifest at `/app/Cargo.toml`\n\n" +
			"Caused by:\n  feature `edition2024` is required\n"
	)
	for _, c := range []struct{ log, want string }{
		{"  Installing tool v2.0.0\n" + broken, "cargo install --locked tool"},
		{"  Installing tool v2.0.0\n" + finished + broken, "rustc --explain E0308"},
		{broken + fromGit, "cargo install --locked --git https://example.org/tool.git --tag v2 tool"},
		{broken + clash, "cargo tree --duplicates"},
		{edition, "rustup update"},
	} {
		commands := explainAlone(t, c.log).Commands
		if len(commands) == 0 || commands[0].Command != c.want {
			t.Errorf("got %v, want %q first for:\n%s", commands, c.want, c.log)
		}
	}
}

func TestShowSuggestsCargoOnlyWhereItHasAProject(t *testing.T) {
	const broken = "error[E0412]: cannot find type `Knot` in this scope\n --> "
	const inBazel = broken + "external/crates__twine-0.8.3/src/lib.rs:1:1\n"
	const inRegistry = broken + "/root/.cargo/registry/src/index/twine-0.8.3/src/lib.rs:1:1\n"
	for log, want := range map[string][]string{
		inBazel: {"CARGO_BAZEL_REPIN=twine@0.8.3 bazel build //..."},
		"ERROR: /w/BUILD:1:1: Compiling Rust bin app (1 files) failed: (Exit 1)\n" + broken + "src/main.rs:1:1\n": nil,
		"   Compiling wheel v0.1.0 (/tmp/pip-install-k2/wheel)\n" + inRegistry:                                    {"rustup update"},
		inRegistry: {"cargo update -p twine@0.8.3", "cargo tree --invert twine@0.8.3"},
	} {
		var got []string
		for _, s := range explainAlone(t, log).Commands {
			got = append(got, s.Command)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s\n%s", log, diff)
		}
	}
}

func TestShowTellsAdviceFromRemarks(t *testing.T) {
	shown := explainAlone(t, `error[E0277]: the trait bound is not satisfied
 --> src/lib.rs:1:1
  = help: the following other types implement the trait:
  = help: consider borrowing here
`)
	if diff := cmp.Diff([]string{"help: consider borrowing here"}, shown.Advice); diff != "" {
		t.Error(diff)
	}
}
