package plant

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/zeebo/xxh3"

	"depgraph/internal/crate"
	"depgraph/internal/run"
	"depgraph/internal/synth"
)

// Experiment builds each subject on two toolchains, as Crater does, with so many faults of each kind planted.
func (e Ecosystem) Experiment(seed uint64, faultsOfEachKind int) *Corpus {
	const workers = 6
	random := rand.New(rand.NewPCG(seed, 2))
	c := &Corpus{Faults: e.plant(random, faultsOfEachKind), brokenBy: map[run.ID]*Fault{}}
	own := e.newBackground(random)
	var caches [workers][2]buildCache
	for _, i := range random.Perm(len(e)) {
		s, worker := e[i], random.IntN(workers)
		for side, toolchain := range []string{synth.Start, synth.End} {
			failure, fault := own.failureOf(s, random), (*Fault)(nil)
			for _, f := range c.Faults {
				if (!f.endOnly || toolchain == synth.End) && f.breaks(s) && s.comesFirst(f.failureIn(s), failure) {
					failure, fault = f.failureIn(s), f
				}
			}
			r := &run.Run{Setting: run.Setting{Experiment: "planted", Toolchain: toolchain, Mode: "build-and-test"}}
			r.Packages[run.PhaseCompiled] = run.Dependencies(caches[worker][side].compile(s, failure))
			c.add(s, r, failure, fault)
		}
	}
	return c
}

// stopsAt returns how many of its packages a subject begins to build before a failure ends the run.
func (s *Subject) stopsAt(failure run.Failure) int {
	if failure.Step == run.Build && len(failure.Implicated) > 0 {
		return slices.Index(s.built, failure.Implicated[0].Package) + 1
	}
	return len(s.built)
}

// comesFirst reports whether a run meets one failure before another, which may be none.
func (s *Subject) comesFirst(a, b run.Failure) bool {
	steps := []run.Step{run.Build, run.TestBuild, run.Test, ""}
	if a.Step != b.Step {
		return slices.Index(steps, a.Step) < slices.Index(steps, b.Step)
	}
	return s.stopsAt(a) < s.stopsAt(b)
}

// buildCache holds the fingerprints of what a machine has built.
type buildCache map[uint64]bool

// compile returns the packages that a run prints. As in Cargo, a package is built again
// when its features differ, or when anything below it is.
func (cache *buildCache) compile(s *Subject, failure run.Failure) []crate.Package {
	const unusualFeatures = 0.08
	if *cache == nil {
		*cache = buildCache{}
	}
	fingerprints := map[crate.Package]uint64{}
	var printed []crate.Package
	for _, p := range s.built[:s.stopsAt(failure)] {
		fingerprint := xxh3.HashString(p.String())
		if chance("features", s.Project, p.Name) < unusualFeatures {
			fingerprint ^= xxh3.HashString(s.Project)
		}
		for _, needed := range s.Needs[p] {
			fingerprint = fingerprint*31 + fingerprints[needed]
		}
		fingerprints[p] = fingerprint
		fails := failure.Step == run.Build && len(failure.Implicated) > 0 && failure.Implicated[0].Package == p
		if fails || !(*cache)[fingerprint] {
			printed = append(printed, p)
		}
		(*cache)[fingerprint] = !fails
	}
	return printed
}

// background makes the failures that no dependency causes, though they go with age, size and the crates in use.
type background struct {
	salt    string
	servers []string // crates whose users' tests often want a server that is not there
	misused []string // crates that panic when they are misused
}

func (e Ecosystem) newBackground(random *rand.Rand) background {
	b := background{salt: strconv.FormatUint(random.Uint64(), 36)}
	for range 4 {
		s := pick(random, e)
		b.servers = append(b.servers, pick(random, s.Needs[s.Package]).Name)
		b.misused = append(b.misused, pick(random, s.Needs[s.Package]).Name)
	}
	return b
}

// failureOf returns a subject's own failure, or none.
func (b background) failureOf(s *Subject, random *rand.Rand) run.Failure {
	ofProject := func(what string) float64 { return chance(b.salt, what, s.Project) }
	ofRevision := func(what string) float64 { return chance(b.salt, what, s.String()) }
	usesOneOf := func(names []string) (crate.Package, bool) {
		direct := slices.DeleteFunc(slices.Clone(s.Needs[s.Package]), func(p crate.Package) bool {
			return !slices.Contains(names, p.Name)
		})
		return among(s.built, direct)
	}
	_, wantsServer := usesOneOf(b.servers)
	library, mayMisuse := usesOneOf(b.misused)
	size := min(float64(len(s.built))/300, 1)
	switch {
	case ofRevision("rot") < 0.25*s.age:
		return inSubject(run.Build, run.CompileError, "error[E0658]: use of an unstable feature")
	case ofProject("typo") < 0.05+0.1*size && ofRevision("typo") < 0.7:
		if at := slices.IndexFunc(s.built, func(p crate.Package) bool { return hasMacros(p) && s.canName(p) }); at >= 0 &&
			ofProject("typo in a macro") < 0.4 {
			return inMacro(s, s.built[at])
		}
		signature := fmt.Sprintf("error[E04%02d]: cannot find type `%s` in this scope", 10+int(4*ofProject("code")), s.Project)
		return inSubject(run.Build, run.CompileError, signature)
	case ofRevision("link") < 0.01:
		return inSubject(run.TestBuild, run.Linker, "linker: undefined symbol: open_"+s.Project)
	case wantsServer && ofProject("server") < 0.25:
		return inSubject(run.Test, run.TestFailure, "test: the pool timed out")
	case mayMisuse && ofProject("misuse") < 0.06:
		return inPackage(library, run.Test, run.TestFailure, "test: called twice")
	case ofProject("test") < 0.06+0.1*size && ofRevision("test") < 0.6, ofRevision("stale") < 0.03:
		return failingTest(s, "own")
	case ofProject("flaky") < 0.05 && random.Float64() < 0.2:
		return failingTest(s, "flaky")
	}
	return run.Failure{}
}
