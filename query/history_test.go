package query_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"depgraph/ingest"
	"depgraph/internal/store"
	"depgraph/internal/testkit"
	"depgraph/query"
	"depgraph/query/answer"
)

const nightlySample = "../testdata/nightly"

func historyOf(t *testing.T, scope query.Scope) *query.HistoryResult {
	t.Helper()
	result, err := query.History(t.Context(), query.HistoryOptions{Scope: scope})
	testkit.Must(t, err)
	return result
}

// outline gives a line for each break and flaky test.
func outline(result *query.HistoryResult) []string {
	day := func(moment *time.Time) string {
		if moment == nil {
			return "open"
		}
		return moment.Format("01-02")
	}
	var lines []string
	for _, b := range result.Breaks {
		words := []string{day(b.LastGood), day(&b.FirstBad), day(b.Ended), fmt.Sprint(b.Tests), string(b.Changed)}
		for _, s := range b.Suspects {
			words = append(words, fmt.Sprintf("(%d) %s", s.Rank, s.Bump()))
		}
		lines = append(lines, strings.Join(words, " "))
	}
	for _, f := range result.Flaky {
		lines = append(lines, fmt.Sprint("flaky ", f.Test, " ", f.Failures))
	}
	return lines
}

func TestHistoryOfRealNights(t *testing.T) {
	want := []string{
		"12-22 12-23 open [tests::invoice_total] dependency (1) memfind 2.7.2 -> 2.7.3 (1) roundkit 0.4.2 -> 0.4.3",
		"12-14 12-15 12-17 [] dependency (1) tzmini 0.1.4 -> 0.1.5",
		"flaky tests::sync_finishes 3",
	}
	corpus := testkit.Corpus(t, "nightly-ci")
	for _, routes := range []string{"zips", "gh-run-view", "zips gh-run-view locks"} {
		var sources []string
		for route := range strings.FieldsSeq(routes) {
			sources = append(sources, filepath.Join(corpus, route))
		}
		diff := cmp.Diff(want, outline(historyOf(t, testkit.Ingest(t, ingest.Options{}, sources...))))
		if diff != "" {
			t.Errorf("%s (-want +got):\n%s", routes, diff)
		}
	}
}

func TestHistoryAdvisesOnOpenBreaksAlone(t *testing.T) {
	breaks := historyOf(t, testkit.Ingest(t, ingest.Options{}, nightlySample+"/logs")).Breaks
	open, ended := breaks[0], breaks[1]
	got := []string{*open.Suspects[0].Pin, *open.Suspects[0].Requirement, *open.Bisect}
	want := []string{
		"cargo update -p centsplit@0.3.2 --precise 0.3.1",
		`centsplit = "=0.3.1"`,
		"depgraph bisect --crate centsplit@0.3.1 --crate linescan@1.8.0",
	}
	diff := cmp.Diff(want, got)
	if diff != "" || ended.Bisect != nil || ended.Suspects[0].Pin != nil {
		t.Errorf("%s%+v", diff, ended)
	}
}

func TestHistoryOfPlainLogsWithCommittedLockfiles(t *testing.T) {
	options := ingest.Options{Database: filepath.Join(t.TempDir(), "runs.db")}
	red := testkit.Write(t, t.TempDir(), "red.log", "   Compiling tallybook v0.4.0 (/src)\nerror[E0308]: mismatched types\n"+
		" --> src/lib.rs:1:1\nerror: could not compile `tallybook` (lib) due to 1 previous error\n")
	var scope query.Scope
	for i, log := range []string{nightlySample + "/green.log", red} {
		options.StartedAt = time.Date(2026, time.June, 7+i, 0, 0, 0, 0, time.UTC)
		options.Commit = fmt.Sprint("c0ffee", i)
		options.Lockfile = fmt.Sprintf("%s/locks/2026-06-0%d.lock", nightlySample, 7+i)
		scope = testkit.Ingest(t, options, log)
	}
	b := historyOf(t, scope).Breaks[0]
	if b.Changed != "unknown" || *b.Bisect != "depgraph bisect --good c0ffee0" || b.Suspects[0].Requirement != nil {
		t.Errorf("%+v", b)
	}
}

func TestAProofSettlesABreak(t *testing.T) {
	scope := testkit.Ingest(t, ingest.Options{}, nightlySample+"/logs")
	signature := historyOf(t, scope).Breaks[0].Signature
	writer, err := store.Create(t.Context(), scope.Database)
	testkit.Must(t, err)
	proof := answer.PackageProof{Name: "linescan", Version: "1.8.1", Result: answer.Proven, Signature: signature}
	testkit.Must(t, writer.AddRebuild(t.Context(), store.Rebuild{ID: 1, Verdict: "proven", Proofs: []answer.PackageProof{proof}}))
	testkit.Must(t, errors.Join(writer.Commit(t.Context()), writer.Close()))

	b := historyOf(t, scope).Breaks[0]
	if b.Suspects[0].Crate != "linescan" || b.Suspects[1].Rank != 2 || b.Bisect != nil {
		t.Errorf("%+v", b)
	}
}

func TestHistoryFindsItsSubjectOrSaysWhatToDo(t *testing.T) {
	dated := testkit.Ingest(t, ingest.Options{}, nightlySample+"/logs", nightlySample+"/red.log")
	for _, subject := range []string{"Example/TallyBook", "github:example/tallybook", "tallybook"} {
		result, err := query.History(t.Context(), query.HistoryOptions{Scope: dated, Subject: subject})
		if err != nil || len(result.Breaks) != 2 || result.Caveats[0].Kind != answer.UndatedRuns || result.Caveats[0].Count != 1 {
			t.Errorf("%s: %v", subject, err)
		}
	}
	undated := testkit.Ingest(t, ingest.Options{}, nightlySample+"/red.log")
	for want, options := range map[string]query.HistoryOptions{
		"name one of example/tallybook": {Scope: dated, Subject: "other"},
		`the branch "release"`:          {Scope: dated, Branch: "release"},
		"--started-at":                  {Scope: undated},
	} {
		_, err := query.History(t.Context(), options)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestThePinsWorkUnderCargo(t *testing.T) {
	cargo := testkit.Tool(t, "cargo")
	folder := t.TempDir()
	testkit.Must(t, os.CopyFS(folder, os.DirFS(nightlySample)))
	project := filepath.Join(folder, "project")
	succeeds := func(args ...string) bool {
		command := exec.CommandContext(t.Context(), cargo, append(args, "--offline")...)
		command.Dir = project
		command.Env = append(os.Environ(), "CARGO_HOME="+filepath.Join(folder, "home"))
		return command.Run() == nil
	}
	manifest, err := os.ReadFile(filepath.Join(project, "Cargo.toml"))
	testkit.Must(t, err)

	suspects := historyOf(t, testkit.Ingest(t, ingest.Options{}, nightlySample+"/logs")).Breaks[0].Suspects
	for _, s := range suspects {
		pinned := succeeds("generate-lockfile") && succeeds(strings.Fields(*s.Pin)[1:]...)
		if !pinned || succeeds("test") != (s.Crate == "centsplit") {
			t.Errorf("after %s", *s.Pin)
		}
	}
	requirement := *suspects[0].Requirement
	testkit.Write(t, project, "Cargo.toml", string(manifest)+"[dependencies]\n"+requirement+"\n")
	if !succeeds("generate-lockfile") || !succeeds("test") {
		t.Errorf("with %s", requirement)
	}
}
