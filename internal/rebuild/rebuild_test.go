//go:build unix

package rebuild_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"depgraph/internal/crate"
	"depgraph/internal/rebuild"
	"depgraph/internal/rebuild/madeup"
	"depgraph/internal/run"
	"depgraph/internal/testkit"
	"depgraph/query/answer"
)

// newProject writes a project, and beside it a registry. It is locked at the second of one crate's two releases.
func newProject(t *testing.T) (project, registry string) {
	testkit.Tool(t, "cargo")
	folder := t.TempDir()
	project = filepath.Join(folder, "app")
	registry = filepath.Join(folder, "registry")
	t.Setenv("CARGO_HOME", filepath.Join(folder, "home"))
	t.Setenv("CARGO_NET_OFFLINE", "true")
	t.Setenv("DEPGRAPH_CACHE", t.TempDir())

	var world madeup.World
	world.Use(world.Add("leaf", 2, 0, 1))
	testkit.Must(t, world.Publish(registry))
	testkit.Must(t, world.Project().Write(project))
	testkit.Write(t, folder, ".cargo/config.toml", madeup.Replacement("local", `local-registry = "registry"`))
	return project, registry
}

func TestASecretThatABuildPrintsIsMasked(t *testing.T) {
	project, _ := newProject(t)
	for _, log := range []string{
		"running 1 test\nthread 'login' panicked at src/lib.rs:1:1:\nrefused API_TOKEN=hunter2\ntest login ... FAILED\n",
		"not cargo's output: API_TOKEN=hunter2\n",
	} {
		command := []string{"sh", "-c", `cat "$0"; false`, testkit.Write(t, t.TempDir(), "log", log)}
		result, err := rebuild.Run(t.Context(), rebuild.Options{Dir: project, NoSandbox: true, Command: command})
		testkit.Must(t, err)
		said := fmt.Sprint(result.First, *result.Trials[0].Message)
		if strings.Contains(said, "hunter") || !strings.Contains(said, "API_TOKEN=***") {
			t.Error(said)
		}
	}
}

func TestAVendorFolderAloneClearsNoDependency(t *testing.T) {
	project, registry := newProject(t)
	vendor := exec.CommandContext(t.Context(), "cargo", "vendor", "--respect-source-config")
	vendor.Dir = project
	testkit.Must(t, vendor.Run())
	testkit.Write(t, project, ".cargo/config.toml", madeup.Replacement("vendored", `directory = "vendor"`))
	testkit.Must(t, os.RemoveAll(registry))

	result, err := rebuild.Run(t.Context(), rebuild.Options{Dir: project, NoSandbox: true, Command: []string{"false"}})
	testkit.Must(t, err)
	if result.Verdict != answer.BisectInconclusive {
		t.Errorf("%s: %s", result.Verdict, fmt.Sprint(result.Grounds))
	}
}

func TestWithoutASandboxOnlyTheProjectsOwnVersionsAreBuilt(t *testing.T) {
	project, _ := newProject(t)
	rebuild.WithoutSandbox(t)
	built := filepath.Join(t.TempDir(), "built")
	options := rebuild.Options{
		Dir:     project,
		Command: []string{"sh", "-c", `cat Cargo.lock >> "$0"; ! grep -q '"1.1.0"' Cargo.lock`, built},
	}
	result, err := rebuild.Run(t.Context(), options)
	testkit.Must(t, err)
	lockfiles, err := os.ReadFile(built)
	testkit.Must(t, err)
	if result.Verdict != answer.BisectInconclusive || !strings.Contains(fmt.Sprint(result.Remarks), string(answer.HeldBack)) ||
		strings.Contains(string(lockfiles), `"1.0.0"`) {
		t.Errorf("%s, %v, after building\n%s", result.Verdict, result.Remarks, lockfiles)
	}

	insisting := options
	insisting.Sandbox = true
	if _, err := rebuild.Run(t.Context(), insisting); err == nil || !strings.Contains(err.Error(), "no sandbox works") {
		t.Errorf("--sandbox gave %v", err)
	}

	unconfined := options
	unconfined.NoSandbox = true
	result, err = rebuild.Run(t.Context(), unconfined)
	testkit.Must(t, err)
	if result.Verdict != answer.BisectProven {
		t.Fatalf("with --no-sandbox: %s", fmt.Sprint(result.Grounds))
	}

	options.Good = testkit.Write(t, t.TempDir(), "good.lock", result.Repair)
	result, err = rebuild.Run(t.Context(), options)
	testkit.Must(t, err)
	if result.Verdict != answer.BisectProven {
		t.Errorf("with a good lockfile: %s", fmt.Sprint(result.Grounds))
	}

	// A log's versions are completed by cargo, and so are no lockfile that the project had.
	logged := &run.Run{}
	logged.Packages[run.PhaseCompiled] = run.Dependencies([]crate.Package{{Name: "leaf", Version: "1.0.0"}})
	fromLog := options
	fromLog.GoodRuns = []*run.Run{logged}
	if _, err := rebuild.Run(t.Context(), fromLog); err == nil || !strings.Contains(err.Error(), "--no-sandbox") {
		t.Errorf("with a log: %v", err)
	}

	// For a lockfile that does not match the manifests, cargo chooses versions that the project never had.
	testkit.Write(t, project, "Cargo.lock", "version = 4\n[[package]]\nname = \"app\"\nversion = \"0.1.0\"\n")
	options.Good = ""
	result, err = rebuild.Run(t.Context(), options)
	testkit.Must(t, err)
	if result.Verdict != answer.BisectInconclusive || len(result.Trials) > 0 {
		t.Errorf("%s after %d builds", result.Verdict, len(result.Trials))
	}
}
