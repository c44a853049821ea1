package lockmatch

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"depgraph/internal/crate"
	"depgraph/internal/run"
)

var app = crate.Package{Name: "app", Version: "0.1.0"}

// lockfiles makes one for each list of app's dependencies, with ids from 1.
func lockfiles(lists ...string) (all []Lockfile) {
	for i, list := range lists {
		nodes := []crate.Resolved{{Name: app.Name, Version: app.Version, Member: true}}
		for name := range strings.FieldsSeq(list) {
			p := crate.ParsePackage(name)
			nodes[0].Deps = append(nodes[0].Deps, len(nodes))
			nodes = append(nodes, crate.Resolved{Name: p.Name, Version: p.Version})
		}
		lockfile := Lockfile{ID: run.LockfileID(i + 1), Resolution: &crate.Resolution{Nodes: nodes}}
		for _, node := range nodes {
			lockfile.Packages = append(lockfile.Packages, &run.Dependency{Package: node.Package()})
		}
		all = append(all, lockfile)
	}
	return all
}

func compiled(list string) *run.Run {
	r := &run.Run{Subject: app}
	for name := range strings.FieldsSeq(list) {
		dependency := &run.Dependency{Package: crate.ParsePackage(name)}
		r.Packages[run.PhaseCompiled] = append(r.Packages[run.PhaseCompiled], dependency)
	}
	return r
}

func describe(m Match) string { return fmt.Sprintf("own %d of %d: %v", m.Own, m.Fitting, m.Locked) }

func TestMatch(t *testing.T) {
	nights := lockfiles("a@1.0.0 b@1.0.0 c@1.0.0", "a@1.1.0 b@1.0.0 c@1.0.0", "a@1.1.0 b@1.0.0 c@1.1.0")
	for printed, want := range map[string]string{
		"a@1.0.0":         "own 1 of 1: [a@1.0.0 b@1.0.0 c@1.0.0]",
		"a@1.1.0 c@1.0.0": "own 2 of 1: [a@1.1.0 b@1.0.0 c@1.0.0]",
		"a@1.1.0":         "own 0 of 2: [a@1.1.0 b@1.0.0]",
		"":                "own 0 of 3: [b@1.0.0]",
		"a@1.2.0":         "own 0 of 0: []",
		"a@1.0.0 c@1.1.0": "own 0 of 0: []",
		"a@1.0.0 d@1.0.0": "own 0 of 0: []",
	} {
		if got := describe(NewCandidates(app, nights).Match(compiled(printed), nil)); got != want {
			t.Errorf("%q: %s, want %s", printed, got, want)
		}
	}
}

func TestAnErrorsPathAndAnUpdateShowVersionsToo(t *testing.T) {
	candidates := NewCandidates(app, lockfiles("a@1.0.0", "a@1.1.0"))
	fragment := compiled("")
	fragment.Failure.Implicated = []run.Implicated{{Package: crate.ParsePackage("a@1.1.0"), Kind: run.CompileError}}
	builtTwice := compiled("a@1.0.0 a@1.1.0")
	builtTwice.Updates = []run.Update{{Crate: "a", From: "1.0.0", To: "1.1.0"}}
	for _, r := range []*run.Run{fragment, builtTwice} {
		if got := candidates.Match(r, nil); got.Own != 2 {
			t.Errorf("%+v: %s", r, describe(got))
		}
	}
	yanked := compiled("a@1.0.0")
	yanked.Failure.Implicated = []run.Implicated{{Package: crate.ParsePackage("z@1.0.0"), Kind: run.Resolution}}
	if got := candidates.Match(yanked, nil); got.Own != 1 {
		t.Errorf("a package that did not resolve: %s", describe(got))
	}
}

