package run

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

// Outcome returns the outcome of a run that fails in this step.
func (s Step) Outcome() Outcome {
	switch s {
	case Prepare:
		return PrepareFail
	case Test:
		return TestFail
	default:
		return BuildFail
	}
}

// StepStart is where a step begins in the log.
type StepStart struct {
	Step Step
	Line int
}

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

// Comparison is Crater's word for how the two runs of a pair differ.
type Comparison string

// The comparisons that depgraph acts on. The view `pairs` defines them all, and store/pairs.go repeats it in Go.
const (
	Regressed         Comparison = "regressed"
	Fixed             Comparison = "fixed"
	SpuriousRegressed Comparison = "spurious-regressed"
	SpuriousFixed     Comparison = "spurious-fixed"
	PrepareFailed     Comparison = "prepare-fail"
)

// FailsOnBothSides reports whether both runs failed to build, or both failed a test.
func (c Comparison) FailsOnBothSides() bool { return Outcome(c) == BuildFail || Outcome(c) == TestFail }

// PairDetail is what a pair's runs show beyond its [Comparison].
type PairDetail struct {
	StartIsSpurious bool
	End             Outcome // empty without an end run
	EndHasError     bool    // its log was read, and shows why it failed
	SkipsTests      bool
}
