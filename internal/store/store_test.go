package store

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	sqlite3 "modernc.org/sqlite/lib"

	"depgraph/internal/crate"
	"depgraph/internal/run"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func emptyDatabase(t *testing.T) *Writer {
	w, err := Create(t.Context(), filepath.Join(t.TempDir(), "runs.db"))
	check(t, err)
	t.Cleanup(func() { check(t, w.Close()) })
	return w
}

// ingest adds copies of some runs, and settles them.
func ingest(t *testing.T, w *Writer, runs ...run.Run) *Settlement {
	t.Helper()
	for _, r := range runs {
		_, err := w.Add(t.Context(), &r)
		check(t, err)
	}
	settlement, err := w.Settle(t.Context())
	check(t, err)
	check(t, w.MarkSettled(t.Context(), settlement))
	check(t, w.Commit(t.Context()))
	return settlement
}

// rows returns the one column of a query, on one line.
func rows(t *testing.T, w *Writer, query string) string {
	t.Helper()
	values, err := column[string](t.Context(), w.DB, query)
	check(t, err)
	return strings.Join(values, "; ")
}

func dependencies(list string) (all []*run.Dependency) {
	for name := range strings.FieldsSeq(list) {
		all = append(all, &run.Dependency{Package: crate.ParsePackage(name)})
	}
	return all
}

func passed(id run.ID) run.Run {
	return run.Run{
		ID:      id,
		Subject: crate.Package{Name: "app", Version: "0.1.0"},
		Outcome: run.Pass,
		Log:     run.Log{Member: id.String() + ".log", Digest: run.Digest(id), Size: 100},
	}
}

func TestARunComesBackAsItWent(t *testing.T) {
	want := run.Run{
		ID:      1,
		Subject: crate.Package{Name: "app", Version: "0.1.0"},
		Setting: run.Setting{
			Experiment: "ex", Toolchain: "beta", Side: run.End, Mode: "check-only", Target: crate.CraterTarget,
			Labels: run.NewLabels(map[string]string{"os": "linux"}),
		},
		Provenance: run.Provenance{
			StartedAt: time.Date(2026, 3, 1, 3, 7, 0, 0, time.UTC), Job: "test", Attempt: 2, Repository: "org/app",
			Commit: "abc", Branch: "main", URL: "https://example.com/1", Rustc: "1.95.0", Runner: "ubuntu",
			PullRequest: true, Workflow: "ci.yml", Author: "bot", Cache: run.CacheHit,
		},
		Log:      run.Log{Origin: "logs/", Member: "a", Digest: 7, Size: 8, Filed: run.Regressed, JobKey: 9, Kept: []byte("x")},
		Steps:    []run.StepStart{{Step: run.Build, Line: 1}, {Step: run.Test, Line: 5}},
		Progress: run.TestsStarted,
		Outcome:  run.TestFail,
		Failure: run.Failure{
			Step: run.Test, Kind: run.TestFailure, Cause: run.InDependency, Label: "l", Signature: "s", Message: "m",
			Evidence: "e", Line: 6, Place: "p",
			Implicated: []run.Implicated{{
				Package: crate.Package{Name: "leaf", Version: "1.0.0"}, Role: run.Failed, Line: 6,
				Kind: run.TestFailure, Cause: run.InDependency, Signature: "s", Message: "m",
			}},
		},
		Reported:    "test-fail:unknown",
		FailedTests: []string{`a "b"`, "c"},
		Updates:     []run.Update{{Crate: "leaf", From: "0.9.0", To: "1.0.0"}, {Crate: "new", To: "1.0.0"}},
	}
	want.Packages[run.PhaseCompiled] = dependencies("leaf@1.0.0 mid@2.0.0")
	want.Packages[run.PhaseInferred] = dependencies("deep@1.0.0")
	w := emptyDatabase(t)
	ingest(t, w, want)
	got, err := w.Record(t.Context(), 1, WithPackages|WithLog)
	check(t, err)
	if diff := cmp.Diff(&want, got, cmpopts.IgnoreFields(run.Dependency{}, "Ref")); diff != "" {
		t.Error(diff)
	}
	for query, want := range map[string]string{
		"SELECT started_at || ' ' || job || ' ' || attempt || ' ' || commit_id FROM runs": "2026-03-01T03:07:00Z test 2 abc",
		"SELECT name FROM failed_tests": `a "b"; c`,
		"SELECT name || ' ' || coalesce(from_version, 'NULL') || ' ' || to_version FROM updates": "leaf 0.9.0 1.0.0; new NULL 1.0.0",
	} {
		if got := rows(t, w, query); got != want {
			t.Errorf("%s: %s", query, got)
		}
	}
}

