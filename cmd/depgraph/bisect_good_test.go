//go:build unix

package main

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"depgraph/internal/rebuild/catalog"
	"depgraph/internal/rebuild/madeup"
	"depgraph/internal/testkit"
)

// addMajors publishes two releases of a crate's version 1, and two of its version 2, which it returns.
func (l *lab) addMajors(name string) *madeup.Crate {
	l.Add(name, 2, 0, 0)
	return l.AddLine(name, "2.%d.0", 2, -1, -1)
}

func TestBisectFindsTheOneAmongRaisedRequirements(t *testing.T) {
	l := newLab(t, madeup.Sound)
	l.addMajors("guilty").Change(madeup.IllTyped, 0)
	l.addMajors("innocent")
	l.addMajors("fitted")
	for _, c := range l.Crates {
		for i := range c.Releases {
			c.Releases[i].Features = []string{"fast"}
		}
	}
	l.Crates[len(l.Crates)-1].Change(madeup.Sound+"\npub fn modern() {}", 0)
	l.publish()
	const member = "[package]\nname = %q\nversion = '0.1.0'\nedition = '2021'\n"
	write := func(requirement, code string) {
		files := madeup.Files{
			"Cargo.toml": "[workspace]\nmembers = ['a', 'b']\nresolver = '2'\n" +
				"[workspace.dependencies]\nguilty = { version = '@', features = ['fast'] }\n",
			"a/Cargo.toml": fmt.Sprintf(member, "a") + "[dependencies]\nguilty.workspace = true\ninnocent = '@'\nfitted = '@'\n",
			"b/Cargo.toml": fmt.Sprintf(member, "b") +
				"[target.'cfg(unix)'.dev-dependencies]\nother = { package = 'guilty', version = '@' }\n",
			"a/src/lib.rs": code,
			"b/src/lib.rs": "",
			".gitignore":   "target\n",
		}
		for name, text := range files {
			l.write("repo/"+name, strings.ReplaceAll(text, "@", requirement))
		}
		l.sh("repo", "cargo update")
		l.commit("repo")
	}
	write("1.0", "")
	write("2", "pub use fitted::modern;")
	l.write("repo/README", "A later commit leaves the dependencies alone.")
	l.commit("repo")

	before := l.snapshot("repo")
	answer := l.bisect(0, "repo", "--", "cargo", "check", "--locked", "--all-targets")
	l.want(answer, "proven guilty 1.1.0<2.0.0")
	l.wantCommands(answer, "cargo add guilty@1.0 -p a --features fast",
		"cargo add guilty@1.0 -p b --dev --target 'cfg(unix)' --rename other")
	if !maps.Equal(before, l.snapshot("repo")) {
		t.Error("the project was changed")
	}
	locked := l.repair("repo", answer, "cargo check --locked --all-targets")
	contains(t, locked, "name = \"innocent\"\nversion = \"2.1.0\"")
}

func TestARaisedRequirementThatTheCodeNeedsIsNotCleared(t *testing.T) {
	l := newLab(t, madeup.Sound)
	l.addMajors("fitted")
	l.Use(l.Crates[1])
	l.publish().commit("app")
	l.sh("app", "cargo add fitted@2")
	script := readsLockfile + `if grep -q '"2\.[01]\.0"' Cargo.lock; then exit 1; fi; exit 2`
	answer := l.bisect(1, "app", "--good", "HEAD", "--", "sh", "-c", script)
	contains(t, answer.Reason, "The requirement on fitted 2.1.0 has been raised")
}

// newLibrary makes a project that ignores its lockfile. Its tests use a crate that brings in the culprit,
// which broke on 15 March. It returns the log of a build in February.
func newLibrary(t *testing.T) (l *lab, greenLog string) {
	l = newLab(t, madeup.IllTyped)
	harness, bystander := l.Add("harness", 1, 0, 0), l.Add("bystander", 4, 1, 3)
	harness.Need(l.culprit, 0, 0)
	l.culprit.Change(madeup.IllTyped, 0) // so that the oldest releases are no good either
	l.culprit.Code[1] = madeup.Sound
	l.culprit.Good = 1
	l.Needs = nil
	l.Use(bystander, harness)
	l.PublishMonthly()
	l.publish()
	library := madeup.Sources("app", "0.1.0", madeup.Sound, []catalog.Need{{Name: "bystander", Requirement: "1"}})
	library["Cargo.toml"] += "[dev-dependencies]\nharness = '1'\n"
	library["Cargo.lock"] = l.read("good.lock")
	library[".gitignore"] = "Cargo.lock\ntarget\n"
	testkit.Must(t, library.Write(l.path("app")))
	_, greenLog = l.run(0, "app", "cargo", "check", "--tests")
	l.sh("app", "rm Cargo.lock")
	l.env = append(l.env, "GIT_COMMITTER_DATE=2025-03-01T00:00:00Z")
	l.commit("app")
	return l, greenLog
}

