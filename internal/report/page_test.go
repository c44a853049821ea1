package report_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"depgraph/ingest"
	"depgraph/internal/report"
	"depgraph/internal/synth"
	"depgraph/internal/testkit"
	"depgraph/query"
	"depgraph/query/answer"
)

func TestHostileTextStaysText(t *testing.T) {
	const evil = `</script></template></pre>"><img src=x onerror=document.title=name><!--`
	e := newExperiment(t)
	built := compiling("leaf", "1.0.0")
	e.add("victim", "0.1.0", built+passes, built+failsIn("leaf", "1.0.0", "error: `"+evil+"` "+evil))
	e.add("mended", "0.1.0", failsItself("error: "+evil), passes)
	scope := e.ingest()

	nights := t.TempDir()
	for night, ending := range []string{passes, failsItself("error: " + evil)} {
		var log strings.Builder
		for line := range strings.Lines("Complete job name: " + evil + "\n   Compiling app v0.1.0 (/w)\n" + ending) {
			fmt.Fprintf(&log, "2026-06-0%dT03:00:00.0000000Z %s", night+1, line)
		}
		testkit.Write(t, nights, fmt.Sprint("<img src=x>", night), log.String())
	}
	testkit.Ingest(t, ingest.Options{Database: scope.Database, Toolchain: evil}, nights)

	triaged, err := query.Triage(t.Context(), query.TriageOptions{Scope: scope})
	testkit.Must(t, err)
	mark := query.MarkOptions{Database: scope.Database, Issue: string(triaged.Issues[0].ID), Status: answer.MarkFiled}
	mark.URL = new("javascript:document.title=1")
	mark.Note = new(evil)
	_, err = query.MarkIssue(t.Context(), mark)
	testkit.Must(t, err)

	r := read(t, scope)
	failedRun := testkit.SQL(t, scope, "SELECT run_id FROM implicated")
	for _, hash := range []string{
		"#issue-" + mark.Issue, "#fixed", "#finding-leaf", "#history", "#runs", "#crate?name=leaf",
		"#run?id=" + failedRun, "#runs?set=issue-" + mark.Issue, "#crate?name=" + evil, "#run?id=" + evil,
	} {
		r.open(hash)
		r.expectIn("main", evil)
		r.expectValue(`[document.title.endsWith("· depgraph"), document.scripts.length, document.images.length]`, "true,1,0")
		r.expectValue(`[...document.links].filter(a => !["file:", "https:"].includes(a.protocol))`, "")
		r.expectValue(`performance.getEntriesByType("resource").length`, "0")
	}
}

func TestEveryViewFitsAPhoneInBothSchemes(t *testing.T) {
	scope := testkit.Ingest(t, ingest.Options{}, sample, nightlySample+"/logs")
	failedRun := testkit.SQL(t, scope, "SELECT min(run_id) FROM implicated")
	r := phone.read(t, build(t, scope))
	for _, hash := range []string{
		"#issue-af49d0c1", "#findings", "#history", "#crates", "#crate?name=tickmark", "#runs", "#run?id=" + failedRun,
	} {
		r.open(hash)
		r.expectValue("document.documentElement.scrollWidth <= innerWidth", "true")
	}
	for scheme, background := range map[string]string{"light": "rgb(247, 247, 245)", "dark": "rgb(20, 22, 26)"} {
		features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
		media := emulation.SetEmulatedMediaParams{Features: features}
		_, err := chromedp.Call(r.browser.(*chromium).tab, emulation.SetEmulatedMedia, media)
		testkit.Must(t, err)
		r.expectValue("getComputedStyle(document.body).backgroundColor", background)
	}
}

// scriptAndStyle is at most what a page has beside its prose and its data.
const scriptAndStyle = 100_000

func TestAPageThatIsTooLargeIsCutAndSaysSo(t *testing.T) {
	crowded := synth.Experiment{Seed: 1, Subjects: 1500, Crates: 400, Packages: 150}
	scope := testkit.Ingest(t, ingest.Options{}, testkit.Archive(t, crowded))
	within := func(size, excerpts int) *report.Page {
		t.Helper()
		page, err := report.BuildWithin(t.Context(), query.TriageOptions{Scope: scope}, size, excerpts)
		testkit.Must(t, err)
		if got := len(html(t, page)); got > size+scriptAndStyle {
			t.Errorf("a page of %d bytes has %d", size, got)
		}
		return page
	}

	// The lists of popular packages give way first, and keep their failed runs.
	r := desktop.read(t, within(330_000, 2_000))
	r.expectIn("#left-out", "Some passing runs of")
	popular := synth.CrateName(0)
	having := "FROM run_packages JOIN runs ON runs.id = run_id WHERE name = '" + popular + "' AND version = '1.0.0'"
	r.open("#crate?name=" + popular + "&version=1.0.0&outcome=failed")
	all := testkit.SQL(t, scope, "SELECT count(*) "+having)
	r.expectValue(`parseInt(document.querySelector("#runs-all-any").innerText.replace(",", "")) + `+
		`parseInt(/in ([\d,]+) more run/.exec(document.querySelector("#runs").innerText)[1].replace(",", ""))`, all)
	r.expectIn("#runs", "left out to keep this file small")
	r.expectRuns(scope, "SELECT run_id "+having+" AND outcome <> 'pass'")

	r.expectIn("#left-out", "excerpts of failed runs")
	const aLateFailure = "SELECT id FROM runs WHERE outcome <> 'pass' ORDER BY source DESC LIMIT 1"
	r.open("#run?id=" + testkit.SQL(t, scope, aLateFailure))
	r.expectIn("#run", "It was left out to keep this file small.")

	summary := within(100_000, 10_000).Summary()
	for _, part := range []string{"passing runs of the table", "failed runs of the table", "cards of weaker findings"} {
		if !strings.Contains(summary, part) {
			t.Errorf("%q is not in: %s", part, summary)
		}
	}
}

func TestAHundredThousandRunsTakeUnder20MB(t *testing.T) {
	var results strings.Builder
	for i := range 50_000 {
		name := fmt.Sprintf("%s%d", strings.Repeat("long-name-", 12), i)
		end := "test-pass"
		if i%20 == 0 {
			end = fmt.Sprintf("build-fail:compiler-error(E%d)", i)
		}
		fmt.Fprintf(&results, `,{"runs":[{"res":"test-pass","log":"a/reg/%s-1.0.0"},`, name)
		fmt.Fprintf(&results, `{"res":%q,"log":"b/reg/%s-1.0.0"}]}`, end, name)
	}
	source := testkit.Write(t, t.TempDir(), "results.json", `{"crates":[`+results.String()[1:]+`]}`)
	t.Setenv("DEPGRAPH_CACHE", t.TempDir())
	scope := testkit.Ingest(t, ingest.Options{Experiment: "large"}, source)
	page, err := report.Build(t.Context(), query.TriageOptions{Scope: scope})
	testkit.Must(t, err)

	if size := len(html(t, page)); size > 20e6 {
		t.Errorf("the page has %d bytes", size)
	}
	r := desktop.read(t, page)
	r.expect("#left-out li", "2,200 smaller issues of large.")
	r.open("#runs")
	r.expect(".status", "1–50 of 100,000")
}
