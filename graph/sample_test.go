package graph

import (
	"fmt"
	"slices"
	"testing"

	"depgraph/internal/crate"
	"depgraph/internal/run"
)

// logged is compiling with a log, so that the run counts.
func logged(id int, packages string) *run.Run {
	r := compiling(id, packages)
	r.Log.Size = 1
	return r
}

func TestAProjectsUserIsItsRunThatTellsMost(t *testing.T) {
	builder := NewBuilder(nil, 0)
	leaf := crate.ParsePackage("leaf@1.0.0")
	builder.AddEdge(builder.ID(crate.ParsePackage("stem@1.0.0")), builder.ID(leaf), crate.FromIndex)
	runs := []*run.Run{
		logged(0, "leaf@1.0.0"), logged(1, "leaf@1.0.0 stem@1.0.0"), // an edge leads to it in the second
		logged(2, "leaf@1.0.0"), logged(3, "leaf@1.0.0"), // the second fails
		logged(4, "leaf@1.0.0 stem@1.0.0"), logged(5, ""), // the second has a lockfile
		compiling(6, "leaf@1.0.0"), // has no log
	}
	runs[3].Outcome = run.BuildFail
	runs[5].Lockfile = 1
	runs[5].Packages[run.PhaseLocked] = run.Dependencies([]crate.Package{leaf})
	for _, r := range runs {
		builder.Add(r)
	}
	g := builder.Graph()
	users := g.SampleUsers([][]run.ID{{1, 2}, {3, 4}, {5, 6}, {7}})[g.ID(leaf)]
	if want := []User{{0, 6, true}, {1, 2, true}, {2, 4, false}}; !slices.Equal(users, want) {
		t.Errorf("got %v", users)
	}
}

func TestASampleOfSeveralVersionsIsFair(t *testing.T) {
	// One version is nine times as common as the other, and each alone would fill most of a sample.
	const projects = 10 * MostExamined
	builder := NewBuilder(nil, 0)
	stem := builder.ID(crate.ParsePackage("stem@1.0.0"))
	common, rare := builder.ID(crate.ParsePackage("leaf@1.0.0")), builder.ID(crate.ParsePackage("leaf@1.0.1"))
	builder.AddEdge(stem, common, crate.FromIndex)
	builder.AddEdge(stem, rare, crate.FromIndex)
	var runs [][]run.ID
	for i := range projects {
		builder.Add(logged(i, fmt.Sprintf("stem@1.0.0 leaf@1.0.%d", i%10/9)))
		runs = append(runs, []run.ID{run.ID(i + 1)})
	}
	samples := builder.Graph().SampleUsers(runs)

	if users, partial := MergeUsers(samples[rare]); len(users) != MostExamined || partial {
		t.Errorf("all %d users of the rare version should be examined: %d, %v", MostExamined, len(users), partial)
	}
	users, partial := MergeUsers(samples[common], samples[rare])
	onCommon := slices.DeleteFunc(slices.Clone(users), func(u User) bool { return u.Run%10 == 0 })
	if len(users) != MostExamined || len(onCommon) != MostExamined*9/10 || !partial {
		t.Errorf("%d of %d are on the common version; partial: %v", len(onCommon), len(users), partial)
	}
	if len(samples[stem]) != mostUntraced {
		t.Errorf("%d users are kept of a package that no edge leads to", len(samples[stem]))
	}
}
