package report_test

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"depgraph/ingest"
	"depgraph/internal/report"
	"depgraph/internal/testkit"
	"depgraph/query"
)

func TestEachViewHasItsTitleAndAnUnknownAddressSaysSo(t *testing.T) {
	scope := testkit.Ingest(t, ingest.Options{}, sample, nightlySample+"/logs")
	runs := strings.Fields(testkit.SQL(t, scope, "SELECT id FROM runs WHERE subject = 'dogwood'"))
	onEveryScreen(t, build(t, scope), func(r *reader) {
		var titles []string
		for _, hash := range []string{
			"#issue-af49d0c1", "#overview", "#findings", "#findings?only=culprits", "#finding-tickmark", "#history", "#project-1-break-1", "#crates",
			"#crate?name=tickmark", "#crate?name=tickmark&version=0.3.1", "#runs", "#runs?q=tickmark", "#runs?outcome=regressed",
			"#runs?set=finding-tickmark", "#run?id=" + runs[0], "#run?id=" + runs[1], "#nowhere",
		} {
			r.visit(hash)
			title := r.value("document.title")
			if slices.Contains(titles, title) || strings.Contains(title, "undefined") || r.value(`document.body.innerText.includes("could not be drawn")`) == "true" {
				r.t.Errorf("%s has the title %q, after %q", hash, title, titles)
			}
			titles = append(titles, title)
		}
		for _, hash := range []string{"#issue-00000000", "#search", "#crate-runs"} {
			r.visit(hash)
			r.expect("h2", "No such page")
		}
	})
}

func TestBackAndAReloadRestoreTheFocusAndWhatWasOpen(t *testing.T) {
	onEveryScreen(t, build(t, testkit.Ingest(t, ingest.Options{}, sample)), func(r *reader) {
		r.click(".entry:nth-child(1) summary")
		r.click(".entry:nth-child(2) summary")
		open := r.texts(".entry[open] .title")
		subject := r.texts(".entry:nth-child(2) .subjects a")[0]
		expectPlace := func() {
			r.t.Helper()
			r.expect(".entry[open] .title", open...)
			if got := r.focused(); got != subject || len(open) != 2 {
				r.t.Errorf("with %d issues open the focus is on %q, and not on %q", len(open), got, subject)
			}
		}
		r.click(".entry:nth-child(2) .subjects a")
		r.back()
		expectPlace()
		r.must(r.browser.reload())
		r.settle()
		expectPlace()

		r.visit("#runs")
		row := r.texts("table.runs tr:nth-child(3) td.key a")[0]
		r.click("table.runs tr:nth-child(3) td.error")
		r.back()
		r.expectValue(`document.activeElement.matches("tr:nth-child(3) a") && document.activeElement.innerText`, row)
	})
}

// countingLinks is a JavaScript list of the links that give a number of runs and open a table of them, as [address, number].
const countingLinks = `[...document.querySelectorAll(".view:not([hidden]) a")].flatMap(a => {
	const counted = /^(?:Show (?:the|all) |and )?([\d,]+)(?: runs?| more| with it| built it.*| not seen .*)?$/.exec(a.textContent.trim());
	return counted && /^#(runs|crate)\b/.test(a.hash) ? [[a.hash, counted[1]]] : [];
})`

// statusesOf returns what the table of runs at each of some addresses says of its length.
// It draws the views without showing them, since there are many.
func (r *reader) statusesOf(hashes []string) (statuses map[string]string) {
	r.t.Helper()
	list, err := json.Marshal(hashes)
	r.must(err)
	r.must(r.browser.evaluate(`Promise.all(`+string(list)+`.map(async hash => {
		const { name, params } = readAddress(hash);
		const view = await drawnViews.get(name).draw(params);
		return [hash, element("div", {}, view.parts).querySelector(".status").textContent];
	})).then(Object.fromEntries)`, &statuses))
	return statuses
}

func TestACountIsWhatItsLinkOpens(t *testing.T) {
	e := manyVersions(t)
	e.add("unversioned", "0.1.0", passes, compiling("cam", "1.0.0")+failsIn("cam", "1.0.0", "error[E0432]: unresolved import `gearwork::Cog`"))
	scope := e.ingest()
	testkit.Ingest(t, ingest.Options{Database: scope.Database}, sample, nightlySample+"/logs")
	onEveryScreen(t, build(t, scope), func(r *reader) {
		r.visit("#crate?name=gearwork")
		r.expectIn(".lead", "An error names it without a version in 1 run.")
		links := map[string]string{}
		for _, hash := range []string{"#overview", "#findings", "#history", "#crate?name=gearwork", "#crate?name=tickmark&version=0.3.1"} {
			r.visit(hash)
			var found [][2]string
			r.must(r.browser.evaluate(countingLinks, &found))
			if len(found) < 2 {
				r.t.Errorf("%s has only %v", hash, found)
			}
			for _, link := range found {
				links[link[0]] = link[1]
			}
		}
		statuses := r.statusesOf(slices.Collect(maps.Keys(links)))
		for hash, count := range links {
			if status := statuses[hash]; !strings.HasSuffix(status, " of "+count) && (count != "0" || status != "No run matches.") {
				r.t.Errorf("a link that says %s opens %s, which says %q", count, hash, status)
			}
		}

		r.visit("#overview")
		culprits := r.texts(`.totals [href^="#findings"]`)[0]
		r.click(`.totals [href^="#findings"]`)
		r.expectValue("["+visible(".index tbody tr")+".length, "+visible(".finding")+".length]", culprits+","+culprits)
		r.click("#only-culprits a")
		r.expectValue(visible(".index tbody tr")+".length > "+culprits, "true")
	})
}

func TestAPageThatLeftRunsOutSaysSoInEveryView(t *testing.T) {
	scope := testkit.Ingest(t, ingest.Options{}, sample)
	page, err := report.BuildWithin(t.Context(), query.TriageOptions{Scope: scope}, 9_000, 300)
	testkit.Must(t, err)
	passed := testkit.SQL(t, scope, "SELECT max(id) FROM runs WHERE outcome = 'pass'")
	onEveryScreen(t, page, func(r *reader) {
		r.expectIn("#left-out", "passing runs of the table.")
		for hash, want := range map[string]string{
			"#run?id=" + passed:    "is not in this file",
			"#crate?name=tickmark": "left out to keep this file small",
			"#runs?q=tickmark":     "left out to keep this file small",
		} {
			r.visit(hash)
			r.expectIn(".view", want)
		}
		r.visit("#issue-af49d0c1")
		r.press(".entry[open] .copy")
		r.waitFor(`/left out/.test(document.querySelector(".entry[open] [role=status]").textContent)`)
	})
}
