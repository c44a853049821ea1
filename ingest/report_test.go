package ingest_test

import (
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"depgraph/ingest"
	"depgraph/internal/testkit"
	"depgraph/query"
)

func inTurn(t *testing.T, sources ...string) (scope query.Scope) {
	t.Helper()
	for _, source := range sources {
		scope = testkit.Ingest(t, ingest.Options{Database: scope.Database}, source)
	}
	return scope
}

func TestEveryRouteGivesTheSameDatabase(t *testing.T) {
	report, archived := sampleFiles(t)
	want := testkit.Contents(t, inTurn(t, sample))
	unpacked := maps.Clone(report)
	delete(unpacked, "logs-archives/all.tar.zst")
	for name, text := range archived {
		p := strings.Split(strings.TrimSuffix(name, ".txt"), "/")
		unpacked[p[4]+"/reg/"+p[2]+"-"+p[3]+"/log.txt"] = gzipped(t, text)
	}
	results, locks := sample+"/results.json", sample+"/locks"
	for name, sources := range map[string][]string{
		"results first":   {results, locks, archive},
		"lockfiles first": {locks, archive, results, sample},
		"folders":         {unpacked.folder(t)},
		"packed whole":    {testkit.Write(t, t.TempDir(), "report.tar", report.tar(t))},
		"merged":          {inTurn(t, results).Database, inTurn(t, archive).Database, inTurn(t, locks).Database},
	} {
		if diff := cmp.Diff(want, testkit.Contents(t, inTurn(t, sources...))); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestShardsMergeInAnyOrder(t *testing.T) {
	options := ingest.Options{Index: "../testdata/index"}
	want := testkit.Contents(t, testkit.Ingest(t, options, sample, "../testdata/gpu"))
	var shards []string
	for options.Shard, options.Shards = 1, 3; options.Shard <= 3; options.Shard++ {
		shard := testkit.Ingest(t, options, sample, "../testdata/gpu")
		got := testkit.SQL(t, shard, "SELECT count(*) BETWEEN 1 AND 35, count(*) - count(end_run) FROM pairs WHERE experiment = 'sample-beta'")
		if got != "1 0" {
			t.Errorf("shard %d is empty or whole, or splits pairs: %s", options.Shard, got)
		}
		shards = append(shards, shard.Database)
	}
	for _, order := range [][]string{shards, {shards[2], shards[0], shards[1], shards[0]}} {
		if diff := cmp.Diff(want, testkit.Contents(t, inTurn(t, order...))); diff != "" {
			t.Error(diff)
		}
	}
}

func TestLogsWithoutAHeaderTakeTheirPlaceFromTheirPath(t *testing.T) {
	_, logs := sampleFiles(t)
	const failedFetch = "[INFO] cloning repository https://github.com/org/gone\n[ERROR] this task or one of its parent failed!\n"
	for _, toolchain := range []string{"1.95.0", "1.97.0-nightly"} {
		logs["error/gh/org/gone/"+toolchain+".txt"], logs["skipped/reg/slow/1.0.0/"+toolchain+".txt"] = failedFetch, "crate skipped"
	}
	scope := inTurn(t, testkit.Write(t, t.TempDir(), "x.tar", logs.tar(t)))
	got := testkit.SQL(
		t,
		scope,
		"SELECT experiment, subject, comparison, start_run <> end_run FROM pairs WHERE subject IN ('org/gone', 'slow') ORDER BY 2",
	)
	if want := "sample-beta org/gone prepare-fail 1\nsample-beta slow skipped 1"; got != want {
		t.Errorf("got:\n%s", got)
	}
}

func TestRegressionsAloneAreSelected(t *testing.T) {
	_, logs := sampleFiles(t)
	maps.DeleteFunc(logs, func(name, _ string) bool { return !strings.HasPrefix(name, "regressed/") })
	scope := inTurn(t, testkit.Write(t, t.TempDir(), "renamed.tar", logs.tar(t)), sample+"/results.json")
	for _, wantCaveats := range []int{1, 0} {
		result, err := query.Blame(t.Context(), query.BlameOptions{Scope: scope})
		if err != nil || len(result.Caveats) != wantCaveats {
			t.Fatalf("got %v, %v", result, err)
		}
		testkit.Ingest(t, ingest.Options{Database: scope.Database}, archive)
	}
}

func TestComparisonsFollowCrater(t *testing.T) {
	cases := [][3]string{
		{"test-pass", "test-fail:unknown", "regressed"}, {"test-fail:unknown", "build-fail:unknown", "regressed"}, {"build-fail:unknown", "build-fail:ice", "regressed"},
		{"build-fail:ice", "build-fail:ice", "build-fail"}, {"build-fail:unknown", "test-fail:unknown", "fixed"}, {"TestPass", "BuildFail:oom", "spurious-regressed"},
		{"test-fail:network-access", "test-pass", "spurious-fixed"}, {"test-skipped", "test-skipped", "test-skipped"}, {"test-pass", "broken:yanked", "broken"},
		{"prepare-fail:unknown", "test-pass", "prepare-fail"}, {"error", "test-pass", "error"}, {"skipped", "skipped", "skipped"}, {"test-pass", "", "unknown"},
	}
	var crates, want []string
	for i, c := range cases {
		name := "c" + string(rune('a'+i))
		end := `{"res":"` + c[1] + `","log":"try%23abc/gh/org.` + name + `"}`
		if c[1] == "" {
			end = "null"
		}
		crates, want = append(
			crates,
			`{"name":"x","runs":[{"res":"`+c[0]+`","log":"stable/gh/org.`+name+`"},`+end+`]}`,
		), append(
			want,
			c[2],
		)
	}
	results := `{"crates":[` + strings.Join(crates, ",") + `]}`
	scope, _, _ := try(t, ingest.Options{Experiment: "x"}, testkit.Write(t, t.TempDir(), "results.json", results))
	diff := cmp.Diff(want, strings.Fields(testkit.SQL(t, scope, "SELECT comparison FROM pairs ORDER BY subject")))
	if diff != "" {
		t.Error(diff)
	}
	_, summary, notices := try(t, ingest.Options{Experiment: "x"}, testkit.Write(t, t.TempDir(), "results.json", half(results)))
	if summary.Added == 0 || summary.Refused != 1 || !strings.Contains(notices, "stopped at byte") {
		t.Errorf("a cut results.json: %+v\n%s", summary, notices)
	}
}

func TestAWholeLogReplacesItsCutCopy(t *testing.T) {
	log, err := filepath.Abs("../testdata/gpu/sample-onnx.txt")
	testkit.Must(t, err)
	cut := testkit.Write(
		t,
		t.TempDir(),
		"cut.txt",
		"[INFO] testing sample-onnx-0.1.0 against 1.95.0 for sample-gpu\n[INFO] [stderr]    Compiling stale v1.0.0\n",
	)
	for _, order := range [][]string{{cut, log}, {log, cut}} {
		got := testkit.SQL(t, inTurn(t, order...), "SELECT outcome, (SELECT count(*) FROM run_packages WHERE name = 'stale') FROM runs")
		if got != "pass 0" {
			t.Errorf("%v: %s", order, got)
		}
	}
}
