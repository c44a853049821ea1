package report_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"depgraph/ingest"
	"depgraph/internal/report"
	"depgraph/internal/store"
	"depgraph/internal/testkit"
	"depgraph/query"
	"depgraph/query/answer"
)

func TestVersionsSortAsVersions(t *testing.T) {
	inOrder := []string{"1.9.0", "1.10.0-beta.2", "1.10.0-beta.11", "1.10.0", "10.0.0"}
	e := newExperiment(t)
	var subjects []string
	for _, version := range inOrder {
		log := compiling("gearwork", version) + passes
		e.add("app", version, log, log)
		subjects = append(subjects, "app@"+version, "app@"+version)
	}
	r := read(t, e.ingest())
	r.open("#crate?name=gearwork")
	r.expect(".versions td.key", "1.x", "10.0.0")
	r.click(".versions td.key a")
	r.expect(".versions td.key", inOrder[:4]...)
	r.back()
	r.click(`[id$="-sort-subject"]`)
	r.expect("table.runs td.key a", subjects...)
	r.click(`[id$="-sort-subject"]`)
	slices.Reverse(subjects)
	r.expect("table.runs td.key a", subjects...)
}

func TestShowTheRunsListsExactlyThose(t *testing.T) {
	e := manyVersions(t)
	// A search for the crate or for its error would find these too.
	e.add("gearwork-tools", "0.1.0", passes, failsItself("error: gearwork is missing"))
	other := compiling("gearwork", "1.2.0") + compiling("sprocket", "2.0.0")
	sameError := failsIn("sprocket", "2.0.0", "error[E0635]: unknown feature `cogs`")
	e.add("bystander", "0.1.0", other+passes, other+sameError)
	scope := e.ingest()
	const ofGearwork = "SELECT run_id FROM implicated WHERE name = 'gearwork'"
	const ofIssue = "SELECT id FROM runs WHERE signature LIKE '%cogs%'"

	r := read(t, scope)
	r.open("#findings")
	r.click(".index td.key a")
	r.expectValue("location.hash", "#finding-gearwork")
	r.click("#finding-gearwork a.runs")
	r.expectRuns(scope, ofGearwork)

	r.open("")
	r.click(".entry summary")
	shown := r.texts(".entry[open] .subjects a:not(.rest)")
	r.expect(".entry[open] .rest", fmt.Sprintf("and %d more", brokenUsers+1-len(shown)))
	r.click(".entry[open] .rest")
	r.expectRuns(scope, ofIssue+" AND subject || '@0.1.0' NOT IN ('"+strings.Join(shown, "', '")+"')")
	r.back()
	r.click(".entry[open] .body > p > a.runs")
	r.expectRuns(scope, ofIssue)
	r.back()
	r.click(".entry[open] .roots a.runs")
	r.expectRuns(scope, ofGearwork)
}

func TestAFailedRunOpens(t *testing.T) {
	r := read(t, testkit.Ingest(t, ingest.Options{}, sample))
	r.search("dogwood")
	r.click("table.runs td.error")
	r.expect("h2", "dogwood@0.4.0 build-fail")
	r.expect(".excerpt .evidence", "error[E0635]: unknown feature `tick_intrinsics`")
	r.expectIn(".excerpt", "#![cfg_attr(nightly, feature(tick_intrinsics))]")
	r.expect(".packages.built li", "tickmark@0.3.1 direct culprit")
	r.expect(".packages.unbuilt li", "calendrel@1.2.0 direct")
	r.expectIn(".facts", "the finding on tickmark 0.3.1")
	r.expect(".facts .verdict", "culprit")
	r.expectValue(`document.querySelector("a.log").href`,
		"https://crater-reports.s3.amazonaws.com/sample-beta/1.97.0-nightly/reg/dogwood-0.4.0/log.txt")
	if text := r.texts(".excerpt")[0]; strings.Contains(text, "docker") {
		t.Errorf("the excerpt reaches into Crater's other commands: %s", text)
	}

	r.click(`.facts a[href^="#run?"]`)
	r.expect("h2", "dogwood@0.4.0 pass")
	r.expect(".excerpt")
}

func TestLinksLeadToTheLogs(t *testing.T) {
	e := manyVersions(t)
	var requests atomic.Int32
	var referred atomic.Bool
	logs := http.StripPrefix("/trial", http.FileServer(http.Dir(e.folder)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		requests.Add(1)
		referred.CompareAndSwap(false, strings.HasSuffix(request.URL.Path, "log.txt") && request.Referer() != "")
		logs.ServeHTTP(w, request)
	}))
	defer server.Close()
	page, err := report.Build(t.Context(), query.TriageOptions{Scope: e.ingest(), ReportURL: server.URL + "/trial"})
	testkit.Must(t, err)

	r := desktop.read(t, page)
	follow := func(selector, subject string) {
		t.Helper()
		r.press(selector)
		r.waitFor(`location.protocol === "http:" && document.readyState === "complete"`)
		r.expectIn("body", "checking "+strings.Replace(subject, "@", "-", 1)+" against 1.91.0")
		r.expectIn("body", "unknown feature `cogs`")
	}
	r.open("#runs?set=finding-gearwork")
	subject := r.texts("table.runs td.key a")[0]
	r.click("table.runs td.key a")
	if requests.Load() > 0 {
		t.Error("the page fetched something by itself")
	}
	follow("a.log", subject)

	r.open("#finding-gearwork")
	follow(`.example a[href^="http"]`, strings.Fields(r.texts(".example summary")[0])[0])
	if referred.Load() {
		t.Error("the server was told where the report is")
	}
}

