//go:build unix

package main

import (
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"depgraph/internal/rebuild/madeup"
	"depgraph/internal/testkit"
)

// byLockfile is a command that fails for the broken releases, and compiles nothing.
const byLockfile = `! grep -q 'version = "1\.[23]\.0"' Cargo.lock`

// readsLockfile begins a command that refuses a broken lockfile, as cargo does. It spares the tests that
// repeat a failure 23 times from starting cargo and rustc for each.
const readsLockfile = `grep -q '^\[\[package' Cargo.lock || exit 101; `

func TestBisectGoesOnWhereItStopped(t *testing.T) {
	l := newLab(t, madeup.Sound).publish()
	script := fmt.Sprintf("echo >> %s; if [ -e %s ]; then exec sleep 600; fi; %s", l.path("count"), l.path("hang"),
		byLockfile)
	args := []string{"app", "--no-sandbox", "--good", "good.lock", "--", "sh", "-c", script}
	whole := l.bisect(0, args...)
	l.want(whole, provenCulprit)

	l.write("count", "")
	limited := l.bisect(1, append([]string{"--max-builds", "2"}, args...)...)
	l.want(limited, "inconclusive")
	l.write("hang", "")
	underNohup := signal.Ignored(syscall.SIGHUP)
	for i, sent := range []os.Signal{os.Interrupt, syscall.SIGHUP} {
		var stderr strings.Builder
		interrupted := l.command(".", append([]string{"depgraph", "bisect"}, args...)...)
		interrupted.Stderr = &stderr
		testkit.Must(t, interrupted.Start())
		for len(l.read("count")) < 3+i {
			time.Sleep(10 * time.Millisecond)
		}
		testkit.Must(t, interrupted.Process.Signal(sent))
		if sent == syscall.SIGHUP && underNohup {
			testkit.Must(t, interrupted.Process.Signal(os.Interrupt))
		}
		if exitStatus(interrupted.Wait()) != exitFailed {
			t.Errorf("after %s a search must exit with 1", sent)
		}
		contains(t, stderr.String(), "Going on after build 2", "the same command goes on")
	}

	testkit.Must(t, os.Remove(l.path("hang")))
	resumed := l.bisect(0, args...)
	l.want(resumed, provenCulprit)
	// One more build may be needed, to see that the project still fails as it did.
	if resumed.Resumed != 2 || resumed.Builds > whole.Builds-1 || len(l.read("count")) != resumed.Builds+4 {
		t.Errorf("%d and %d builds, and %d runs, of %d", resumed.Resumed, resumed.Builds, len(l.read("count")),
			whole.Builds)
	}

	l.bisect(1, append([]string{"--max-builds", "2"}, args...)...)
	l.write("app/src/lib.rs", "// edited")
	if edited := l.bisect(0, args...); edited.Resumed > 0 {
		t.Error("builds of the sources before an edit were trusted")
	}
}

func TestAnUpdateThatChangedNoCodeIsTriedLast(t *testing.T) {
	l := newLab(t, madeup.Drifted)
	l.Use(l.AddLine("republished", "0.1.%d", 9, 0, 8))
	answer := l.publish().bisect(0, "app", "--good", "good.lock", "--", "sh", "-c", byLockfile)
	l.want(answer, provenCulprit)
	if tried := fmt.Sprint(answer.Trials); strings.Contains(tried, "republished") {
		t.Errorf("a build was spent on it: %s", tried)
	}
}

func TestBisectEndsAHangWithItsChildrenAndSkipsIt(t *testing.T) {
	l := newLab(t, madeup.Sound).publish()
	script := fmt.Sprintf(`if grep -q '"1.1.0"' Cargo.lock; then
		(trap '' TERM; exec sleep 600) & echo $! > %s; wait
	fi; %s`, l.path("child"), byLockfile)
	answer := l.bisect(0, "app", "--good", "good.lock", "--timeout", "2s", "--no-sandbox", "--", "sh", "-c", script)
	l.want(answer, "proven culprit 1.0.0<1.2.0 skipped [1.1.0]")
	child, err := strconv.Atoi(strings.TrimSpace(l.read("child")))
	testkit.Must(t, err)
	state, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", child))
	if syscall.Kill(child, 0) == nil && !strings.Contains(string(state), ") Z") {
		_ = syscall.Kill(child, syscall.SIGKILL)
		t.Error("the child outlived the timeout")
	}
}

func TestBisectVerdictsWithoutACulprit(t *testing.T) {
	l := newLab(t, madeup.Sound).publish()
	toggle := fmt.Sprintf("rm %s 2>/dev/null || { touch %[1]s; false; }", l.path("toggle"))
	for script, want := range map[string]string{
		"true":                  "passes",
		readsLockfile + "false": "not-dependencies",
		"false":                 "inconclusive",
		toggle:                  "flaky",
		"exit 125":              "inconclusive",
	} {
		status := exitDone
		if want == "inconclusive" {
			status = exitFailed
		}
		l.want(l.bisect(status, "app", "--no-sandbox", "--good", "good.lock", "--write", "none.lock",
			"--", "sh", "-c", script), want)
	}
	if _, err := os.Stat(l.path("none.lock")); err == nil {
		t.Error("a repair was written where there is none")
	}
	l.want(l.bisect(0, "app", "--good", "good.lock", "--", "sh", "-c",
		`grep -q '"1.1.0"' Cargo.lock && exit 125; `+byLockfile),
		"proven culprit 1.0.0<1.2.0 skipped [1.1.0]")
	if repeated := l.bisect(0, "app", "--repeat", "4", "--", "true"); repeated.Builds != 4 {
		t.Errorf("%d builds", repeated.Builds)
	}
}

