package history_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"depgraph/internal/crate"
	"depgraph/internal/history"
	"depgraph/internal/run"
	"depgraph/query/answer"
)

// stories maps a name to what happens after a first, green night, and to the history that it must give.
type stories map[string]struct {
	play func(*ci)
	want []string
}

func (all stories) test(t *testing.T, jobs ...string) {
	for name, story := range all {
		t.Run(name, func(t *testing.T) {
			c := newCI("acme/app")
			c.night(jobs...)
			story.play(c)
			c.check(t, story.want...)
		})
	}
}

func TestWhenABreakBeginsAndEnds(t *testing.T) {
	stories{
		"open breaks come first": {func(c *ci) {
			c.Commit = "c1"
			c.night("test fails a", "check")
			c.Commit = "c2"
			c.night("test fails a", "check error lint")
			c.Commit = "c3"
			c.night("test fails a", "check")
		}, []string{"0/1/- [test] [a] commit", "1/2/3 [check] [] commit"}},
		"a build failure hides a test, and a cancelled job says nothing": {func(c *ci) {
			c.Commit = "c1"
			c.night("test fails a")
			c.Commit = "c2"
			c.night("test error typo")
			c.night("test cancelled")
			c.Commit = "c3"
			c.night("test fails a")
		}, []string{"0/1/- [test] [a] commit", "1/2/4 [test] [] commit"}},
		"a test may be hidden by one in an earlier binary": {func(c *ci) {
			c.Commit = "c1"
			c.night("test fails a")
			c.Commit = "c2"
			c.night("test fails b")
			c.Commit = "c3"
			c.night("test fails a")
		}, []string{"0/2/- [test] [b] commit", "0/1/- [test] [a] commit"}},
		"but not by one of the same crate's unit tests": {func(c *ci) {
			for i, place := range []string{"core/src/a.rs:1", "core/tests/b.rs:1", "core/src/deep/c.rs:1"} {
				c.Commit = place
				c.night("test fails " + "abc"[i:i+1])
				c.last().Failure.Place = place
			}
		}, []string{"1/3/- [test] [c] commit", "0/2/- [test] [b] commit", "0/1/3 [test] [a] commit"}},
		"nor by one that has failed beside it": {func(c *ci) {
			c.Commit = "c1"
			c.night("test fails a")
			c.Commit = "c2"
			c.night("test fails a b")
			c.Commit = "c3"
			c.night("test fails b")
		}, []string{"1/2/- [test] [b] commit", "0/1/3 [test] [a] commit"}},
		"tests that fail and recover together are one break": {func(c *ci) {
			c.Commit = "c1"
			c.night("test fails b a")
			c.night("test fails a b")
		}, []string{"0/1/- [test] [a b] commit"}},
		"it lasts until the last job recovers": {func(c *ci) {
			c.Commit = "c1"
			c.night("test error typo", "check error typo")
			c.night("test error typo", "check")
			c.night("test", "check")
		}, []string{"0/1/3 [check test] [] commit"}},
		"a library is missing to the linker and to a build script": {func(c *ci) {
			c.Runner = "image 2"
			c.night("test lacks unable to find library -lpng", "check")
			c.night("test lacks The system library `libpng` required", "check lacks The system library `png` required")
		}, []string{"0/1/- [check test] [] runner"}},
		"one full disk is no break, but a lasting one is": {func(c *ci) {
			c.night("test dies disk")
			c.night("test")
			c.night("test dies disk")
			c.night("test dies disk")
		}, []string{"2/3/- [test] [] unknown"}},
		"a pass that skipped the tests does not end a test's break": {func(c *ci) {
			c.Commit = "c1"
			c.night("test fails a")
			c.night("test")
			c.last().Progress = run.Compiled
		}, []string{"0/1/- [test] [a] commit"}},
		"a failure to resolve ends when anything compiles": {func(c *ci) {
			c.night("test error yanked")
			c.last().Outcome = run.PrepareFail
			c.release("low", "1.0.1")
			c.night("test breaks low")
		}, []string{"0/2/- [test] [] dependency 1:low:1.0.0>1.0.1", "0/1/2 [test] [] unknown"}},
		"a new job has no good run": {func(c *ci) {
			c.release("low", "1.0.1")
			c.night("test", "docs error link")
		}, []string{"-/1/- [docs] [] unknown"}},
		"pull requests and other branches are not the history": {func(c *ci) {
			c.PullRequest = true
			c.night("test fails a")
			c.PullRequest, c.Branch = false, "idea"
			c.night("test fails a")
			c.night("test fails a")
		}, nil},
		"two workflows may both have a job called test": {func(c *ci) {
			for range 2 {
				c.Workflow = "ci.yml"
				c.night("test")
				c.Workflow = "miri.yml"
				c.night("test fails a")
			}
		}, []string{"-/2/- [miri.yml: test] [a] unknown"}},
	}.test(t, "test", "check")
}

