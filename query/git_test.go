package query_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"depgraph/ingest"
	"depgraph/internal/render"
	"depgraph/internal/testkit"
	"depgraph/query"
	"depgraph/query/answer"
)

// In this sample gitkit stays at 0.4.0, and its commit on the third night breaks a test.
const (
	gitSample  = "../testdata/format2/git"
	goodCommit = "a34a6b3"
	badCommit  = "45cbcea"
)

// suspectsOf describes the suspects of a project's one break, with their pins.
func suspectsOf(t *testing.T, scope query.Scope) string {
	t.Helper()
	breaks := historyOf(t, scope).Breaks
	if len(breaks) != 1 {
		t.Fatalf("the breaks are %+v", breaks)
	}
	var lines []string
	for _, s := range breaks[0].Suspects {
		line := s.Bump()
		if s.Pin != nil {
			line += ": " + *s.Pin
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

func checkFile(t *testing.T, scope query.Scope, path string) []answer.Warning {
	t.Helper()
	result, err := query.Check(t.Context(), query.CheckOptions{Scope: scope, Lockfile: path})
	testkit.Must(t, err)
	return result.Findings
}

const gitMove = "gitkit 0.4.0#" + goodCommit + " -> 0.4.0#" + badCommit +
	": cargo update -p gitkit@0.4.0 --precise " + goodCommit

func TestALogAndItsLockfileAgreeOnACommit(t *testing.T) {
	scope := testkit.Ingest(t, ingest.Options{}, gitSample+"/logs")
	if got := suspectsOf(t, scope); got != gitMove {
		t.Errorf("the suspects are %q", got)
	}
	for statement, want := range map[string]string{
		"SELECT DISTINCT lockfiles FROM runs":                                             "1",
		"SELECT name, version FROM packages WHERE name = 'gitkit'":                        "gitkit 0.4.0",
		"SELECT DISTINCT version, git_commit FROM run_packages ORDER BY 2":                "0.4.0 " + badCommit + "\n0.4.0 " + goodCommit,
		"SELECT DISTINCT version, git_commit FROM main.run_packages ORDER BY 2":           "0.4.0 " + badCommit + "\n0.4.0 " + goodCommit,
		"SELECT count(*) FROM run_packages WHERE name = 'gitkit' AND version = '0.4.0'":   "6",
		"SELECT from_commit, to_version, to_commit FROM edges ORDER BY to_commit LIMIT 1": "<nil> 0.4.0 " + badCommit,
	} {
		if got := testkit.SQL(t, scope, statement); got != want {
			t.Errorf("%s: %q, want %q", statement, got, want)
		}
	}
	result, err := query.Blame(t.Context(), query.BlameOptions{Scope: scope, Crates: []string{"gitkit@0.4.0#45cbcead"}})
	testkit.Must(t, err)
	if v := result.Versions; len(v) != 1 || v[0].Version != "0.4.0" || v[0].GitCommit != badCommit || v[0].Passed != 0 {
		t.Errorf("the versions are %+v", v)
	}
}

func TestADatabaseOfFormat2GetsItsCommits(t *testing.T) {
	released, err := os.ReadFile(gitSample + "/runs.db")
	testkit.Must(t, err)
	scope := query.Scope{Database: testkit.Write(t, t.TempDir(), "runs.db", released)}
	const lockfiles = "SELECT DISTINCT lockfiles FROM runs"

	if flagged := checkFile(t, scope, gitSample+"/logs/1.lock"); len(flagged) > 0 {
		t.Errorf("the good commit is flagged: %+v", flagged)
	}
	flagged := checkFile(t, scope, gitSample+"/logs/3.lock")
	if len(flagged) != 1 || flagged[0].Version != "0.4.0" || flagged[0].GitCommit != badCommit ||
		!strings.HasPrefix(*flagged[0].Command, "cargo update -p gitkit@0.4.0 --precise "+goodCommit) {
		t.Errorf("of the bad commit: %+v", flagged)
	}
	if got := testkit.SQL(t, scope, "SELECT version, git_commit FROM proofs"); got != "0.4.0 "+badCommit {
		t.Errorf("the proof is of %q", got)
	}

	// Only the failing logs were kept, so the good commit is unknown.
	merged := testkit.Ingest(t, ingest.Options{}, scope.Database)
	for _, upgraded := range []query.Scope{scope, merged} {
		if got := testkit.SQL(t, upgraded, lockfiles); got != "1" {
			t.Errorf("the runs have %q lockfiles", got)
		}
		if got := testkit.SQL(t, upgraded, "SELECT to_name FROM edges WHERE to_commit = '"+badCommit+"'"); got != "gitkit" {
			t.Errorf("the edges to the bad commit lead to %q", got)
		}
		if got := suspectsOf(t, upgraded); strings.Contains(got, "->") || !strings.Contains(got, badCommit) {
			t.Errorf("the suspects are %q", got)
		}
	}

	ids := strings.Fields(testkit.SQL(t, scope, "SELECT id FROM runs ORDER BY started_at"))
	diff, err := query.Diff(t.Context(), query.DiffOptions{Scope: scope, A: ids[2], B: ids[3]})
	testkit.Must(t, err)
	if len(diff.Packages) > 0 || !strings.Contains(strings.Join(render.Notes(diff.Caveats), ""), "does not show the commit of gitkit") {
		t.Errorf("two nights at one commit differ: %+v, %+v", diff.Packages, diff.Caveats)
	}

	testkit.Ingest(t, ingest.Options{Database: scope.Database}, gitSample+"/logs")
	if got := testkit.SQL(t, scope, lockfiles); got != "1" {
		t.Errorf("with the sources read again, the runs have %q lockfiles", got)
	}
	if got := suspectsOf(t, scope); got != gitMove {
		t.Errorf("with the sources read again, the suspects are %q", got)
	}
}

// gitNights ingests a log for each list of cargo's lines. All but the last pass.
func gitNights(t *testing.T, nights ...string) query.Scope {
	t.Helper()
	folder := t.TempDir()
	for i, lines := range nights {
		sample := "2.log"
		if i == len(nights)-1 {
			sample = "4.log"
		}
		text, err := os.ReadFile(filepath.Join(gitSample, "logs", sample))
		testkit.Must(t, err)
		var log strings.Builder
		for line := range strings.Lines(string(text)) {
			_, line, _ = strings.Cut(line, "Z")
			if strings.Contains(line, "Compiling app") {
				line = " " + strings.ReplaceAll(lines, "\n", "\n ") + "\n" + line
			}
			for part := range strings.Lines(line) {
				fmt.Fprintf(&log, "2026-06-%02dT03:00:00.0000000Z%s", i+1, part)
			}
		}
		testkit.Write(t, folder, fmt.Sprint(i, ".log"), log.String())
	}
	return testkit.Ingest(t, ingest.Options{}, folder)
}

func TestHistoryFollowsAGitDependency(t *testing.T) {
	const (
		good     = "   Compiling gitkit v0.4.0 (file:///srv/gitkit?branch=main#a34a6b31)"
		bad      = "   Compiling gitkit v0.4.0 (file:///srv/gitkit?branch=main#45cbcead)"
		update   = "    Updating gitkit v0.4.0 (file:///srv/gitkit?branch=main#a34a6b31) -> #45cbcead"
		registry = "   Compiling gitkit v0.4.0"
	)
	for name, c := range map[string]struct {
		nights []string
		want   string
	}{
		"over a warm night":        {[]string{good, "", bad}, gitMove},
		"it is only rebuilt":       {[]string{good, "", good}, ""},
		"beside the registry's":    {[]string{good + "\n" + registry, registry, good}, ""},
		"cached until it moved":    {[]string{"  Downloaded linekit v1.0.0", update + "\n" + bad}, gitMove},
		"moved by an update alone": {[]string{good, update}, gitMove},
		"to another version": {
			[]string{"", update + "\n" + strings.Replace(bad, "0.4.0", "0.5.0", 1)},
			"gitkit 0.4.0#a34a6b3 -> 0.5.0#45cbcea: cargo update -p gitkit@0.5.0 --precise a34a6b3",
		},
	} {
		scope := gitNights(t, c.nights...)
		if got := suspectsOf(t, scope); got != c.want {
			t.Errorf("%s: %q, want %q", name, got, c.want)
		}
		if got := testkit.SQL(t, scope, "SELECT DISTINCT subject FROM runs"); got != "app" {
			t.Errorf("%s: the subject is %q", name, got)
		}
	}

	scope := gitNights(t, good, update+"\n"+bad)
	want := "0.4.0 0.4.0 " + goodCommit + " " + badCommit
	if got := testkit.SQL(t, scope, "SELECT from_version, to_version, from_commit, to_commit FROM updates"); got != want {
		t.Errorf("the update is %q", got)
	}
}

func TestShowsCommandsNameAGitDependencyAsCargoDoes(t *testing.T) {
	shown := explainAlone(t, `    Updating gitkit v0.4.0 (file:///srv/gitkit#a34a6b31) -> #45cbcead
   Compiling gitkit v0.4.0 (file:///srv/gitkit#45cbcead)
error[E0308]: mismatched types
 --> /c/git/checkouts/gitkit-0123456789abcdef/45cbcea/src/lib.rs:1:16

error: could not compile `+"`gitkit`"+` (lib) due to 1 previous error
`)
	var commands []string
	for _, suggestion := range shown.Commands {
		commands = append(commands, suggestion.Command)
	}
	const want = "cargo update -p gitkit@0.4.0 --precise a34a6b3; cargo tree --invert gitkit@0.4.0"
	if got := strings.Join(commands, "; "); got != want {
		t.Errorf("got %q", got)
	}
}

func TestEmbeddedQueriesCountCommitsAsTheirVersion(t *testing.T) {
	const rest = "\n   Compiling linekit v1.0.0"
	scope := gitNights(t,
		"   Compiling gitkit v0.4.0 (https://git.example/gitkit#a34a6b31)\n   Compiling gitkit v0.4.0"+rest,
		"   Compiling gitkit v0.4.0 (https://git.example/gitkit#45cbcead)"+rest)
	options := query.SQLOptions{Scope: scope, Query: "together", Args: map[string]string{"crate": "gitkit"}}
	if got := testkit.Rows(t, options); got != "gitkit linekit 1 0 2 100" {
		t.Errorf("together: %q", got)
	}
}
