package blame

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"depgraph/internal/run"
	"depgraph/query/answer"
)

func (w *world) tableOf(name string) answer.Crate {
	w.t.Helper()
	crates := w.analyse().Crates
	at := slices.IndexFunc(crates, func(c answer.Crate) bool { return c.Name == name })
	if at < 0 {
		w.t.Fatalf("the table has no %s", name)
	}
	return crates[at]
}

// rowsOf gives each row as "versions standing failed/projects".
func rowsOf(c answer.Crate) string {
	var rows []string
	for _, row := range c.Ranges {
		rows = append(rows, fmt.Sprintf("%s %s %d/%d", strings.Join(row.Versions, "+"), row.Standing, row.FailedProjects, row.Projects))
	}
	return strings.Join(rows, "; ")
}

// ownFault fails each run in a way of its own.
func ownFault(r *run.Run) {
	fails(run.Build, run.CompileError, fmt.Sprint("error in ", r.Subject.Name))(r)
}

func TestALineIsSplitAtItsCulprit(t *testing.T) {
	w := newWorld(t, 30)
	for _, version := range []string{"0.9.0", "1.0.0", "1.0.1", "1.0.3"} {
		w.projects(3, "mesh@"+version)
	}
	w.projects(4, "mesh@1.0.2", brokenIn("mesh@1.0.2"))
	c := w.tableOf("mesh")
	expect(t, "rows", rowsOf(c), "0.9.0 unaccused 0/3; 1.0.0+1.0.1 unaccused 0/6; 1.0.2 culprit 4/4; 1.0.3 unaccused 0/3")
	expect(t, "the whole crate", fmt.Sprint(c.FailedProjects, "/", c.Projects), "4/16")
	if bad := c.Ranges[2]; bad.Ratio.Low <= 1 || *bad.Q >= 0.05 || bad.OddsRatio.Low <= 1 {
		t.Errorf("the culprit does not stand out: ratio %v, odds ratio %v, q %v", bad.Ratio, bad.OddsRatio, *bad.Q)
	}
}

func TestABystanderIsExplainedByTheCulpritBeneathIt(t *testing.T) {
	w := newWorld(t, 80)
	w.projects(12, "engine@2.0.0 glue@0.1.0")
	// The build dies before it reaches the engine, which the runs only download.
	w.projects(12, "glue@0.1.1", downloads("engine@2.1.0"), brokenIn("glue@0.1.1"))
	c := w.tableOf("engine")
	expect(t, "rows", rowsOf(c), "2.0.0 unaccused 0/12; 2.1.0 bystander 12/12")
	why := c.Ranges[1].ExplainedBy
	expect(t, "explained by", fmt.Sprint(len(why), why[0].Kind, " ", *why[0].Crate, " ", why[0].Runs), "1finding glue 12")
	expect(t, "built", []bool{c.Ranges[0].Built, c.Ranges[1].Built}, []bool{true, false})
}

func TestAProjectWithManyRunsCountsOnce(t *testing.T) {
	w := newWorld(t, 40)
	w.projects(10, "", ownFault)
	w.projects(3, "mesh@1.0.0")
	_, common := w.newProject()
	for release := range 40 {
		w.add(fmt.Sprintf("busy@0.%d.0", release), common+"mesh@1.0.0", ownFault)
	}
	c := w.tableOf("mesh")
	expect(t, "rows", rowsOf(c), "1.0.0 unaccused 1/4")
	expect(t, "runs", fmt.Sprint(c.FailedRuns, "/", c.Runs), "40/43")
	if *c.P < 0.1 {
		t.Errorf("one project's releases give a p of %g", *c.P)
	}
}

func TestAProjectThatFailsInPartCountsInPart(t *testing.T) {
	w := newWorld(t, 20)
	for range 6 {
		subject, common := w.newProject()
		w.add(subject, common+"mesh@1.0.0 seldom@1.0.0")
		w.add(subject+"-rc", common+"mesh@1.0.0", ownFault)
	}
	expect(t, "half of each of six", rowsOf(w.tableOf("mesh")), "1.0.0 unaccused 3/6")
	expect(t, "only in the halves that pass", rowsOf(w.tableOf("seldom")), "1.0.0 unaccused 0/6")
}

func TestLargeProjectsAreComparedWithTheirLike(t *testing.T) {
	w := newWorld(t, 120)
	for i := range 60 {
		large := numbered(fmt.Sprint("own", i, "x%d@1.0.0"), 30)
		if i%2 == 0 {
			large += "framework@1.0.0"
		}
		if i%10 < 8 {
			w.projects(1, large, ownFault)
		} else {
			w.projects(1, large)
		}
	}
	c := w.tableOf("framework")
	expect(t, "failed", c.FailedProjects, 24)
	near(t, "expected, where the rate of all projects would give 8", c.Expected, 24, 5)
}

func TestFewProjectsGetNoStatistics(t *testing.T) {
	w := newWorld(t, 2)
	w.projects(4, "mesh@1.0.0", ownFault)
	if c := w.tableOf("mesh"); c.P != nil || c.Ratio != nil || c.FailedProjects != 4 {
		t.Errorf("six projects give %+v", c.Tally)
	}
	w.projects(20, "")
	w.projects(2, "rare@1.0.0", ownFault)
	if w.tableOf("rare").P != nil || w.tableOf("mesh").P == nil {
		t.Error("a test takes three projects with the crate, and no more")
	}
}

func TestGitCommitsAreOneRowBesideTheirLine(t *testing.T) {
	w := newWorld(t, 0)
	for _, version := range []string{"0.10.0", "0.9.0#bbbbbbb", "0.9.1", "0.9.0#aaaaaaa"} {
		w.projects(1, "mesh@"+version)
	}
	expect(t, "rows", rowsOf(w.tableOf("mesh")), "0.9.1 unaccused 0/1; 0.9.0#aaaaaaa+0.9.0#bbbbbbb unaccused 0/2; 0.10.0 unaccused 0/1")
}

func TestAVictimIsNoCulpritInTheTable(t *testing.T) {
	w := newWorld(t, 20)
	w.projects(3, "mesh@1.0.0 leaf@2.0.0")
	w.projects(4, "mesh@1.0.0 leaf@2.0.1", brokenIn("mesh@1.0.0"), pointingAt("leaf@2.0.1"))
	expect(t, "the victim", rowsOf(w.tableOf("mesh")), "1.0.0 victim 4/7")
	expect(t, "its trigger", rowsOf(w.tableOf("leaf")), "2.0.0 unaccused 0/3; 2.0.1 culprit 4/4")
}
