package query_test

import (
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"depgraph/query"
)

func explainAlone(t *testing.T, log string) *query.ShowResult {
	t.Helper()
	return explainLog(t, log, query.Scope{Database: filepath.Join(t.TempDir(), "none.db")})
}

func TestShowGivesBothSidesOfAConflict(t *testing.T) {
	const asked = `error: failed to select a version for 'loom-sys'.
    ... required by package 'weaver v0.8.2'
    ... which satisfies dependency 'weaver = "^0.8"' of package 'app v0.1.0 (/home/me/app)'
versions that meet the requirements '^0.4' are: 0.4.1

`
	const chain = `    ... which satisfies dependency 'loom-sys = "^0.5"' of package 'spinner v2.0.0'` + "\n"
	for _, conflict := range []string{
		"package 'loom-sys' links to the native library 'loom', but it conflicts with a previous package:\n" +
			"package 'loom-sys v0.5.0'\n",
		"all possible versions conflict with previously selected packages.\n\n" +
			"  previously selected package 'loom-sys v0.5.0'\n",
	} {
		shown := explainAlone(t, asked+conflict+chain)
		want := [][]string{{"weaver@0.8.2", "app@0.1.0"}, {"loom-sys@0.5.0", "spinner@2.0.0"}}
		if diff := cmp.Diff(want, [][]string{shown.RequiredBy, shown.ConflictsWith}); diff != "" {
			t.Errorf("%s\n%s", conflict, diff)
		}
	}
}

func TestShowTellsAdviceFromRemarks(t *testing.T) {
	shown := explainAlone(t, `error[E0277]: the trait bound is not satisfied
 --> src/lib.rs:1:1
  = help: the following other types implement the trait:
  = help: consider borrowing here
`)
	if diff := cmp.Diff([]string{"help: consider borrowing here"}, shown.Advice); diff != "" {
		t.Error(diff)
	}
}
