package query_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"depgraph/ingest"
	"depgraph/internal/store"
	"depgraph/internal/testkit"
	"depgraph/internal/trino"
	"depgraph/query"
)

const twoVersions = "   Compiling tickmark v0.10.0\n   Compiling tickmark v0.3.4\n    Finished `dev` profile [unoptimized] target(s) in 1s\n"

func sameOnTrino(t *testing.T, dsn string, o query.SQLOptions) {
	t.Helper()
	want := testkit.Rows(t, o)
	o.Trino = dsn
	if diff := cmp.Diff(want, testkit.Rows(t, o)); diff != "" || want == "" {
		t.Errorf("%s gives %d bytes on SQLite, and on Trino:\n%s", o.Query, len(want), diff)
	}
}

// releasedTablesOnTrino makes the release's tables from its own script and files, and then exports over them.
func releasedTablesOnTrino(t *testing.T, dsn string) {
	out := t.TempDir()
	testkit.Must(t, os.CopyFS(out, os.DirFS("../testdata/format1/large-dataset")))
	script, err := os.ReadFile(out + "/trino.sql")
	testkit.Must(t, err)
	cluster, err := trino.Open(t.Context(), dsn, store.Scope{})
	testkit.Must(t, err)
	defer func() { testkit.Must(t, cluster.Close()) }()
	runScript := func(script string) {
		for statement := range strings.SplitSeq(strings.TrimSuffix(script, ";\n"), ";\n") {
			testkit.Must(t, cluster.Execute(t.Context(), statement))
		}
	}
	here := strings.NewReplacer(
		"file:///dataset",
		"file://"+out,
		`"depgraph"`,
		cluster.Schema,
		"'depgraph'",
		"'"+cluster.Schema+"'",
	)
	runScript(here.Replace(string(script)))
	scope := copyOf(t, "../testdata/format1/large.db")
	narrowed := query.Scope{Database: scope.Database, Toolchain: "stable", Labels: map[string]string{"os": "linux"}}
	sameOnTrino(t, dsn, query.SQLOptions{Scope: narrowed, Query: "runs"})

	// Another database's export brings the new columns, which the old files lack.
	other := testkit.Ingest(t, ingest.Options{}, "../testdata/golden/two-versions.log")
	_, err = query.Export(t.Context(), query.ExportOptions{Scope: other, Out: out, Trino: dsn})
	testkit.Must(t, err)
	if got := testkit.Rows(t, query.SQLOptions{Query: "SELECT count(*), count(job) FROM runs", Trino: dsn}); got != "94 0" {
		t.Errorf("runs, and those with a job: %s", got)
	}

	testkit.Ingest(t, ingest.Options{Database: scope.Database}, "../testdata/golden/two-versions.log",
		"../testdata/format1/sources/actions")
	addDecisions(t, scope)
	_, err = query.Export(t.Context(), query.ExportOptions{Scope: scope, Out: out, Trino: dsn})
	testkit.Must(t, err)
	script, err = os.ReadFile(out + "/trino.sql")
	testkit.Must(t, err)
	runScript(string(script))
	if diff := cmp.Diff(viewRows(t, scope, ""), viewRows(t, scope, dsn)); diff != "" {
		t.Errorf("the tables are not the views:\n%.3000s", diff)
	}
	for _, view := range []string{"failed_tests", "updates", "proofs"} {
		sameOnTrino(t, dsn, query.SQLOptions{Scope: narrowed, Query: "SELECT run_id, name FROM " + view + " ORDER BY 1, 2"})
	}
}

// waitForWorker waits until the cluster can read a table. A Trino says that it has started some seconds before it
// has announced its catalogs to itself.
func waitForWorker(t *testing.T, dsn string) {
	cluster, err := trino.Open(t.Context(), dsn, store.Scope{})
	testkit.Must(t, err)
	defer func() { testkit.Must(t, cluster.Close()) }()
	testkit.Must(t, cluster.Execute(t.Context(), "CREATE SCHEMA IF NOT EXISTS "+cluster.Schema))
	for _, statement := range []string{"CREATE TABLE IF NOT EXISTS ready AS SELECT 1 AS one", "SELECT max(one) FROM ready"} {
		err := cluster.Execute(t.Context(), statement)
		for seconds := 0; seconds < 120 && err != nil && strings.Contains(err.Error(), "No nodes available"); seconds++ {
			time.Sleep(time.Second)
			err = cluster.Execute(t.Context(), statement)
		}
		testkit.Must(t, err)
	}
}

// TestOnTrino needs a Trino that can read this machine's files. scripts/test-trino starts one.
// The DSN must end with its schema, since a second schema is named by adding to it.
func TestOnTrino(t *testing.T) {
	dsn := os.Getenv("DEPGRAPH_TRINO")
	if dsn == "" {
		t.Skip("DEPGRAPH_TRINO is not set; scripts/test-trino runs this test")
	}
	waitForWorker(t, dsn+"_ready")
	t.Run("tables of the release", func(t *testing.T) { releasedTablesOnTrino(t, dsn+"_released") })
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
		sameOnTrino(t, dsn, o)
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
	if diff := cmp.Diff(local.Versions, remote.Versions, cmpopts.IgnoreFields(query.Version{}, "Standing", "Tally")); diff != "" {
		t.Error(diff)
	}
	if err := query.SQL(t.Context(), query.SQLOptions{Query: "DROP TABLE runs", Trino: dsn}, nil); err == nil {
		t.Error("a write went through")
	}
}
