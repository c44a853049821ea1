package dialect

import (
	"strings"

	"depgraph/internal/buildlog/match"
	"depgraph/internal/run"
)

// Message is a family of errors that cargo, rustc or rustup prints.
type Message struct {
	Kind run.Kind
	// Prepares is set for what is raised before anything is compiled.
	Prepares bool
	// Cause and Label are set where the message alone says whose the failure is.
	Cause run.Cause
	Label string

	// The forms are in the notation of match.Form, and the case of the first letter is free.
	forms  []string // only Rust's tools say these
	common []string // other tools may say these too
	causes []string // these are sure even without `error: `, as in a log that starts at `Caused by:`
}

// The families that a later stage treats apart from the rest of their kind.
var (
	// InstallFailed closes a failed `cargo install`, and may hold the real error as its cause.
	InstallFailed = &Message{Kind: run.Other, forms: []string{"failed to compile '{name} v{version}"}}

	// ScriptRejected is cargo's own complaint about what a build script printed.
	ScriptRejected = &Message{Kind: run.BuildScript, forms: []string{
		"invalid output in build script of '{name} v{version}",
		"wrong output in build script of '{name} v{version}",
		"invalid instruction * from build script of '{name} v{version}",
		"cannot set * from build script of '{name} v{version}",
		"only * flags are allowed in build script of '{name} v{version}",
		"flag in rustc-flags has no value in build script of '{name} v{version}",
		"variable rustc-env has no value in build script of '{name} v{version}",
		"the 'cargo::' syntax for build script output * version of '{name} v{version}",
	}}

	// ScriptLogged is what a build script printed as `cargo::error=`.
	ScriptLogged = &Message{Kind: run.BuildScript, forms: []string{"{name}@{version}: "}}

	// ScriptReplayed is a C compiler's error that a build script passed on, and that cargo prints as a warning.
	ScriptReplayed = &Message{Kind: run.BuildScript}

	// ProcessFailed is cargo's report on a rustc, build script, test or program.
	ProcessFailed = &Message{Kind: run.Other, causes: []string{"process didn't exit successfully: "}}

	// NeedsRustc is one entry in the list of packages that want a newer rustc.
	NeedsRustc = &Message{Kind: run.RustVersion, causes: []string{"{name}@{version} requires rustc "}}

	// MiriError stops a program or a test, though it reads like a compiler's.
	MiriError = &Message{Kind: run.TestFailure, forms: []string{
		"Undefined Behavior: ", "unsupported operation: ", "memory leaked: ", "abnormal termination: ",
		"the evaluated program ", "deadlock: the evaluated program", "resource exhaustion: ",
	}}

	// SomeManifest is wrong with a manifest that the message does not name, and which may be anyone's.
	SomeManifest = &Message{
		Kind: run.Manifest, Prepares: true,
		forms:  []string{"failed to parse manifest$"},
		causes: []string{"feature 'edition{n}' is required", "this version of Cargo is older than the '{n}' edition"},
	}

	missingToolchain = &Message{
		Kind: run.Other, Prepares: true, Cause: run.InEnvironment, Label: "missing-toolchain",
		forms: []string{
			"toolchain '*' is not installed", "override toolchain '*' is not installed", "rustup could not choose",
			"no override and no default toolchain", "no default toolchain configured",
			"'cargo*' is not installed for the toolchain", "the '*' binary, normally provided by the",
			"component '*' for target * is unavailable", "toolchain '*' does not contain component",
			"no such command: `", "no such subcommand: `",
			"*Cargo.lock' does not exist, unable to build with the standard library",
		},
	}

	missingCargo = &Message{
		Kind: run.Other, Prepares: true, Cause: run.InEnvironment, Label: run.MissingCargoLabel,
		forms: []string{
			"can't find Rust compiler", "[Errno 2] No such file or directory: 'cargo'",
			"[Errno 2] No such file or directory: 'rustc'",
		},
		causes: []string{
			"Cargo metadata failed. Do you have cargo in your PATH",
			"FileNotFoundError: [Errno 2] No such file or directory: 'cargo'",
		},
	}
)

