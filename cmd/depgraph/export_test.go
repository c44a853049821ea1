//go:build linux

package main

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"depgraph/internal/testkit"
)

// visibleFiles lists the files of a dataset that a reader sees.
func visibleFiles(t *testing.T, out string) (names []string) {
	testkit.Must(t, fs.WalkDir(os.DirFS(out), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !strings.HasPrefix(name, ".") {
			names = append(names, name)
		}
		return err
	}))
	return names
}

// strace kills the export at one of the system calls that change the dataset.
func TestAKilledExportLeavesTheOldDatasetOrTheNew(t *testing.T) {
	t.Parallel()
	strace := testkit.Tool(t, "strace")
	first, second := scratchDatabase(t).Database, scratchDatabase(t).Database
	for _, database := range []string{first, second} {
		depgraph(t, 0, "ingest", projectPath(t, "testdata/build.log"), "--db", database)
	}
	parent := t.TempDir()
	out := filepath.Join(parent, "dataset")
	testkit.Write(t, out, "README", "the user's own")
	exported := func(database string) []string {
		depgraph(t, 0, "export", "--out", out, "--db", database)
		return visibleFiles(t, out)
	}
	after := exported(second)
	killed := 0
	for _, c := range []struct {
		call  string
		count int
	}{{"linkat", 2}, {"renameat2", 1}, {"?renameat", 2}, {"unlinkat", 3}, {"unlinkat", 9}} {
		before := exported(first)
		kill := fmt.Sprintf("inject=%s:signal=KILL:when=%d", c.call, c.count)
		// Each thread has a count of its own, so now and then the export gets through.
		err := exec.CommandContext(t.Context(), strace, "-f", "-o", os.DevNull, "-e", "trace="+c.call, "-e", kill,
			"depgraph", "export", "--out", out, "--db", second).Run()
		if exitStatus(err) == -1 { // strace ends by the same signal
			killed++
		}
		if left := visibleFiles(t, out); !slices.Equal(left, before) && !slices.Equal(left, after) {
			t.Errorf("%s left %v", kill, left)
		}
	}
	if killed == 0 {
		t.Error("no export was killed")
	}
	if got := exported(second); !slices.Equal(got, after) || !slices.Contains(got, "README") {
		t.Errorf("the next export left %v", got)
	}
	if beside, _ := os.ReadDir(parent); len(beside) != 1 {
		t.Errorf("beside the dataset are %v", beside)
	}
}
