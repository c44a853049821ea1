package answer

// Remark is something that a search by rebuilding has to say. Its kind tells which of the other fields it has.
type Remark struct {
	Kind     RemarkKind `json:"kind"`               // what it says
	Packages []string   `json:"packages,omitempty"` // that it is about, as name@version
	Moved    []string   `json:"moved,omitempty"`    // that take their place
	Count    int        `json:"count,omitempty"`    // of runs or packages
	Left     int        `json:"left,omitempty"`     // about how many builds remain
	Detail   string     `json:"detail,omitempty"`   // an error, a path or a name
	From     string     `json:"from,omitempty"`     // a version of Rust that the project had or promises
	To       string     `json:"to,omitempty"`       // the one that it has or would need
}

// RemarkKind is what a remark says.
type RemarkKind string

// The grounds for a verdict.
const (
	RepairPasses      RemarkKind = "repair-passes"       // it fails with Packages, and passes with Moved
	OwnLockfilePasses RemarkKind = "own-lockfile-passes" // nothing is wrong
	GoodFailsAlike    RemarkKind = "good-fails-alike"    // the good lockfile has the same failure
	ExtremesFailAlike RemarkKind = "extremes-fail-alike" // so have the other compatible releases
	NeverPassed       RemarkKind = "never-passed"        // in Count runs
	PassedAndFailed   RemarkKind = "passed-and-failed"   // under one lockfile
	FailedVariously   RemarkKind = "failed-variously"    // under one lockfile
)

// The grounds on which a search is inconclusive.
const (
	OnlyTimeouts         RemarkKind = "only-timeouts"           // a slow build looks like a hang
	OnlyFirstFailureEnds RemarkKind = "only-first-failure-ends" // moving Packages uncovers another failure
	ProjectUntestable    RemarkKind = "project-untestable"      // Detail says why
	RepeatsUntestable    RemarkKind = "repeats-untestable"      // Detail says why
	TooManyRepairs       RemarkKind = "too-many-repairs"        // it still fails after Count
	TooManyUnclear       RemarkKind = "too-many-unclear"        // trials failed in other ways
	TrialsContradict     RemarkKind = "trials-contradict"       // the command may be flaky
	NoRepairBuilt        RemarkKind = "no-repair-built"         // cargo refused each
	NothingHelps         RemarkKind = "nothing-helps"           // no trial was free of the failure
	ManifestsForce       RemarkKind = "manifests-force"         // Packages could not go back
	HeldByCode           RemarkKind = "held-by-code"            // something else fails when Packages go back
	NotTriedBetween      RemarkKind = "not-tried-between"       // Packages fail at both ends of their lines, and have releases between
	NotAllTried          RemarkKind = "not-all-tried"           // other releases of Packages could not be built
	OutOfBuilds          RemarkKind = "out-of-builds"           // after Count, with about Left to go
	CannotConfine        RemarkKind = "cannot-confine"          // cargo chose a version that may not run unconfined
	LockfileNotRead      RemarkKind = "lockfile-not-read"       // a broken lockfile changes nothing
	CopyLacksFile        RemarkKind = "copy-lacks-file"         // the failure may be the copy's
	NotAsInRun           RemarkKind = "not-as-in-run"           // the failure is not the run's
	SandboxRefused       RemarkKind = "sandbox-refused"         // the command was denied something
	SandboxCauses        RemarkKind = "sandbox-causes"          // it passes with the user's files and environment
	SandboxMayCause      RemarkKind = "sandbox-may-cause"       // it fails differently with them
)

// What an inconclusive search had seen when it ended.
const (
	FailsUnderOthers  RemarkKind = "fails-under-others"   // the failure stays under other versions
	PassesOnceMoved   RemarkKind = "passes-once-moved"    // it goes when Packages are moved
	CauseAmong        RemarkKind = "cause-among"          // one of Packages causes it
	CauseMayBeAmong   RemarkKind = "cause-may-be-among"   // one of Packages, or the project
	NoRepairYet       RemarkKind = "no-repair-yet"        // Packages bring the failure
	ChanceNotRuledOut RemarkKind = "chance-not-ruled-out" // the trials point at Packages
	FlakyNotRuledOut  RemarkKind = "flaky-not-ruled-out"  // the trials point at the project
)

