package triage_test

import (
	"fmt"
	"testing"

	"depgraph/internal/crate"
	"depgraph/internal/run"
	"depgraph/internal/triage"
)

func unbound(name string) string {
	return "error[E0277]: the trait bound `" + name + ": Send` is not satisfied"
}

const (
	noCogs   = "error[E0635]: unknown feature `cogs`"
	noWheels = "error[E0635]: unknown feature `wheels`"
)

func TestOneChangeIsOneIssueAcrossVersionsDependenciesAndSubjects(t *testing.T) {
	var e experiment
	e.brokenBy("a", "gear@1.0.0 "+noCogs)
	e.brokenBy("b", "gear@1.0.0 "+noCogs)
	e.brokenBy("c", "gear@1.1.0 "+noCogs)
	e.brokenBy("d", "pulley@2.0.0 "+noCogs)
	e.fails("e", noCogs)
	e.brokenBy("f", "gear@3.0.0 "+noWheels)
	expect(t, "the issues", partition(e.issues(t)), "a b c d e | f")
	expect(t, "the logs read, of which a and b need one", e.logsRead, 5)
}

func TestANameIsTheCompilersWhenItRecursInUnrelatedProjects(t *testing.T) {
	for _, c := range []struct{ first, second, want string }{
		{"apple", "berry", "apple berry | x y"},
		{"tool", "tool-macros", "tool tool-macros x y"},
		{"org/apple", "org/berry", "org/apple org/berry x y"},
		{"one/apple", "two/apple", "one/apple two/apple x y"},
	} {
		var e experiment
		e.fails(c.first, unbound("Lantern"))
		e.fails(c.second, unbound("Lantern"))
		e.fails("x", unbound("OwnOfX"))
		e.fails("y", unbound("OwnOfY"))
		expect(t, c.first+" and "+c.second, partition(e.issues(t)), c.want)
	}
}

func TestAmongManyProjectsANameMayRecurByChance(t *testing.T) {
	var e experiment
	for i := range 40 {
		e.fails(fmt.Sprint("p", i), unbound(fmt.Sprint("Own", i)))
	}
	e.fails("apple", unbound("Config"))
	e.fails("berry", unbound("Config"))
	issues := e.issues(t)
	expect(t, "the number of issues", len(issues), 1)
	expect(t, "the title", issues[0].Title, "E0277: the trait bound `_: Send` is not satisfied")
}

func TestOtherFailuresGatherOnlyByWordsThatTell(t *testing.T) {
	var e experiment
	e.otherwise("a", run.TestFailure, "test: assertion `left == right` failed", "")
	e.otherwise("b", run.TestFailure, "test: assertion `left == right` failed", "")
	e.otherwise("c", run.TestFailure, "test: comparison does not implement a total order", "")
	e.otherwise("d", run.TestFailure, "test: comparison does not implement a total order", "")
	e.otherwise("e", run.Linker, "linker: undefined symbol: probe", "")
	e.otherwise("f", run.Linker, "linker: undefined reference to `probe'", "")
	e.otherwise("g", run.ICE, "ICE: unwrap", "thread 'rustc' panicked at compiler/rustc_middle/src/ty.rs:1:1:")
	e.otherwise("h", run.ICE, "ICE: unwrap", "thread 'rustc' panicked at compiler/rustc_middle/src/ty.rs:9:9:")
	e.otherwise("i", run.ICE, "ICE: unwrap", "thread 'rustc' panicked at compiler/rustc_lint/src/late.rs:1:1:")
	expect(t, "the issues", partition(e.issues(t)), "a | b | c d | e f | g h | i")
}

func TestAHiddenCulpritJoinsItsVictims(t *testing.T) {
	var e experiment
	e.fails("a", noCogs)
	e.fails("b", unbound("Own"))
	e.fails("c", noCogs)
	e.failures[0].Culprit = crate.ParsePackage("gear@1.0.0")
	e.failures[1].Culprit = crate.ParsePackage("gear@1.1.0")
	expect(t, "the issues", partition(e.issues(t)), "a b | c")
}

