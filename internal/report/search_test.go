package report_test

import (
	"net/url"
	"slices"
	"strings"
	"testing"

	"depgraph/ingest"
	"depgraph/internal/synth"
	"depgraph/internal/testkit"
)

func runsWith(name string) string {
	return "SELECT DISTINCT run_id FROM run_packages WHERE name = '" + name + "'"
}

func TestSearchFindsAnyCrate(t *testing.T) {
	scope := testkit.Ingest(t, ingest.Options{}, testkit.Archive(t, planted))
	r := read(t, scope)

	unnamed := synth.CrateName(synth.Unlinkable)
	r.search(unnamed)
	r.expectIn(".answer.bad", unnamed+" "+synth.BadVersion+" caused")
	r.expectRuns(scope, runsWith(unnamed))

	harmless := synth.CrateName(4)
	r.open("")
	r.search(strings.ToUpper(strings.ReplaceAll(harmless, "-", "_"))) // as Cargo would take it
	r.expectIn(".answer.good", "No version of "+harmless+" is shown to cause a failure.")
	r.expectRuns(scope, runsWith(harmless))

	r.open("")
	r.search("invented")
	r.expect(".status", "No run matches.")
	r.expect(".answer")

	r.open("#crates")
	r.search(strings.TrimPrefix(unnamed, "made"))
	r.click("table.crates td.key a")
	r.expect("h2", unnamed)
}

func TestSearchTakesWhatPeopleType(t *testing.T) {
	scope := manyVersions(t).ingest()
	testkit.Ingest(t, ingest.Options{Database: scope.Database}, nightlySample+"/logs")
	gearwork := runsWith("gearwork")
	onEveryScreen(t, build(t, scope), func(r *reader) {
		issue := strings.TrimPrefix(r.value(`[...document.querySelectorAll(".entry")].find(e => /cogs/.test(e.textContent)).id`), "issue-")
		for _, c := range []struct{ typed, answer, runs string }{
			{"gearwork 1.2.0", "Not accused.", gearwork + " AND version = '1.2.0'"},
			{"gearwork v1.1.0", "Not accused.", gearwork + " AND version = '1.1.0'"},
			{`gearwork = "1.2.0"`, "Not accused.", gearwork + " AND version = '1.2.0'"},
			{"gearwork-1.2.0", "Not accused.", gearwork + " AND version = '1.2.0'"},
			{"gearwork@1.1", "Not accused.", gearwork + " AND version = '1.1.0'"},
			{"gearwork 1.17.x build-fail", "Accused.", "SELECT run_id FROM implicated WHERE name = 'gearwork'"},
			{"gearwork build-fail", "1.17.0 caused", gearwork + " AND run_id IN (SELECT id FROM runs WHERE outcome = 'build-fail')"},
			{"2026-06-08", "", "SELECT id FROM runs WHERE started_at LIKE '2026-06-08%'"},
			{"Jun 8", "", "SELECT id FROM runs WHERE started_at LIKE '2026-06-08%'"},
			{"example/tallybook", "the timeline of example/tallybook", "SELECT id FROM runs WHERE started_at IS NOT NULL"},
			{issue, "That is the id of the issue", "SELECT id FROM runs WHERE signature LIKE '%cogs%'"},
		} {
			r.visit("#runs?q=" + url.QueryEscape(c.typed))
			r.expectIn(".answer, .chip", c.answer)
			r.expectRuns(scope, c.runs)
		}

		r.visit("#overview")
		r.search("gearwork@1")
		r.expect(".versions td.key", "1.0.0 to 1.16.0", "1.17.0", "1.18.0 to 1.19.0")
		r.visit("#runs?q=gearwork+1.99.0")
		r.expectIn(".answer", "Not seen.")
		r.expect(".status", "No run matches.")
	})
}

// BenchmarkSearch times the page's answer to a search, at 5,000 runs: of each of some searches the median, and of those
// the slowest. It also times the unpacking that begins when the search box gets the focus.
func BenchmarkSearch(b *testing.B) {
	large := synth.Experiment{Seed: 1, Subjects: 2500, Crates: 12000, Packages: 200}
	page := build(b, testkit.Ingest(b, ingest.Options{}, testkit.Archive(b, large)))
	r := desktop.read(b, page)
	search := func(text string) (milliseconds float64) {
		r.must(r.browser.evaluate(`(async () => {
			const start = performance.now();
			history.replaceState(null, "", address("runs", {q: "`+text+`"}));
			await route(true);
			document.body.offsetHeight; // which lays the page out
			return performance.now() - start;
		})()`, &milliseconds))
		return milliseconds
	}
	var unpacking float64
	r.must(r.browser.evaluate("(start => prepareSearch().then(() => performance.now() - start))(performance.now())", &unpacking))
	times := map[string][]float64{}
	for b.Loop() {
		for _, text := range []string{"m", synth.CrateName(0), synth.CrateName(0) + "@1", synth.CrateName(300) + " build-fail"} {
			times[text] = append(times[text], search(text))
		}
	}
	slowest := 0.0
	for _, all := range times {
		slices.Sort(all)
		slowest = max(slowest, all[len(all)/2])
	}
	b.ReportMetric(unpacking, "unpacking-ms")
	b.ReportMetric(slowest, "search-ms")
	b.ReportMetric(float64(len(html(b, page)))/1e6, "MB")
}
