package buildlog

import (
	"slices"
	"strings"

	"depgraph/internal/buildlog/dialect"
	"depgraph/internal/buildlog/match"
	"depgraph/internal/buildlog/unwrap"
	"depgraph/internal/crate"
	"depgraph/internal/run"
)

// failure is a stretch of the log in which a command failed.
type failure struct {
	step      run.Step
	certainty certainty
	from      unwrap.Reader
	firstLine int // of the first sign of it
	lastLine  int // 0 while the command's output goes on

	tool       crate.Package // that `cargo install` was building
	toolOrigin string
	complaint  complaint // where it is nothing more
	wentOn     bool      // other output followed that complaint

	amidBuild bool     // it began before any build had finished, or in one that had not
	jobStep   string   // the title of the CI step that it was in
	work      work     // of its command
	endedJob  bool     // CI said that the step failed
	members   int      // how many workspace crates had been announced by its last error
	inTests   bool     // a test harness was running, and not only a program
	margin    int      // by which that harness's lines are indented
	binaries  []string // the test binaries that failed

	remedy *remedy     // found when a later command works
	output *testOutput // read when first needed
}

// certainty is how far a line proves that the run failed.
type certainty uint8

const (
	// An error that nothing recognises. Shells and tests print such lines too, so it stands only until
	// something shows that the run went on.
	unlisted certainty = iota
	// A panic or a test's output in a log that begins amid the tests, where a passing test may have printed it.
	perhapsExpected
	certain
)

// covers reports whether a reader that set out from the start of the stretch is still in it.
func (f *failure) covers(lines *unwrap.Reader) bool {
	return f.lastLine == 0 || lines.Number <= f.lastLine
}

// errorEvent takes in a sign of failure outside the tests.
func (s *scanner) errorEvent(e dialect.Event) {
	switch e.Type {
	case dialect.Error:
		s.errorLine(e)
	case dialect.Panic:
		s.panicLine(e)
	case dialect.Aftermath:
		if e.Sure && !s.command.program && !s.command.fixing {
			s.failFurther(s.buildStep(), certain)
		} else if s.recognised {
			s.fail(s.currentStep(), unlisted)
		}
	case dialect.ErrorNote: // a few warnings have them too, and then the build goes on
		if !s.command.program {
			s.failFurther(s.buildStep(), unlisted)
		}
	case dialect.ScriptDirective:
		s.command.script = true
	case dialect.ScriptOutput:
		// Cargo shows a build script's output only when it fails.
		if s.command.script || strings.HasPrefix(s.lines.Peek(), "cargo:") {
			s.fragment(s.buildStep())
		}
		s.command.script = true
	default:
		s.fragment(s.stepOf(e))
	}
}

// fragment takes in a line from inside an error. Where the log does not begin there, it may be inside a warning.
func (s *scanner) fragment(step run.Step) {
	if s.recognised {
		s.failFurther(step, unlisted)
		return
	}
	s.recognised = true
	s.fail(step, certain)
}

func (s *scanner) errorLine(e dialect.Event) {
	sure := e.Sure || s.inCargosStyle(e)
	switch {
	case s.command.program && !sure && strings.HasPrefix(s.lines.Peek(), "--> "):
		// The program is some compiler, and this is its work.
	case s.command.program && !sure && e.Message != nil: // its own error, in words that cargo also uses
		s.fail(run.Test, unlisted)
	case s.command.program && !sure:
		s.complain(rustsComplaint)
	case s.command.fixing && e.Message == nil:
		s.fail(s.buildStep(), unlisted)
	case sure || s.recognised && e.Message != nil:
		s.recognised = true
		if e.Message == dialect.InstallFailed {
			s.installFailed(e)
		} else {
			s.fail(s.stepOf(e), certain)
		}
		s.command.checking = false // the next command may be of another kind
	case s.recognised && !s.job.cleaningUp:
		s.complain(rustsComplaint)
	}
}

