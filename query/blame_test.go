package query_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"depgraph/ingest"
	"depgraph/internal/synth"
	"depgraph/internal/testkit"
	"depgraph/query"
	"depgraph/query/answer"
)

func blame(t *testing.T, scope query.Scope) *query.BlameResult {
	t.Helper()
	result, err := query.Blame(t.Context(), query.BlameOptions{Scope: scope})
	testkit.Must(t, err)
	return result
}

func culprits(r *query.BlameResult) (found []string) {
	for _, f := range r.Findings {
		if f.Verdict == answer.Culprit {
			halves := slices.Sorted(slices.Values(append([]string{f.Crate}, f.With...)))
			found = append(found, fmt.Sprint(halves, f.Versions, f.Victims, f.BreaksOn))
		}
	}
	slices.Sort(found)
	return found
}

func TestPlantedCulpritsAreFoundAndNoOthers(t *testing.T) {
	if testing.Short() {
		t.Skip("short")
	}
	name, both := synth.CrateName, "["+synth.Start+" "+synth.End+"]"
	halves := slices.Sorted(slices.Values([]string{name(synth.LeftHalf), name(synth.RightHalf)}))
	want := []string{
		"[" + name(synth.Uncompilable) + "] [1.2.0] [] [" + synth.End + "]",
		"[" + name(synth.Unlinkable) + "] [1.2.0] [] " + both,
		"[" + name(synth.Trigger) + "] [1.2.0] [" + name(synth.Victim) + "] " + both,
		fmt.Sprint(halves) + " [1.2.0] [] " + both,
	}
	slices.Sort(want)
	for seed := range uint64(2) {
		e := synth.Experiment{Seed: seed, Subjects: 1500, Crates: 600, Packages: 40}
		got := culprits(blame(t, testkit.Ingest(t, ingest.Options{}, testkit.Archive(t, e))))
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("seed %d:\n%s", seed, diff)
		}
		e.Harmless = true
		got = culprits(blame(t, testkit.Ingest(t, ingest.Options{}, testkit.Archive(t, e))))
		if got != nil {
			t.Errorf("seed %d, with nothing planted: %v", seed, got)
		}
	}
}

// essence is a result without where its logs lay, with each crate under its default name.
func essence(r *query.BlameResult, rename *strings.Replacer) []string {
	var lines []string
	for _, f := range r.Findings {
		names := func(names ...string) []string {
			return slices.Sorted(slices.Values(strings.Fields(rename.Replace(strings.Join(names, " ")))))
		}
		lines = append(lines, fmt.Sprint(names(f.Crate), f.Versions, f.Verdict, f.Runs, f.Projects,
			names(f.With...), names(f.Victims...), names(f.InseparableFrom...), f.Comparison, f.Clean))
	}
	slices.Sort(lines)
	return lines
}

func TestBlameIgnoresOrderThreadsRepeatsAndNames(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	const crates = 150
	seeds := uint64(4)
	if testing.Short() {
		seeds = 1
	}
	for seed := range seeds {
		e := synth.Experiment{Seed: seed, Subjects: 300, Crates: crates, Packages: 25}
		archive := testkit.Archive(t, e)
		want := essence(blame(t, testkit.Ingest(t, ingest.Options{}, archive)), strings.NewReplacer())
		if len(want) == 0 {
			t.Fatalf("seed %d has no finding to compare", seed)
		}
		var numbers []int
		for n := range crates {
			numbers = append(numbers, n)
		}
		shuffled := rapid.Permutation(numbers).Example(int(seed))
		e.CrateName = func(n int) string { return fmt.Sprintf("made-%03d", shuffled[n]) }
		var back []string
		for n := range crates {
			back = append(back, e.CrateName(n), synth.CrateName(n))
		}
		renamed := testkit.Archive(t, e)
		runtime.GOMAXPROCS(1 + int(seed)*2)
		var scope query.Scope
		for _, shard := range rapid.Permutation([]int{1, 2, 3, 2}).Example(int(seed)) {
			scope = testkit.Ingest(t, ingest.Options{Database: scope.Database, Shard: shard, Shards: 3}, renamed)
		}
		if diff := cmp.Diff(want, essence(blame(t, scope), strings.NewReplacer(back...))); diff != "" {
			t.Errorf("seed %d:\n%s", seed, diff)
		}
	}
}

