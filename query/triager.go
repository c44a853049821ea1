package query

import (
	"context"
	"slices"

	"depgraph/internal/buildlog"
	"depgraph/internal/crate"
	"depgraph/internal/run"
	"depgraph/internal/store"
	"depgraph/internal/triage"
	"depgraph/query/answer"
)

// triager holds what is known from the whole database, which any experiment's triage draws on.
type triager struct {
	db       *store.DB
	causes   causes
	marks    map[string]store.Mark
	markedAs map[run.ID]answer.IssueID // the id under which each run was last marked
	mayFlake bool                      // some subject may have run twice on one toolchain
	flaky    map[string][]string       // versions, by the subjects asked about so far
	logText  []byte                    // reused from one log to the next
}

func newTriager(db *store.DB) *triager {
	return &triager{db: db, markedAs: map[run.ID]answer.IssueID{}, flaky: map[string][]string{}}
}

// sorted is an experiment with its regressions sorted in both ways.
type sorted struct {
	*trial
	issues []*triage.Issue
	groups []*triage.Group
}

// sort returns the experiments that pass a filter, oldest first. There is always one.
func (t *triager) sort(ctx context.Context, filter store.Filter) ([]sorted, error) {
	trials, err := t.read(ctx, filter)
	if err != nil {
		return nil, err
	}
	return t.sortTrials(ctx, trials)
}

// read returns the experiments that pass a filter and all before them. Their causes come from the whole database.
func (t *triager) read(ctx context.Context, filter store.Filter) ([]*trial, error) {
	trials, err := listTrials(ctx, t.db, filter)
	if err != nil {
		return nil, err
	}
	whole, err := t.db.Filter(ctx, store.Scope{})
	if err != nil {
		return nil, err
	}
	a, err := analyse(ctx, t.db, whole)
	if err != nil {
		return nil, err
	}
	t.causes = newCauses(a)
	if err := readTrials(ctx, t.db, filter, trials); err != nil {
		return nil, err
	}
	if t.marks, err = t.db.Marks(ctx); err != nil {
		return nil, err
	}
	t.mayFlake, err = t.db.MayRepeat(ctx)
	return trials, err
}

// sortTrials returns those that were asked for. It goes through the earlier ones too, for what they make known.
func (t *triager) sortTrials(ctx context.Context, trials []*trial) ([]sorted, error) {
	filer := triage.NewFiler()
	errorFiler := triage.NewFiler() // knows no culprit
	read := func(r *run.Run) ([]triage.Diagnostic, error) { return t.diagnostics(ctx, r) }
	hadGroup := map[triage.GroupKey][]string{}
	var asked []sorted
	var filings []triage.Filing
	for _, trial := range trials {
		failures := t.causes.failures(trial.regressions)
		issues, err := filer.File(trial.name, failures, read)
		if err != nil {
			return nil, err
		}
		s := sorted{trial: trial, issues: issues, groups: triage.Groups(failures)}
		byError := issues
		if len(t.marks) > 0 {
			if byError, err = errorFiler.File(trial.name, withoutCulprits(trial.regressions), read); err != nil {
				return nil, err
			}
		}
		filings = append(filings, triage.Filing{Issues: issues, ByError: byError})
		for _, group := range s.groups {
			group.KnownIn = list(slices.Sorted(slices.Values(hadGroup[group.Key()])))
			group.Known = len(group.KnownIn) > 0
			if group.Recognisable() {
				hadGroup[group.Key()] = append(hadGroup[group.Key()], trial.name)
			}
		}
		if trial.asked {
			asked = append(asked, s)
		}
	}
	if len(t.marks) == 0 {
		return asked, nil
	}
	return asked, t.followMarks(ctx, filings)
}

func withoutCulprits(runs []*run.Run) []triage.Failure {
	failures := make([]triage.Failure, len(runs))
	for i, r := range runs {
		failures[i].Run = r
	}
	return failures
}

// keptLog returns a run's log, or nothing where it was not kept. The next call overwrites it.
func (t *triager) keptLog(ctx context.Context, r *run.Run) ([]byte, error) {
	withLog, err := t.db.Record(ctx, r.ID, store.WithLog)
	if err != nil {
		return nil, err
	}
	t.logText, err = store.LogText(withLog, t.logText)
	return t.logText, err
}

func (t *triager) diagnostics(ctx context.Context, r *run.Run) ([]triage.Diagnostic, error) {
	if !r.HasLog() {
		return nil, nil
	}
	text, err := t.keptLog(ctx, r)
	var diagnostics []triage.Diagnostic
	for _, d := range buildlog.Diagnostics(text) {
		diagnostics = append(diagnostics, triage.Diagnostic{Line: d.Line, Text: d.Text})
	}
	return diagnostics, err
}

func (t *triager) isFlaky(ctx context.Context, subject crate.Package) (bool, error) {
	if !t.mayFlake {
		return false, nil
	}
	versions, asked := t.flaky[subject.Name]
	if !asked {
		var err error
		if versions, err = t.db.FlakyVersions(ctx, subject.Name); err != nil {
			return false, err
		}
		t.flaky[subject.Name] = versions
	}
	return slices.Contains(versions, subject.Version), nil
}

// flakyAmong returns the subjects of those runs that both pass and fail on one toolchain.
func (t *triager) flakyAmong(ctx context.Context, runs []*run.Run) ([]string, error) {
	subjects := []string{}
	for _, r := range runs {
		flaky, err := t.isFlaky(ctx, r.Subject)
		if err != nil {
			return nil, err
		}
		if flaky {
			subjects = append(subjects, triage.SubjectName(r))
		}
	}
	return subjects, nil
}