func TestOutright(t *testing.T) {
	given := lockfiles("a@1.0.0 a@2.0.0 b@1.0.0")
	updated := compiled("b@1.1.0")
	updated.Updates = []run.Update{{Crate: "b", From: "1.0.0", To: "1.1.0"}, {Crate: "a", From: "1.0.0"}}
	for want, r := range map[string]*run.Run{
		"own 1 of 1: [a@1.0.0 a@2.0.0 b@1.0.0]": compiled("a@2.0.0 fuzzer@1.0.0"),
		"own 0 of 0: []":                        compiled("a@1.0.0 a@2.0.1"),
		"own 0 of 1: [a@2.0.0 b@1.1.0]":         updated,
	} {
		if got, _ := Outright(r, given); describe(got) != want {
			t.Errorf("got %s, want %s", describe(got), want)
		}
	}
	got, _ := Outright(compiled(""), lockfiles("a@1.0.0 b@1.0.0", "a@1.1.0 b@1.0.0"))
	if describe(got) != "own 0 of 2: [b@1.0.0]" {
		t.Errorf("two at once: %s", describe(got))
	}
}

func TestBesideNeedsTheSubjectToBeAMember(t *testing.T) {
	for subject, own := range map[string]run.LockfileID{"app@0.1.0": 1, "org/app@abc": 1, "": 1, "app@0.2.0": 0, "other@0.1.0": 0} {
		r := compiled("a@1.0.0")
		r.Subject = crate.ParsePackage(subject)
		if got, _ := Beside(r, lockfiles("a@1.0.0")); got.Own != own {
			t.Errorf("%q: %s", subject, describe(got))
		}
	}
}

// Whatever the cache hid, and however many lockfiles there are, a run gets no package that its own lockfile lacks.
func TestNeverAnotherLockfilesPackage(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		version := rapid.SampledFrom([]string{"1.0.0", "1.1.0", "1.2.0"})
		night := rapid.Custom(func(t *rapid.T) string {
			return fmt.Sprintf("a@%s b@%s c@%s", version.Draw(t, "a"), version.Draw(t, "b"), version.Draw(t, "c"))
		})
		nights := rapid.SliceOfN(night, 1, 150).Draw(t, "nights")
		own := strings.Fields(rapid.SampledFrom(nights).Draw(t, "own"))
		printed := own[:rapid.IntRange(0, len(own)).Draw(t, "printed")]

		match := NewCandidates(app, lockfiles(nights...)).Match(compiled(strings.Join(printed, " ")), nil)
		if len(match.Locked) < len(printed) || match.Fitting == 0 {
			t.Fatalf("what was printed is missing: %s", describe(match))
		}
		for _, p := range match.Locked {
			if !slices.Contains(own, p.String()) {
				t.Fatalf("%s is not in %v", p, own)
			}
		}
	})
}

// night is a run of one job that compiled some packages.
func night(day int, list string) *run.Run {
	r := compiled(list)
	r.StartedAt = time.Date(2026, 6, 1+day, 3, 0, 0, 0, time.UTC)
	return r
}

// matchNights holds some lockfiles against a job's nights, and returns the matches in order.
func matchNights(known []Lockfile, printed []string) []Match {
	timeline := NewTimeline()
	for day, list := range printed {
		timeline.Add(night(day, list))
	}
	candidates := NewCandidates(app, known)
	var matches []Match
	for day, list := range printed {
		matches = append(matches, candidates.Match(night(day, list), timeline))
	}
	return matches
}

