package report_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"depgraph/internal/report"
	"depgraph/internal/testkit"
	"depgraph/query"
)

// bearings has three lines of one crate, of which the first fails. Its users' lockfiles disagree on what mill and idle
// need, as they do where features differ, so that only each project's own says what holds it.
func bearings(t *testing.T) query.Scope {
	e := newExperiment(t)
	for i, user := range []struct{ version, edges string }{
		{"1.0.0", "APP>mill APP>idle mill>BEARING"},
		{"1.0.0", "APP>mill APP>idle mill>BEARING"},
		{"1.0.0", "APP>mill APP>idle idle>BEARING"},
		{"1.0.0", "APP>BEARING"},
		{"2.0.0", "APP>winch winch>BEARING"},
		{"3.0.0", "APP>BEARING"},
	} {
		app := ownName(i)
		built := compiling("part-"+app, "1.0.0") + compiling("bearing", user.version)
		end := passes
		if user.version == "1.0.0" {
			end = failsIn("bearing", "1.0.0", "error[E0635]: unknown feature `balls`")
		}
		e.add(app, "0.1.0", built+passes, built+end)
		edges := strings.NewReplacer("APP", app, "BEARING", "bearing@"+user.version).Replace(user.edges + " APP>part-APP")
		testkit.Write(t, e.folder, app+".lock", lockfile(app, edges))
	}
	return e.ingest()
}

func TestACratesPageSaysWhatBringsItIn(t *testing.T) {
	onEveryScreen(t, build(t, bearings(t)), func(r *reader) {
		r.visit("#crate?name=bearing")
		r.expect(".ranges td.key", "1.0.0", "2.0.0", "3.0.0")
		r.expect(".ranges tr:first-child td", "1.0.0", "4", "1", "mill 1.0.0", "2", "2")
		r.expectValue(visible(".usage .picture svg")+".length", "1")
		r.click("#crate-ranges-through")
		r.expect(".ranges td.key", "3.0.0", "1.0.0", "2.0.0")

		r.clickText(".ranges td.key", "1.0.0")
		r.expectIn(".usage p", "bearing 1.0.0 is in 4 independent projects.")
		r.expectIn(".usage p", "1 asks for bearing directly. 2 get it only through mill 1.0.0.")
		r.expect(".carriers td", "mill 1.0.0", "2", "2", "idle 1.0.0", "1", "1")
		r.clickText(".lines", "The finding")
		r.expectIn("#finding-bearing > p",
			"Of 4 independent projects with a known path to it, 2 get it only through mill 1.0.0 and 1 only through idle 1.0.0.")

		// A click on a version is for its runs. What the reader then unfolds stays so.
		r.visit("#crate?name=bearing&version=2.0.0")
		r.expect(".carriers")
		r.press(".usage summary")
		r.click("#crate-sort-subject")
		r.clickText(".carriers", "winch")
		r.expect("h2", "winch")
		r.expectIn(".usage", "It asks for winch directly.")
	})
}

func TestBlameCountsAsWhyDoes(t *testing.T) {
	scope := bearings(t)
	blamed, err := query.Blame(t.Context(), query.BlameOptions{Scope: scope})
	testkit.Must(t, err)
	cached, err := query.Blame(t.Context(), query.BlameOptions{Scope: scope})
	testkit.Must(t, err)
	if diff := cmp.Diff(blamed.Findings[0].Reach, cached.Findings[0].Reach); diff != "" {
		t.Errorf("from the cache, the reach differs:\n%s", diff)
	}
	usage, err := query.Usage(t.Context(), query.UsageOptions{Scope: scope, Crate: "bearing@1"})
	testkit.Must(t, err)
	reach, row := blamed.Findings[0].Reach, usage.Crates[0].Ranges[0]
	if reach.Examined != row.Examined || len(reach.Dominators) != 2 || len(reach.Paths) != 4 {
		t.Fatalf("blame has %+v, and why %+v", reach, row)
	}
	for i, d := range reach.Dominators {
		if c := row.Carriers[i]; d.Crate != c.Crate || d.Subjects != c.Holds {
			t.Errorf("blame has %+v, and why %+v", d, c)
		}
	}
}

func TestACrateThatWasNotTracedLeadsToARunsPath(t *testing.T) {
	page, err := report.BuildTracing(t.Context(), query.TriageOptions{Scope: bearings(t)}, 0)
	testkit.Must(t, err)
	r := desktop.read(t, page)
	r.visit("#crate?name=bearing")
	r.expect(".ranges td.key", "1.0.0", "2.0.0", "3.0.0")
	r.visit("#crate?name=winch")
	r.expectIn(".caveat", "Each run below opens with its own path")
	r.click("table.runs td.key a")
	r.expect(".path", ownName(4)+"@0.1.0 → winch@1.0.0")
}
