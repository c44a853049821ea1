package query

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"depgraph/internal/blame"
	"depgraph/internal/run"
	"depgraph/internal/store"
	"depgraph/query/answer"
)

// ShowFileOptions names the runs of one file, and a database to compare them with.
type ShowFileOptions struct {
	Name    string // the file's, for messages
	Runs    string // a database that holds the file's runs with their logs, and nothing else
	Job     string // the job to show, of several; else the first that failed
	Context int    // as in [ShowOptions]
	Folder  string // likewise
	Known   Scope  // the database at hand, which need not exist
}

// ShownFile is what [ShowFile] adds to a run.
type ShownFile struct {
	Runs   int    `json:"runs"`   // that the file holds
	Others []Run  `json:"others"` // the first of the rest, failures first
	Known  *Known `json:"known"`  // null without a database, and for a run that did not fail
}

// Known is what a database holds on a failure that was read from elsewhere.
type Known struct {
	Database string         `json:"database"` // its path
	Runs     int            `json:"runs"`     // other failures with the same signature
	Subjects int            `json:"subjects"` // among them
	Example  *int64         `json:"example"`  // the id of the latest
	Same     *int64         `json:"same"`     // the id of this very log, if the database has it
	Packages []KnownPackage `json:"packages"` // the implicated ones that it has seen
	Problem  string         `json:"problem"`  // why it could not be read; else empty
}

// KnownPackage is what a database holds on one version.
type KnownPackage struct {
	Package    string          `json:"package"`    // name@version
	Compiled   int             `json:"compiled"`   // runs that built it
	Passed     int             `json:"passed"`     // of them
	Implicated int             `json:"implicated"` // runs whose failure points at it
	Verdict    *answer.Verdict `json:"verdict"`    // of blame's finding on it, if there is one
	SameError  bool            `json:"same_error"` // that finding is about this failure's signature
	Clean      *string         `json:"clean"`      // the nearest version with evidence of working
}

// ShowFile explains a log from its file, and adds what a database at hand knows of its failure.
func ShowFile(ctx context.Context, options ShowFileOptions) (*ShowResult, error) {
	var shown *run.Run
	read := func(db *store.DB, filter store.Filter) (*ShowResult, error) {
		runs, err := failuresFirst(ctx, db, filter)
		if err != nil {
			return nil, err
		}
		chosen, err := options.choose(runs)
		if err != nil {
			return nil, err
		}
		shown, err = db.Record(ctx, runs[chosen].ID, store.WithPackages|store.WithLog)
		if err != nil {
			return nil, err
		}
		result, err := showRun(ctx, db, shown, options.Context, options.Folder)
		if err != nil {
			return nil, err
		}
		result.File = otherRuns(runs, chosen)
		return result, nil
	}
	result, err := store.Reading(ctx, store.Scope{Database: options.Runs}, read)
	if err != nil {
		return nil, err
	}
	// More is known of a stored run, such as its lockfile. But the file may have been written anew since it was ingested.
	if stored := storedRuns(ctx, options.Known, options.Name); len(stored) == 1 && stored[0].Log.Digest == shown.Log.Digest {
		return Show(ctx, ShowOptions{Scope: options.Known, Run: stored[0].ID.String(), Context: options.Context, Folder: options.Folder})
	}
	_, missing := os.Stat(cmp.Or(options.Known.Database, store.DefaultPath))
	if missing == nil && shown.Outcome.Failed() {
		result.addKnown(ctx, options.Known, shown)
	}
	return result, ctx.Err()
}

// failuresFirst returns a database's runs: the explained failures, the other failures, the unfinished, the passes.
func failuresFirst(ctx context.Context, db *store.DB, filter store.Filter) ([]*run.Run, error) {
	var runs []*run.Run
	err := db.Records(ctx, filter, 0, func(r *run.Run) error {
		runs = append(runs, r)
		return nil
	})
	rank := func(r *run.Run) int {
		switch {
		case r.Outcome == run.Pass:
			return 3
		case r.Outcome == run.Unknown:
			return 2
		case r.Failure.Cause == run.Unexplained:
			return 1
		}
		return 0
	}
	slices.SortStableFunc(runs, func(a, b *run.Run) int { return rank(a) - rank(b) })
	return runs, err
}

