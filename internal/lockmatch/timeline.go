package lockmatch

import (
	"slices"
	"sort"
	"time"

	"github.com/bits-and-blooms/bitset"

	"depgraph/internal/crate"
	"depgraph/internal/run"
)

// Timeline is what one project's CI jobs have printed over time.
//
// A log with a warm cache prints almost nothing, so it fits the lockfile of any night. The other runs of
// its job say more: it still has what they printed before it, and may lack what they first print after it.
type Timeline struct {
	jobs map[job]*jobTimeline
}

// job tells apart the series of runs that have a cache of their own.
type job struct{ workflow, name, branch string }

func jobOf(r *run.Run) job { return job{workflow: r.Workflow, name: r.Job, branch: r.Branch} }

type jobTimeline struct {
	versions map[crate.Package][]sighting // under each key of keysOf: the changes, in order of time
	arrivals []sighting                   // of packages that the job had not printed before, in order of time
	printed  map[crate.Package]bool
}

// sighting is the packages that the run of some time printed.
type sighting struct {
	at       time.Time
	packages []crate.Package
}

// keysOf returns the two things that a package can take the place of: any version
// of its crate, and the version on its release line, of which Cargo allows only one.
func keysOf(p crate.Package) [2]crate.Package {
	return [2]crate.Package{{Name: p.Name}, {Name: p.Name, Version: crate.ReleaseLine(p.Version)}}
}

// NewTimeline returns a timeline with no runs.
func NewTimeline() *Timeline { return &Timeline{jobs: map[job]*jobTimeline{}} }

// Add takes in a run. Runs must come in order of time.
func (t *Timeline) Add(r *run.Run) {
	j := t.jobs[jobOf(r)]
	if j == nil {
		j = &jobTimeline{versions: map[crate.Package][]sighting{}, printed: map[crate.Package]bool{}}
		t.jobs[jobOf(r)] = j
	}
	var arrived []crate.Package
	for _, p := range shown(r) {
		for _, key := range keysOf(p) {
			changes := j.versions[key]
			if len(changes) == 0 || changes[len(changes)-1].packages[0] != p {
				j.versions[key] = append(changes, sighting{at: r.StartedAt, packages: []crate.Package{p}})
			}
		}
		if !j.printed[p] {
			j.printed[p] = true
			arrived = append(arrived, p)
		}
	}
	if len(arrived) > 0 {
		j.arrivals = append(j.arrivals, sighting{at: r.StartedAt, packages: arrived})
	}
}

// latest returns the packages of the last sighting up to a time, or nil.
func latest(sightings []sighting, at time.Time) []crate.Package {
	after := sort.Search(len(sightings), func(i int) bool { return sightings[i].at.After(at) })
	if after == 0 {
		return nil
	}
	return sightings[after-1].packages
}

// confirm returns those of a run's locked packages that the other runs of its job leave in no doubt.
// fitting is the lockfiles that gave them.
func (c *Candidates) confirm(r *run.Run, locked []*run.Dependency, fitting *bitset.BitSet, t *Timeline) []*run.Dependency {
	j := t.jobs[jobOf(r)]
	if j == nil {
		return locked
	}
	own := set(shown(r))
	allLack := func(p crate.Package) bool { return c.holding(p).IntersectionCardinality(fitting) == 0 }
	// A run that printed nothing still has what came last. Lockfiles that lack it are from before that.
	if len(own) == 0 && slices.ContainsFunc(latest(j.arrivals, r.StartedAt), allLack) {
		return nil
	}
	someLack := func(p crate.Package) bool { return !c.holding(p).IsSuperSet(fitting) }
	isInDoubt := func(p *run.Dependency) bool {
		if own[p.Package] {
			return false
		}
		for _, key := range keysOf(p.Package) {
			changes := j.versions[key]
			before := latest(changes, r.StartedAt)
			firstPrintedLater := len(changes) > 0 && before == nil
			if firstPrintedLater || slices.ContainsFunc(before, someLack) {
				return true
			}
		}
		return false
	}
	return slices.DeleteFunc(slices.Clone(locked), isInDoubt)
}
