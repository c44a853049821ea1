//go:build unix

package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"depgraph/ingest"
	"depgraph/internal/store"
	"depgraph/internal/testkit"
	"depgraph/query"
)

// staleDatabases runs a test on a copy of what each release made of logs that are now read differently.
func staleDatabases(t *testing.T, test func(t *testing.T, old released, upgraded query.Scope)) {
	t.Parallel()
	for _, format := range []string{"format1", "format2"} {
		t.Run(format, func(t *testing.T) {
			old := released{database: "testdata/" + format + "/stale.db", commands: "testdata/stale/ingest.txt"}
			test(t, old, query.Scope{Database: old.copyTo(t, t.TempDir())})
		})
	}
}

// diagnoses returns all that was read from the logs of the runs that meet a condition.
func diagnoses(t *testing.T, scope query.Scope, where string) string {
	chosen := "(SELECT id FROM runs WHERE " + where + ")"
	all := []string{testkit.SQL(t, scope, "SELECT * FROM runs WHERE "+where+" ORDER BY id")}
	for _, view := range []string{"run_packages", "implicated", "failed_tests", "labels"} {
		rows := strings.SplitSeq(testkit.SQL(t, scope, "SELECT * FROM "+view+" WHERE run_id IN "+chosen), "\n")
		all = append(all, slices.Sorted(rows)...)
	}
	return strings.Join(all, "\n")
}

func TestAnUpgradeGivesKeptLogsTodaysDiagnosis(t *testing.T) {
	staleDatabases(t, func(t *testing.T, old released, upgraded query.Scope) {
		fresh := scratchDatabase(t)
		old.replay(t, fresh.Database)
		kept := "outcome <> 'pass' AND source NOT LIKE '%unkept%'"
		if old.database == "testdata/format1/stale.db" {
			kept += " AND source NOT LIKE '%no-feature%'" // it took this log for a pass, and did not keep it
		}
		if diff := cmp.Diff(diagnoses(t, fresh, kept), diagnoses(t, upgraded, kept)); diff != "" {
			t.Errorf("after the upgrade:\n%s", diff)
		}

		printed := old.replay(t, upgraded.Database)
		if strings.Count(printed, ": 0 runs added") != strings.Count(printed, "\n") || strings.Contains(printed, "replaced") {
			t.Errorf("its sources added something:\n%s", printed)
		}
		if diff := cmp.Diff(diagnoses(t, fresh, "true"), diagnoses(t, upgraded, "true")); diff != "" {
			t.Errorf("after its sources were read again:\n%s", diff)
		}

		// Once it is up to date, its logs change nothing, and so the cached analyses stay.
		const revision = "SELECT revision FROM state"
		before := testkit.SQL(t, upgraded, revision)
		old.replay(t, upgraded.Database)
		depgraph(t, 0, "ingest", "--reparse", "--db", upgraded.Database)
		if testkit.SQL(t, upgraded, revision) != before {
			t.Error("reading the logs once more changed the database")
		}
	})
}

// Only an upgrade reads the kept logs again. So once a release's database of today's format
// is among these, a change that gives its logs another diagnosis must raise store.Format.
func TestEveryReleasedDatabaseOpensWithTodaysDiagnosis(t *testing.T) {
	t.Parallel()
	databases, err := filepath.Glob(projectPath(t, "testdata/format*/*.db"))
	testkit.Must(t, err)
	for _, database := range databases {
		content, err := os.ReadFile(database)
		testkit.Must(t, err)
		scope := query.Scope{Database: testkit.Write(t, t.TempDir(), "runs.db", content)}
		opened := diagnoses(t, scope, "true")
		testkit.Ingest(t, ingest.Options{Database: scope.Database, Reparse: true})
		if diff := cmp.Diff(opened, diagnoses(t, scope, "true")); diff != "" {
			t.Errorf("%s:\n%s", database, diff)
		}
	}
}

func TestAMergeTakesTheNewerDiagnosisInEitherOrder(t *testing.T) {
	staleDatabases(t, func(t *testing.T, old released, stale query.Scope) {
		fresh := scratchDatabase(t)
		old.replay(t, fresh.Database)
		for _, order := range [][]string{{stale.Database, fresh.Database}, {fresh.Database, stale.Database}} {
			merged := testkit.Ingest(t, ingest.Options{}, order...)
			if diff := cmp.Diff(diagnoses(t, fresh, "true"), diagnoses(t, merged, "true")); diff != "" {
				t.Error(diff)
			}
		}
	})
}

