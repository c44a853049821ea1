package query_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"depgraph/ingest"
	"depgraph/internal/advisory"
	"depgraph/internal/crate"
	"depgraph/internal/rebuild/lockfile"
	"depgraph/internal/render"
	"depgraph/internal/run"
	"depgraph/internal/store"
	"depgraph/internal/testkit"
	"depgraph/query"
	"depgraph/query/answer"
)

const (
	experimentSample = "../testdata/experiment"
	tickmarkError    = "tickmark: error[E0635]: unknown feature `tick_intrinsics`"
)

// checkPackages checks the lockfile of a project that depends on some packages, and returns what is flagged.
func checkPackages(t *testing.T, scope query.Scope, packages ...string) (flagged, notes string) {
	t.Helper()
	return checkWith(t, query.CheckOptions{Scope: scope}, packages...)
}

func checkWith(t *testing.T, options query.CheckOptions, packages ...string) (flagged, notes string) {
	t.Helper()
	app := &lockfile.Package{ID: lockfile.ID{Name: "app", Version: "0.1.0"}}
	entries := []*lockfile.Package{app}
	for _, text := range packages {
		p := crate.ParsePackage(text)
		id := lockfile.ID{Name: p.Name, Version: p.Version, Source: crate.CratesIO}
		app.Dependencies = append(app.Dependencies, id)
		entries = append(entries, &lockfile.Package{ID: id})
	}
	options.Lockfile = testkit.Write(t, t.TempDir(), "Cargo.lock", lockfile.New(4, entries).Bytes())
	result, err := query.Check(t.Context(), options)
	testkit.Must(t, err)
	var names []string
	for _, w := range result.Findings {
		names = append(names, w.Crate)
	}
	slices.Sort(names)
	return strings.Join(names, " "), strings.Join(render.Notes(result.Caveats), " ")
}

// addRebuild stores the outcome of one question, which a later day's replaces.
func addRebuild(t *testing.T, scope query.Scope, question run.ID, day int, verdict string, proofs ...answer.PackageProof) {
	t.Helper()
	writer, err := store.Create(t.Context(), scope.Database)
	testkit.Must(t, err)
	testkit.Must(t, writer.AddRebuild(t.Context(), store.Rebuild{
		ID:         question,
		FinishedAt: time.Date(2026, 6, day, 0, 0, 0, 0, time.UTC),
		Rustc:      "rustc 1.97.0-nightly (0123456ab 2026-05-01)",
		Verdict:    verdict,
		Proofs:     proofs,
	}))
	testkit.Must(t, errors.Join(writer.Commit(t.Context()), writer.Close()))
}

func TestCheckLeavesOutAMachinesMissingLibrary(t *testing.T) {
	scope := testkit.Ingest(t, ingest.Options{}, experimentSample)
	flagged, notes := checkPackages(t, scope, "lumenbus-sys@0.2.0", "tickmark@0.3.1")
	if flagged != "tickmark" || !strings.Contains(notes, "lumenbus-sys 0.2.0 is not flagged") {
		t.Errorf("flagged %q, with the notes %q", flagged, notes)
	}
}

func TestCheckFlagsAVictimOnlyBesideItsTrigger(t *testing.T) {
	scope := testkit.Ingest(t, ingest.Options{}, nightlySample+"/logs")
	for zonetab, want := range map[string]bool{"0.2.1": true, "0.2.2": false} {
		flagged, _ := checkPackages(t, scope, "datewise@0.5.3", "zonetab@"+zonetab)
		if strings.Contains(flagged, "datewise") != want {
			t.Errorf("beside zonetab %s it flagged %q", zonetab, flagged)
		}
	}
}