func TestFlakyTests(t *testing.T) {
	stories{
		"it passes again with nothing changed": {func(c *ci) {
			c.release("low", "1.0.1")
			c.night("test fails a")
			c.night("test fails a")
			c.night("test")
		}, []string{"flaky a 2/4"}},
		"it failed once with nothing changed": {func(c *ci) {
			c.night("test fails a")
			c.Commit = "c1"
			c.night("test")
		}, []string{"flaky a 1/3"}},
		"it passes again with what arrived": {func(c *ci) {
			c.release("low", "1.0.1")
			c.night("test fails a")
			c.release("late", "1.0.1")
			c.night("test")
		}, []string{"flaky a 1/3"}},
		"it fails now and then, on a new commit each time": {func(c *ci) {
			for i, result := range []string{"test fails a", "test", "test fails a", "test"} {
				c.Commit = string(rune('a' + i))
				c.night(result)
			}
		}, []string{"flaky a 2/5"}},
		"broken twice and mended twice is not flaky": {func(c *ci) {
			for _, commit := range []string{"a", "b"} {
				c.Commit = commit
				c.night("test fails a")
				c.night("test fails a")
				c.Commit += " mended"
				c.night("test")
			}
		}, []string{"3/4/6 [test] [a] commit", "0/1/3 [test] [a] commit"}},
		"one failure that a commit mended is a break": {func(c *ci) {
			c.release("low", "1.0.1")
			c.night("test fails a")
			c.Commit = "c1"
			c.night("test")
		}, []string{"0/1/2 [test] [a] dependency 1:low:1.0.0>1.0.1"}},
		"last night's one failure may be a break": {func(c *ci) {
			c.night("test fails a")
		}, []string{"0/1/- [test] [a] unknown"}},
		"one brief break does not make the next a flake": {func(c *ci) {
			c.Commit = "c1"
			c.night("test fails a")
			c.Commit = "c2"
			c.night("test")
			c.release("low", "1.0.1")
			c.night("test fails a")
		}, []string{"2/3/- [test] [a] dependency 1:low:1.0.0>1.0.1", "0/1/2 [test] [a] commit"}},
		"three failures up to the last run are a break": {func(c *ci) {
			c.night("test fails a")
			for range 5 {
				c.night("test")
			}
			c.release("low", "1.0.1")
			for range 3 {
				c.night("test fails a")
			}
		}, []string{"6/7/- [test] [a] dependency 1:low:1.0.0>1.0.1", "flaky a 1/10"}},
		"it fails just as long as one image lasts": {func(c *ci) {
			c.Runner = "image 2"
			c.night("test fails a")
			c.night("test fails a")
			c.Runner = "image 3"
			c.night("test")
		}, []string{"0/1/3 [test] [a] runner"}},
		"a later pass with the bump shows that it never went back": {func(c *ci) {
			c.saveRed = true
			c.release("low", "1.0.1")
			c.night("test fails a")
			c.night("test")
			c.caches["test"] = nil
			c.night("test")
		}, []string{"flaky a 1/4"}},
		"it has passed, though a later command fails": {func(c *ci) {
			c.Commit = "c1"
			c.night("test fails a")
			c.last().Steps = []run.StepStart{{Step: run.Build}, {Step: run.Test}}
			c.Commit = "c2"
			c.night("test error lint")
			c.last().Progress = run.TestsStarted
			c.last().Steps = []run.StepStart{{Step: run.Build}, {Step: run.Test}, {Step: run.Build}}
		}, []string{"0/2/- [test] [] commit", "0/1/2 [test] [a] commit"}},
		"a flaky test can really break": {func(c *ci) {
			c.night("test fails a")
			for range 8 {
				c.night("test")
			}
			c.release("low", "1.0.1")
			for range 4 {
				c.night("test fails a")
			}
		}, []string{"9/10/- [test] [a] dependency 1:low:1.0.0>1.0.1", "flaky a 1/14"}},
	}.test(t, "test")
}

