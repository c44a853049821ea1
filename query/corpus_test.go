package query_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"depgraph/ingest"
	"depgraph/internal/testkit"
	"depgraph/query"
	"depgraph/query/answer"
)

func TestRealGPULogs(t *testing.T) {
	scope := testkit.Ingest(t, ingest.Options{}, testkit.Corpus(t, "gpu"))
	r := blame(t, scope)
	if len(r.Findings) != 1 {
		t.Fatalf("the findings are %+v", r.Findings)
	}
	f := r.Findings[0]
	got := fmt.Sprintln(f.Crate, f.Versions, f.Verdict, f.Cause, f.Examples[0].Line, f.Clean)
	if got != "cudarc [0.19.3] named environment 169 []\n" {
		t.Error(got)
	}
	paths, err := query.Why(t.Context(), query.WhyOptions{Scope: scope, Run: "burn-cuda", Crate: "cudarc"})
	testkit.Must(t, err)
	if got := strings.Join(paths.Paths[0][1:], " "); got != "cubecl@0.10.0-pre.2 cubecl-cuda@0.10.0-pre.2 cudarc@0.19.3" {
		t.Error(got)
	}
}

func TestRealPublicLogs(t *testing.T) {
	folder := testkit.Corpus(t, "public")
	table, err := os.ReadFile(filepath.Join(folder, "expected.tsv"))
	testkit.Must(t, err)
	for _, row := range strings.Split(strings.TrimSpace(string(table)), "\n")[1:] {
		want := strings.Split(row, "\t")
		got := strings.Fields(testkit.SQL(t, testkit.Ingest(t, ingest.Options{}, filepath.Join(folder, want[0])), "SELECT outcome, coalesce(cause, '-') FROM runs"))
		if len(got) != 2 || !slices.Contains(strings.Split(want[1], "|"), got[0]) || !slices.Contains(strings.Split(want[2], "|"), got[1]) {
			t.Errorf("%s: got %v, want %v", want[0], got, want[1:3])
		}
	}
}

func TestRealBuildsBlameOnlyWhatFailed(t *testing.T) {
	folder := testkit.Corpus(t, "debian/stable-vs-nightly")
	truth, err := os.Open(filepath.Join(folder, "truth.jsonl"))
	testkit.Must(t, err)
	defer truth.Close()
	var failed []string
	for lines := bufio.NewScanner(truth); lines.Scan(); {
		var run struct{ Implicated []string }
		testkit.Must(t, json.Unmarshal(lines.Bytes(), &run))
		failed = append(failed, run.Implicated...)
	}
	for _, source := range []string{folder, filepath.Join(folder, "logs-archives/all.tar.zst")} {
		r := blame(t, testkit.Ingest(t, ingest.Options{}, source))
		found := map[string]bool{}
		for _, f := range r.Findings {
			for _, version := range f.Versions {
				if found[f.Crate+"@"+version] = true; f.Verdict == answer.Culprit && !slices.Contains(failed, f.Crate+"@"+version) {
					t.Errorf("%s %s is accused falsely", f.Crate, version)
				}
			}
		}
		if i := slices.IndexFunc(failed, func(p string) bool { return !found[p] }); i >= 0 {
			t.Errorf("%s has no finding", failed[i])
		}
		if clean := r.Findings[0].Clean; len(clean) != 1 || clean[0].For != "1.0.47" || clean[0].Version != "1.0.92" {
			t.Errorf("the way out of %s is %v", r.Findings[0].Crate, clean)
		}
	}
}
