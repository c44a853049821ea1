package report_test

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"

	"depgraph/ingest"
	"depgraph/internal/render"
	"depgraph/internal/report"
	"depgraph/internal/testkit"
	"depgraph/query"
)

func TestAnIssueIsCopiedAsTriageWritesIt(t *testing.T) {
	scope := testkit.Ingest(t, ingest.Options{}, sample)
	issue, err := query.TriageIssue(t.Context(), query.IssueOptions{TriageOptions: query.TriageOptions{Scope: scope}, ID: "af49d0c1"})
	testkit.Must(t, err)
	var want bytes.Buffer
	out := render.New(&want, render.Markdown)
	out.Issue(issue)
	testkit.Must(t, out.Flush())

	onEveryScreen(t, build(t, scope), func(r *reader) {
		r.visit("#issue-af49d0c1")
		// A page may not read the clipboard, so the test sees what goes into it.
		r.value(`(write => navigator.clipboard.writeText = text => write(window.copied = text))(navigator.clipboard.writeText.bind(navigator.clipboard))`)
		r.press(".entry[open] .copy")
		r.waitFor(`document.querySelector(".entry[open] [role=status]").textContent`)
		r.expect(".entry[open] [role=status]", "Copied.")
		r.expectValue("window.copied", want.String())

		r.value(`Object.defineProperty(navigator, "clipboard", {value: undefined})`) // as on a page without TLS
		r.press(".entry[open] .copy")
		r.waitFor(`document.activeElement.matches("textarea")`)
		r.expectValue("document.activeElement.value.slice(0, document.activeElement.selectionEnd)", want.String())
	})
}

func TestNothingSendsTheReaderToTheDatabase(t *testing.T) {
	scope := nights(t, []string{"check"}, "1.0.0", "1.0.1", "1.0.0", "1.0.1", "1.0.0", "1.0.1", "1.0.0", "1.0.1")
	testkit.Ingest(t, ingest.Options{Database: scope.Database}, sample, nightlySample+"/logs", "../../testdata/gpu")
	cut, err := report.BuildWithin(t.Context(), query.TriageOptions{Scope: scope}, 30_000, 100)
	testkit.Must(t, err)
	// bisect needs only a checkout, unless it is to rebuild a stored run.
	pointer := regexp.MustCompile(`.{0,40}(depgraph (blame|show|why|query|triage|history|ingest|diff|bisect [^\n]*--run)|--(format|limit|branch|side|label|report-url|db)\b).{0,40}`)
	for _, page := range []*report.Page{build(t, scope), cut} {
		r := desktop.read(t, page)
		r.visit("#run?id=" + testkit.SQL(t, scope, "SELECT min(run_id) FROM implicated"))
		text := r.value(`Promise.all([unpack("table").text(), unpack("crates").text(), unpack("usages").text()]).then(
			blocks => blocks.join() + document.querySelector("main").textContent)`)
		if found := pointer.FindAllString(text, -1); len(found) > 0 {
			t.Errorf("the page says %q", found)
		}
	}
}

func TestIssuesAndFindingsAreRankedAndRelatedBySubjects(t *testing.T) {
	e := manyVersions(t)
	cogs := failsIn("gearwork", "1.17.0", "error[E0635]: unknown feature `cogs`")
	for i := range 4 { // which the finding has, and no issue
		built := compiling("part-"+ownName(900+i), "1.0.0") + compiling("gearwork", "1.17.0")
		e.add(ownName(900+i), "0.1.0", built+cogs, built+cogs)
	}
	for i := range 20 { // more runs than gearwork's, of fewer subjects
		broken := compiling("part-"+ownName(950+i), "1.0.0") + compiling("ratchet", "0.2.0") +
			failsIn("ratchet", "0.2.0", "error[E0432]: unresolved import `pawl`")
		e.add(ownName(950+i), "0.1.0", broken, broken)
	}
	e.add("mended", "0.1.0", failsItself("error[E0554]: no features on stable"), passes)
	scope := e.ingest()
	onEveryScreen(t, build(t, scope), func(r *reader) {
		r.expect(`.index [data-label="subjects"]`, "34", "20")
		r.click("#overview-sort-runs")
		r.expect(`.index [data-label="runs"]`, "40", "38")
		r.click(".entry summary")
		r.expectIn(".entry[open] .overlap", "The finding on gearwork 1.17.0 culprit has 30 of these subjects, and 34 in all")
		r.click(".entry[open] .overlap a")
		r.expectIn("#finding-gearwork .overlap", "Of its 34 subjects: 30 in the issue E0635")
		r.expectIn("#finding-gearwork .overlap", "4 in no issue here")
		r.click("#finding-gearwork .overlap a")
		r.expect(".entry[open] .size", "30")

		r.visit("#findings")
		r.click("#findings-sort-runs")
		r.expect(`.index [data-label="runs"]`, "40", "38")
		r.open(r.value("location.hash"))
		r.expect(".index td.key", "ratchet 0.2.0", "gearwork 1.17.0")
		r.visit("#crates")
		r.click("#crates-sort-failed")
		r.expectIn("table.crates tbody tr:first-child", "ratchet")
		r.visit("#crate?name=gearwork")
		r.click("#crate-order-failed")
		r.expect(".versions td.key", "1.17.0", "1.0.0 to 1.16.0", "1.18.0 to 1.19.0")

		for change, side := range map[string]string{"regressed": "end", "fixed": "start"} {
			r.visit("#overview")
			r.click(`.totals [href$="` + change + `"]`)
			r.expectValue(`document.getElementById("outcome").value`, change)
			r.expectRuns(scope, "SELECT "+side+"_run FROM pairs WHERE comparison = '"+change+"'")
		}
	})
}