func TestWhatChanged(t *testing.T) {
	const low = " 1:low:1.0.0>1.0.1"
	stories{
		"a commit and a bump cannot be told apart": {func(c *ci) {
			c.release("low", "1.0.1")
			c.Commit = "c1"
			c.night("test fails a")
		}, []string{"0/1/- [test] [a] unknown" + low}},
		"unless a bot made the commit": {func(c *ci) {
			c.release("low", "1.0.1")
			c.Commit, c.Author = "c1", "updater[bot]"
			c.night("test fails a")
		}, []string{"0/1/- [test] [a] dependency" + low}},
		"and nobody else committed": {func(c *ci) {
			c.Commit, c.Author = "c1", "someone"
			c.night("test cancelled")
			c.release("low", "1.0.1")
			c.Commit, c.Author = "c2", "updater[bot]"
			c.night("test fails a")
		}, []string{"0/2/- [test] [a] unknown" + low}},
		"or it ended with no further commit": {func(c *ci) {
			c.release("low", "1.0.1")
			c.Commit = "c1"
			c.night("test fails a")
			c.release("low", "1.0.2")
			c.night("test")
		}, []string{"0/1/2 [test] [a] dependency" + low}},
		"or a pin ended it": {func(c *ci) {
			c.release("low", "1.0.1")
			c.Commit = "c1"
			c.night("test fails a")
			c.release("low", "1.0.0")
			c.Commit = "c2"
			c.night("test")
		}, []string{"0/1/2 [test] [a] dependency" + low}},
		"or the failure is in a dependency": {func(c *ci) {
			c.release("low", "1.0.1")
			c.Commit = "c1"
			c.night("test breaks mid")
		}, []string{"0/1/- [test] [] dependency" + low}},
		"the toolchain, when another job builds the same bumps": {func(c *ci) {
			c.release("low", "1.0.1")
			c.rustc["test-nightly"] = "1.92.0-nightly"
			c.night("test", "test-nightly breaks mid")
		}, []string{"0/1/- [test-nightly] [] toolchain"}},
		"either, when no other job says": {func(c *ci) {
			c.release("low", "1.0.1")
			c.rustc["test-nightly"] = "1.92.0-nightly"
			c.night("test cancelled", "test-nightly breaks mid")
		}, []string{"0/1/- [test-nightly] [] unknown" + low}},
		"either, when a new release fails only on a new toolchain": {func(c *ci) {
			c.release("low", "1.0.1")
			c.rustc["test-nightly"] = "1.92.0-nightly"
			c.night("test", "test-nightly breaks low")
		}, []string{"0/1/- [test-nightly] [] unknown" + low}},
		"the release, when it fails on every new toolchain": {func(c *ci) {
			c.release("low", "1.0.1")
			c.Rustc = "1.91.0"
			c.night("test breaks low", "test-nightly breaks low")
		}, []string{"0/1/- [test test-nightly] [] dependency" + low}},
		"not the toolchain, when a job broke without it": {func(c *ci) {
			c.release("low", "1.0.1")
			c.rustc["test-nightly"] = "1.92.0-nightly"
			c.night("test-nightly fails a", "test fails a")
		}, []string{"0/1/- [test test-nightly] [a] dependency" + low}},
		"the toolchain, when the compiler crashes": {func(c *ci) {
			c.release("low", "1.0.1")
			c.Rustc, c.Commit = "1.91.0", "c1"
			c.night("test crashes ICE")
		}, []string{"0/1/- [test] [] toolchain"}},
		"the runner, for what the machine lacks": {func(c *ci) {
			c.release("low", "1.0.1")
			c.Runner, c.Rustc, c.Commit = "image 2", "1.91.0", "c1"
			c.night("test lacks cannot find -lpng")
		}, []string{"0/1/- [test] [] runner"}},
		"or the library's binding, if that moved too": {func(c *ci) {
			c.release("png-sys", "1.0.1")
			c.Runner = "image 2"
			c.night("test lacks cannot find -lpng")
		}, []string{"0/1/- [test] [] unknown 1:png-sys:1.0.0>1.0.1"}},
		"not the runner, for anything else": {func(c *ci) {
			c.release("low", "1.0.1")
			c.Runner = "image 2"
			c.night("test fails a")
		}, []string{"0/1/- [test] [a] dependency" + low}},
		"the toolchain, when a later one builds the same packages": {func(c *ci) {
			c.release("low", "1.0.1")
			c.Rustc = "1.91.0"
			c.night("test breaks mid")
			c.Rustc = "1.91.1"
			c.night("test")
		}, []string{"0/1/2 [test] [] toolchain"}},
		"a feature, when all bumps are ruled out and nothing else can be it": {func(c *ci) {
			c.release("late", "1.0.1")
			c.Runner = "image 2"
			c.caches["test"]["low"] = "" // so that mid is built again
			c.night("test breaks mid")
		}, []string{"0/1/- [test] [] dependency 1:late:1.0.0>1.0.1"}},
		"no bump, when all are ruled out": {func(c *ci) {
			c.release("late", "1.0.1")
			c.Commit = "c1"
			c.caches["test"]["low"] = "" // so that mid is built again
			c.night("test breaks mid")
		}, []string{"0/1/- [test] [] commit"}},
	}.test(t, "test", "test-nightly")
}

