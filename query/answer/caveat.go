package answer

// Caveat is something that limits an answer. Its kind says which of the other fields are set.
type Caveat struct {
	Kind     CaveatKind
	About    string   // a crate, an experiment or a job
	Version  string   // of that crate
	Others   []string // further crates or experiments
	Count    int
	Subjects int
	// Experiment is the one that the caveat holds for, where the answer is about two.
	Experiment string
}

// CaveatKind says what limits an answer.
type CaveatKind string

// The caveats on the runs that an answer rests on.
const (
	SelectedLogs CaveatKind = "selected-logs" // the logs of the experiments in Others were picked by their outcome
	CountsOnly   CaveatKind = "counts-only"   // the counts come from Trino, so no findings were sought
	UndatedRuns  CaveatKind = "undated-runs"  // Count runs have no time, and so are in no history
	UnseenBranch CaveatKind = "unseen-branch" // the runs that are shown name no branch, though About was asked for
	OneSideOnly  CaveatKind = "one-side-only" // the experiment has no pairs, so every failure counts as a regression
	MissingLogs  CaveatKind = "missing-logs"  // Count regressions are known only from results.json
	UnpairedRuns CaveatKind = "unpaired-runs" // Count runs of some Subjects have several possible partners
)

// The caveats on a comparison.
const (
	NotCompared      CaveatKind = "not-compared"      // Count regressions of About have no result in the experiment in Others
	JobChosen        CaveatKind = "job-chosen"        // the files have several jobs, and About was taken
	UnknownCommit    CaveatKind = "unknown-commit"    // one run does not show the commit of the crate About
	SeveralLockfiles CaveatKind = "several-lockfiles" // Count lockfiles fit the run About, which is A or B
	CacheHides       CaveatKind = "cache-hides"       // a run's log lacks the packages that it had cached
)

// The reasons for which `check` does not flag the crate About, though a finding has its locked Version.
const (
	ClearedByRebuild CaveatKind = "cleared-by-rebuild" // a rebuild has refuted the finding
	VictimNotLocked  CaveatKind = "victim-not-locked"  // it breaks only other versions of the crates in Others
	TriggerNotLocked CaveatKind = "trigger-not-locked" // it fails only beside other versions of the crates in Others
	WorksOnToolchain CaveatKind = "works-on-toolchain" // it is seen to work on the toolchain in Others
	NeedsOfMachine   CaveatKind = "needs-of-machine"   // it failed only for something that the machine lacked
)
