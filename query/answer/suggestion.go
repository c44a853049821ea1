package answer

// Suggestion is a command to try in the project's folder.
type Suggestion struct {
	Aim     Aim    `json:"aim"`             // what it is for
	Crate   string `json:"crate,omitempty"` // that the aim is about, where it names one
	Purpose string `json:"purpose"`         // the aim in words, such as "To see what requires it"
	Command string `json:"command"`         // quoted for a POSIX shell
}

// Aim is what a suggested command is for.
type Aim string

// The aims of commands that mend the machine.
const (
	TryNewerRust     Aim = "try-newer-rust"
	SaveMemory       Aim = "save-memory"
	FreeSpace        Aim = "free-space"
	StartAfresh      Aim = "start-afresh"
	RuleOutCache     Aim = "rule-out-cache"
	ListTargets      Aim = "list-targets"
	ListToolchains   Aim = "list-toolchains"
	FetchWhileOnline Aim = "fetch-while-online"
	RetryDownloads   Aim = "retry-downloads"
)

// The aims of commands that take other versions.
const (
	TakeWorkingVersion  Aim = "take-working-version"
	RepinWorkingVersion Aim = "repin-working-version" // with Bazel
	TryLaterRelease     Aim = "try-later-release"
	RepinLaterRelease   Aim = "repin-later-release" // with Bazel
	UndoUpdate          Aim = "undo-update"         // of Crate
	FitThisRust         Aim = "fit-this-rust"
	ResolveAgain        Aim = "resolve-again"
	InstallLocked       Aim = "install-locked"
)

// The aims of commands that show more, and change nothing.
const (
	SeeDependents   Aim = "see-dependents"    // of the package that failed
	SeeDependentsOf Aim = "see-dependents-of" // of Crate
	SeeDuplicates   Aim = "see-duplicates"
	ReadAboutError  Aim = "read-about-error"
	RunDoctests     Aim = "run-doctests"
	RunTestAlone    Aim = "run-test-alone"
)

// Obstacle is what keeps `cargo update` from mending a project for good.
type Obstacle string

// The obstacles.
const (
	ChangedSource Obstacle = "changed-source" // the package moved between git and a registry, so no command takes it back
	NeedsRev      Obstacle = "needs-rev"      // CI resolves afresh, so a git dependency must be pinned in Cargo.toml
)
