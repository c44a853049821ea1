package buildlog

import (
	"testing"

	"depgraph/internal/run"
)

const (
	builtApp = "   Compiling app v0.1.0 (/home/me/app)\n" +
		"    Finished `dev` profile [unoptimized + debuginfo] target(s) in 0.30s\n"
	startedApp = builtApp + "     Running `target/debug/app`\n"
)

func TestProgramDiesWithoutAPanic(t *testing.T) {
	p := newParser(t, "")
	for last, want := range map[string]run.Cause{
		"app: error while loading shared libraries: libloom.so.2: cannot open shared object file": run.InEnvironment,
		"Error loading shared library libloom.so.2: No such file or directory":                    run.InEnvironment,
		"dyld[71]: Library not loaded: @rpath/libloom.dylib":                                      run.InEnvironment,

		"app: symbol lookup error: app: undefined symbol: loom_init": run.Unexplained,
		"[1]    4242 segmentation fault  cargo run":                  run.Unexplained,
		"run.sh: line 3:    71 Aborted (core dumped) cargo run":      run.Unexplained,
		"bash: line 1:    71 Aborted                 cargo run":      run.Unexplained,
		"==71==ERROR: AddressSanitizer: heap-use-after-free":         run.Unexplained,
		"error: unexpected argument '--fast' found":                  run.Unexplained, // the program's, not cargo's
	} {
		got := parse(p, startedApp+last+"\n")
		if got.Outcome != run.TestFail || got.Failure.Cause != want || got.Failure.Line != 4 {
			t.Errorf("%q is %s", last, verdict(got))
		}
	}
}

func TestAnotherToolFailsAfterTheBuild(t *testing.T) {
	p := newParser(t, "")
	for last, fails := range map[string]bool{
		"ERROR: /src/BUILD:1:1: An error occurred during the fetch of repository 'loom'": true,
		"./target/debug/app: error while loading shared libraries: libloom.so.2":         true,
		"target/debug/app: symbol lookup error: undefined symbol: loom_init":             true,
		"bash: line 1: 71 Segmentation fault ./app":                                      true,
		"zsh: killed     ./app":                                                          true,
		"dyld[71]: Symbol not found: _loom_init":                                         true,
		"ERROR: failed to solve: process did not complete successfully":                  true,
		"FAILED: libapp.a":                                                               true,
		"FAILURE: Build failed with an exception.":                                       true,
		"** BUILD FAILED **":                                                             true,
		"executor failed running [/bin/sh -c make]: exit code: 2":                        true,
		"error Command failed with exit code 1.":                                         true,
		"  × Failed to build `loom==2.0`":                                                true,
		"npm error command failed":                                                       true,
		`task: Failed to run task "pack": exit status 1`:                                 true,
		"[cargo-make] ERROR - Error while executing command":                             true,
		"Error failed to bundle project":                                                 true,
		"subprocess.CalledProcessError: Command 'strip' returned non-zero exit status 1": true,
		"Process finished with exit code 139":                                            true,
		` *  The terminal process "make" terminated with exit code: 2.`:                  true,
		"SUMMARY: AddressSanitizer: heap-use-after-free":                                 true,

		"Process finished with exit code 0":                                 false,
		"ERROR: pip's dependency resolver does not take all into account":   false,
		"ERROR: ld.so: object 'libloom.so' cannot be preloaded: ignored.":   false,
		"target/debug/app: ELF 64-bit LSB pie executable":                   false,
		"a1b2c3d Mend a double free, which ended with a Segmentation fault": false,
	} {
		got := parse(p, builtApp+last+"\n")
		if got.Outcome.Failed() != fails {
			t.Errorf("%q is %s", last, verdict(got))
		}
	}
}

func TestAComplaintAfterCargoSucceeded(t *testing.T) {
	const (
		noTag   = "fatal: No names found, cannot describe anything.\n"
		retried = "ERROR: cache miss, retrying\n"
		goesOn  = "all done\n"
	)
	p := newParser(t, "")
	for log, want := range map[string]run.Outcome{
		builtApp + noTag + goesOn:                                          run.Pass,
		startedApp + retried + retried + goesOn:                            run.Pass,
		startedApp + "ERROR: Connection refused (os error 111)\n" + goesOn: run.Pass,

		builtApp + noTag:                              run.Unknown,
		builtApp + noTag + "hint: make a tag\n":       run.Unknown,
		startedApp + retried + goesOn + retried:       run.Unknown,
		startedApp + "error: cache miss\n" + goesOn:   run.Unknown,
		startedApp + "Error: cache miss\n" + goesOn:   run.Unknown,
		builtApp + "error: no such remote\n" + goesOn: run.Unknown,

		startedApp + "Error: no table\n\nCaused by:\n    no file\n":          run.TestFail,
		startedApp + "ERROR: Connection refused (os error 111)\n":            run.TestFail,
		builtApp + noTag + goesOn + "make: *** [Makefile:4: dist] Error 1\n": run.BuildFail,
		builtApp + "make: *** [Makefile:4: dist] Error 1\n" + noTag + goesOn: run.BuildFail,
		"   Compiling app v0.1.0 (/w)\n" + noTag + goesOn:                    run.BuildFail,
	} {
		got := parse(p, log)
		if got.Outcome != want {
			t.Errorf("got %s, want %s for:\n%s", verdict(got), want, log)
		}
	}
}
