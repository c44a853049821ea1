//go:build unix

package advice_test

import (
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"depgraph/internal/advice"
	"depgraph/internal/crate"
	"depgraph/internal/rebuild/madeup"
	"depgraph/internal/run"
	"depgraph/internal/testkit"
	"depgraph/query/answer"
)

// The code of releases. The project, and a crate with the code of a user, call `wind` of the crate leaf.
const (
	winds    = madeup.Sound + "\npub fn wind() {}"
	usesWind = madeup.Sound + "\npub use leaf::wind;"
)

// site is a project in a git repository, beside a local registry.
type site struct {
	*testing.T
	folder string
}

// newSite publishes a world. The project has no lockfile yet, and the code that is given.
func newSite(t *testing.T, w *madeup.World, code string) site {
	testkit.Tool(t, "cargo")
	testkit.Tool(t, "git")
	top := t.TempDir()
	s := site{T: t, folder: filepath.Join(top, "app")}
	t.Setenv("CARGO_HOME", filepath.Join(top, "home"))
	t.Setenv("CARGO_NET_OFFLINE", "true")
	t.Setenv("CARGO_TARGET_DIR", filepath.Join(top, "target"))
	testkit.Must(t, w.Publish(filepath.Join(top, "registry")))
	testkit.Must(t, madeup.Sources("app", "0.1.0", code, w.Needs).Write(s.folder))
	testkit.Write(t, s.folder, ".cargo/config.toml", madeup.Replacement("local", `local-registry = "../registry"`))
	s.must("git init -q")
	return s
}

func (s site) sh(script string) (string, error) {
	command := exec.CommandContext(s.Context(), "sh", "-ec", script)
	command.Dir = s.folder
	printed, err := command.CombinedOutput()
	return string(printed), err
}

func (s site) must(script string) {
	s.Helper()
	if printed, err := s.sh(script); err != nil {
		s.Fatalf("%s: %v\n%s", script, err, printed)
	}
}

// commit runs a script, and commits what it leaves.
func (s site) commit(script string) {
	s.Helper()
	s.must(script + "\ngit add -A\ngit -c user.name=a -c user.email=a@example.org -c commit.gpgsign=false commit -qm change --allow-empty")
}

// suggestions builds the project, which must fail, and returns the commands that its log gets in a folder of it.
func (s site) suggestions() []string {
	s.Helper()
	log, _ := s.sh("cargo check")
	f := readFailure(s.T, log)
	planner, isThere := advice.ForRunIn(s.Context(), filepath.Join(s.folder, "src"), f.Run)
	if !isThere {
		s.Fatalf("the project was not found for:\n%s", log)
	}
	f.Planner = planner
	return commandsOf(f.Suggestions())
}

// isMendedBy checks the first suggestion, and that the project builds after it.
func (s site) isMendedBy(want string) {
	s.Helper()
	got := s.suggestions()
	if len(got) == 0 || got[0] != want {
		s.Fatalf("got %q\nwant %q first", got, want)
	}
	s.must(want + "\ncargo check")
}

// leafThatBreaks publishes leaf 1.0.0 and so on. From a release on, it lacks `wind`.
func leafThatBreaks(w *madeup.World, releases, firstBad int) *madeup.Crate {
	leaf := w.Add("leaf", releases, 0, 0)
	leaf.Change(winds, 0)
	leaf.Change(madeup.Sound, firstBad)
	return leaf
}

func TestGitShowsWhatMoved(t *testing.T) {
	var w madeup.World
	w.Use(leafThatBreaks(&w, 3, 1))
	s := newSite(t, &w, usesWind)
	s.commit("cargo update -p leaf --precise 1.0.0")
	s.commit("cargo update")
	s.commit("touch README.md")
	s.isMendedBy("cargo update -p leaf@1.2.0 --precise 1.0.0")
}

func TestAnOwnMistakeGetsNoMove(t *testing.T) {
	var w madeup.World
	w.Use(leafThatBreaks(&w, 1, 0))
	s := newSite(t, &w, usesWind)
	s.commit("cargo update")
	if got := s.suggestions(); !slices.Equal(got, []string{"rustc --explain E0432"}) {
		t.Errorf("got %q", got)
	}
}

