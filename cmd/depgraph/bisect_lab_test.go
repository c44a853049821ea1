//go:build unix

package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"depgraph/internal/rebuild/madeup"
	"depgraph/internal/rebuild/sandbox"
	"depgraph/internal/testkit"
	"depgraph/query"
)

// needs skips a test for what this machine lacks, or fails it where DEPGRAPH_REQUIRE_TOOLS is set.
func needs(t *testing.T, lack error) {
	t.Helper()
	if lack != nil && os.Getenv("DEPGRAPH_REQUIRE_TOOLS") == "" {
		t.Skip(lack)
	}
	testkit.Must(t, lack)
}

// cargoEnv keeps cargo offline, and it and depgraph out of the user's folders.
func cargoEnv(t *testing.T, folder string) []string {
	testkit.Tool(t, "cargo")
	_, err := sandbox.Find(t.Context())
	needs(t, err)
	home, _ := os.UserHomeDir()
	return []string{
		"RUSTUP_HOME=" + cmp.Or(os.Getenv("RUSTUP_HOME"), filepath.Join(home, ".rustup")),
		"RUSTUP_AUTO_INSTALL=0",
		"CARGO_HOME=" + filepath.Join(folder, "cargo-home"),
		"CARGO_NET_OFFLINE=true",
		"DEPGRAPH_CACHE=" + filepath.Join(folder, "cache"),
	}
}

// lab is a folder with a registry and a project, app, whose dependency culprit breaks at 1.2.0.
type lab struct {
	*testing.T
	madeup.World
	folder  string
	env     []string
	culprit *madeup.Crate
}

func newLab(t *testing.T, brokenCode string) *lab {
	t.Parallel()
	folder, err := filepath.EvalSymlinks(t.TempDir())
	testkit.Must(t, err)
	l := &lab{T: t, folder: folder}
	l.env = append(cargoEnv(t, folder), "PATH="+os.Getenv("PATH"), "HOME="+l.path("home"),
		"GIT_CONFIG_GLOBAL="+os.DevNull)
	l.culprit = l.Add("culprit", 4, 0, 3)
	l.culprit.Change(brokenCode, 2)
	l.Use(l.culprit)
	return l
}

func (l *lab) path(name string) string { return filepath.Join(l.folder, name) }

func (l *lab) write(name, content string) { testkit.Write(l, l.folder, name, content) }

func (l *lab) read(name string) string {
	data, err := os.ReadFile(l.path(name))
	testkit.Must(l, err)
	return string(data)
}

// publish writes the registry, the project and good.lock. The configuration is in the folder above the project.
func (l *lab) publish() *lab {
	testkit.Must(l, l.Publish(l.path("registry")))
	testkit.Must(l, l.Project().Write(l.path("app")))
	l.write("good.lock", string(l.GoodLock().Bytes()))
	l.write(".cargo/config.toml", madeup.Replacement("local", `local-registry = "registry"`))
	return l
}

// serve puts the registry on a loopback server, and names that in one of Cargo's configuration files.
func (l *lab) serve(config string) {
	server := httptest.NewServer(madeup.Sparse(os.DirFS(l.path("registry"))))
	l.Cleanup(server.Close)
	l.env = append(l.env, "CARGO_NET_OFFLINE=false", "CARGO_NET_RETRY=0")
	l.write(".cargo/config.toml", "")
	l.write(config, madeup.Replacement("mirror", fmt.Sprintf(`registry = "sparse+%s/index/"`, server.URL)))
}

func (l *lab) command(dir string, line ...string) *exec.Cmd {
	command := exec.CommandContext(l.Context(), line[0], line[1:]...)
	command.Dir = l.path(dir)
	command.Env = l.env
	return command
}

func (l *lab) run(want int, dir string, line ...string) (stdout, stderr string) {
	l.Helper()
	var out, errs strings.Builder
	command := l.command(dir, line...)
	command.Stdout = &out
	command.Stderr = &errs
	if err := command.Run(); exitStatus(err) != want {
		l.Fatalf("%v: %v, want the status %d\n%s%s", line, err, want, &out, &errs)
	}
	return out.String(), errs.String()
}

