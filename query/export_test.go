package query_test

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/parquet-go/parquet-go"
	"github.com/rogpeppe/go-internal/lockedfile"
	"golang.org/x/sync/errgroup"

	"depgraph/ingest"
	"depgraph/internal/run"
	"depgraph/internal/store"
	"depgraph/internal/testkit"
	"depgraph/query"
	"depgraph/query/answer"
)

const (
	gpuLogs    = "../testdata/gpu"
	craterLogs = "../testdata/experiment"
)

func export(t *testing.T, out string, scopes ...query.Scope) {
	t.Helper()
	for _, scope := range scopes {
		_, err := query.Export(t.Context(), query.ExportOptions{Scope: scope, Out: out})
		testkit.Must(t, err)
	}
}

func copyOf(t *testing.T, database string) query.Scope {
	t.Helper()
	data, err := os.ReadFile(database)
	testkit.Must(t, err)
	return query.Scope{Database: testkit.Write(t, t.TempDir(), "copy.db", data)}
}

// rowText writes a row of a table in one form, whether it is from a view or a file.
func rowText(table string, row map[string]any) string {
	if table != "runs" && table != "pairs" { // the others have it only as their partition
		delete(row, "experiment")
	}
	parts := []string{table}
	for _, name := range slices.Sorted(maps.Keys(row)) {
		if row[name] != nil {
			parts = append(parts, fmt.Sprintf("%s=%#v", name, row[name]))
		}
	}
	return strings.Join(parts, " ")
}

type viewReader struct {
	view    string
	columns []string
	rows    []string
}

func (r *viewReader) Columns(names []string) error {
	r.columns = names
	return nil
}

func (r *viewReader) Row(values []driver.Value) error {
	row := map[string]any{}
	for i, value := range values {
		row[r.columns[i]] = value
	}
	r.rows = append(r.rows, rowText(r.view, row))
	return nil
}

// viewRows returns every row of every view, so a view or a column that the export forgets fails these tests.
// With a DSN, it reads the tables of those names on Trino.
func viewRows(t *testing.T, scope query.Scope, dsn string) []string {
	var reader viewReader
	stored := testkit.SQL(t, scope, "SELECT name FROM sqlite_schema WHERE type = 'view'")
	for reader.view = range strings.FieldsSeq(stored + " findings finding_versions explanations projects families") {
		testkit.Must(
			t,
			query.SQL(t.Context(), query.SQLOptions{Scope: scope, Query: "SELECT * FROM " + reader.view, Trino: dsn}, &reader),
		)
	}
	return slices.Sorted(slices.Values(reader.rows))
}

// datasetRows reads a dataset as Hive does, and wants nothing else in it.
func datasetRows(t *testing.T, out string) (all []string) {
	testkit.Must(t, fs.WalkDir(os.DirFS(out), ".", func(name string, entry fs.DirEntry, err error) error {
		if name != "." && strings.HasPrefix(entry.Name(), ".") {
			t.Errorf("%s was left", name)
		}
		if err != nil || entry.IsDir() || name == "trino.sql" {
			return err
		}
		table, _, _ := strings.Cut(name, "/")
		rows, err := parquet.ReadFile[any](filepath.Join(out, name))
		for _, row := range rows {
			row := row.(map[string]any)
			experiment, partitioned := strings.CutPrefix(path.Base(path.Dir(name)), "experiment=")
			if partitioned && experiment != "__HIVE_DEFAULT_PARTITION__" {
				row["experiment"], _ = url.PathUnescape(experiment)
			}
			all = append(all, rowText(table, row))
		}
		return err
	}))
	slices.Sort(all)
	return all
}

func holdsExactly(t *testing.T, out string, scope query.Scope) {
	t.Helper()
	want := viewRows(t, scope, "")
	if diff := gocmp.Diff(want, datasetRows(t, out)); diff != "" || len(want) == 0 {
		t.Errorf("the dataset is not the database:\n%.3000s", diff)
	}
}

