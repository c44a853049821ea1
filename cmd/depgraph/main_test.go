package main

import (
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"depgraph/internal/testkit"
)

var update = flag.Bool("update", false, "rewrite the expected output in the manual and the scripts")

// TestMain puts the real program on the PATH as depgraph.
func TestMain(m *testing.M) { testscript.Main(ownCache{m}, map[string]func(){"depgraph": main}) }

type ownCache struct{ *testing.M }

func (m ownCache) Run() int {
	defer testkit.UseOwnCache()()
	return m.M.Run()
}

func projectPath(t *testing.T, name string) string {
	t.Helper()
	path, err := filepath.Abs(filepath.Join("../..", name))
	testkit.Must(t, err)
	return path
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:           projectPath(t, "testdata/script"),
		UpdateScripts: *update,
		Setup: func(env *testscript.Env) error {
			env.Setenv("DATA", projectPath(t, "testdata"))
			env.Setenv("DEPGRAPH_CACHE", t.TempDir())
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// exits N ARGS... runs depgraph and wants that status.
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				if got := strconv.Itoa(exitStatus(ts.Exec("depgraph", args[1:]...))); got != args[0] {
					ts.Fatalf("the exit status is %s, want %s", got, args[0])
				}
			},
		},
	})
}

func exitStatus(err error) int {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	}
	if err != nil {
		return -1
	}
	return 0
}

// depgraph runs the program, and returns all that it wrote.
func depgraph(t *testing.T, want int, args ...string) string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "depgraph", args...).CombinedOutput()
	if exitStatus(err) != want {
		t.Fatalf("depgraph %v: %v, want the status %d\n%s", args, err, want, out)
	}
	return string(out)
}

func TestEveryCommandHasAnExampleAndIsInTheManual(t *testing.T) {
	pages, err := filepath.Glob(projectPath(t, "docs/*.md"))
	testkit.Must(t, err)
	var manual []byte
	for _, page := range pages {
		content, err := os.ReadFile(page)
		testkit.Must(t, err)
		manual = append(manual, content...)
	}
	for _, c := range (&app{}).rootCommand().Commands() {
		if !strings.Contains(c.Example, "depgraph "+c.Name()) || !strings.Contains(string(manual), "`"+c.Name()) {
			t.Errorf("%s lacks an example, or is not in the manual", c.Name())
		}
		for word := range strings.FieldsSeq(c.LocalFlags().FlagUsages()) {
			name := strings.TrimRight(word, ",;")
			if strings.HasPrefix(name, "--") && !strings.Contains(string(manual), "`"+name) {
				t.Errorf("%s %s is not in the manual", c.Name(), name)
			}
		}
	}
}
