package buildlog

import (
	"slices"
	"strings"

	"depgraph/internal/buildlog/dialect"
	"depgraph/internal/buildlog/match"
	"depgraph/internal/crate"
	"depgraph/internal/run"
)

// A failure is made good only by a success of the same work. Another crate's build, another crate's
// tests, other features or another profile, another CI step, a tool's install and another project's log pasted after it are not that.

// mostRemembered bounds the workspace crates and the folders by which a failure's project is known.
const mostRemembered = 100

// retries is what has been built since the first failure.
type retries struct {
	built map[string]attempt // by crate
	moved map[string]run.Update
}

type attempt struct {
	version string
	line    int
}

// remedy is what a later command must do to make a failure good.
type remedy struct {
	crates    []failedCrate // build all of these
	project   []member      // in a workspace that has one of these, where any are known
	folders   []string      // or lies in one of these
	checks    bool          // with clippy or rustdoc, which `cargo build` does not run
	testCode  bool          // and the tests' code too
	transient bool          // or merely work, since the failure was the network's or the machine's

	tests []failedTest // pass all of these; one without a name stands for its binary
}

func (r *remedy) knowsProject() bool { return len(r.project)+len(r.folders) > 0 }

type failedCrate struct {
	crate.Package
	line int
}

func (s *scanner) noteBuilt(p crate.Package) {
	if s.result.Experiment != "" { // Crater does not try a build again
		return
	}
	if s.retries.built == nil {
		s.retries.built = map[string]attempt{}
	}
	s.retries.built[crate.Fold(p.Name)] = attempt{version: p.Version, line: s.lines.Number}
}

func (s *scanner) noteUpdate(update run.Update) {
	if len(s.failures) == 0 || update.From == "" {
		return
	}
	if s.retries.moved == nil {
		s.retries.moved = map[string]run.Update{}
	}
	s.retries.moved[crate.Fold(update.Crate)] = update
}

// settleRetries drops the failures that the build which just finished has made good.
func (s *scanner) settleRetries(profile string) {
	if s.crater.inStep() { // one step is one command, and it worked
		s.dropFailure(certain)
	}
	s.closeFailure(s.lines.Number - 1)
	if len(s.failures) == 0 {
		return
	}
	s.failures = slices.DeleteFunc(s.failures, func(f *failure) bool { return s.isRetryOf(f, profile) })
	if len(s.failures) == 0 {
		s.result.Reported = ""
	}
}

func (s *scanner) isRetryOf(f *failure, profile string) bool {
	tool := ""
	if s.install.running {
		tool = s.install.tool.Name
	}
	needsTestsToPass := f.step == run.Test && f.certainty != unlisted
	if tool != f.tool.Name || needsTestsToPass || s.isAnotherStep(f) {
		return false
	}
	r := s.remedyFor(f)
	switch {
	case s.isAnotherProject(f, r):
		return false
	case f.certainty == unlisted: // amid this very build it was noise
		return f.amidBuild || r.knowsProject()
	case r.checks && !s.command.checking:
		return false
	case r.testCode && !s.command.checking && strings.HasPrefix(profile, "`dev`"):
		return false
	case len(r.crates) > 0 && !r.transient && f.work.differsFrom(s.work):
		return false
	case len(r.crates) > 0:
		return !slices.ContainsFunc(r.crates, func(c failedCrate) bool { return !s.wasRebuilt(c) })
	}
	return r.transient || tool != "" || r.knowsProject()
}

// isAnotherStep reports whether CI has given up on a failure's step, and is not running one of the same title.
func (s *scanner) isAnotherStep(f *failure) bool {
	return f.endedJob && (f.jobStep == "" || f.jobStep != s.job.step)
}

// wasRebuilt reports whether a crate that failed has been built since. Another version counts only
// when cargo said that it moved there, since otherwise this may as well be another project.
func (s *scanner) wasRebuilt(c failedCrate) bool {
	name := crate.Fold(c.Name)
	update, moved := s.retries.moved[name]
	if moved && update.To == "" {
		return true
	}
	again := s.retries.built[name]
	return again.line > c.line && (moved || c.Version == "" || again.version == c.Version)
}

// isAnotherProject reports whether the workspace crates that this command built are all new to a failure.
func (s *scanner) isAnotherProject(f *failure, r *remedy) bool {
	const mostCompared = 100
	since := s.workspace.members[max(f.members, s.command.members):]
	since = since[max(len(since)-mostCompared, 0):]
	if len(since) == 0 || !r.knowsProject() {
		return false
	}
	for _, m := range since {
		isSame := func(known member) bool { return known.Name == m.Name && known.folder == m.folder }
		isNear := func(folder string) bool { return isWithin(m.folder, folder) || isWithin(folder, m.folder) }
		if slices.ContainsFunc(r.project, isSame) || slices.ContainsFunc(r.folders, isNear) {
			return false
		}
	}
	return true
}

