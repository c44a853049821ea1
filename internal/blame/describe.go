package blame

import (
	"cmp"
	"fmt"
	"slices"

	"depgraph/internal/crate"
	"depgraph/internal/run"
	"depgraph/query/answer"
)

// described fills in a finding's answer from its runs and packages, and returns it.
func (c *corpus) described(f *finding) *finding {
	slices.SortFunc(f.packages, c.comparePackages)
	f.Crate = c.crates[f.crate].name
	if len(f.packages) > 0 { // a crate may have changed between "-" and "_"
		f.Crate = c.Packages[f.packages[0]].Name
	}
	f.Versions = c.versionNames(f.packages)
	f.Cause = string(f.cause)
	f.Victims = sortedSet(f.Victims)
	f.VictimVersions = c.partnerVersions(f, f.Victims)
	f.WithVersions = c.partnerVersions(f, f.With)
	f.BrokenBy = sortedSet(f.BrokenBy)
	f.InseparableFrom = sortedSet(f.InseparableFrom)
	var lines []string
	for _, version := range f.Versions {
		lines = append(lines, crate.ReleaseLine(version))
	}
	f.Family = c.families().Others(f.Crate, lines...)

	c.describeRuns(f)
	c.count(f)
	f.Reach = c.reachOf(f)
	return f
}

func (c *corpus) describeRuns(f *finding) {
	f.runs = sortedSet(f.runs)
	slices.SortFunc(f.runs, func(a, b runIndex) int {
		return cmp.Or(crate.Compare(c.Subject(a), c.Subject(b)), cmp.Compare(c.RunID(a), c.RunID(b)))
	})
	var steps []run.Step
	for i, r := range f.runs {
		f.RunIDs = append(f.RunIDs, int64(c.RunID(r)))
		f.RunVersions = append(f.RunVersions, c.Packages[c.versionIn(f, r)].Version)
		steps = append(steps, c.Failure(r).Step)
		if subject := c.Subject(r); i == 0 || subject.Name == "" || subject != c.Subject(f.runs[i-1]) {
			f.Subjects++
		}
	}
	f.Runs = len(f.runs)
	f.Projects = c.countProjects(f.runs)
	if f.Runs == 0 { // a project's own folder was rebuilt
		f.Subjects, f.Projects = 1, 1
	}
	f.Step = string(commonest(steps))
	f.Signature = c.signatureOf(f)
	// Where the history knows rustc's versions, they say more than the name of a channel.
	if len(f.BreaksOn) == 0 {
		f.BreaksOn = c.toolchainsOf(f.runs)
		f.WorksOn = c.worksOn(f.runs, f.stage)
	}
	f.BreaksOn = withoutBlank(sortedSet(f.BreaksOn))
	f.WorksOn = withoutBlank(sortedSet(f.WorksOn))
}

// signatureOf returns the error that a finding is about: the one that the logs tie to it, or else its runs' commonest.
func (c *corpus) signatureOf(f *finding) string {
	if f.Signature != "" {
		return f.Signature
	}
	signatures := make([]string, len(f.runs))
	for i, r := range f.runs {
		signatures[i] = c.Failure(r).Signature
	}
	return commonest(signatures)
}

// accountsFor reports whether an explanation names the finding or its trigger.
func (f *finding) accountsFor(e answer.Explanation) bool {
	isNamed := func(other *finding) bool { return other.ID == e.Finding }
	return isNamed(f) || slices.ContainsFunc(f.triggers, isNamed)
}

// runsElsewhere is for a package that fails in its runs' logs. A run has one explanation, however many fail in it.
func runsElsewhere(f *finding, explained explanations) (count int) {
	if f.Basis != answer.FailsToBuild && f.Basis != answer.BrokenByAnother {
		return 0
	}
	for _, r := range f.runs {
		if e := explained.of(r); e.Kind == answer.ByFinding && !f.accountsFor(e) {
			count++
		}
	}
	return count
}

// examplesOf picks runs of a few different subjects, among those that are put down to the finding or to its trigger.
// Only a finding whose runs all failed for something else as well has to quote one of those.
func (c *corpus) examplesOf(f *finding, explained explanations) []answer.Evidence {
	const most = 3
	runs := slices.DeleteFunc(slices.Clone(f.runs), func(r runIndex) bool { return !f.accountsFor(explained.of(r)) })
	if len(runs) == 0 {
		runs = slices.Clone(f.runs)
	}
	slices.SortStableFunc(runs, func(a, b runIndex) int {
		return answer.TrueFirst(c.Failure(a).Signature == f.Signature, c.Failure(b).Signature == f.Signature)
	})
	var examples []answer.Evidence
	shown := map[string]bool{}
	for _, r := range runs {
		if name := c.Subject(r).Name; len(examples) < most && (name == "" || !shown[name]) {
			shown[name] = true
			examples = append(examples, answer.Evidence{RunID: int64(c.RunID(r))})
		}
	}
	return examples
}

// versionIn returns the one of a finding's versions that a run had, or noPackage where nothing shows which.
func (c *corpus) versionIn(f *finding, r runIndex) packageID {
	shown := c.shownAmong(c.unitOf[r], f.packages)
	knownOtherwise := f.Basis == answer.History || f.Basis == answer.Rebuilding
	if shown == noPackage && knownOtherwise {
		return f.packages[0]
	}
	return shown
}

// partnerVersions returns the versions of some crates that a finding's failures had, by crate.
func (c *corpus) partnerVersions(f *finding, names []string) map[string][]string {
	versions := map[string][]string{}
	for _, name := range names {
		ofOtherCrate := func(id packageID) bool { return !c.hasVersion(id) || !crate.SameName(c.Packages[id].Name, name) }
		versions[name] = c.versionNames(slices.DeleteFunc(slices.Clone(f.partners), ofOtherCrate))
	}
	return versions
}

func (c *corpus) comparePackages(a, b packageID) int {
	return crate.Compare(c.Packages[a], c.Packages[b])
}

// versionNames returns the versions of some packages of one crate, in semver order.
func (c *corpus) versionNames(packages []packageID) []string {
	var versions []string
	for _, id := range packages {
		versions = append(versions, c.Packages[id].Version)
	}
	slices.SortFunc(versions, crate.CompareVersions)
	return versions
}

// commonest returns the value that is first to be met most often.
func commonest[T comparable](values []T) T {
	var best T
	counts := map[T]int{}
	most := 0
	for _, value := range values {
		counts[value]++
		if counts[value] > most {
			best, most = value, counts[value]
		}
	}
	return best
}

func withoutBlank(toolchains []string) []string {
	return slices.DeleteFunc(toolchains, func(name string) bool { return name == "" })
}

// identify gives each finding an id that outlasts more evidence, so that exports agree on it. It is that of the crate
// and the error, unless a finding of higher rank has that.
func identify(ranked []*finding) {
	seen := map[string]int{}
	for _, f := range ranked {
		about := f.Crate + "\n" + f.Signature
		f.ID = int64(run.NewID(fmt.Sprintln(about, seen[about])))
		seen[about]++
	}
}
