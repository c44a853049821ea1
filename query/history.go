package query

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"depgraph/internal/advice"
	"depgraph/internal/crate"
	"depgraph/internal/run"
	"depgraph/internal/store"
	"depgraph/query/answer"
)

// HistoryOptions says whose history to give.
type HistoryOptions struct {
	Scope
	Subject string // OWNER/REPO, REPO or a workspace crate; empty for every project
	Branch  string // empty for each project's main branch
	Folder  string // as in [ShowOptions]
}

// HistoryResult is what broke in each project, and when.
type HistoryResult struct {
	answer.Histories
	Caveats []answer.Caveat `json:"-"`     // what was left out, and what to do about it
	Notes   []string        `json:"notes"` // the caveats in words
}

// ErrNoHistory is in the error of [History] when there is nothing to put in order.
var ErrNoHistory = errors.New("no run has a time")

// History returns each project's breaks and flaky tests, with what changed when each break began.
func History(ctx context.Context, options HistoryOptions) (*HistoryResult, error) {
	read := func(db *store.DB, filter store.Filter) (*HistoryResult, error) {
		return readHistory(ctx, db, filter, options)
	}
	return store.Reading(ctx, store.Scope(options.Scope), read)
}

func readHistory(ctx context.Context, db *store.DB, filter store.Filter, options HistoryOptions) (*HistoryResult, error) {
	total, dated, err := db.CountDated(ctx, filter)
	if err != nil {
		return nil, err
	}
	if dated == 0 {
		return nil, noDatedRuns(total)
	}
	a, err := analyseBranch(ctx, db, filter, options.Branch)
	if err != nil {
		return nil, err
	}
	result := &HistoryResult{Histories: a.History.Histories}
	if result.Projects, err = chooseProjects(result.Projects, options); err != nil {
		return nil, err
	}
	chosen := map[string]bool{}
	for _, p := range result.Projects {
		chosen[p.Subject] = true
	}
	result.Breaks = slices.DeleteFunc(result.Breaks, func(b answer.Break) bool { return !chosen[b.Subject] })
	result.Flaky = slices.DeleteFunc(result.Flaky, func(test answer.FlakyTest) bool { return !chosen[test.Subject] })
	for i := range result.Breaks {
		if err := advise(ctx, db, &result.Breaks[i], a.Findings, options.Folder); err != nil {
			return nil, err
		}
	}
	if total > dated {
		result.Caveats = []answer.Caveat{{Kind: answer.UndatedRuns, Count: total - dated}}
	}
	if options.Branch != "" && !slices.ContainsFunc(result.Projects, func(p answer.Project) bool { return p.Branch != nil }) {
		result.Caveats = append(result.Caveats, answer.Caveat{Kind: answer.UnseenBranch, About: options.Branch})
	}
	return result, nil
}

// advise gives a break its commands, if it is open and any could mend it.
func advise(ctx context.Context, db *store.DB, b *answer.Break, findings []Finding, folder string) (err error) {
	if b.Ended != nil || len(b.Suspects) == 0 && b.Installing == nil {
		return nil
	}
	open := advice.OpenBreak{Findings: findings}
	if open.LastBad, err = db.Record(ctx, run.ID(b.Runs[len(b.Runs)-1]), store.WithPackages); err != nil {
		return err
	}
	if open.Lockfile, err = db.LockfileOf(ctx, open.LastBad); err != nil {
		return err
	}
	open.Here, _ = advice.ForRunIn(ctx, folder, open.LastBad)
	if b.Good != nil {
		if open.LastGood, err = db.Record(ctx, run.ID(b.Good.ID), store.WithPackages); err != nil {
			return err
		}
	}
	open.Advise(b)
	return nil
}

func noDatedRuns(total int) error {
	if total == 0 {
		return fmt.Errorf("%w, since there are none; `depgraph ingest github:OWNER/REPO` fetches some", ErrNoHistory)
	}
	return fmt.Errorf("%w, since no log has timestamps; `depgraph ingest LOG --started-at TIME` gives a plain log one, "+
		"and `depgraph diff GOOD.log BAD.log` needs none", ErrNoHistory)
}

// chooseProjects keeps the projects that the user asked about.
func chooseProjects(all []answer.Project, options HistoryOptions) ([]answer.Project, error) {
	chosen := all
	if options.Subject != "" {
		chosen = projectsCalled(all, options.Subject)
	}
	if len(chosen) == 0 {
		names := make([]string, len(all))
		for i, p := range all {
			names[i] = p.Subject
		}
		return nil, fmt.Errorf("no project is called %q; name one of %s", options.Subject, firstFew(names))
	}
	hasRuns := func(p answer.Project) bool { return len(p.Jobs) > 0 }
	if options.Branch != "" && !slices.ContainsFunc(chosen, hasRuns) {
		return nil, fmt.Errorf("no run is of the branch %q; "+
			"`depgraph ingest github:OWNER/REPO --branch NAME` fetches one",
			options.Branch)
	}
	return chosen, nil
}

// projectsCalled finds a project by its whole name, or else by its repository's name or one of its crates.
func projectsCalled(all []answer.Project, name string) []answer.Project {
	name = crate.Fold(strings.TrimPrefix(name, "github:"))
	var exact, loose []answer.Project
	for _, p := range all {
		switch {
		case crate.Fold(p.Subject) == name:
			exact = append(exact, p)
		case crate.Fold(path.Base(p.Subject)) == name || slices.ContainsFunc(p.Crates, func(c string) bool { return crate.Fold(c) == name }):
			loose = append(loose, p)
		}
	}
	if len(exact) > 0 {
		return exact
	}
	return loose
}
