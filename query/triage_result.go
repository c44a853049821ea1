package query

import (
	"context"
	"slices"

	"depgraph/internal/run"
	"depgraph/internal/store"
	"depgraph/internal/triage"
	"depgraph/query/answer"
)

func (t *triager) results(ctx context.Context, filter store.Filter, reportURL string) ([]*TriageResult, error) {
	if err := checkReportURL(reportURL, filter); err != nil {
		return nil, err
	}
	trials, err := t.read(ctx, filter)
	if err != nil {
		return nil, err
	}
	results, links, err := t.describeRegressions(ctx, trials, reportURL)
	if err != nil {
		return nil, err
	}
	others, err := t.readBystanders(ctx, trials)
	if err != nil {
		return nil, err
	}
	for i, result := range results {
		result.Spurious = withEvidence(others[i].spurious, links[i])
		result.Changed = withEvidence(others[i].changed, links[i])
		result.Fixed = withEvidence(others[i].fixed, links[i])
		result.Report = links[i].publication()
	}
	return results, nil
}

// describeRegressions begins the result of each trial that was asked for, and returns the linker of each.
func (t *triager) describeRegressions(
	ctx context.Context, trials []*trial, reportURL string,
) ([]*TriageResult, []*linker, error) {
	all, err := t.sortTrials(ctx, trials)
	if err != nil {
		return nil, nil, err
	}
	results := make([]*TriageResult, len(all))
	links := make([]*linker, len(all))
	for i, s := range all {
		links[i] = newLinker(s.name, s.facts, reportURL)
		if results[i], err = t.result(ctx, s, links[i]); err != nil {
			return nil, nil, err
		}
	}
	return results, links, nil
}

// bystanders are the runs of an experiment that did not regress, and that its result tells of.
type bystanders struct {
	spurious, changed, fixed []*triage.Group
}

// readBystanders returns those of each trial that was asked for.
func (t *triager) readBystanders(ctx context.Context, trials []*trial) ([]bystanders, error) {
	grouped := func(runs []*run.Run) []*triage.Group { return triage.Groups(t.causes.failures(runs)) }
	var all []bystanders
	for _, trial := range trials {
		if !trial.asked {
			continue
		}
		spurious, err := trial.spuriousFailures(ctx, t.db)
		if err != nil {
			return nil, err
		}
		changed, err := readSide(ctx, t.db, trial.changed, run.End)
		if err != nil {
			return nil, err
		}
		fixed, err := readSide(ctx, t.db, trial.fixed, run.Start)
		if err != nil {
			return nil, err
		}
		all = append(all, bystanders{
			spurious: grouped(spurious),
			changed:  grouped(slices.DeleteFunc(changed, (*run.Run).Spurious)),
			fixed:    grouped(fixed),
		})
	}
	return all, nil
}

func (t *triager) result(ctx context.Context, s sorted, links *linker) (*TriageResult, error) {
	result := &TriageResult{
		Experiment:  s.name,
		Start:       s.toolchains(run.Start),
		End:         s.toolchains(run.End),
		Paired:      s.paired(),
		Comparisons: s.comparisons,
		Issues:      []answer.Issue{},
		Retry:       s.retryList(),
		Caveats:     s.caveats(),
	}

	for _, issue := range s.issues {
		if err := t.complete(ctx, issue, s.starts, links); err != nil {
			return nil, err
		}
		result.Issues = append(result.Issues, issue.Issue)
	}
	var err error
	for _, group := range s.groups {
		if group.Flaky, err = t.flakyAmong(ctx, group.FailedRuns); err != nil {
			return nil, err
		}
	}
	result.Groups = withEvidence(s.groups, links)
	return result, nil
}

// withEvidence returns the groups with the place in each run's log that shows its failure.
func withEvidence(groups []*triage.Group, links *linker) []answer.Group {
	shown := make([]answer.Group, len(groups))
	for i, group := range groups {
		shown[i] = group.Group
		for _, r := range group.FailedRuns {
			shown[i].Runs = append(shown[i].Runs, evidenceAbout(r, group.Package.Name, links.reportOf(r)))
		}
	}
	return shown
}

func (t *trial) caveats() []answer.Caveat {
	caveats := selectionCaveats([]string{t.name}, map[string]store.Experiment{t.name: t.facts})
	if !t.paired() {
		caveats = append(caveats, answer.Caveat{Kind: answer.OneSideOnly})
	}
	if missing := t.regressionsWithoutLog(); missing > 0 {
		caveats = append(caveats, answer.Caveat{Kind: answer.MissingLogs, Count: missing})
	}
	if runs, subjects := t.unpairedRuns(); runs > 0 {
		caveats = append(caveats, answer.Caveat{Kind: answer.UnpairedRuns, Count: runs, Subjects: subjects})
	}
	return caveats
}

func (t *trial) regressionsWithoutLog() (count int) {
	for _, r := range t.regressions {
		if !r.HasLog() {
			count++
		}
	}
	return count
}
