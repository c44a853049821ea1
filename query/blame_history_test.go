package query_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"depgraph/ingest"
	"depgraph/internal/testkit"
	"depgraph/query"
)

func TestBlameOnOneProjectUsesItsHistory(t *testing.T) {
	r := blame(t, testkit.Ingest(t, ingest.Options{}, nightlySample+"/logs"))
	var got []string
	for _, f := range r.Findings {
		got = append(got, fmt.Sprint(f.Crate, " ", f.Verdict, " ", f.BrokenBy))
	}
	for _, rest := range r.Remainder {
		got = append(got, fmt.Sprintf("%d runs: %d in breaks, %d flaky", rest.Runs, rest.InBreaks, rest.Flaky))
	}
	want := []string{"zonetab correlated []", "datewise named [zonetab]", "5 runs: 3 in breaks, 2 flaky"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if r.Projects != 1 || slices.ContainsFunc(r.Versions, func(v query.Version) bool { return v.P != nil }) {
		t.Error("one project's nights are taken for enough projects to compare")
	}
}

func TestRealVictimsAndBorrowedVersionsAreNoCulprits(t *testing.T) {
	for corpus, trigger := range map[string]string{"public": "bincode", "nightly-ci/gh-run-view": "tzmini"} {
		scope := testkit.Ingest(t, ingest.Options{}, testkit.Corpus(t, corpus))
		r, err := query.Blame(t.Context(), query.BlameOptions{Scope: scope, Crates: []string{trigger}})
		testkit.Must(t, err)
		if len(r.Findings) == 0 || r.Findings[0].Crate != trigger || slices.Contains(r.Findings[0].Versions, "1.3.3") {
			t.Errorf("%s: the findings on %s are %+v", corpus, trigger, r.Findings)
		}
		for _, culprit := range culprits(blame(t, scope)) {
			if strings.Contains(culprit, "bincode") || strings.Contains(culprit, "clockwork") {
				t.Errorf("%s: %s is a culprit", corpus, culprit)
			}
		}
	}
}

const brokenByMesh = `   Compiling mesh v0.5.1
   Compiling kiln v1.0.0
error[E0432]: unresolved import ` + "`mesh::Grid`" + `
 --> /home/me/.cargo/registry/src/index.crates.io-1949cf8c6b5b557f/kiln-1.0.0/src/lib.rs:1:5

error: could not compile ` + "`kiln`" + ` (lib) due to 1 previous error
`

const lockfileWithKiln = `version = 4

[[package]]
name = "app"
version = "0.1.0"
dependencies = ["kiln", "mesh"]

[[package]]
name = "kiln"
version = "1.0.0"
source = "registry+https://github.com/rust-lang/crates.io-index"
dependencies = ["mesh"]

[[package]]
name = "mesh"
version = "0.5.1"
source = "registry+https://github.com/rust-lang/crates.io-index"
`

func TestThePathToATriggerGoesThroughItsVictim(t *testing.T) {
	folder := t.TempDir()
	log := testkit.Write(t, folder, "build.log", brokenByMesh)
	testkit.Write(t, folder, "Cargo.lock", lockfileWithKiln)
	scope := testkit.Ingest(t, ingest.Options{Subject: "app@0.1.0", Lockfile: filepath.Join(folder, "Cargo.lock")}, log)
	r, err := query.Blame(t.Context(), query.BlameOptions{Scope: scope, Crates: []string{"mesh"}, Subjects: true})
	testkit.Must(t, err)
	var got []string
	for _, hurt := range r.Subjects {
		got = append(got, strings.Join(hurt.Path, " > "))
	}
	if diff := cmp.Diff([]string{"app@0.1.0 > kiln@1.0.0 > mesh@0.5.1"}, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
