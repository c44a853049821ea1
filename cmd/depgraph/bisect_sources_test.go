//go:build unix

package main

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"depgraph/internal/rebuild/catalog"
	"depgraph/internal/rebuild/madeup"
	"depgraph/internal/testkit"
)

func TestBisectAWorkspaceAndLeaveItAsItWas(t *testing.T) {
	l := newLab(t, madeup.Drifted).publish()
	app := madeup.Sources("app", "0.1.0", madeup.Test, []catalog.Need{{Name: "outside", Requirement: "@"}})
	app["Cargo.toml"] = strings.Replace(app["Cargo.toml"], `"@"`, "{ workspace = true }", 1)
	testkit.Must(t, app.Write(l.path("repo/crates/app")))
	testkit.Must(t, madeup.Sources("outside", "0.1.0", madeup.Sound, l.Needs).Write(l.path("libs/outside")))
	l.write("repo/Cargo.toml", "[workspace]\nmembers = [\"crates/*\"]\nresolver = \"2\"\n"+
		"[workspace.dependencies]\noutside = { path = \"../libs/outside\" }\n")
	l.write("repo/.cargo/config.toml", fmt.Sprintf("[build]\ntarget-dir = %q\nbuild-dir = %[1]q\n", l.path("repo/out")))
	l.write("repo/crates/app/ci.sh", "#!/bin/sh\ncd \"$(dirname \"$0\")\" && "+
		"git describe --always --dirty && touch ran && cargo test")
	l.sh("repo", "chmod +x crates/app/ci.sh; cargo generate-lockfile; cargo update culprit --precise 1.0.0")
	l.commit("repo")
	l.sh("repo", "cargo update")
	l.commit("repo")

	repo, libs := l.snapshot("repo"), l.snapshot("libs")
	answer := l.bisect(0, "repo/crates/app", "--good", "HEAD~1", "--write", "fixed.lock", "--",
		l.path("repo/crates/app/ci.sh"))
	l.want(answer, provenCulprit)
	contains(t, fmt.Sprint(answer.Culprits[0].Tests, answer.Notes), "[steady]", "saved as fixed.lock")
	if !maps.Equal(repo, l.snapshot("repo")) || !maps.Equal(libs, l.snapshot("libs")) {
		t.Error("the project was changed")
	}
	if left, _ := filepath.Glob(l.path("cache/bisect/*/*")); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
	l.sh("repo", strings.Join(answer.Commands, "\n"))
	if l.read("repo/Cargo.lock") != l.read("fixed.lock") {
		t.Errorf("%v does not give\n%s", answer.Commands, l.read("fixed.lock"))
	}
}

func TestBisectOverASparseRegistryThatLacksAFile(t *testing.T) {
	l := newLab(t, madeup.IllTyped).publish()
	l.serve(".cargo/config.toml")
	testkit.Must(t, os.Remove(l.path("registry/culprit-1.1.0.crate")))
	l.want(l.bisect(0, "app", "--", "cargo", "check"), "proven culprit 1.0.0<1.2.0 skipped [1.1.0]")

	l.write("good.lock", string(l.Lock(func(*madeup.Crate) int { return 1 }).Bytes()))
	_, stderr := l.run(1, ".", "depgraph", "bisect", "app", "--good", "good.lock")
	contains(t, stderr, "the good lockfile cannot be used", "culprit-1.1.0.crate", "see that the registry")
	if strings.Contains(stderr, "Build 1") {
		t.Error("it built before it refused")
	}
}

func TestBisectPassesOverYankedReleasesToTheMendedOne(t *testing.T) {
	l := newLab(t, madeup.Sound)
	c := l.Add("mended", 7, 0, 3)
	l.Use(c)
	c.Change(madeup.IllTyped, 2)
	c.Change(madeup.Sound, 4)
	for _, yanked := range []int{1, 3, 4} { // the failing lockfile holds 3
		c.Releases[yanked].Yanked = true
	}
	l.publish()
	answer := l.bisect(0, "app", "--", "cargo", "check")
	l.want(answer, "proven mended 1.0.0<1.2.0 skipped [1.1.0 1.4.0]")
	l.sh("app", strings.Join(answer.Commands, "\n")+"\ngrep 1.5.0 Cargo.lock")
}

// Such a release fails while it is being fetched, as one that is missing does.
func TestBisectAManifestThatIsTooNewForCargo(t *testing.T) {
	for name, text := range map[string]string{
		"an unknown edition": "[[example]]\nname = 'e'\npath = 'src/lib.rs'\nedition = '2099'\n",
		"an unknown form":    "[features]\nfast = { enables = [] }\n",
	} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t, madeup.Sound)
			l.culprit.Manifest = map[int]string{2: text, 3: text}
			l.want(l.publish().bisect(0, "app", "--", "cargo", "check"), provenCulprit)
		})
	}
}

func TestBisectAVendoredProject(t *testing.T) {
	l := newLab(t, madeup.IllTyped).publish()
	l.sh("app", "cargo vendor --respect-source-config")
	l.write("app/.cargo/config.toml", madeup.Replacement("vendored", `directory = "vendor"`))
	answer := l.bisect(0, "app", "--good", "good.lock", "--", "cargo", "check")
	l.want(answer, provenCulprit)
	contains(t, strings.Join(answer.Notes, " "), "from the registry", "cargo vendor")
	if len(answer.Commands) > 0 {
		t.Errorf("%v would change nothing", answer.Commands)
	}

	testkit.Must(t, os.RemoveAll(l.path("registry")))
	_, stderr := l.run(1, ".", "depgraph", "bisect", "app", "--good", "good.lock")
	contains(t, stderr, "the vendor folder lacks culprit@1.0.0")
}

func TestBisectFollowsTheToolchainFile(t *testing.T) {
	l := newLab(t, madeup.Sound).publish()
	testkit.Tool(t, "rustc")
	if _, err := exec.LookPath("rustup"); err != nil {
		t.Skip("rustup is not installed, and nothing else reads toolchain files")
	}
	l.write("rust-toolchain.toml", "[toolchain]\nchannel = \"1.2.3\"\n")
	_, stderr := l.run(1, ".", "depgraph", "bisect", "app")
	contains(t, stderr, "1.2.3", "rustup toolchain install")

	// A toolchain of links to the real one, told from it by its path.
	l.sh("..", fmt.Sprintf(`mkdir %s; ln -s "$(rustc --print sysroot)"/* %[1]s`, l.path("linked")))
	l.write("rust-toolchain.toml", fmt.Sprintf("[toolchain]\npath = %q\n", l.path("linked")))
	want := l.sh("app", "rustc --print sysroot")
	l.want(l.bisect(0, "app", "--", "sh", "-c", `test "$(rustc --print sysroot)" = `+want), "passes")
}
