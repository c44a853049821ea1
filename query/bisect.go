package query

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"depgraph/internal/crate"
	"depgraph/internal/rebuild"
	"depgraph/internal/rebuild/lockfile"
	"depgraph/internal/run"
	"depgraph/internal/store"
	"depgraph/query/answer"
)

// BisectOptions names a project to rebuild, and says how.
type BisectOptions struct {
	Database string // gives suspects and keeps the outcome; it need not exist, except with Run
	Dir      string // the project; with Run, the folder whose Cargo configuration names the registry
	Run      string // a run of the database to rebuild, in place of a project

	Good      string        // a lockfile, a revision, a date or a run that worked; may be empty
	GoodRuns  string        // if Good is a log, a database that holds its runs and nothing else
	Crates    []string      // suspects, each NAME or NAME@VERSION with a release that worked
	Command   []string      // `cargo test` if empty
	Toolchain string        // in place of the project's or the run's
	Timeout   time.Duration // for one run of the command; 0 for none
	Repeat    int           // how often to run each trial; once if 0
	MaxBuilds int           // 0 for no limit

	// Trials are confined by default. Where no sandbox works, only the two lockfiles' own versions are built.
	Sandbox   bool     // build nothing where no sandbox works, and trust the project less; always so with Run
	NoSandbox bool     // build unconfined
	Env       []string // names of variables to let into the sandbox

	// Ignored are files that change while this runs, such as its own output, and are no part of the project.
	Ignored []fs.FileInfo
	// Check may refuse a project by the path of its lockfile, before any build. It may be nil.
	Check    func(lockfilePath string) error
	Progress answer.BisectProgress // may be nil
	// Describe puts a result into words, so that the database can keep its reason. It may be nil.
	Describe func(*BisectResult)
}

// BisectResult is what `depgraph bisect` found.
type BisectResult = answer.BisectResult

// Bisect builds a copy of a project under other versions, until the cause of its failure and the repair are certain.
// Where there is a database, it stores the outcome.
func Bisect(ctx context.Context, options BisectOptions) (*BisectResult, error) {
	question := options.question()
	if options.Run != "" {
		var err error
		if question.Run, err = runToRebuild(ctx, options.Database, options.Run); err != nil {
			return nil, err
		}
	}
	if options.GoodRuns != "" {
		var err error
		if question.GoodRuns, err = allRuns(ctx, options.GoodRuns); err != nil {
			return nil, err
		}
	}
	info, err := os.Stat(options.Database)
	hasDatabase := err == nil && info.Size() > 0
	if hasDatabase {
		question.ReadLeads = func(ctx context.Context, bad *lockfile.File) (rebuild.Leads, error) {
			return readLeads(ctx, Scope{Database: options.Database}, bad)
		}
		question.FindRun = func(ctx context.Context, name string) (*run.Run, error) {
			return findOneRun(ctx, options.Database, name, func(r *run.Run) bool { return r.Outcome == run.Pass })
		}
		question.OwnFiles = []string{options.Database, options.Database + "-wal", options.Database + "-shm"}
	}
	found, err := rebuild.Run(ctx, question)
	if err != nil {
		return nil, err
	}
	result := &found.BisectResult
	if options.Describe != nil {
		options.Describe(result)
	}
	if hasDatabase && !found.CanGoOn {
		if err := storeRebuild(ctx, options.Database, found); err != nil {
			result.Remarks = append(result.Remarks, answer.Remark{Kind: answer.NotStored, Detail: err.Error()})
		}
	}
	return result, nil
}

func (o BisectOptions) question() rebuild.Options {
	return rebuild.Options{
		Dir:       o.Dir,
		Good:      o.Good,
		Crates:    o.Crates,
		Command:   o.Command,
		Toolchain: o.Toolchain,
		Timeout:   o.Timeout,
		Repeat:    o.Repeat,
		MaxBuilds: o.MaxBuilds,
		Sandbox:   o.Sandbox,
		NoSandbox: o.NoSandbox,
		Env:       o.Env,
		Ignored:   o.Ignored,
		Check:     o.Check,
		Progress:  o.Progress,
	}
}

// allRuns reads a database's runs, with their packages. It does not return nil for none.
func allRuns(ctx context.Context, database string) ([]*run.Run, error) {
	return store.Reading(ctx, store.Scope{Database: database}, func(db *store.DB, filter store.Filter) ([]*run.Run, error) {
		runs := []*run.Run{}
		err := db.Records(ctx, filter, store.WithPackages, func(r *run.Run) error {
			runs = append(runs, r)
			return nil
		})
		return runs, err
	})
}

// findOneRun reads a run with its packages. If the name fits several, as those of a pair, only one may be meant.
func findOneRun(ctx context.Context, database, name string, isMeant func(*run.Run) bool) (*run.Run, error) {
	read := func(db *store.DB, filter store.Filter) (*run.Run, error) {
		found, err := db.FindRuns(ctx, filter, name)
		if err != nil {
			return nil, err
		}
		meant := slices.DeleteFunc(slices.Clone(found), func(r *run.Run) bool { return !isMeant(r) })
		if len(meant) == 1 {
			found = meant
		}
		if len(found) > 1 {
			return nil, store.Ambiguous(name, found)
		}
		return db.Record(ctx, found[0].ID, store.WithPackages)
	}
	return store.Reading(ctx, store.Scope{Database: database}, read)
}

// runToRebuild reads the run that --run names.
func runToRebuild(ctx context.Context, database, name string) (*run.Run, error) {
	r, err := findOneRun(ctx, database, name, func(r *run.Run) bool { return r.Outcome.Failed() })
	if err != nil {
		return nil, err
	}
	if !crate.IsName(r.Subject.Name) || !crate.IsVersion(r.Subject.Version) {
		return nil, fmt.Errorf("the subject of run %s is not a published crate, so it cannot be fetched; "+
			"check it out, and run `depgraph bisect DIR --sandbox`", r.ID)
	}
	return r, nil
}
