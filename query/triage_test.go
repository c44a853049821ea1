package query_test

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"depgraph/ingest"
	"depgraph/internal/store"
	"depgraph/internal/synth"
	"depgraph/internal/testkit"
	"depgraph/query"
	"depgraph/query/answer"
)

func triageOf(t *testing.T, scope query.Scope) *query.TriageResult {
	t.Helper()
	result, err := query.Triage(t.Context(), query.TriageOptions{Scope: scope})
	testkit.Must(t, err)
	return result
}

func TestTriageTakesARebuildsWord(t *testing.T) {
	scope := testkit.Ingest(t, ingest.Options{}, "../testdata/experiment")
	groups := triageOf(t, scope).Groups
	writer, err := store.Create(t.Context(), scope.Database)
	testkit.Must(t, err)
	rebuild := store.Rebuild{ID: 1, Verdict: "proven", Proofs: []answer.PackageProof{
		{Name: "tickmark", Version: "0.3.1", Result: answer.Refuted, Signature: groups[0].Signature},
		{Name: "quillhash", Version: "2.0.0", Result: answer.Proven, Signature: groups[1].Signature, FixedIn: "2.0.1"},
	}}
	testkit.Must(t, errors.Join(writer.AddRebuild(t.Context(), rebuild), writer.Commit(t.Context()), writer.Close()))

	result := triageOf(t, scope)
	cleared := result.Issues[0]
	isRoot := len(cleared.Roots) > 0 || cleared.Runs[0].Root != nil
	if isRoot || !slices.Equal(cleared.Refuted, []string{"tickmark@0.3.1"}) {
		t.Errorf("a refuted package is still a root: %+v", cleared)
	}
	if group := result.Groups[0]; *group.Proof != answer.Refuted || group.Clean != nil {
		t.Errorf("its group is %+v", group)
	}
	if root := result.Issues[1].RootDetails[0]; *root.Proof != answer.Proven || *root.Clean != "2.0.1" {
		t.Errorf("the proven root is %+v", root)
	}
}

func TestAnAmbiguousIssueIDListsThoseThatFit(t *testing.T) {
	const moreThanThereAreDigits = 17
	folder := t.TempDir()
	for i := range moreThanThereAreDigits {
		log := fmt.Sprintf("   Compiling app%d v0.1.0 (/w)\n"+
			"error[E0635]: unknown feature `f%[1]d`\n --> src/lib.rs:1:1\n", i)
		testkit.Write(t, folder, fmt.Sprint(i, ".log"), log)
	}
	scope := testkit.Ingest(t, ingest.Options{}, folder)
	byDigit := map[string][]string{}
	var shared string
	for _, issue := range triageOf(t, scope).Issues {
		digit := string(issue.ID[:1])
		if byDigit[digit] = append(byDigit[digit], string(issue.ID)); len(byDigit[digit]) > 1 {
			shared = digit
		}
	}

	options := query.IssueOptions{TriageOptions: query.TriageOptions{Scope: scope}, ID: shared}
	_, err := query.TriageIssue(t.Context(), options)
	if err == nil {
		t.Fatal("an ambiguous id was taken")
	}
	for digit, ids := range byDigit {
		if listed := strings.Contains(err.Error(), ids[0]); listed != (digit == shared) {
			t.Errorf("%s is listed: %t, in %v", ids[0], listed, err)
		}
	}
}

func TestARetryOnTheSameToolchainShowsWhatIsFlaky(t *testing.T) {
	first := synth.Experiment{Name: "first", Seed: 1, Subjects: 100, Crates: 40, Packages: 20}
	scope := testkit.Ingest(t, ingest.Options{}, testkit.Archive(t, first))
	scope.Experiment = first.Name
	if issue := triageOf(t, scope).Issues[0]; len(issue.Flaky) > 0 {
		t.Errorf("flaky after one run: %v", issue.Flaky)
	}

	retry := first
	retry.Name = "retry"
	retry.Harmless = true
	testkit.Ingest(t, ingest.Options{Database: scope.Database}, testkit.Archive(t, retry))
	if issue := triageOf(t, scope).Issues[0]; len(issue.Flaky) == 0 {
		t.Errorf("none of %v is flaky", issue.Subjects)
	}
}

func TestAMarkOutlastsTheFindingOfACulprit(t *testing.T) {
	// The end side's failures alone cannot show what is behind them. With the passing runs they do.
	scope := query.Scope{Database: filepath.Join(t.TempDir(), "runs.db")}
	failing, passing := t.TempDir(), t.TempDir()
	for path, log := range (synth.Experiment{Seed: 1, Subjects: 400, Crates: 60, Packages: 20}).Logs() {
		switch {
		case !strings.HasPrefix(path, synth.End):
		case bytes.Contains(log, []byte("native_start")):
			testkit.Write(t, failing, path, log)
		default:
			testkit.Write(t, passing, path, log)
		}
	}
	testkit.Ingest(t, ingest.Options{Database: scope.Database}, failing)
	before := triageOf(t, scope).Issues[0]
	mark := query.MarkOptions{Database: scope.Database, Issue: string(before.ID), Status: answer.MarkFiled}
	_, err := query.MarkIssue(t.Context(), mark)
	testkit.Must(t, err)

	testkit.Ingest(t, ingest.Options{Database: scope.Database}, passing)
	var marked []string
	for _, issue := range triageOf(t, scope).Issues {
		if issue.Mark != nil && issue.ID != before.ID {
			marked = append(marked, issue.Roots...)
		}
	}
	if want := synth.CrateName(synth.Unlinkable) + "@" + synth.BadVersion; !slices.Equal(marked, []string{want}) {
		t.Errorf("the marked issues have the roots %v, want %s", marked, want)
	}
}

