package buildlog

import (
	"regexp"
	"slices"
	"strings"

	"depgraph/internal/buildlog/match"
	"depgraph/internal/buildlog/unwrap"
	"depgraph/internal/run"
)

// Explanation is what a log says around its failure that a run does not store.
type Explanation struct {
	Setting
	Conflict
	// Advice is what rustc, cargo or a build script suggested. A suggestion of rustc's keeps its lines of code.
	Advice []string
	Stated Statement
	// PanicSite is the published crate in which the error panicked, where no backtrace shows what called it.
	PanicSite string
	InMain    bool // that panic is of a program's main thread, and so of no test's
	// TestedMember is the package of a workspace in which a test failed, where cargo says that it must be named.
	TestedMember string
}

// Explain reads the error that a failure's evidence belongs to, in the decoded log that it came from.
func Explain(log []byte, failed run.Failure) Explanation {
	var explanation Explanation
	if failed.Line == 0 {
		return explanation
	}
	unwrapped := unwrap.Text(view(log))
	explanation.Setting = settingOf(view(log), unwrapped)
	if explanation.Installing == "" {
		explanation.Installing = toolOfFailedBinary(unwrapped, failed)
	}
	said := errorAt(unwrap.NewReader(unwrapped), failed)
	for _, diagnostic := range Diagnostics(log) {
		if diagnostic.Line == failed.Line && failed.Kind == run.CompileError {
			said = diagnostic.Text
		}
	}
	explanation.Conflict = conflictIn(said)
	explanation.Stated = statementIn(said)
	if failed.Cause == run.InEnvironment {
		explanation.Stated.Missing = missingIn(said)
	}
	explanation.PanicSite = panicSiteIn(said)
	explanation.InMain = slices.ContainsFunc(said, func(text string) bool { return strings.HasPrefix(text, "thread 'main' ") })
	if failed.Kind == run.TestFailure {
		explanation.TestedMember = testedMember(unwrapped, failed.Line)
	}
	explanation.Advice = adviceIn(said)
	if failed.Cause == run.InDependency { // whose source is not the reader's to edit
		isEdit := func(advice string) bool { return match.Any(advice, "\n", " attribute") }
		explanation.Advice = slices.DeleteFunc(explanation.Advice, isEdit)
	}
	return explanation
}

var failedBinary = regexp.MustCompile("could not compile `([\\w-]+)` \\(bin ")

// toolOfFailedBinary is for a paste without the lines of `cargo install`. Nothing else builds a published crate's program.
func toolOfFailedBinary(log string, failed run.Failure) string {
	if failed.Cause != run.InDependency || len(failed.Implicated) == 0 {
		return ""
	}
	name := failed.Implicated[0].Package.Name
	if firstGroup(failedBinary, endsOf(log)) != name {
		return ""
	}
	return name
}

var rerunHint = regexp.MustCompile("to rerun pass [`'](?:-p (\\w[\\w-]*) )?--")

// testedMember reads cargo's first hint on rerunning that comes after a line.
func testedMember(log string, after int) string {
	for reader := unwrap.NewReader(log); reader.Next(); {
		if reader.Number > after && strings.Contains(reader.Text, "to rerun pass ") {
			return firstGroup(rerunHint, reader.Text)
		}
	}
	return ""
}

var panicInRegistry = regexp.MustCompile(`panicked at .*registry[/\\]src[/\\][^/\\]+[/\\]([\w-]+?)-\d+\.\d+\.\d+`)

func panicSiteIn(said []string) string {
	text := strings.Join(said, "\n")
	if strings.Contains(text, "stack backtrace:") {
		return ""
	}
	return firstGroup(panicInRegistry, text)
}

// errorAt returns the lines of the error that holds a failure's evidence.
func errorAt(from unwrap.Reader, failed run.Failure) []string {
	for ahead := from; ahead.Next() && ahead.Number < failed.Line-maxBlockLines; {
		from = ahead
	}
	stretch := &failure{from: from, lastLine: failed.Line + maxTestLines}
	if failed.Kind == run.TestFailure { // what follows a panic's message is other tests' output
		stretch.lastLine = failed.Line + maxMessageLines
	}
	var said []string
	add := func(group lines) {
		if slices.ContainsFunc(group, func(l line) bool { return l.number == failed.Line }) {
			for _, l := range group {
				said = append(said, excerpt(l.text, longestLine))
			}
		}
	}
	read := readBlocks(stretch)
	for _, b := range read.blocks {
		add(b.lines)
	}
	if failed.Kind == run.Linker { // a paste may have the linker's lines alone
		add(read.loose)
	}
	return said
}
