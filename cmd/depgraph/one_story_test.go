package main

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"depgraph/ingest"
	"depgraph/internal/store"
	"depgraph/internal/testkit"
	"depgraph/query"
	"depgraph/query/answer"
)

// story is what one command puts each run's failure down to, as name@version. It has only the runs that it speaks of.
type story map[int64]string

// witness asks the commands about one database.
type witness struct {
	*testing.T
	database string
}

func (w witness) ask(into any, status int, args ...string) {
	w.Helper()
	out := depgraph(w.T, status, append(args, "--db", w.database, "--format", "json")...)
	testkit.Must(w, json.Unmarshal([]byte(out), into))
}

// TestEveryCommandNamesTheSameCause has an experiment, one project's nights, and a proof that settles its open break.
func TestEveryCommandNamesTheSameCause(t *testing.T) {
	scope := testkit.Ingest(t, ingest.Options{}, projectPath(t, "testdata/experiment"), projectPath(t, "testdata/nightly/logs"))
	proveCentsplit(t, scope)
	w := witness{T: t, database: scope.Database}

	want := w.sql()
	causes := slices.Compact(slices.Sorted(maps.Values(want)))
	for _, cause := range []string{"", "tickmark@0.3.1", "fernglyph@1.1.0", "zonetab@0.2.1", "centsplit@0.3.2"} {
		if !slices.Contains(causes, cause) {
			t.Errorf("no run is put down to %q; the causes are %q", cause, causes)
		}
	}
	for command, got := range map[string]story{"show": w.show(want), "graph": w.graph(want), "report": w.report(want)} {
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s tells another story (-sql +%s):\n%s", command, command, diff)
		}
	}
	for command, got := range map[string]story{
		"blame": w.blame(), "triage": w.triage(), "history": w.history(), "check": w.check(),
	} {
		if len(got) == 0 {
			t.Errorf("%s names no cause", command)
		}
		for id, cause := range got {
			if cause != want[id] {
				t.Errorf("%s puts run %d down to %q, and SQL to %q", command, id, cause, want[id])
			}
		}
	}
}

func proveCentsplit(t *testing.T, scope query.Scope) {
	proof := answer.PackageProof{
		Name: "centsplit", Version: "0.3.2", Result: answer.Proven, LastGood: "0.3.1",
		Signature: "test: assertion `left == right` failed",
	}
	rebuild := store.Rebuild{ID: 1, Subject: "tallybook@0.4.0", Verdict: "proven", Proofs: []answer.PackageProof{proof}}
	writer, err := store.Create(t.Context(), scope.Database)
	testkit.Must(t, err)
	testkit.Must(t, errors.Join(writer.AddRebuild(t.Context(), rebuild), writer.Commit(t.Context()), writer.Close()))
}

// sql has every failed run.
func (w witness) sql() story {
	rows := testkit.SQL(w, query.Scope{Database: w.database}, `SELECT run_id, coalesce(crate || '@' || version, '')
		FROM explanations LEFT JOIN findings ON id = finding_id LEFT JOIN finding_versions USING (finding_id)`)
	told := story{}
	for row := range strings.Lines(rows) {
		var id int64
		var cause string
		_, _ = fmt.Sscan(row, &id, &cause) // a run that has no finding has no second word
		told[id] = cause
	}
	return told
}

func (w witness) show(runs story) story {
	told := story{}
	for id := range runs {
		var shown struct {
			Explanation answer.Explanation
			Finding     *answer.Finding
		}
		w.ask(&shown, 0, "show", fmt.Sprint(id))
		told[id] = ""
		if shown.Finding != nil {
			told[id] = shown.Finding.Crate + "@" + shown.Explanation.Version
		}
	}
	return told
}

func (w witness) graph(runs story) story {
	told := story{}
	for id := range runs {
		var drawn struct {
			Nodes []struct{ ID, Verdict string }
		}
		w.ask(&drawn, 0, "graph", "--run", fmt.Sprint(id))
		told[id] = ""
		for _, node := range drawn.Nodes {
			if node.Verdict != "" {
				told[id] += node.ID
			}
		}
	}
	return told
}

// report reads the table of runs that the page's script shows.
func (w witness) report(runs story) story {
	path := filepath.Join(w.TempDir(), "report.html")
	depgraph(w.T, 0, "report", "--db", w.database, "--out", path)
	page, err := os.ReadFile(path)
	testkit.Must(w, err)
	block := regexp.MustCompile(`id="block-table">([^<]+)`).FindSubmatch(page)[1]
	unpacked, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(block)))
	testkit.Must(w, err)
	var table struct {
		Runs     struct{ ID, Verdict []int64 }
		Verdicts []struct{ Title string }
	}
	testkit.Must(w, json.NewDecoder(unpacked).Decode(&table))
	told := story{}
	for row, id := range table.Runs.ID {
		if at := table.Runs.Verdict[row]; at >= 0 {
			told[id] = strings.Replace(table.Verdicts[at].Title, " ", "@", 1)
		} else if _, failed := runs[id]; failed {
			told[id] = ""
		}
	}
	return told
}

// blame has the runs that its findings quote. A victim's are its trigger's.
func (w witness) blame() story {
	var blamed struct{ Findings []answer.Finding }
	w.ask(&blamed, 0, "blame", "--limit", "0")
	told := story{}
	for _, f := range blamed.Findings {
		for _, example := range f.Examples {
			if len(f.BrokenBy) == 0 {
				told[example.RunID] = f.Crate + "@" + f.Versions[0]
			}
		}
	}
	return told
}

func (w witness) triage() story {
	var triaged struct {
		Issues []struct {
			Runs []struct {
				ID   int64 `json:"run_id"`
				Root string
			}
		}
	}
	w.ask(&triaged, 0, "triage", "sample-beta")
	told := story{}
	for _, issue := range triaged.Issues {
		for _, r := range issue.Runs {
			told[r.ID] = r.Root
		}
	}
	return told
}

type toldBreak struct {
	Runs     []int64
	Suspects []struct{ Crate, To string }
}

func (w witness) breaks() []toldBreak {
	var history struct{ Breaks []toldBreak }
	w.ask(&history, 0, "history", "example/tallybook")
	return history.Breaks
}

func (w witness) history() story {
	told := story{}
	for _, b := range w.breaks() {
		for _, id := range b.Runs {
			told[id] = b.Suspects[0].Crate + "@" + b.Suspects[0].To
		}
	}
	return told
}

// check is given the lockfile of the last night, and so speaks of that night's run.
func (w witness) check() story {
	var checked struct {
		Findings []struct{ Crate, Version string }
	}
	w.ask(&checked, 3, "check", projectPath(w.T, "testdata/nightly/locks/2026-06-10.lock"))
	open := w.breaks()[0]
	told := story{}
	for _, f := range checked.Findings {
		told[open.Runs[len(open.Runs)-1]] += f.Crate + "@" + f.Version
	}
	return told
}
