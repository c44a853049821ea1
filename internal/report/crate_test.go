package report_test

import (
	"strings"
	"testing"

	"depgraph/ingest"
	"depgraph/internal/synth"
	"depgraph/internal/testkit"
)

func TestACratesPageSaysWhetherEachVersionIsSafe(t *testing.T) {
	e := manyVersions(t)
	for i := range 3 { // all the users of one crate fail in gearwork
		built := compiling("part-"+ownName(900+i), "1.0.0") + compiling("pinion", "2.0.0") + compiling("gearwork", "1.17.0")
		e.add(ownName(900+i), "0.1.0", built+passes, built+failsIn("gearwork", "1.17.0", "error[E0635]: unknown feature `cogs`"))
	}
	scope := e.ingest()
	onEveryScreen(t, build(t, scope), func(r *reader) {
		r.visit("#crate?name=gearwork")
		r.expectIn(".answer.bad", "gearwork 1.17.0 caused the failures of 33 projects, on 1.91.0. Use gearwork 1.18.0 instead.")
		r.expect(".versions td.key", "1.0.0 to 1.16.0", "1.17.0", "1.18.0 to 1.19.0")
		r.expect(".versions .says b", "Not accused", "Accused", "Not accused")
		r.expect(".versions .way-out", "way out: 1.18.0")
		// One user of 1.3.0 fails by itself, and its line must not look accused for that.
		r.expectValue(`new Set(`+visible(".versions .track b")+`.map(dot => getComputedStyle(dot).backgroundColor)).size`, "2")
		r.expect(".versions tr.bad td.key", "1.17.0")

		r.expectIn(".caveat", "What brings it in is not known")

		r.click(".versions td.key a")
		r.expectIn(".answer", "Not accused. Of 102 runs, 1 failed: 1 in the subject's own code.")
		r.clickText(".versions", "1.3.0")
		r.expectIn("h2", "gearwork 1.3.0")
		// The runs are near, for the eye and for the Tab key.
		r.expectValue(`document.querySelector("table.runs").getBoundingClientRect().top + scrollY < 1000`, "true")
		r.expectValue(visible("#runs a")+`.findIndex(a => a.closest("table.runs tbody")) < 25`, "true")
		r.click("#runs-built-failed")
		r.expectRuns(scope, runsWith("gearwork")+" AND version = '1.3.0' AND run_id IN (SELECT id FROM runs WHERE outcome <> 'pass')")

		r.visit("#crate?name=pinion&version=2.0.0")
		r.expectIn(".answer", "Not accused: its users fail because of gearwork.")
		r.visit("#crate?name=gearwork&version=1.99.0")
		r.expectIn(".answer", "Not seen.")
	})
}

func TestAVictimsPageNamesWhatBreaksIt(t *testing.T) {
	larger := planted
	larger.Subjects = 600
	r := read(t, testkit.Ingest(t, ingest.Options{}, testkit.Archive(t, larger)))
	r.visit("#crate?name=" + synth.CrateName(synth.Victim))
	r.expectIn(".versions .says b", "Fails because of "+synth.CrateName(synth.Trigger))
	r.expect(".versions tr.bad")
}

func TestAPlotHasOnlyVersionsThatRunsHad(t *testing.T) {
	e := manyVersions(t)
	// This version passes only on the toolchain where nothing breaks, and an edge alone names another.
	e.add("early-bird", "0.1.0", compiling("gearwork", "1.17.1")+passes, passes)
	testkit.Write(t, e.folder, "Cargo.lock", lockfile("nobody", "nobody>gearwork@1.17.2"))
	r := read(t, e.ingest())
	r.visit("#finding-gearwork")
	r.press(".plot input")
	if rows := strings.Join(r.texts(".versions .rate"), "\n"); !strings.Contains(rows, "1.17.1 none*; 2 of 2 runs passed") || strings.Contains(rows, "1.17.2") {
		t.Errorf("the plot has\n%s", rows)
	}
}

func TestFewRunsAreAGrid(t *testing.T) {
	onEveryScreen(t, build(t, testkit.Ingest(t, ingest.Options{}, "../../testdata/gpu")), func(r *reader) {
		r.expect(".totals dt", "Runs", "Failed", "Issues", "Culprits")
		r.expect(".tag.new")
		r.expectValue(`document.querySelectorAll(".grid tbody tr").length`, "5")
		r.expectIn(".grid tr:has(.cause)", "sample-cuda@0.1.0")
		r.expect(".grid .cause", "0.19.3 compiled")
		// A log only names that version, so it has not the colour of a culprit.
		r.expectValue(`getComputedStyle(document.querySelector(".grid .cause a")).color === `+
			`getComputedStyle(document.querySelector(".verdict.named")).color`, "true")
		r.expectValue(visible(".entry")+".length", r.texts(`.totals [href="#issues"]`)[0])
		r.expectValue(`[...document.querySelectorAll(".grid th a")].slice(2, 4).map(a => a.textContent)`, "cudarc,cubecl")
		r.click("#overview-grid-cudarc")
		r.expect(`.grid [data-label="cudarc"] a`, "0.18.2", "0.19.3", "0.19.4")
		r.click("#overview-grid-cudarc")
		r.expect(`.grid [data-label="cudarc"] a`, "0.19.4", "0.19.3", "0.18.2")
		r.click(".grid .cause a")
		r.expectIn(".answer", "Needs something that the machine lacks.")
	})
}

func TestARunsPageSaysWhyAPackageIsInTheBuild(t *testing.T) {
	e := newExperiment(t)
	const edges = "APP>mill APP>idle mill>axle axle>bearing axle>shim idle>shim APP>shim"
	for i := range 3 {
		app := ownName(i)
		built := compiling("part-"+app, "1.0.0") + compiling("bearing", "1.0.0")
		e.add(app, "0.1.0", built+passes, built+failsIn("bearing", "1.0.0", "error[E0635]: unknown feature `balls`"))
		testkit.Write(t, e.folder, app+".lock", lockfile(app, strings.ReplaceAll(edges+" APP>part-APP", "APP", app)))
	}
	e.add("bare", "0.1.0", compiling("shim", "2.0.0")+passes, passes)
	scope := e.ingest()
	runOf := func(subject string) string {
		return "#run?id=" + testkit.SQL(t, scope, "SELECT id FROM runs WHERE subject = '"+subject+"' ORDER BY outcome, side DESC LIMIT 1")
	}
	onEveryScreen(t, build(t, scope), func(r *reader) {
		app := ownName(1)
		r.visit(runOf(app))
		r.expect(".path", app+"@0.1.0 → mill@1.0.0 → axle@1.0.0 → bearing@1.0.0")
		r.expect(".packages.unbuilt li", "axle@1.0.0 why", "idle@1.0.0 direct", "mill@1.0.0 direct", "shim@1.0.0 direct")
		r.click(".packages.unbuilt [aria-expanded]")
		r.expect(".packages .path", app+"@0.1.0 → mill@1.0.0 → axle@1.0.0")
		r.expectValue("document.activeElement.ariaExpanded", "true")

		r.visit(runOf("bare"))
		r.expectIn("#run", "does not say what brings these in")

		// However narrow the screen, the picture starts at the accused crate.
		r.visit("#finding-bearing")
		r.expectValue(`(picture => {
			const box = picture.getBoundingClientRect();
			const accused = [...picture.querySelectorAll("text")].find(t => t.textContent === "bearing 1.0.0").getBoundingClientRect();
			return accused.left >= box.left && accused.right <= box.right;
		})(document.querySelector("#finding-bearing .picture"))`, "true")
	})
}