func (l *lab) sh(dir, script string) string {
	l.Helper()
	out, _ := l.run(0, dir, "sh", "-ec", script)
	return strings.TrimSpace(out)
}

func (l *lab) commit(dir string) string {
	l.Helper()
	testkit.Tool(l, "git")
	l.sh(dir, "git init -q -b main; git add -A; git -c user.name=t -c user.email=t@example.invalid commit -qm c")
	return l.sh(dir, "git rev-parse HEAD")
}

func (l *lab) bisect(status int, args ...string) query.BisectResult {
	l.Helper()
	out, _ := l.run(status, ".", append([]string{"depgraph", "bisect", "--format", "json"}, args...)...)
	var answer query.BisectResult
	testkit.Must(l, json.Unmarshal([]byte(out), &answer))
	return answer
}

// want compares an answer's verdict and culprits with a line such as "proven culprit 1.1.0<1.2.0".
func (l *lab) want(answer query.BisectResult, want string) {
	l.Helper()
	words := []string{string(answer.Verdict)}
	for _, c := range answer.Culprits {
		words = append(words, c.Crate, *cmp.Or(c.LastGood, new(""))+"<"+*cmp.Or(c.FirstBad, new("")))
		if len(c.Skipped) > 0 {
			words = append(words, "skipped", fmt.Sprint(c.Skipped))
		}
	}
	if got := strings.Join(words, " "); got != want {
		whole, _ := json.MarshalIndent(answer, "", " ")
		l.Fatalf("got %q, want %q\n%s", got, want, whole)
	}
}

// repair runs an answer's commands in a project, and then a command in a fresh clone of that.
// It returns the lockfile of the clone.
func (l *lab) repair(dir string, answer query.BisectResult, command string) string {
	l.Helper()
	l.sh(dir, strings.Join(answer.Commands, "\n"))
	l.commit(dir)
	l.sh(".", "rm -rf clone; git clone -q "+dir+" clone")
	l.sh("clone", command)
	return l.read("clone/Cargo.lock")
}

// wantCommands compares an answer's commands with some lines.
func (l *lab) wantCommands(answer query.BisectResult, want ...string) {
	l.Helper()
	if !slices.Equal(answer.Commands, want) {
		l.Errorf("got the commands %q, want %q\n%q", answer.Commands, want, answer.Notes)
	}
}

func (l *lab) snapshot(dir string) map[string]string {
	files := map[string]string{}
	testkit.Must(l, filepath.Walk(l.path(dir), func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			files[path] = fmt.Sprint(info.Mode(), info.Size(), info.ModTime())
		}
		return err
	}))
	return files
}

// confineWith makes depgraph choose a kind of sandbox.
func (l *lab) confineWith(kind sandbox.Kind) {
	needs(l.T, kind.Probe(l.Context()))
	if kind == sandbox.Landlock { // bubblewrap fails, as on GitHub's runners
		l.script("denied/bwrap", "echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1")
		l.env = append(l.env, "PATH="+l.path("denied")+":"+os.Getenv("PATH"))
	}
}

// underEachSandbox runs a test with a lab of its own for each kind that Linux has.
func underEachSandbox(t *testing.T, brokenCode string, test func(*lab)) {
	if runtime.GOOS != "linux" {
		t.Skip("these are Linux's sandboxes")
	}
	t.Parallel()
	for _, kind := range []sandbox.Kind{sandbox.Bubblewrap, sandbox.Landlock} {
		t.Run(string(kind), func(t *testing.T) {
			l := newLab(t, brokenCode)
			l.confineWith(kind)
			test(l)
		})
	}
}

// script writes a shell script, and returns its path.
func (l *lab) script(name, body string) string {
	l.write(name, "#!/bin/sh\n"+body+"\n")
	testkit.Must(l, os.Chmod(l.path(name), 0o755))
	return l.path(name)
}

func contains(t testing.TB, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("%q is not in:\n%s", want, text)
		}
	}
}

const provenCulprit = "proven culprit 1.1.0<1.2.0"
