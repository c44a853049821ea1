package answer

// Suggestion is a command to try in the project's folder.
type Suggestion struct {
	Aim     Aim    `json:"aim"`             // what it is for
	Crate   string `json:"crate,omitempty"` // that the aim is about, where it names one
	Rust    string `json:"rust,omitempty"`  // the oldest that would do, where the aim is a newer Rust and the error says
	Purpose string `json:"purpose"`         // the aim in words, such as "To see what requires it"
	Command string `json:"command"`         // quoted for a POSIX shell
}

// Aim is what a suggested command is for.
type Aim string

// The aims of commands that mend the machine.
const (
	InstallRust      Aim = "install-rust"
	InstallOnDebian  Aim = "install-on-debian" // a library or a tool that the machine lacks
	InstallOnMac     Aim = "install-on-mac"
	InstallInImage   Aim = "install-in-image" // of Docker's
	TryNewerRust     Aim = "try-newer-rust"
	TryNewerImage    Aim = "try-newer-image" // of Docker's
	TryNewerNixpkgs  Aim = "try-newer-nixpkgs"
	UseNightly       Aim = "use-nightly"
	SaveMemory       Aim = "save-memory"
	FreeSpace        Aim = "free-space"
	StartAfresh      Aim = "start-afresh"
	RuleOutCache     Aim = "rule-out-cache"
	AddTarget        Aim = "add-target"
	ListTargets      Aim = "list-targets"
	FindSubcommand   Aim = "find-subcommand"
	ListToolchains   Aim = "list-toolchains"
	FetchWhileOnline Aim = "fetch-while-online"
	RetryDownloads   Aim = "retry-downloads"
	MatchTool        Aim = "match-tool" // to the version of the library Crate
)

// The aims of commands that change a project's lockfile or manifests. Most are about a Crate.
const (
	TakeWorkingVersion   Aim = "take-working-version"
	TakeReleaseThatCopes Aim = "take-release-that-copes" // with what broke it
	TryLaterRelease      Aim = "try-later-release"
	UndoUpdate           Aim = "undo-update"           // that the log shows
	UndoChange           Aim = "undo-change"           // to the lockfile, that git shows
	FitThisRust          Aim = "fit-this-rust"         // by the index
	ResolveForThisRust   Aim = "resolve-for-this-rust" // by Cargo's own setting
	ResolveAgain         Aim = "resolve-again"
	LowerLockfile        Aim = "lower-lockfile"
	RaiseRequirement     Aim = "raise-requirement"
	AskForExisting       Aim = "ask-for-existing"
	UseOneVersion        Aim = "use-one-version"
	TurnOnFeature        Aim = "turn-on-feature"
	MatchLibrary         Aim = "match-library" // to the version of its tool
)

// The aims of commands for builds that have no lockfile of the user's.
const (
	InstallLocked       Aim = "install-locked"
	InstallUnlocked     Aim = "install-unlocked"
	InstallOlder        Aim = "install-older"
	TakeWheel           Aim = "take-wheel"            // with pip or uv
	RepinWorkingVersion Aim = "repin-working-version" // with Bazel
	RepinLaterRelease   Aim = "repin-later-release"   // likewise
)

// The aims of `depgraph bisect`.
const (
	FindRelease     Aim = "find-release"      // of Crate
	FindUpdate      Aim = "find-update"       // of any crate
	FindUpdateSince Aim = "find-update-since" // likewise, where only the user knows when the build last worked
)

// The aims of commands that show more, and change nothing.
const (
	SeeDependents     Aim = "see-dependents"    // of the package that failed
	SeeDependentsOf   Aim = "see-dependents-of" // of Crate
	SeeDuplicates     Aim = "see-duplicates"
	SeeCaller         Aim = "see-caller"          // of Crate, in which a panic came
	FindSystemPackage Aim = "find-system-package" // that has the file which the machine lacks
	ReadAboutError    Aim = "read-about-error"
	RunDoctests       Aim = "run-doctests"
	RunTestAlone      Aim = "run-test-alone"
)

// Obstacle is why the commands for a move may not work, or why there are none. It is zero where they will.
type Obstacle struct {
	Kind    ObstacleKind `json:"kind"`             // what is in the way
	Crate   string       `json:"crate"`            // that is to move
	Version string       `json:"version"`          // or commit, to which it is to move
	Others  []string     `json:"others,omitempty"` // the crates that the kind speaks of
}

// ObstacleKind is what stands in the way of a move.
type ObstacleKind string

// The obstacles that take a change to Cargo.toml or to Cargo's configuration.
const (
	ChangedSource  ObstacleKind = "changed-source"  // the package moved between git and a registry, so no command takes it back
	NotInRegistry  ObstacleKind = "not-in-registry" // it comes from git or a folder, so no version can be asked for
	NeedsRev       ObstacleKind = "needs-rev"       // CI resolves afresh, so a git dependency must be pinned in Cargo.toml
	OtherLine      ObstacleKind = "other-line"      // the version is not compatible with the present one, so some requirement must change
	UnseenManifest ObstacleKind = "unseen-manifest" // the command changes a requirement, whose table in Cargo.toml is not known
	OwnRequirement ObstacleKind = "own-requirement" // the project's own packages, Others, do not allow the version
	Vendored       ObstacleKind = "vendored"        // cargo can choose only among the packages in the vendor folder
)

// The obstacles that leave no command.
const (
	YankedRelease   ObstacleKind = "yanked"            // the version has been yanked
	HeldByDependent ObstacleKind = "held-by-dependent" // no usable release of Others allows the version
	NeedsConflict   ObstacleKind = "needs-conflict"    // what the version requires conflicts with the lockfile
	NoSteps         ObstacleKind = "no-steps"          // the move is possible, but no series of commands was found for it
)

// The obstacles that leave the commands unchecked.
const (
	UnseenLockfile     ObstacleKind = "unseen-lockfile"     // what depends on the package is not known
	UnseenRequirements ObstacleKind = "unseen-requirements" // what its dependents, Others, allow is not known
	GuessedFamily      ObstacleKind = "guessed-family"      // it only seems to move in step with Others
)