func TestRanking(t *testing.T) {
	stories{
		"bumps with the same evidence share a rank": {func(c *ci) {
			c.release("low", "1.0.1", "late", "1.0.1", "extra", "1.0.0")
			c.night("test fails a")
		}, []string{"0/1/- [test] [a] dependency 1:late:1.0.0>1.0.1 1:low:1.0.0>1.0.1 1:extra:>1.0.0"}},
		"what the error points at, then what fails": {func(c *ci) {
			c.release("early", "1.0.1", "low", "1.0.1", "late", "1.0.1")
			c.night("test breaks late early")
		}, []string{"0/1/- [test] [] dependency 1:early:1.0.0>1.0.1 2:late:1.0.0>1.0.1 3:low:1.0.0>1.0.1"}},
		"what was compiled after the failing package is out, and a known edge counts": {func(c *ci) {
			c.release("early", "1.0.1", "low", "1.0.1", "late", "1.0.1")
			c.night("test breaks mid")
		}, []string{"0/1/- [test] [] dependency 1:low:1.0.0>1.0.1 2:early:1.0.0>1.0.1 x:late:1.0.0>1.0.1"}},
		"a lockfile rules out what is not below it": {func(c *ci) {
			c.locked = true
			c.release("early", "1.0.1", "low", "1.0.1")
			c.night("test breaks mid")
		}, []string{"0/1/- [test] [] dependency 1:low:1.0.0>1.0.1 x:early:1.0.0>1.0.1"}},
		"so does an earlier bump that did not rebuild it": {func(c *ci) {
			c.release("early", "1.0.1")
			c.night("test")
			c.release("early", "1.0.2", "low", "1.0.1")
			c.night("test breaks mid")
		}, []string{"1/2/- [test] [] dependency 1:low:1.0.0>1.0.1 x:early:1.0.1>1.0.2"}},
		"what moved again when it ended": {func(c *ci) {
			c.release("early", "1.0.1", "late", "1.0.1")
			c.night("test fails a")
			c.release("late", "1.0.2")
			c.night("test")
		}, []string{"0/1/2 [test] [a] dependency 1:late:1.0.0>1.0.1 2:early:1.0.0>1.0.1"}},
		"a bump that only one of two broken jobs got": {func(c *ci) {
			c.own["test-old"] = map[string]string{"early": "1.0.0"}
			c.release("early", "1.0.1")
			c.night("test", "test-old")
			c.release("early", "1.0.2", "late", "1.0.1")
			c.caches["test-old"] = nil
			c.night("test fails a", "test-old fails a")
		}, []string{"1/2/- [test test-old] [a] dependency 1:late:1.0.0>1.0.1 x:early:1.0.1>1.0.2"}},
	}.test(t, "test")
}

