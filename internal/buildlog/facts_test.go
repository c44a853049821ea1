package buildlog

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"depgraph/internal/run"
)

func TestUpdates(t *testing.T) {
	got := parse(newParser(t, ""), `    Updating crates.io index
     Locking 4 packages to latest compatible versions
    Updating roundkit v0.4.2 -> v0.4.3 (available: v0.5.0)
 Downgrading memfind v2.7.3 -> v2.7.2
      Adding csvlite v0.9.0 (requires Rust 1.90)
    Removing logmini v0.4.21
    Removing logmini v0.4.21
      Adding tabkit v1.0.0 to dependencies
      Adding member v0.1.0 (/home/me/app/member)
`).Updates
	want := []run.Update{
		{Crate: "roundkit", From: "0.4.2", To: "0.4.3"},
		{Crate: "memfind", From: "2.7.3", To: "2.7.2"},
		{Crate: "csvlite", To: "0.9.0"},
		{Crate: "logmini", From: "0.4.21"},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestPackagesOfAnInstalledTool(t *testing.T) {
	const (
		install = `  Downloaded tool v2.0.0
  Installing tool v2.0.0
      Adding shared v1.0.0 (available: v2.0.0)
   Compiling shared v1.0.0
   Compiling extra v1.0.0
`
		finished = "    Finished `release` profile [optimized] target(s) in 4.00s\n"
		project  = "   Compiling shared v1.0.0\n   Compiling app v0.1.0 (/home/me/app)\n"
		failure  = "error: could not compile `extra` (lib) due to 1 previous error\n"
	)
	tools := []string{"downloaded tool@2.0.0", "compiled shared@1.0.0", "compiled extra@1.0.0"}
	p := newParser(t, "")
	for name, c := range map[string]struct {
		log  string
		want []string
	}{
		"before the project":       {install + finished + project + finished, []string{"compiled shared@1.0.0"}},
		"after the project":        {project + finished + install + finished, []string{"compiled shared@1.0.0"}},
		"alone":                    {install + finished, tools},
		"failed":                   {install + failure, tools},
		"failed in a CI job":       {"##[group]Run cargo install tool\n" + install + failure, nil},
		"failed after the project": {project + finished + install + failure, []string{"compiled shared@1.0.0"}},
		"failed before the project": {
			install + failure + "error: failed to compile `tool v2.0.0`\n" + project + finished,
			[]string{"compiled shared@1.0.0"},
		},
	} {
		if diff := cmp.Diff(c.want, packages(parse(p, c.log))); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestFailedTests(t *testing.T) {
	p := newParser(t, "")
	for log, want := range map[string][]string{
		`running 3 tests
test sums ... FAILED
test fine ... ok
test rejects - should panic ... FAILED
test src/lib.rs - total (line 3) ... FAILED
`: {"sums", "rejects", "src/lib.rs - total (line 3)"},
		`    Starting 2 tests across 1 binary
  TRY 1 FAIL [   0.002s] (1/2) app races
  TRY 2 PASS [   0.002s] (1/2) app races
        FAIL [   0.002s] (2/2) app::api tests::sums
`: {"tests::sums"},
		`running 2 tests
F.
failures:

---- quiet stdout ----
test nested ... FAILED

failures:
    quiet

`: {"quiet"},
		`     Running unittests src/lib.rs (target/debug/deps/app-0123456789abcdef)
running 2 tests
test races ... FAILED
test sums ... FAILED
test result: FAILED. 0 passed; 2 failed
    Finished test [unoptimized + debuginfo] target(s) in 0.02s
     Running unittests src/lib.rs (target/debug/deps/app-0123456789abcdef)
running 2 tests
test races ... ok
test sums ... FAILED
`: {"sums"},
	} {
		if diff := cmp.Diff(want, parse(p, log).FailedTests); diff != "" {
			t.Errorf("%s\n%s", log, diff)
		}
	}
}

func TestDiagnostics(t *testing.T) {
	got := Diagnostics([]byte(`[INFO] [stdout] error[E0308]: mismatched types
[INFO] [stderr]    Compiling late v1.0.0
[INFO] [stdout]  --> src/lib.rs:1:20
[INFO] [stdout] 1 | let n: u8 = "x";
[INFO] [stdout] 
[INFO] [stdout] error: aborting due to 1 previous error
[INFO] [stderr] error: could not compile ` + "`app`" + ` (lib) due to 1 previous error
{"reason":"compiler-message","message":{"rendered":"error: too old\n --> src/lib.rs:2:1\n\n","level":"error"}}
`))
	want := []Diagnostic{
		{Line: 1, Text: []string{"error[E0308]: mismatched types", " --> src/lib.rs:1:20", `1 | let n: u8 = "x";`}},
		{Line: 8, Text: []string{"error: too old", " --> src/lib.rs:2:1"}},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestAnExcerptFromABuildScriptsCommand(t *testing.T) {
	const output = "` (exit status: 1)\n  --- stderr\n  the loom is not threaded\n   Compiling loom-sys v1.0.0\n"
	p := newParser(t, "")
	for _, script := range []string{
		"/w/target/debug/build/loom-sys-0123456789abcdef/build-script-build",
		"/w/target/debug/build/loom-sys/0123456789abcdef/out/build_script_build",
		"/w/target/debug/build/loom-sys/0123456789abcdef/out/build_script_main",
		`C:\w\target\debug\build\loom-sys\0123456789abcdef\out\build_script_build.exe`,
	} {
		for _, start := range []string{"Caused by:\n  ", "  ", "error: "} {
			got := parse(p, start+"process didn't exit successfully: `"+script+output)
			isScripts := got.Outcome == run.BuildFail && got.Failure.Kind == run.BuildScript
			if !isScripts || !strings.HasPrefix(got.Failure.Signature, "loom-sys: build script") {
				t.Errorf("%q and %s: %s", start, script, verdict(got))
			}
		}
	}
}

func TestAHelpersPanicInABuildScriptImplicatesNoHelper(t *testing.T) {
	const panics = "thread 'main' panicked at /root/.cargo/registry/src/index/helper-1.0.0/src/lib.rs:3:5:\nno loom\n"
	p := newParser(t, "")
	for _, log := range []string{
		panics + "stack backtrace:\n   0: helper::run\n   1: build_script_build::main\n",
		"     Running `/w/target/debug/build/loom-sys/0123456789abcdef/out/build_script_build`\n" + panics,
	} {
		got := parse(p, log)
		if got.Outcome != run.BuildFail || got.Failure.Kind != run.BuildScript || len(got.Failure.Implicated) > 0 {
			t.Errorf("got %s for:\n%s", verdict(got), log)
		}
	}
}
