package buildlog

import (
	"slices"
	"strings"

	"depgraph/internal/buildlog/dialect"
	"depgraph/internal/buildlog/match"
	"depgraph/internal/buildlog/unwrap"
)

const (
	maxTestLines   = 300
	maxFailedTests = 1000
)

// testOutput is what a failed test step shows of its first failure.
type testOutput struct {
	captured lines // the first failed test's own output
	panicked lines // from the likeliest panic on, for tests run with --nocapture and for programs
	verdict  lines // cargo's closing error, and Crater's or CI's
	last     lines // what the test binary printed before it ended
	failed   line  // the first `test NAME ... FAILED`

	failedTests []failedTest // all of them
}

// testReader sorts the lines of a failed test step.
type testReader struct {
	testOutput
	flaky  map[failedTest]bool
	binary string
	first  failedTest // the test of the line `failed`

	nextest      bool
	listsResults bool // it has `test NAME ... ok` and the like, which -q leaves out
	section      section
	lists        int          // how many `failures:` headings there have been
	names        int          // and names under them
	panics       []loosePanic // but for those of tests that went on to pass
	following    bool         // the lines belong to the last of those
	judged       bool         // cargo has given its verdict on the first binary that failed

	outputsWereUnheaded bool // those so far came before any `failures:`
}

// loosePanic is a panic that no harness captured, with the lines that follow it.
type loosePanic struct {
	thread     string
	lines      lines
	beforePass bool // it is of no named thread, and a test that may have expected it passed before any failed
}

// section is the part of a harness's report that a line is in.
type section uint8

const (
	amidTests   section = iota
	firstOutput         // what the first failed test printed
	otherOutput         // what another failed test printed
	passedOutput
	nameList // under `failures:`
)

func (s *scanner) testOutputOf(f *failure) *testOutput {
	if f.output != nil {
		return f.output
	}
	r := &testReader{flaky: s.tests.flaky}
	for from := f.from; from.Next() && f.covers(&from); {
		text := match.TrimIndent(from.Text)
		l := line{text: strings.TrimRight(text, " "), number: from.Number}
		switch {
		case l.text == "":
			r.blankLine()
		case from.Stream != unwrap.Harness:
			r.take(l, len(from.Text)-len(text) <= f.margin, from.Stream)
		case dialect.IsCraterError(text):
			r.judge(l)
		}
	}
	r.panicked = r.likeliestPanic()
	f.output = &r.testOutput
	return f.output
}

// likeliestPanic returns the first loose panic that may have failed a test. With -q, no line says which tests passed.
// A thread that a test started has no test's name, and its panic fails that test only through another.
func (r *testReader) likeliestPanic() lines {
	isOfFailedTest := func(p loosePanic) bool {
		return slices.ContainsFunc(r.failedTests, func(test failedTest) bool { return test.name == p.thread })
	}
	own := slices.IndexFunc(r.panics, isOfFailedTest)
	testPanicked := own >= 0
	// Where passes are listed, their panics are gone already. A test that joins a panicked thread prints `Any { .. }`.
	mayBeExpected := testPanicked && !r.listsResults && !r.panics[own].lines.has("Any {")
	for _, p := range r.panics {
		isOfOtherTest := mayBeExpected && p.thread != "<unnamed>" && isTestsThread(p.thread) && !isOfFailedTest(p)
		if !isOfOtherTest && (testPanicked || !p.beforePass) {
			return p.lines
		}
	}
	return nil
}

func (r *testReader) blankLine() {
	if r.section == nameList {
		r.section = amidTests
	}
}

// take sorts a line. One that is not at the margin is some test's own, whatever it looks like.
func (r *testReader) take(l line, atMargin bool, stream unwrap.Stream) {
	if dialect.IsQuotedSource(l.text) {
		return
	}
	e := dialect.Recognise(l.text)
	programDied := e.Type == dialect.Error && e.Message == dialect.ProcessFailed && r.section != firstOutput
	switch {
	case atMargin && (e.Type == dialect.TestVerdict || e.Type == dialect.StepFailed || programDied):
		r.judge(l)
	case e.Message == dialect.ProcessFailed && (r.judged || len(r.last) <= 1):
		r.judge(l)
	case e.Type == dialect.NextestTest:
		r.nextestTest(e, l)
	case e.Type == dialect.NextestEnded:
		r.endSection()
	case r.nextest || !r.libtestLine(e, l, atMargin):
		r.keep(e, l, stream)
	}
}

func (r *testReader) judge(l line) {
	r.judged = true
	r.endSection()
	r.verdict = r.verdict.appendBounded(l)
}

func (r *testReader) endSection() {
	r.section = amidTests
	r.following = false
}

