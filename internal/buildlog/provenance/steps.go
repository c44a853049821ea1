package provenance

import (
	"bytes"
	"strings"
)

// cargoSteps finds the steps of GitHub Actions that say what a job does: those that run cargo, up to the first
// that builds. Any run that builds at all gets that far, so a run that fails has the same ones as a run that passes.
type cargoSteps struct {
	titles     []string
	current    string // the title of the step that is running
	installing bool   // that step builds a tool, which a cache may spare it
	built      bool
}

func (c *cargoSteps) read(text []byte) {
	const stepOpening = "##[group]Run "
	switch {
	case c.built:
	case hasPrefix(text, stepOpening):
		if strings.HasPrefix(c.current, "cargo ") && !c.installing {
			c.titles = append(c.titles, c.current)
		}
		c.current = string(text[len(stepOpening):])
		c.installing = strings.Contains(c.current, "install")
	case !bytes.Contains(text, []byte(" v")):
	case hasPrefix(text, "Installing "):
		c.installing = true
	case hasAnyPrefix(text, "Compiling ", "Checking ", "Documenting ", "Fresh ") && !hasPrefix(text, "Checking out "):
		c.built = c.current != "" && !c.installing
	}
}

// command returns the steps' titles, or nothing for a job that stopped before it built.
func (c *cargoSteps) command() string {
	if !c.built {
		return ""
	}
	return strings.Join(append(c.titles, c.current), "; ")
}
