package answer

// IssueID names an issue in eight hexadecimal digits. Marks are stored under it, so
// a change to how keys are made must keep the ids of the issues that it does not mend.
type IssueID string

// Issue is the regressions that one change of the toolchain seems to be behind, judging by their errors.
type Issue struct {
	ID       IssueID  `json:"id"`       // the same for the same error in another experiment
	Title    string   `json:"title"`    // the error, with _ for the names that differ between projects
	Roots    []string `json:"roots"`    // the packages at fault, as name@version, in order
	Subjects []string `json:"subjects"` // each regressed subject is in one issue
	Mark     *Mark    `json:"mark"`     // nil until it is marked

	KnownIn     []string `json:"known_in"`     // the earlier experiments that had it, oldest first
	NewSubjects int      `json:"new_subjects"` // how many of Subjects it had in none of them
	Flaky       []string `json:"flaky"`        // subjects that both pass and fail on one toolchain
	AlsoBreaks  []string `json:"also_breaks"`  // subjects that have its error too, and are in another issue

	RootDetails []Root       `json:"root_details"` // one for each of Roots
	Refuted     []string     `json:"refuted"`      // packages that would be roots, had a rebuild not cleared them
	Example     Evidence     `json:"example"`      // the run with the shortest log
	Diagnostic  []string     `json:"diagnostic"`   // that run's error; only its first line where no log was kept
	Runs        []Regression `json:"runs"`         // one for each of Subjects
}

// Root is a package in which an issue surfaces, or that brings it about in other code.
type Root struct {
	Crate     string   `json:"crate"`                // its name
	Version   string   `json:"version"`              // empty where no log shows it
	GitCommit string   `json:"git_commit,omitempty"` // for a git dependency, the first digits of its commit
	Subjects  int      `json:"subjects"`             // how many of the issue's it broke
	Clean     *string  `json:"clean_version"`        // the version to move to, where one is known
	Proof     *Proof   `json:"proof"`                // proven, or nil without a rebuild
	BrokenBy  []string `json:"broken_by,omitempty"`  // on a victim: what the evidence points at, short of a culprit
}

// Regression is one subject's failure in an issue.
type Regression struct {
	Evidence
	Cause       string       `json:"cause"`               // where it surfaces, as in the view `runs`
	Root        *string      `json:"root"`                // name@version; nil where no package is at fault
	StartRunID  *int64       `json:"start_run_id"`        // the pair's other run; nil without one
	StartURL    string       `json:"start_url,omitempty"` // of that run's log, where it is published
	OtherCauses []OtherCause `json:"other_causes"`        // what would still break it if the issue were mended
}

// OtherCause is a further error of a subject.
type OtherCause struct {
	Issue *IssueID `json:"issue"` // its id; nil where no subject is filed under it
	Title string   `json:"title"` // the error
	Root  *string  `json:"root"`  // name@version; nil where it is not known to be in a dependency
}

// Group is the failures with one root cause.
type Group struct {
	Root      *string    `json:"root"`          // name@version; nil where no package is at fault
	Cause     string     `json:"cause"`         // where the failure surfaces, as in the view `runs`
	Signature string     `json:"signature"`     // of its commonest error
	Subjects  []string   `json:"subjects"`      // name@version, or the source of a log that names none
	Known     bool       `json:"known"`         // an earlier experiment had it too
	KnownIn   []string   `json:"known_in"`      // those experiments
	Flaky     []string   `json:"flaky"`         // subjects that both pass and fail on one toolchain
	Clean     *string    `json:"clean_version"` // the version to move to, where one is known
	Proof     *Proof     `json:"proof"`         // what rebuilding has shown of Root; nil without a rebuild
	Runs      []Evidence `json:"runs"`          // one for each of Subjects
}