func TestCheckFlagsAProofOnlyWhereItApplies(t *testing.T) {
	scope := testkit.Ingest(t, ingest.Options{}, experimentSample)
	addRebuild(t, scope, 1, 1, "proven",
		answer.PackageProof{Name: "trigger", Version: "1.0.0", Result: answer.Proven, Victims: []string{"victim"}},
		answer.PackageProof{Name: "half", Version: "1.0.0", Result: answer.Proven, With: []string{"other@2.0.0"}})
	for _, test := range []struct{ toolchain, packages, want string }{
		{"", "trigger@1.0.0 half@1.0.0 other@2.1.0", ""},
		{"", "trigger@1.0.0 victim@0.1.0 half@1.0.0 other@2.0.0", "half trigger"},
		{"1.97", "trigger@1.0.0 victim@0.1.0", "trigger"},
		{"1.95", "trigger@1.0.0 victim@0.1.0", ""},
	} {
		scope.Toolchain = test.toolchain
		if flagged, _ := checkPackages(t, scope, strings.Fields(test.packages)...); flagged != test.want {
			t.Errorf("%+v: flagged %q", test, flagged)
		}
	}
}

// standingOfTickmark gives what blame, triage and check each make of the sample's worst package.
func TestCheckFlagsAHalfOnlyBesideWhatMayBeItsPartner(t *testing.T) {
	half := answer.Finding{Crate: "half", Versions: []string{"1.0.0"}, Verdict: answer.Culprit, WithOneOf: []string{"left", "right"}}
	record, err := json.Marshal(advisory.NewRecord(&half, time.Now()))
	testkit.Must(t, err)
	options := query.CheckOptions{Findings: []string{testkit.Write(t, t.TempDir(), "theirs.json", record)}}
	for other, want := range map[string]string{"right@2.0.0": "half", "stranger@2.0.0": ""} {
		if flagged, _ := checkWith(t, options, "half@1.0.0", other); flagged != want {
			t.Errorf("beside %s: flagged %q", other, flagged)
		}
	}
}

func standingOfTickmark(t *testing.T, scope query.Scope) string {
	t.Helper()
	findings := blame(t, scope).Findings
	finding := findings[slices.IndexFunc(findings, func(f query.Finding) bool { return f.Crate == "tickmark" })]
	proof := answer.Proof("untried")
	if finding.Proof != nil {
		proof = *finding.Proof
	}
	triaged, err := query.Triage(t.Context(), query.TriageOptions{Scope: scope})
	testkit.Must(t, err)
	issue := triaged.Issues[0]
	provenRoot := len(issue.RootDetails) > 0 && issue.RootDetails[0].Proof != nil
	flagged, _ := checkPackages(t, scope, "tickmark@0.3.1")
	return fmt.Sprintf("%s %s; proven root %t, refuted %v; flagged %q",
		proof, finding.Verdict, provenRoot, issue.Refuted, flagged)
}

func TestProofsReachBlameTriageAndCheck(t *testing.T) {
	const (
		untried = `untried culprit; proven root false, refuted []; flagged "tickmark"`
		refuted = `refuted named; proven root false, refuted [tickmark@0.3.1]; flagged ""`
		proven  = `proven culprit; proven root true, refuted []; flagged "tickmark"`
	)
	scope := testkit.Ingest(t, ingest.Options{}, experimentSample)
	for _, step := range []struct {
		name      string
		question  run.ID
		day       int
		result    answer.Proof
		signature string
		want      string
	}{
		{"another error says nothing", 1, 1, answer.Refuted, "another error", untried},
		{"the same error does", 2, 5, answer.Refuted, tickmarkError, refuted},
		{"an older answer does not replace it", 2, 4, answer.Proven, tickmarkError, refuted},
		{"nor does a later one that settled nothing", 2, 6, "", "", refuted},
		{"a proof elsewhere outweighs it", 3, 1, answer.Proven, tickmarkError, proven},
	} {
		proof := answer.PackageProof{Name: "tickmark", Version: "0.3.1", Result: step.result, Signature: step.signature}
		if step.result == "" {
			addRebuild(t, scope, step.question, step.day, "inconclusive")
		} else {
			addRebuild(t, scope, step.question, step.day, "proven", proof)
		}
		if got := standingOfTickmark(t, scope); got != step.want {
			t.Errorf("%s: got %s", step.name, got)
		}
	}
	if got := standingOfTickmark(t, testkit.Ingest(t, ingest.Options{}, scope.Database)); got != proven {
		t.Errorf("after a merge: got %s", got)
	}
}

