package query_test

import (
	"context"
	"database/sql/driver"
	"errors"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"depgraph/ingest"
	"depgraph/internal/testkit"
	"depgraph/query"
)

// closedAddress returns a loopback address on which the test's own server no longer listens.
func closedAddress(t *testing.T) string {
	t.Helper()
	server := httptest.NewServer(nil)
	server.Close()
	return server.Listener.Addr().String()
}

type discard struct{}

func (discard) Columns([]string) error   { return nil }
func (discard) Row([]driver.Value) error { return nil }

func TestSQLCannotWrite(t *testing.T) {
	scope, copied := testkit.Ingest(t, ingest.Options{}, "../testdata/gpu"), filepath.Join(t.TempDir(), "copy.db")
	before, err := os.ReadFile(scope.Database)
	testkit.Must(t, err)
	for _, statement := range []string{
		"DELETE FROM run", "UPDATE run SET outcome = 'pass'", "WITH x AS (SELECT 1) INSERT INTO origin SELECT 99, 'x'", "DROP VIEW runs", "CREATE TEMP TABLE t (a)",
		"ATTACH '" + copied + "' AS other", "VACUUM INTO '" + copied + "'", "VACUUM main", "PRAGMA query_only = 0", "PRAGMA user_version = 9", "PRAGMA journal_mode = DELETE",
		"SELECT * FROM pragma_wal_checkpoint", "SELECT 1; DELETE FROM run", "SELECT 1; SELECT 2", "COMMIT TRANSACTION", "ANALYZE main", "REINDEX run",
		"UPDATE sqlite_master SET sql = ''", "SELECT load_extension('x')",
	} {
		if err := query.SQL(t.Context(), query.SQLOptions{Scope: scope, Query: statement}, discard{}); err == nil {
			t.Errorf("%s went through", statement)
		}
	}
	after, err := os.ReadFile(scope.Database)
	if _, statErr := os.Stat(copied); err != nil || string(before) != string(after) || statErr == nil {
		t.Error("a file was written")
	}
	if got := testkit.SQL(t, scope, "/* ; */ SELECT ';', count(*) FROM pragma_table_info('labels'); -- done"); got != "; 3" {
		t.Errorf("reading gave %q", got)
	}
}

func TestCancellingStopsSQL(t *testing.T) {
	scope := testkit.Ingest(t, ingest.Options{}, "../testdata/gpu")
	const endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "
	for _, statement := range []string{endless + "SELECT count(*) FROM n", endless + "SELECT i FROM n WHERE i < 3"} {
		ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
		err := query.SQL(ctx, query.SQLOptions{Scope: scope, Query: statement}, discard{})
		if !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%s ended with %v", statement, err)
		}
		cancel()
	}
}