// What else there is to know of a search.
const (
	SomethingElseFlaky  RemarkKind = "something-else-flaky"   // the repair passes only at times
	RepeatedForFlaky    RemarkKind = "repeated-for-flaky"     // each trial ran Count times
	GoodFailsOtherwise  RemarkKind = "good-fails-otherwise"   // so it was set aside
	GoodIsSame          RemarkKind = "good-is-same"           // so it was set aside
	DateBesideLockfile  RemarkKind = "date-beside-lockfile"   // a date does not tell what the project had locked
	GoodFailsToo        RemarkKind = "good-fails-too"         // something else has changed
	ToolchainChanged    RemarkKind = "toolchain-changed"      // since the good run, From one To another
	NoOlderReleaseWorks RemarkKind = "no-older-release-works" // of Packages, so the toolchain may have changed
	NeedsNewerRust      RemarkKind = "needs-newer-rust"       // Packages need To, and the project promises From
	NotTestedAlone      RemarkKind = "not-tested-alone"       // Packages may need other changes
	OnlyTogether        RemarkKind = "only-together"          // any of Packages may be at fault
	CommitsNotSearched  RemarkKind = "commits-not-searched"   // between the two of Packages
	NoLeads             RemarkKind = "no-leads"               // Detail says why the database gave none
	HeldBack            RemarkKind = "held-back"              // only locked versions were built
	RanInSandbox        RemarkKind = "ran-in-sandbox"         // it may end otherwise outside
	RunNamesNoToolchain RemarkKind = "run-names-no-toolchain" // so the folder's was used
	RunLacksVersions    RemarkKind = "run-lacks-versions"     // of Count packages
	RunFailedOtherwise  RemarkKind = "run-failed-otherwise"   // with the error in Detail
	PastVendor          RemarkKind = "past-vendor"            // the trials used the registry
	OnlyVendored        RemarkKind = "only-vendored"          // the registry is out of reach
	StaleLockfile       RemarkKind = "stale-lockfile"         // it does not match the manifests
	StaleIndex          RemarkKind = "stale-index"            // it could not be updated
	VendoredRepair      RemarkKind = "vendored-repair"        // no command moves a vendored package
	EditsManifest       RemarkKind = "edits-manifest"         // to require Packages
	PinsInManifest      RemarkKind = "pins-in-manifest"       // Packages, since a fresh clone has no lockfile
	LeavesWorkspace     RemarkKind = "leaves-workspace"       // the entry of Packages is inherited
	CannotPin           RemarkKind = "cannot-pin"             // Packages come from git through another crate
	FreshCloneUntested  RemarkKind = "fresh-clone-untested"   // it resolves to other versions
	FreshCloneFails     RemarkKind = "fresh-clone-fails"      // with the error in Detail
	NoCommands          RemarkKind = "no-commands"            // none was seen to make the repair
	NotStored           RemarkKind = "not-stored"             // Detail says why
	RepairSaved         RemarkKind = "repair-saved"           // as the file in Detail
	NoRepairToSave      RemarkKind = "no-repair-to-save"      // as the file in Detail
)

// What a search says while it runs.
const (
	Waiting          RemarkKind = "waiting"           // for another search of the project
	NoSandbox        RemarkKind = "no-sandbox"        // Detail says why
	FetchingSubject  RemarkKind = "fetching-subject"  // Packages, for the rustc in Detail
	Copying          RemarkKind = "copying"           // and fetching
	GuessedGood      RemarkKind = "guessed-good"      // the revision in Detail
	GoodRunFailed    RemarkKind = "good-run-failed"   // with the error in Detail
	GoodDiffers      RemarkKind = "good-differs"      // by having Packages
	Resuming         RemarkKind = "resuming"          // after Count builds
	StartingAfresh   RemarkKind = "starting-afresh"   // the earlier builds no longer hold
	SomethingMissing RemarkKind = "something-missing" // in the sandbox
	BuildsKept       RemarkKind = "builds-kept"       // for the next call
)
