package blame

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"depgraph/internal/crate"
	"depgraph/internal/run"
	"depgraph/query/answer"
)

func TestTwoProjectsAreTooFewHoweverWellTheyFit(t *testing.T) {
	w := newWorld(t, 600)
	w.projects(1, "", unlinked)
	for range 2 {
		subject, common := w.newProject()
		for release := range 6 {
			w.add(fmt.Sprint(subject, "+a", release), common+"glyph@1.0.0", locked)
			w.add(fmt.Sprint(subject, "+b", release), common+"glyph@1.1.0", unlinked, locked)
		}
	}
	expect(t, "reason", w.convicts()["glyph"].Reason, answer.FewProjects)
}

func TestEachGroupTestedRaisesTheBar(t *testing.T) {
	w := newWorld(t, 100)
	w.projects(3, "glyph@1.0.0", unlinked)
	w.convicts("glyph 1.0.0")

	for i := range 60 {
		w.projects(3, "", fails(run.Build, run.CompileError, fmt.Sprintf("error[E%04d]: an error of their own", i)))
	}
	w.convicts()
}

func TestBigProjectsAreComparedWithTheirLike(t *testing.T) {
	w := newWorld(t, 400)
	big := func(n int, packages string, changes ...change) {
		for range n {
			w.projects(1, numbered(fmt.Sprintf("own%d-%%d@1.0.0", w.made), 20)+packages, changes...)
		}
	}
	big(30, "")
	big(40, "", unconnected)
	big(5, "lucky@1.0.0", unconnected)
	w.convicts()
}

func TestOneProjectsPatternProvesOnlySoMuch(t *testing.T) {
	// Its own commit may have broken it on the night that it also updated, however many nights follow.
	oddsAfter := func(nights int) float64 {
		w := newWorld(t, 100)
		w.projects(30, "", unconnected)
		for night := range nights {
			w.add(fmt.Sprint("ledger@1.0.", night), "glyph@1.0.0", locked)
			w.add(fmt.Sprint("ledger@2.0.", night), "glyph@1.1.0", unconnected, locked)
		}
		c := w.corpus()
		g := c.groups()[0]
		s := c.newStudy(g.controlKey, g.runs)
		id := c.ID(crate.ParsePackage("glyph@1.1.0"))
		return s.weigh(versionRange{crate: c.crateOf[id], line: c.lineOf[id], first: 1, last: 1}).fault
	}
	if few, many := oddsAfter(15), oddsAfter(60); many > few+1 {
		t.Errorf("the log odds grow from %.1f to %.1f", few, many)
	}
}

func TestOldProjectsFailWhateverTheyUse(t *testing.T) {
	// Each crate has a major version of its own, so that they are not in lockstep.
	dated := func(crates []int, age int) string {
		var packages strings.Builder
		for _, n := range crates {
			fmt.Fprintf(&packages, "dated%d@%d.%d.0 ", n, n+1, age)
		}
		return packages.String()
	}
	w := newWorld(t, 0)
	for age := 1; age < 5; age++ {
		w.projects(60, dated(w.random.Perm(30), age))
	}
	// All the old ones have the oldest versions, but the cache hid a different few in each.
	for range 30 {
		w.projects(1, dated(w.random.Perm(30)[:20], 0), miscompiled)
		w.projects(1, dated(w.random.Perm(30)[:20], 0))
	}
	w.convicts()
}

func TestFindingsIgnoreTheOrderOfTheRuns(t *testing.T) {
	w := newWorld(t, 100)
	w.projects(6, "glyph@1.0.0 kerning@0.3.0", unlinked)
	w.projects(6, "zones@1.0.0 clock@1.0.0")
	w.projects(6, "zones@1.1.0 clock@1.0.0", brokenIn("clock@1.0.0"))
	w.projects(20, "", unconnected)
	want := summary(w.analyse().Findings)
	for seed := range uint64(5) {
		random := rand.New(rand.NewPCG(seed, 0))
		random.Shuffle(len(w.runs), func(i, j int) { w.runs[i], w.runs[j] = w.runs[j], w.runs[i] })
		expect(t, "findings", summary(w.analyse().Findings), want)
	}
}

func TestAProjectsOtherFailuresGoWithThoseExplained(t *testing.T) {
	w := newWorld(t, 300)
	for range 6 {
		subject, common := w.newProject()
		w.add(subject, common+"glyph@1.0.0", unlinked, locked)
		w.add(subject+"+later", common+"bystander@1.0.0", unlinked, locked)
	}
	w.projects(8, "glyph@1.0.0", unlinked, locked)
	w.convicts("glyph 1.0.0")
}

func TestExamplesShowTheCommonestError(t *testing.T) {
	w := newWorld(t, 200)
	w.projects(1, "round@1.1.0", unconnected)
	w.projects(4, "round@1.1.0", unconnected, saying("test: too high"))
	w.projects(8, "round@1.1.0", unconnected, saying("test: too low"))
	g, examples := w.graph(), w.findingOn("round").Examples
	expect(t, "examples", len(examples), 3)
	for _, example := range examples {
		r, _ := g.Find(run.ID(example.RunID))
		expect(t, "error", g.Failure(r).Signature, "test: too low")
	}
}
