package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"depgraph/internal/crate"
	"depgraph/internal/render"
	"depgraph/internal/run"
	"depgraph/query"
	"depgraph/query/answer"
)

// experiment is one experiment's triage, as the overview shows it.
type experiment struct {
	ID, Name       string
	Summary, Pairs string
	Notes          []string
	Open, Marked   []issue
	Asides         []aside
	Unfolded       bool // it is the latest that has issues, or the runs are few
}

// entry is what an issue and a group have in common: a line that opens.
type entry struct {
	ID    string // of the element, and of its set of runs
	Title string
	Size  int
	Share float64 // of the experiment's largest, in percent
	Runs  []namedRun
	// More counts the runs beyond those, and MoreSet is their set.
	More    int
	MoreSet string
}

type issue struct {
	entry
	Issue      answer.Issue
	IsNew      bool // earlier experiments did not have it
	Proven     bool // a rebuild has proven one of its roots
	Text       string
	Diagnostic []string
	Example    namedRun // that the diagnostic is of
	Findings   []overlap
	Roots      []rootCrate
	// MoreRoots counts the crates beyond those, and MoreRootsSet is the set of their runs.
	MoreRoots    int
	MoreRootsSet string
}

// rootCrate is the roots of an issue that are versions of one crate.
type rootCrate struct {
	render.CrateRoots
	Set     string
	Finding string // the id of the finding on it
}

// aside is a list of groups that are no regressions to file.
type aside struct {
	ID, Kind, Title string
	Size            int
	Groups          []group
}

type group struct {
	entry
	Message string
}

func (p *prose) addExperiments(triages []*query.TriageResult, findings []query.Finding) {
	latestFirst := slices.Clone(triages)
	slices.Reverse(latestFirst)
	issues := map[string]bool{}
	for _, result := range triages {
		for _, one := range result.Issues {
			issues[string(one.ID)] = true
		}
	}
	p.Issues = len(issues)
	for _, change := range changesIn(triages) {
		if change == string(run.Regressed) {
			p.Regressed++
		} else {
			p.Fixed++
		}
	}

	shown, left := first(p, latestFirst, mostExperiments)
	p.leftOut.add(left, "earlier experiment", " in the list of issues.")
	onPackage := findingsByPackage(findings)
	leading := slices.IndexFunc(shown, func(result *query.TriageResult) bool { return len(result.Issues) > 0 })
	for i, result := range shown {
		if !result.Paired && len(result.Groups)+len(result.Spurious) == 0 {
			continue
		}
		// The latest experiment has the plain ids, so that #issue-ID leads to it.
		suffix := ""
		if i > 0 {
			suffix = fmt.Sprintf("-%d", i+1)
		}
		added := p.newExperiment(result, suffix, onPackage, i+1 < len(triages))
		added.Unfolded = i == leading || p.Grid != nil
		p.Experiments = append(p.Experiments, added)
	}
}

// changesIn says which runs regressed, and which show a failure that is gone, as their pairs' failed sides.
func changesIn(triages []*query.TriageResult) map[int64]string {
	changes := map[int64]string{}
	for _, result := range triages {
		if !result.Paired {
			continue
		}
		for change, groups := range map[run.Comparison][]answer.Group{run.Regressed: result.Groups, run.Fixed: result.Fixed} {
			for _, g := range groups {
				for _, id := range runIDs(g.Runs) {
					changes[id] = string(change)
				}
			}
		}
	}
	return changes
}

// fileable is an issue that has a button to copy it.
type fileable struct {
	id    string // of its element
	issue *query.IssueResult
}

func markdownOf(issues []fileable) map[string]string {
	texts := map[string]string{}
	for _, one := range issues {
		texts[one.id] = render.IssueMarkdown(one.issue)
	}
	return texts
}

func (p *prose) newExperiment(
	result *query.TriageResult, suffix string, onPackage map[crate.Package]string, hasEarlier bool,
) experiment {
	name := cmp.Or(result.Experiment, "these logs")
	e := experiment{
		ID:      "experiment" + suffix,
		Name:    result.Experiment,
		Summary: render.TriageSummary(result),
		Pairs:   render.ComparisonSummary(result),
	}
	// The notes tell of missing pairs, which a project's history does not need.
	if result.Paired || len(p.Projects) == 0 {
		saidAbove := func(note string) bool { return slices.Contains(p.Notes, note) }
		e.Notes = slices.DeleteFunc(render.PageNotes(result.Caveats), saidAbove)
	}
	if result.Report != nil && result.Report.Assumed {
		e.Notes = append(e.Notes, "The links to logs assume Crater's usual address.")
	}

	largest := 1
	for _, one := range result.Issues {
		largest = max(largest, len(one.Subjects))
	}
	convert := func(issues []answer.Issue) (converted []issue) {
		shown, left := first(p, issues, mostIssues)
		p.leftOut.add(left, "smaller issue", " of "+name+".")
		for _, one := range shown {
			added := p.newIssue(one, "issue-"+string(one.ID)+suffix, largest, onPackage)
			// Without a start side to compare with, a failure may be as old as its subject.
			added.IsNew = hasEarlier && result.Paired && len(one.KnownIn) == 0
			p.toFile = append(p.toFile, fileable{id: added.ID, issue: result.Issue(one)})
			converted = append(converted, added)
		}
		return converted
	}
	open, marked := render.InReadingOrder(result.Issues)
	e.Open = convert(open)
	e.Marked = convert(marked)

	for _, list := range render.Asides(result) {
		e.Asides = append(e.Asides, p.newAside(list, list.Kind+suffix, largest, name))
	}
	return e
}

