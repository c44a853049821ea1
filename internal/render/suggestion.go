package render

import (
	"cmp"
	"strings"

	"depgraph/internal/plural"
	"depgraph/query/answer"
)

// aimWords says what each command is for. CRATE stands for the suggestion's crate, and RUST for the Rust that it gets.
var aimWords = map[answer.Aim]string{
	answer.InstallRust:      "To install Rust",
	answer.InstallOnDebian:  "To install what is missing, on Debian or Ubuntu",
	answer.InstallOnMac:     "To install what is missing",
	answer.InstallInImage:   "To install what is missing in an image of Debian or Ubuntu, add a RUN line before the build with",
	answer.TryNewerRust:     "To try RUST, after raising any version in a CI job or rust-toolchain.toml",
	answer.TryNewerImage:    "To try an image with RUST, after raising any version in the Dockerfile's FROM line",
	answer.TryNewerNixpkgs:  "To try a nixpkgs with RUST",
	answer.UseNightly:       "To build with a nightly toolchain",
	answer.SaveMemory:       "To build in less memory",
	answer.FreeSpace:        "To free the build's space",
	answer.StartAfresh:      "To start afresh",
	answer.RuleOutCache:     "To rule out a damaged cache",
	answer.AddTarget:        "To add the target",
	answer.ListTargets:      "To list the targets that rustup can add",
	answer.FindSubcommand:   "To find the package that has this subcommand, for `cargo install`",
	answer.ListToolchains:   "To see which toolchains are installed",
	answer.FetchWhileOnline: "To download it all while online",
	answer.RetryDownloads:   "To try the downloads again",
	answer.MatchTool:        "To install the tool at the build's version of CRATE",

	answer.TakeWorkingVersion:   "To take a version that is known to work",
	answer.TakeReleaseThatCopes: "To take a release of CRATE that has changed its requirement on what broke it",
	answer.TryLaterRelease:      "To try a later release of CRATE",
	answer.UndoUpdate:           "To undo this log's update of CRATE",
	answer.UndoChange:           "To undo the lockfile's recent update of CRATE",
	answer.FitThisRust:          "To take releases of CRATE that fit this Rust",
	answer.ResolveForThisRust:   "To have cargo choose releases of CRATE that fit this Rust",
	answer.ResolveAgain:         "To resolve again without the lockfile's choices",
	answer.LowerLockfile:        "To put the lockfile in the format of Cargo before 1.78",
	answer.RaiseRequirement:     "To ask for a later release of CRATE than Cargo.toml allows",
	answer.AskForExisting:       "To ask for a release of CRATE that can be had",
	answer.UseOneVersion:        "To use one version of CRATE throughout",
	answer.TurnOnFeature:        "To turn on the feature of CRATE that the error names",
	answer.MatchLibrary:         "To take CRATE to the version of the installed tool",

	answer.InstallLocked:       "To build it with the versions in its own lockfile",
	answer.InstallUnlocked:     "To build it with the newest versions, in place of its own lockfile's",
	answer.InstallOlder:        "To install the last release of CRATE that supports this Rust",
	answer.TakeWheel:           "To take a release of CRATE that is already built",
	answer.RepinWorkingVersion: "To take a version that is known to work, by repinning",
	answer.RepinLaterRelease:   "To try a later release, by repinning",

	answer.FindRelease:     "To find a release of CRATE that works, by rebuilding",
	answer.FindUpdate:      "To find out by rebuilding whether a new version broke it",
	answer.FindUpdateSince: "To find out whether a new version broke it, add --good and the date or log of the last green run to",

	answer.SeeDependents:     "To see what requires it",
	answer.SeeDependentsOf:   "To see what requires CRATE",
	answer.SeeDuplicates:     "To see what requires each version",
	answer.SeeCaller:         "To see what called CRATE, which may only have refused its input",
	answer.FindSystemPackage: "To find the package that has the missing file, on Debian or Ubuntu",
	answer.ReadAboutError:    "To read about the error",
	answer.RunDoctests:       "To run the doctests alone",
	answer.RunTestAlone:      "To run the test alone",
}

// purposeOf says what a command is for.
func purposeOf(s answer.Suggestion) string {
	rust := "a newer Rust"
	if s.Rust != "" {
		rust = "Rust " + s.Rust + " or later"
	}
	if s.Crate != "" {
		rust += " for " + s.Crate
	}
	return strings.NewReplacer("CRATE", s.Crate, "RUST", rust).Replace(aimWords[s.Aim])
}

// obstacleWords has the sentences for each kind of obstacle. Its fields go where the braces are.
var obstacleWords = map[answer.ObstacleKind]string{
	answer.ChangedSource: "{crate} moved between git and a registry, so only a change to Cargo.toml takes it back.",
	answer.NotInRegistry: "{crate} does not come from a registry here, so no version can be asked for. " +
		"Choose another commit or folder for it.",
	answer.NeedsRev: `Where CI resolves afresh, pin {crate} in Cargo.toml: rev = "{version}", in place of any branch or tag.`,
	answer.OtherLine: "{crate} {version} is not compatible with the present version, so `cargo update` cannot go there. " +
		"Change the requirement in Cargo.toml, on {crate} or on the dependency that brings it in.",
	answer.UnseenManifest: "The requirement on {crate} must change. Add --dev or --build if Cargo.toml has it in such a table.",
	answer.OwnRequirement: "The Cargo.toml of {others} does not allow {crate} {version}; change its requirement first.",
	answer.Vendored: "The packages are vendored, and there `cargo update` exits 0 and changes nothing. " +
		"Take the replacement out of .cargo/config.toml first, and run `cargo vendor` after.",

	answer.YankedRelease:   "{crate} {version} has been yanked.",
	answer.HeldByDependent: "{others} does not allow {crate} {version}, and no release of it that the project can use does.",
	answer.NeedsConflict:   "What {crate} {version} requires conflicts with the rest of the lockfile.",
	answer.NoSteps:         "No series of `cargo update` commands was found that takes {crate} to {version}.",

	answer.UnseenLockfile: "Without the lockfile it cannot be told whether what depends on {crate} allows {version}.",
	answer.UnseenRequirements: "The lockfile cannot show whether {crate} {version} is allowed by {others}. " +
		"If cargo refuses, it names the package that must move first.",
	answer.GuessedFamily: "{crate} seems to move in step with {others}, but the lockfile cannot show that this move is " +
		"possible. See afterwards that {crate} is at {version}.",
}

// doubtOf puts an obstacle into words. It is nil without one.
func doubtOf(o answer.Obstacle) *string {
	const mostNamed = 3
	others := cmp.Or(plural.Series(o.Others, mostNamed), "the project")
	fields := strings.NewReplacer("{crate}", o.Crate, "{version}", o.Version, "{others}", others)
	return answer.Nullable(fields.Replace(obstacleWords[o.Kind]))
}
