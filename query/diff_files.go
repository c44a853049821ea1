package query

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"depgraph/internal/crate"
	"depgraph/internal/run"
	"depgraph/internal/store"
	"depgraph/query/answer"
)

// DiffSide is one side of [DiffFiles].
type DiffSide struct {
	Scope
	Name string // the file's, or else the run's as [Diff] takes it
	// IsFile says that the scope's database holds the runs of that file, and nothing else.
	IsFile bool
	// IsLockfile says that the file was a lockfile, and so that the database holds that and no run.
	IsLockfile bool
}

// DiffFiles compares two runs, or two lockfiles, that are in different databases. Of files that hold several jobs it takes
// the job that is named, or else the first that passed in A and failed in B.
func DiffFiles(ctx context.Context, a, b DiffSide, job string) (*DiffResult, error) {
	if a.IsLockfile || b.IsLockfile {
		return diffLockfiles(ctx, a, b)
	}
	before, err := a.candidates(ctx, job)
	if err != nil {
		return nil, err
	}
	after, err := b.candidates(ctx, job)
	if err != nil {
		return nil, err
	}
	result := newDiffResult(a.Name, b.Name)
	if len(before) == 1 && len(after) == 1 {
		result.compareRuns(before[0], after[0], nil)
		return result, nil
	}
	for _, bad := range after {
		good := slices.IndexFunc(before, func(r *run.Run) bool { return r.Job == bad.Job })
		onlyPair := len(before) == 1 || len(after) == 1
		if good >= 0 && (onlyPair || before[good].Outcome == run.Pass && bad.Outcome.Failed()) {
			result.addCaveat(answer.Caveat{Kind: answer.JobChosen, About: bad.Job})
			result.compareRuns(before[good], bad, nil)
			return result, nil
		}
	}
	return nil, fmt.Errorf("no job passed in %s and failed in %s; choose one with --job: %s",
		a.Name, b.Name, quotedJobs(slices.Concat(before, after)))
}

func diffLockfiles(ctx context.Context, a, b DiffSide) (*DiffResult, error) {
	if a.IsLockfile != b.IsLockfile {
		return nil, fmt.Errorf("only one of %s and %s is a lockfile; give two lockfiles, or two logs", a.Name, b.Name)
	}
	before, err := a.lockedRun(ctx)
	if err != nil {
		return nil, err
	}
	after, err := b.lockedRun(ctx)
	if err != nil {
		return nil, err
	}
	result := newDiffResult(a.Name, b.Name)
	result.Kind = "lockfiles"
	result.comparePackages(before, after, nil)
	return result, nil
}

// lockedRun returns a run of which nothing is known but that it had the side's lockfile.
func (s DiffSide) lockedRun(ctx context.Context) (*run.Run, error) {
	return store.Reading(ctx, store.Scope(s.Scope), func(db *store.DB, _ store.Filter) (*run.Run, error) {
		resolution, err := db.FirstLockfile(ctx)
		if err != nil {
			return nil, err
		}
		locked := &run.Run{FittingLockfiles: 1}
		for _, p := range resolution.Dependencies(crate.Package{}) {
			locked.Packages[run.PhaseLocked] = append(locked.Packages[run.PhaseLocked], &run.Dependency{Package: p})
		}
		return locked, nil
	})
}

// candidates returns the runs that a side may mean.
func (s DiffSide) candidates(ctx context.Context, job string) ([]*run.Run, error) {
	runs, err := store.Reading(ctx, store.Scope(s.Scope), func(db *store.DB, filter store.Filter) ([]*run.Run, error) {
		if !s.IsFile {
			found, err := db.FindRun(ctx, filter, s.Name, store.WithPackages)
			return []*run.Run{found}, err
		}
		var all []*run.Run
		err := db.Records(ctx, filter, store.WithPackages, func(r *run.Run) error {
			all = append(all, r)
			return nil
		})
		return all, err
	})
	switch {
	case err != nil && !s.IsFile:
		return nil, fmt.Errorf("there is no file %s, and no such run either: %w", s.Name, err)
	case err != nil:
		return nil, err
	case job == "" || len(runs) <= 1:
		slices.SortStableFunc(runs, func(a, b *run.Run) int { return strings.Compare(a.Job, b.Job) })
		return runs, nil
	}
	named := slices.IndexFunc(runs, func(r *run.Run) bool { return r.Job == job })
	if named < 0 {
		return nil, fmt.Errorf("%s has no job %q; name one of %s", s.Name, job, quotedJobs(runs))
	}
	return runs[named : named+1], nil
}

func quotedJobs(runs []*run.Run) string {
	names := make([]string, len(runs))
	for i, r := range runs {
		names[i] = fmt.Sprintf("%q", r.Job)
	}
	slices.Sort(names)
	return firstFew(slices.Compact(names))
}
