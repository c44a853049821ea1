package plant

import (
	"strconv"

	"depgraph/graph"
	"depgraph/internal/crate"
	"depgraph/internal/run"
)

// Corpus is some runs, with the truth about them.
type Corpus struct {
	Runs   []*run.Run
	Faults []*Fault

	subjects []*Subject // beside Runs
	brokenBy map[run.ID]*Fault
}

// add adds a run of a subject. It passes unless it has a failure.
func (c *Corpus) add(s *Subject, r *run.Run, failure run.Failure, fault *Fault) {
	r.ID = run.NewID(strconv.Itoa(len(c.Runs)))
	r.Subject = s.Package
	r.Log.Size = 1
	r.Outcome, r.Progress = run.Pass, run.TestsPassed
	if failure.Step != "" {
		r.Outcome = failure.Step.Outcome()
		r.Progress = map[run.Step]run.Progress{run.TestBuild: run.Compiled, run.Test: run.TestsStarted}[failure.Step]
		r.Failure = failure
	}
	c.Runs = append(c.Runs, r)
	c.subjects = append(c.subjects, s)
	if fault != nil {
		c.brokenBy[r.ID] = fault
	}
}

// Graph returns the runs as ingesting them would: from their logs alone, or with each one's lockfile.
func (c *Corpus) Graph(withLockfiles bool) *graph.Graph {
	builder := graph.NewBuilder(nil, len(c.Runs))
	lockfiles := map[*Subject]run.LockfileID{}
	for i, logged := range c.Runs {
		r, s := *logged, c.subjects[i]
		if withLockfiles && lockfiles[s] == 0 {
			lockfiles[s] = run.LockfileID(len(lockfiles) + 1)
			for _, from := range append([]crate.Package{s.Package}, s.Locked...) {
				for _, to := range s.Needs[from] {
					builder.AddEdge(builder.ID(from), builder.ID(to), crate.FromLockfile)
				}
			}
		}
		if withLockfiles {
			r.Packages[run.PhaseLocked] = run.Dependencies(s.Locked)
			r.Lockfile, r.FittingLockfiles = lockfiles[s], 1
		}
		builder.Add(&r)
	}
	return builder.Graph()
}
