package report_test

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"depgraph/internal/report"
	"depgraph/internal/testkit"
	"depgraph/query"
)

// browser is what the tests need of Chromium and of Firefox.
type browser interface {
	navigate(address string) error
	reload() error
	resize(width, height int) error
	click(x, y float64) error
	press(keys ...key) error
	evaluate(expression string, into any) error // it waits for a promise
	close()
}

// key is a character, or one of WebDriver's codes for the other keys.
type key rune

const (
	tab        key = '\ue004'
	enter      key = '\ue007'
	end        key = '\ue010'
	home       key = '\ue011'
	arrowLeft  key = '\ue012'
	arrowUp    key = '\ue013'
	arrowRight key = '\ue014'
	arrowDown  key = '\ue015'
)

// patience is how long a browser may take over one step.
const patience = time.Minute

// screen is a browser's program at a size.
type screen struct {
	program       string
	width, height int
}

var (
	desktop = screen{program: "chromium", width: 1200, height: 700}
	phone   = screen{program: "chromium", width: 360, height: 740}
	screens = map[string]screen{"desktop": desktop, "phone": phone, "firefox": {program: "firefox-esr", width: 1200, height: 700}}
)

// browsers are those that have been started, by program. Starting takes longer than a test, so the tests take turns.
var browsers = map[string]browser{}

// sizes has the screen that each of them was last given.
var sizes = map[string]screen{}

func (s screen) browser(t testing.TB) browser {
	t.Helper()
	if browsers[s.program] == nil {
		start := map[string]func(string) (browser, error){"chromium": startChromium, "firefox-esr": startFirefox}[s.program]
		started, err := start(testkit.Tool(t, s.program))
		if err != nil && started != nil {
			started.close()
		}
		testkit.Must(t, err)
		browsers[s.program] = started
	}
	if sizes[s.program] != s {
		testkit.Must(t, browsers[s.program].resize(s.width, s.height))
		sizes[s.program] = s
	}
	return browsers[s.program]
}

// reader is someone with a report open.
type reader struct {
	t       testing.TB
	browser browser
	file    string // the report's address
	loads   int
}

func html(t testing.TB, page *report.Page) []byte {
	t.Helper()
	var out bytes.Buffer
	testkit.Must(t, page.Write(&out))
	return out.Bytes()
}

func build(t testing.TB, scope query.Scope) *report.Page {
	t.Helper()
	page, err := report.Build(t.Context(), query.TriageOptions{Scope: scope})
	testkit.Must(t, err)
	return page
}

// read opens the report on a scope.
func read(t testing.TB, scope query.Scope) *reader {
	t.Helper()
	return desktop.read(t, build(t, scope))
}

func (s screen) read(t testing.TB, page *report.Page) *reader {
	t.Helper()
	r := &reader{t: t, browser: s.browser(t), file: "file://" + testkit.Write(t, t.TempDir(), "report.html", html(t, page))}
	r.open("")
	return r
}

// onEveryScreen runs a test on a desktop, on a phone and in Firefox.
func onEveryScreen(t *testing.T, page *report.Page, test func(*reader)) {
	for name, s := range screens {
		t.Run(name, func(t *testing.T) { test(s.read(t, page)) })
	}
}

func (r *reader) must(err error) {
	r.t.Helper()
	testkit.Must(r.t, err)
}

// value returns a JavaScript expression as a string.
func (r *reader) value(expression string) string {
	r.t.Helper()
	var got string
	if err := r.browser.evaluate("Promise.resolve("+expression+").then(String)", &got); err != nil {
		r.t.Fatalf("%s: %v", expression, err)
	}
	return got
}

// waitFor waits until a JavaScript expression holds. The page does the polling, which costs far less than asking it
// each time. It is asked anew every second, so that the wait outlasts the loading of another page.
func (r *reader) waitFor(condition string) {
	r.t.Helper()
	poll := `(async () => {
		const holds = () => Boolean(` + condition + `);
		for (const end = Date.now() + 1000; !holds() && Date.now() < end; ) await new Promise(wake => setTimeout(wake, 5));
		return holds();
	})()`
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		var holds bool
		if err := r.browser.evaluate(poll, &holds); err == nil && holds {
			return
		}
	}
	r.t.Fatalf("at %s, this never held: %s", r.value("location"), condition)
}

// isSettled holds once the page shows what its address names.
const isSettled = `document.body.dataset.shows === location.hash && document.body.ariaBusy === "false"`

func (r *reader) settle() {
	r.t.Helper()
	r.waitFor(isSettled)
}