// messages is searched in order. It follows the errors in Cargo's source and test suite.
var messages = []*Message{
	{
		Kind: run.CompileError,
		forms: []string{
			"could not compile `{name}`", "could not compile '{name}' due to ", "could not compile '{name}' (lib",
			"could not compile '{name}' (bin", "could not compile '{name}' (build script",
			"could not document `{name}`",
		},
		common: []string{
			"could not compile '{name}' (", "could not compile '{name}'$", "could not compile '{name}'.$",
			"could not document '{name}'$",
		},
	},
	{
		Kind: run.BuildScript,
		causes: []string{
			"failed to run custom build command for '{name} v{version}",
			"The system library '*' required by crate '{name}' was not found", // the part that people paste
		},
		forms: []string{
			"failed to run custom build command for '{name}", "failed to run custom build command",
			"could not find system library '*' required by the '{name}' crate",
		},
	},
	ScriptRejected,
	InstallFailed,
	ProcessFailed,
	MiriError,
	SomeManifest,
	missingToolchain,
	missingCargo,
	{
		Kind: run.Other, Prepares: true, Cause: run.InEnvironment, Label: run.NeedsNightlyLabel,
		forms: []string{
			"the '*' flag is only accepted on the nightly channel of Cargo",
			"the '*' flag is unstable, and only available on the nightly channel of Cargo",
			"the option 'Z' is only accepted on the nightly compiler", "{n} nightly option",
		},
	},
	{
		Kind: run.Other, Cause: run.InEnvironment, Label: run.ToolMismatchLabel,
		causes: []string{"it looks like the Rust project used to create this * file was linked against"},
	},
	{Kind: run.TestFailure, forms: []string{"creating test list failed"}}, // nextest could not run a test binary
	{
		Kind: run.Linker,
		forms: []string{
			"linking with '*' failed", "linker `", "linker '*' not found", "could not exec the linker",
			"could not find native static library",
		},
	},
	{
		Kind:  run.ICE,
		forms: []string{"internal compiler error", "the compiler unexpectedly panicked", "rustc interrupted by SIG"},
	},
	{
		Kind: run.RustVersion,
		causes: []string{
			"rustc * is not supported by the following package",
			"package '{name} v{version}* cannot be built because it requires",
			"cannot install package '{name} {version}', it requires rustc",
		},
	},
	{
		Kind: run.Resolution, Prepares: true,
		causes: []string{
			"failed to select a version for the requirement '{name} = ", "failed to select a version for '{name}'",
			"no matching package named '{name}' found", "multiple packages link to native library",
			"package '{name}' depends on '{name}' with feature * does not have th",
			"the package '{name}' depends on '{name}', with features: * does not have th",
			"all possible versions conflict with previously selected packages",
		},
		forms: []string{
			"failed to select a version", "no matching package named '{name}", "no matching package found",
			"no matching version `*` found for package '{name}",
			"could not find '{name}' in registry ",
		},
		common: []string{"no matching package", "no matching version"},
	},
	{
		Kind: run.Resolution, Prepares: true, Cause: run.InSubject,
		forms: []string{
			"cyclic package dependency", "cyclic feature dependency", "the lock file * needs to be updated",
			"cannot update the lock file", "cannot create the lock file", "package collision in the lockfile",
			"failed to resolve patches", "patch for '*' in ", "patch for '*' points to the same source",
			"patch '{name}' version mismatch", "patch location '*' does not contain", "several '[patch]' entries",
			"cannot have two 'patch' entries", "[patch] entry '", "replacement * matched multiple packages",
			"no matching package for override", "overlapping replacement specifications",
			"the crate '* v*' depends on crate '*' multiple times with different names",
			"dependency '*' in package '*' requires a *artifact to be present",
		},
	},
	{
		Kind: run.Manifest, Prepares: true,
		causes: []string{
			"failed to parse manifest at ", "failed to load manifest for ", "lock file version {n} requires '-Z",
			"lock file version '{n}' was found, but this version of Cargo",
		},
		forms: []string{
			"failed to parse manifest", "failed to load manifest", "failed to parse lock file",
			"could not find 'Cargo.toml'", "current package believes it's in a workspace", "manifest path `",
			"no targets specified in the manifest", "failed searching for potential workspace",
			"multiple workspace roots found", "two packages named '", "root of a workspace inferred",
			"package '*' is a member of the wrong workspace", "package '*' is listed in *default-members",
			"workspace member '*' is not hierarchically below", "failed to read '*Cargo.toml", "Cargo.toml: ",
			"can't find * `*` at path `", "path `*` for * is a directory", "invalid feature '*' in required-features",
			"feature `*` includes `", "the manifest-path must be a path to",
			"you can't generate a lockfile for an empty workspace", "failed to update path override",
		},
	},
	{
		Kind: run.Fetch, Prepares: true,
		causes: []string{
			"failed to get '{name}' as a dependency of package", "failed to load source for dependency '{name}",
			"failed to download '{name} v{version}", "failed to download replaced source",
			"failed to query replaced source", "failed to verify the checksum of '{name} v{version}",
			"failed to unpack package '{name} v{version}", "unable to get packages from source",
		},
		forms: []string{
			"failed to download from `", "failed to download `", "failed to get `{name}`", "failed to load source for",
			"failed to fetch `", "failed to update registry", "checksum for '{name} v{version}",
			"the listed checksum of '", "no token found for `", "failed to sync$",
		},
		common: []string{"failed to download", "failed to verify the checksum", "failed to unpack package"},
	},
	{
		// The command line and the configuration are the subject's, as its manifest is.
		Kind: run.Other, Prepares: true, Cause: run.InSubject,
		forms: []string{
			"the package '*' does not contain th* feature", "none of the selected packages contains",
			"package '*' does not have *feature", "package '*' does not have a dependency named",
			"package '*' does not have the", "cannot specify features for packages outside of workspace",
			"target '*' in package '*' requires the features", "package ID specification '",
			"package(s) '*' not found in workspace", "package pattern(s) '", "specification `*` is ambiguous",
			"there are multiple '*' packages in your project", "package '*' cannot be tested because", "no bin target ",
			"no example target ", "no test target ", "no bench target ", "no library targets found",
			"a bin target must be available", "'cargo run' c", "example target '*' is a library",
			"no packages to compile", "could not load Cargo configuration", "error in *could not load config key",
			"config profile `", "profile `*` is ", "profile `*` inherits from", "profile inheritance loop",
			"multiple package overrides in", "the `*` flag is unstable, pass", "unknown '-Z' flag specified",
			"cannot produce * for `* v", "document output filename collision", "can't mix --doc",
			"can't skip running doc tests", "source `*` defines source", "no source location specified for `",
			"more than one source location specified", "source definition `source.", "configuration key `*` specified",
			"expected table for configuration key", "invalid configuration for key `",
			"several matching instances of `target.", "unexpected * in build.build-dir",
			"only * flags are allowed in target config", "`*` is not supported in build script overrides",
			"`inherits` must not be specified", "incorrect value `*` for * option `", "only one `--target` argument",
			"`.json` target specs require", "flag `-Z *` has been stabilized", "the -Z* flag requires the -Z",
			"feature `*` is not allowed to use explicit", "multiple slashes in feature `",
			"cannot build glob pattern from `", "alias * has unresolvable recursive definition",
			"the target directory is set to an empty string", "invalid version format for precise version",
			"jobs may not be 0", "could not parse * Number of parallel jobs",
			"{n} files in the working directory contain changes that were not yet committed",
			"the working directory of this package has uncommitted changes", "no VCS found for this package",
			"`{name}` cannot be published", "`{name}` cannot be packaged", "failed to verify manifest at `",
			"license-file `*` does not appear to exist", "readme `*` does not appear to exist",
			"crate {name}@{version} already exists on ", "circular dependency detected while publishing",
			"there is nothing to install in `", "binary `*` already exists in destination",
			"multiple packages with * found: * When installing a git repository",
			"`*` does not contain a Cargo.toml file", "`*` is not a crate root; specify a crate to install",
			"extra arguments to `rustc` can only be passed", "crate types * can only be ",
			"registry index was not found in any configuration", "the feature `*` is not in the list of allowed",
		},
		common: []string{
			"unexpected argument '", "invalid value for `", "invalid value '*' for ", "the argument '*' cannot be used",
		},
	},
	{
		Kind: run.CompileError, Cause: run.InSubject,
		forms: []string{"`{name}` (*) generated {n} warning", "warnings are denied by 'build.warnings'"},
	},
	{
		Kind: run.Other, Prepares: true,
		forms: []string{
			"failed to run 'rustc' to learn about target-specific information",
			"failed to determine target information", "output of --print=* missing when learning",
			"malformed output when learning about crate-type", "could not execute process `*rustc* -vV",
			"`rustc -vV` didn't have a line", "failed to parse the cfg from `rustc",
		},
	},
	{
		Kind: run.Other,
		forms: []string{
			"could not execute process `", "failed to verify package tarball",
			"failed to prepare local package for uploading", "failed to publish * to registry at ",
		},
	},
	NeedsRustc,
	ScriptLogged,
}

