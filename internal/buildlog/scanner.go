package buildlog

import (
	"slices"
	"strings"

	"depgraph/internal/buildlog/dialect"
	"depgraph/internal/buildlog/match"
	"depgraph/internal/buildlog/unwrap"
	"depgraph/internal/run"
)

// scanner follows the events of a log from its first line to its last. It collects packages and
// steps, and finds the stretches in which a command failed; only those are read closely afterwards.
type scanner struct {
	rules      *Rules
	packages   *packageList
	lines      unwrap.Reader
	result     run.Run
	recognised bool // some line showed that this is a build log

	command   command
	tests     testRun
	workspace workspace
	install   install
	crater    crater
	job       job
	work      work // of the last command that was echoed
	failures  []*failure
	retries   retries
}

// command is the state of the cargo command that is running.
type command struct {
	// start is where its output first says more than which packages it builds.
	start   unwrap.Reader
	started bool
	members int // how many workspace crates had been announced before it

	building bool // cargo is at work and has not said Finished
	finished bool // this command or an earlier one has
	checking bool // it only type-checks
	json     bool // its output is JSON, which leaves out the `Executable` lines
	fixing   bool // `cargo fix` shows the errors of a fix that it then takes back
	program  bool // `cargo run` has started the program
	script   bool // the lines are a build script's
}

// job is the state of the CI job, where the log is one.
type job struct {
	step        string // its title
	cleaningUp  bool
	interrupted bool
}

// reset begins a log, or begins again at a line.
func (s *scanner) reset(rules *Rules, packages *packageList, lines unwrap.Reader) {
	packages.forget()
	s.restart()
	s.rules = rules
	s.packages = packages
	s.lines = lines
}

// restart forgets all but the packages and the place in the log.
func (s *scanner) restart() {
	*s = scanner{
		rules:     s.rules,
		packages:  s.packages,
		lines:     s.lines,
		workspace: workspace{members: s.workspace.members[:0]},
	}
}

func (s *scanner) scan() {
	for s.lines.Next() {
		switch {
		case s.lines.Stream == unwrap.Harness:
			s.craterEvent(dialect.Rustwide(s.lines.Text))
		case s.testsRunning():
			s.noteCommand()
			s.eventInTests(dialect.Recognise(match.TrimIndent(s.lines.Text)))
		case s.knownPackage():
		default:
			s.noteCommand()
			s.event(dialect.Recognise(match.TrimIndent(s.lines.Text)))
		}
	}
}

// knownPackage is the short cut for most lines of most logs, which announce a package that an earlier log had.
func (s *scanner) knownPackage() bool {
	verb, text := dialect.Announced(s.lines.Text)
	if verb == dialect.NoVerb {
		return false
	}
	known := s.packages.known(text)
	if known == nil {
		return false
	}
	s.dependency(known, verb)
	if len(s.failures) == 0 && !s.install.running {
		s.moreKnownPackages(verb)
	}
	return true
}

// moreKnownPackages takes in the rest of a run of lines with one verb. Looking them up together lets the
// processor wait for many slots at once, which was a fifth of all the time of parsing when done one by one.
func (s *scanner) moreKnownPackages(verb dialect.Verb) {
	var texts [batchSize]string
	for more := true; more; {
		n := 0
		var text string
		for ; n < batchSize; n++ {
			text, more = s.lines.NextAlike(dialect.VerbWidth)
			if !more || strings.HasSuffix(text, ")") { // one with an origin is read in full, after these
				break
			}
			texts[n] = text
		}
		s.packages.addAll(texts[:n], verb.Phase())
		if more && n < batchSize {
			s.event(dialect.Recognise(match.TrimIndent(s.lines.Text)))
		}
	}
}