func TestAFilterThatFitsOneSideChoosesWholePairs(t *testing.T) {
	const passes = "   Compiling NAME v0.1.0 (/w)\n    Finished `dev` profile [unoptimized] target(s) in 1s\n"
	const fails = "   Compiling NAME v0.1.0 (/w)\nerror[E0308]: mismatched types\n --> src/lib.rs:1:1\n"
	for _, experiment := range []string{"x", ""} {
		var scope query.Scope
		for _, r := range []struct{ subject, side, toolchain, log string }{
			{"apple", "start", "stable", passes}, {"apple", "end", "beta", fails},
			{"berry", "start", "stable", fails}, {"berry", "end", "beta", fails},
			{"cherry", "start", "old", passes}, {"cherry", "end", "nightly", fails},
		} {
			options := ingest.Options{Database: scope.Database, Experiment: experiment, Side: r.side, Toolchain: r.toolchain}
			scope = testkit.Ingest(t, options, testkit.Write(t, t.TempDir(), "a.log", strings.ReplaceAll(r.log, "NAME", r.subject)))
		}
		for toolchain, want := range map[string]string{"beta": "apple@0.1.0", "nightly": "cherry@0.1.0", "stable": "apple@0.1.0"} {
			scope.Toolchain = toolchain
			result := triageOf(t, scope)
			var regressed []string
			for _, issue := range result.Issues {
				regressed = append(regressed, issue.Subjects...)
			}
			if !result.Paired || len(result.Caveats) > 0 || strings.Join(regressed, " ") != want {
				t.Errorf("experiment %q on %s: %v, %v", experiment, toolchain, regressed, result.Caveats)
			}
		}
	}
}

func TestAMarkOutlastsTheClearingOfACulprit(t *testing.T) {
	const unlinked = "error: linking with `cc` failed: exit status: 1\n  = note: rust-lld: error: undefined symbol: glyph_init\n"
	const finished = "    Finished `dev` profile [unoptimized] target(s) in 1s\n"
	write := func(folder string, i int, dependency, end string) {
		name := synth.CrateName(1000 + i*37)
		log := fmt.Sprintf("   Compiling %s\n   Compiling only%s v1.0.0\n   Compiling %[2]s v0.1.0 (/w)\n", dependency, name)
		testkit.Write(t, folder, name+".log", log+end)
	}
	first, later := t.TempDir(), t.TempDir()
	for i := range 360 {
		switch {
		case i < 8:
			write(first, i, "glyphkit v1.1.0", unlinked)
		case i < 16:
			write(first, i, "glyphkit v1.0.0", finished)
		case i < 60:
			write(first, i, fmt.Sprintf("other%d v1.0.0", i%7), finished)
		default:
			write(later, i, "glyphkit v1.1.0", finished)
		}
	}
	for _, format := range []int{2, store.Format} {
		scope := testkit.Ingest(t, ingest.Options{}, first)
		before := triageOf(t, scope).Issues[0]
		if format == 2 { // its marks hold no runs
			writer, err := store.Create(t.Context(), scope.Database)
			testkit.Must(t, err)
			mark := store.Mark{Issue: string(before.ID), Status: "filed", Time: time.Now()}
			testkit.Must(t, errors.Join(writer.AddMark(t.Context(), mark), writer.Commit(t.Context()), writer.Close()))
		} else {
			markIssue(t, query.MarkOptions{Database: scope.Database, Issue: string(before.ID), Status: answer.MarkFiled})
			if got := testkit.SQL(t, scope, "SELECT json_array_length(runs) FROM mark"); got != "8" {
				t.Errorf("the mark holds %s runs", got)
			}
		}

		testkit.Ingest(t, ingest.Options{Database: scope.Database}, later)
		after := triageOf(t, scope).Issues[0]
		if len(before.Roots) != 1 || len(after.Roots) != 0 || after.Mark == nil {
			t.Errorf("format %d: the roots went from %v to %v, and the mark is %v", format, before.Roots, after.Roots, after.Mark)
		}
		markIssue(t, query.MarkOptions{Database: scope.Database, Issue: string(before.ID), Status: answer.MarkNone})
		if mark := triageOf(t, scope).Issues[0].Mark; mark != nil {
			t.Errorf("format %d: the old id did not take back %v", format, mark)
		}
	}
}

func markIssue(t *testing.T, options query.MarkOptions) *query.MarkResult {
	t.Helper()
	result, err := query.MarkIssue(t.Context(), options)
	testkit.Must(t, err)
	return result
}

func TestAMarksSecretsAreMasked(t *testing.T) {
	scope := testkit.Ingest(t, ingest.Options{}, "../testdata/experiment")
	result := markIssue(t, query.MarkOptions{
		Database: scope.Database, Issue: "af49", Status: answer.MarkFiled,
		URL: new("https://me:madeUpPassword@example.com/1"), Note: new("rerun with API_TOKEN=madeUpToken123"),
	})
	shown := *result.Mark.URL + *result.Mark.Note + testkit.SQL(t, scope, "SELECT * FROM marks")
	if strings.Contains(shown, "madeUp") || !strings.Contains(shown, "@example.com/1") {
		t.Error(shown)
	}
}
