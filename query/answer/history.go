package answer

import (
	"slices"
	"time"
)

// Histories is what broke in each project, and when. Its times are in UTC.
type Histories struct {
	Breaks   []Break     `json:"breaks"`   // open ones first, then the latest first
	Flaky    []FlakyTest `json:"flaky"`    // by project, and then the most failures first
	Projects []Project   `json:"projects"` // in order of name
}

// Break is one fault in one project, from the first run that showed it.
type Break struct {
	Subject    string   `json:"subject"`    // the repository, or the crate when the logs name none
	Jobs       []string `json:"jobs"`       // those that showed it
	Tests      []string `json:"tests"`      // those that it failed; empty when the build failed
	Failing    *string  `json:"failing"`    // the dependency that did not build, as name@version
	Installing *string  `json:"installing"` // the tool on which `cargo install` failed
	Signature  string   `json:"signature"`  // the error, without what varies between runs
	Message    string   `json:"message"`    // the error as one run printed it
	// FailingCrates names every dependency that did not build, beginning with Failing.
	FailingCrates []string `json:"failing_crates"`

	LastGood *time.Time `json:"last_good"` // the last run that was free of it; null if it is older than the logs
	FirstBad time.Time  `json:"first_bad"` // the first run that showed it
	LastBad  time.Time  `json:"last_bad"`  // the latest run that showed it
	Ended    *time.Time `json:"ended"`     // the first run after that which was free of it; null while it is open
	Dormant  bool       `json:"dormant"`   // it is open, but none of its jobs has run in the last 15 days of the logs

	Good *DatedRun `json:"good_run"`  // the run at last_good
	Bad  DatedRun  `json:"bad_run"`   // the first run of the same job that showed the break
	End  *DatedRun `json:"ended_run"` // the run at ended
	Runs []int64   `json:"runs"`      // the ids of all that showed it, oldest first

	Changed     Change    `json:"changed"`               // dependency, commit, toolchain, runner or unknown
	AlsoChanged []Change  `json:"also_changed"`          // which others of these differ between good and bad
	Grounds     []Ground  `json:"grounds"`               // why changed is the answer
	Candidates  []Change  `json:"candidates"`            // where several changes fit, those
	Unstated    []Change  `json:"unstated"`              // what the logs do not give, and so may have changed too
	Reason      string    `json:"reason"`                // those three in words
	Suspects    []Suspect `json:"suspects"`              // best first; empty when no dependency is to blame
	Unseen      int       `json:"unseen"`                // packages whose version before the break no log shows
	Bisect      *string   `json:"bisect"`                // the command that settles an open break by rebuilding
	Install     *string   `json:"install"`               // the command to install the tool with instead, while the break is open
	InstallAim  Aim       `json:"install_aim,omitempty"` // what that command does differently
}

// DatedRun is a run on one side of a break.
type DatedRun struct {
	ID        int64     `json:"id"`         // as `show` and `diff` take it
	Job       string    `json:"job"`        // empty when the log names none
	StartedAt time.Time `json:"started_at"` // the log's first timestamp
	Commit    *string   `json:"commit_id"`  // what was built
	Rustc     *string   `json:"rustc"`      // its version, as the log printed it
	Runner    *string   `json:"runner"`     // the machine's image and its version
	URL       *string   `json:"url"`        // of the log's page
}

// Suspect is a bump that arrived with a break.
type Suspect struct {
	Crate     string   `json:"crate"`      // its name
	From      *string  `json:"from"`       // null for a package that is new, or was never seen before
	To        string   `json:"to"`         // the version in the first bad run
	Latest    string   `json:"latest"`     // the version in the latest bad run; empty if it has gone
	Rank      int      `json:"rank"`       // from 1; those that cannot be told apart share one
	Clues     []Clue   `json:"clues"`      // the evidence for or against it
	Reason    string   `json:"reason"`     // the clues in words
	RuledOut  bool     `json:"ruled_out"`  // the evidence says that it is not the cause
	Proven    bool     `json:"proven"`     // a rebuild showed that it is
	AlsoBroke []string `json:"also_broke"` // other projects that broke in the same way when it arrived
	EndedAt   *string  `json:"ended_at"`   // its version when the break ended, if it had moved again

	Pin         *string  `json:"pin"`               // the command that moves it away, while the break is open
	PinTo       string   `json:"pin_to,omitempty"`  // the version or commit to move to
	Obstacle    Obstacle `json:"obstacle,omitzero"` // why that command may not work, or why there is none
	Doubt       *string  `json:"doubt"`             // that in words
	Requirement *string  `json:"requirement"`       // the same pin as a line of Cargo.toml, where CI resolves afresh
}

// FlakyTest is a test that fails at random.
type FlakyTest struct {
	Subject    string    `json:"subject"`     // the project
	Test       string    `json:"test"`        // its name, as printed
	Failures   int       `json:"failures"`    // runs in which it failed, apart from those of a break
	Tries      int       `json:"tries"`       // runs of its jobs that got as far as their tests
	Jobs       []string  `json:"jobs"`        // in which it failed
	LastFailed time.Time `json:"last_failed"` // the latest failure
	Runs       []int64   `json:"runs"`        // the ids of the failures, oldest first
}

// Project is the timeline of one project's branch.
type Project struct {
	Subject       string        `json:"subject"`        // the repository, or the crate when the logs name none
	Branch        *string       `json:"branch"`         // null when the logs name none
	Crates        []string      `json:"crates"`         // that its runs built as their subject
	Jobs          []JobTimeline `json:"jobs"`           // in order of name
	PullRequests  int           `json:"pull_requests"`  // runs that were left out
	OtherBranches int           `json:"other_branches"` // runs that were left out
}

// JobTimeline is one job's runs.
type JobTimeline struct {
	Name string        `json:"name"` // with its matrix values
	Runs []TimelineRun `json:"runs"` // oldest first
}

// TimelineRun is a point on a job's timeline.
type TimelineRun struct {
	ID        int64     `json:"id"`              // as `show` and `diff` take it
	StartedAt time.Time `json:"started_at"`      // the log's first timestamp
	Round     int       `json:"round"`           // from 0; the jobs that ran together share one
	Outcome   string    `json:"outcome"`         // as in the view `runs`
	Flaky     bool      `json:"flaky,omitempty"` // it failed for flaky tests alone
	URL       string    `json:"url,omitempty"`   // of the log's page
}

// Bump names the suspect and its versions, as in "tzmini 0.1.4 -> 0.1.5".
func (s Suspect) Bump() string {
	if s.From == nil {
		return s.Crate + " " + s.To + " (new)"
	}
	return s.Crate + " " + *s.From + " -> " + s.To
}

// BestSuspects returns the bumps that fit a break best, if a dependency is what changed.
func (b *Break) BestSuspects() []Suspect {
	if b.Changed != DependencyChange {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(b.Suspects), func(s Suspect) bool { return s.Rank > 1 || s.RuledOut })
}
