package query_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/parquet-go/parquet-go"

	"depgraph/ingest"
	"depgraph/internal/testkit"
	"depgraph/query"
)

const twoVersions = "   Compiling tickmark v0.10.0\n   Compiling tickmark v0.3.4\n    Finished `dev` profile [unoptimized] target(s) in 1s\n"

// TestOnTrino needs a Trino that can read this machine's files. scripts/test-trino starts one.
func TestOnTrino(t *testing.T) {
	dsn := os.Getenv("DEPGRAPH_TRINO")
	if dsn == "" {
		t.Skip("DEPGRAPH_TRINO is not set; scripts/test-trino runs this test")
	}
	logs := t.TempDir()
	testkit.Write(t, logs, "two.log", twoVersions)
	testkit.Write(t, logs, "cut.log", "   Compiling tickmark v0.3.4\n")
	odd := testkit.Write(t, t.TempDir(), "odd.log", twoVersions)
	options := ingest.Options{Index: "../testdata/index", Labels: map[string]string{"os": "it's"}}
	whole, dataset := testkit.Ingest(t, options, "../testdata/gpu", "../testdata/experiment", logs), t.TempDir()
	testkit.Ingest(t, ingest.Options{Database: whole.Database, Experiment: "a/b=c%"}, odd)
	// As if from three machines.
	machines := []query.Scope{testkit.Ingest(t, ingest.Options{Experiment: "a/b=c%"}, odd)}
	for options.Shard, options.Shards = 1, 2; options.Shard <= 2; options.Shard++ {
		machines = append(machines, testkit.Ingest(t, options, "../testdata/gpu", "../testdata/experiment", logs))
	}
	for _, machine := range append(machines, machines[0]) {
		_, err := query.Export(t.Context(), query.ExportOptions{Scope: machine, Out: dataset, Trino: dsn})
		testkit.Must(t, err)
	}

	same := func(o query.SQLOptions) {
		o.Database = whole.Database
		want := testkit.Rows(t, o)
		o.Trino = dsn
		if diff := cmp.Diff(want, testkit.Rows(t, o)); diff != "" || want == "" {
			t.Errorf("%s gives %d bytes on SQLite, and on Trino:\n%s", o.Query, len(want), diff)
		}
	}
	for _, q := range query.List() {
		args := map[string]string{}
		for _, a := range q.Args {
			if a.Default == "" {
				args[a.Name] = "tickmark,cubecl*"
			}
		}
		same(query.SQLOptions{Query: q.Name, Args: args})
	}
	same(query.SQLOptions{Query: "shared", Scope: query.Scope{Experiment: "sample-beta", Toolchain: "1.95.0", Labels: options.Labels}})
	same(query.SQLOptions{Query: "SELECT subject FROM runs WHERE cause = :cause ORDER BY 1;", Args: map[string]string{"cause": "environment"}})

	crates := []string{"cudarc", "tickmark"}
	local, err := query.Blame(t.Context(), query.BlameOptions{Scope: whole, Crates: crates})
	testkit.Must(t, err)
	remote, err := query.Blame(t.Context(), query.BlameOptions{Crates: crates, Trino: dsn})
	testkit.Must(t, err)
	if diff := cmp.Diff(local.Versions, remote.Versions); diff != "" {
		t.Error(diff)
	}
	if err := query.SQL(t.Context(), query.SQLOptions{Query: "DROP TABLE runs", Trino: dsn}, nil); err == nil {
		t.Error("a write went through")
	}
}

func TestExportIsPartitionedAndRepeatable(t *testing.T) {
	scope, out := testkit.Ingest(t, ingest.Options{}, "../testdata/gpu", "../testdata/experiment"), t.TempDir()
	for range 2 {
		_, err := query.Export(t.Context(), query.ExportOptions{Scope: scope, Out: out})
		testkit.Must(t, err)
	}
	files, err := filepath.Glob(filepath.Join(out, "runs", "experiment=sample-gpu", "*"))
	if err != nil || len(files) != 1 {
		t.Fatalf("the partition holds %v, %v", files, err)
	}
	rows, err := parquet.ReadFile[struct {
		Cause *string `parquet:"cause,optional"`
	}](files[0])
	testkit.Must(t, err)
	passes := 0
	for _, row := range rows {
		if row.Cause == nil {
			passes++
		}
	}
	if len(rows) != 5 || passes != 3 {
		t.Errorf("%d rows, %d of them with no cause", len(rows), passes)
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
