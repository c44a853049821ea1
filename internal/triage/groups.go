package triage

import (
	"cmp"
	"slices"

	"depgraph/internal/crate"
	"depgraph/internal/run"
	"depgraph/query/answer"
)

// Group is an [answer.Group] with its runs. What takes the database or the logs' addresses is left for
// the caller to fill in: where it is known from, the flaky subjects, and the evidence of each run.
type Group struct {
	answer.Group
	Package    crate.Package // the root; zero where no package is at fault
	FailedRuns []*run.Run    // beside Subjects
}

func newGroup(first Failure, site Site, root crate.Package) *Group {
	finding := first.findingOn(root)
	return &Group{Package: root, Group: answer.Group{
		Root:      answer.Nullable(root.String()),
		Cause:     string(site.Cause),
		Signature: site.Signature,
		KnownIn:   []string{},
		Flaky:     []string{},
		Clean:     answer.Nullable(finding.WayOut(root.Version)),
		Proof:     finding.Proof,
	}}
}

// GroupKey identifies a group across experiments.
type GroupKey string

// Key returns what identifies the group.
func (g *Group) Key() GroupKey {
	if g.Package.Name != "" {
		return GroupKey(g.Package.String())
	}
	return GroupKey(g.Cause + " " + g.Signature)
}

// Recognisable reports whether the group says enough to be known again in another experiment.
func (g *Group) Recognisable() bool { return g.Package.Name != "" || g.Signature != "" }

// Groups files each failure once, and returns the largest group first.
// Where several packages failed, it goes under the one that breaks the most.
func Groups(failures []Failure) []*Group {
	type vote struct {
		group     *Group
		signature string
	}
	broken := countBreakage(failures)
	byKey := map[GroupKey]*Group{}
	votes := map[vote]int{}
	var groups []*Group
	for _, failure := range oncePerSubject(failures) {
		site := slices.MinFunc(failure.sites(), broken.compare)
		group := newGroup(failure, site, broken.root(failure.Run, site))
		if known := byKey[group.Key()]; known != nil {
			group = known
		} else {
			byKey[group.Key()] = group
			groups = append(groups, group)
		}
		group.FailedRuns = append(group.FailedRuns, failure.Run)
		group.Subjects = append(group.Subjects, SubjectName(failure.Run))

		// A root's group bears its commonest error. The root's own run has
		// no vote, since its cause is "subject", which the others' is not.
		if site.inDependency() {
			cast := vote{group: group, signature: site.Signature}
			votes[cast]++
			if votes[cast] > votes[vote{group: group, signature: group.Signature}] {
				group.Cause = string(site.Cause)
				group.Signature = site.Signature
			}
		}
	}
	slices.SortFunc(groups, func(a, b *Group) int {
		return cmp.Or(len(b.Subjects)-len(a.Subjects), cmp.Compare(a.Key(), b.Key()))
	})
	return groups
}
