package query_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	gonum "gonum.org/v1/gonum/graph"

	"depgraph/graph"
	"depgraph/ingest"
	"depgraph/internal/rebuild/madeup"
	"depgraph/internal/synth"
	"depgraph/internal/testkit"
	"depgraph/query"
	"depgraph/query/answer"
)

func TestTheGraphIsExactlyItsScope(t *testing.T) {
	scope := testkit.Ingest(t, ingest.Options{}, "../testdata/gpu", "../testdata/experiment")
	whole, err := query.LoadGraph(t.Context(), scope)
	testkit.Must(t, err)
	if whole.Package("cudarc", "0.19.3") == nil || whole.Package("absent", "1.0.0") != nil {
		t.Error("the whole graph should have cudarc, and no package that was never seen")
	}

	tickmark := whole.Package("tickmark", "0.3.1")
	for _, user := range gonum.NodesOf(whole.To(tickmark.ID())) {
		scope.Toolchain = max(scope.Toolchain, whole.Describe(user).Toolchain)
	}
	part, err := query.LoadGraph(t.Context(), scope)
	testkit.Must(t, err)
	if part.Package("cudarc", "0.19.3") != nil || part.Package("tickmark", "0.3.1") == nil {
		t.Errorf("the runs on %s have tickmark, and not cudarc", scope.Toolchain)
	}
	for _, g := range []*graph.Graph{whole, part} {
		for _, node := range gonum.NodesOf(g.Nodes()) {
			if g.Describe(node).ID == "" {
				t.Errorf("node %d is blank", node.ID())
			}
			for _, next := range gonum.NodesOf(g.From(node.ID())) {
				if g.Node(next.ID()) == nil {
					t.Errorf("an edge leads from %s out of the graph", g.Describe(node).ID)
				}
			}
		}
	}
}

func TestARunsExcerptHasEveryWayToACrate(t *testing.T) {
	const parents = query.DefaultMaxNodes + 10
	var world madeup.World
	leaf := world.Add("leaf", 1, 0, 0)
	for i := range parents {
		parent := world.Add(fmt.Sprint("parent", i), 1, 0, 0)
		parent.Need(leaf, 0, 0)
		world.Use(parent)
	}
	world.Use(world.Add("bystander", 1, 0, 0))
	folder := t.TempDir()
	testkit.Write(t, folder, "app.lock", world.BadLock().Bytes())
	testkit.Write(t, folder, "app.log", "   Compiling leaf v1.0.0\n   Compiling app v0.1.0 (/app)\n")
	scope := testkit.Ingest(t, ingest.Options{}, folder)

	const all = parents + 2 // with the run and the leaf
	for most, want := range map[int]int{-1: all, 10: 10} {
		options := query.GraphOptions{Scope: scope, Run: "app", Crates: []string{"leaf"}, MaxNodes: most}
		excerpt, err := query.Graph(t.Context(), options)
		testkit.Must(t, err)
		if len(excerpt.Nodes) != want || excerpt.Omitted != all-want {
			t.Errorf("at most %d: %d nodes, and %d omitted", most, len(excerpt.Nodes), excerpt.Omitted)
		}
	}
}

func TestTheOverviewTellsBlamesStory(t *testing.T) {
	scope := testkit.Ingest(t, ingest.Options{}, testkit.Archive(t, synth.Experiment{Seed: 1, Subjects: 600, Crates: 60, Packages: 20}))
	trigger, victim := synth.CrateName(synth.Trigger), synth.CrateName(synth.Victim)
	draw := func(most int, crates ...string) *graph.Excerpt {
		excerpt, err := query.Graph(t.Context(), query.GraphOptions{Scope: scope, Crates: crates, MaxNodes: most})
		testkit.Must(t, err)
		return excerpt
	}
	for _, crates := range [][]string{nil, {trigger}, {victim}} {
		excerpt := draw(0, crates...)
		nodes := map[string]graph.Node{}
		for _, node := range excerpt.Nodes {
			nodes[node.ID] = node
		}
		isTheBreak := func(e graph.Edge) bool {
			from, to := nodes[e.From], nodes[e.To]
			return e.Effect == graph.BrokenBy && from.Name == victim && from.Standing == answer.IsVictim && !from.Failed &&
				to.ID == trigger+"@"+synth.BadVersion && to.Standing == answer.IsCulprit && to.Failed
		}
		if !slices.ContainsFunc(excerpt.Edges, isTheBreak) {
			t.Errorf("graph %v does not show the trigger breaking its victim: %+v", crates, excerpt)
		}
	}

	blamed, err := query.Blame(t.Context(), query.BlameOptions{Scope: scope, Crates: []string{trigger}})
	testkit.Must(t, err)
	usage, err := query.Usage(t.Context(), query.UsageOptions{Scope: scope, Crate: trigger})
	testkit.Must(t, err)
	for i, row := range blamed.Crates[0].Ranges {
		if diff := cmp.Diff(row, usage.Crates[0].Ranges[i].Range); diff != "" {
			t.Errorf("why and blame differ:\n%s", diff)
		}
	}

	all, one := draw(-1), draw(1)
	if len(one.Nodes) != 1 || one.Nodes[0].Standing != answer.IsCulprit || one.Omitted != len(all.Nodes)-1 || all.Omitted > 0 {
		t.Errorf("of %d nodes, a picture of one has %+v", len(all.Nodes), one)
	}
}

func TestUsageIsOfASampleWhereThereAreManyProjects(t *testing.T) {
	const projects, direct = graph.MostExamined + 50, 50
	folder := t.TempDir()
	for i := range projects {
		name, needs := synth.CrateName(100+i), "stem"
		if i < direct {
			needs = "leaf"
		}
		const source = "source = \"registry+made\"\n"
		lockfile := fmt.Sprintf("[[package]]\nname = %q\nversion = \"0.%d.0\"\ndependencies = [%q]\n", name, i, needs) +
			"[[package]]\nname = \"leaf\"\nversion = \"1.0.0\"\n" + source +
			"[[package]]\nname = \"stem\"\nversion = \"1.0.0\"\n" + source + "dependencies = [\"leaf\"]\n"
		testkit.Write(t, folder, name+".lock", lockfile)
		testkit.Write(t, folder, name+".log", fmt.Sprintf("   Compiling %s v0.%d.0 (/%s)\n    Finished `dev` profile [unoptimized] target(s) in 1s\n", name, i, name))
	}
	options := query.UsageOptions{Scope: testkit.Ingest(t, ingest.Options{}, folder), Crate: "leaf"}
	first, err := query.Usage(t.Context(), options)
	testkit.Must(t, err)
	row := first.Crates[0].Ranges[0]
	if row.Projects != projects || !row.Sampled || row.Examined != graph.MostExamined || row.Direct+row.Carriers[0].Holds != row.Examined {
		t.Errorf("got %+v", row)
	}
	if expected := direct * graph.MostExamined / projects; row.Direct < expected-8 || row.Direct > expected+8 {
		t.Errorf("%d of the sample ask for it directly, where about %d should", row.Direct, expected)
	}
	cached, err := query.Usage(t.Context(), options)
	testkit.Must(t, err)
	if diff := cmp.Diff(first, cached); diff != "" {
		t.Errorf("from the cache:\n%s", diff)
	}
}