func TestIndexedViewAgreesWithThePlainOne(t *testing.T) {
	odd := testkit.Write(t, t.TempDir(), "odd.log", "   Compiling Wgpu v1.0.0\n   Compiling 7 v1.0.0\n")
	scope := testkit.Ingest(t, ingest.Options{Index: "../testdata/index"}, "../testdata/gpu", "../testdata/experiment", odd)
	for _, condition := range []string{"1", "name = 'tickmark'", "name = 'cudarc' AND version = '0.19.3'", "name IN ('wgpu', 'calendrel')",
		"run_id = (SELECT id FROM runs WHERE subject = 'sample-cuda')", "name = 'cudarc' OR run_id = (SELECT id FROM runs WHERE subject = 'sample-cuda')", "name LIKE 'cube%'",
		"name = 'CUDARC' COLLATE NOCASE", "name COLLATE nocase IN ('WGPU', 'wgpu', 'Cudarc')", "name = 'cudarc  ' COLLATE RTRIM",
		"name = 'cubecl' AND version = '0.10.0-PRE.2' COLLATE NOCASE", "name = 'Wgpu' COLLATE BINARY", "name IN ('wgpu', 'Wgpu') AND phase = 'COMPILED' COLLATE NOCASE",
		"name IN (SELECT upper(name) COLLATE NOCASE FROM implicated)", "name = 'WGPU' COLLATE NOCASE OR name = 'cudarc'",
		"run_id = (SELECT CAST(id AS TEXT) FROM runs WHERE subject = 'sample-cuda')", "run_id = (SELECT id + 0.0 FROM runs WHERE subject = 'sample-cuda')",
		"name = 7", "name = CAST(7 AS INTEGER)", "name = 'cudarc' OR name = x'77677075' OR name = NULL"} {
		rest := "run_packages WHERE " + condition + " ORDER BY 1, 2, 3, 4"
		got, want := testkit.SQL(t, scope, "SELECT * FROM "+rest), testkit.SQL(t, scope, "SELECT * FROM main."+rest)
		if got != want || got == "" {
			t.Errorf("%s:\n%s\nwant:\n%s", condition, got, want)
		}
	}
	for _, rest := range []string{"name = 'tickmark' GROUP BY version", "name = 'cudarc' GROUP BY version ORDER BY version DESC",
		"name IN ('tickmark', 'cudarc', 'fernglyph', 'quillhash') GROUP BY version"} {
		const counts = "SELECT version, count(*) FROM "
		got, want := testkit.SQL(t, scope, counts+"run_packages WHERE "+rest), testkit.SQL(t, scope, counts+"main.run_packages WHERE "+rest)
		if got != want || got == "" {
			t.Errorf("%s:\n%s\nwant:\n%s", rest, got, want)
		}
	}
	scope.Experiment = "sample-gpu"
	got := testkit.SQL(t, scope, "SELECT (SELECT count(*) FROM runs), (SELECT count(*) FROM run_packages WHERE name = 'tickmark'), (SELECT count(*) FROM implicated)")
	if got != "5 0 1" {
		t.Errorf("narrowed, the views hold %s", got)
	}
}

func TestEveryViewOfRunsIsNarrowed(t *testing.T) {
	const logs = "../testdata/format1/sources/"
	kept := ingest.Options{Experiment: "kept", Toolchain: "stable", Labels: map[string]string{"os": "linux"}, Side: "end"}
	sources := []string{logs + "plain/tallybook-fail.log", logs + "pair/end.log"}
	alone := testkit.Ingest(t, kept, sources...)
	both := testkit.Ingest(t, kept, sources...)
	other := ingest.Options{
		Database:   both.Database,
		Experiment: "other",
		Toolchain:  "beta",
		Labels:     map[string]string{"os": "mac"},
		Side:       "end",
	}
	testkit.Ingest(t, other, sources...)
	for view := range strings.FieldsSeq("runs run_packages implicated labels pairs failed_tests updates") {
		statement := "SELECT * FROM " + view + " ORDER BY 1, 2"
		want := testkit.SQL(t, alone, statement)
		for _, scope := range []query.Scope{{Experiment: "kept"}, {Toolchain: "stable"}, {Labels: kept.Labels}} {
			scope.Database = both.Database
			if got := testkit.SQL(t, scope, statement); got != want || got == testkit.SQL(t, both, statement) {
				t.Errorf("%s in %+v:\n%s\nwant:\n%s", view, scope, got, want)
			}
		}
	}
}

func TestStockShellReadsEveryView(t *testing.T) {
	shell := testkit.Tool(t, "sqlite3")
	scope := testkit.Ingest(t, ingest.Options{Labels: map[string]string{"a": "b"}}, "../testdata/experiment")
	for view := range strings.FieldsSeq("runs run_packages implicated pairs edges labels packages experiments") {
		statement := "SELECT count(*) FROM " + view
		out, err := exec.CommandContext(t.Context(), shell, scope.Database, statement).CombinedOutput()
		if got := strings.TrimSpace(string(out)); err != nil || got == "0" || got != testkit.SQL(t, scope, statement) {
			t.Errorf("%s: %s, %v", view, got, err)
		}
	}
}