func TestWhatTheCacheHid(t *testing.T) {
	// forget drops the cold first night, as when its logs have expired.
	forget := func(c *ci) { c.runs = nil }
	stories{
		"a yank takes a package back to the cached version": {func(c *ci) {
			c.release("early", "1.0.1", "late", "1.0.1")
			c.night("test fails a")
			c.release("late", "1.0.0")
			c.night("test")
		}, []string{"0/1/2 [test] [a] dependency 1:late:1.0.0>1.0.1 2:early:1.0.0>1.0.1"}},
		"but not when failing runs save the cache too": {func(c *ci) {
			c.saveRed = true
			c.release("early", "1.0.1", "late", "1.0.1")
			c.night("test fails a")
			c.night("test fails a")
			c.release("early", "1.0.2")
			c.night("test")
		}, []string{"0/1/3 [test] [a] dependency 1:early:1.0.0>1.0.1 2:late:1.0.0>1.0.1"}},
		"nor when the log shows no cache": {func(c *ci) {
			c.release("early", "1.0.1", "late", "1.0.1")
			c.night("test fails a")
			c.release("late", "1.0.0", "early", "1.0.2")
			c.night("test")
			c.last().Cache = ""
		}, []string{"0/1/2 [test] [a] dependency 1:early:1.0.0>1.0.1 2:late:1.0.0>1.0.1"}},
		"a run that stopped before it printed anything changes nothing": {func(c *ci) {
			c.release("early", "1.0.1", "late", "1.0.1")
			c.night("test fails a")
			c.night("test cancelled")
			c.saveRed = true
			c.caches["test"] = maps.Clone(c.lock)
			c.night("test fails a")
			c.release("early", "1.0.2")
			c.night("test")
		}, []string{"0/1/4 [test] [a] dependency 1:early:1.0.0>1.0.1 2:late:1.0.0>1.0.1"}},
		"a cold run shows what has gone": {func(c *ci) {
			c.release("late", "2.0.0")
			c.caches["test"] = nil
			c.night("test")
			c.release("late", "1.0.0")
			c.night("test fails a")
		}, []string{"1/2/- [test] [a] dependency 1:late:>1.0.0"}},
		"and so does cargo update": {func(c *ci) {
			c.release("late", "2.0.0")
			c.night("test fails a")
			c.last().Updates = []run.Update{{Crate: "late", From: "1.0.0"}, {Crate: "late", To: "2.0.0"}}
		}, []string{"0/1/- [test] [a] dependency 1:late:1.0.0>2.0.0"}},
		"a first lockfile brings nothing new": {func(c *ci) {
			c.locked = true
			c.release("extra", "1.0.0")
			c.caches["test"]["extra"] = "1.0.0"
			c.night("test fails a")
		}, []string{"0/1/- [test] [a] unknown"}},
		"but a second one does": {func(c *ci) {
			c.locked = true
			c.night("test")
			c.release("extra", "1.0.0")
			c.caches["test"]["extra"] = "1.0.0"
			c.night("test fails a")
		}, []string{"1/2/- [test] [a] dependency 1:extra:>1.0.0"}},
		"a flood of packages is a cold run, though the log does not say so": {func(c *ci) {
			forget(c)
			c.night("test")
			c.night("test fails a")
			c.last().Cache = ""
			for i := range 30 {
				old := &run.Dependency{Package: crate.Package{Name: fmt.Sprint("old", i), Version: "1.0.0"}}
				c.last().Packages[run.PhaseDownloaded] = append(c.last().Packages[run.PhaseDownloaded], old)
			}
		}, []string{"1/2/- [test] [a] unknown"}},
		"a package that is only rebuilt did not arrive": {func(c *ci) {
			forget(c)
			c.night("test")
			c.release("low", "1.0.1")
			c.night("test fails a")
		}, []string{"1/2/- [test] [a] dependency 1:low:>1.0.1"}},
		"though without downloads it may have": {func(c *ci) {
			forget(c)
			c.vendored = true
			c.night("test")
			c.release("low", "1.0.1")
			c.night("test fails a")
		}, []string{"1/2/- [test] [a] dependency 1:low:>1.0.1 1:mid:>1.0.0"}},
		"a cold sibling shows the version before": {func(c *ci) {
			forget(c)
			c.night("test", "check")
			c.release("low", "1.0.1")
			c.night("test fails a")
		}, []string{"1/2/- [test] [a] dependency 1:low:1.0.0>1.0.1"}},
		"a warm sibling shows what is new to a cold run": {func(c *ci) {
			c.night("test", "check")
			forget(c)
			c.night("test", "check")
			c.release("late", "1.0.1")
			c.caches["test"] = nil
			c.night("test fails a", "check")
		}, []string{"2/3/- [test] [a] dependency 1:late:>1.0.1"}},
		"a job with other versions is no witness": {func(c *ci) {
			c.own["minimal"] = map[string]string{"early": "1.0.0-alpha"}
			c.caches["test"] = nil
			c.night("test", "minimal")
			c.release("late", "1.0.1")
			c.caches["minimal"] = nil
			c.night("test fails a", "minimal")
		}, []string{"1/2/- [test] [a] dependency 1:late:1.0.0>1.0.1"}},
		"nor does a job get a sibling's features": {func(c *ci) {
			c.own["features"] = map[string]string{"extra": "1.0.0"}
			c.release("late", "1.0.1")
			c.night("test fails a", "features")
		}, []string{"0/1/- [test] [a] dependency 1:late:1.0.0>1.0.1"}},
		"cargo update names the version before": {func(c *ci) {
			forget(c)
			c.night("test")
			c.release("late", "1.0.1")
			c.caches["test"] = nil
			c.night("test fails a")
			c.runs[1].Updates = []run.Update{{Crate: "late", From: "1.0.0", To: "1.0.1"}}
		}, []string{"1/2/- [test] [a] dependency 1:late:1.0.0>1.0.1"}},
		"a new line of versions replaces the old one": {func(c *ci) {
			c.locked = true
			c.release("late", "2.0.0")
			c.night("test fails a")
		}, []string{"0/1/- [test] [a] dependency 1:late:1.0.0>2.0.0"}},
	}.test(t, "test")
}

