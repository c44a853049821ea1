package report_test

import (
	"slices"
	"testing"

	"depgraph/ingest"
	"depgraph/internal/testkit"
)

func TestATimelineOpensOnItsBreakAndIsOneTabStop(t *testing.T) {
	const longName = "test (a-matrix-value-that-goes-on, and-on, x86_64-unknown-linux-gnu)"
	// It is red from March 21 to March 24, which is far from either end.
	versions := slices.Concat(slices.Repeat([]string{"1.0.0"}, 20), slices.Repeat([]string{"1.0.1"}, 3), slices.Repeat([]string{"1.0.2"}, 77))
	scope := nights(t, []string{"check", longName}, versions...)
	onEveryScreen(t, build(t, scope), func(r *reader) {
		r.visit("#history")
		r.expectValue(`(box => `+visible(".cell.failed[href]")+`.every(cell => {
			const { left, right } = cell.getBoundingClientRect();
			return left >= document.querySelector("#history .name").getBoundingClientRect().right && right <= box.right;
		}))(document.querySelector("#history .timeline").getBoundingClientRect())`, "true")
		r.expectValue(visible(".timeline .name, .dates > div span")+".filter(e => e.scrollWidth > e.clientWidth).length", "0")
		r.expectValue(`(timeline => {
			const dates = [...timeline.querySelectorAll(".dates > div span")].filter(date => date.checkVisibility({visibilityProperty: true}));
			const [from, to] = [timeline.querySelector(".name"), timeline].map(e => e.getBoundingClientRect().right);
			return dates.length > 0 && dates.map(date => date.getBoundingClientRect()).every(box => box.left >= from - 1 && box.right <= to + 1);
		})(document.querySelector("#history .timeline"))`, "true")
		r.expectIn(".break h4", "2026-03-21 to 2026-03-24")
		r.expectValue(visible(".span a")+"[0].style.gridColumn", "21 / span 4")

		r.must(r.browser.press(tab, arrowUp))
		for _, step := range []struct {
			key  key
			want string
		}{
			{arrowLeft, "2026-03-20 03:00 UTC: check pass"},
			{arrowDown, "2026-03-20 03:00 UTC: " + longName + " pass"},
			{arrowDown, r.texts(".span .name")[0] + ": red from 2026-03-21 to 2026-03-24"},
			{arrowUp, "2026-03-21 03:00 UTC: " + longName + " build-fail"},
			{end, "2026-06-08 03:00 UTC: " + longName + " pass"},
			{home, "2026-03-01 03:00 UTC: " + longName + " pass"},
			{arrowRight, "2026-03-02 03:00 UTC: " + longName + " pass"},
		} {
			r.must(r.browser.press(step.key))
			r.expect(".readout", step.want)
		}
		r.leave(func() { r.must(r.browser.press(enter)) })
		r.expectIn(".facts", "2026-03-02 03:00 UTC")
		r.back()
		r.expect(".readout", "2026-03-02 03:00 UTC: "+longName+" pass")
		r.must(r.browser.press(tab))
		if got := r.focused(); got != "2026-03-20 03:00" {
			r.t.Errorf("the Tab key leads from the timeline to %q, and not to the last good run", got)
		}
	})
}

func TestABreakLinksToItsRunsAndBumps(t *testing.T) {
	scope := nights(t, []string{"check"}, "1.0.0", "1.0.0", "1.0.1", "1.0.1")
	onEveryScreen(t, build(t, scope), func(r *reader) {
		r.visit("#history")
		r.expectValue(visible(".span a")+"[0].style.gridColumn", "3 / span 2")
		for link, want := range map[string]string{
			"2026-03-02 03:00":        "example/millworks pass",
			"2026-03-03 03:00":        "example/millworks build-fail",
			"cogwheel 1.0.0 -> 1.0.1": "cogwheel 1.0.1",
		} {
			r.clickText(".break", link)
			r.expectIn("h2", want)
			r.back()
		}
		r.press(".break summary")
		r.expectValue(visible(`.break [href^="#crate"]`)+".length", "13")

		// A project has the name that its timeline has, and its runs their dates and commits.
		r.visit("#runs")
		r.expect("table.runs td.key a", slices.Repeat([]string{"example/millworks"}, 4)...)
		r.expect("td.commit", slices.Repeat([]string{"abababab"}, 4)...)
		r.expect("td.date", "2026-03-04 03:00", "2026-03-03 03:00", "2026-03-02 03:00", "2026-03-01 03:00")
		r.click("#runs-sort-date")
		r.expect("td.date", "2026-03-01 03:00", "2026-03-02 03:00", "2026-03-03 03:00", "2026-03-04 03:00")
		r.click("#runs-sort-date")
		r.expect("td.date", "2026-03-04 03:00", "2026-03-03 03:00", "2026-03-02 03:00", "2026-03-01 03:00")
	})
}

func TestCIIsMeasuredInRunsAndNamedAsItsTimeline(t *testing.T) {
	onEveryScreen(t, build(t, testkit.Ingest(t, ingest.Options{}, nightlySample+"/logs")), func(r *reader) {
		r.expect("h2 small", "by runs", "by runs")
		r.expect("#overview .index .victim")
		r.clickText("#overview .index", "zonetab")
		r.expectIn("#finding-zonetab .overlap", "Of its 4 runs: 4 in the issue")
		r.expectValue(`document.querySelector("#findings-sort-runs").parentElement.ariaSort`, "descending")
		r.click("#finding-zonetab .overlap a")
		r.expectIn(".entry[open] .overlap", "has 4 of these runs.")
		if names := r.texts(".entry[open] .subjects a"); len(slices.Compact(slices.Sorted(slices.Values(names)))) != 4 {
			r.t.Errorf("the issue's runs cannot be told apart: %q", names)
		}
		r.expectIn(".entry[open] .subjects a", "example/tallybook 2026-06-03")

		r.visit("#project-1-break-2")
		r.expectIn(".readout", "red from 2026-06-03")
	})
}