func TestForksAreOneVote(t *testing.T) {
	others := synth.Experiment{Subjects: 200, Crates: 150, Packages: 20, Harmless: true}
	scope := testkit.Ingest(t, ingest.Options{}, testkit.Archive(t, others))
	forks := t.TempDir()
	for fork := range 12 {
		var log strings.Builder
		for rare := range 15 {
			fmt.Fprintf(&log, "   Compiling rare%d v1.0.0\n", rare)
		}
		fmt.Fprintf(&log, "   Compiling fork%d v0.1.0 (/w)\nerror[E0599]: no method named `odd`\n", fork)
		fmt.Fprintf(&log, " --> src/lib.rs:%d:1\n\nerror: could not compile `fork%[1]d`\n", fork)
		testkit.Write(t, forks, fmt.Sprint(fork), log.String())
	}
	testkit.Ingest(t, ingest.Options{Database: scope.Database}, forks)
	if r := blame(t, scope); len(r.Findings) > 0 {
		t.Errorf("twelve forks of one project accuse %s", r.Findings[0].Crate)
	}
}

func TestAnyPartOfTheCacheMayBeLost(t *testing.T) {
	cache := t.TempDir()
	t.Setenv("DEPGRAPH_CACHE", cache)
	scope := testkit.Ingest(t, ingest.Options{}, "../testdata/experiment/logs-archives")
	fresh := blame(t, scope)
	parts, _ := filepath.Glob(filepath.Join(cache, "analyses", "*", "*-d"))
	if len(parts) < 3 || len(fresh.Crates) == 0 || len(fresh.Crates[0].Ranges) == 0 {
		t.Fatalf("%d parts are cached, and the table is %+v", len(parts), fresh.Crates)
	}
	for _, part := range parts {
		testkit.Must(t, os.RemoveAll(part))
		if diff := cmp.Diff(fresh, blame(t, scope), cmpopts.EquateEmpty()); diff != "" {
			t.Fatalf("the answer differs:\n%s", diff)
		}
	}
}

func TestAMistypedCrateIsRefusedBeforeAnyAnalysis(t *testing.T) {
	cache := t.TempDir()
	t.Setenv("DEPGRAPH_CACHE", cache)
	scope := testkit.Ingest(t, ingest.Options{}, "../testdata/gpu")
	_, err := query.Blame(t.Context(), query.BlameOptions{Scope: scope, Crates: []string{"cubecl*", "cudrac"}})
	analyses, _ := filepath.Glob(filepath.Join(cache, "analyses", "*", "*"))
	if err == nil || !strings.Contains(err.Error(), "did you mean cudarc") || len(analyses) > 0 {
		t.Errorf("the error is %v, and %d analyses were cached", err, len(analyses))
	}
}

func TestIngestInvalidatesTheCache(t *testing.T) {
	cache := t.TempDir()
	t.Setenv("DEPGRAPH_CACHE", cache)
	scope := testkit.Ingest(t, ingest.Options{}, "../testdata/experiment/logs-archives")
	fresh, cached := blame(t, scope), blame(t, scope)
	entries, _ := filepath.Glob(filepath.Join(cache, "analyses", "*", "*"))
	if diff := cmp.Diff(fresh, cached, cmpopts.EquateEmpty()); diff != "" || len(entries) == 0 {
		t.Fatalf("nothing was cached, or it differs:\n%s", diff)
	}
	rules := testkit.Write(t, t.TempDir(), "rules.toml",
		"[[rule]]\nlabel = 'x'\npattern = 'tick_intrinsics'\ncause = 'infrastructure'")
	for _, change := range []func(){
		func() { testkit.Ingest(t, ingest.Options{Database: scope.Database}, "../testdata/gpu/sample-onnx.txt") },
		func() { testkit.Ingest(t, ingest.Options{Database: scope.Database}, "../testdata/experiment/locks") },
		func() { testkit.Ingest(t, ingest.Options{Database: scope.Database, Reparse: true, Rules: rules}) },
	} {
		change()
		after := blame(t, scope)
		if cmp.Equal(after, cached) {
			t.Error("an ingest did not change the answer")
		}
		cached = after
	}
}
