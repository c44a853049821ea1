package render

import (
	"fmt"
	"strings"

	"depgraph/query/answer"
)

var aimWords = map[answer.Aim]string{
	answer.TryNewerRust:        "To try a newer Rust",
	answer.SaveMemory:          "To build in less memory",
	answer.FreeSpace:           "To free the build's space",
	answer.StartAfresh:         "To start afresh",
	answer.RuleOutCache:        "To rule out a damaged cache",
	answer.ListTargets:         "To list the targets that rustup can add",
	answer.ListToolchains:      "To see which toolchains are installed",
	answer.FetchWhileOnline:    "To download it all while online",
	answer.RetryDownloads:      "To try the downloads again",
	answer.TakeWorkingVersion:  "To take a version that is known to work",
	answer.RepinWorkingVersion: "To take a version that is known to work, by repinning",
	answer.TryLaterRelease:     "To try a later release",
	answer.RepinLaterRelease:   "To try a later release, by repinning",
	answer.UndoUpdate:          "To undo this log's update of",
	answer.FitThisRust:         "To take versions that fit this Rust (Cargo 1.84 and later)",
	answer.ResolveAgain:        "To resolve again without the lockfile's choices",
	answer.InstallLocked:       "To build it with the versions in its own lockfile",
	answer.SeeDependents:       "To see what requires it",
	answer.SeeDependentsOf:     "To see what requires",
	answer.SeeDuplicates:       "To see what requires each version",
	answer.ReadAboutError:      "To read about the error",
	answer.RunDoctests:         "To run the doctests alone",
	answer.RunTestAlone:        "To run the test alone",
}

// purposeOf says what a command is for.
func purposeOf(s answer.Suggestion) string { return strings.TrimSpace(aimWords[s.Aim] + " " + s.Crate) }

// obstacleWords says what to do in Cargo.toml where `cargo update` is not enough. It is nil without an obstacle.
func obstacleWords(obstacle answer.Obstacle, name, target string) *string {
	switch obstacle {
	case answer.ChangedSource:
		return new(name + " moved between git and a registry, so only a change to Cargo.toml takes it back.")
	case answer.NeedsRev:
		const advice = `Where CI resolves afresh, pin %s in Cargo.toml: rev = "%s", in place of any branch or tag.`
		return new(fmt.Sprintf(advice, name, target))
	}
	return nil
}