func TestARaisedRequirementIsLowered(t *testing.T) {
	for bad, want := range map[string]string{
		"1.1.0": "cargo add leaf@1.0.0 && cargo update -p leaf@1.1.0 --precise 1.0.0",
		"2.0.0": "cargo add leaf@1.0.0",
	} {
		t.Run(bad, func(t *testing.T) {
			var w madeup.World
			leaf := leafThatBreaks(&w, 2, 1)
			leaf.Releases[1].Version = bad
			w.Use(leaf)
			s := newSite(t, &w, usesWind)
			s.commit("cargo update -p leaf --precise 1.0.0")
			s.commit("cargo add leaf@" + bad + "\ncargo fetch")
			s.isMendedBy(want)
		})
	}
}

func TestALibraryWithoutALockfileIsPinnedInItsManifest(t *testing.T) {
	var w madeup.World
	leaf := w.Add("leaf", 3, 0, 0)
	leaf.NeedRust("1.400", 2)
	stem := w.Add("stem", 1, 0, 0)
	stem.Need(leaf, 0, 0)
	w.Use(stem)
	s := newSite(t, &w, madeup.Sound)
	s.commit("echo Cargo.lock >.gitignore")
	s.isMendedBy("cargo add leaf@=1.1.0 --no-default-features")
	s.must("rm Cargo.lock\ncargo check")
}

func TestAVictimGoesForwardOnlyToAReleaseThatCopes(t *testing.T) {
	for name, c := range map[string]struct{ requirement, rust, want string }{
		"it asks for the new trigger":     {"1.1", "", "cargo update -p stem@1.0.0 --precise 1.1.0"},
		"it shows no sign of coping":      {"1.0.0", "", "cargo update -p leaf@1.1.0 --precise 1.0.0"},
		"it breaks the project's promise": {"1.1", "1.61", "cargo update -p leaf@1.1.0 --precise 1.0.0"},
	} {
		t.Run(name, func(t *testing.T) {
			var w madeup.World
			leaf := leafThatBreaks(&w, 2, 1)
			stem := w.Add("stem", 2, 0, 0)
			stem.Code[0] = usesWind
			stem.Need(leaf, 0, 0)
			stem.Require(1, "leaf", c.requirement)
			stem.NeedRust(c.rust, 1)
			w.Use(stem)
			s := newSite(t, &w, madeup.Sound)
			s.must(`sed -i.bak 's/^edition.*/rust-version = "1.60"\nedition = "2021"/' Cargo.toml`)
			s.commit("cargo update -p stem --precise 1.0.0\ncargo update -p leaf --precise 1.0.0")
			s.must("cargo update -p leaf")
			s.isMendedBy(c.want)
		})
	}
}

func TestALaterReleaseIsNeitherYankedNorAPreRelease(t *testing.T) {
	var w madeup.World
	leaf := w.Add("leaf", 4, 0, 0)
	leaf.Code[0] = madeup.IllTyped
	leaf.Releases[2].Yanked = true
	leaf.Releases[3].Version = "1.3.0-rc.1"
	w.Use(leaf)
	s := newSite(t, &w, madeup.Sound)
	s.commit("cargo update -p leaf --precise 1.0.0")
	s.isMendedBy("cargo update -p leaf@1.0.0 --precise 1.1.0")
}

func TestEveryPackageThatIsTooNewGoesBackInOrder(t *testing.T) {
	var w madeup.World
	leaf, stem := w.Add("leaf", 3, 0, 0), w.Add("stem", 2, 0, 0)
	leaf.NeedRust("1.400", 2)
	stem.NeedRust("1.400", 1)
	stem.Need(leaf, 0, 0)
	stem.Need(leaf, 2, 1)
	w.Use(stem)
	s := newSite(t, &w, madeup.Sound)
	s.commit("cargo update")
	s.isMendedBy("cargo update -p stem@1.1.0 --precise 1.0.0 && cargo update -p leaf@1.2.0 --precise 1.1.0")
}

func TestAYankIsMendedAtTheDirectDependency(t *testing.T) {
	var w madeup.World
	leaf := w.Add("leaf", 1, 0, 0)
	leaf.Releases[0].Yanked = true
	stem := w.Add("stem", 1, 0, 0)
	stem.Need(leaf, 0, 0)
	w.AddLine("stem", "2.%d.0", 2, 0, 0)
	w.Use(stem)
	newSite(t, &w, madeup.Sound).isMendedBy("cargo add stem@2.1.0")
}

