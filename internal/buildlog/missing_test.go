package buildlog

import (
	"fmt"
	"testing"
)

func TestMissingFilesAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"note: clang: error: invalid linker name in argument '-fuse-ld=mold'":          "[mold]",
		"Failed to find tool. Is `musl-gcc` installed?":                                "[musl-gcc]",
		`ToolNotFound: failed to find tool "c++": No such file`:                        "[c++]",
		"Command 'make' not found. Is make installed?":                                 "[make]",
		"./configure: line 9: flex: command not found":                                 "[flex]",
		"sh: 1: autoreconf: not found":                                                 "[autoreconf]",
		"Could not find `protoc` installation and this build crate cannot proceed":     "[protoc]",
		"Could not find `protoc`. If `protoc` is installed, set PROTOC":                "[protoc]",
		"panicked at 'protoc binary not found: cannot find binary path'":               "[protoc]",
		"failed to spawn `\\\"capnp\\\" \\\"--version\\\"`: No such file (os error 2)": "[capnp]",
		"Missing dependency: nasm":                                                     "[nasm]",
		"Unable to find libclang: couldn't find any valid shared libraries":            "[libclang.so]",
		"Package 'gdk-3.0', required by 'virtual:world', not found":                    "[gdk-3.0.pc]",
		"Package gtk+-3.0 was not found in the pkg-config search path.":                "[gtk+-3.0.pc]",
		"Could not find directory of OpenSSL installation":                             "[openssl.pc]",
		"rust-lld: error: unable to find library -lstdc++":                             "[libstdc++.so]",
		"/usr/bin/ld: cannot find Scrt1.o: No such file or directory":                  "[Scrt1.o]",
		"glue.c:1:10: fatal error: zlib.h: No such file or directory":                  "[zlib.h]",
		"The system library `$(reboot)` required by crate `chime-sys` was not found":   "[]",
		"Failed to run the tests (os error 2)":                                         "[]",
	} {
		if got := fmt.Sprint(missingIn([]string{text})); got != want {
			t.Errorf("got %s, want %s in %q", got, want, text)
		}
	}
}

func TestARemarkIsNoPartOfTheAdviceBeforeIt(t *testing.T) {
	got := adviceIn([]string{"= help: use `cargo tree`", "help: the trait `Knot` is implemented for `Rope`"})
	if fmt.Sprint(got) != "[help: use `cargo tree`]" {
		t.Errorf("got %q", got)
	}
}
