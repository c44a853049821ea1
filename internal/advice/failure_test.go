package advice_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"depgraph/internal/advice"
	"depgraph/internal/buildlog"
	"depgraph/internal/buildlog/provenance"
	"depgraph/internal/testkit"
	"depgraph/query/answer"
)

func readFailure(t *testing.T, log string) advice.Failure {
	t.Helper()
	rules, err := buildlog.LoadRules(nil)
	testkit.Must(t, err)
	r, _ := buildlog.NewParser(rules).Parse([]byte(log))
	if !r.Outcome.Failed() {
		t.Fatalf("no failure in:\n%s", log)
	}
	r.Provenance = provenance.Read([]byte(log))
	return advice.Failure{Run: &r, Log: buildlog.Explain([]byte(log), r.Failure)}
}

func commandsOf(suggestions []answer.Suggestion) []string {
	var commands []string
	for _, s := range suggestions {
		commands = append(commands, s.Command)
	}
	return commands
}

func TestWhatALogAloneGets(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/logs.txtar")
	testkit.Must(t, err)
	for _, f := range archive.Files {
		want, log, _ := strings.Cut(string(f.Data), "====\n")
		got := strings.Join(commandsOf(readFailure(t, log).Suggestions()), "\n")
		if diff := cmp.Diff(strings.TrimSpace(want), got); diff != "" {
			t.Errorf("%s:\n%s", f.Name, diff)
		}
	}
}

func TestARebuildWithNothingToStartFromAsksForTheLastGreenRun(t *testing.T) {
	const ownError = "error[E0308]: mismatched types\n --> src/lib.rs:1:1\n"
	for before, want := range map[string]answer.Aim{
		"     Locking 9 packages to latest compatible versions\n": answer.FindUpdateSince,
		"    Updating twine v0.8.2 -> v0.8.3\n":                   answer.FindUpdate,
	} {
		if got := readFailure(t, before+ownError).Suggestions()[0].Aim; got != want {
			t.Errorf("got %s, want %s after %q", got, want, before)
		}
	}
}
