// Package buildlog turns one log's bytes into one run: it strips the wrappers,
// reads cargo's lines and says why the run failed. It touches no file and no SQL.
package buildlog

import "depgraph/internal/crate"

// Outcome is how a run ended.
type Outcome string

// The outcomes. Unknown is a run that was cut short, cancelled or skipped.
const (
	Pass        Outcome = "pass"
	BuildFail   Outcome = "build-fail"
	TestFail    Outcome = "test-fail"
	PrepareFail Outcome = "prepare-fail"
	Unknown     Outcome = "unknown"
)

// Failed reports whether the run is known to have failed.
func (o Outcome) Failed() bool { return o != Pass && o != Unknown }

// Step is a part of a run. Check, clippy, doc and fix are all Build.
type Step string

// The steps, in order.
const (
	Prepare   Step = "prepare"
	Build     Step = "build"
	TestBuild Step = "test-build"
	Test      Step = "test"
)

func (s Step) outcome() Outcome {
	switch s {
	case Prepare:
		return PrepareFail
	case Test:
		return TestFail
	default:
		return BuildFail
	}
}

// Cause says to whom a failure belongs.
type Cause string

// The causes.
const (
	InDependency     Cause = "dependency"
	InSubject        Cause = "subject"
	InEnvironment    Cause = "environment"
	InInfrastructure Cause = "infrastructure"
	InCompiler       Cause = "compiler"
	Unexplained      Cause = "unknown"
)

// Kind is the form that a failure takes in the log.
type Kind string

// The kinds of failure.
const (
	CompileError Kind = "compile"
	BuildScript  Kind = "build-script"
	Linker       Kind = "linker"
	Manifest     Kind = "manifest"
	RustVersion  Kind = "rust-version"
	Resolution   Kind = "resolution"
	Fetch        Kind = "fetch"
	TestFailure  Kind = "test"
	ICE          Kind = "ice"
	Other        Kind = "other"
)

// Side is a run's place in a pair.
type Side string

// The sides.
const (
	Start Side = "start"
	End   Side = "end"
)

// Role is how a failure points at a dependency.
type Role string

// The roles.
const (
	Failed  Role = "failed"  // the failure surfaced there
	Trigger Role = "trigger" // the error points at it as what broke the other
)

// Progress is how far a run got. The values are stored, so they never change.
type Progress uint8

// The degrees of progress.
const (
	NothingBuilt Progress = 0
	Compiled     Progress = 1 // everything type-checked; nothing need have been linked
	Linked       Progress = 2
	TestsStarted Progress = 3
	TestsPassed  Progress = 4
)

// Phase is what a run did with a package. The values are stored, so they never change.
type Phase uint8

// The phases. A log shows the first three.
const (
	PhaseDownloaded Phase = iota
	PhaseCompiled
	PhaseCached
	PhaseLocked
	PhaseInferred
	PhaseCount
)

func (p Phase) String() string {
	return [...]string{"downloaded", "compiled", "cached", "locked", "inferred"}[p]
}

// Run is one subject built once on one toolchain.
type Run struct {
	Subject    crate.Package // for a repository, org/repo and the commit
	Experiment string
	Toolchain  string
	Side       Side
	Mode       string
	Target     crate.Target

	Steps    []StepStart
	Progress Progress
	Outcome  Outcome
	Failure  Failure // zero on a pass
	Reported string  // Crater's own result

	// Packages holds the dependencies of each phase, in the order first printed.
	Packages [PhaseCount][]*Dependency
}

// StepStart is where a step begins in the log.
type StepStart struct {
	Step Step
	Line int
}

// Failure is the diagnosis of a run that did not pass.
type Failure struct {
	Step       Step
	Kind       Kind
	Cause      Cause
	Label      string // of the rule that matched
	Signature  string
	Message    string // the error as printed
	Evidence   string
	Line       int
	Place      string // file and line, where that is in the subject's own source
	Implicated []Implicated
}

// Implicated is a dependency that a failure points at. Several can fail in one
// run, so each has its own diagnosis; a trigger has that of the package it broke.
type Implicated struct {
	Package   crate.Package
	Role      Role
	Line      int
	Kind      Kind
	Cause     Cause
	Signature string
	Message   string
}

// NetworkLabel marks failures to reach the network, which Crater counts as spurious.
const NetworkLabel = "network"

// Spurious reports whether the failure says nothing about the toolchain, so that a retry is due.
func (r *Run) Spurious() bool {
	return r.Outcome.Failed() && (r.Failure.Cause == InInfrastructure || r.Failure.Label == NetworkLabel || spuriousReport(r.Reported))
}