func bothOrders(t *testing.T, a, b run.Run, query, want string) {
	t.Helper()
	for _, order := range [][]run.Run{{a, b}, {b, a}, {a, b, a, b}} {
		w := emptyDatabase(t)
		for _, r := range order {
			r.Packages[run.PhaseInferred] = dependencies(strings.Trim(fmt.Sprint(r.PackagesIn(run.PhaseInferred)), "[]"))
			ingest(t, w, r)
		}
		if got := rows(t, w, query); got != want {
			t.Errorf("%s first: %s, want %s", order[0].Source(), got, want)
		}
	}
}

func TestSightingsOfOneRunJoinInEitherOrder(t *testing.T) {
	cut := passed(1)
	cut.Outcome, cut.Failure.Cause = run.Unknown, run.Unexplained
	cut.Log = run.Log{Member: "cut.log", Digest: 2, Size: 50}
	bothOrders(t, cut, passed(1), "SELECT outcome || ' ' || source FROM runs", "pass 1.log")

	result := cut
	result.Log = run.Log{Member: "results.json"}
	result.Settle("build-fail:oom")
	bothOrders(t, cut, result, "SELECT outcome || ' ' || cause || ' ' || spurious || ' ' || source FROM runs",
		"build-fail infrastructure 1 cut.log")

	archived := passed(1)
	archived.Log.Origin = "all.tar/"
	bothOrders(t, archived, passed(1), "SELECT source FROM runs", "1.log")

	indexed := passed(1)
	indexed.Packages[run.PhaseInferred] = dependencies("deep@1.0.0")
	bothOrders(t, indexed, passed(1), "SELECT name FROM run_packages", "deep")
}

func TestOneJobByTwoRoutesIsOneRun(t *testing.T) {
	zipped, fetched := passed(2), passed(1)
	zipped.Log.JobKey, zipped.Job = 9, "test"
	fetched.Log.JobKey, fetched.Attempt = 9, 2
	bothOrders(t, zipped, fetched, "SELECT id || ' ' || job || ' ' || attempt FROM runs", "1 test 2")
}

func TestTwoRunsWithOneIDBothStay(t *testing.T) {
	other := passed(2)
	other.ID, other.Subject.Name = 1, "other"
	w := emptyDatabase(t)
	ingest(t, w, passed(1), other, other)
	if got := rows(t, w, "SELECT id || ' ' || subject FROM runs ORDER BY id"); got != "1 app; 2 other" {
		t.Error(got)
	}
}

func TestARetiredRunStaysOut(t *testing.T) {
	joined := passed(1)
	joined.Packages[run.PhaseCompiled] = dependencies("leaf@1.0.0")
	w := emptyDatabase(t)
	ingest(t, w, joined)
	removed, err := w.Retire(t.Context(), Identity{ID: 1, Digest: 1})
	check(t, err)
	ingest(t, w, passed(2), joined)
	withLeaf, err := w.runsWith(t.Context(), joined.Packages[run.PhaseCompiled][0].Ref, segmentIDs{})
	check(t, err)
	if got := rows(t, w, "SELECT id FROM runs"); !removed || got != "2" || len(slices.Concat(withLeaf[:]...)) > 0 {
		t.Errorf("removed: %v; the runs are %s, and those with its package %v", removed, got, withLeaf)
	}
	if added := w.Added(); added.Runs != 1 {
		t.Errorf("%+v", added)
	}
}