func TestBisectSaysWhenTheQuestionLooksWrong(t *testing.T) {
	l := newLab(t, madeup.Sound).publish()
	broken := l.bisect(1, "app", "--good", "good.lock", "--write", "none.lock",
		"--", "sh", "-c", "echo starting; echo no such table; exit 2")
	contains(t, *broken.Failure, "exit status 2: no such table")
	contains(t, broken.Reason, "even with a broken Cargo.lock")
	contains(t, strings.Join(broken.Notes, " "), "none.lock was not written")
	slow := l.bisect(1, "app", "--good", "good.lock", "--timeout", "50ms", "--", "sleep", "60")
	contains(t, slow.Reason, "--timeout")
}

func TestBisectKeepsTextText(t *testing.T) {
	l := newLab(t, madeup.Sound).publish()
	for _, evil := range hostileTexts[:2] {
		l.write("app/log", "   Compiling app v0.1.0 (/app)\nerror: "+evil+"\n --> src/lib.rs:1:1\n"+
			"error: could not compile `app`\n")
		script := byLockfile + " || { cat log; false; }"
		stdout, stderr := l.run(0, ".", "depgraph", "bisect", "app", "--format", "markdown", "--", "sh", "-c", script)
		contains(t, stdout, "EVIL")
		checkMarkdown(t, stdout)
		if strings.ContainsAny(stdout+stderr, "\x1b\a\b\u009b\u202e") {
			t.Errorf("a control character in\n%q\n%q", stdout, stderr)
		}
	}
}

func TestBisectRefusesBadInputBeforeAnyBuild(t *testing.T) {
	l := newLab(t, madeup.Sound).publish()
	l.write("app/yarn.lock", "# yarn lockfile v1\n")
	l.commit("app")
	l.write("cached.log", "    Finished `test` profile [unoptimized] target(s) in 0.01s\n")
	l.write("other.log", "   Compiling stranger v1.0.0\n   Compiling other v0.1.0 (/other)\n"+l.read("cached.log"))
	l.sh(".", "cp -R app gone; echo 'gone = { git = \"file:///no/such/repository\" }' >> gone/Cargo.toml")
	l.sh(".", "cp -R app torn; echo '<<<<<<< HEAD' >> torn/Cargo.lock")
	l.sh(".", "sed 's/\"app\"/\"other\"/' good.lock > other.lock")
	l.sh(".", "mkdir empty bare; ln -s \"$(command -v depgraph)\" bare/depgraph")
	for args, want := range map[string]string{
		"missing":                        "missing is not a folder",
		"empty":                          "not a project that cargo can read",
		"gone":                           "see that `cargo fetch` works",
		"app --good cached.log":          "no log that shows a dependency's version",
		"app --good other.log":           "none of this project's dependencies",
		"app --good 2025-03-01":          "has no `pubtime`",
		"app --good 2025-13-01":          "is no date",
		"app --good 2999-03-01":          "is in the future",
		"app --good app/yarn.lock":       "not a sound Cargo.lock",
		"torn":                           "Cargo.lock: line ",
		"app --good no-such-revision":    "neither a file nor a revision",
		"app --good app/Cargo.toml":      "is no Cargo.lock",
		"app --good other.lock":          "another project's lockfile",
		"app --crate culpirt":            "did you mean culprit?",
		"app --toolchain 1.2.3":          "rustup toolchain install 1.2.3",
		"app --write app/Cargo.lock":     "one of this command's inputs",
		"app --write app/Cargo.toml":     "is not a lockfile",
		"app --write .cargo/config.toml": "is not a lockfile",
		"app --write app/yarn.lock":      "one of this command's inputs",
		"app --write nowhere/new.lock":   "its folder does not exist",
		"app -- no-such-program":         "no-such-program is not there",
		"--run app":                      "there is no database",
	} {
		_, stderr := l.run(1, ".", append([]string{"depgraph", "bisect"}, strings.Fields(args)...)...)
		contains(t, stderr, want)
		if strings.Contains(stderr, "Build 1") {
			t.Errorf("%s: it built before it refused", args)
		}
	}
	for _, args := range []string{
		"app cargo test", "app --run x", "--repeat 0", "--crate a@1", "--timeout -1s",
		"--sandbox --no-sandbox", "--run x --no-sandbox", "--env NAME=value",
	} {
		l.run(exitUsage, ".", append([]string{"depgraph", "bisect"}, strings.Fields(args)...)...)
	}
	_, stderr := l.run(1, ".", "sh", "-c", "depgraph bisect app -- cargo update culprit --precise 1.0.0")
	contains(t, stderr, "the command changed Cargo.lock")

	l.env = append(l.env, "PATH="+l.path("bare"))
	_, stderr = l.run(1, ".", "depgraph", "bisect", "app")
	contains(t, stderr, "cargo is not on the PATH")
}