func TestBlameOffersTheWayOutThatARebuildFound(t *testing.T) {
	scope := testkit.Ingest(t, ingest.Options{}, experimentSample)
	for day, step := range []struct {
		signature, lastGood, fixedIn string
		want                         string
	}{
		{"another error", "0.2.9", "", "0.3.4 false"},
		{tickmarkError, "0.2.9", "", "0.2.9 true"},
		{tickmarkError, "0.2.9", "0.3.7", "0.3.7 true"},
	} {
		addRebuild(t, scope, 1, day+1, "proven", answer.PackageProof{
			Name: "tickmark", Version: "0.3.1", Result: answer.Proven,
			Signature: step.signature, LastGood: step.lastGood, FixedIn: step.fixedIn,
		})
		findings := blame(t, scope).Findings
		finding := findings[slices.IndexFunc(findings, func(f query.Finding) bool { return f.Crate == "tickmark" })]
		var ways []string
		for _, clean := range finding.Clean {
			if clean.For == "0.3.1" {
				ways = append(ways, fmt.Sprint(clean.Version, " ", clean.Rebuilt))
			}
		}
		if got := strings.Join(ways, ", "); got != step.want {
			t.Errorf("%+v: the ways out are %q", step, got)
		}
	}
}

func TestBlameNamesWhatOnlyARebuildPointedAt(t *testing.T) {
	scope := testkit.Ingest(t, ingest.Options{}, "../testdata/gpu", "../testdata/experiment")
	id, err := strconv.ParseInt(testkit.SQL(t, scope, "SELECT id FROM runs WHERE subject = 'sample-kernels'"), 10, 64)
	testkit.Must(t, err)
	writer, err := store.Create(t.Context(), scope.Database)
	testkit.Must(t, err)
	proof := answer.PackageProof{Name: "unseen", Version: "1.0.1", Result: answer.Proven, Signature: "test: it fails"}
	proof.LastGood = "1.0.0"
	rebuild := store.Rebuild{ID: 1, Run: run.ID(id), Verdict: "proven", Proofs: []answer.PackageProof{proof}}
	testkit.Must(t, errors.Join(writer.AddRebuild(t.Context(), rebuild), writer.Commit(t.Context()), writer.Close()))

	first := blame(t, scope).Findings[0]
	if first.Crate != "unseen" || first.Basis != "rebuilding" || first.Examples[0].Subject != "sample-kernels@0.1.0" {
		t.Errorf("the first finding is %+v", first)
	}
	if len(first.Clean) != 1 || first.Clean[0].Version != "1.0.0" {
		t.Errorf("its ways out are %+v", first.Clean)
	}
	scope.Experiment = "sample-beta"
	if first := blame(t, scope).Findings[0]; first.Crate == "unseen" {
		t.Error("the rebuild of one experiment's run is a finding of another")
	}
}

func TestTheRebuildOfARunThatPassedExplainsNoFailure(t *testing.T) {
	scope := testkit.Ingest(t, ingest.Options{}, "../testdata/experiment")
	const explanations = "SELECT * FROM explanations ORDER BY run_id"
	before := testkit.SQL(t, scope, explanations)
	id, err := strconv.ParseInt(testkit.SQL(t, scope, "SELECT min(id) FROM runs WHERE outcome = 'pass'"), 10, 64)
	testkit.Must(t, err)
	writer, err := store.Create(t.Context(), scope.Database)
	testkit.Must(t, err)
	proof := answer.PackageProof{Name: "unseen", Version: "1.0.1", Result: answer.Proven, Signature: "test: it fails"}
	rebuild := store.Rebuild{ID: 1, Run: run.ID(id), Verdict: "proven", Proofs: []answer.PackageProof{proof}}
	testkit.Must(t, errors.Join(writer.AddRebuild(t.Context(), rebuild), writer.Commit(t.Context()), writer.Close()))

	if after := testkit.SQL(t, scope, explanations); after != before {
		t.Errorf("the explanations are now\n%s", after)
	}
	if got := testkit.SQL(t, scope, "SELECT proof, runs FROM findings WHERE crate = 'unseen'"); got != "proven 0" {
		t.Errorf("the finding is %q", got)
	}
}