func TestBisectALibraryWithoutALockfile(t *testing.T) {
	l, log := newLibrary(t)
	l.write("green.log", log)
	l.sh(".", "gzip green.log; depgraph ingest green.log.gz")
	before := l.snapshot("app")
	for _, good := range []string{"2025-03-01", "green.log.gz", "app", "HEAD", ""} {
		answer := l.bisect(0, "./app", "--good", good, "--", "cargo", "check", "--tests")
		l.want(answer, provenCulprit)
		l.wantCommands(answer, "cargo add culprit@=1.1.0 --dev --no-default-features")
		contains(t, fmt.Sprint(answer.Notes), "not committed")
	}
	if !maps.Equal(before, l.snapshot("app")) {
		t.Error("the project was changed")
	}
	_, stderr := l.run(1, ".", "depgraph", "bisect", "app", "--good", "2024-01-01")
	contains(t, stderr, "before the first release", "2025-01-15")
}

// The culprit had broken by that day, while the project's lockfile still held an earlier release.
func TestADateVouchesForNothingWhereALockfileIsKept(t *testing.T) {
	l := newLab(t, madeup.IllTyped)
	l.PublishMonthly()
	l.publish().commit("app")
	answer := l.bisect(0, "app", "--good", "2025-04-01", "--", "sh", "-c", readsLockfile+byLockfile)
	l.want(answer, provenCulprit)
	contains(t, strings.Join(answer.Notes, " "), "that day's commit")
}

// The lockfile on this machine is older than what a fresh clone gets, so the repair is built as the clone has it.
func TestARepairHoldsWithoutAnIgnoredLockfile(t *testing.T) {
	l, _ := newLibrary(t)
	l.sh("app", "cargo generate-lockfile; cargo update bystander --precise 1.2.0")
	answer := l.bisect(0, "app", "--good", "2025-03-01", "--", "cargo", "check", "--tests")
	l.want(answer, provenCulprit)
	contains(t, answer.Trials[len(answer.Trials)-1].Tried, "as a fresh clone resolves it, with bystander 1.3.0 and culprit 1.1.0")

	script := `cargo check --tests && ! grep -A1 'name = "bystander"' Cargo.lock | grep -q 1.3.0`
	failing := l.bisect(0, "app", "--good", "2025-03-01", "--", "sh", "-c", script)
	contains(t, strings.Join(failing.Notes, " "), "A fresh clone gets other versions")
	l.repair("app", answer, "cargo check --tests")
}

func TestBisectFindsTheReleaseThatCopesWithANewToolchain(t *testing.T) {
	l := newLab(t, madeup.Sound)
	l.culprit.Change(madeup.IllTyped, 0)
	l.culprit.Change(madeup.Sound, 2)
	l.culprit.Bad = 0
	l.publish()
	l.write("green.log", "rustc 1.61.0 (fe5b13d68 2022-05-18)\n   Compiling culprit v1.0.0\n   Compiling app v0.1.0 (/app)\n"+
		"    Finished dev [unoptimized + debuginfo] target(s) in 0.31s\n")
	l.write("app/rust-toolchain.toml", "[toolchain]\nchannel = \"1.62.0\" # for now\n")
	l.commit("app")
	l.sh("app", "rm rust-toolchain.toml")
	for good, want := range map[string]string{"green.log": "from 1.61.0 to", "HEAD": "from 1.62.0 to", "": "No release before"} {
		answer := l.bisect(0, "app", "--good", good, "--", "cargo", "check")
		l.wantCommands(answer, "cargo update -p culprit@1.0.0 --precise 1.2.0")
		contains(t, strings.Join(answer.Notes, " "), want, "cargo-bisect-rustc")
	}
}