func TestRivalsPairByJobOrLabel(t *testing.T) {
	for name, c := range map[string]struct {
		runs     []string // SIDE JOB LABEL, with ids from 1
		pairs    string
		unpaired int
	}{
		"no rivals":         {[]string{"start a x", "end b y"}, "1+2", 0},
		"one side only":     {[]string{"end - -", "end - -"}, "+1; +2", 0},
		"by job":            {[]string{"start a old", "start b old", "end b new", "end a new"}, "1+4; 2+3", 0},
		"by label":          {[]string{"start old x", "start old y", "end new y", "end new x"}, "1+4; 2+3", 0},
		"by both":           {[]string{"start a x", "start a y", "start b x", "end a x"}, "1+4; 2+; 3+", 2},
		"nothing to go by":  {[]string{"start - -", "start - -", "end - -"}, "+3; 1+; 2+", 3},
		"no pair by chance": {[]string{"start a -", "end a -", "start b -", "end c -"}, "+4; 1+2; 3+", 2},
	} {
		w := emptyDatabase(t)
		var last *Settlement
		for i, words := range c.runs {
			fields := strings.Split(strings.ReplaceAll(words, "-", ""), " ")
			r := passed(run.ID(i + 1))
			r.Side, r.Job = run.Side(fields[0]), fields[1]
			if fields[2] != "" {
				r.Labels = run.NewLabels(map[string]string{"os": fields[2]})
			}
			last = ingest(t, w, r)
		}
		got := rows(t, w, "SELECT coalesce(start_run, '') || '+' || coalesce(end_run, '') FROM pairs ORDER BY 1")
		if got != c.pairs || last.Unpaired != c.unpaired {
			t.Errorf("%s: %s, with %d unpaired", name, got, last.Unpaired)
		}
	}
}

func TestANameThatTwoOwnersHaveIsAmbiguous(t *testing.T) {
	first, second := passed(1), passed(2)
	first.Subject.Name, second.Subject.Name = "ann/tool", "bob/tool"
	w := emptyDatabase(t)
	ingest(t, w, first, second)
	_, err := w.FindRun(t.Context(), Filter{}, "tool", 0)
	if err == nil || !strings.Contains(err.Error(), "ann/tool") || !strings.Contains(err.Error(), "bob/tool") {
		t.Errorf("got %v", err)
	}
}

func TestTheNextIngestSettlesWhatAKilledOneLeft(t *testing.T) {
	w := emptyDatabase(t)
	ingest(t, w, passed(1))
	resolution := &crate.Resolution{Source: crate.FromLockfile, Nodes: []crate.Resolved{
		{Name: "app", Version: "0.1.0", Member: true, Deps: []int{1}}, {Name: "leaf", Version: "1.0.0"},
	}}
	id, err := w.AddLockfile(t.Context(), Lockfile{Resolution: resolution})
	check(t, err)
	check(t, w.OfferLockfile(t.Context(), id, resolution, crate.Package{}))
	check(t, w.Commit(t.Context()))

	next, err := Create(t.Context(), w.Path)
	check(t, err)
	defer func() { check(t, next.Close()) }()
	ingest(t, next)
	r, err := next.Record(t.Context(), 1, WithPackages)
	check(t, err)
	own, err := next.LockfileOf(t.Context(), r)
	check(t, err)
	if !r.HasWholeLockfile() || len(r.Packages[run.PhaseLocked]) != 1 || !cmp.Equal(own, resolution, cmpopts.EquateEmpty()) {
		t.Errorf("the run is %+v, and its lockfile %+v", r, own)
	}
}

func TestWritesBindEveryKindOfValueAndExplainTheirErrors(t *testing.T) {
	w := emptyDatabase(t)
	check(t, w.do(t.Context(), "CREATE TABLE kinds (value UNIQUE)"))
	large := strings.Repeat("x", 3<<20)
	for _, c := range []struct {
		value any
		want  string
	}{
		{nil, "null 0"}, {"", "text 0"}, {run.Pass, "text 4"}, {large, "text 3145728"}, {"a\x00b", "text 3"},
		{[]byte{}, "blob 0"}, {[]byte{0, 1}, "blob 2"}, {true, "integer 1"}, {PackageID(-12), "integer 3"},
		{jsonList[string]{"a"}, "text 5"}, {jsonList[string]{}, "null 0"},
	} {
		result, err := w.exec(t.Context(), "INSERT INTO kinds VALUES (?)", c.value)
		check(t, err)
		var got string
		const describe = "SELECT typeof(value) || ' ' || coalesce(octet_length(value), 0) FROM kinds WHERE rowid = ?"
		check(t, w.one(t.Context(), describe, []any{result.lastID}, &got))
		if got != c.want || result.rows != 1 {
			t.Errorf("a %T is stored as %s in %d rows, want %s", c.value, got, result.rows, c.want)
		}
	}
	if err := w.do(t.Context(), "INSERT INTO kinds VALUES (?)", true); errorCode(err) != sqlite3.SQLITE_CONSTRAINT {
		t.Errorf("a repeated value gives %v", err)
	}
}
