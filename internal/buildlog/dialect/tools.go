package dialect

import (
	"strings"

	"depgraph/internal/buildlog/match"
	"depgraph/internal/run"
)

// toolShapes are the lines of tools that build Rust code in cargo's place, or for another language.
var toolShapes = []shape{
	{start: "ERROR: ", read: bazelError},
	{start: "💥 maturin failed", read: always(sureAftermath)},
	{start: "╰─▶ Call to `maturin.", read: when(sureAftermath, "* failed")}, // uv
	{start: "Cargo, the Rust package manager, is not installed", read: always(noCargo)},
	{start: "Diff in ", read: when(commandFailed, "*.rs:{n}:$", "*.rs at line {n}:$")}, // cargo fmt --check
	{start: "*** result: ", read: when(Event{Type: StepFailed}, "Failure", "Timeout")}, // cargo-mutants
}

var (
	noCargo = Event{Type: Cause, Sure: true, Message: missingCargo}

	bazelCompile = &Message{Kind: run.CompileError}
	bazelScript  = &Message{Kind: run.BuildScript}
)

// bazelError reads `ERROR: BUILD-FILE:1:2: Compiling Rust rlib NAME vVERSION (3 files) failed`, and its like for a
// build script. Detail is the BUILD file, whose folder tells a dependency.
func bazelError(rest string) Event {
	file, action, _ := strings.Cut(match.Head(rest, longestLine), ": ")
	if !strings.Contains(action, " failed") {
		return Event{}
	}
	event := Event{Type: Error, Sure: true, Detail: file}
	found, compiling := match.Form(action, "Compiling Rust * {name} ")
	switch {
	case compiling:
		event.Message = bazelCompile
		event.Name = found.Name
	case match.AnyPrefix(action, "Running Cargo build script", "CargoBuildScriptRun"):
		event.Message = bazelScript
	default:
		return Event{}
	}
	return event
}

// ByBazel reports whether an error is Bazel's, whose Detail is the path of the crate's BUILD file.
func (e Event) ByBazel() bool { return e.Message == bazelCompile || e.Message == bazelScript }
