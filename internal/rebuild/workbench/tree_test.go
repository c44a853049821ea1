//go:build unix

package workbench

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// contents describes all that a folder holds, without following links.
func contents(t *testing.T, folder string) map[string]string {
	found := map[string]string{}
	must(t, filepath.Walk(folder, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		var data []byte
		if info.Mode().IsRegular() {
			data, err = os.ReadFile(path) //nolint:gosec // nothing else changes the folder meanwhile
		}
		target, _ := os.Readlink(path)
		found[path] = fmt.Sprint(info.Mode(), target, string(data))
		return err
	}))
	return found
}

func TestATreeIsRestoredWhateverABuildDidToIt(t *testing.T) {
	outside := t.TempDir()
	source := filepath.Join(outside, "file")
	must(t, os.WriteFile(source, []byte("text"), 0o600))
	info, err := os.Stat(source)
	must(t, err)
	l := layout{}
	l.put("/app/src/file", entry{kind: copyEntry, from: source, stamp: stampOf(info)})
	l.putText("/app/text", []byte("text"))
	l.putLink("/app/link", "text")

	copied := newTree(t.TempDir())
	restore := func() { must(t, copied.restore(t.Context(), l, "/app/target")) }
	restore()
	want, wantOutside := contents(t, copied.top), contents(t, outside)
	for _, script := range []string{
		"printf TEXT > text",
		"rm -r src; mkdir src.d; touch src",
		"rm link; ln -s src link",
		"chmod 0 src/file src",
		"mkdir -p new/deep; touch new/deep/file; chmod 0 new/deep new",
		`rm -r src; ln -s "$0" src`,
		`ln -s "$0" target`,
	} {
		build := exec.CommandContext(t.Context(), "sh", "-ec", script, outside)
		build.Dir = copied.at("/app")
		must(t, build.Run())
		restore()
		if got := contents(t, copied.top); !maps.Equal(got, want) || !maps.Equal(contents(t, outside), wantOutside) {
			t.Errorf("after %s it holds %v", script, got)
		}
	}
}