// event takes in a line outside the tests.
func (s *scanner) event(e dialect.Event) {
	if e.Type != dialect.Announce && e.Type != dialect.Finished {
		s.markStart()
	}
	switch e.Type {
	case dialect.Text:
		if s.command.program && dialect.IsDeath(s.lines.Text) {
			s.fail(run.Test, unlisted)
		}
		s.noteOtherOutput()
	case dialect.Announce:
		s.announced(e)
	case dialect.Update:
		s.updated(e)
	case dialect.Installing:
		s.beginInstall(e)
	case dialect.Finished:
		s.finish(e.Detail)
	case dialect.JSON:
		s.jsonRecord(dialect.ReadJSON(s.lines.Text))
	case dialect.Program:
		s.programStarted()
	case dialect.Warning:
		s.command.fixing = s.command.fixing || strings.HasPrefix(e.Detail, "failed to automatically apply fixes")
		if e.Message == dialect.ScriptReplayed {
			s.fragment(s.buildStep())
		}
	case dialect.Error, dialect.Cause, dialect.Aftermath, dialect.Panic, dialect.LinkerError,
		dialect.ScriptOutput, dialect.ScriptDirective, dialect.ErrorNote:
		s.errorEvent(e)
	case dialect.CommandFailed, dialect.StepFailed, dialect.StepBegins, dialect.CleanUp, dialect.Interrupted:
		s.jobEvent(e)
	case dialect.CraterError, dialect.CraterResult, dialect.CraterSkipped:
		s.craterEvent(e)
	default:
		s.eventBeforeTests(e)
	}
	// A path alone may be quoted anywhere, and is no log without an error.
	s.recognised = s.recognised || e.Sure && e.Type != dialect.Span
}

// programStarted takes in cargo's `Running` line for a program. With -v it prints one for each build script too.
func (s *scanner) programStarted() {
	isScript := dialect.ScriptAt(s.lines.Text) >= 0
	s.command.program = !s.command.building && !isScript
	s.command.script = s.command.script || !s.command.building && isScript
}

// markStart notes the first line of a command that a diagnosis would have to read.
func (s *scanner) markStart() {
	if !s.command.started {
		s.command.start = s.lines.Bookmark()
		s.command.started = true
	}
}

