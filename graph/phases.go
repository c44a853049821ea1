package graph

import "depgraph/internal/run"

// Phases is a set of the things that a run can do with a package.
type Phases uint8

// The phases, and the sets of them that mean something.
const (
	Downloaded Phases = 1 << run.PhaseDownloaded
	Compiled   Phases = 1 << run.PhaseCompiled
	Cached     Phases = 1 << run.PhaseCached
	Locked     Phases = 1 << run.PhaseLocked
	Inferred   Phases = 1 << run.PhaseInferred

	Seen   = Compiled | Cached // the log shows that it was built
	Built  = Seen | Inferred
	Needed = Built | Locked // all but merely downloaded
)

// Any reports whether the two sets share a phase.
func (p Phases) Any(of Phases) bool { return p&of != 0 }

// Names lists the phases in order.
func (p Phases) Names() []string {
	var names []string
	for phase := range run.PhaseCount {
		if p.Any(1 << phase) {
			names = append(names, phase.String())
		}
	}
	return names
}

// Use is the edge from a run to a package. A large graph has a hundred million, so both halves share one word.
type Use uint32

// NewUse returns the edge to a package.
func NewUse(id run.PackageID, phases Phases) Use { return Use(id)<<run.PhaseCount | Use(phases) }

// Package returns the package's id.
func (u Use) Package() run.PackageID { return run.PackageID(u >> run.PhaseCount) }

// Phases returns what the run did with it.
func (u Use) Phases() Phases { return Phases(u & (1<<run.PhaseCount - 1)) }
