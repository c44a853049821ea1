package buildlog

import (
	"regexp"
	"strconv"
	"strings"

	"depgraph/internal/buildlog/match"
)

// Setting is where and how a build ran, which decides what commands can mend it.
type Setting struct {
	Builder Builder
	// Distribution is the Python package that pip or uv was building, if the log names it.
	Distribution string
	// Rust is the toolchain's version, if an error or a path shows it.
	Rust string
	// RustIsPinned says that the toolchain was asked for by its number, which `rustup update` does not change.
	RustIsPinned bool
	// OnHostedRunner says that the build ran on one of GitHub's machines, whose own Rust is a current one.
	OnHostedRunner bool
	// InstallIsLocked says that `cargo install` was told to keep to the tool's own lockfile.
	InstallIsLocked bool
	// Installing is the tool in a `cargo install` that is the log's only command. A paste may have no other sign of it.
	Installing string
	// InstallsFolder says that what failed is a `cargo install --path`, which ignores the project's lockfile unless told.
	InstallsFolder bool
	// Resolved is how many packages cargo said that it was locking.
	Resolved int
}

// Builder is what ran the compiler.
type Builder uint8

// The builders.
const (
	Cargo  Builder = iota // in a project's folder
	Docker                // cargo, with the Rust of an image
	Nix                   // cargo, with the Rust of a revision of nixpkgs
	Bazel                 // which pins the versions in a lockfile of its own, and runs no cargo
	Pip                   // in a temporary copy of a package that it downloaded
	UV                    // likewise
)

// installFlags matches those of `cargo install` that leave the tool's source as it is.
const installFlags = `(?: --locked| --force| -f| --all-features| --no-default-features| (?:--version|--features|-F)[ =]\S+)*`

var (
	bazelPath  = regexp.MustCompile(`external/[\w~+.-]+__[\w-]+-\d+\.\d+\.\d+`) // of a crate that rules_rust has fetched
	dockerLine = regexp.MustCompile(`(?m)^(#\d+ \d+\.\d+ |Dockerfile\S*:\d+|Step \d+/\d+ : | *(=> ERROR|>) \[.*\] RUN |\d+\.\d{1,3} +(error|Compiling|Downloaded)\b)`)

	distribution = regexp.MustCompile("(?:[Bb]uilding wheels? for |Failed to (?:download and )?build `|" +
		`sdists-v\d+[/\\]pypi[/\\]|pip-install-\w+[/\\])([A-Za-z0-9][\w.-]*?)(?:_[0-9a-f]{32})?(?:[^\w.-]|$)`)
	collected = regexp.MustCompile(`Collecting ([A-Za-z0-9][\w.-]*)`)

	rustInError = regexp.MustCompile(`(?:error: rustc|currently active rustc version is|this version of Cargo \(|` +
		`toolchains[/\\]) ?(1\.\d+(?:\.\d+)?)`)
	rustByNumber = regexp.MustCompile(`(?:toolchains[/\\]|toolchain:? ['"]?|rustup (?:default|install|run|override set) |` +
		`toolchain install |cargo \+|rust-toolchain@|RUSTUP_TOOLCHAIN[:=] ?|channel updates for ')1\.\d+`)
	lockedInstall  = regexp.MustCompile("cargo (?:\\+\\S+ )?install [^\n`]*--locked(?:[^`]|$)|consider running without --locked")
	installCommand = regexp.MustCompile(`(?m)^(?:.*[$%>#❯] |RUN )? *cargo (?:\+\S+ )?install` + installFlags +
		` ([A-Za-z][\w-]*)(?:@\S+)?` + installFlags + ` *$`)
	otherWork     = regexp.MustCompile(`(?m)cargo (?:\+\S+ )?(?:build|check|clippy|doc|nextest|run|test)\b|^ *(?:Finished|Installed|Ignored package) `)
	folderInstall = regexp.MustCompile("failed to compile `?\\S+ v\\S+ \\((?:[/.~…]|[A-Z]:|file:)")
	locking       = regexp.MustCompile(`Locking (\d+) packages? to `)
)

// settingOf reads the ends of a log, where tools say what they are about to do and what they gave up on.
// The builder shows in the prefixes of the lines, and the rest in the text without them.
func settingOf(wrapped, log string) Setting {
	log = endsOf(log)
	s := Setting{
		Builder:         builderOf(endsOf(wrapped)),
		Rust:            firstGroup(rustInError, log),
		RustIsPinned:    rustByNumber.MatchString(log),
		OnHostedRunner:  match.Any(log, "/home/runner/", "/Users/runner/", `\Users\runneradmin\`),
		InstallIsLocked: lockedInstall.MatchString(log),
		InstallsFolder:  folderInstall.MatchString(log),
	}
	if !otherWork.MatchString(log) {
		s.Installing = firstGroup(installCommand, log)
	}
	s.Resolved, _ = strconv.Atoi(firstGroup(locking, log)) // 0 where cargo said nothing
	if s.Builder == Pip || s.Builder == UV {
		s.Distribution = distributionIn(log)
	}
	return s
}

func endsOf(log string) string {
	const end = 1 << 20
	if len(log) <= 2*end {
		return log
	}
	return log[:end] + "\n" + log[len(log)-end:]
}

// builderOf knows the builders by their own errors, and by the folders in which they work.
func builderOf(log string) Builder {
	byBazel := match.Any(log, "Compiling Rust ", "Running Cargo build script", "bazel-out/", "/_bazel_") || bazelPath.MatchString(log)
	byCargo := match.Any(log, "could not compile `", "failed to run custom build command") // which Bazel may itself run
	fromFolder := match.Any(log, "Obtaining file:", "Processing /", "Processing .", " @ file:")
	switch {
	case byBazel && !byCargo:
		return Bazel
	case match.Any(log, "/sdists-v", `\sdists-v`), !fromFolder && match.Any(log, "× Failed to build `", "Failed to download and build `"):
		return UV
	case match.Any(log, "/pip-install-", `\pip-install-`), !fromFolder && match.Any(log, "uilding wheel for ", "subprocess-exited-with-error"):
		return Pip
	case strings.Contains(log, "/nix/store/") && strings.Contains(log, ".drv"):
		return Nix
	case match.Any(log, "failed to solve: ", "executor failed running", "The command '/bin/sh -c") || dockerLine.MatchString(log):
		return Docker
	}
	return Cargo
}

// distributionIn returns the last Python package that a log was building, since pip stops at the one that fails.
func distributionIn(log string) string {
	for _, pattern := range []*regexp.Regexp{distribution, collected} {
		if all := pattern.FindAllStringSubmatch(log, -1); all != nil {
			return strings.Clone(all[len(all)-1][1])
		}
	}
	return ""
}

// firstGroup returns a copy of what a pattern's first group matches, or "".
func firstGroup(pattern *regexp.Regexp, text string) string {
	if found := pattern.FindStringSubmatch(text); found != nil {
		return strings.Clone(found[1])
	}
	return ""
}