// holdsTheRunsOf is for a dataset that several databases wrote. Each brought the analysis of its own runs,
// so that need only be sound: one explanation for each failed run, and one row for each finding that they name.
func holdsTheRunsOf(t *testing.T, out string, scope query.Scope) {
	t.Helper()
	isAnalysis := regexp.MustCompile(`^(findings|finding_versions|explanations|projects|families) `).MatchString
	rows := datasetRows(t, out)
	want := slices.DeleteFunc(viewRows(t, scope, ""), isAnalysis)
	if diff := gocmp.Diff(want, slices.DeleteFunc(slices.Clone(rows), isAnalysis)); diff != "" {
		t.Errorf("the dataset is not the database:\n%.3000s", diff)
	}
	column := func(pattern string) (values []string) {
		for _, match := range regexp.MustCompile("(?m)^"+pattern).FindAllStringSubmatch(strings.Join(rows, "\n"), -1) {
			values = append(values, match[1])
		}
		return slices.Sorted(slices.Values(values))
	}
	failed := strings.Fields(testkit.SQL(t, scope, "SELECT run_id FROM explanations ORDER BY CAST(run_id AS TEXT)"))
	if diff := gocmp.Diff(failed, column(`explanations .*run_id=(\d+)`)); diff != "" {
		t.Errorf("the explained runs are not the failed ones:\n%s", diff)
	}
	findings := column(`findings .*? id=(\d+)`)
	for _, id := range column(`explanations finding_id=(\d+)`) {
		at, found := slices.BinarySearch(findings, id)
		if !found || slices.Contains(findings[at+1:], id) {
			t.Errorf("the finding %s is not there once", id)
		}
	}
}

func TestDatasetHoldsEachRowOnce(t *testing.T) {
	whole := testkit.Ingest(t, ingest.Options{}, gpuLogs, craterLogs)
	narrowed := func(toolchain string) query.Scope { return query.Scope{Database: whole.Database, Toolchain: toolchain} }
	var copies []query.Scope // of one database, which then got a shard each
	seed := testkit.Ingest(t, ingest.Options{}, gpuLogs)
	for shard := 1; shard <= 2; shard++ {
		options := ingest.Options{Database: copyOf(t, seed.Database).Database, Shard: shard, Shards: 2}
		copies = append(copies, testkit.Ingest(t, options, craterLogs))
	}
	for name, exports := range map[string][]query.Scope{
		"one database twice":     {whole, whole},
		"the same logs twice":    {testkit.Ingest(t, ingest.Options{}, gpuLogs, craterLogs), whole},
		"a moved database":       {whole, copyOf(t, whole.Database)},
		"copies":                 copies,
		"shards, then all":       {copies[0], copies[1], whole},
		"all, then a shard":      {whole, copies[1]},
		"all, then a part":       {whole, narrowed("1.97")},
		"a part, then all":       {narrowed("1.97"), whole},
		"each side of the pairs": {narrowed("1.95"), narrowed("1.97"), narrowed("1.95")},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			out := filepath.Join(t.TempDir(), "a [folder]*")
			export(t, out, exports...)
			holdsTheRunsOf(t, out, whole)
		})
	}
	t.Run("at the same time", func(t *testing.T) {
		out := t.TempDir()
		var group errgroup.Group
		for _, scope := range append(copies, whole, whole) {
			group.Go(func() error {
				_, err := query.Export(t.Context(), query.ExportOptions{Scope: scope, Out: out})
				return err
			})
		}
		testkit.Must(t, group.Wait())
		holdsTheRunsOf(t, out, whole)
	})
}

