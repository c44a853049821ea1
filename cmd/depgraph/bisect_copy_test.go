//go:build unix

package main

import (
	"fmt"
	"maps"
	"os"
	"strings"
	"testing"

	"depgraph/internal/rebuild/madeup"
	"depgraph/internal/testkit"
)

// confinedOrNot runs a test twice, with the flag that it is to give bisect.
func confinedOrNot(t *testing.T, brokenCode string, test func(l *lab, flag string)) {
	t.Parallel()
	for _, flag := range []string{"--no-sandbox=false", "--no-sandbox"} {
		t.Run(flag, func(t *testing.T) { test(newLab(t, brokenCode), flag) })
	}
}

func TestNoTrialWritesToTheUsersFilesOrFindsAnothersLeftovers(t *testing.T) {
	confinedOrNot(t, madeup.Sound, func(l *lab, flag string) {
		l.publish()
		l.sh(".", "mkdir -p user/repo; mv app user/repo")
		testkit.Must(l, madeup.Sources("outside", "0.1.0", madeup.Sound, nil).Write(l.path("user/outside")))
		l.write("user/repo/app/Cargo.toml", l.read("user/repo/app/Cargo.toml")+"outside = { path = \"../../outside\" }\n")
		files := []string{"repo/app/own", "repo/tracked", "repo/untracked", "named/file", "outside/file", "near", "far"}
		for _, name := range files {
			l.write("user/"+name, "as it was\n")
		}
		l.write("user/repo/.gitignore", "untracked\n")
		l.sh("user/repo/app", "cargo fetch; ln -s ../../near relative; ln -s "+l.path("user/far")+" absolute; ln -s loop loop")
		l.env = append(l.env, "MADE_UP_PATH="+l.path("user/repo/app/by-variable"))
		l.script("user/repo/app/ci.sh", `set -e
			for file in own "$(dirname "$PWD")/tracked" ../untracked ../../named/file ../../outside/file relative absolute; do
				test "$(cat "$file")" = "as it was" || exit 125
				echo "AS IT WAS" > "$file"
			done
			test -e doomed && rm doomed || exit 125
			mkdir -p target
			for left in new target/new "$TMPDIR/new" ../new "$1" "$MADE_UP_PATH"; do
				mkdir "$left" || exit 125
				touch "$left/file"; chmod 500 "$left"
			done
			git tag left || exit 125
			`+byLockfile)
		l.write("user/repo/app/doomed", "")
		l.commit("user/repo")

		before := l.snapshot("user")
		answer := l.bisect(0, "user/repo/app", flag, "--env", "MADE_UP_PATH", "--",
			"sh", "-c", "cd "+l.path("user/repo/app")+" && ./ci.sh "+l.path("user/repo/app/by-argument"))
		l.want(answer, provenCulprit)
		if !maps.Equal(before, l.snapshot("user")) {
			l.Error("the user's files were changed")
		}
	})
}

func TestAnUntrustedProjectGetsNoFileByPointingAtIt(t *testing.T) {
	l := newLab(t, madeup.Sound).publish()
	l.write("home/diary", "private")
	l.script("app/ci.sh", "! cat ../home/diary && ! cat relative && ! cat absolute")
	l.sh("app", "ln -s ../home/diary relative; ln -s "+l.path("home/diary")+" absolute")
	l.want(l.bisect(0, "app", "--sandbox", "--", "./ci.sh"), "passes")
}

// The copy is restored before each trial, and Cargo would not run the build script again by itself.
func TestASourceThatABuildScriptWritesIsWrittenAgain(t *testing.T) {
	l := newLab(t, madeup.Sound).publish()
	l.write("app/build.rs", `fn main() {
		println!("cargo::rerun-if-changed=build.rs");
		std::fs::write("src/generated.rs", "").unwrap();
	}`)
	l.write("app/src/lib.rs", "mod generated;")
	l.want(l.bisect(0, "app", "--repeat", "2", "--", "cargo", "check"), "passes")
}

func TestWhatATestLeavesInOutDirIsGoneForTheNextTrial(t *testing.T) {
	l := newLab(t, madeup.Sound).publish()
	l.write("app/build.rs", `fn main() { println!("cargo::rerun-if-changed=build.rs") }`)
	l.write("app/src/lib.rs", `#[test] fn once() { std::fs::create_dir(concat!(env!("OUT_DIR"), "/left")).unwrap() }`)
	l.want(l.bisect(0, "app", "--repeat", "2"), "passes")
}

