//go:build unix

package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"depgraph/internal/testkit"
	"depgraph/query"
	"depgraph/query/answer"
)

// runIn runs a program with more variables, and returns its exit status and all that it wrote.
func runIn(t *testing.T, folder string, env []string, program string, args ...string) (int, string) {
	t.Helper()
	command := exec.CommandContext(t.Context(), program, args...) //nolint:gosec // the commands are the manual's and the action's
	command.Dir = folder
	command.Env = append(os.Environ(), env...)
	out, err := command.CombinedOutput()
	return exitStatus(err), string(out)
}

// recipeFor returns the commands that the manual gives for a tool.
func recipeFor(t *testing.T, tool string) string {
	page, err := os.ReadFile(projectPath(t, "docs/sharing.md"))
	testkit.Must(t, err)
	_, section, _ := strings.Cut(string(page), "\n## "+tool+"\n")
	return regexp.MustCompile("(?s)```sh\n(.*?)```").FindStringSubmatch(section)[1]
}

// TestOtherToolsFlagTheBadLockfileAndPassTheRepairedOne repairs each lockfile with the command that check gives.
func TestOtherToolsFlagTheBadLockfileAndPassTheRepairedOne(t *testing.T) {
	for name, c := range map[string]struct {
		proof answer.PackageProof
		night string
	}{
		"back to an older release": {answer.PackageProof{Name: "centsplit", Version: "0.3.2", LastGood: "0.3.1"}, "10"},
		// A caret range would take in the repair too.
		"on to a newer release": {answer.PackageProof{Name: "linescan", Version: "1.8.0", FixedIn: "1.8.1"}, "07"},
		"out of a range":        {answer.PackageProof{Name: "linescan", Version: "1.7.4", FirstBad: "1.7.4", FixedIn: "1.8.1"}, "07"},
	} {
		c.proof.Signature = "a \"quote\", a \\ and a\nnew line"
		for _, tool := range []struct {
			name, format, file, flagged string
			needs                       []string
		}{
			{"cargo-deny", "cargo-deny", "known-bad.toml", "error[banned]: crate '" + c.proof.Name, nil},
			{"osv-scanner", "osv", "findings.json", "x_DEPGRAPH-" + c.proof.Name, []string{"jq", "zip"}},
		} {
			t.Run(tool.name+"/"+name, func(t *testing.T) {
				t.Parallel()
				for _, program := range append(tool.needs, tool.name, "cargo") {
					testkit.Tool(t, program)
				}
				project, env := sampleProject(t, c.night)
				database := provenDatabase(t, "testdata/nightly/logs", c.proof)
				testkit.Must(t, os.Rename(publish(t, database, tool.format), filepath.Join(project, tool.file)))
				recipe := recipeFor(t, tool.name)

				if status, out := runIn(t, project, env, "sh", "-ec", recipe); status == 0 || !strings.Contains(out, tool.flagged) {
					t.Errorf("the bad lockfile gives status %d:\n%s", status, out)
				}
				options := query.CheckOptions{Lockfile: filepath.Join(project, "Cargo.lock"), Findings: []string{publish(t, database, "osv")}}
				checked, err := query.Check(t.Context(), options)
				testkit.Must(t, err)
				if status, out := runIn(t, project, env, "sh", "-ec", *checked.Findings[0].Command+"\n"+recipe); status != 0 {
					t.Errorf("the repaired lockfile gives status %d:\n%s", status, out)
				}
			})
		}
	}
}

// sampleProject copies the sample project with one night's lockfile. Its variables keep cargo to the sample's registry.
func sampleProject(t *testing.T, night string) (project string, env []string) {
	folder := t.TempDir()
	testkit.Must(t, os.CopyFS(folder, os.DirFS(projectPath(t, "testdata/nightly"))))
	project = filepath.Join(folder, "project")
	testkit.Must(t, os.Rename(filepath.Join(folder, "locks", "2026-06-"+night+".lock"), filepath.Join(project, "Cargo.lock")))
	home, _ := os.UserHomeDir()
	return project, []string{
		"RUSTUP_HOME=" + cmp.Or(os.Getenv("RUSTUP_HOME"), filepath.Join(home, ".rustup")),
		"RUSTUP_AUTO_INSTALL=0",
		"CARGO_HOME=" + filepath.Join(folder, "cargo-home"),
		"CARGO_NET_OFFLINE=true",
	}
}

func TestFilesPassTheirPublishedSchemas(t *testing.T) {
	t.Parallel()
	checker := testkit.Tool(t, "check-jsonschema")
	schemas := os.Getenv("DEPGRAPH_SCHEMAS")
	if schemas == "" {
		needs(t, errors.New("DEPGRAPH_SCHEMAS is not set; scripts/fetch-schemas fills a folder for it"))
	}
	database := provenDatabase(t, "testdata/experiment",
		answer.PackageProof{Name: "trigger", Version: "1.0.0", Victims: []string{"victim@0.1.0"}},
		answer.PackageProof{Name: "gitkit", Version: "0.4.0#8092f84"},
		answer.PackageProof{Name: "leafcut", Version: "1.0.4", FirstBad: "1.0.2", FixedIn: "1.2.0"},
		answer.PackageProof{Name: "twigset", Version: "1.0.4", FirstBad: "1.0.2"})
	folder := t.TempDir()
	var records []json.RawMessage
	testkit.Must(t, json.Unmarshal([]byte(depgraph(t, 0, "blame", "--db", database, "--format", "osv")), &records))
	osv := []string{"--schemafile", filepath.Join(schemas, "osv.json")}
	for i, record := range records {
		osv = append(osv, testkit.Write(t, folder, fmt.Sprint("record", i, ".json"), []byte(record)))
	}

	sarif := []string{"--schemafile", filepath.Join(schemas, "sarif.json"), "--regex-variant", "python"}
	for i, packages := range []string{"tickmark@0.3.1 leafcut@1.1.0 lumenbus-sys@0.2.0", "tickmark@0.3.4"} {
		log := depgraph(t, 0, "check", lockfileOf(t, packages), "--db", database, "--format", "sarif", "--fail-on", "never")
		sarif = append(sarif, testkit.Write(t, folder, fmt.Sprint("sarif", i, ".json"), log))
	}

	preset := testkit.Write(t, folder, "preset.json", depgraph(t, 0, "blame", "--db", database, "--format", "renovate"))
	for _, args := range [][]string{
		osv,
		sarif,
		{"--builtin-schema", "vendor.renovate", preset},
		{"--builtin-schema", "vendor.github-actions", projectPath(t, "action.yml")},
	} {
		if status, out := runIn(t, folder, nil, checker, args...); status != 0 {
			t.Errorf("%s:\n%s", args[1], out)
		}
	}
}