// open loads the report afresh, as when someone is sent its address. A new query makes the browser load it, without
// the new process that a visit to another site in between would take.
func (r *reader) open(hash string) {
	r.t.Helper()
	r.loads++
	r.must(r.browser.navigate(fmt.Sprintf("%s?load=%d%s", r.file, r.loads, hash)))
	r.settle()
}

// visible is a JavaScript list of the elements that a selector finds and the reader can see.
func visible(selector string) string {
	return fmt.Sprintf("[...document.querySelectorAll(%q)].filter(e => e.checkVisibility())", selector)
}

// press scrolls to the first visible element that a selector finds, and clicks it with the mouse.
func (r *reader) press(selector string) {
	r.t.Helper()
	var point []float64
	err := r.browser.evaluate(`(e => {
		e.scrollIntoView({block: "nearest"});
		const box = e.getClientRects()[0];
		return [box.x + box.width / 2, box.y + box.height / 2];
	})(`+visible(selector)+"[0])", &point)
	if err != nil {
		r.t.Fatalf("at %s there is no %s: %v", r.value("location.hash"), selector, err)
	}
	r.must(r.browser.click(point[0], point[1]))
}

// click presses something that leads to another place in the report.
func (r *reader) click(selector string) {
	r.t.Helper()
	r.leave(func() { r.press(selector) })
}

func (r *reader) back() {
	r.t.Helper()
	r.leave(func() { r.value("history.back()") })
}

func (r *reader) leave(action func()) {
	r.t.Helper()
	from := r.value("location.hash")
	action()
	r.waitFor("location.hash !== " + strconv.Quote(from) + " && " + isSettled)
}

// search types in the search box, by the keyboard alone.
func (r *reader) search(text string) {
	r.t.Helper()
	r.must(r.browser.press([]key("/" + text)...))
	r.waitFor(fmt.Sprintf(`new URLSearchParams(location.hash.split("?")[1]).get("q") === %q`, text))
	r.settle()
}

// texts returns what the reader sees in the elements that a selector finds.
func (r *reader) texts(selector string) []string {
	r.t.Helper()
	expression := visible(selector) + `.map(e => e.innerText.replace(/\s+/g, " ").trim())`
	var texts []string
	r.must(r.browser.evaluate(expression, &texts))
	return texts
}

func (r *reader) expect(selector string, want ...string) {
	r.t.Helper()
	if got := r.texts(selector); !slices.Equal(got, want) {
		r.t.Errorf("at %s, %s shows\n%q, want\n%q", r.value("location.hash"), selector, got, want)
	}
}

func (r *reader) expectIn(selector, part string) {
	r.t.Helper()
	if got := strings.Join(r.texts(selector), "\n"); !strings.Contains(got, part) {
		r.t.Errorf("at %s, %s lacks %q:\n%s", r.value("location.hash"), selector, part, got)
	}
}

func (r *reader) expectValue(expression, want string) {
	r.t.Helper()
	if got := r.value(expression); got != want {
		r.t.Errorf("at %s, %s is %q, want %q", r.value("location.hash"), expression, got, want)
	}
}

// expectRuns turns every page of the table of runs, and compares their ids with those that a statement selects.
func (r *reader) expectRuns(scope query.Scope, statement string) {
	r.t.Helper()
	const idsInTable, next = "table.runs td.key small", `.pager [id$="-next"]`
	at := r.value("location.hash")
	got := r.texts(idsInTable)
	for len(r.texts(next)) > 0 {
		r.click(next)
		got = append(got, r.texts(idsInTable)...)
	}
	want := strings.Fields(testkit.SQL(r.t, scope, statement))
	slices.Sort(got)
	slices.Sort(want)
	if len(want) == 0 || !slices.Equal(got, want) {
		r.t.Errorf("%s lists %d runs, which are not the %d of %s", at, len(got), len(want), statement)
	}
}

// focused returns the text of what has the focus, or its title.
func (r *reader) focused() string {
	r.t.Helper()
	return r.value(`document.activeElement.innerText.replace(/\s+/g, " ").trim() || document.activeElement.title`)
}

// clickText clicks the first visible link in an element whose text has a part.
func (r *reader) clickText(within, part string) {
	r.t.Helper()
	r.value(fmt.Sprintf(`%s.find(a => a.innerText.includes(%q)).toggleAttribute("data-chosen", true)`, visible(within+" a"), part))
	r.click("[data-chosen]")
	r.value(`document.querySelector("[data-chosen]")?.removeAttribute("data-chosen")`)
}

// visit goes to an address without loading the page again, as when it is typed in.
func (r *reader) visit(hash string) {
	r.t.Helper()
	r.value("location.hash = " + strconv.Quote(hash))
	r.settle()
}
