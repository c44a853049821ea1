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

func TestAPackageThatCameWithTheCulpritIsNotClearedAsItsVictim(t *testing.T) {
	id := func(name, version string) lockfile.ID {
		return lockfile.ID{Name: name, Version: version, Source: crate.CratesIO}
	}
	parent, child := id("parent", "1.1.0"), id("child", "0.2.0")
	bad := lockfile.New(lockfile.Format3, []*lockfile.Package{{ID: parent, Dependencies: []lockfile.ID{child}}, {ID: child}})
	for kept, isVictim := range map[lockfile.ID]bool{child: true, id("child", "0.1.0"): false} {
		c := newCulprit(parent, Failure{Stage: Compiling, Named: []crate.Package{child.Package()}})
		c.noteBroughtIn(bad, lockfile.New(lockfile.Format3, []*lockfile.Package{{ID: kept}}))
		if proof := c.proof(); len(proof.Victims) > 0 != isVictim || len(proof.With) > 0 == isVictim {
			t.Errorf("with %s in the repair: %+v", kept, proof)
		}
	}
}

func TestAProofDoesNotReachOverReleasesThatWereNotTested(t *testing.T) {
	for skipped, want := range map[string]string{"1.0.0": "1.0.4", "1.0.2": "", "1.0.5": "1.0.4"} {
		c := newCulprit(lockfile.ID{Name: "leaf", Version: "1.0.1"}, Failure{})
		c.FixedIn, c.Skipped = new("1.0.4"), []string{skipped}
		if got := c.proof().FixedIn; got != want {
			t.Errorf("without %s: got %q", skipped, got)
		}
	}
}
