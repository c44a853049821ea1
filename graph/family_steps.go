package graph

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"depgraph/internal/crate"
	"depgraph/internal/run"
)

const (
	// linesInStep is how many release lines in a row two crates must share. Many share one or two by chance.
	linesInStep = 3
	// agreeingShare is the share of the runs with both in which they must agree. A stray old copy must not part them.
	agreeingShare = 0.9
	// meetingShare is the share of a line's runs that must show the other crate. The cache hides it in many logs.
	meetingShare = 0.25
	// runsPerCrate is about how many runs are compared for a crate, shared among its versions.
	runsPerCrate = 32
)

// crateID is a crate's place in a stepFinder.
type crateID int32

// stepFinder compares the versions that runs have side by side. It holds numbers in place of names, since it reads
// every package of some runs of every crate.
type stepFinder struct {
	*Graph
	crates   []crateLines
	packages []packageNumbers // by id
	samples  [][]RunIndex     // by package
	meetings []meeting        // by crate, for the line that is being compared
	met      []crateID        // those of them that are not blank
	leftBy   []crateID        // by crate: the last one whose streak with it has ended
}

type crateLines struct {
	name  string
	stem  int32             // a number for the first word of its name
	use   int               // the sampled runs of all its versions
	lines [][]run.PackageID // its versions, the newest line first
}

type packageNumbers struct {
	crate         crateID
	line, version int32
	stem          int32 // of its crate
	hasLines      bool  // its crate has enough release lines to be followed on them
}

// meeting counts the sampled runs of a release line that have another crate.
type meeting struct {
	runs, sameLine, sameVersion counter
}

// counter counts runs, each once however many versions of a crate it has.
type counter struct{ count, last int32 }

func (c *counter) add(ordinal int32) {
	if c.last != ordinal {
		c.count++
		c.last = ordinal
	}
}

// numbering gives each text a number, from 1.
type numbering map[string]int32

func (n numbering) of(text string) int32 {
	if n[text] == 0 {
		n[text] = int32(len(n) + 1)
	}
	return n[text]
}

func newStepFinder(g *Graph) *stepFinder {
	// The first crate is blank, for the packages that are in no run or have no version.
	f := &stepFinder{Graph: g, crates: []crateLines{{}}, packages: make([]packageNumbers, len(g.Packages))}
	f.samples = g.sampleRuns()
	var ids []run.PackageID
	keys := make([]string, len(g.Packages))
	for id, p := range g.Packages {
		if p.Version != "" && len(f.samples[id]) > 0 {
			ids = append(ids, run.PackageID(id))
			keys[id] = p.Name + " " + crate.SortKey(p.Version)
		}
	}
	slices.SortFunc(ids, func(a, b run.PackageID) int { return strings.Compare(keys[b], keys[a]) })

	numbers := numbering{}
	var last Line
	for _, id := range ids {
		p := g.Packages[id]
		line := lineOf(p)
		if line.Name != last.Name {
			stem, _, _ := strings.Cut(strings.ReplaceAll(p.Name, "_", "-"), "-")
			f.crates = append(f.crates, crateLines{name: p.Name, stem: numbers.of(stem)})
		}
		c := &f.crates[len(f.crates)-1]
		c.use += len(f.samples[id])
		if line != last {
			c.lines = append(c.lines, nil)
		}
		c.lines[len(c.lines)-1] = append(c.lines[len(c.lines)-1], id)
		f.packages[id] = packageNumbers{
			crate: crateID(len(f.crates) - 1), line: numbers.of(line.Line), version: numbers.of(p.Plain().Version),
		}
		last = line
	}
	for _, id := range ids {
		c := f.crates[f.packages[id].crate]
		f.packages[id].stem = c.stem
		f.packages[id].hasLines = len(c.lines) >= linesInStep
	}
	f.meetings = make([]meeting, len(f.crates))
	f.leftBy = make([]crateID, len(f.crates))
	return f
}

