package query_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"depgraph/ingest"
	"depgraph/internal/testkit"
	"depgraph/query"
	"depgraph/query/answer"
)

const (
	greenNight = `   Compiling awl v1.0.0
   Compiling spindle v1.0.0
   Compiling app v0.1.0 (/home/me/app)
    Finished dev [unoptimized + debuginfo] target(s) in 1.00s
`
	redNight = `   Compiling awl v1.0.1
   Compiling spindle v1.0.1
   Compiling app v0.1.0 (/home/me/app)
error[E0425]: cannot find function 'wind' in crate 'spindle'
 --> src/lib.rs:1:12

error: could not compile 'app' (lib) due to 1 previous error
`
)

// ingestNights stores a green night and then a red one, at the commits that are given.
func ingestNights(t *testing.T, commits ...string) (scope query.Scope) {
	for i, log := range []string{greenNight, strings.ReplaceAll(redNight, "'", "`")} {
		options := ingest.Options{Database: scope.Database, StartedAt: time.Date(2026, time.March, 1+i, 0, 0, 0, 0, time.UTC), Commit: commits[i]}
		scope = testkit.Ingest(t, options, testkit.Write(t, t.TempDir(), "build.log", log))
	}
	return scope
}

func TestALeadThatMovedRanksFirst(t *testing.T) {
	scope := ingestNights(t, "aaaaaaa", "aaaaaaa")
	past, err := query.History(t.Context(), query.HistoryOptions{Scope: scope})
	testkit.Must(t, err)
	b := past.Breaks[0]
	if best := b.BestSuspects(); len(best) != 1 || best[0].Crate != "spindle" {
		t.Errorf("history's suspects are %+v", b.Suspects)
	}

	diff, err := query.Diff(t.Context(), query.DiffOptions{Scope: scope, A: fmt.Sprint(b.Good.ID), B: fmt.Sprint(b.Bad.ID)})
	testkit.Must(t, err)
	if first := diff.Packages[0]; first.Crate != "spindle" || !first.Suspect || diff.Packages[1].Suspect {
		t.Errorf("diff lists %+v", diff.Packages)
	}
}

func TestALeadDoesNotClearTheProjectsOwnCommit(t *testing.T) {
	past, err := query.History(t.Context(), query.HistoryOptions{Scope: ingestNights(t, "aaaaaaa", "bbbbbbb")})
	testkit.Must(t, err)
	if b := past.Breaks[0]; b.Changed != answer.UnknownChange || b.Suspects[0].Crate != "spindle" {
		t.Errorf("the change is %s, and the suspects are %+v", b.Changed, b.Suspects)
	}
}

func TestALeadAloneIsNoEvidence(t *testing.T) {
	folder := t.TempDir()
	for i := range 12 {
		log := strings.NewReplacer("'", "`", "app", fmt.Sprint("app", i)).Replace(redNight)
		testkit.Write(t, folder, fmt.Sprint(i, ".log"), log)
	}
	scope := testkit.Ingest(t, ingest.Options{}, folder)
	blamed, err := query.Blame(t.Context(), query.BlameOptions{Scope: scope, Crates: []string{"spindle"}})
	testkit.Must(t, err)
	if len(blamed.Findings) > 0 || blamed.Versions[0].Implicated > 0 || testkit.SQL(t, scope, "SELECT * FROM implicated") != "" {
		t.Errorf("findings %+v, versions %+v", blamed.Findings, blamed.Versions)
	}
}