// form is one form of a message.
type form struct {
	text    string // without its first letter, where it is filed under that
	message *Message
	sure    bool
	isCause bool
}

// The forms by their first letter in lower case, and those that begin otherwise.
var formsByLetter, otherForms = indexForms()

func indexForms() (byLetter [256][]form, other []form) {
	add := func(texts []string, f form) {
		for _, text := range texts {
			f.text = text
			if !match.Letter(text[0]) {
				other = append(other, f)
				continue
			}
			f.text = text[1:]
			byLetter[lowerCase(text[0])] = append(byLetter[lowerCase(text[0])], f)
		}
	}
	for _, m := range messages {
		add(m.causes, form{message: m, sure: true, isCause: true})
		add(m.forms, form{message: m, sure: true})
		add(m.common, form{message: m})
	}
	return byLetter, other
}

// lowerCase is right for letters alone.
func lowerCase(letter byte) byte { return letter | ('a' - 'A') }

// lookUp finds the family of what follows `error: `. The event has no Type yet.
func lookUp(text string) Event {
	f, found := findForm(text, false)
	return Event{Sure: f.sure, Message: f.message, Package: found.Package}
}

func findForm(text string, causesOnly bool) (form, match.Found) {
	if text == "" {
		return form{}, match.Found{}
	}
	f, found := firstForm(formsByLetter[lowerCase(text[0])], text[1:], causesOnly)
	if f.message != nil && match.Letter(text[0]) {
		return f, found
	}
	return firstForm(otherForms, text, causesOnly)
}