// addDecisions gives a database a mark, and two proofs: one of its first failed run, and one of no run.
func addDecisions(t *testing.T, scope query.Scope) {
	failed, err := strconv.ParseInt(testkit.SQL(t, scope, "SELECT min(run_id) FROM implicated"), 10, 64)
	testkit.Must(t, err)
	w, err := store.Create(t.Context(), scope.Database)
	testkit.Must(t, err)
	when := time.Date(2026, 6, 1, 0, 0, 0, 0, time.UTC)
	testkit.Must(t, w.AddMark(t.Context(), store.Mark{Issue: "3f9c1e7a", Status: "filed", Note: "a note", Time: when}))
	for i, id := range []run.ID{run.ID(failed), 0} {
		testkit.Must(t, w.AddRebuild(t.Context(), store.Rebuild{
			ID: run.ID(i + 1), FinishedAt: when, Subject: "app", Run: id, Verdict: "proven", Builds: 3,
			Proofs: []answer.PackageProof{{Name: "tickmark", Version: "0.3.1", Result: answer.Proven}},
		}))
	}
	testkit.Must(t, errors.Join(w.Commit(t.Context()), w.Close()))
}

func TestMarksAndProofsAreExportedOnce(t *testing.T) {
	scope := testkit.Ingest(t, ingest.Options{}, craterLogs)
	addDecisions(t, scope)
	testkit.Ingest(t, ingest.Options{Database: scope.Database}, gpuLogs)
	out := t.TempDir()
	export(t, out, scope, copyOf(t, scope.Database))
	holdsExactly(t, out, scope)
	for experiment, want := range map[string]string{"sample-beta": "1 2", "sample-gpu": "1 1"} {
		scope.Experiment = experiment
		if got := testkit.SQL(t, scope, "SELECT (SELECT count(*) FROM marks), count(*) FROM proofs"); got != want {
			t.Errorf("marks and proofs in %s: %s", experiment, got)
		}
	}
}

func TestExportDropsWhatItsDatabaseNoLongerHas(t *testing.T) {
	for _, toolchain := range []string{"", "1.95"} {
		scope := testkit.Ingest(
			t,
			ingest.Options{Experiment: "a/b=c%", Toolchain: "other"},
			"../testdata/golden/two-versions.log",
			gpuLogs,
		)
		backup := copyOf(t, scope.Database)
		testkit.Ingest(t, ingest.Options{Database: scope.Database}, craterLogs)
		out := t.TempDir()
		export(t, out, scope)
		testkit.Must(t, os.Rename(backup.Database, scope.Database))
		export(t, out, query.Scope{Database: scope.Database, Toolchain: toolchain})
		holdsExactly(t, out, scope)
		if _, err := os.Stat(filepath.Join(out, "runs", "experiment=sample-beta")); err == nil {
			t.Error("an empty partition is left")
		}
	}
}

func TestExportOverOneThatTheReleaseMade(t *testing.T) {
	out := t.TempDir()
	testkit.Must(t, os.CopyFS(out, os.DirFS("../testdata/format1/large-dataset")))
	scope := copyOf(t, "../testdata/format1/large.db")
	// A run that held several jobs gives way to them.
	t.Chdir("../testdata")
	testkit.Ingest(t, ingest.Options{Database: scope.Database}, "format1/sources/actions")
	export(t, out, testkit.Ingest(t, ingest.Options{Shard: 1, Shards: 2}, "experiment")) // this rewrites old files
	export(t, out, scope)
	holdsTheRunsOf(t, out, scope)
}

func TestHalfOfAPairDoesNotReplaceTheWhole(t *testing.T) {
	const pair = "../testdata/format1/sources/pair/"
	start := ingest.Options{Experiment: "upgrade", Subject: "mallow@0.1.0", Side: "start"}
	half := testkit.Ingest(t, start, pair+"start.log")
	end := ingest.Options{
		Database:   copyOf(t, half.Database).Database,
		Experiment: "upgrade",
		Subject:    "mallow@0.1.0",
		Side:       "end",
	}
	whole := testkit.Ingest(t, end, pair+"end.log")
	for _, order := range [][]query.Scope{{half, whole}, {whole, half}} {
		out := t.TempDir()
		export(t, out, order...)
		holdsExactly(t, out, whole)
	}
}

