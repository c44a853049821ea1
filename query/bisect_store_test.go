package query

import (
	"slices"
	"testing"

	"depgraph/internal/crate"
	"depgraph/internal/rebuild/lockfile"
	"depgraph/internal/rebuild/search"
	"depgraph/query/answer"
)

var fromGit = lockfile.ID{Name: "gitkit", Version: "0.4.0", Source: "git+https://example.invalid/gitkit#8092f84aa0"}

func TestAStoredProofKeepsCommitsAndItsVictimsVersions(t *testing.T) {
	failure := search.Failure{Stage: search.Compiling, Named: []crate.Package{{Name: "victim", Version: "1.2.0"}}}
	stored := proofsToStore(search.Result{
		Culprits: []search.Culprit{{Package: fromGit, Failure: failure, With: []lockfile.ID{fromGit}}},
		Cleared:  []lockfile.ID{fromGit},
	})
	proven, refuted := stored[0], stored[1]
	got := slices.Concat([]string{proven.Version, refuted.Version}, proven.With, proven.Victims)
	if !slices.Equal(got, []string{"0.4.0#8092f84", "0.4.0#8092f84", "gitkit@0.4.0#8092f84", "victim@1.2.0"}) {
		t.Errorf("got %q", got)
	}
}

func TestAFindingOnACommitIsAHintOnlyWhereThatCommitIsLocked(t *testing.T) {
	bad := lockfile.New(lockfile.Format3, []*lockfile.Package{{ID: fromGit}})
	for version, want := range map[string]int{"0.4.0#8092f84": 1, "0.4.0": 1, "0.4.0#1111111": 0} {
		finding := Finding{Crate: fromGit.Name, Versions: []string{version}, Verdict: answer.Culprit}
		if hints := (suspicions{bad: bad, findings: []Finding{finding}}).hints(search.Failure{}); len(hints) != want {
			t.Errorf("%s: %v", version, hints)
		}
	}
}
