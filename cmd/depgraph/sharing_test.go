package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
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

// provenDatabase ingests some of the samples, and adds what a rebuild is to have proven.
func provenDatabase(t *testing.T, sample string, proofs ...answer.PackageProof) string {
	t.Helper()
	database := testkit.Ingest(t, ingest.Options{}, projectPath(t, sample)).Database
	for i := range proofs {
		proofs[i].Result = answer.Proven
	}
	writer, err := store.Create(t.Context(), database)
	testkit.Must(t, err)
	err = writer.AddRebuild(t.Context(), store.Rebuild{ID: 1, Verdict: "proven", Proofs: proofs})
	testkit.Must(t, errors.Join(err, writer.Commit(t.Context()), writer.Close()))
	return database
}

// publish writes a database's findings into a new file.
func publish(t *testing.T, database, format string) string {
	t.Helper()
	return testkit.Write(t, t.TempDir(), "findings", depgraph(t, 0, "blame", "--db", database, "--format", format))
}

// lockfileOf writes the lockfile of a project that depends on some packages, each given as NAME@VERSION.
func lockfileOf(t *testing.T, packages string) string {
	var names, tables []string
	for p := range strings.FieldsSeq(packages) {
		name, version, _ := strings.Cut(p, "@")
		source := "registry+https://github.com/rust-lang/crates.io-index"
		if plain, commit, isGit := strings.Cut(version, "#"); isGit {
			version, source = plain, "git+https://git.example/"+name+"#"+commit
		}
		names = append(names, fmt.Sprintf("%q", name))
		tables = append(tables, fmt.Sprintf("[[package]]\nname = %q\nversion = %q\nsource = %q\n\n", name, version, source))
	}
	app := fmt.Sprintf("[[package]]\nname = \"app\"\nversion = \"0.1.0\"\ndependencies = [%s]\n", strings.Join(names, ", "))
	return testkit.Write(t, t.TempDir(), "Cargo.lock", "version = 4\n\n"+strings.Join(tables, "")+app)
}

func TestAFileAnswersAsItsDatabaseWould(t *testing.T) {
	t.Parallel()
	database := provenDatabase(t, "testdata/experiment",
		answer.PackageProof{Name: "trigger", Version: "1.0.0", LastGood: "0.9.0", Victims: []string{"victim@0.1.0"}},
		answer.PackageProof{Name: "half", Version: "1.0.0", With: []string{"other@2.0.0"}},
		answer.PackageProof{Name: "gitkit", Version: "0.4.0#8092f84", FirstBad: "8092f84", LastGood: "1111111"},
		answer.PackageProof{Name: "leafcut", Version: "1.0.4", LastGood: "1.0.1", FirstBad: "1.0.2", FixedIn: "1.2.0"})
	file := publish(t, database, "osv")
	for _, c := range []struct{ packages, toolchain, want string }{
		{"tickmark@0.3.1 fernglyph@1.1.0 quillhash@2.0.0 lumenbus-sys@0.2.0", "", "tickmark>0.3.4 fernglyph>1.0.0 quillhash>"},
		{"tickmark@0.3.4 fernglyph@1.0.0", "", ""},
		{"tickmark@0.3.1", "1.95", ""},
		{"trigger@1.0.0 victim@0.2.0 half@1.0.0 other@2.1.0", "", ""},
		{"trigger@1.0.0 victim@0.1.0 half@1.0.0 other@2.0.0", "", "half> trigger>0.9.0"},
		{"gitkit@0.4.0#8092f84", "", "gitkit>1111111"},
		{"gitkit@0.4.0", "", ""},
		{"leafcut@1.0.1", "", ""},
		{"leafcut@1.0.2", "", "leafcut>1.2.0"},
		{"leafcut@1.1.7", "", "leafcut>1.2.0"},
		{"leafcut@1.2.0", "", ""},
	} {
		options := query.CheckOptions{Lockfile: lockfileOf(t, c.packages), Scope: query.Scope{Database: database, Toolchain: c.toolchain}}
		want, err := query.Check(t.Context(), options)
		testkit.Must(t, err)
		options.Database, options.Findings = "no-such.db", []string{file}
		got, err := query.Check(t.Context(), options)
		testkit.Must(t, err)
		if diff := cmp.Diff(want.Findings, got.Findings); diff != "" {
			t.Errorf("%s (-database +file):\n%s", c.packages, diff)
		}
		var moves []string
		for _, w := range got.Findings {
			moves = append(moves, w.Crate+">")
			if w.CleanVersion != nil {
				moves[len(moves)-1] += *w.CleanVersion
			}
		}
		if strings.Join(moves, " ") != c.want {
			t.Errorf("%s: got %q, want %q", c.packages, moves, c.want)
		}
	}
}

