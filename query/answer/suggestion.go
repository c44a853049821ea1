package answer

// Suggestion is a command to try in the project's folder.
type Suggestion struct {
	Purpose string `json:"purpose"` // such as "To see what requires it"
	Command string `json:"command"` // quoted for a POSIX shell
}

// Obstacle is what keeps `cargo update` from mending a project for good.
type Obstacle string

// The obstacles.
const (
	ChangedSource Obstacle = "changed-source" // the package moved between git and a registry, so no command takes it back
	NeedsRev      Obstacle = "needs-rev"      // CI resolves afresh, so a git dependency must be pinned in Cargo.toml
)
