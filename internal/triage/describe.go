package triage

import (
	"cmp"
	"maps"
	"slices"

	"depgraph/internal/crate"
	"depgraph/internal/run"
	"depgraph/query/answer"
)

// describe gives an issue its title and its roots. Its members must be complete.
func (i *Issue) describe() {
	i.Title = titleOf(i.Members)
	i.AlsoBreaks = []string{}
	roots := map[crate.Package]answer.Root{}
	refuted := map[crate.Package]bool{}
	for _, m := range i.Members {
		refuted[m.Refuted] = true
		p := m.standingRoot()
		finding := m.findingOn(p)
		roots[p] = answer.Root{
			Crate:     p.Name,
			Version:   p.Plain().Version,
			GitCommit: p.Commit(),
			Subjects:  roots[p].Subjects + 1,
			Clean:     cmp.Or(roots[p].Clean, answer.Nullable(finding.WayOut(p.Version))),
			Proof:     cmp.Or(roots[p].Proof, finding.Proof),
			BrokenBy:  slices.Compact(slices.Sorted(slices.Values(slices.Concat(roots[p].BrokenBy, finding.BrokenBy)))),
		}
	}
	delete(roots, crate.Package{})
	delete(refuted, crate.Package{})
	i.Roots = sortedNames(roots)
	i.Refuted = sortedNames(refuted)
	i.RootDetails = []answer.Root{}
	for _, p := range slices.SortedFunc(maps.Keys(roots), crate.Compare) {
		i.RootDetails = append(i.RootDetails, roots[p])
	}
}

func sortedNames[V any](packages map[crate.Package]V) []string {
	names := []string{}
	for _, p := range slices.SortedFunc(maps.Keys(packages), crate.Compare) {
		names = append(names, p.String())
	}
	return names
}

// standingRoot returns the package at fault, or none where a rebuild has cleared it.
func (m *Member) standingRoot() crate.Package {
	if m.Root == m.Refuted {
		return crate.Package{}
	}
	return m.Root
}

// surface says where a member's error is, which for a culprit that no log names is not in that culprit.
func (m *Member) surface() run.Cause {
	if m.Site.Hidden {
		return m.Run.Failure.Cause
	}
	return m.Site.Cause
}

// addRegression lists a member, with every other dependency that fails in another way. A crate's later
// errors mostly follow from its first, so one counts only where it is an issue of its own.
func (i *Issue) addRegression(r *reading, issues map[issueKey]*Issue) {
	regression := answer.Regression{
		Cause:       string(r.member.surface()),
		Root:        answer.Nullable(r.member.standingRoot().String()),
		OtherCauses: []answer.OtherCause{},
	}
	for at, key := range r.keys {
		issue, isSite := issues[key], at < len(r.sites)
		if key == i.key || slices.Index(r.keys, key) < at || !isSite && issue == nil {
			continue
		}
		other := answer.OtherCause{Title: r.symptoms[at].title}
		if isSite {
			other.Root = answer.Nullable(r.sites[at].Package.String())
		}
		if issue != nil {
			other.Issue = new(issue.ID)
			other.Title = issue.Title
			issue.AlsoBreaks = append(issue.AlsoBreaks, SubjectName(r.Run))
		}
		regression.OtherCauses = append(regression.OtherCauses, other)
	}
	i.Subjects = append(i.Subjects, SubjectName(r.Run))
	i.Runs = append(i.Runs, regression)
}

// SubjectName names a run for a list of subjects.
func SubjectName(r *run.Run) string { return cmp.Or(r.Subject.String(), r.Source()) }
