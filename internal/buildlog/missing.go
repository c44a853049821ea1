package buildlog

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"depgraph/internal/buildlog/match"
)

// SystemFile is a program or a part of a C library, by its name on Linux: cmake, alsa.pc, libz.so or zlib.h.
type SystemFile string

// absence is one way to say that a file is missing.
type absence struct {
	pattern func() *regexp.Regexp // compiled when first needed, since few commands need any
	file    string                // a template, in which $1 is the name that the pattern captures
}

// absent takes a pattern in which NAME stands for a file's name, and QUOTE for any quotes around it.
func absent(pattern, file string) absence {
	compile := func() *regexp.Regexp {
		parts := strings.NewReplacer("NAME", `([A-Za-z0-9](?:[\w+./-]{0,60}[\w+])?)`, "QUOTE", "[`'\"\\\\]*")
		return regexp.MustCompile(parts.Replace(pattern))
	}
	return absence{pattern: sync.OnceValue(compile), file: file}
}

var (
	missingPrograms = []absence{
		absent(`linker QUOTENAMEQUOTE not found`, "$1"),
		absent(`invalid linker name in argument '-fuse-ld=NAME'`, "$1"),
		absent(`[Ii]s QUOTENAMEQUOTE (?:not )?installed\?`, "$1"),
		absent(`failed to find tool "NAME"`, "$1"),
		absent(`Command 'NAME' not found`, "$1"),
		absent(`(?:^|: )NAME: (?:command )?not found$`, "$1"),
		absent(`The NAME command could not be found`, "$1"),
		absent(`(?:Could not|Failed to|Unable to) find (?:the )?QUOTENAMEQUOTE (?:installation|binary|executable)`, "$1"),
		absent("Could not find `NAME`\\.", "$1"),
		absent(`\bNAME binary not found`, "$1"),
		absent(`[Ff]ailed to (?:spawn|run|execute) QUOTENAME[\\"].*\(os error 2\)`, "$1"),
		absent(`Missing dependency: NAME`, "$1"),
		absent(`Unable to find libclang`, "libclang.so"),
		absent(`invalid active developer path`, "cc"),
	}
	missingLibraries = []absence{
		absent(`system library QUOTENAMEQUOTE required by`, "$1.pc"),
		absent(`Package 'NAME', required by '[^']*', not found`, "$1.pc"),
		absent(`Package NAME was not found in the pkg-config search path`, "$1.pc"),
		absent(`(?:Could not|Failed to) run .*pkg-config.* QUOTE--cflagsQUOTE QUOTENAME`, "$1.pc"),
		absent(`Could not find directory of OpenSSL`, "openssl.pc"),
		absent(`(?:cannot find|unable to find library) -lNAME`, "lib$1.so"),
		absent(`cannot (?:find|open) (S?crt\w\.o)`, "$1"),
		absent(`fatal error: 'NAME' file not found`, "$1"),
		absent(`fatal error: NAME: No such file`, "$1"),
	}
	chosenLinker = absent(`^.*-fuse-ld=NAME`, "$1")
	// linkerOfAnotherTarget matches one such as /usr/aarch64-linux-gnu/bin/ld.
	linkerOfAnotherTarget = regexp.MustCompile(`-(?:linux-\w+|mingw32|eabi\w*)(?:/bin/|-)ld\b`)
)

// missingIn returns the files that the lines of an error say the machine lacks. It leaves out the libraries where
// installing them would not help: in a build for another target, or where one is there and too old.
func missingIn(said []string) []SystemFile {
	const most = 10
	cannotHelp := func(text string) bool {
		isCross := match.Any(text, "TARGET_PKG_CONFIG", "support cross-compilation") || linkerOfAnotherTarget.MatchString(text)
		return isCross || match.Any(text, "but version of ", "required version is ")
	}
	absences := missingPrograms
	if !slices.ContainsFunc(said, cannotHelp) {
		absences = slices.Concat(missingPrograms, missingLibraries)
	}
	// GCC calls any linker "ld". Which it sought shows only in its arguments, where the last choice counts.
	if slices.ContainsFunc(said, func(text string) bool { return match.Is(text, "*cannot find 'ld'") }) {
		absences = append(slices.Clip(absences), chosenLinker)
	}
	var files []SystemFile
	for _, text := range said {
		for _, a := range absences {
			for _, groups := range a.pattern().FindAllStringSubmatchIndex(text, most) {
				file := SystemFile(a.pattern().ExpandString(nil, a.file, text, groups))
				if len(files) < most && !slices.Contains(files, file) {
					files = append(files, file)
				}
			}
		}
	}
	return files
}