// sampleRuns returns a few runs of each package: those with a whole lockfile first, and then those with the
// lowest ids. Ids are hashes, so the sample is random, and the same in whatever order the runs were ingested.
func (g *Graph) sampleRuns() [][]RunIndex {
	const withoutLockfile = 1 << 62
	rank := func(r RunIndex) int64 {
		if g.HasWholeLockfile(r) {
			return int64(g.RunID(r))
		}
		return int64(g.RunID(r)) + withoutLockfile
	}
	type rankedRun struct {
		rank int64
		run  RunIndex
	}
	order := make([]rankedRun, 0, g.RunCount())
	for r := range g.Runs() {
		order = append(order, rankedRun{rank: rank(r), run: r})
	}
	slices.SortFunc(order, func(a, b rankedRun) int { return cmp.Compare(a.rank, b.rank) })

	samples := make([][]RunIndex, len(g.Packages))
	isFull := make([]bool, len(g.Packages)) // unlike the samples, it fits the processor's cache
	for _, r := range order {
		for _, use := range g.Uses(r.run) {
			if id := use.Package(); !isFull[id] {
				samples[id] = append(samples[id], r.run)
				isFull[id] = len(samples[id]) == runsPerCrate
			}
		}
	}
	return samples
}

func (f *stepFinder) namedAlike(a, b crateID) bool { return f.crates[a].stem == f.crates[b].stem }

// streak is the newest release lines of a crate on which another agrees with it.
type streak struct {
	lines             []string
	runs, sameVersion int32
	patched           bool // the crate has a version on them that does not end in .0
}

func (s streak) hasSameVersion() bool {
	return s.runs > 0 && float64(s.sameVersion) >= agreeingShare*float64(s.runs)
}

// followedBy returns the crates that a crate follows.
func (f *stepFinder) followedBy(id crateID) map[crateID]streak {
	streaks := map[crateID]streak{}
	for _, versions := range f.crates[id].lines {
		newest := f.Packages[versions[0]].Plain().Version
		line := crate.ReleaseLine(newest)
		sampled := f.meet(id, versions)
		for _, other := range f.met {
			m := f.meetings[other]
			f.meetings[other] = meeting{}
			if f.leftBy[other] == id || float64(m.runs.count) < meetingShare*float64(sampled) {
				continue
			}
			if float64(m.sameLine.count) < agreeingShare*float64(m.runs.count) {
				f.leftBy[other] = id
				continue
			}
			s := streaks[other]
			s.lines = append(s.lines, line)
			s.patched = s.patched || !strings.HasSuffix(newest, ".0")
			s.runs += m.runs.count
			s.sameVersion += m.sameVersion.count
			streaks[other] = s
		}
	}
	maps.DeleteFunc(streaks, func(other crateID, s streak) bool {
		follows := len(s.lines) >= linesInStep || s.hasSameVersion() && f.namedAlike(id, other)
		return !follows
	})
	return streaks
}

// meet fills in the meetings of one release line of a crate. It returns how many runs it sampled.
func (f *stepFinder) meet(id crateID, versions []run.PackageID) (sampled int32) {
	const fewestPerVersion = 2
	f.met = f.met[:0]
	perVersion := max(runsPerCrate/len(versions)/len(f.crates[id].lines), fewestPerVersion)
	for _, version := range versions {
		own := f.packages[version]
		for _, r := range f.samples[version][:min(len(f.samples[version]), perVersion)] {
			sampled++
			for _, use := range f.Uses(r) {
				other := &f.packages[use.Package()]
				mayFollow := own.stem == other.stem || own.hasLines && other.hasLines
				if other.crate == id || !mayFollow {
					continue
				}
				m := &f.meetings[other.crate]
				if m.runs.count == 0 {
					f.met = append(f.met, other.crate)
				}
				m.runs.add(sampled)
				if other.line == own.line {
					m.sameLine.add(sampled)
				}
				if other.version == own.version {
					m.sameVersion.add(sampled)
				}
			}
		}
	}
	return sampled
}