func TestReleasesThatNeedANewerRustCostNoSearch(t *testing.T) {
	l := newLab(t, madeup.Sound)
	l.culprit.NeedRust("1.400", 2)
	other := l.Add("other", 9, 0, 8)
	other.NeedRust("1.300", 5)
	l.Use(other)
	answer := l.publish().bisect(0, "app", "--", "cargo", "check")
	l.want(answer, provenCulprit+" other 1.4.0<1.5.0")
	if second := answer.Culprits[1]; answer.Builds != 2 || second.Failure != "requires rustc 1.300" || len(second.Named) > 0 {
		t.Errorf("%d builds, and %+v", answer.Builds, second)
	}
}

// The log shows the bystander at its earlier version, which fails too. It says nothing certain of the culprit.
func TestALogThatHidesAVersionDoesNotClearIt(t *testing.T) {
	l := newLab(t, madeup.Drifted)
	l.Use(l.AddLine("bystander", "0.1.%d", 2, 0, 1))
	l.publish()
	const rest = "   Compiling bystander v0.1.0\n   Compiling app v0.1.0 (/app)\n    Finished `dev` profile target(s) in 0.3s\n"
	for _, start := range []string{"", "   Compiling culprit v1.0.0\n   Compiling culprit v1.3.0\n"} {
		l.write("green.log", start+rest)
		l.want(l.bisect(0, "app", "--good", "green.log", "--", "sh", "-c", readsLockfile+byLockfile), provenCulprit)
	}
}

func TestARequirementStaysIfTheEarlierReleaseLacksAFeature(t *testing.T) {
	l := newLab(t, madeup.Sound)
	young := l.addMajors("featured")
	young.Releases[1].Features = []string{"fast"}
	l.Use(l.Crates[1])
	l.publish().commit("app")
	l.sh("app", "cargo add featured@2.1 --features fast")
	answer := l.bisect(1, "app", "--good", "HEAD", "--", "sh", "-c", readsLockfile+"false")
	contains(t, answer.Reason, "They now require featured 2.1.0")
}

// The commands are tried out with `cargo add`, which writes through a link.
func TestARepairIsNotWrittenThroughALink(t *testing.T) {
	l := newLab(t, madeup.IllTyped).publish()
	l.sh(".", "mkdir repo elsewhere; mv app/Cargo.toml elsewhere; rm app/Cargo.lock")
	l.sh(".", "ln -s ../elsewhere/Cargo.toml app; ln -s ../app repo")
	l.write("repo/Cargo.toml", "[workspace]\nmembers = ['app']\nresolver = '2'\n")
	before := fmt.Sprint(l.snapshot("repo"), l.snapshot("app"), l.snapshot("elsewhere"))
	l.wantCommands(l.bisect(0, "repo", "--", "cargo", "check"), "cargo add culprit@=1.1.0 -p app")
	if before != fmt.Sprint(l.snapshot("repo"), l.snapshot("app"), l.snapshot("elsewhere")) {
		t.Error("the project was changed")
	}
}

func TestAnIndirectDependencyIsPinnedBesideAnotherLineOfIt(t *testing.T) {
	l := newLab(t, madeup.IllTyped)
	parent := l.Add("parent", 1, 0, 0)
	parent.Need(l.culprit, 0, 0)
	l.Needs = nil
	l.Use(parent, l.AddLine("culprit", "2.%d.0", 1, 0, 0))
	l.publish().write("app/.gitignore", "Cargo.lock\ntarget\n")
	l.commit("app")
	answer := l.bisect(0, "app", "--", "cargo", "check")
	l.wantCommands(answer, "cargo add culprit@=1.1.0 --rename culprit-pin --no-default-features")
	l.repair("app", answer, "cargo check")
}

// The release that mends the fault is followed by one with another fault, which a fresh clone would take.
func TestARepairThatGoesForwardIsPinnedIfAFreshCloneFails(t *testing.T) {
	l := newLab(t, madeup.Sound)
	l.culprit.Bad = 1
	l.culprit.Code[1] = madeup.IllTyped
	l.culprit.Code[3] = `compile_error!("another fault");`
	l.publish().write("app/.gitignore", "Cargo.lock\ntarget\n")
	l.commit("app")
	answer := l.bisect(0, "app", "--good", "good.lock", "--", "cargo", "check")
	l.wantCommands(answer, "cargo add culprit@=1.2.0")
	l.repair("app", answer, "cargo check")
}
