package answer

// Explanation is the one answer to "why did this run fail?". Every command shows the same.
type Explanation struct {
	RunID   int64           `json:"run_id"`               // as `show` takes it
	Kind    ExplanationKind `json:"kind"`                 // whose the failure is
	Source  Source          `json:"reason"`               // what shows that
	Finding int64           `json:"finding_id,omitempty"` // the id of the finding, for that kind
	Version string          `json:"version,omitempty"`    // of the finding's crate in this run, where anything shows it
}

// ExplanationKind says whose a failure is.
type ExplanationKind string

// The kinds of explanation.
const (
	ByFinding     ExplanationKind = "finding"     // a dependency's, as far as the finding's verdict goes
	BySubject     ExplanationKind = "subject"     // the subject's own
	ByEnvironment ExplanationKind = "environment" // the machine's
	ByFlakyTest   ExplanationKind = "flaky"       // a test that fails at random
	Unexplained   ExplanationKind = "unknown"
)

// Source is the evidence from which an explanation comes.
type Source string

// The sources.
const (
	FromFinding    Source = "finding"      // the finding has the evidence
	FromLog        Source = "log"          // the run's own log, with nothing against it
	PassedAgain    Source = "passed-again" // the same build passed in another run
	CommitBroke    Source = "commit"       // the project broke with a commit
	ToolchainBroke Source = "toolchain"    // it broke with a new toolchain
	RunnerBroke    Source = "runner"       // it broke with a new image of the machine
	BumpsBroke     Source = "bumps"        // it broke when a dependency moved, but no one change stands out
)