func (r *testReader) nextestTest(e dialect.Event, l line) {
	const noticeLines = 2
	test := failedTest{binary: e.Detail, name: e.Name}
	r.nextest = true
	r.endSection()
	if !e.Failed || r.flaky[test] {
		r.section = passedOutput
		return
	}
	// It can hold a test's output back until the summary, where it names the test again.
	wanted := r.failed.text == "" || r.first == test && len(r.captured) <= noticeLines
	r.section = otherOutput
	if wanted {
		r.section = firstOutput
	}
	r.noteFailed(test, l)
}

func (r *testReader) noteFailed(test failedTest, l line) {
	if r.failed.text == "" {
		r.failed = l
		r.first = test
	}
	if test.name != "" && len(r.failedTests) < maxFailedTests && !slices.Contains(r.failedTests, test) {
		r.failedTests = append(r.failedTests, test)
	}
}

// libtestLine takes in the harness's own lines, and reports whether this was one.
func (r *testReader) libtestLine(e dialect.Event, l line, atMargin bool) bool {
	test := failedTest{binary: r.binary, name: e.Name}
	switch {
	case e.Type == dialect.TestList && atMargin:
		r.endSection()
		r.section = passedOutput
		if e.Failed {
			r.section = nameList
			r.lists++
		}
	case e.Type == dialect.TestsEnded && atMargin:
		r.endSection()
	case r.section == passedOutput:
	case e.Type == dialect.TestOutput:
		if r.lists == 1 && r.names == 0 && r.outputsWereUnheaded { // so the log begins among the successes
			r.testOutput = testOutput{}
		}
		r.outputsWereUnheaded = r.lists == 0
		r.section = otherOutput
		if len(r.captured) == 0 {
			r.section = firstOutput
		}
		r.noteFailed(test, l)
	case r.section == nameList:
		test.name = l.text
		r.names++
		r.noteFailed(test, l)
	case e.Type == dialect.Binary, e.Type == dialect.TestsBegin:
		r.nextBinary(e)
	case r.section != amidTests:
		return false
	case e.Type == dialect.TestEnded:
		r.testEnded(e, l)
	case e.Type == dialect.TestAborted:
		r.noteFailed(test, l)
		r.keep(dialect.Recognise(e.Detail), line{text: e.Detail, number: l.number}, unwrap.Bare)
	default:
		return false
	}
	return true
}

func (r *testReader) nextBinary(e dialect.Event) {
	if e.Type == dialect.Binary {
		r.binary = match.Head(e.Detail, longestEvidence)
	}
	if r.failed.text == "" && !r.judged {
		r.last = r.last[:0]
		r.panics = nil
		r.following = false
	}
}

func (r *testReader) testEnded(e dialect.Event, l line) {
	r.listsResults = true
	if e.Failed {
		r.noteFailed(failedTest{binary: r.binary, name: e.Name}, l)
		return
	}
	before := len(r.panics)
	r.panics = slices.DeleteFunc(r.panics, func(p loosePanic) bool { return p.thread == e.Name }) // it was expected
	r.following = r.following && len(r.panics) == before
	for i := range r.panics {
		r.panics[i].beforePass = r.panics[i].beforePass || r.failed.text == "" && r.panics[i].thread == "<unnamed>"
	}
}

// keep files a line that a test or a program printed.
func (r *testReader) keep(e dialect.Event, l line, stream unwrap.Stream) {
	if r.section == passedOutput || r.judged {
		return
	}
	if r.section == firstOutput && stream != unwrap.Stderr {
		r.captured = r.captured.appendBounded(l)
		return
	}
	r.follow(e, l)
	r.last = r.last.appendKeepingEnds(l, 2*maxTestLines)
	if e.Type == dialect.Panic && e.Detail == "" && e.Name != "" && e.Name != "main" { // it overflowed its stack
		r.noteFailed(failedTest{binary: r.binary, name: e.Name}, l)
	}
}

// follow gathers the panics that no harness captured.
func (r *testReader) follow(e dialect.Event, l line) {
	const mostPanics = 50
	if isPanic(l) || e.Message == dialect.MiriError {
		r.following = len(r.panics) < mostPanics
		if r.following {
			r.panics = append(r.panics, loosePanic{thread: match.Between(l.text, "thread '", "'")})
		}
	}
	if !r.following {
		return
	}
	last := &r.panics[len(r.panics)-1]
	last.lines = last.lines.appendBounded(l)
	// On one thread, a test's result follows its output on a line of its own.
	if l.text == "ok" {
		r.panics = r.panics[:len(r.panics)-1]
	}
	r.following = l.text != "ok" && l.text != "FAILED"
}
