package buildlog

import (
	"slices"
	"strings"

	"depgraph/internal/buildlog/dialect"
	"depgraph/internal/buildlog/match"
	"depgraph/internal/run"
)

// testFaults reads failed tests, or a failed program. It also returns
// the lines that could show an infrastructure failure.
func (d *diagnosis) testFaults() ([]fault, []lines) {
	out := d.testOutputOf(d.failure)
	shown := out.captured
	speaks := slices.ContainsFunc(shown, isPanic) || shown.has("error", "Error", "did not panic")
	if !speaks && len(out.panicked) > 0 {
		shown = out.panicked
	}
	f := fault{kind: run.TestFailure}
	// A test is the subject's own check, so its failure is the subject's unless something says otherwise.
	f.cause = run.Unexplained
	if d.failure.inTests {
		f.cause = run.InSubject
	}
	panicked := slices.IndexFunc(shown, isPanic)
	complaint := slices.IndexFunc(shown, isTestComplaint)
	switch {
	case complaint >= 0 && (panicked < 0 || complaint < panicked) && isMiris(shown[complaint]):
		f.describe(shown[complaint:])
		d.blameSite(&f, shown[complaint:].span(), shown[complaint:])
	case panicked >= 0:
		p := readPanic(shown[panicked:])
		f.evidence = shown[panicked]
		f.message = p.message
		f.context = p.lines
		d.blameSite(&f, p.path, shown[panicked:])
	case complaint >= 0:
		f.describe(shown[complaint:])
		f.place = f.context.span()
	case !f.describeCrash(out):
		return nil, []lines{out.verdict}
	}
	return []fault{f}, []lines{f.context, out.verdict}
}

// isTestComplaint finds a doctest that does not compile, a test that returns Err, and one that should have panicked.
func isTestComplaint(l line) bool {
	return isErrorLine(l.text) || match.AnyPrefix(l.text, "Error: ", "note: test did not panic")
}

func isMiris(l line) bool { return dialect.Recognise(l.text).Message == dialect.MiriError }

// describe makes the first of some lines the evidence.
func (f *fault) describe(from lines) {
	f.evidence = from[0]
	f.message = from[0].text
	f.context = from[:min(len(from), maxMessageLines)]
}

// lastWords also has the error that a program's main returned.
var lastWords = slices.Concat(dialect.LastWords, []string{"Error: "})

// describeCrash explains a test binary or a program that died without a panic, and reports whether anything does.
func (f *fault) describeCrash(out *testOutput) bool {
	const noMessage = "failed without a message"
	said := out.last.find(lastWords...)
	exit := out.verdict.find("process didn't exit")
	complaint := slices.IndexFunc(out.last, isFailedCommand)
	switch {
	case said >= 0:
		f.evidence = out.last[said]
		f.message = match.From(f.evidence.text, lastWords...)
	case exit >= 0 && out.failed.text == "":
		f.evidence = out.verdict[exit]
		f.message = "the test binary died" + exitStatus(f.evidence.text)
	case out.failed.text != "":
		f.evidence = out.failed
		f.message = noMessage
		if death := dialect.NextestDeath(out.failed.text); death != "" {
			f.message = "the test died (" + death + ")"
		}
	case complaint >= 0 && f.cause == run.Unexplained:
		f.evidence = out.last[complaint]
		f.message = strings.Join(strings.Fields(f.evidence.text), " ") // a shell pads the number of the process
	case len(out.verdict) > 0:
		f.evidence = out.verdict[0]
		f.message = noMessage
		f.cause = run.Unexplained
	default:
		return false
	}
	f.context = append(lines{f.evidence}, out.verdict...)
	return true
}

func isFailedCommand(l line) bool {
	return isErrorLine(l.text) || dialect.Recognise(l.text).Type == dialect.CommandFailed || dialect.IsDeath(l.text)
}

// blameSite blames the source in which a test stopped. From the standard library it
// follows the backtrace to the first frame outside, and without one it leaves the cause alone.
func (d *diagnosis) blameSite(f *fault, path string, backtrace lines) {
	o := d.ownerOf(path)
	for i := 1; o.whose == ofStd && i < len(backtrace) && !isPanic(backtrace[i]); i++ {
		frame := framePath(backtrace, i)
		if frame != "" {
			path = frame
			o = d.ownerOf(frame)
		}
	}
	if o.whose == ofDependency || o.whose == ofSubject {
		f.blameOn(o, path)
	}
}

// framePath returns the file of a frame in a panic's backtrace or in Miri's.
func framePath(backtrace lines, i int) string {
	text := backtrace[i].text
	path := backtrace.pathAt(i)
	switch {
	case strings.HasPrefix(text, "at "):
		path = text[len("at "):]
	case match.Is(text, "= note: inside * at "):
		path = text[strings.LastIndex(text, " at ")+len(" at "):]
	}
	if !strings.Contains(path, ".rs") {
		return ""
	}
	return path
}
