package graph

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"depgraph/internal/crate"
)

// locked returns the closure of app in a lockfile with edges such as "app>a a>b@2.0.0". A version is 1.0.0 unless it
// is given, and the crates whose names start with "app" are the workspace's.
func locked(edges string) *Closure {
	lockfile := &crate.Resolution{Source: crate.FromLockfile}
	places := map[string]int{}
	place := func(text string) int {
		if _, known := places[text]; !known {
			places[text] = len(lockfile.Nodes)
			name, version, _ := strings.Cut(text+"@1.0.0", "@")
			version, _, _ = strings.Cut(version, "@")
			lockfile.Nodes = append(lockfile.Nodes, crate.Resolved{Name: name, Version: version, Member: strings.HasPrefix(name, "app")})
		}
		return places[text]
	}
	for edge := range strings.FieldsSeq(edges) {
		from, to, _ := strings.Cut(edge, ">")
		parent, child := place(from), place(to)
		lockfile.Nodes[parent].Deps = append(lockfile.Nodes[parent].Deps, child)
	}
	return FromLockfile(lockfile, crate.Package{Name: "app", Version: "1.0.0"})
}

var fernFamily = Families{
	"fern":      {Family: "fern", Lines: []string{"1"}},
	"fern-core": {Family: "fern", Lines: []string{"1"}},
	"fern-hal":  {Family: "fern", Lines: []string{"1"}},
}

func wayIn(edges, target string) Way {
	c := locked(edges)
	for node, p := range c.Packages {
		if p.Name == target {
			return c.WayTo(int32(node), fernFamily)
		}
	}
	return Way{}
}

func TestWayTo(t *testing.T) {
	for edges, want := range map[string]string{
		"app>leaf":                                          "true [] []",
		"app>leaf app>a a>leaf":                             "true [[a leaf]] []",
		"app>a a>b b>leaf app>idle":                         "false [[a b leaf]] [b a]",
		"app>a app>c a>b c>b b>leaf":                        "false [[a b leaf] [c b leaf]] [b]",
		"app>a app>b a>b b>leaf":                            "false [[b leaf] [a b leaf]] [b]",
		"app>a a>z a>y z>leaf y>leaf":                       "false [[a y leaf]] [a]",
		"app>app-lib app-lib>a a>leaf":                      "false [[a leaf]] [a]",
		"app>app-lib app-lib>leaf":                          "true [] []",
		"app>fern fern>fern-core fern-core>leaf":            "false [[fern fern-core leaf]] [fern]",
		"app>fern-hal fern-hal>fern fern>leaf":              "false [[fern-hal fern leaf]] [fern-hal]",
		"app>fern app>fern-hal fern>leaf fern-hal>leaf":     "false [[fern leaf] [fern-hal leaf]] [fern]",
		"app>fern app>fern@2.0.0 fern>leaf fern@2.0.0>leaf": "false [[fern leaf] [fern@2.0.0 leaf]] []",
	} {
		way := wayIn(edges, "leaf")
		if got := strings.ReplaceAll(fmt.Sprint(way.Direct, way.Routes, way.Holders), "@1.0.0", ""); got != want {
			t.Errorf("%s: got %s, want %s", edges, got, want)
		}
	}
}

func TestAPackageWithoutEdgesHasNoKnownWay(t *testing.T) {
	if way := FromEdges(compiling(0, "leaf@1.0.0"), nil).WayTo(1, nil); way.Known() {
		t.Errorf("got %+v", way)
	}
}

func TestCarriersCountAFamilyAsOne(t *testing.T) {
	var ways []Way
	for _, edges := range []string{
		"app>fern app>fern-hal fern>fern-core fern-hal>fern-core fern-core>leaf",
		"app>fern-hal fern-hal>leaf",
		"app>moss moss>fern@1.2.0 fern@1.2.0>leaf",
		"app>moss app>leaf moss>leaf",
	} {
		ways = append(ways, wayIn(edges, "leaf"))
	}
	const want = "[{fern [1.0.0 1.2.0] [fern-hal] 2 3 <nil>} {moss [1.0.0] [] 2 1 <nil>}]"
	if got := fmt.Sprint(Carriers(ways, fernFamily)); got != want {
		t.Errorf("got %s", got)
	}
}

func TestShortestTree(t *testing.T) {
	tree := maps.Collect(locked("app>app-lib app>z app-lib>a z>b a>b b>c a>c c>a").ShortestTree())
	if got := strings.ReplaceAll(fmt.Sprint(tree), "@1.0.0", ""); got != "map[a: b:a c:a z:]" {
		t.Errorf("got %s", got)
	}
	stem, leaf := crate.ParsePackage("stem@1.0.0"), crate.ParsePackage("leaf@1.0.0")
	needs := map[crate.Package]map[crate.Package]crate.EdgeSource{stem: {leaf: crate.FromIndex}}
	if tree := maps.Collect(FromEdges(compiling(0, "stem@1.0.0 leaf@1.0.0"), needs).ShortestTree()); len(tree) != 1 || tree[leaf] != stem {
		t.Errorf("nothing is known to ask for stem, but got %v", tree)
	}
}
