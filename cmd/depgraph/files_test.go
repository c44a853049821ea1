//go:build unix

package main

import (
	"errors"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"depgraph/internal/testkit"
)

func TestNoOutputReplacesADatabaseOrAnInput(t *testing.T) {
	database, err := os.ReadFile(projectPath(t, "testdata/format1/runs.db"))
	testkit.Must(t, err)
	folder := t.TempDir()
	in := func(name string) string { return folder + "/" + name }
	testkit.Write(t, folder, "other.sqlite", database)
	for _, name := range []string{"one.log", "logs/deep/a.log", "outside/b.log", "piped.log", "Cargo.lock", "notes.txt",
		"rules.toml"} {
		testkit.Write(t, folder, name, "   Compiling app v0.1.0 (/w)\n")
	}
	testkit.Write(t, folder, "logs/report.html", "<!DOCTYPE html>\n<p>An earlier report")
	testkit.Write(t, folder, "logs/retry.txt", "app\nacme/tool\n")
	for link, target := range map[string]string{
		"to-db": "other.sqlite", "to-wal": "other.sqlite-wal", "to-log": "one.log", "to-notes": "notes.txt",
		"to-new": "made.txt", "logs/more": "../outside", "logs/loop": ".",
	} {
		testkit.Must(t, os.Symlink(target, in(link)))
	}
	testkit.Must(t, os.Link(in("logs/deep/a.log"), in("hard.log")))
	stdin, err := os.Open(in("piped.log"))
	testkit.Must(t, err)
	defer stdin.Close()
	t.Setenv(rulesVariable, in("rules.toml"))
	command := &cobra.Command{}
	command.SetIn(stdin)
	command.Flags().StringArray("logs", []string{in("one.log"), in("logs"), "-", "https://example.com/a"}, "")

	const isDatabase, isInput, isWritten = "is a database", "one of this command's inputs", ""
	for name, refusal := range map[string]string{
		"other.sqlite": isDatabase, "other.sqlite-wal": isDatabase, "other.sqlite-shm": isDatabase,
		"other.sqlite-journal": isDatabase, "to-db": isDatabase, "to-wal": isDatabase,
		"one.log": isInput, "to-log": isInput, "logs/deep/a.log": isInput, "hard.log": isInput, "outside/b.log": isInput,
		"piped.log": isInput, "rules.toml": isInput,
		"new-wal": isWritten, "to-notes": isWritten, "to-new": isWritten,
		"logs/new.html": isWritten, "logs/report.html": isWritten, "logs/retry.txt": isWritten,
	} {
		before, _ := os.ReadFile(in(name))
		err := writeOutput(command, in(name), func(w io.Writer) error {
			_, err := io.WriteString(w, "new text")
			return err
		})
		after, _ := os.ReadFile(in(name))
		if refusal == isWritten && (err != nil || string(after) != "new text") {
			t.Errorf("%s was not written: %v", name, err)
		}
		if refusal != isWritten && (err == nil || !strings.Contains(err.Error(), refusal) || string(after) != string(before)) {
			t.Errorf("%s: %v", name, err)
		}
	}
	if err := checkOutput(command, in("Cargo.lock"), in("Cargo.lock")); err == nil {
		t.Error("an input that no flag names may be replaced")
	}
	if _, err := os.Readlink(in("to-notes")); err != nil {
		t.Error("a link was replaced:", err)
	}
	if made, err := os.Stat(in("made.txt")); err != nil || made.Mode().Perm() != 0o644 {
		t.Errorf("a new file: %v, %v", made, err)
	}
}

func TestCommandsCheckTheirOutputs(t *testing.T) {
	t.Parallel()
	logs := t.TempDir()
	testkit.Must(t, os.CopyFS(logs, os.DirFS(projectPath(t, "testdata/gpu"))))
	database := t.TempDir() + "/runs.db"
	depgraph(t, 0, "ingest", logs, "--db", database)
	for _, command := range [][]string{{"report", "--out"}, {"triage", "--retry-list"}, {"export", "--out"}} {
		writing := func(path string, from ...string) []string {
			return append([]string{command[0], command[1] + "=" + path}, from...)
		}
		said := depgraph(t, 1, writing(database, "--db", database)...)
		said += depgraph(t, 1, writing(logs+"/sample-cuda.txt", "--logs", logs)...)
		if strings.Count(said, "was left as it is") != 2 {
			t.Errorf("%v: %s", command, said)
		}
		for range 2 { // its own output among the logs is no input
			depgraph(t, 0, writing(logs+"/"+command[0]+".out", "--logs", logs)...)
		}
	}
}

func TestFailedOutputLeavesTheOldFile(t *testing.T) {
	path := testkit.Write(t, t.TempDir(), "report.html", "old")
	err := writeOutput(&cobra.Command{}, path, func(w io.Writer) error {
		_, _ = io.WriteString(w, "half")
		return io.ErrShortWrite
	})
	if text, _ := os.ReadFile(path); !errors.Is(err, io.ErrShortWrite) || string(text) != "old" {
		t.Errorf("%v, and the file holds %q", err, text)
	}
}
