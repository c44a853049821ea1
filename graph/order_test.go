package graph

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"depgraph/internal/crate"
	"depgraph/internal/run"
)

func TestRunsHaveOneOrderHoweverTheyCame(t *testing.T) {
	packages := []crate.Package{{}, {Name: "a"}, {Name: "b"}, {Name: "c"}}
	type added struct {
		id      run.ID
		subject string
		outcome run.Outcome
		ids     [run.PhaseCount][]run.PackageID
	}
	runs := []added{
		{4, "large", run.Pass, [run.PhaseCount][]run.PackageID{run.PhaseDownloaded: {2}}},
		{5, "large", run.BuildFail, [run.PhaseCount][]run.PackageID{run.PhaseCompiled: {3, 2, 1}}},
		{1, "middle", run.TestFail, [run.PhaseCount][]run.PackageID{run.PhaseCached: {1, 2}}},
		{2, "small", run.Pass, [run.PhaseCount][]run.PackageID{run.PhaseDownloaded: {1, 3}, run.PhaseCompiled: {1}}},
	}
	want := []string{
		"4 large pass 0 false [2]",
		"5 large build-fail 3 false []",
		"1 middle test-fail 2 true []",
		"2 small pass 1 false [1 3]",
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 20 {
		builder := NewBuilder(packages, 0)
		for _, i := range random.Perm(len(runs)) {
			builder.AddRun(&run.Run{ID: runs[i].id, Subject: crate.Package{Name: runs[i].subject}, Outcome: runs[i].outcome})
			builder.AddPackages(&runs[i].ids)
		}
		g := builder.Graph()
		var got []string
		for r := range g.Runs() {
			got = append(got, fmt.Sprintf("%d %s %s %d %t %v",
				g.RunID(r), g.Subject(r).Name, g.Outcome(r), len(g.Uses(r)), g.ListsCached(r), g.Downloads(r)))
		}
		if !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	}
}
