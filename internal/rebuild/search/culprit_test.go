package search

import (
	"slices"
	"testing"

	"depgraph/internal/crate"
	"depgraph/internal/rebuild/lockfile"
)

func TestAProofKeepsCommitsAndItsVictimsVersions(t *testing.T) {
	fromGit := lockfile.ID{Name: "gitkit", Version: "0.4.0", Source: "git+https://example.invalid/gitkit#8092f84aa0"}
	c := newCulprit(fromGit, Failure{Stage: Compiling, Named: []crate.Package{{Name: "victim", Version: "1.2.0"}}})
	c.setPartners([]lockfile.ID{fromGit})
	var result Result
	result.addCleared([]lockfile.ID{fromGit})
	proven, refuted := c.proof(), result.Proofs[0]
	got := slices.Concat([]string{proven.Version, refuted.Version}, proven.With, proven.Victims)
	if !slices.Equal(got, []string{"0.4.0#8092f84", "0.4.0#8092f84", "gitkit@0.4.0#8092f84", "victim@1.2.0"}) {
		t.Errorf("got %q", got)
	}
}