func TestAPlotShowsItsFindingsClaim(t *testing.T) {
	r := read(t, testkit.Ingest(t, ingest.Options{}, sample))
	r.open("#finding-fernglyph")
	r.expectIn("#finding-fernglyph > p", "5 of 5 independent projects with it fail this way, against 0 of 28")
	r.expect("#finding-fernglyph .claim .rate", "with it 5 of 5", "other versions 0 of 4", "without it 0 of 28")
	r.expect("#finding-fernglyph .versions .rate", "1.0.0 0 of 4, way out", "1.1.0 5 of 5")
	r.expectValue(visible("#finding-fernglyph .versions .track b")+".map(dot => dot.style.left)", "0%,100%")
}

func TestAPlotKeepsTheWayOutAndCountsOnlyItsFailure(t *testing.T) {
	r := read(t, manyVersions(t).ingest())
	r.open("#finding-gearwork")
	r.expectIn(".rate.accused", fmt.Sprintf("1.%d.0 %d of %[2]d", brokenRelease, brokenUsers))
	r.expect(".rate.way-out", fmt.Sprintf("1.%d.0 0 of 3, way out", brokenRelease+1))
	r.expect(".versions .version", "1.16.0", "1.17.0", "1.18.0", "1.19.0")

	r.press(".plot input")
	rows := r.texts(".versions .rate")
	if len(rows) != releases || !strings.HasPrefix(rows[3], "1.3.0 0 of ") || !strings.HasPrefix(rows[10], "1.10.0 ") {
		t.Errorf("unfolded, the plot has %q", rows)
	}
}

func TestThePlaceAndTheAddressAreKept(t *testing.T) {
	r := read(t, testkit.Ingest(t, ingest.Options{}, sample))
	scrollTo := func(selector string) string {
		t.Helper()
		r.value(visible(selector) + `.at(-1).scrollIntoView({block: "center"})`)
		if r.value("scrollY > 500") != "true" {
			t.Fatalf("%s is too near the top to test anything", selector)
		}
		return r.value("scrollY")
	}

	r.click(`nav [href="#findings"]`)
	const lastCard = ".finding:last-of-type a.runs"
	place := scrollTo(lastCard)
	r.click(lastCard)
	r.expectValue("scrollY", "0")
	r.back()
	r.expectValue("[location.hash, scrollY]", "#findings,"+place)

	r.search("nightly")
	r.click(`[id$="-sort-subject"]`)
	const address = "#runs?q=nightly&sort=subject"
	table := r.texts("table.runs td.key")
	expectTable := func() {
		t.Helper()
		r.expectValue(`[location.hash, document.getElementById("search").value]`, address+",nightly")
		r.expect("table.runs td.key", table...)
	}
	const lastRun = "table.runs tbody tr:last-child td.key a"
	place = scrollTo(lastRun)
	r.click(lastRun)
	r.back()
	expectTable()
	r.expectValue("scrollY", place)

	// The Runs link leads back to the table as it was left, under its own address.
	r.click(`nav [data-leads-to="overview"]`)
	r.click(`nav [data-leads-to="runs"]`)
	expectTable()
	r.open(address)
	expectTable()

	// An address without the filter has all the runs.
	r.click(`nav [data-leads-to="overview"]`)
	r.click(`.totals [href="#runs"]`)
	r.expect(".status", "1–50 of 72")
	r.expectValue(`document.getElementById("search").value`, "")
	r.click(".onward a")
	r.expect(".status", "51–72 of 72")

	r.open("")
	r.click(".entry:nth-child(2) summary")
	r.open(r.value("location.hash"))
	r.expect(".entry[open] .roots code", "quillhash@2.0.0")
}

func TestFixedAndChangedPairsAreThere(t *testing.T) {
	e := newExperiment(t)
	before := failsItself("error[E0554]: no features on stable")
	e.add("mended", "0.1.0", before, passes)
	e.add("restless", "0.1.0", before, failsItself("error[E0716]: temporary value dropped while borrowed"))
	e.add("stubborn", "0.1.0", before, before)
	scope := e.ingest()
	r := read(t, scope)

	for _, list := range []struct{ id, heading, title, runs string }{
		{"fixed", "Fixed, by the error that is gone", "E0554", "subject = 'mended' AND side = 'start'"},
		{"changed", "now for another reason", "E0716", "subject = 'restless' AND side = 'end'"},
	} {
		r.open("#" + list.id)
		r.expectIn("#"+list.id+" h3", list.heading+": 1 subject")
		r.expectIn("#"+list.id+" .title", list.title)
		r.click("#" + list.id + " .entry summary")
		r.click("#" + list.id + " a.runs")
		r.expectRuns(scope, "SELECT id FROM runs WHERE "+list.runs)
	}
}

