package dialect

import (
	"strings"

	"depgraph/internal/buildlog/match"
)

// How linkers say what is wrong.
var (
	LibraryComplaints = []string{
		"cannot find -l", "unable to find library", "library not found", "library '", "framework not found",
		"cannot open input file",
	}
	SymbolComplaints = []string{
		"undefined reference", "undefined symbol", "duplicate symbol", "multiple definition", "error LNK",
		"Undefined symbols",
	}
	vagueComplaints = []string{"error: ", "ld: "}

	// LinkerComplaints has them all, the most telling first.
	LinkerComplaints = [][]string{LibraryComplaints, SymbolComplaints, vagueComplaints}
)

// linkerShapes are for complaints that name no file with one of Rust's extensions.
var linkerShapes = []shape{
	{start: "rust-lld: error: ", read: always(Event{Type: LinkerError, Sure: true})},
	{start: "= note: /usr/bin/ld: cannot find -l", read: always(Event{Type: LinkerError, Sure: true})}, // as rustc quotes it
	{start: "/usr/bin/ld", read: linkerLine},
	{start: "/usr/lib/gcc/", read: linkerLine},
}

// linkerLine finds a linker's complaint about Rust code, which makes a log of the linker's lines alone.
// Its complaints about other code could come from any build.
func linkerLine(line string) Event {
	line = match.Head(line, longestLine)
	isAboutRust := match.Any(line, ".rcgu.o", "-cgu.") || Archive(line) != ""
	if !isAboutRust || IsLinkerNoise(line) {
		return Event{}
	}
	if match.Any(line, SymbolComplaints...) || match.Any(line, "n function ", ">>> ", " in lib", "): error") {
		return Event{Type: LinkerError, Sure: true}
	}
	return Event{}
}

// IsLinkerNoise finds the command line and warnings, both of which name innocent libraries.
func IsLinkerNoise(line string) bool {
	if strings.Contains(line, `" "`) {
		return true
	}
	return match.Any(line, ": warning: ", ": warning LNK") && !match.Any(line, "undefined reference", "error: ")
}

// Archive returns the crate of `libNAME-HASH.rlib(OBJECT)`, an object inside a crate's library,
// unlike the bare rlibs of a command line. Hyphens in its name have become underscores.
func Archive(line string) string {
	const hashLength = 16
	for {
		before, after, found := strings.Cut(line, ".rlib")
		if !found {
			return ""
		}
		line = after
		if after != "" && after[0] != '(' && after[0] != '[' {
			continue
		}
		file := before[strings.LastIndexAny(before, "/\\ \t(")+1:]
		name, hash, _ := strings.Cut(file, "-")
		if len(hash) == hashLength && strings.HasPrefix(name, "lib") {
			return name[len("lib"):]
		}
	}
}