// newEntry also records the entry's sets of runs.
func (p *prose) newEntry(id, noun, title string, runs []answer.Evidence, largest int) entry {
	name := named(noun, title)
	p.sets[id] = runSet{title: name, anchor: id, runs: runIDs(runs)}
	e := entry{ID: id, Title: title, Size: len(runs), Share: 100 * min(float64(len(runs))/float64(largest), 1)}
	shown, more := first(p, runs, mostSubjects)
	for _, r := range shown {
		e.Runs = append(e.Runs, p.nameRun(r))
	}
	if p.Measure == byRuns { // their names then go by project and date
		slices.SortFunc(e.Runs, func(a, b namedRun) int { return cmp.Compare(a.Name, b.Name) })
	}
	e.More = more
	if e.More > 0 {
		e.MoreSet = id + "-more"
		rest := runIDs(runs[len(e.Runs):])
		p.sets[e.MoreSet] = runSet{title: "the further subjects of " + name, anchor: id, runs: rest}
	}
	return e
}

// named is how a sentence refers to a part of the page.
func named(noun, title string) string { return "the " + noun + " “" + title + "”" }

func runIDs(runs []answer.Evidence) []int64 {
	ids := make([]int64, len(runs))
	for i, r := range runs {
		ids[i] = r.RunID
	}
	return ids
}

func (p *prose) newIssue(from answer.Issue, id string, largest int, onPackage map[crate.Package]string) issue {
	const mostLines = 40
	var runs []answer.Evidence
	for _, regression := range from.Runs {
		runs = append(runs, regression.Evidence)
	}
	isProven := func(root answer.Root) bool { return valueOf(root.Proof) == answer.Proven }
	added := issue{
		entry:  p.newEntry(id, "issue", from.Title, runs, largest),
		Proven: slices.ContainsFunc(from.RootDetails, isProven),
		Issue:  from,
		Text:   strings.Join(render.DescribeIssue(from), " "),
	}
	diagnostic, left := first(p, from.Diagnostic, mostLines)
	added.Diagnostic = diagnostic
	added.Example = p.nameRun(from.Example)
	if left > 0 {
		added.Diagnostic = append(slices.Clip(diagnostic), "[and "+render.Count(left, "more line")+"]")
	}
	p.addRoots(&added, onPackage)
	return added
}

func (p *prose) addRoots(to *issue, onPackage map[crate.Package]string) {
	byCrate := map[string][]int64{}
	for _, regression := range to.Issue.Runs {
		root := crate.ParsePackage(valueOf(regression.Root)).Name
		byCrate[root] = append(byCrate[root], regression.RunID)
	}
	within := " in " + named("issue", to.Title)

	all := render.RootsByCrate(to.Issue)
	shown, left := first(p, all, mostCrates)
	for i, c := range shown {
		root := rootCrate{CrateRoots: c, Set: fmt.Sprintf("%s-root-%d", to.ID, i+1)}
		for _, version := range c.Roots {
			had := crate.Package{Name: c.Crate, Version: version.Version}.AtCommit(version.GitCommit)
			root.Finding = cmp.Or(root.Finding, onPackage[had])
		}
		p.sets[root.Set] = runSet{title: c.Title() + within, anchor: to.ID, runs: byCrate[c.Crate]}
		to.Roots = append(to.Roots, root)
	}
	if left == 0 {
		return
	}
	rest := runSet{title: "the further crates" + within, anchor: to.ID}
	for _, c := range all[len(shown):] {
		rest.runs = append(rest.runs, byCrate[c.Crate]...)
	}
	to.MoreRoots = left
	to.MoreRootsSet = to.ID + "-more-roots"
	p.sets[to.MoreRootsSet] = rest
}

func (p *prose) newAside(from render.Aside, id string, largest int, experiment string) aside {
	added := aside{ID: id, Kind: from.Kind, Title: from.Title, Size: render.SubjectCount(from.Groups)}
	var all []int64
	for _, g := range from.Groups {
		all = append(all, runIDs(g.Runs)...)
		largest = max(largest, len(g.Runs))
	}
	p.sets[id] = runSet{title: named("list", from.Title), anchor: id, runs: all}

	shown, left := first(p, from.Groups, mostIssues)
	p.leftOut.add(left, "smaller group", fmt.Sprintf(" of %s pairs in %s.", from.Kind, experiment))
	for i, g := range shown {
		line := p.newEntry(fmt.Sprintf("%s-group-%d", id, i+1), "group", render.GroupTitle(g), g.Runs, largest)
		added.Groups = append(added.Groups, group{entry: line, Message: g.Runs[0].Message})
	}
	return added
}