func TestAPathThatCannotBeAnInputIsNotCopiedForBeingNamed(t *testing.T) {
	l := newLab(t, madeup.Sound).publish()
	for _, name := range []string{".keys/key", "named-by-dependency", "data"} {
		l.write(name, "")
	}
	l.write("app/.cargo/config.toml", "[source.unused]\ndirectory = \"vendor\"\n")
	l.write("app/vendor/dependency/lib.rs", `"../../../named-by-dependency"`)
	l.script("app/ci.sh", `cat ../data && ! cat ../.keys/key && ! cat "$(dirname "$PWD")/named-by-dependency"`)
	l.want(l.bisect(0, "app", "--", "./ci.sh"), "passes")
}

func TestARepeatedTrialCompilesNothing(t *testing.T) {
	confinedOrNot(t, madeup.Sound, func(l *lab, flag string) {
		l.publish().write("app/build.rs", `fn main() {
			std::fs::write(std::env::var("OUT_DIR").unwrap() + "/a", "").unwrap()
		}`)
		l.commit("app")
		script := `git status >/dev/null; test -d target/debug || exec cargo check; ! cargo check 2>&1 | grep -E "Checking|Compiling"`
		l.want(l.bisect(0, "app", flag, "--repeat", "2", "--", "sh", "-c", script), "passes")
	})
}

func TestASourceThatIsEditedDuringASearchEndsIt(t *testing.T) {
	l := newLab(t, madeup.Sound).publish()
	script := l.script("ci.sh", "echo >> src/lib.rs; echo >> "+l.path("app/src/lib.rs")+"; false")
	_, stderr := l.run(1, ".", "depgraph", "bisect", "app", "--no-sandbox", "--", script)
	contains(t, stderr, l.path("app/src/lib.rs")+" changed during the search")
}

func TestACommandThatBuildsTheOriginalClearsNothing(t *testing.T) {
	confinedOrNot(t, madeup.IllTyped, func(l *lab, flag string) {
		l.publish()
		quiet := l.script("quiet.sh", "cd "+l.path("app")+" && cargo check -q")
		answer := l.bisect(1, "app", flag, "--good", "good.lock", "--", quiet)
		contains(l, answer.Reason, "even with a broken Cargo.lock")
	})
}

func TestCargoNamingTheOriginalEndsASearchAtOnce(t *testing.T) {
	l := newLab(t, madeup.Drifted).publish()
	script := l.script("ci.sh", "cargo fetch && cd "+l.path("app")+" && cargo test")
	_, stderr := l.run(1, ".", "depgraph", "bisect", "app", "--no-sandbox", "--", script)
	contains(t, stderr, "the command built "+l.path("app")+" itself")
}

func TestAFileThatTheCopyLacksClearsNothing(t *testing.T) {
	l := newLab(t, madeup.Sound).publish()
	l.write("data", "")
	answer := l.bisect(1, "app", "--no-sandbox", "--good", "good.lock", "--",
		"sh", "-c", readsLockfile+`cat "$(dirname "$PWD")/data"`)
	contains(t, answer.Reason, "the copy lacks")
}

func TestAnIncludedConfigurationApplies(t *testing.T) {
	confinedOrNot(t, madeup.IllTyped, func(l *lab, flag string) {
		l.publish()
		l.write(".cargo/config.toml", "")
		l.write("app/.cargo/config.toml", `include = [{ path = "absent.toml", optional = true }, "../../shared/first.toml"]`)
		l.write("shared/first.toml", fmt.Sprintf("include = [%q]\n", l.path("elsewhere/second.toml"))+
			madeup.Replacement("local", `local-registry = "registry"`))
		l.write("elsewhere/second.toml", "[env]\nMADE_UP_SETTING = \"1\"\n")
		l.write("app/src/lib.rs", l.read("app/src/lib.rs")+`pub const KEY: &str = env!("MADE_UP_SETTING");`)
		l.want(l.bisect(0, "app", flag, "--", "cargo", "check"), provenCulprit)
	})
}

func TestAResumedSearchTrustsNoBuildFromOtherSurroundings(t *testing.T) {
	l := newLab(t, madeup.Sound).publish()
	script := `test -n "$MADE_UP_SETTING" || test -e ` + l.path("server-is-up")
	args := []string{"app", "--no-sandbox", "--good", "good.lock", "--", "sh", "-c", script}
	interrupt := func() { l.bisect(1, append([]string{"--max-builds", "3"}, args...)...) }

	interrupt()
	l.env = append(l.env, "SSH_TTY=/dev/pts/9") // another terminal is no other environment
	_, stderr := l.run(1, ".", append([]string{"depgraph", "bisect", "--max-builds", "1"}, args...)...)
	contains(t, stderr, "Going on after build 3")

	l.write("server-is-up", "")
	l.want(l.bisect(0, args...), "passes")

	testkit.Must(t, os.Remove(l.path("server-is-up")))
	interrupt()
	l.env = append(l.env, "MADE_UP_SETTING=1")
	if answer := l.bisect(0, args...); answer.Builds != 1 || !strings.HasPrefix(answer.Reason, "The command passes") {
		t.Errorf("%+v", answer)
	}
}