func TestOtherNightsPutALockfileInDoubt(t *testing.T) {
	for name, c := range map[string]struct {
		lockfile string
		printed  []string
		want     string // a digit for each night: whether the lockfile is its own
	}{
		"nothing ever moves":          {"a@1.0.0 b@1.0.0", []string{"a@1.0.0 b@1.0.0", "", "b@1.0.0"}, "111"},
		"it is from after a move":     {"a@1.1.0 b@1.0.0", []string{"a@1.0.0", "b@1.0.0", "a@1.1.0", ""}, "0011"},
		"it is from before a move":    {"a@1.0.0 b@1.0.0", []string{"a@1.0.0 b@1.0.0", "", "a@1.1.0", "b@1.0.0"}, "1100"},
		"the logs begin warm":         {"a@1.1.0", []string{"", "", "a@1.1.0", ""}, "0011"},
		"it is from after them all":   {"a@0.3.0", []string{"", "a@0.2.0", ""}, "000"},
		"a move to another line":      {"a@0.1.0 b@1.0.0", []string{"a@0.1.0 b@1.0.0", "a@0.2.0", "b@1.0.0"}, "100"},
		"one of two lines moves":      {"a@1.1.0 a@2.0.0", []string{"a@1.0.0", "a@2.0.0", "a@1.1.0"}, "001"},
		"it lacks a later dependency": {"a@1.0.0", []string{"a@1.0.0", "b@1.0.0", ""}, "100"},
		"a commit moves":              {"a@1.0.0#bbbbbbb", []string{"a@1.0.0#aaaaaaa", "", "a@1.0.0#bbbbbbb"}, "001"},
	} {
		var got strings.Builder
		for _, match := range matchNights(lockfiles(c.lockfile), c.printed) {
			fmt.Fprint(&got, match.Own)
		}
		if got.String() != c.want {
			t.Errorf("%s: %s, want %s", name, &got, c.want)
		}
	}
}

// Whichever nights' lockfiles are known, a night gets no version that it did not have,
// even when the logs begin after the cache was filled.
func TestNeverAnotherNightsVersion(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var minors [3]int
		var held, printed []string
		for range rapid.IntRange(1, 8).Draw(t, "nights") {
			var all, fresh []string
			for i, name := range []string{"a", "b", "c"} {
				moves := rapid.IntRange(0, 3).Draw(t, "moves") == 0
				if moves {
					minors[i]++
				}
				p := fmt.Sprintf("%s@1.%d.0", name, minors[i])
				all = append(all, p)
				if moves || rapid.IntRange(0, 5).Draw(t, "rebuilt") == 0 {
					fresh = append(fresh, p)
				}
			}
			held = append(held, strings.Join(all, " "))
			printed = append(printed, strings.Join(fresh, " "))
		}
		known := rapid.SliceOfN(rapid.SampledFrom(held), 1, 3).Draw(t, "known")
		for day, match := range matchNights(lockfiles(known...), printed) {
			for _, p := range match.Locked {
				if !strings.Contains(held[day], p.String()) {
					t.Fatalf("night %d had %s, and got %s", day, held[day], p)
				}
			}
		}
	})
}

func TestAGitDependencyThatNeedsANewerRustcFitsItsLockfile(t *testing.T) {
	r := compiled("")
	r.Failure.Implicated = []run.Implicated{{Package: crate.ParsePackage("a@1.0.0"), Kind: run.RustVersion}}
	for list, own := range map[string]run.LockfileID{"a@1.0.0#aaaaaaa": 1, "a@1.0.0": 1, "a@1.1.0": 0} {
		outright, _ := Outright(r, lockfiles(list))
		if found := NewCandidates(app, lockfiles(list)).Match(r, nil); found.Own != own || outright.Own != own {
			t.Errorf("%s: %s, and outright %s", list, describe(found), describe(outright))
		}
	}
}

func TestOnlyALockfileThatLacksCommitsFitsAnyCommit(t *testing.T) {
	r := compiled("a@1.0.0#aaaaaaa")
	both := lockfiles("a@1.0.0 b@1.0.0", "a@1.0.0#aaaaaaa b@1.0.0")
	for _, match := range []func(*run.Run, []Lockfile) (Match, []run.LockfileID){Beside, Outright} {
		both[0].LacksCommits = false
		if got, _ := match(r, both[:1]); got.Fitting != 0 {
			t.Errorf("the registry's release: %s", describe(got))
		}
		both[0].LacksCommits = true
		got, _ := match(r, both[:1])
		if describe(got) != "own 1 of 1: [a@1.0.0#aaaaaaa b@1.0.0]" || got.Completed.Nodes[1].Version != "1.0.0#aaaaaaa" {
			t.Errorf("without commits: %s", describe(got))
		}
		if got, _ := match(compiled(""), both); got.Own != 2 {
			t.Errorf("ingested again: %s", describe(got))
		}
	}
}