func TestCheckFlagsATriggerOnlyBesideAVersionThatItBreaks(t *testing.T) {
	const failure = "   Compiling packkit v0.8.4\nerror[E0432]: unresolved import `bytekit::reader`\n" +
		" --> /c/registry/src/i/packkit-0.8.4/src/lib.rs:3:5\n\nerror: could not compile `packkit` (lib) due to 1 previous error\n"
	var scope query.Scope
	for _, name := range []string{"alder", "birch", "cedar", "dogwood"} {
		log := fmt.Sprintf("   Compiling only-%[1]s v1.0.0\n   Compiling just-%[1]s v1.0.0\n   Compiling bytekit v1.5.0\n", name)
		path := testkit.Write(t, t.TempDir(), "build.log", log+failure)
		scope = testkit.Ingest(t, ingest.Options{Database: scope.Database, Subject: name}, path)
	}
	addRebuild(t, scope, 1, 1, "proven",
		answer.PackageProof{Name: "trigger", Version: "1.0.0", Result: answer.Proven, Victims: []string{"victim@0.1.0"}})
	for packages, want := range map[string]string{
		"bytekit@1.5.0 packkit@0.8.4": "bytekit packkit",
		"bytekit@1.5.0 packkit@0.8.5": "",
		"trigger@1.0.0 victim@0.1.0":  "trigger",
		"trigger@1.0.0 victim@0.1.1":  "",
	} {
		flagged, notes := checkPackages(t, scope, strings.Fields(packages)...)
		if flagged != want || want == "" && !strings.Contains(notes, "only other versions") {
			t.Errorf("%s: flagged %q, with the notes %q", packages, flagged, notes)
		}
	}
}

func TestCheckFlagsAPairThroughoutItsRanges(t *testing.T) {
	scope := testkit.Ingest(t, ingest.Options{}, experimentSample)
	half := func(name, other string) answer.PackageProof {
		return answer.PackageProof{Name: name, Version: "1.0.2", Result: answer.Proven, FirstBad: "1.0.1", With: []string{other + "@1.0.2"}}
	}
	addRebuild(t, scope, 1, 1, "proven", half("warp", "weft"), half("weft", "warp"))
	for weft, want := range map[string]string{"weft@1.0.1": "warp weft", "weft@1.0.0": ""} {
		if flagged, _ := checkPackages(t, scope, "warp@1.0.1", weft); flagged != want {
			t.Errorf("with %s: flagged %q", weft, flagged)
		}
	}
}

func TestAWayOutIsNoReleaseThatAnotherRebuildProvedBad(t *testing.T) {
	scope := testkit.Ingest(t, ingest.Options{}, experimentSample)
	addRebuild(t, scope, 1, 1, "proven",
		answer.PackageProof{Name: "warp", Version: "1.0.1", Result: answer.Proven, Signature: "E0308", LastGood: "1.0.0", FixedIn: "1.0.2"})
	addRebuild(t, scope, 2, 2, "proven",
		answer.PackageProof{Name: "warp", Version: "1.0.2", Result: answer.Proven, Signature: "a test", LastGood: "1.0.0"})
	result, err := query.Blame(t.Context(), query.BlameOptions{Scope: scope, Crates: []string{"warp"}})
	testkit.Must(t, err)
	if len(result.Findings) != 2 {
		t.Fatalf("two faults give %d findings", len(result.Findings))
	}
	for _, f := range result.Findings {
		if way := f.WayOut(f.Versions[0]); way != "1.0.0" {
			t.Errorf("from %s the way out is %q", f.Versions, way)
		}
	}
}