func TestASubjectWithTwoCausesIsFiledOnceAndSaysSo(t *testing.T) {
	var e experiment
	e.brokenBy("a", "gear@1.0.0 "+noCogs)
	e.brokenBy("b", "gear@1.0.0 "+noCogs)
	e.brokenBy("both", "axle@1.0.0 "+noWheels, "gear@1.0.0 "+noCogs)
	e.fails("c", noWheels, "error[E0425]: cannot find value `follows_from_it` in this scope")
	issues := e.issues(t)
	expect(t, "the issues", partition(issues), "a b both | c")

	others := issues[0].Runs[2].OtherCauses
	expect(t, "the other causes", len(others), 1)
	expect(t, "its issue", *others[0].Issue, issues[1].ID)
	expect(t, "its root", *others[0].Root, "axle@1.0.0")
	expect(t, "who else has the second error", issues[1].AlsoBreaks[0], "both")
	expect(t, "the other causes of a crate's later error", len(issues[1].Runs[0].OtherCauses), 0)
}

func TestAnIssueKeepsItsID(t *testing.T) {
	var first, retry experiment
	first.fails("a", noCogs)
	first.fails("b", unbound("Lantern"))
	first.fails("c", unbound("Lantern"))
	retry.fails("a@2.0.0", noCogs)
	retry.fails("new", noCogs)
	retry.fails("b", unbound("Lantern")) // only the first experiment shows that this name recurs

	filer := triage.NewFiler()
	before := first.after(t, filer, "first")
	after := retry.after(t, filer, "retry")
	expect(t, "the feature's id", after[0].ID, before[1].ID)
	expect(t, "the name's id", after[1].ID, before[0].ID)
	expect(t, "where it is known from", fmt.Sprint(after[0].KnownIn), "[first]")
	expect(t, "its new subjects", after[0].NewSubjects, 1)
	expect(t, "the feature's id in another database", retry.issues(t)[0].ID, before[1].ID)
}

func TestOnlySubjectsThatBothRanAreCompared(t *testing.T) {
	first, second := triage.Results{}, triage.Results{}
	passes := run.PairDetail{End: run.Pass}
	failsATest := run.PairDetail{End: run.TestFail, EndHasError: true}
	cases := []struct {
		before, after string
		comparison    run.Comparison // in the second
		detail        run.PairDetail
		compared      bool
	}{
		{"mended@1.0.0", "mended@1.0.0", "test-pass", passes, true},
		{"still@1.0.0", "still@1.0.0", run.Regressed, failsATest, true},
		{"org/repo@abc", "org/repo@def", "test-pass", passes, true},
		{"moved@1.0.0", "moved@2.0.0", "test-pass", passes, false},
		{"timeout@1.0.0", "timeout@1.0.0", run.SpuriousRegressed, failsATest, false},
		{"hidden@1.0.0", "hidden@1.0.0", "build-fail", run.PairDetail{End: run.BuildFail}, false},
		{"half-fixed@1.0.0", "half-fixed@1.0.0", "fixed", failsATest, false},
		{"start-timeout@1.0.0", "start-timeout@1.0.0", run.SpuriousFixed, run.PairDetail{End: run.TestFail, StartIsSpurious: true}, false},
		{"no-log@1.0.0", "no-log@1.0.0", run.Regressed, run.PairDetail{End: run.TestFail}, false},
		{"checked@1.0.0", "checked@1.0.0", "test-pass", run.PairDetail{End: run.Pass, SkipsTests: true}, false},
	}
	for _, c := range cases {
		first.AddPair(crate.ParsePackage(c.before), run.Regressed, failsATest)
		second.AddPair(crate.ParsePackage(c.after), c.comparison, c.detail)
	}
	common := triage.Compare(first, second)
	for _, c := range cases {
		expect(t, c.before, common.Has(crate.ParsePackage(c.before)), c.compared)
	}
	reversed := triage.Compare(second, first)
	for _, name := range []string{"start-timeout", "no-log", "checked"} {
		expect(t, name+" as new", reversed.Has(crate.Package{Name: name, Version: "1.0.0"}), false)
	}
}