func TestPackagesThatMayHaveMovedAreCounted(t *testing.T) {
	c := newCI("acme/app")
	c.night("test")
	c.runs = nil
	c.night("test")
	c.release("late", "1.0.1")
	c.caches["test"] = nil
	c.night("test fails a")
	p := c.check(t, "1/2/- [test] [a] unknown")
	if p.Breaks[0].Unseen != len(c.lock) {
		t.Errorf("%d packages were unseen", p.Breaks[0].Unseen)
	}
}

func TestOtherProjectsAreEvidence(t *testing.T) {
	play := func(name, result string, releases ...string) []*run.Run {
		c := newCI(name)
		c.night("test")
		c.release(releases...)
		c.night(result)
		return c.runs
	}
	analyse := func(options history.Options, runs ...[]*run.Run) answer.Histories {
		return history.Analyse(slices.Concat(runs...), options)
	}
	const early, low = "early:1.0.0>1.0.1", "low:1.0.0>1.0.1"
	red := play("a/app", "test fails a", "early", "1.0.1", "low", "1.0.1")

	broke := analyse(history.Options{}, red, play("b/app", "test fails z", "low", "1.0.1", "late", "1.0.1"))
	check(t, broke, "0/1/- [test] [a] dependency 1:"+low+" 2:"+early)
	if !slices.Equal(broke.Breaks[0].Suspects[0].AlsoBroke, []string{"b/app"}) {
		t.Error(broke.Breaks[0].Suspects[0])
	}

	// A pass elsewhere only orders them, and another sort of break does nothing.
	check(t, analyse(history.Options{}, red, play("b/app", "test", "early", "1.0.1")),
		"0/1/- [test] [a] dependency 1:"+low+" 1:"+early)
	check(t, analyse(history.Options{}, red, play("b/app", "test breaks mid", "low", "1.0.1")),
		"0/1/- [test] [a] dependency 1:"+early+" 1:"+low)

	isCulprit := func(p crate.Package, inTests bool) bool { return p.Name == "low" && inTests }
	check(t, analyse(history.Options{IsCulprit: isCulprit}, red), "0/1/- [test] [a] dependency 1:"+low+" 2:"+early)

	rebuilt := func(p crate.Package, signature string) answer.Proof {
		return map[string]answer.Proof{"low a": answer.Proven, "early a": answer.Refuted}[p.Name+" "+signature]
	}
	check(t, analyse(history.Options{Rebuilt: rebuilt}, red), "0/1/- [test] [a] dependency 1:"+low+" x:"+early)

	withCommit := play("a/app", "test fails a", "low", "1.0.1")
	withCommit[1].Commit = "c1"
	check(t, analyse(history.Options{Rebuilt: rebuilt}, withCommit), "0/1/- [test] [a] dependency 1:"+low)

	check(t, analyse(history.Options{},
		play("a/app", "test breaks mid", "early", "1.0.1", "low", "1.0.1"), play("b/app", "test breaks mid", "low", "1.0.2")),
		"0/1/- [test] [] dependency 1:"+low+" x:"+early)
}