func (s *scanner) announced(e dialect.Event) {
	switch {
	case !dialect.IsFolder(e.Detail):
		s.dependency(s.packages.intern(e.Package), e.Verb)
	case match.Any(e.Detail, "rustlib/src/", `rustlib\src\`): // -Zbuild-std
		s.working(e.Verb)
	default:
		s.addMember(e.Package, e.Detail)
		s.working(e.Verb)
	}
}

func (s *scanner) dependency(known *slot, verb dialect.Verb) {
	if verb == dialect.Downloaded || !s.install.running || known.dependency.Name != s.install.tool.Name {
		s.packages.add(known, verb.Phase())
	}
	if len(s.failures) > 0 && verb != dialect.Downloaded {
		s.noteBuilt(known.dependency.Package)
	}
	s.working(verb)
}

// working notes that cargo is downloading or building.
func (s *scanner) working(verb dialect.Verb) {
	s.recognised = true
	s.command.building = true
	s.command.checking = s.command.checking || verb == dialect.Checking
	switch {
	case s.crater.step != "":
	case verb == dialect.Downloaded:
		s.beginPlainStep(run.Prepare)
	default:
		s.beginPlainStep(run.Build)
	}
}

func (s *scanner) updated(e dialect.Event) {
	const most = 5000
	const recent = 50 // Docker and Nix print the tail of a failed command again
	update := run.Update{Crate: e.Name, From: e.Version, To: e.Detail}
	isRepeat := slices.Contains(s.result.Updates[max(len(s.result.Updates)-recent, 0):], update)
	if len(s.result.Updates) < most && !isRepeat {
		s.result.Updates = append(s.result.Updates, update)
	}
	s.noteUpdate(update)
}

func (s *scanner) jsonRecord(record dialect.Record) {
	switch {
	case record.Folder != "":
		s.addMember(record.Package, record.Folder)
		s.working(dialect.Compiling)
	case record.Name != "":
		s.dependency(s.packages.intern(record.Package), dialect.Compiling)
	}
	s.command.json = s.command.json || record.Name != ""
	switch {
	case record.Failed:
		s.fail(s.buildStep(), certain)
	case record.Finished && s.command.building:
		s.finish("")
	}
}

// finish takes in the end of a build that worked. The profile is the rest of cargo's `Finished` line.
func (s *scanner) finish(profile string) {
	s.settleRetries(profile)
	linked := !s.command.checking && s.crater.step != run.Build && (s.crater.step != "" || !s.command.json)
	switch {
	case s.install.running:
		s.endInstall()
	case len(s.failures) > 0:
	case linked:
		s.result.Progress = max(s.result.Progress, run.Linked)
	default:
		s.result.Progress = max(s.result.Progress, run.Compiled)
	}
	// `cargo check --profile test` says the same, and runs nothing.
	runsTests := strings.HasPrefix(profile, "`test`") && !s.command.json && !s.command.checking
	s.tests = testRun{seen: s.tests.seen && s.crater.step == "", awaited: runsTests, flaky: s.tests.flaky}
	s.command = command{finished: true, json: s.command.json, members: len(s.workspace.members)}
	s.job.interrupted = false
	s.job.cleaningUp = false
}

// jobEvent takes in what CI, make or a shell says of the commands that it ran.
func (s *scanner) jobEvent(e dialect.Event) {
	switch {
	case e.Type == dialect.StepBegins, e.Type == dialect.CleanUp:
		s.endJobStep()
		s.job.step = e.Detail
		s.job.cleaningUp = e.Type == dialect.CleanUp
	case !s.recognised || s.job.cleaningUp: // that was no part of the build
	case e.Type == dialect.Interrupted:
		s.job.interrupted = true
	case e.Type == dialect.StepFailed:
		s.failJobStep()
	case e.Complaint && strings.HasPrefix(match.TrimIndent(s.lines.Text), "Error: "):
		s.complain(rustsComplaint)
	case e.Complaint:
		s.complain(otherComplaint)
	default:
		s.fail(s.currentStep(), unlisted)
	}
}

// beginPlainStep records a step of a log that has no harness to announce them.
func (s *scanner) beginPlainStep(step run.Step) {
	steps := s.result.Steps
	if s.crater.step == "" && (len(steps) == 0 || steps[len(steps)-1].Step != step) {
		s.addStep(step)
	}
}

func (s *scanner) addStep(step run.Step) {
	const usual, most = 4, 50
	if s.result.Steps == nil {
		s.result.Steps = make([]run.StepStart, 0, usual)
	}
	if len(s.result.Steps) < most {
		s.result.Steps = append(s.result.Steps, run.StepStart{Step: step, Line: s.lines.Number})
	}
}

// buildStep returns the step to which a failure to build belongs.
func (s *scanner) buildStep() run.Step {
	switch s.crater.step {
	case "":
		return run.Build
	case run.Test: // `cargo test` builds what is left before it runs anything
		return run.TestBuild
	default:
		return s.crater.step
	}
}

// currentStep returns the step to which a failure belongs that does not say.
func (s *scanner) currentStep() run.Step {
	if s.command.program || s.tests.open || s.tests.awaited && s.tests.binary != "" {
		return run.Test
	}
	return s.buildStep()
}

// conclude returns the run, whose strings may still be parts of the log.
func (s *scanner) conclude() run.Run {
	s.dropHarmlessComplaints()
	failure := s.decidingFailure()
	s.settleInstall(failure)
	result := s.result
	s.packages.copyTo(&result)
	result.Subject = s.subject(failure)
	if !s.crater.rustwide { // whose runs have no history
		result.Members = s.workspace.names()
	}
	switch {
	case failure != nil:
		s.takeBack(&s.install.failed) // the diagnosis looks up versions among all that was printed
		d := diagnosis{scanner: s, failure: failure, subject: result.Subject}
		result.Outcome, result.Failure = d.conclude()
		result.Failure.Tool = failure.failedTool()
		if result.Failure.Cause == run.Unexplained && s.hasOnlyDoubtfulComplaints() {
			result.Outcome, result.Failure = run.Unknown, run.Failure{Cause: run.Unexplained}
		}
		result.Subject = d.subject
		result.FailedTests = s.failedTests()
	case s.complete():
		result.Outcome = run.Pass
		if result.Progress == run.TestsStarted {
			result.Progress = run.TestsPassed
		}
	default:
		result.Outcome = run.Unknown
		result.Failure = run.Failure{Cause: run.Unexplained}
	}
	return result
}

// complete reports whether a log with no failure goes on to the end of its run.
func (s *scanner) complete() bool {
	if s.crater.truncated || s.job.interrupted {
		return false
	}
	if s.crater.step != "" {
		return s.craterComplete()
	}
	unfinished := s.command.building || s.tests.open || s.tests.awaited
	return !unfinished && (s.command.finished || s.tests.seen)
}