func TestExportWaitsForAnotherAndClearsUpAfterAKilledOne(t *testing.T) {
	t.Parallel()
	scope := testkit.Ingest(t, ingest.Options{}, gpuLogs)
	out := t.TempDir()
	staged := testkit.Write(t, out, ".export-123/runs/part-0.parquet", "half")
	lock, err := lockedfile.Edit(filepath.Join(out, ".export.lock"))
	testkit.Must(t, err)
	ctx, giveUp := context.WithCancel(t.Context())
	defer giveUp()
	_, err = query.Export(ctx, query.ExportOptions{Scope: scope, Out: out, Waiting: giveUp})
	if _, statErr := os.Stat(staged); !errors.Is(err, context.Canceled) || statErr != nil {
		t.Errorf("while another export ran: %v", cmp.Or(statErr, err))
	}
	testkit.Must(t, lock.Close())
	export(t, out, scope)
	holdsExactly(t, out, scope)
}

func TestDamagedEarlierFileIsNamed(t *testing.T) {
	out := t.TempDir()
	testkit.Write(t, out, "runs/experiment=sample-gpu/part-0.parquet", "PAR1 cut short")
	_, err := query.Export(t.Context(), query.ExportOptions{Scope: testkit.Ingest(t, ingest.Options{}, gpuLogs), Out: out})
	if left, _ := os.ReadDir(out); !strings.Contains(fmt.Sprint(err), "part-0.parquet is damaged") || len(left) != 1 {
		t.Errorf("%v, and the folder holds %v", err, left)
	}
}

func TestFailedExportLeavesNothing(t *testing.T) {
	scope, out := testkit.Ingest(t, ingest.Options{}, "../testdata/gpu"), t.TempDir()
	testkit.Write(t, out, "pairs", "in the way")
	_, err := query.Export(t.Context(), query.ExportOptions{Scope: scope, Out: out})
	if left, _ := os.ReadDir(out); err == nil || len(left) != 1 {
		t.Errorf("got %v, and the folder holds %v", err, left)
	}
	closed := closedAddress(t)
	_, err = query.Export(t.Context(), query.ExportOptions{Scope: scope, Out: filepath.Join(out, "new"), Trino: "http://me@" + closed + "?catalog=c&schema=s&extra_credentials=key:hunter2"})
	if _, statErr := os.Stat(filepath.Join(out, "new")); statErr == nil || err == nil || !strings.Contains(err.Error(), closed) || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("an unreachable Trino gave %v", err)
	}
}

func TestExportKeepsItsFolderAndWhatElseIsInIt(t *testing.T) {
	scope := testkit.Ingest(t, ingest.Options{}, gpuLogs)
	for _, own := range []string{"notes.txt", "work/notes.txt"} {
		out, link := t.TempDir(), filepath.Join(t.TempDir(), "link")
		testkit.Must(t, os.Symlink(out, link))
		notes := testkit.Write(t, out, own, "mine")
		before, err := os.Stat(out)
		testkit.Must(t, err)
		export(t, link, scope, copyOf(t, scope.Database))
		if after, err := os.Stat(out); err != nil || !os.SameFile(before, after) {
			t.Errorf("with %s, another folder took its place: %v", own, err)
		}
		testkit.Must(t, os.Remove(notes))
		holdsExactly(t, out, scope)
	}
}

func TestTheDDLNamesTheSettingThatItsLocationNeeds(t *testing.T) {
	scope := testkit.Ingest(t, ingest.Options{}, gpuLogs)
	for location, want := range map[string]string{"": "fs.hadoop.enabled=true", "s3://b/d": "fs.native-s3.enabled=true"} {
		result, err := query.Export(t.Context(), query.ExportOptions{Scope: scope, Out: t.TempDir(), Location: location})
		testkit.Must(t, err)
		if script, err := os.ReadFile(result.DDL); err != nil || !strings.Contains(string(script), want) {
			t.Errorf("for %q: %v\n%.300s", location, err, script)
		}
	}
}

func TestExportHasTheCommitsOfGitDependencies(t *testing.T) {
	scope := testkit.Ingest(t, ingest.Options{}, "../testdata/stale/nights", "../testdata/stale/tansy.lock",
		"../testdata/stale/plain/file-dependency.log")
	out := t.TempDir()
	export(t, out, scope, copyOf(t, scope.Database))
	holdsExactly(t, out, scope)
}
