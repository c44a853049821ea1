package graph

import (
	"cmp"

	"depgraph/internal/crate"
	"depgraph/internal/run"
)

// Paths is how a run's subject depends on a crate.
type Paths struct {
	Paths     [][]string          `json:"paths"`     // of name@version from the subject on, shortest first
	Sources   [][]string          `json:"sources"`   // of each step: lockfile, metadata, index, or empty for no edge
	Phases    map[string][]string `json:"phases"`    // of the packages on the paths, in this run
	Truncated bool                `json:"truncated"` // there are more paths than the limit
}

// Describe returns up to so many paths from the subject of a run to some nodes of its closure.
func (c *Closure) Describe(r *run.Run, targets []int32, limit int) *Paths {
	phases := phasesOf(r)
	paths, more := c.Paths(targets, limit)
	result := &Paths{Paths: [][]string{}, Sources: [][]string{}, Phases: map[string][]string{}, Truncated: more}
	for _, path := range paths {
		var names, sources []string
		for i, p := range c.Along(path) {
			names = append(names, cmp.Or(p.String(), r.Source()))
			if i > 0 {
				sources = append(sources, string(c.Source(path[i-1], path[i])))
				result.Phases[p.String()] = append([]string{}, phases[p].Names()...)
			}
		}
		result.Paths = append(result.Paths, names)
		result.Sources = append(result.Sources, sources)
	}
	return result
}

func phasesOf(r *run.Run) map[crate.Package]Phases {
	phases := map[crate.Package]Phases{}
	for phase, deps := range r.Packages {
		for _, dep := range deps {
			phases[dep.Package] |= 1 << phase
		}
	}
	return phases
}
