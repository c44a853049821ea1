// Package testkit holds what the tests of several packages share.
package testkit

import (
	"bytes"
	"database/sql/driver"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"depgraph/ingest"
	"depgraph/internal/synth"
	"depgraph/query"
)

// Must fails the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Tool finds a program. Without it the test skips, or fails where DEPGRAPH_REQUIRE_TOOLS is set.
func Tool(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil && os.Getenv("DEPGRAPH_REQUIRE_TOOLS") == "" {
		t.Skipf("%s is not installed", name)
	}
	Must(t, err)
	return path
}

// Corpus returns a path in the corpora of real logs, which are not part of the project.
func Corpus(t testing.TB, name string) string {
	t.Helper()
	if os.Getenv("DEPGRAPH_CORPUS") == "" {
		t.Skip("DEPGRAPH_CORPUS is not set, so the real logs are not tested")
	}
	return filepath.Join(os.Getenv("DEPGRAPH_CORPUS"), name)
}

// Write makes a file and its folders, and returns its path.
func Write[T string | []byte](t testing.TB, folder, name string, content T) string {
	t.Helper()
	path := filepath.Join(folder, name)
	Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	Must(t, os.WriteFile(path, []byte(content), 0o644))
	return path
}

// Archive writes a made-up experiment as a tar file.
func Archive(t testing.TB, e synth.Experiment) string {
	t.Helper()
	var archive bytes.Buffer
	Must(t, e.WriteTar(&archive))
	return Write(t, t.TempDir(), "logs.tar", archive.Bytes())
}

// Ingest reads sources that must all be accepted, into a new database unless the options name one.
func Ingest(t testing.TB, options ingest.Options, sources ...string) query.Scope {
	t.Helper()
	if options.Database == "" {
		options.Database = filepath.Join(t.TempDir(), "runs.db")
	}
	options.Notify = func(n ingest.Notice) {
		if n.Refused {
			t.Errorf("%s: %s", n.Source, n.Message)
		}
	}
	_, err := ingest.Run(t.Context(), options, sources...)
	Must(t, err)
	return query.Scope{Database: options.Database}
}

type lines []string

func (*lines) Columns([]string) error { return nil }

func (l *lines) Row(values []driver.Value) error {
	*l = append(*l, strings.Trim(fmt.Sprint(values), "[]"))
	return nil
}

// Rows returns a query's rows, a line each.
func Rows(t testing.TB, options query.SQLOptions) string {
	t.Helper()
	var out lines
	Must(t, query.SQL(t.Context(), options, &out))
	return strings.TrimSpace(strings.Join(out, "\n"))
}

// SQL is Rows for a statement on a database.
func SQL(t testing.TB, scope query.Scope, statement string) string {
	t.Helper()
	return Rows(t, query.SQLOptions{Scope: scope, Query: statement})
}

// Contents returns all that the views hold, but for where each run came from.
func Contents(t testing.TB, scope query.Scope) string {
	t.Helper()
	var all []string
	for _, statement := range []string{
		`SELECT id, experiment, toolchain, side, mode, subject, subject_version, outcome, failed_step, cause,
			signature, evidence_line, reported, spurious FROM runs ORDER BY id`,
		"SELECT run_id, name, version, phase FROM run_packages ORDER BY 1, 2, 3, 4",
		// The same rows through the other index.
		"SELECT count(*), sum(run_id % 1000) FROM run_packages WHERE name IN (SELECT name FROM packages)",
		"SELECT run_id, name, version, role, line, cause, signature FROM implicated ORDER BY 1, 2, 3",
		"SELECT * FROM pairs ORDER BY 4, 5",
		"SELECT from_name, from_version, to_name, to_version, source FROM edges ORDER BY 1, 2, 3, 4, 5",
		"SELECT name, selected FROM experiments ORDER BY 1",
	} {
		all = append(all, SQL(t, scope, statement))
	}
	return strings.Join(all, "\n\n")
}

// UseOwnCache keeps a package's tests out of the user's cache. Its TestMain defers what this returns.
func UseOwnCache() (remove func()) {
	folder, err := os.MkdirTemp("", "depgraph-cache-")
	if err == nil {
		err = os.Setenv("DEPGRAPH_CACHE", folder)
	}
	if err != nil {
		log.Fatal(err)
	}
	return func() { _ = os.RemoveAll(folder) }
}
