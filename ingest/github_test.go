package ingest_test

import (
	"bytes"
	"database/sql"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"depgraph/ingest"
	"depgraph/internal/testkit"
	"depgraph/query"
)

const (
	gitHubToken  = "made-up-token-for-tests"
	gitHubSource = "github:example/tallybook"
	sampleNights = "../testdata/nightly"
)

// sampleGitHub serves one workflow run. Its jobs are a log of the sample, a log without cargo, and an expired log.
type sampleGitHub struct {
	downloads  atomic.Int32
	failing    atomic.Bool // the second job's log is refused
	portal     atomic.Bool // the storage answers with a proxy's page
	noContents atomic.Bool // the lockfile is refused
}

func newSampleGitHub(t *testing.T) *sampleGitHub {
	g := &sampleGitHub{}
	storage := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		g.downloads.Add(1)
		switch {
		case g.portal.Load():
			_, _ = fmt.Fprintln(w, "Sign in to the guest network")
		case r.URL.Path == "/1":
			http.ServeFile(w, r, sampleNights+"/logs/2026-06-08-test.log")
		default:
			_, _ = fmt.Fprintln(w, "2026-06-08T03:00:00.0000000Z 31 links, 0 dead")
		}
	}))
	t.Cleanup(storage.Close)

	routes := http.NewServeMux()
	const repository = "/repos/example/tallybook"
	answer := func(path, body string) {
		routes.HandleFunc(repository+path, func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, body) })
	}
	answer("", `{"full_name": "example/tallybook", "default_branch": "main"}`)
	answer("/actions/runs", `{"total_count": 1, "workflow_runs": [
		{"id": 7, "run_attempt": 1, "status": "completed", "head_sha": "c1", "path": ".github/workflows/ci.yml"}]}`)
	answer("/actions/runs/7/jobs", `{"jobs": [
		{"id": 1, "name": "test", "status": "completed", "html_url": "https://github.example/runs/7/job/1"},
		{"id": 2, "name": "links", "status": "completed"},
		{"id": 3, "name": "old", "status": "completed"}]}`)
	routes.HandleFunc(repository+"/contents/Cargo.lock", func(w http.ResponseWriter, r *http.Request) {
		if g.noContents.Load() {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		http.ServeFile(w, r, sampleNights+"/locks/2026-06-08.lock")
	})
	routes.HandleFunc(repository+"/actions/jobs/{job}/logs", func(w http.ResponseWriter, r *http.Request) {
		switch job := r.PathValue("job"); {
		case job == "2" && g.failing.Load():
			w.WriteHeader(http.StatusUnauthorized)
		case job == "3":
			w.WriteHeader(http.StatusGone)
		case job == "1":
			http.Redirect(w, r, storage.URL+"/1?sig=made-up-signature", http.StatusFound)
		default:
			http.Redirect(w, r, storage.URL+"/2?sig=made-up-signature", http.StatusFound)
		}
	})
	api := httptest.NewServer(routes)
	t.Cleanup(api.Close)
	t.Setenv("GITHUB_API_URL", api.URL)
	t.Setenv("GH_ENTERPRISE_TOKEN", gitHubToken)
	return g
}

func ingestInto(t *testing.T, database string, sources ...string) (summary ingest.Summary, notices string) {
	t.Helper()
	options := ingest.Options{Database: database, Notify: func(n ingest.Notice) { notices += n.Message + "\n" }}
	summary, err := ingest.Run(t.Context(), options, sources...)
	testkit.Must(t, err)
	return summary, notices
}