// inCargosStyle judges an error that no table lists by the line that follows it.
func (s *scanner) inCargosStyle(e dialect.Event) bool {
	next := dialect.Recognise(s.lines.Peek())
	if next.Type == dialect.Span {
		return next.Sure || match.Any(next.Detail, ".rs", ".cargo")
	}
	if e.Message != nil && s.cargosUsageFollows() {
		return true
	}
	// Any Rust program can print a chain of causes, so this one must be about cargo's files.
	return next.Type == dialect.CausedBy && match.Any(e.Detail, "target/", `target\`, ".cargo/", `.cargo\`, "rustc")
}

// cargosUsageFollows tells a complaint about cargo's arguments from the same words of another program.
func (s *scanner) cargosUsageFollows() bool {
	const near = 8
	ahead := s.lines
	for i := 0; i < near && ahead.Next(); i++ {
		if strings.HasPrefix(match.TrimIndent(ahead.Text), "Usage: cargo") {
			return true
		}
	}
	return false
}

// stepOf returns the step to which an error belongs.
func (s *scanner) stepOf(e dialect.Event) run.Step {
	switch {
	case e.Kind() == run.TestFailure:
		return run.Test
	case e.Message == dialect.ProcessFailed && !ranForBuild(e.Detail):
		return run.Test // a test binary, or the program of `cargo run`
	case e.Message != nil && e.Message.Prepares && !s.crater.inStep():
		return run.Prepare // but to Crater, whatever stops its build step is a build failure
	}
	return s.buildStep()
}

// ranForBuild reports whether a command is one of those by which cargo builds a crate.
func ranForBuild(command string) bool {
	return match.Any(command, "rustc", "rustdoc", "clippy") || dialect.ScriptAt(command) >= 0
}

func (s *scanner) panicLine(e dialect.Event) {
	switch {
	case !e.Sure && !s.recognised:
	case e.InCompiler():
		s.fail(s.buildStep(), certain)
	case s.command.script || match.Is(e.Detail, "*build.rs:", "*/build/main.rs:"), !s.recognised && s.scriptsBacktraceFollows():
		s.fragment(s.buildStep())
	case s.command.building && s.crater.step != "":
		s.failFurther(s.buildStep(), unlisted)
	case s.command.building, s.tests.awaited:
		s.failFurther(run.Test, unlisted)
	case s.tests.seen && !s.command.program && isTestsThread(e.Name):
		// A test's standard error came late.
	default:
		s.failFurther(run.Test, perhapsExpected)
	}
}

// scriptsBacktraceFollows reports whether the panic at which a log begins unwound through a build script's main.
func (s *scanner) scriptsBacktraceFollows() bool {
	const longestBacktrace = 100
	ahead := s.lines
	for i := 0; i < longestBacktrace && ahead.Next() && !strings.Contains(ahead.Text, "panicked at "); i++ {
		if match.Is(match.Head(ahead.Text, longestLine), "* build_script_*::main") {
			return true
		}
	}
	return false
}

var rustPath = match.WordWith("_:")

// isTestsThread reports whether a thread has the name of a test, or no name, as those that tests start have.
func isTestsThread(name string) bool {
	return name == "<unnamed>" || name != "" && name != "main" && rustPath.Prefix(name) == name
}

// openFailure returns the failure of the command that is running, if it has one.
func (s *scanner) openFailure() *failure {
	if len(s.failures) == 0 || s.failures[len(s.failures)-1].lastLine != 0 {
		return nil
	}
	return s.failures[len(s.failures)-1]
}

// fail notes a sign of failure. Later signs in the same command are its consequences.
func (s *scanner) fail(step run.Step, sure certainty) {
	open := s.openFailure()
	testsFailed := open != nil && open.step == run.Test && open.inTests
	if testsFailed && step != run.Test && sure == certain && s.crater.step == "" { // that is another command's
		s.closeFailure(s.lines.Number - 1)
	}
	s.failFurther(step, sure)
}

// failFurther is fail for a line that cannot begin another command's failure.
func (s *scanner) failFurther(step run.Step, sure certainty) {
	const most = 50
	f := s.openFailure()
	if f == nil && len(s.failures) == most {
		last := s.failures[most-1] // it stands for the rest too, so nothing may make it good
		last.endedJob = true
		last.jobStep = ""
		return
	}
	if f == nil {
		s.markStart()
		f = &failure{
			step: step, certainty: sure, from: s.command.start, firstLine: s.lines.Number,
			amidBuild: s.command.building || !s.command.finished, jobStep: s.job.step, work: s.work,
		}
		s.failures = append(s.failures, f)
	}
	if sure > f.certainty {
		f.step = step
		f.certainty = sure
		f.firstLine = s.lines.Number
	}
	if s.install.running {
		f.tool = s.install.tool
		f.toolOrigin = s.install.origin
	}
	f.complaint = noComplaint
	f.members = len(s.workspace.members)
}

// closeFailure ends the stretch of the command that was running, and returns its failure if it had one.
func (s *scanner) closeFailure(lastLine int) *failure {
	f := s.openFailure()
	if f != nil {
		f.lastLine = max(lastLine, 1)
	}
	s.command.started = false
	return f
}

// dropFailure takes back the failure of the command that is running, if it is no more certain than given.
func (s *scanner) dropFailure(atMost certainty) {
	f := s.openFailure()
	if f != nil && f.certainty <= atMost {
		s.failures = s.failures[:len(s.failures)-1]
	}
}

// endJobStep ends a step of which CI has not said that it failed.
func (s *scanner) endJobStep() {
	s.failures = slices.DeleteFunc(s.failures, func(f *failure) bool { return f.certainty == unlisted && !f.endedJob })
	s.closeFailure(s.lines.Number - 1)
	s.endInstall()
	s.command.program = false
	s.command.script = false
	s.tests.binary = ""
}

// failJobStep takes in CI's word that a step failed. What it does next, such as being cancelled, is no part of that.
func (s *scanner) failJobStep() {
	if s.job.interrupted && s.openFailure() == nil {
		return
	}
	s.failFurther(s.currentStep(), unlisted)
	f := s.closeFailure(s.lines.Number)
	if f != nil {
		f.endedJob = true
	}
}

// decidingFailure returns the failure that the run is known by: the first of those that show the most.
func (s *scanner) decidingFailure() *failure {
	if len(s.failures) == 0 {
		return nil
	}
	weight := func(f *failure) int {
		switch {
		case f.certainty == unlisted:
			return 0
		case f.endedJob:
			return 2
		}
		return 1
	}
	return slices.MaxFunc(s.failures, func(a, b *failure) int { return weight(a) - weight(b) })
}
