package crate

import (
	"slices"
	"testing"
)

const wholeCommit = "8092f84bddf454a763c711a86e534254e4dd8352"

func TestEveryFormOfACommitGivesOnePackage(t *testing.T) {
	const source = "git+https://git.example/kit?branch=main#" + wholeCommit
	want := Package{Name: "kit", Version: "0.4.0#8092f84"}
	locked, damage := ParseLockfile([]byte("[[package]]\nname = \"kit\"\nversion = \"0.4.0\"\nsource = \"" + source + "\"\n"))
	if len(damage) > 0 || locked.Nodes[0].Package() != want {
		t.Errorf("from a lockfile: %+v, %v", locked.Nodes, damage)
	}
	listed, err := ParseMetadata([]byte(
		`{"packages": [{"id": "k", "name": "kit", "version": "0.4.0", "source": "` + source + `"}], "resolve": {}}`))
	if err != nil || listed.Nodes[0].Package() != want {
		t.Errorf("from cargo metadata: %+v, %v", listed, err)
	}
	if got := want.Plain().AtCommit(wholeCommit[:8]); got != want {
		t.Errorf("from a log: %v", got)
	}
	for _, other := range []string{"", "registry+https://git.example/index", "git+https://git.example/kit#main", "x#abc"} {
		if got := want.Plain().AtCommit(CommitOf(other)); got != want.Plain() {
			t.Errorf("%q gave %v", other, got)
		}
	}
}

func TestACommitKeepsItsVersionsPlace(t *testing.T) {
	sorted := []string{"0.4.0-pre.1#fffffff", "0.4.0", "0.4.0#8092f84", "0.4.1#0000000", "0.10.0"}
	if !slices.IsSortedFunc(sorted, CompareVersions) {
		t.Error("they are out of order")
	}
	if SortKey("0.4.0#8092f84") != SortKey("0.4.0") || ReleaseLine("0.0.3#8092f84") != "0.0.3" {
		t.Error("the commit changed the sort key or the release line")
	}
	p := Package{Name: "kit", Version: "0.4.0#8092f84"}
	for text, want := range map[string]bool{
		"kit@0.4.0": true, "kit@^0.4": true, "kit@0.4.0#" + wholeCommit: true, "kit@0.4.0#e370cb8": false, "kit@^0.5": false,
	} {
		selector, err := ParseSelector(text)
		if err != nil || selector.Matches(p) != want {
			t.Errorf("%s: %v, want %t", text, err, want)
		}
	}
}