func TestGitHubJoinsADownloadedLogAndIsFetchedOnce(t *testing.T) {
	g := newSampleGitHub(t)
	database := filepath.Join(t.TempDir(), "runs.db")
	summary, notices := ingestInto(t, database, sampleNights+"/logs/2026-06-08-test.log", gitHubSource)
	want := ingest.GitHubSummary{Listed: 1, Done: 1, WithoutCargo: 1, Expired: 1}
	if summary.GitHub != want || summary.Added != 1 || notices != "" {
		t.Errorf("%+v %s", summary, notices)
	}
	rows := testkit.SQL(t, query.Scope{Database: database}, "SELECT job, attempt, workflow, url, lockfiles FROM runs")
	if rows != "test 1 ci.yml https://github.example/runs/7/job/1 1" {
		t.Error(rows)
	}

	merged := filepath.Join(t.TempDir(), "merged.db")
	ingestInto(t, merged, database)
	for _, again := range []string{database, merged} {
		summary, _ = ingestInto(t, again, gitHubSource)
		if summary.GitHub.Known != 1 || g.downloads.Load() != 2 {
			t.Errorf("%s: %+v after %d downloads", again, summary, g.downloads.Load())
		}
	}

	stored, err := os.ReadFile(database)
	testkit.Must(t, err)
	if bytes.Contains(stored, []byte("made-up")) {
		t.Error("the database holds the token or a signed address")
	}
}

func TestGitHubGoesOnFromWhereItWasRefused(t *testing.T) {
	g := newSampleGitHub(t)
	database := filepath.Join(t.TempDir(), "runs.db")
	g.failing.Store(true)
	summary, notices := ingestInto(t, database, gitHubSource)
	if summary.Added != 1 || summary.Refused != 1 || !strings.Contains(notices, "and kept: 1 log") {
		t.Errorf("%+v %s", summary, notices)
	}
	g.failing.Store(false)
	summary, _ = ingestInto(t, database, gitHubSource)
	if summary.GitHub.WithoutCargo != 1 || summary.Refused != 0 || g.downloads.Load() != 2 {
		t.Errorf("%+v after %d downloads", summary, g.downloads.Load())
	}
}

func TestGitHubRemembersNothingThatItLacks(t *testing.T) {
	g := newSampleGitHub(t)
	for want, trouble := range map[string]*atomic.Bool{"no log came": &g.portal, "Cargo.lock of commit c1": &g.noContents} {
		database := filepath.Join(t.TempDir(), "runs.db")
		trouble.Store(true)
		summary, notices := ingestInto(t, database, gitHubSource)
		if summary.Refused == 0 || !strings.Contains(notices, want) {
			t.Errorf("%+v %s", summary, notices)
		}
		trouble.Store(false)
		summary, notices = ingestInto(t, database, gitHubSource)
		rows := testkit.SQL(t, query.Scope{Database: database}, "SELECT job, lockfiles FROM runs")
		if rows != "test 1" || notices != "" {
			t.Errorf("%s: %q, %+v %s", want, rows, summary, notices)
		}
	}
}

func TestWhatFormat2TookForExpiredIsFetchedAgain(t *testing.T) {
	newSampleGitHub(t)
	released, err := os.ReadFile("../testdata/format2/runs.db")
	testkit.Must(t, err)
	database := filepath.Join(t.TempDir(), "runs.db")
	testkit.Must(t, os.WriteFile(database, released, 0o600))
	db, err := sql.Open("sqlite", database)
	testkit.Must(t, err)
	_, err = db.ExecContext(t.Context(), `INSERT INTO github_run VALUES ('example/tallybook', 7, 1, 1);
		INSERT INTO github_job VALUES ('example/tallybook', 1)`)
	testkit.Must(t, errors.Join(err, db.Close()))

	ingestInto(t, database, gitHubSource)
	const fetched = "SELECT job FROM runs WHERE url = 'https://github.example/runs/7/job/1'"
	if rows := testkit.SQL(t, query.Scope{Database: database}, fetched); rows != "test" {
		t.Errorf("%q", rows)
	}
}

func TestABadGitHubNameMakesNoDatabase(t *testing.T) {
	newSampleGitHub(t)
	database := filepath.Join(t.TempDir(), "runs.db")
	_, notices := ingestInto(t, database, "github:tallybook")
	_, err := os.Stat(database)
	if err == nil || !strings.Contains(notices, "github:OWNER/REPO") {
		t.Errorf("%v %s", err, notices)
	}
}