func TestTwoVersionsBecomeOne(t *testing.T) {
	var w madeup.World
	older, newer := w.Add("leaf", 1, 0, 0), w.AddLine("leaf", "2.%d.0", 1, 0, 0)
	older.Code[0] += "\npub struct Yarn;"
	newer.Code[0] = older.Code[0]
	stem := w.Add("stem", 1, 0, 0)
	stem.Code[0] += "\npub fn spin(_: leaf::Yarn) {}"
	stem.Need(older, 0, 0)
	w.Use(newer, stem)
	s := newSite(t, &w, madeup.Sound+"\npub fn work() { stem::spin(leaf::Yarn) }")
	s.commit("cargo update")
	s.isMendedBy("cargo add leaf@1.0.0")
}

func TestAnotherProjectsLogIsNotPlannedHere(t *testing.T) {
	folder := t.TempDir()
	testkit.Must(t, madeup.Sources("app", "0.1.0", madeup.Sound, nil).Write(folder))
	for subject, want := range map[string]bool{"app": true, "other": false} {
		r := &run.Run{Subject: crate.Package{Name: subject}, Outcome: run.BuildFail}
		if _, got := advice.ForRunIn(t.Context(), folder, r); got != want {
			t.Errorf("%s: %v", subject, got)
		}
	}
}

func TestAPinNeverCrossesALineByTheLockfileAlone(t *testing.T) {
	var w madeup.World
	direct, below := w.AddLine("direct", "2.%d.0", 2, 1, 1), w.AddLine("below", "2.%d.0", 1, 0, 0)
	direct.Need(below, 0, 0)
	w.Use(direct)
	resolution, _ := crate.ParseLockfile(w.BadLock().Bytes())
	bump := func(name, from, to string) answer.Suspect {
		return answer.Suspect{Crate: name, From: &from, To: to, Latest: to}
	}
	b := answer.Break{Suspects: []answer.Suspect{bump("direct", "1.3.0", "2.1.0"), bump("below", "1.0.0", "2.0.0")}}
	advice.OpenBreak{LastGood: &run.Run{}, LastBad: &run.Run{}, Lockfile: resolution}.Advise(&b)

	if s := b.Suspects[0]; s.Pin == nil || *s.Pin != "cargo add direct@1.3.0 && cargo update -p direct@1 --precise 1.3.0" {
		t.Errorf("the direct dependency: %+v", s)
	}
	if s := b.Suspects[1]; s.Pin != nil || s.Obstacle.Kind != answer.OtherLine {
		t.Errorf("the one below it: %+v", s)
	}
}

func TestAVendoredProjectIsWarned(t *testing.T) {
	var w madeup.World
	leaf := w.Add("leaf", 2, 1, 1)
	w.Use(leaf)
	folder := t.TempDir()
	testkit.Must(t, w.Project().Write(folder))
	testkit.Write(t, folder, ".cargo/config.toml", madeup.Replacement("vendored", `directory = "vendor"`))
	resolution, _ := crate.ParseLockfile(w.BadLock().Bytes())

	var warning answer.Warning
	finding := answer.Finding{Crate: "leaf", Clean: []answer.CleanVersion{{For: "1.1.0", Version: "1.0.0"}}}
	advice.ForProject(t.Context(), filepath.Join(folder, "Cargo.lock"), resolution).AdviseWarning(&warning, &finding, leaf.ID(1).Package())
	if warning.Obstacle.Kind != answer.Vendored {
		t.Errorf("%+v", warning)
	}
}

func TestAProjectWithoutALockfileIsRebuiltFromTheDayOfItsLastCommit(t *testing.T) {
	var w madeup.World
	w.Use(leafThatBreaks(&w, 2, 1))
	s := newSite(t, &w, usesWind)
	s.commit("echo Cargo.lock >.gitignore\nexport GIT_COMMITTER_DATE=2024-03-01T12:00:00Z")
	if got := s.suggestions(); got[0] != "depgraph bisect --good 2024-03-01 --crate leaf" {
		t.Errorf("got %q", got)
	}
}

