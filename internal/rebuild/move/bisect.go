package move

import "depgraph/internal/run"

// Rebuild is a question that `depgraph bisect` would settle.
type Rebuild struct {
	Run     run.ID   // a run whose subject is in the registry; 0 for a project's own folder
	Good    string   // a lockfile or a revision, if one is known to work
	Crates  []string // the suspects, each NAME, or NAME@VERSION with a release that is thought to work
	Command []string // nil for the usual one
}

// BisectCommand spells the command for a rebuild.
func BisectCommand(r Rebuild) string {
	words := []string{"depgraph", "bisect"}
	if r.Run != 0 {
		words = append(words, "--run", r.Run.String())
	}
	if r.Good != "" {
		words = append(words, "--good", r.Good)
	}
	for _, name := range r.Crates {
		words = append(words, "--crate", name)
	}
	if len(r.Command) > 0 {
		words = append(append(words, "--"), r.Command...)
	}
	return ShellLine(words)
}
