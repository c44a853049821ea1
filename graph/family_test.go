package graph

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"depgraph/internal/crate"
	"depgraph/internal/run"
)

// compiling returns a passing run that compiled some packages, as in "a@1.0.0 b@0.2.0".
func compiling(id int, packages string) *run.Run {
	r := &run.Run{ID: run.ID(id + 1), Outcome: run.Pass}
	for text := range strings.FieldsSeq(packages) {
		r.Packages[run.PhaseCompiled] = append(r.Packages[run.PhaseCompiled], &run.Dependency{Package: crate.ParsePackage(text)})
	}
	return r
}

func graphOf(runs ...string) *Graph {
	builder := NewBuilder(nil, 0)
	for i, packages := range runs {
		builder.Add(compiling(i, packages))
	}
	return builder.Graph()
}

func TestFamilies(t *testing.T) {
	threeLines := []string{"fern@0.1.0 moss@0.1.3", "fern@0.2.0 moss@0.2.1", "fern@0.3.2 moss@0.3.0"}
	for name, c := range map[string]struct {
		runs []string
		want string
	}{
		"named alike, at one version": {[]string{"fern@1.0.3 fern-derive@1.0.3 moss@1.0.3"}, "fern: fern-derive"},
		"named alike, on one line":    {[]string{"fern@1.0.3 fern_json@1.0.9"}, ""},
		"three lines":                 {threeLines, "fern: moss"},
		"two lines":                   {threeLines[1:], ""},
		"apart before":                {append([]string{"fern@0.0.1 moss@0.0.7"}, threeLines...), "fern: moss"},
		"apart since":                 {append([]string{"fern@0.4.0 moss@0.3.0"}, threeLines...), ""},
		"through a third": {
			append([]string{"fern@0.3.2 moss@0.3.0 moss-sys@0.3.0 moss-io@0.3.0"}, threeLines...), "moss: fern moss-io moss-sys",
		},
		"one is everywhere": {
			slices.Concat(threeLines, slices.Repeat([]string{"moss@0.1.3", "moss@0.2.1", "moss@0.3.0"}, 5)), "",
		},
		"an add-on at a common version": {
			append([]string{"fern@0.1.0 fern-tar@0.1.0"}, slices.Repeat([]string{"fern@0.1.0"}, 5)...), "",
		},
		"an add-on at a rare version": {
			append([]string{"fern@0.1.7 fern-tar@0.1.7"}, slices.Repeat([]string{"fern@0.1.7"}, 5)...), "fern: fern-tar",
		},
		"named after the most used": {
			[]string{"fern-io@1.0.1 fern-io-x@1.0.1 fern-core@1.0.1 fern-nn@1.0.1", "fern-core@1.0.1 fern-nn@1.0.1", "fern-core@1.0.1"},
			"fern-core: fern-io fern-io-x fern-nn",
		},
		"a stray copy":    {[]string{"fern@2.0.0 fern-core@2.0.0 fern-core@1.0.0"}, "fern: fern-core"},
		"often at odds":   {[]string{"fern@1.0.0 fern-core@1.0.0", "fern@1.0.0 fern-core@1.0.1"}, ""},
		"often unprinted": {[]string{"fern@1.0.0 fern-core@1.0.0", "fern@1.0.0", "fern-core@1.0.0"}, "fern: fern-core"},
	} {
		families := graphOf(c.runs...).Families()
		var got []string
		for _, name := range slices.Sorted(maps.Keys(families)) {
			if families.Name(name) == name {
				got = append(got, name+": "+strings.Join(families.Others(name), " "))
			}
		}
		if strings.Join(got, "; ") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestACrateIsOnItsFamilysLineOnlySinceItJoined(t *testing.T) {
	families := graphOf("fern@0.7.0 moss@0.2.0", "fern@1.0.0 moss@1.0.0", "fern@2.0.0 moss@2.1.0", "fern@3.0.0 moss@3.0.0").Families()
	for text, want := range map[string]Line{
		"moss@2.1.0": {"fern", "2", false}, "moss@0.2.0": {"moss", "0.2", false}, "lichen@0.4.1#8092f84": {"lichen", "0.4", true},
	} {
		if got := families.LineOf(crate.ParsePackage(text)); got != want {
			t.Errorf("%s is on %v", text, got)
		}
	}
	if on, before := families.Others("moss", "2"), families.Others("moss", "0.2"); len(on) != 1 || len(before) > 0 {
		t.Errorf("moss 2 moves with %v, and moss 0.2 with %v", on, before)
	}
	if others := families.Others("lichen"); len(others) > 0 {
		t.Errorf("lichen moves with %v", others)
	}
}

func TestFamiliesDoNotDependOnTheOrderOfRuns(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var runs []*run.Run
	for id := range 300 {
		var packages strings.Builder
		for family := range 30 { // each agrees in about as many runs as it takes, so that the sample decides
			fmt.Fprintf(&packages, " f%d@1.0.1 f%d-core@1.0.%d", family, family, 1+random.IntN(10)/9)
		}
		runs = append(runs, compiling(id, packages.String()))
	}
	find := func() Families {
		random.Shuffle(len(runs), func(i, j int) { runs[i], runs[j] = runs[j], runs[i] })
		builder := NewBuilder(nil, 0)
		for _, r := range runs {
			builder.Add(r)
		}
		return builder.Graph().Families()
	}
	first := find()
	if diff := cmp.Diff(first, find()); diff != "" || len(first) == 0 || len(first) == 60 {
		t.Errorf("%d crates are in a family:\n%s", len(first), diff)
	}
}