func TestAPinLeavesTheProjectsOtherLineAlone(t *testing.T) {
	var w madeup.World
	older, newer := w.Add("leaf", 2, 0, 0), w.AddLine("leaf", "2.%d.0", 1, 0, 0)
	older.NeedRust("1.400", 1)
	stem := w.Add("stem", 1, 0, 0)
	stem.Need(older, 0, 0)
	w.Use(newer, stem)
	s := newSite(t, &w, madeup.Sound)
	s.commit("echo Cargo.lock >.gitignore")
	s.isMendedBy("cargo add leaf@=1.0.0 --rename leaf-pin --no-default-features")
	s.must("grep '^leaf = .*2' Cargo.toml")
}

func TestAnEarlierLineIsTakenAtTheReleaseThatWorked(t *testing.T) {
	var w madeup.World
	leaf := leafThatBreaks(&w, 3, 1)
	leaf.Releases[2].Version = "2.0.0"
	w.Use(leaf)
	s := newSite(t, &w, usesWind)
	s.commit("cargo update -p leaf --precise 1.0.0")
	s.commit("cargo add leaf@2\ncargo fetch")
	s.isMendedBy("cargo add leaf@1.0.0 && cargo update -p leaf@1 --precise 1.0.0")
}

// A break's pin and a warning's are planned from the project's files, as a log's are.
func TestEveryAdviceKnowsThatTheLockfileIsNotKept(t *testing.T) {
	for isYanked, want := range map[bool]string{false: "cargo add leaf@=1.0.0", true: ""} {
		var w madeup.World
		leaf := leafThatBreaks(&w, 2, 1)
		leaf.Releases[0].Yanked = isYanked
		w.Use(leaf)
		s := newSite(t, &w, usesWind)
		s.commit("echo Cargo.lock >.gitignore\ncargo fetch")

		failed := &run.Run{Subject: crate.Package{Name: "app"}, Outcome: run.BuildFail}
		here, _ := advice.ForRunIn(t.Context(), s.folder, failed)
		b := answer.Break{Suspects: []answer.Suspect{{Crate: "leaf", From: new("1.0.0"), To: "1.1.0", Latest: "1.1.0"}}}
		advice.OpenBreak{LastGood: &run.Run{}, LastBad: failed, Here: here}.Advise(&b)
		if got := b.Suspects[0]; !reflect.DeepEqual(got.Pin, answer.Nullable(want)) || got.Requirement != nil {
			t.Errorf("the break's, where yanked is %v: %+v", isYanked, got)
		}

		var warning answer.Warning
		resolution, _ := crate.ParseLockfile(w.BadLock().Bytes())
		finding := answer.Finding{Crate: "leaf", Clean: []answer.CleanVersion{{For: "1.1.0", Version: "1.0.0"}}}
		advice.ForProject(t.Context(), filepath.Join(s.folder, "Cargo.lock"), resolution).AdviseWarning(&warning, &finding, leaf.ID(1).Package())
		if !reflect.DeepEqual(warning.Command, answer.Nullable(want)) {
			t.Errorf("the warning's, where yanked is %v: %+v", isYanked, warning)
		}
	}
}

func TestAFeatureLeavesAnInheritedDependencyInherited(t *testing.T) {
	var w madeup.World
	leaf := w.Add("leaf", 1, 0, 0)
	w.Use(leaf)
	s := newSite(t, &w, madeup.Sound)
	testkit.Write(t, s.folder, "Cargo.toml", `[package]
name = "app"
version = "0.1.0"
[dependencies]
leaf.workspace = true
[workspace.dependencies]
leaf = { version = "1", default-features = false }
`)
	s.must("rm -r ../registry") // which would show that it has no such feature
	f := readFailure(t, `   Compiling leaf v1.0.0
error: enable the "wind" feature
 --> /home/me/.cargo/registry/src/example-0123456789abcdef/leaf-1.0.0/src/lib.rs:1:1
`)
	f.Planner, _ = advice.ForRunIn(t.Context(), s.folder, f.Run)
	if got := commandsOf(f.Suggestions()); got[0] != "cargo add leaf --features wind" {
		t.Errorf("got %q", got)
	}
}
