package dialect

import (
	"strings"

	"depgraph/internal/buildlog/match"
	"depgraph/internal/run"
)

// Cargo, rustup and Miri print errors in rustc's style, so theirs come through here too.
var rustcShapes = append([]shape{
	{start: "error: ", read: errorLine},
	{start: "error[", read: codedError},
	{start: "Error: ", read: annotatedError},
	{start: "note: there are multiple different versions of crate ", read: always(errorNote)},
	{start: "For more information about ", read: when(errorNote, "* try 'rustc --explain E{n}'.$")},
	{start: "warning: build failed, waiting for other jobs", read: always(sureAftermath)},
	{start: "warning: ", read: warning},
	{start: "warning[", read: warning},
	{start: "--> ", read: span},
}, causeShapes()...)

var (
	sureAftermath = Event{Type: Aftermath, Sure: true}
	errorNote     = Event{Type: ErrorNote, Sure: true}
)

func errorLine(rest string) Event {
	switch {
	case isTestVerdict(rest):
		return Event{Type: TestVerdict, Sure: true, Detail: rest}
	case match.Is(rest, "aborting due to *previous error", "build script logged errors", "`cargo * failed with code"):
		return Event{Type: Aftermath, Sure: true, Detail: rest}
	case match.AnyPrefix(rest, "build failed", "Compilation failed", "subprocess-exited-with-error"):
		return Event{Type: Aftermath}
	case match.Is(rest, failedCommandErrors...):
		return Event{Type: CommandFailed}
	}
	event := lookUp(rest)
	_, inner, relayed := strings.Cut(match.Head(rest, longestLine), "error: ") // by a tool that ran cargo
	if relayed && event.Message == nil {
		event = lookUp(inner)
	}
	event.Type = Error
	event.Detail = rest
	event.Sure = event.Sure || namesCargosFiles(rest)
	return event
}

// annotatedError reads cargo's verdict on a crate with the capital that a CI page or a person gave it.
// Its other errors could as well be those of a program that uses cargo as a library.
func annotatedError(rest string) Event {
	event := errorLine(rest)
	isVerdict := event.Kind() == run.CompileError || event.Kind() == run.BuildScript || event.Message == InstallFailed
	if !event.Sure || !isVerdict || event.Message == ScriptLogged {
		return Event{}
	}
	return event
}

var cargosFiles = []string{
	"Cargo.toml", "Cargo.lock", ".cargo/", `.cargo\`, "target/debug", `target\debug`, "target/release",
	`target\release`, "`cargo ",
}

// namesCargosFiles finds errors of cargo's that no table lists.
func namesCargosFiles(message string) bool {
	message = match.Head(message, longestLine)
	if !strings.Contains(message, "`") {
		return false
	}
	return match.Any(message, cargosFiles...) || match.Is(message, "*`{name} v{version}`", "*`{name} v{version} (")
}

// codedError reads `error[E0308]: `. Other compilers have taken the style, but not codes of that shape.
func codedError(rest string) Event {
	code, message, ok := strings.Cut(rest, "]:")
	if !ok {
		return Event{}
	}
	sure := len(code) == len("E0308") && code[0] == 'E' && match.Digits(code[1:]) == len("0308")
	return Event{Type: Error, Sure: sure, Detail: match.TrimIndent(message)}
}

func warning(rest string) Event {
	event := Event{Type: Warning, Detail: rest}
	script, fromScript := match.Form(rest, "{name}@{version}: ")
	if fromScript && match.Is(script.Rest, "*: error: ", "*: fatal error: ", "*): error C{n}", "*): fatal error C{n}") {
		event.Sure = true
		event.Message = ScriptReplayed
		event.Package = script.Package
	}
	return event
}

func span(rest string) Event {
	path := strings.TrimSpace(rest)
	_, place, _ := strings.Cut(path[strings.LastIndexByte(path, '.')+1:], ":")
	isRusts := strings.Contains(path, ".rs:") || strings.Contains(path, "Cargo.toml:")
	return Event{Type: Span, Sure: isRusts && match.Digits(place) > 0, Detail: path}
}

func shortDiagnostic(line string) Event {
	_, message := SplitShort(line)
	if message == "" {
		return Event{}
	}
	return Event{Type: Error, Sure: true, Detail: message}
}

// SplitShort reads `FILE:LINE:COLUMN: error: ...`, from before 2016 or --message-format=short.
// For other lines it returns nothing.
func SplitShort(line string) (path, message string) {
	path, message, _ = strings.Cut(match.Head(line, longestLine), ": ")
	if !strings.Contains(path, ".rs:") || strings.ContainsAny(path, " \t") || !match.Is(path, "*.rs:{n}:{n}$") {
		return "", ""
	}
	end, hasEnd := match.Form(message, "{n}:{n} ")
	if hasEnd {
		message = end.Rest
	}
	if !match.AnyPrefix(message, "error: ", "error[E") {
		return "", ""
	}
	return path, message
}

// IsQuotedSource finds `12 | code` and the markers under it. Words there are not the compiler's.
func IsQuotedSource(line string) bool {
	digits := match.Digits(line)
	rest := match.TrimIndent(line[digits:])
	return strings.HasPrefix(rest, "|") || digits > 0 && match.AnyPrefix(rest, "+ ", "- ", "~ ")
}

// The labels under quoted source that say what no other line of the error does. A name in backticks follows each.
const (
	BridgeLabel = "used here, as a dependency of crate " // the crate that brought a second version of another
	GateLabel   = "the item is gated behind the "        // the feature without which an item is missing
)

// moduleLabel names the module that lacks an import. Of a crate, rustc says "in the root".
const moduleLabel = "* no `*` in `{name}`$"

// IsTellingLabel reports whether a line under quoted source holds one of those labels.
func IsTellingLabel(line string) bool {
	return strings.HasPrefix(line, "|") && (match.Any(line, BridgeLabel, GateLabel) || match.Is(line, moduleLabel))
}
