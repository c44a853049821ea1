//go:build unix

package main

import (
	"fmt"
	"strings"
	"testing"

	"depgraph/internal/rebuild/madeup"
	"depgraph/internal/testkit"
)

// gitLab's project takes two crates from one repository, whose version rises with each commit.
type gitLab struct {
	*lab
	commits []string
}

func newGitLab(t *testing.T) *gitLab {
	l := &gitLab{lab: newLab(t, madeup.Sound).publish()}
	l.env = append(l.env, "CARGO_NET_OFFLINE=false") // for a file: URL; the registry is a folder
	l.write("upstream/Cargo.toml", "[workspace]\nmembers = ['kit', 'kit-macros']\nresolver = '2'\n")
	l.push(madeup.Sound)
	source := fmt.Sprintf(`{ git = "file://%s" }`, l.path("upstream"))
	l.write("app/Cargo.toml", l.read("app/Cargo.toml")+"kit = "+source+"\nkit-macros = "+source+"\n")
	l.sh("app", "cargo fetch; cp Cargo.lock ../good.lock")
	return l
}

// push adds a commit for each code of kit.
func (l *gitLab) push(codes ...string) {
	for _, code := range codes {
		version := fmt.Sprintf("0.%d.0", len(l.commits)+1)
		testkit.Must(l, madeup.Sources("kit", version, code, nil).Write(l.path("upstream/kit")))
		testkit.Must(l, madeup.Sources("kit-macros", version, madeup.Sound, nil).Write(l.path("upstream/kit-macros")))
		l.commits = append(l.commits, l.commit("upstream"))
	}
}

func TestBisectFindsAGitDependencysFirstBadCommitAndItsFix(t *testing.T) {
	l := newGitLab(t)
	l.push(madeup.Sound, madeup.Sound, madeup.IllTyped, madeup.IllTyped)
	l.sh("app", "cargo update kit")
	want := "proven kit " + l.commits[2] + "<" + l.commits[3]
	back := l.bisect(0, "app", "--good", "good.lock", "--", "cargo", "check")
	l.want(back, want)
	l.wantCommands(back, "cargo update -p kit@0.5.0 --precise "+l.commits[2])

	l.push(madeup.Sound, madeup.Sound)
	forward := l.bisect(0, "app", "--", "cargo", "check")
	l.want(forward, want)
	l.wantCommands(forward, "cargo update -p kit@0.5.0 --precise "+l.commits[5])
}

func TestAGitDependencyIsPinnedWhereNoLockfileIsKept(t *testing.T) {
	l := newGitLab(t)
	_, log := l.run(0, "app", "cargo", "check")
	l.write("green.log", log)
	l.push(madeup.Sound, madeup.IllTyped)
	l.write("app/.gitignore", "Cargo.lock\ntarget\n")
	l.sh("app", "rm Cargo.lock")
	answer := l.bisect(0, "app", "--good", "green.log", "--", "cargo", "check")
	l.want(answer, "proven kit "+l.commits[1]+"<"+l.commits[2])
	if locked := l.repair("app", answer, "cargo check"); strings.Contains(locked, l.commits[2]) {
		t.Errorf("%q leaves\n%s", answer.Commands, locked)
	}
}

func TestAnIndirectGitDependencyIsPinnedWhereNoLockfileIsKept(t *testing.T) {
	l := newGitLab(t)
	between := madeup.Sources("between", "0.1.0", madeup.Sound, nil)
	between["Cargo.toml"] += fmt.Sprintf("kit = { git = \"file://%s\" }\n", l.path("upstream"))
	testkit.Must(t, between.Write(l.path("between")))
	l.commit("between")
	l.write("app/Cargo.toml", l.Project()["Cargo.toml"]+fmt.Sprintf("between = { git = \"file://%s\" }\n", l.path("between")))
	l.write("app/.gitignore", "Cargo.lock\ntarget\n")
	l.sh("app", "cargo fetch; mv Cargo.lock ../good.lock")
	l.push(madeup.Sound, madeup.IllTyped)
	answer := l.bisect(0, "app", "--good", "good.lock", "--", "cargo", "check")
	l.want(answer, "proven kit "+l.commits[1]+"<"+l.commits[2])
	l.wantCommands(answer) // `cargo add --rev` would add a second copy, and move nothing
	contains(t, strings.Join(answer.Notes, " "), "[patch] it with a fork or a checkout")
	l.sh(".", "git clone -q upstream fork; git -C fork checkout -q "+l.commits[1])
	patch := fmt.Sprintf("[patch.'file://%s']\nkit = { path = '../fork/kit' }\n", l.path("upstream"))
	l.write("app/Cargo.toml", l.read("app/Cargo.toml")+patch)
	l.repair("app", answer, "cargo check")
}

func TestCommitsThatAreOnNoOneLineAreNotSearched(t *testing.T) {
	l := newGitLab(t)
	l.sh("upstream", "git branch old; git update-ref -d HEAD")
	l.push(madeup.IllTyped)
	l.sh("app", "cargo update kit")
	answer := l.bisect(0, "app", "--good", "good.lock", "--", "cargo", "check")
	l.want(answer, "proven kit "+l.commits[0]+"<"+l.commits[1])
	contains(t, strings.Join(answer.Notes, " "), "were not searched")
}

func TestBisectFindsTheFirstBadCommitBetweenTwoTags(t *testing.T) {
	l := newGitLab(t)
	l.write("app/.gitignore", "target\n")
	askFor := func(tag, version string) {
		l.sh("upstream", "git tag "+tag)
		source := fmt.Sprintf(`{ git = "file://%s", tag = %q, version = %q }`, l.path("upstream"), tag, version)
		l.write("app/Cargo.toml", l.Project()["Cargo.toml"]+"kit = "+source+"\nkit-macros = "+source+"\n")
		l.sh("app", "cargo fetch")
		l.commit("app")
	}
	askFor("v1", "0.1")
	l.push(madeup.Sound, madeup.IllTyped, madeup.IllTyped)
	askFor("v4", "0.4")
	answer := l.bisect(0, "app", "--", "cargo", "check", "--locked")
	l.want(answer, "proven kit "+l.commits[1]+"<"+l.commits[2])
	contains(t, l.repair("app", answer, "cargo check --locked"), "?rev="+l.commits[1])
}
