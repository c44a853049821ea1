package query

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"depgraph/internal/crate"
	"depgraph/internal/run"
	"depgraph/internal/store"
	"depgraph/internal/triage"
	"depgraph/query/answer"
)

func (t *triager) describeIssues(
	ctx context.Context, s sorted, issues []*triage.Issue, links *linker,
) ([]Issue, error) {
	described := make([]Issue, len(issues))
	var err error
	for i, issue := range issues {
		if described[i], err = t.describeIssue(ctx, issue, s.starts, links); err != nil {
			return nil, err
		}
	}
	return described, nil
}

func (t *triager) describeIssue(
	ctx context.Context, issue *triage.Issue, starts map[run.ID]*run.Run, links *linker,
) (Issue, error) {
	described := Issue{
		ID:          string(issue.ID),
		Title:       issue.Title,
		Mark:        newMark(t.markOf(issue)),
		KnownIn:     list(issue.KnownIn),
		NewSubjects: issue.NewSubjects,
		AlsoBreaks:  []string{},
		Roots:       []string{},
		RootDetails: []Root{},
		Refuted:     []string{},
	}
	t.addRoots(&described, issue)
	for _, member := range issue.AlsoIn {
		described.AlsoBreaks = append(described.AlsoBreaks, subjectOf(member.Run))
	}

	described.Runs = make([]Regression, 0, len(issue.Members))
	for _, member := range issue.Members {
		regression := t.newRegression(member, links)
		if start := starts[member.Run.ID]; start != nil {
			regression.StartRunID = new(int64(start.ID))
			regression.StartURL = links.logURL(start)
		}
		described.Subjects = append(described.Subjects, subjectOf(member.Run))
		described.Runs = append(described.Runs, regression)
	}

	var err error
	if described.Flaky, err = t.flakyAmong(ctx, issue.Runs()); err != nil {
		return Issue{}, err
	}
	example := issue.Smallest()
	described.Example = memberEvidence(example, links)
	described.Diagnostic, err = t.wholeError(ctx, example)
	return described, err
}

// rootOf returns the package at fault in a failure, and apart from it one that a rebuild has cleared.
func (t *triager) rootOf(member *triage.Member) (root, refuted crate.Package) {
	refuted = t.causes.cleared[member.Run.ID]
	if refuted == member.Root {
		return crate.Package{}, refuted
	}
	return member.Root, refuted
}

func (t *triager) addRoots(described *Issue, issue *triage.Issue) {
	roots := map[crate.Package]Root{}
	cleared := map[crate.Package]bool{}
	for _, member := range issue.Members {
		p, refuted := t.rootOf(member)
		cleared[refuted] = true
		finding := t.causes.findingOn(p, member.Run)
		roots[p] = Root{
			Crate:     p.Name,
			Version:   p.Plain().Version,
			GitCommit: p.Commit(),
			Subjects:  roots[p].Subjects + 1,
			Clean:     cmp.Or(roots[p].Clean, nullable(finding.WayOut(p.Version))),
			Proof:     cmp.Or(roots[p].Proof, finding.Proof),
		}
	}
	delete(roots, crate.Package{})
	delete(cleared, crate.Package{})
	for _, p := range slices.SortedFunc(maps.Keys(roots), crate.Compare) {
		described.Roots = append(described.Roots, p.String())
		described.RootDetails = append(described.RootDetails, roots[p])
	}
	for _, p := range slices.SortedFunc(maps.Keys(cleared), crate.Compare) {
		described.Refuted = append(described.Refuted, p.String())
	}
}

func memberEvidence(member *triage.Member, links *linker) answer.Evidence {
	evidence := evidenceOf(member.Run, links.reportOf(member.Run))
	evidence.Line = member.Site.Line
	evidence.Message = member.Site.Message
	return evidence
}

func (t *triager) newRegression(member *triage.Member, links *linker) Regression {
	root, _ := t.rootOf(member)
	regression := Regression{
		Evidence:    memberEvidence(member, links),
		Cause:       string(member.Site.Cause),
		Root:        nullable(root.String()),
		OtherCauses: []OtherCause{},
	}
	for _, other := range member.Others {
		cause := OtherCause{Title: other.Title, Root: nullable(other.Root.String())}
		if other.Issue != nil {
			cause.Issue = nullable(other.Issue.ID)
			cause.Title = other.Issue.Title
		}
		regression.OtherCauses = append(regression.OtherCauses, cause)
	}
	return regression
}

// wholeError returns the compiler's diagnostic, and for any other failure the lines around its evidence.
func (t *triager) wholeError(ctx context.Context, member *triage.Member) ([]string, error) {
	const linesAfter, longestLine = 4, 500
	diagnostics, err := t.diagnostics(ctx, member.Run)
	if err != nil {
		return nil, err
	}
	if text := triage.DiagnosticAt(diagnostics, member.Site.Line); text != nil && member.Site.Kind != run.Linker {
		return text, nil
	}

	withLog, err := t.db.Record(ctx, member.Run.ID, store.WithLog)
	if err != nil {
		return nil, err
	}
	lines, err := store.Around(withLog, member.Site.Line, linesAfter, longestLine)
	text := []string{}
	for _, line := range lines {
		text = append(text, line.Text)
	}
	if message := cmp.Or(member.Site.Message, member.Run.Failure.Evidence); len(text) == 0 && message != "" {
		text = append(text, message)
	}
	return text, err
}
