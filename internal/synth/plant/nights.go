package plant

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"depgraph/internal/crate"
	"depgraph/internal/run"
)

// The chances of what may happen in a night.
const (
	releaseChance   = 0.015 // that a release line gets a release
	badChance       = 0.04  // that a release has a fault
	fixChance       = 0.3   // that a fault is mended, in a dependency or in a project
	commitChance    = 0.3   // that a project gets a commit
	badCommitChance = 0.05  // that the commit breaks a test
	flakeChance     = 0.1   // that a flaky test fails; one project in four has one
)

// calendar is the state of the registry on one night.
type calendar struct {
	random *rand.Rand
	lines  []crate.Package
	latest map[crate.Package]crate.Package // by line
	faults map[crate.Package]*Fault        // by line, while its latest release has one
}

// nightly is one project's CI, which takes the latest releases each night and saves its cache when it passes.
type nightly struct {
	*Subject
	commit    int
	badCommit int // the one that broke a test; 0 when none has
	cached    map[crate.Package]bool
}

// Nights runs the CI of some projects for some nights, while their dependencies get releases and some are bad.
func (e Ecosystem) Nights(seed uint64, projects, nights int) *Corpus {
	random := rand.New(rand.NewPCG(seed, 3))
	registry := &calendar{random: random, latest: map[crate.Package]crate.Package{}, faults: map[crate.Package]*Fault{}}
	var all []*nightly
	for _, i := range random.Perm(len(e)) {
		isTaken := func(other *nightly) bool { return other.Project == e[i].Project }
		if len(all) < projects && !slices.ContainsFunc(all, isTaken) {
			all = append(all, &nightly{Subject: e[i]})
			registry.add(e[i].built)
		}
	}
	c := &Corpus{brokenBy: map[run.ID]*Fault{}}
	for night := range nights {
		if night > 0 {
			c.Faults = append(c.Faults, registry.release(night)...)
		}
		for _, project := range all {
			project.run(c, registry, time.Date(2026, time.March, 1+night, 2, 0, 0, 0, time.UTC))
		}
	}
	return c
}

func (c *calendar) add(packages []crate.Package) {
	for _, p := range packages {
		if _, known := c.latest[lineOf(p)]; !known {
			c.lines = append(c.lines, lineOf(p))
			c.latest[lineOf(p)] = p
		}
	}
}

// release publishes a night's releases, and returns the faults among them.
func (c *calendar) release(night int) []*Fault {
	var faults []*Fault
	for _, line := range c.lines {
		chanceOfRelease := releaseChance
		if c.faults[line] != nil {
			chanceOfRelease = fixChance
		}
		if c.random.Float64() >= chanceOfRelease {
			continue
		}
		var major, minor, patch int
		_, _ = fmt.Sscanf(c.latest[line].Version, "%d.%d.%d", &major, &minor, &patch) // a version begins so
		c.latest[line] = crate.Package{Name: line.Name, Version: fmt.Sprintf("%d.%d.%d", major, minor, 1000+night)}
		delete(c.faults, line)
		if c.random.Float64() < badChance {
			kind := pick(c.random, []Kind{Build, Link, Test})
			id := "fault" + line.Name + strconv.Itoa(night)
			c.faults[line] = &Fault{Kind: kind, Versions: []crate.Package{c.latest[line]}, id: id, penetrance: 0.7}
			faults = append(faults, c.faults[line])
		}
	}
	return faults
}

// tonight returns a subject with the latest release of each package that it builds.
func (c *calendar) tonight(s *Subject) *Subject {
	moved := &Subject{Package: s.Package, Project: s.Project, Needs: map[crate.Package][]crate.Package{}}
	latest := func(p crate.Package) crate.Package { return cmp.Or(c.latest[lineOf(p)], p) }
	for _, p := range s.built {
		moved.built = append(moved.built, latest(p))
		for _, needed := range s.Needs[p] {
			moved.Needs[latest(p)] = append(moved.Needs[latest(p)], latest(needed))
		}
	}
	return moved
}

func (n *nightly) run(c *Corpus, registry *calendar, when time.Time) {
	s := registry.tonight(n.Subject)
	failure, test := n.ownFailure(registry.random)
	var fault *Fault
	for _, p := range s.built {
		if f := registry.faults[lineOf(p)]; f != nil && f.breaks(s) && s.comesFirst(f.failureIn(s), failure) {
			failure, fault, test = f.failureIn(s), f, f.id
		}
	}
	r := &run.Run{Provenance: run.Provenance{
		StartedAt: when, Job: "test", Repository: "planted/" + n.Project, Commit: strconv.Itoa(n.commit), Rustc: "1.90.0",
		Cache: run.CacheHit,
	}}
	if n.cached == nil {
		r.Cache = run.CacheMiss
	}
	if failure.Step == run.Test {
		r.FailedTests = []string{test}
	}
	n.compile(s, r, failure)
	c.add(s, r, failure, fault)
}

// ownFailure makes the night's commit, if there is one, and returns the failure that is the project's own with its test.
func (n *nightly) ownFailure(random *rand.Rand) (run.Failure, string) {
	switch {
	case n.badCommit != 0 && random.Float64() < fixChance:
		n.commit++
		n.badCommit = 0
	case n.cached != nil && n.badCommit == 0 && random.Float64() < commitChance:
		n.commit++
		if random.Float64() < badCommitChance {
			n.badCommit = n.commit
		}
	}
	switch {
	case n.badCommit != 0:
		return failingTest(n.Subject, "own"), "own" + strconv.Itoa(n.badCommit)
	case chance("flaky", n.Project) < 0.25 && random.Float64() < flakeChance:
		return failingTest(n.Subject, "flaky"), "flaky"
	}
	return run.Failure{}, ""
}

// compile gives a run what it prints: the packages that its cache lacks, and all that depends on those.
func (n *nightly) compile(s *Subject, r *run.Run, failure run.Failure) {
	var downloaded, compiled []crate.Package
	for i, p := range s.built {
		if !n.cached[p] {
			downloaded = append(downloaded, p)
		}
		_, isStale := among(s.Needs[p], compiled)
		if (isStale || !n.cached[p]) && i < s.stopsAt(failure) {
			compiled = append(compiled, p)
		}
	}
	r.Packages[run.PhaseDownloaded] = run.Dependencies(downloaded)
	r.Packages[run.PhaseCompiled] = run.Dependencies(compiled)
	if failure.Step == "" {
		n.cached = map[crate.Package]bool{}
		for _, p := range s.built {
			n.cached[p] = true
		}
	}
}