func TestTheUsersRulesHoldUntilOthersAreGiven(t *testing.T) {
	const ruled = "SELECT subject, cause, label FROM runs WHERE label IS NOT NULL ORDER BY 1"
	const want = "rue compiler rounding\nsavory environment network\nteasel compiler rounding"
	staleDatabases(t, func(t *testing.T, old released, upgraded query.Scope) {
		fresh := scratchDatabase(t)
		old.replay(t, fresh.Database)
		sources := []string{projectPath(t, "testdata/stale/ruled"), projectPath(t, "testdata/stale/unkept")}
		for _, scope := range []query.Scope{upgraded, testkit.Ingest(t, ingest.Options{}, fresh.Database)} {
			testkit.Ingest(t, ingest.Options{Database: scope.Database}, sources...)
			testkit.Ingest(t, ingest.Options{Database: scope.Database, Reparse: true})
			if got := testkit.SQL(t, scope, ruled); got != want {
				t.Errorf("without the rules:\n%s", got)
			}
			none := testkit.Write(t, t.TempDir(), "rules.toml", "")
			testkit.Ingest(t, ingest.Options{Database: scope.Database, Reparse: true, Rules: none})
			if got := testkit.SQL(t, scope, ruled); got != "" {
				t.Errorf("with an empty file of rules:\n%s", got)
			}
		}
	})
}

func TestAnUpgradeLeavesNoSecretInTheFile(t *testing.T) {
	staleDatabases(t, func(t *testing.T, _ released, upgraded query.Scope) {
		shown := depgraph(t, 0, "grep", "login refused", "--db", upgraded.Database)
		if !strings.Contains(shown, "lovage") || strings.Contains(shown, "madeUp") {
			t.Errorf("the kept log shows:\n%s", shown)
		}
		files, err := filepath.Glob(upgraded.Database + "*")
		testkit.Must(t, err)
		for _, file := range files {
			content, err := os.ReadFile(file)
			testkit.Must(t, err)
			if _, after, found := bytes.Cut(content, []byte("madeUp")); found {
				t.Errorf("%s holds madeUp%.20q", file, after)
			}
		}
	})
}

func TestAMarkOutlastsTheUpgradeThatRewordsItsIssue(t *testing.T) {
	t.Parallel()
	database := released{database: "testdata/format2/stale.db"}.copyTo(t, t.TempDir())
	options := query.IssueOptions{TriageOptions: query.TriageOptions{Scope: query.Scope{Database: database}}, ID: "05ab7b25"}
	issue, err := query.TriageIssue(t.Context(), options)
	testkit.Must(t, err)
	if string(issue.ID) == options.ID || issue.Mark == nil || !strings.HasSuffix(*issue.Mark.URL, "@example.com/issues/2") {
		t.Errorf("the issue is now %s, with the mark %+v", issue.ID, issue.Mark)
	}
}

func TestOnlyALongUpgradeShowsItsProgress(t *testing.T) {
	t.Parallel()
	var out strings.Builder
	shower := &upgradeProgress{to: &out}
	ctx := store.OnUpgrade(t.Context(), func(upgrade store.Upgrade) {
		shower.update(upgrade)
		if shower.line != nil && upgrade.Stage == store.Rereading { // the wait ends just before the third log
			shower.line.next = time.Now().Add(time.Hour)
			if upgrade.Done == 2 {
				shower.line.next = time.Time{}
			}
		}
	})
	database := released{database: "testdata/format2/stale.db"}.copyTo(t, t.TempDir())
	db, err := store.Open(ctx, database)
	testkit.Must(t, err)
	testkit.Must(t, db.Close())
	want := fmt.Sprintf(`depgraph: upgrading %s: 3 of 10 kept logs diagnosed again
depgraph: upgrading %[1]s: masking secrets and matching lockfiles
depgraph: upgrading %[1]s: clearing the file's free space
`, database)
	if diff := cmp.Diff(want, out.String()); diff != "" {
		t.Error(diff)
	}
}
