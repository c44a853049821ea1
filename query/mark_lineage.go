package query

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"depgraph/internal/run"
	"depgraph/internal/store"
	"depgraph/internal/triage"
	"depgraph/query/answer"
)

// followMarks finds the issues that marked ones have become.
func (t *triager) followMarks(ctx context.Context, experiments []triage.Filing) error {
	if err := t.recoverMarkedRuns(ctx, experiments); err != nil {
		return err
	}
	for _, mark := range slices.SortedFunc(maps.Values(t.marks), compareMarks) { // a run's latest mark holds
		for _, id := range mark.Runs {
			t.markedAs[id] = answer.IssueID(mark.Issue)
		}
	}
	triage.NoteFormerIDs(experiments, t.markedAs)
	return nil
}

func compareMarks(a, b store.Mark) int {
	return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.Issue, b.Issue))
}

// markOf returns the latest mark under any id that the issue has had.
func (t *triager) markOf(issue *triage.Issue) store.Mark {
	var marks []store.Mark
	for _, id := range append([]answer.IssueID{issue.ID, issue.OwnID}, issue.FormerIDs...) {
		marks = append(marks, t.marks[string(id)])
	}
	return slices.MaxFunc(marks, compareMarks)
}

// runsToMark returns an issue's runs in every experiment, with those that were last marked under its id and have left it.
func (t *triager) runsToMark(experiments []sorted, id answer.IssueID) []run.ID {
	var runs []run.ID
	for marked, under := range t.markedAs {
		if under == id {
			runs = append(runs, marked)
		}
	}
	for _, experiment := range experiments {
		for _, issue := range experiment.issues {
			if issue.ID != id {
				continue
			}
			for _, member := range issue.Members {
				runs = append(runs, member.Run.ID)
			}
		}
	}
	slices.Sort(runs)
	return slices.Compact(runs)
}

// recoverMarkedRuns serves the marks that format 2 made of a culprit's issue, which hold no runs. Where
// the culprit has since been cleared, the id still tells the crate, since it is a hash of that.
func (t *triager) recoverMarkedRuns(ctx context.Context, experiments []triage.Filing) error {
	lost := maps.Clone(t.marks)
	maps.DeleteFunc(lost, func(_ string, mark store.Mark) bool { return len(mark.Runs) > 0 })
	for _, filing := range experiments {
		for _, issue := range slices.Concat(filing.Issues, filing.ByError) {
			delete(lost, string(issue.ID))
			delete(lost, string(issue.OwnID))
		}
	}
	if len(lost) == 0 {
		return nil
	}
	crates, err := t.db.Crates(ctx, "")
	if err != nil {
		return err
	}
	for _, name := range crates {
		for _, kind := range []run.Kind{run.CompileError, run.BuildScript, run.Linker, run.TestFailure, run.ICE, run.Other} {
			mark, found := lost[string(triage.CulpritID(name, kind))]
			if !found || t.causes.standsBehind(name) {
				continue
			}
			failures, err := t.db.FailuresWith(ctx, name, kind)
			if err != nil {
				return err
			}
			mark.Runs = triage.FormerVictims(experiments, failures)
			t.marks[mark.Issue] = mark
		}
	}
	return nil
}
