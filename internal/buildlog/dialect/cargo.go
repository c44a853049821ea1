package dialect

import (
	"strings"

	"depgraph/internal/buildlog/match"
	"depgraph/internal/crate"
	"depgraph/internal/run"
)

// Verb is what cargo says that it does with a package.
type Verb uint8

// The verbs.
const (
	NoVerb Verb = iota
	Downloaded
	Compiling
	Checking // or documenting: nothing is linked
	Fresh
)

// Phase returns the phase of a package that was announced with this verb.
func (v Verb) Phase() run.Phase {
	switch v {
	case Downloaded:
		return run.PhaseDownloaded
	case Fresh:
		return run.PhaseCached
	default:
		return run.PhaseCompiled
	}
}

var cargoShapes = []shape{
	{start: "Compiling ", read: announcement(Compiling)},
	{start: "Checking ", read: announcement(Checking)},
	{start: "Documenting ", read: announcement(Checking)},
	{start: "Downloaded ", read: announcement(Downloaded)},
	{start: "Downloading ", read: announcement(Downloaded)},
	{start: "Fresh ", read: announcement(Fresh)},
	{start: "Installing ", read: installing},

	{start: "Updating ", read: moved},
	{start: "Downgrading ", read: moved},
	{start: "Adding ", read: added},
	{start: "Removing ", read: removed},
	{start: "Updating ", read: when(activity, "crates.io", "git repository", "`*` index", "registry `", "registry '")},
	{start: "Locking ", read: when(activity, "{n} package* to *version")},
	{start: "Blocking waiting for file lock", read: always(activity)},

	{start: "Finished ", read: finished},
	{start: "Executable ", read: always(Event{Type: Executable})},
	{start: "Running ", read: running},
	{start: "Doc-tests ", read: docTests},
	{start: `{"`, read: jsonLine},

	{start: "Caused by:", read: causedBy},
	{start: "--- std", read: when(Event{Type: ScriptOutput}, "out$", "err$")},
	{start: "--std", read: when(Event{Type: ScriptOutput}, "out:$", "err:$")}, // as Bazel heads it
	{start: "cargo:", read: when(Event{Type: ScriptDirective}, "*=")},
}

var activity = Event{Type: Activity, Sure: true}

// VerbWidth is the column after the verb of cargo's lines, which it aligns to the right.
const VerbWidth = len("   Compiling ")

// Announced is the short cut for most lines of most logs. It takes a line with cargo's own
// indentation, and returns the verb and the text after it, which it does not check.
func Announced(line string) (Verb, string) {
	if len(line) <= VerbWidth {
		return NoVerb, ""
	}
	switch line[:VerbWidth] {
	case "   Compiling ":
		return Compiling, line[VerbWidth:]
	case "    Checking ":
		return Checking, line[VerbWidth:]
	case "  Downloaded ":
		return Downloaded, line[VerbWidth:]
	}
	return NoVerb, ""
}

// packageLine reads `NAME vVERSION`, and the `(ORIGIN)` that may follow it.
func packageLine(kind Type, text string) Event {
	found, ok := match.Form(text, "{name} v{version}")
	rest := strings.TrimSpace(found.Rest)
	if !ok || rest != "" && rest[0] != '(' {
		return Event{}
	}
	origin := strings.TrimSuffix(strings.TrimPrefix(rest, "("), ")")
	return Event{Type: kind, Sure: true, Package: found.Package, Detail: origin}
}

func announcement(verb Verb) func(string) Event {
	return func(rest string) Event {
		event := packageLine(Announce, rest)
		event.Package = AtOrigin(event.Package, event.Detail)
		event.Verb = verb
		return event
	}
}

func installing(rest string) Event {
	event := packageLine(Installing, rest)
	event.Sure = false // other installers say the same
	return event
}

// IsFolder tells a workspace crate's folder from a git URL or a registry's name.
func IsFolder(origin string) bool {
	switch {
	case strings.HasPrefix(origin, "/"):
		return true
	case strings.HasPrefix(origin, "file:"): // old versions of Cargo write a folder as a URL
		return crate.CommitOf(origin) == ""
	case strings.Contains(origin, "://"), match.AnyPrefix(origin, "registry ", "git@"):
		return false
	}
	return strings.ContainsAny(origin, `/\`)
}

// AtOrigin gives a package the commit that cargo printed in its origin, if it is from git.
func AtOrigin(p crate.Package, origin string) crate.Package {
	if origin == "" || IsFolder(origin) {
		return p
	}
	return p.AtCommit(crate.CommitOf(origin))
}

// moved reads `NAME vOLD -> vNEW`, and a git dependency's `NAME vOLD (URL#COMMIT) -> #COMMIT`.
// The second form leaves out the new version, which is taken to be the old one.
func moved(rest string) Event {
	before, after, _ := strings.Cut(rest, " -> ")
	event := removed(before)
	if event.Type != Update {
		return Event{}
	}
	event.Sure = true
	if commit, ok := strings.CutPrefix(strings.TrimSpace(after), "#"); ok && crate.IsCommit(commit) {
		event.Detail = crate.JoinCommit(event.Version, commit)
		return event
	}
	to, ok := match.Form(after, "v{version}")
	if !ok {
		return Event{}
	}
	event.Detail = to.Version
	return event
}

func added(rest string) Event {
	event := removed(rest)
	event.Detail = event.Version
	event.Version = ""
	return event
}

func removed(rest string) Event {
	event := packageLine(Update, rest)
	if IsFolder(event.Detail) {
		return Event{}
	}
	event.Package = AtOrigin(event.Package, event.Detail)
	event.Sure = false
	event.Detail = ""
	return event
}

func finished(rest string) Event {
	if !match.Any(rest, "optimized]", "optimized + ", "] target(s)") {
		return Event{}
	}
	return Event{Type: Finished, Sure: true, Detail: rest}
}

// running tells a test binary from a program. With -v both come as a quoted command, as does each rustc.
func running(rest string) Event {
	rest = strings.TrimSpace(rest)
	if !strings.HasPrefix(rest, "`") && match.Is(rest, "*.rs (", "unittests (") {
		return Event{Type: Binary, Sure: true, Detail: rest}
	}
	command, _, _ := strings.Cut(strings.Trim(match.Head(rest, longestLine), "`"), " --")
	switch {
	case IsTestBinary(command):
		return Event{Type: Binary, Sure: true, Detail: command}
	case strings.HasPrefix(rest, "`") && strings.Contains(command, "target"), match.Is(rest, "target/", `target\`):
		return Event{Type: Program}
	}
	return Event{}
}

// IsTestBinary reports whether a command runs a file that cargo built for `cargo test`.
// From Cargo 1.100 on these lie in build/NAME/HASH/out, and before that in deps.
func IsTestBinary(command string) bool {
	if match.Any(command, "build-script-", "build_script_") {
		return false
	}
	return match.Any(command, "/deps/", `\deps\`) || match.Is(command, "*/build/*/out/", `*\build\*\out\`)
}

func docTests(rest string) Event {
	name := strings.TrimSpace(rest)
	if !crate.IsName(name) {
		return Event{}
	}
	return Event{Type: Binary, Sure: true, Detail: name}
}

// causedBy reads cargo's heading, and the form on one line that maturin and other tools give it.
func causedBy(rest string) Event {
	rest = strings.TrimSpace(rest)
	if rest == "" {
		return Event{Type: CausedBy}
	}
	return cause(rest)
}
