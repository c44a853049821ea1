// Package dialect says what one line of a log means.
//
// Each tool that writes into a Rust build's log has a file here, with a table of the ways in which its
// lines begin. A recogniser sees one line, without wrappers or indentation, and keeps no state. Whether an
// error counts (a passing test may print one) is for the stages that read the events in order.
package dialect

import (
	"strings"

	"depgraph/internal/buildlog/match"
	"depgraph/internal/crate"
	"depgraph/internal/run"
)

// These bound the part of a line that is searched.
const (
	longestLine = 2000
	longestName = 130
)

// Type is what a line says.
type Type uint8

// The types. The comments say what Event.Package and Event.Detail hold, where they hold anything.
const (
	Text Type = iota // nothing that a recogniser knows

	// Cargo's progress.
	Activity   // it is updating an index or waiting for a lock
	Announce   // it downloads or builds Package, whose folder or URL is Detail
	Update     // it moves Package to the version Detail; either version may be empty
	Installing // `cargo install` begins on Package, whose folder or URL is Detail
	Finished   // the build worked; Detail is the rest of the line
	Executable // `cargo test --no-run` names a binary
	Binary     // it starts the test binary Detail
	Program    // `cargo run` starts a program
	JSON       // a line of --message-format=json, for ReadJSON

	// Errors, and the lines that go with them.
	Error           // `error: Detail`, which is Message where that is known
	Cause           // Message without `error: `, as under `Caused by:`
	CausedBy        // `Caused by:`
	Aftermath       // an error that only says that there were others
	ErrorNote       // a remark that rustc makes in or after an error
	Warning         // `warning: Detail`
	Span            // `--> Detail`
	Panic           // of the thread Package.Name; Detail follows `panicked at `
	ScriptOutput    // the heading of a failed build script's output
	ScriptDirective // a build script's `cargo:KEY=VALUE`
	LinkerError     // a linker's complaint about Rust code

	// Test harnesses. Package.Name is the test's name, and Detail its binary where the line gives one.
	TestsBegin
	TestEnded   // see Failed
	TestAborted // Miri stopped it, with the error Detail
	TestOutput  // the heading of what it printed
	TestList    // `failures:` or `successes:`; see Failed
	TestsEnded  // see Failed; Detail is the tally
	TestVerdict // cargo or nextest says that tests failed
	NextestBegin
	NextestTest // see Failed and Retry
	NextestEnded

	// What runs cargo.
	CommandFailed // make, a shell or a packaging tool says that a command failed
	StepFailed    // CI says that a step failed
	StepBegins    // CI begins the step Detail
	CleanUp       // CI has run the job's own steps
	Interrupted   // CI cancelled the job

	// Crater and rustwide.
	CraterSubject   // it fetches or unpacks Package
	CraterHeader    // Detail, for ReadHeader
	CraterCommand   // Detail is cargo's arguments, or empty for another program
	CraterStarted   // the command's container starts
	CraterEnded     // it has stopped
	CraterTruncated // the log reached its cap
	CraterError     // the command or the task failed
	CraterResult    // Detail is the result that Crater gave the run
	CraterSkipped
)

// Event is the meaning of one line. Its strings may share that line's memory.
type Event struct {
	Type Type
	// Sure is set where only Rust's tools print such a line, so that it makes a text a build log.
	Sure   bool
	Failed bool
	Retry  bool // the line is about one of several tries
	Verb   Verb // of an Announce
	// Complaint marks a CommandFailed that only reports an error, after which its program may have gone on.
	Complaint bool

	crate.Package
	Detail  string
	Message *Message
}

// Kind returns the kind of failure that an error is known to be, and otherwise run.Other.
func (e Event) Kind() run.Kind {
	if e.Message == nil {
		return run.Other
	}
	return e.Message.Kind
}

// shape is one way in which a line begins, and how to read the rest of it.
type shape struct {
	start string
	read  func(rest string) Event
}

// always is the reader of a shape whose start says all.
func always(event Event) func(string) Event {
	return func(string) Event { return event }
}

// when is the reader of a shape whose rest must be in one of some forms.
func when(event Event, forms ...string) func(string) Event {
	return func(rest string) Event {
		if !match.Is(rest, forms...) {
			return Event{}
		}
		return event
	}
}

// shapes holds every dialect's shapes under their first byte.
var shapes = indexShapes(cargoShapes, rustcShapes, panicShapes, libtestShapes, nextestShapes, toolShapes, runnerShapes,
	linkerShapes, craterShapes)

func indexShapes(dialects ...[]shape) (index [256][]shape) {
	for _, dialect := range dialects {
		for _, s := range dialect {
			index[s.start[0]] = append(index[s.start[0]], s)
		}
	}
	return index
}

// openings holds the first two bytes of every shape. It turns most text away without a look at the shapes.
// For each first byte it has a set of 256 bits, one for each second byte.
var openings = func() (set [256][256 / 64]uint64) {
	for _, sameFirst := range shapes {
		for _, s := range sameFirst {
			set[s.start[0]][s.start[1]/64] |= 1 << (s.start[1] % 64)
		}
	}
	return set
}()

func mayBeginShape(text string) bool {
	return len(text) >= 2 && openings[text[0]][text[1]/64]>>(text[1]%64)&1 == 1
}

// Recognise reads a line without its indentation.
func Recognise(line string) Event {
	event := recogniseStart(line)
	if event.Type != Text {
		return event
	}
	// The remaining shapes begin with a path or a name, and are known by a file's extension or an `@`.
	for rest := match.Head(line, longestLine); event.Type == Text; {
		dot := strings.IndexByte(rest, '.')
		if dot < 0 || dot == len(rest)-1 {
			break
		}
		rest = rest[dot+1:]
		switch {
		case rest[0] == 'r' && (strings.HasPrefix(rest, "rlib") || strings.HasPrefix(rest, "rcgu.o")):
			return linkerLine(line)
		case strings.HasPrefix(rest, "rs:"):
			event = shortDiagnostic(line)
		}
	}
	if event.Type == Text && strings.IndexByte(match.Head(line, longestName), '@') >= 0 {
		return cause(line)
	}
	return event
}

func recogniseStart(line string) Event {
	if !mayBeginShape(line) {
		return Event{}
	}
	for _, s := range shapes[line[0]] {
		if !strings.HasPrefix(line, s.start) {
			continue
		}
		event := s.read(line[len(s.start):])
		if event.Type != Text {
			return event
		}
	}
	return Event{}
}

// Find looks for a line of Rust's tools that begins inside another, as it does under a prefix.
// It returns where that is, or -1.
func Find(line string) (int, Event) {
	const longestPrefix = 400
	// Two shapes begin with a word that can be anything, and are found by what follows it.
	for _, follows := range [...]string{" requires rustc ", ".rs:"} {
		before, _, found := strings.Cut(match.Head(line, longestPrefix), follows)
		if !found {
			continue
		}
		at := strings.LastIndexAny(before, " \t") + 1
		event := Recognise(line[at:])
		if at > 0 && (event.Type == Error || event.Type == Cause) {
			return at, event
		}
	}
	for at := 1; at < min(len(line), longestPrefix); at++ {
		before := line[at-1]
		if match.Letter(before) || !mayBeginShape(line[at:]) || before == '-' && line[at] == '-' {
			continue
		}
		event := recogniseStart(line[at:])
		if event.Sure && !strings.HasPrefix(event.Detail, "error: ") { // else the first `error: ` is another tool's
			return at, event
		}
	}
	return -1, Event{}
}