func firstForm(forms []form, text string, causesOnly bool) (form, match.Found) {
	for _, f := range forms {
		if causesOnly && !f.isCause {
			continue
		}
		found, ok := match.Form(text, f.text)
		if ok {
			return f, found
		}
	}
	return form{}, match.Found{}
}

// Explain reads a line under `Caused by:`, where any of cargo's messages may stand.
func Explain(line string) Event {
	event := lookUp(line)
	if event.Message != nil {
		event.Type = Cause
		event.Detail = line
	}
	return event
}

// cause reads a message that stands without `error: ` and without a heading that would vouch for it.
func cause(line string) Event {
	f, found := findForm(line, true)
	if f.message == nil {
		return Event{}
	}
	return Event{Type: Cause, Sure: true, Message: f.message, Package: found.Package, Detail: line}
}

// causeShapes files each such message under its first word.
func causeShapes() []shape {
	var all []shape
	seen := map[string]bool{}
	for _, m := range messages {
		for _, text := range m.causes {
			word, _, _ := strings.Cut(text, " ")
			if seen[word] || !match.Letter(word[0]) {
				continue
			}
			seen[word] = true
			read := func(rest string) Event { return cause(word + " " + match.Head(rest, longestLine)) }
			all = append(all, shape{start: word + " ", read: read})
		}
	}
	return all
}
