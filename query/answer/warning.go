package answer

// Warning is a locked version that is a culprit, or that failed to build in a log.
type Warning struct {
	Crate        string       `json:"crate"`                // its name
	Version      string       `json:"version"`              // as locked
	GitCommit    string       `json:"git_commit,omitempty"` // for a git dependency, the first digits of its commit
	Line         int          `json:"line,omitempty"`       // of its name in Cargo.lock; absent for `cargo metadata`
	Finding      int64        `json:"finding_id"`           // as in the view `findings`
	Verdict      Verdict      `json:"verdict"`              // of its finding
	Proof        *Proof       `json:"proof"`                // proven if a rebuild has shown it, else null
	Range        *ProvenRange `json:"range,omitempty"`      // of several releases that the rebuild showed to be bad, if it is in one
	Cause        string       `json:"cause"`                // dependency, unless a rule of the user's says otherwise
	Signature    string       `json:"signature"`            // of the failure
	Subjects     int          `json:"subjects"`             // that the finding broke
	BrokenBy     []string     `json:"broken_by"`            // for a victim, the locked crates that break it
	BreaksOn     []string     `json:"breaks_on"`            // toolchains
	WorksOn      []string     `json:"works_on"`             // toolchains on which the same subjects get past the failure
	Path         []string     `json:"path"`                 // the shortest from the workspace
	CleanVersion *string      `json:"clean_version"`        // the nearest with evidence of working; for a git dependency, a commit
	Commands     []string     `json:"commands"`             // that move to it, in order
	Command      *string      `json:"command"`              // the same, as one line for a shell
	Obstacle     Obstacle     `json:"obstacle,omitzero"`    // why they may not work, or why there are none
	Doubt        *string      `json:"doubt"`                // that in words
	Bisect       *string      `json:"bisect"`               // the command that settles it, where the logs cannot
}