func TestAnotherPlatformsPackageIsNoSuspect(t *testing.T) {
	c := newCI("acme/app")
	c.locked = true
	c.night("test")
	c.night("test fails a")
	for i, version := range []string{"1.0.0", "1.0.1"} {
		locked := &c.runs[i].Packages[run.PhaseLocked]
		*locked = append(*locked, &run.Dependency{Package: crate.Package{Name: "for-windows", Version: version}})
	}
	c.check(t, "0/1/- [test] [a] unknown")
}

func TestABreakIsDormantWhenItsJobsHaveStopped(t *testing.T) {
	c := newCI("acme/app")
	c.night("old-name error typo")
	for range 17 {
		dormant := c.check(t, "-/0/- [old-name] [] unknown").Breaks[0].Dormant
		if dormant != (c.nights > 16) {
			t.Errorf("after %d nights, dormant is %t", c.nights, dormant)
		}
		c.night("new-name")
	}
}

func TestWhatTheLogsDoNotStateIsSaid(t *testing.T) {
	c := newCI("acme/app")
	c.Commit, c.Rustc = "", ""
	c.night("test")
	c.release("low", "1.0.1")
	c.night("test fails a")
	unstated := c.check(t, "0/1/- [test] [a] dependency 1:low:1.0.0>1.0.1").Breaks[0].Unstated
	if !slices.Equal(unstated, []answer.Change{answer.CommitChange, answer.ToolchainChange}) {
		t.Error(unstated)
	}
}

func TestABranchCanBeFollowed(t *testing.T) {
	c := newCI("acme/app")
	c.night("test")
	c.Branch = "release"
	c.night("test")
	c.night("test fails a")
	p := history.Analyse(c.runs, history.Options{Branch: "release"})
	check(t, p, "1/2/- [test] [a] unknown")
	if p.Projects[0].OtherBranches != 1 {
		t.Errorf("%d runs of other branches", p.Projects[0].OtherBranches)
	}
}

func TestABranchThatNoLogNamesIsNotClaimed(t *testing.T) {
	c := newCI("acme/app")
	c.Branch = ""
	c.night("test")
	c.night("test fails a")
	p := history.Analyse(c.runs, history.Options{Branch: "release"})
	if p.Projects[0].Branch != nil || len(p.Breaks) != 1 {
		t.Errorf("%d breaks on the branch %v", len(p.Breaks), p.Projects[0].Branch)
	}
}

func TestAnyHistoryIsAccountedFor(t *testing.T) {
	results := []string{"", "", "", " fails a", " fails a b", " fails", " error e", " breaks mid", " breaks low", " cancelled"}
	rapid.Check(t, func(t *rapid.T) {
		c := newCI("acme/app")
		for range rapid.IntRange(1, 12).Draw(t, "nights") {
			name := rapid.SampledFrom(buildOrder).Draw(t, "crate")
			c.release(name, rapid.SampledFrom([]string{"1.0.0", "1.0.1", "1.1.0", "2.0.0"}).Draw(t, "version"))
			c.Commit = rapid.SampledFrom([]string{"a", "b"}).Draw(t, "commit")
			c.locked = rapid.Bool().Draw(t, "locked")
			result := rapid.SampledFrom(results)
			c.night("test"+result.Draw(t, "one"), "test-other"+result.Draw(t, "other"))
		}
		options := history.Options{Needs: needs}
		p := history.Analyse(c.runs, options)

		explained := map[int64]bool{}
		for _, b := range p.Breaks {
			for _, r := range b.Runs {
				explained[r] = true
			}
			if b.LastGood != nil && !b.LastGood.Before(b.FirstBad) {
				t.Fatal("a break began before its last good run")
			}
			if b.Ended != nil && !b.Ended.After(b.LastBad) {
				t.Fatal("a break ended before its last bad run")
			}
		}
		for _, f := range p.Flaky {
			for _, r := range f.Runs {
				explained[r] = true
			}
		}
		for _, r := range c.runs {
			if explained[int64(r.ID)] != r.Outcome.Failed() {
				t.Fatalf("run %d is a %s", r.ID, r.Outcome)
			}
		}

		shuffled := history.Analyse(rapid.Permutation(c.runs).Draw(t, "order"), options)
		diff := cmp.Diff(describe(p), describe(shuffled))
		if diff != "" {
			t.Fatalf("the order of ingest matters:\n%s", diff)
		}
	})
}