func TestOfSeveralFilesAProofCountsInAnyOrder(t *testing.T) {
	t.Parallel()
	seen := publish(t, provenDatabase(t, "testdata/experiment"), "osv")
	proven := publish(t, provenDatabase(t, "testdata/gpu", answer.PackageProof{Name: "tickmark", Version: "0.3.1"}), "osv")
	check := []string{"check", lockfileOf(t, "tickmark@0.3.1 fernglyph@1.1.0"), "--fail-on", "proven"}
	depgraph(t, 0, append(check, "--findings", seen)...)
	for _, files := range [][2]string{{seen, proven}, {proven, seen}} {
		if out := depgraph(t, 3, append(check, "--findings", files[0], "--findings", files[1])...); !strings.Contains(out, "2 findings among") {
			t.Error(out)
		}
	}

	damaged := testkit.Write(t, t.TempDir(), "damaged.json", "[{")
	if out := depgraph(t, 1, append(check, "--findings", proven, "--findings", damaged)...); !strings.Contains(out, damaged) {
		t.Error(out)
	}
	depgraph(t, 2, append(check, "--findings", seen, "--experiment", "sample-beta")...)
}

func TestEachFindingIsOnItsLine(t *testing.T) {
	t.Parallel()
	file := publish(t, provenDatabase(t, "testdata/experiment"), "osv")
	original, err := os.ReadFile(projectPath(t, "testdata/experiment/locks/alder-cli.lock"))
	testkit.Must(t, err)
	for _, content := range []string{string(original), "\ufeff" + strings.ReplaceAll(string(original), "\n", "\r\n")} {
		lockfile := testkit.Write(t, t.TempDir(), "Cargo.lock", content)
		before, _, _ := strings.Cut(content, `name = "tickmark"`)
		line := strings.Count(before, "\n") + 1
		check := []string{"check", lockfile, "--findings", file, "--format"}

		if out := depgraph(t, 3, append(check, "github")...); !strings.Contains(out, fmt.Sprintf("Cargo.lock,line=%d,", line)) {
			t.Errorf("want line %d: %s", line, out)
		}
		var log struct {
			Runs []struct {
				Results []struct {
					Locations []struct {
						PhysicalLocation struct {
							ArtifactLocation struct{ URI string }
							Region           struct{ StartLine int }
						}
					}
				}
			}
		}
		testkit.Must(t, json.Unmarshal([]byte(depgraph(t, 3, append(check, "sarif")...)), &log))
		got := log.Runs[0].Results[0].Locations[0].PhysicalLocation
		if got.Region.StartLine != line || !strings.HasSuffix(got.ArtifactLocation.URI, filepath.ToSlash(lockfile)) {
			t.Errorf("want line %d: %+v", line, got)
		}
	}
}

func TestShowAndHistoryWriteAnnotations(t *testing.T) {
	t.Parallel()
	for command, want := range map[string][]string{
		"show testdata/nightly/red.log":        {"::error file=src/lib.rs,line=3,"},
		"show testdata/nightly/green.log":      {"::notice "},
		"show testdata/build.log":              {"::error title="},
		"history --logs testdata/nightly/logs": {"::error title=Red since 2026-06-08", "::warning title=Flaky tests"},
	} {
		args := strings.Fields(command)
		args[len(args)-1] = projectPath(t, args[len(args)-1])
		lines := strings.Split(strings.TrimSpace(depgraph(t, 0, append(args, "--format", "github")...)), "\n")
		if !slices.EqualFunc(lines, want, strings.HasPrefix) {
			t.Errorf("%s: %q", command, lines)
		}
	}
}