func TestEveryLinkToALogFitsCratersLayout(t *testing.T) {
	// Crater names a log's folder after its toolchain and subject, and escapes only what no file name may have.
	toolchains := []struct{ name, folder string }{
		{"master#1f2e3d4c", "master#1f2e3d4c"},
		{"try#5a6b7c8d+rustflags=-Clink-arg=a:b/c", "try#5a6b7c8d+rustflags=-Clink-arg=a%3Ab%2Fc"},
	}
	subjects := []struct{ said, folder string }{
		{"plain-0.1.0", "reg/plain-0.1.0"},
		{"with_build-1.0.0-rc.1+meta.2", "reg/with_build-1.0.0-rc.1+meta.2"},
		{"some-org/dotted.rs/" + strings.Repeat("ab", 20), "gh/some-org.dotted.rs"},
	}
	folder := t.TempDir()
	for side, toolchain := range toolchains {
		for _, subject := range subjects {
			ending := []string{passes, failsIn("leaf", "1.0.0", "error[E0635]: unknown feature `cogs`")}[side]
			log := craterLog(subject.said, toolchain.name, side, compiling("leaf", "1.0.0")+ending)
			testkit.Write(t, folder, toolchain.folder+"/"+subject.folder+"/log.txt", log)
		}
	}
	server := httptest.NewServer(http.FileServer(http.Dir(folder)))
	defer server.Close()
	page, err := report.Build(t.Context(), query.TriageOptions{Scope: testkit.Ingest(t, ingest.Options{}, folder), ReportURL: server.URL})
	testkit.Must(t, err)
	fetch := func(address string) string {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)
		testkit.Must(t, err)
		if !strings.HasPrefix(address, server.URL+"/") {
			t.Fatalf("%s leads out of the report", address)
		}
		response, err := server.Client().Do(request)
		testkit.Must(t, err)
		defer response.Body.Close()
		log, err := io.ReadAll(response.Body)
		testkit.Must(t, err)
		return string(log)
	}

	r := desktop.read(t, page)
	var runs []struct{ Subject, Side, URL string }
	r.must(r.browser.evaluate(`loadData().then(data => data.runs.map(run => ({subject: run.subject, side: run.setting.side, url: run.url})))`, &runs))
	var addresses []string
	for _, run := range runs {
		name, _, _ := strings.Cut(run.Subject, "@")
		toolchain := toolchains[slices.Index([]string{"start", "end"}, run.Side)].name
		if log := fetch(run.URL); !strings.Contains(log, "checking "+name) || !strings.Contains(log, "against "+toolchain) {
			t.Errorf("%s is not the log of %+v: %.80s", run.URL, run, log)
		}
		addresses = append(addresses, run.URL)
	}
	others := regexp.MustCompile(`http://[^\s()]+log\.txt`).FindAllString(
		r.value(`loadIssues().then(issues => [...Object.values(issues), ...[...document.links].map(a => a.href)].join(" "))`), -1)
	for _, address := range others {
		if !slices.Contains(addresses, address) {
			t.Errorf("an issue or a finding links to %s, which is no run's log", address)
		}
	}
	if want := len(toolchains) * len(subjects); len(runs) != want || len(others) <= want {
		t.Errorf("there are %d runs and %d other links", len(runs), len(others))
	}
}
