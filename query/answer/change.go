package answer

// Change is a kind of thing that can differ between two runs.
type Change string

// The changes.
const (
	DependencyChange Change = "dependency"
	CommitChange     Change = "commit"
	ToolchainChange  Change = "toolchain"
	RunnerChange     Change = "runner"
	UnknownChange    Change = "unknown" // several could be the cause, or none is seen
)

// Ground is a reason for putting a break down to one change, or to none.
type Ground string

// The grounds that stand alone.
const (
	NoGoodRun    Ground = "no-good-run"    // no earlier run got past the failure
	ToolInstall  Ground = "tool-install"   // what failed is a tool, with dependencies of its own
	NoChangeSeen Ground = "no-change-seen" // the good and the bad run look the same
	OnlyChange   Ground = "only-change"    // nothing else differs between them
	SeveralFit   Ground = "several-fit"    // any of the break's Candidates could be the cause
)

// The grounds that each rule out some of the changes.
const (
	BumpsRuledOut    Ground = "bumps-ruled-out"    // no bump can have caused this failure
	BumpProven       Ground = "bump-proven"        // a rebuild proved a bump
	CompilerCrashed  Ground = "compiler-crashed"   // so it is the toolchain's
	MachineFault     Ground = "machine-fault"      // the machine lacks something, whatever the toolchain
	ImageChanged     Ground = "image-changed"      // it lacks something, and its image changed
	NoBumpNeedsIt    Ground = "no-bump-needs-it"   // no bump is of the package that needs what it lacks
	NoMachineFault   Ground = "no-machine-fault"   // nothing in the failure points at the machine
	PassedWithBumps  Ground = "passed-with-bumps"  // another job got past the failure with the same bumps
	ErrorNamesBump   Ground = "error-names-bump"   // the failure points at a package that was bumped
	EndedByToolchain Ground = "ended-by-toolchain" // it ended with another toolchain, and the same packages
	EndedByRevert    Ground = "ended-by-revert"    // it ended when a bump was taken back
	BotCommit        Ground = "bot-commit"         // the commit is a bot's update of the dependencies
	DependencyFails  Ground = "dependency-fails"   // the failure is not in the project's code
	EndedOnSameCode  Ground = "ended-on-same-code" // it ended without another commit
)

// Clue is a piece of evidence on whether a bump caused a break.
type Clue string

// The clues that settle it. A suspect with one of these lists no other.
const (
	RebuildProved  Clue = "proven"       // a rebuild failed with it and passed without it
	RebuildRefuted Clue = "refuted"      // a rebuild traced the same failure to something else
	NotNeeded      Clue = "not-needed"   // the crates that fail do not depend on it
	NotCompiled    Clue = "not-compiled" // a failing run had not compiled it
	NotShared      Clue = "not-shared"   // another job or project broke in the same way without it
)

// The clues that rank the other bumps.
const (
	FailsItself  Clue = "fails-itself"   // it is the package that does not build
	NamedInError Clue = "named-in-error" // the error points at it
	Needed       Clue = "needed"         // a crate that fails depends on it
	ViaFeatures  Clue = "via-features"   // none does, but it may have turned on one of their features
	OnlyBump     Clue = "only-bump"      // nothing else arrived
	Arrived      Clue = "arrived"        // it came with the first failure, and none of the above holds
	RemovedAtEnd Clue = "removed-at-end" // the break ended when it went away
	BackAtEnd    Clue = "back-at-end"    // the break ended when it went back to EndedAt
	MovedAtEnd   Clue = "moved-at-end"   // the break ended when it moved on to EndedAt
	StayedAtEnd  Clue = "stayed-at-end"  // it was still there when the break ended
	KnownCulprit Clue = "known-culprit"  // blame calls it a culprit
	BrokeOthers  Clue = "broke-others"   // it also arrived with a break in the projects in AlsoBroke
)