func TestProofsAndMarksAreShown(t *testing.T) {
	scope := testkit.Ingest(t, ingest.Options{}, sample)
	blamed, err := query.Blame(t.Context(), query.BlameOptions{Scope: scope})
	testkit.Must(t, err)
	results := map[string]answer.Proof{"quillhash": answer.Proven, "tickmark": answer.Refuted}
	rebuild := store.Rebuild{ID: 1, Verdict: "proven"}
	for _, f := range blamed.Findings {
		if result, rebuilt := results[f.Crate]; rebuilt {
			proof := answer.PackageProof{Name: f.Crate, Version: f.Versions[0], Result: result, Signature: f.Signature}
			rebuild.Proofs = append(rebuild.Proofs, proof)
		}
	}
	writer, err := store.Create(t.Context(), scope.Database)
	testkit.Must(t, err)
	testkit.Must(t, errors.Join(writer.AddRebuild(t.Context(), rebuild), writer.Commit(t.Context()), writer.Close()))
	mark := query.MarkOptions{Database: scope.Database, Issue: "8c4f", Status: answer.MarkFiled}
	mark.URL = new("https://tracker.example/7")
	mark.Note = new("see the notes")
	_, err = query.MarkIssue(t.Context(), mark)
	testkit.Must(t, err)

	r := read(t, scope)
	r.expect(".list.quiet .title", "test: rounding changed filed https://tracker.example/7 see the notes")
	r.expectValue(`document.querySelector("a.filed").href`, *mark.URL)
	r.expectIn(".entry:has(.proven) small", "quillhash")
	r.expect(`.totals [href^="#findings"]`, "3")
	r.click(".entry summary")
	r.expectIn(".entry[open]", "Refuted by a rebuild, and so no root: tickmark@0.3.1.")
	r.expect(".entry[open] .roots")

	r.open("#findings")
	r.expect(".index .verdict", "refuted", "culprit", "proven", "culprit")
	r.expectIn("#finding-quillhash h3", "proven by rebuilding")
	r.open("#crate?name=tickmark")
	r.expect(".answer b", "A rebuild cleared tickmark 0.3.1.")
	r.expect(".lines .verdict", "refuted")
}

func TestAProjectHasATimeline(t *testing.T) {
	scope := testkit.Ingest(t, ingest.Options{}, nightlySample+"/logs")
	r := read(t, scope)
	r.expectIn("#overview .lines", "since 2026-06-08")
	r.click(`nav [href="#history"]`)
	const failedNights = `.map(job => [...job.querySelectorAll(".failed")].map(run => run.style.gridColumn).join(" "))`
	r.expectValue(visible(".lane.job")+failedNights, "3 4,3 4 8 9 10")
	r.expectValue(visible(".lane.job .cell")+".length", "20")
	r.expectIn(".break.open", "centsplit 0.3.1 -> 0.3.2")
	r.expect(".span.open .name", "centsplit or linescan")

	r.click(".break.open a.runs")
	r.expectRuns(scope, "SELECT id FROM runs WHERE outcome = 'test-fail' AND started_at >= '2026-06-08'")
	r.back()
	r.click(".lane.job .cell.failed")
	r.expectIn("h2", "fail")
	r.expectIn("#run", "Excerpt")
}

func TestACratesPageTellsOfTheBreaksThatItIsSuspectedOf(t *testing.T) {
	r := read(t, testkit.Ingest(t, ingest.Options{}, nightlySample+"/logs"))
	r.open("#crate?name=linescan")
	r.expect(".breaks li", "example/tallybook has been red since 2026-06-08, "+
		"and linescan 1.8.0 -> 1.8.1 arrived with the first failure, as did 1 other bump.")
	r.expectIn(".answer.warning", "arrived with the first failure")

	r.open("#crate?name=datewise&version=0.5.3&outcome=failed")
	r.expectIn("table.runs", "perhaps zonetab 0.2.1")
}

func TestTheLatestExperimentWithIssuesIsUnfolded(t *testing.T) {
	scope := testkit.Ingest(t, ingest.Options{}, sample)
	e := newExperiment(t)
	e.add("calm", "0.1.0", passes, passes)
	testkit.Ingest(t, ingest.Options{Database: scope.Database}, e.folder)
	r := read(t, scope)
	r.expectIn("#overview .lead", "trial: 0 regressions")
	r.expect(".earlier .list:first-of-type .size", "7", "2", "1")
}
