package ingest_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"depgraph/ingest"
	"depgraph/internal/testkit"
	"depgraph/query"
)

const logWithSecrets = `   Compiling app v0.1.0 (/w)
error: failed to run custom build command for ` + "`app v0.1.0 (/w)`" + `

Caused by:
  process didn't exit successfully: ` + "`/w/target/debug/build/app-0123456789abcdef/build-script-build`" + ` (exit status: 101)
  --- stderr
  thread 'main' panicked at build.rs:4:5:
  no answer with Config { user: "app", password: "madeUp1log" }
`

func TestNoWayInStoresASecret(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, ".lock") {
			_, _ = fmt.Fprint(w, "version = 4\n[[package]]\nname = \"app\"\nversion = \"0.1.0\"\n",
				"dependencies = [\"leaf 1.0.0 (git+https://me:madeUp2lock@git.example/leaf)\"]\n")
		} else {
			_, _ = fmt.Fprint(w, logWithSecrets)
		}
	}))
	defer server.Close()
	folder := server.URL + "/ghp_madeUp3path000000000000000000"

	var notices strings.Builder
	options := ingest.Options{
		Database: filepath.Join(t.TempDir(), "runs.db"),
		Labels:   map[string]string{"api_key": "madeUp4label", "os": "linux"},
		URL:      "https://ci.example/1?token=madeUp5flag",
		Job:      "deploy (--password madeUp6job)",
		Notify:   func(n ingest.Notice) { fmt.Fprintln(&notices, n) },
	}
	_, err := ingest.Run(t.Context(), options, folder+"/build.log?sig=madeUp7query", folder+"/Cargo.lock")
	testkit.Must(t, err)

	stored, err := os.ReadFile(options.Database)
	testkit.Must(t, err)
	if strings.Contains(string(stored), "madeUp") || strings.Contains(notices.String(), "madeUp") || notices.Len() == 0 {
		t.Errorf("a secret is in the database or in these notices:\n%s", &notices)
	}
	// This is the id that format 2 gave the run, though it masked less.
	const want = "2120246067276082 api_key ************\n2120246067276082 os linux"
	got := testkit.SQL(t, query.Scope{Database: options.Database}, "SELECT run_id, key, value FROM labels ORDER BY key")
	if got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}
