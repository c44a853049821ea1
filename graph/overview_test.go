package graph

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"depgraph/internal/crate"
	"depgraph/internal/run"
	"depgraph/query/answer"
)

// focusOn returns version 1.0.0 of a crate, with a user for each of some lockfiles.
func focusOn(name string, lockfiles ...string) Focus {
	f := Focus{Crate: name, WholeLine: true, Range: answer.Range{Versions: []string{"1.0.0"}, Standing: answer.IsUnaccused}}
	for i, edges := range lockfiles {
		f.Users = append(f.Users, UserWay{Run: &run.Run{ID: run.ID(i + 1)}, Package: crate.ParsePackage(name + "@1.0.0"), Way: wayIn(edges, name)})
	}
	f.Projects = len(lockfiles)
	return f
}

func accuse(f *Focus, finding *answer.Finding) {
	finding.Crate, finding.Verdict = f.Crate, answer.Culprit
	f.Finding, f.Standing = finding, answer.IsCulprit
}

// sketch spells a picture's edges, as in "a>b:2/via".
func sketch(e *Excerpt) string {
	names := map[string]string{}
	for _, node := range e.Nodes {
		names[node.ID] = node.Name
		if node.Projects != nil {
			names[node.ID] = fmt.Sprint(*node.Projects)
		} else if node.Kind == RunNode {
			names[node.ID] = "run" + strings.TrimLeft(node.ID, "0")
		}
	}
	var edges []string
	for _, edge := range e.Edges {
		text := fmt.Sprintf("%s>%s:%d/%s/%s", names[edge.From], names[edge.To], edge.Projects, edge.Via, edge.Effect)
		edges = append(edges, strings.TrimSuffix(strings.TrimRight(text, "/"), ":0"))
	}
	slices.Sort(edges)
	return strings.Join(edges, " ")
}

func TestOverview(t *testing.T) {
	const throughFern = "app>fern fern>fern-core fern-core>leaf"
	leaf := focusOn("leaf", throughFern, throughFern, "app>moss moss>stem stem>leaf", "app>leaf")
	fern := focusOn("fern", throughFern, throughFern)
	unknown := leaf
	unknown.Projects += 2
	sampled := unknown
	sampled.Sampled = true

	culprit, victim, bystander := focusOn("leaf"), focusOn("stem", "app>stem stem>leaf"), focusOn("moss")
	accuse(&culprit, &answer.Finding{ID: 7, VictimVersions: map[string][]string{"stem": {"1.0.0"}}})
	bystander.FailedRuns, bystander.ExplainedBy = 5, []answer.Share{{Kind: answer.ByFinding, Finding: 7, Runs: 3}}
	halfExplained := bystander
	halfExplained.FailedRuns = 6
	hurting := focusOn("leaf", "app>moss moss>leaf", "app>leaf")
	accuse(&hurting, &answer.Finding{ID: 7})
	hurting.Users[0].Finding = 7

	var held []string
	for i := range 9 {
		held = append(held, fmt.Sprintf("app>own%d own%d>stem stem>leaf", i, i))
	}
	for name, c := range map[string]struct {
		foci     []Focus
		most     int
		nameRuns bool
		want     string
	}{
		"with room":       {[]Focus{leaf}, 9, false, "fern>leaf:2 moss>leaf:1/stem {1 0 0 0}>leaf"},
		"with little":     {[]Focus{leaf}, 3, false, "fern>leaf:2 {1 1 0 0}>leaf"},
		"with none":       {[]Focus{leaf}, 1, false, ""},
		"some untraced":   {[]Focus{unknown}, 2, false, "{1 3 2 0}>leaf"},
		"a sample":        {[]Focus{sampled}, 2, false, "{1 3 0 4}>leaf"},
		"one focus below": {[]Focus{fern, leaf}, 4, false, "fern>leaf:2 {1 1 0 0}>leaf {2 0 0 0}>fern"},
		"in its family":   {[]Focus{focusOn("fern-core", throughFern)}, 9, false, "fern>fern-core:1"},
		"a holder": {
			[]Focus{focusOn("leaf", append(held, "app>odd odd>leaf")...)}, 9, false, "stem>leaf:9 {0 1 0 0}>leaf",
		},
		"a minor edge": {
			[]Focus{
				focusOn("leaf", append(held, "app>moss moss>leaf")...), focusOn("moss"),
				focusOn("root", "app>moss moss>root", "app>moss moss>root"),
			}, 9, false, "moss>root:2 stem>leaf:9 {0 1 0 0}>leaf",
		},
		"effects":          {[]Focus{culprit, victim, bystander}, 9, false, "moss>leaf:0//fails-in stem>leaf:0//broken-by {1 0 0 0}>stem"},
		"half explained":   {[]Focus{culprit, halfExplained}, 9, false, ""},
		"named runs":       {[]Focus{hurting}, 9, true, "moss>leaf run1>leaf:0//fails-in run1>moss run2>leaf"},
		"too many to name": {[]Focus{hurting}, 2, true, "{1 1 0 0}>leaf"},
	} {
		e := Overview(c.foci, OverviewOptions{Families: fernFamily, MaxNodes: c.most, NameRuns: c.nameRuns})
		if got := sketch(e); got != c.want || len(e.Nodes) > c.most {
			t.Errorf("%s: got %d nodes and %q, want %q", name, len(e.Nodes), got, c.want)
		}
	}
}

func TestACulpritsFamilyIsNotDrawnWithIt(t *testing.T) {
	fern := focusOn("fern")
	family := func() []string {
		return Overview([]Focus{fern}, OverviewOptions{Families: fernFamily, MaxNodes: 1}).Nodes[0].Family
	}
	before := family()
	accuse(&fern, &answer.Finding{})
	if after := family(); len(before) != 2 || len(after) > 0 {
		t.Errorf("got %v, and as a culprit %v", before, after)
	}
}