// choose returns the position of the run to show.
func (o ShowFileOptions) choose(runs []*run.Run) (int, error) {
	if len(runs) == 0 {
		return 0, fmt.Errorf("%s holds no log of cargo; `depgraph check` reads a lockfile", o.Name)
	}
	chosen := slices.IndexFunc(runs, func(r *run.Run) bool { return o.Job == "" || r.Job == o.Job })
	if chosen < 0 {
		return 0, fmt.Errorf("%s has no job %q; name one of %s", o.Name, o.Job, quotedJobs(runs))
	}
	return chosen, nil
}

func otherRuns(runs []*run.Run, chosen int) *ShownFile {
	const most = 20
	file := &ShownFile{Runs: len(runs), Others: []Run{}}
	for i, r := range runs {
		if i != chosen && len(file.Others) < most {
			file.Others = append(file.Others, newRun(r))
		}
	}
	return file
}

// addKnown never fails, since the explanation of the log stands without the database.
func (s *ShowResult) addKnown(ctx context.Context, scope Scope, shown *run.Run) {
	s.File.Known = &Known{Database: cmp.Or(scope.Database, store.DefaultPath), Packages: []KnownPackage{}}
	_, err := store.Reading(ctx, store.Scope(scope), func(db *store.DB, filter store.Filter) (struct{}, error) {
		return struct{}{}, s.readKnown(ctx, db, filter, shown)
	})
	if err != nil {
		s.File.Known.Problem = err.Error()
	}
}

// readKnown counts the failures like a run's, and looks up its implicated packages.
// If the database has the very run, its explanation is this one's too.
func (s *ShowResult) readKnown(ctx context.Context, db *store.DB, filter store.Filter, shown *run.Run) error {
	known := s.File.Known
	alike, err := db.FailuresLike(ctx, filter, shown)
	if err != nil {
		return err
	}
	known.Runs, known.Subjects = alike.Runs, alike.Subjects
	if alike.Runs > 0 {
		known.Example = new(int64(alike.Example))
	}
	if alike.Same != 0 {
		known.Same = new(int64(alike.Same))
	}
	a, err := analyse(ctx, db, filter)
	if err != nil {
		return err
	}
	for _, i := range shown.Failure.Implicated {
		p, seen := a.knownPackage(i)
		if !seen {
			continue
		}
		known.Packages = append(known.Packages, p)
		if p.Clean != nil && p.SameError && shown.Failure.Cause == run.InDependency {
			s.Commands = s.failure.PutWayOutFirst(s.Commands, i.Package, *p.Clean)
		}
	}
	return s.addExplanation(ctx, db, filter, cmp.Or(alike.Same, shown.ID))
}

func (a *analysis) knownPackage(implicated run.Implicated) (KnownPackage, bool) {
	p := implicated.Package
	id := slices.Index(a.Packages, p)
	if id < 0 || p.Version == "" || a.Versions[id] == (blame.Counts{}) {
		return KnownPackage{}, false
	}
	counts := a.Versions[id]
	known := KnownPackage{Package: p.String(), Compiled: counts.Compiled, Passed: counts.Passed, Implicated: counts.Implicated}
	for _, f := range a.Findings {
		if f.Crate == p.Name && slices.Contains(f.Versions, p.Version) && !known.SameError {
			known.Verdict = new(f.Verdict)
			known.SameError = f.Signature == implicated.Signature
			known.Clean = answer.Nullable(f.WayOut(p.Version))
		}
	}
	return known, true
}

// IsStoredSubject reports whether a name means a stored run by its id or its subject. A file of that
// name, such as the program that was built, is then not what was asked for.
func IsStoredSubject(ctx context.Context, scope Scope, name string) bool {
	if strings.ContainsAny(name, `\`) || strings.HasPrefix(name, ".") {
		return false
	}
	runs := storedRuns(ctx, scope, name)
	return len(runs) > 0 && !strings.HasSuffix("/"+runs[0].Source(), "/"+name)
}

// storedRuns returns the runs that a name fits, or none if the database cannot be read.
func storedRuns(ctx context.Context, scope Scope, name string) []*run.Run {
	runs, _ := store.Reading(ctx, store.Scope(scope), func(db *store.DB, filter store.Filter) ([]*run.Run, error) {
		return db.FindRuns(ctx, filter, name)
	})
	return runs
}