func isWithin(path, folder string) bool {
	rest, ok := strings.CutPrefix(path, folder)
	return ok && (rest == "" || rest[0] == '/' || rest[0] == '\\')
}

// remedyFor reads a failure, once, for what it would take to make it good.
func (s *scanner) remedyFor(f *failure) *remedy {
	if f.remedy != nil {
		return f.remedy
	}
	r := &remedy{project: slices.Clone(s.workspace.members[max(f.members-mostRemembered, 0):f.members])}
	f.remedy = r
	if f.step == run.Test {
		r.tests = s.testsToPass(f)
		return r
	}
	for lines := f.from; lines.Next() && f.covers(&lines) && len(r.crates) < maxVerdicts; {
		r.learnFrom(match.Head(match.TrimIndent(lines.Text), longestLine), lines.Number)
	}
	d := diagnosis{scanner: s, failure: f}
	_, diagnosed := d.conclude()
	r.transient = diagnosed.Cause == run.InInfrastructure || diagnosed.Kind == run.Fetch
	for _, implicated := range diagnosed.Implicated {
		if implicated.Role == run.Failed && implicated.Kind != run.Linker {
			r.crates = append(r.crates, failedCrate{Package: implicated.Package, line: implicated.Line})
		}
	}
	if len(r.project) > 0 { // the project is known, so it is free to take another version
		for i := range r.crates {
			r.crates[i].Version = ""
		}
	}
	return r
}

func (r *remedy) learnFrom(text string, number int) {
	e := dialect.Recognise(text)
	if e.Type == dialect.Announce || e.Type == dialect.Warning {
		return
	}
	isVerdict := e.Kind() == run.CompileError || e.Kind() == run.BuildScript
	if isVerdict && e.Name != "" {
		r.crates = append(r.crates, failedCrate{Package: crate.Package{Name: e.Name}, line: number})
		r.testCode = r.testCode || match.Any(text, " test)", "(test ")
		r.checks = r.checks || strings.Contains(text, "could not document")
	}
	r.checks = r.checks || match.Any(text, "-D clippy::", "deny(clippy::")
	m, mentioned := mentionedMember(text)
	if mentioned && len(r.project) < 2*mostRemembered { // as many again as were announced
		r.project = append(r.project, m)
	}
	folder := projectFolder(text)
	if e.Type == dialect.Error && folder != "" && len(r.folders) < mostRemembered {
		r.folders = append(r.folders, folder)
	}
}

// projectFolder returns the folder of the subject's Cargo.toml, Cargo.lock or target, where a line names one.
func projectFolder(text string) string {
	for _, inside := range []string{"/Cargo.", `\Cargo.`, "/target/", `\target\`} {
		before, _, found := strings.Cut(text, inside)
		path := before[strings.LastIndexAny(before, " `")+1:]
		if found && !match.Any(path, "registry", "checkouts") {
			return path
		}
	}
	return ""
}

// testsToPass lists the tests and the binaries that a failure shows to have failed.
func (s *scanner) testsToPass(f *failure) []failedTest {
	tests := slices.Clone(s.testOutputOf(f).failedTests)
	for _, binary := range f.binaries {
		if binary != "" {
			tests = append(tests, failedTest{binary: binary})
		}
	}
	return tests
}

// passedAgain removes tests from the failures of earlier commands, and drops those of which none are left.
func (s *scanner) passedAgain(hasPassed func(failedTest) bool) {
	s.failures = slices.DeleteFunc(s.failures, func(f *failure) bool {
		if f.step != run.Test || f.lastLine == 0 || s.isAnotherStep(f) || f.work.differsFrom(s.work) {
			return false
		}
		r := s.remedyFor(f)
		before := len(r.tests)
		r.tests = slices.DeleteFunc(r.tests, hasPassed)
		return before > 0 && len(r.tests) == 0
	})
}

// failedTests names the tests that failed and did not pass when they were tried again.
func (s *scanner) failedTests() []string {
	var names []string
	for _, f := range s.failures {
		if f.step != run.Test {
			continue
		}
		tests := s.testOutputOf(f).failedTests
		if f.remedy != nil {
			tests = f.remedy.tests
		}
		for _, test := range tests {
			name := excerpt(test.name, longestName)
			if name != "" && len(names) < maxFailedTests && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}
