package main

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	goldhtml "github.com/yuin/goldmark/renderer/html"
	"golang.org/x/net/html"

	"depgraph/internal/advisory"
	"depgraph/internal/testkit"
	"depgraph/query"
	"depgraph/query/answer"
)

var hostileTexts = []string{
	"=cmd|'/c calc'!A1 EVIL", "@EVIL #1 <img src=x onerror=EVIL> [EVIL](http://e.example) *EVIL*", "``` EVIL ` | EVIL \\| EVIL `` @EVIL",
	`"]; EVIL -> n0 [label="\`, "'); DROP TABLE run; -- EVIL $(EVIL)", "\x1b]0;EVIL\a\u009b2J\u202e EVIL\b", "`a b` </details> @EVIL `c @EVIL",
}

// hostileDatabase puts each text wherever a log or its name can put one.
func hostileDatabase(t *testing.T) string {
	folder := t.TempDir()
	for i, evil := range hostileTexts {
		for side := 1; side <= 2; side++ {
			log := fmt.Sprintf("[INFO] checking %[1]s against %[1]s%[2]d for %[3]s\n[INFO] running `\"docker\" \"create\" \"w-tc%[2]d/\" \"/bin/cargo\" \"check\"`\n"+
				"[INFO] [stderr]    Compiling leaf v1.0.0\n", evil, side, hostileTexts[1])
			if side == 1 {
				log += "[INFO] [stderr]     Finished `dev` profile [unoptimized] target(s) in 1s\n"
			} else {
				log += "[INFO] [stdout] error: " + evil + "\n[INFO] [stdout]  --> " + []string{"/registry/src/i/leaf-1.0.0/", ""}[i%2] + "src/lib.rs:1:1\n"
			}
			testkit.Write(t, folder, fmt.Sprint(strings.ReplaceAll(evil, "/", ""), side), log)
		}
	}
	database := folder + ".db"
	depgraph(t, 0, "ingest", folder, "--db", database)
	return database
}

// hostileHistory adds a project's nights, on which each text is a job, a test and what the test said.
// It returns a passing log and a failing one.
func hostileHistory(t *testing.T, database string) (green, red string) {
	folder := t.TempDir()
	for i, evil := range hostileTexts {
		for night, version := range []string{"1.0.0", "1.1.0", "1.1.0"} {
			log := "Complete job name: " + evil + "\nrustc 1.9" + fmt.Sprint(night) + ".0 (" + evil + ")\n" +
				"   Compiling twig v" + version + "\n   Compiling app v0.1.0 (/w)\n" +
				"    Finished `test` profile [unoptimized] target(s) in 1s\n     Running unittests src/lib.rs (t/app-0)\nrunning 1 test\n"
			if night == 0 {
				log += "test " + evil + " ... ok\ntest result: ok. 1 passed; 0 failed; 0 ignored\n"
			} else {
				log += "test " + evil + " ... FAILED\nfailures:\n---- " + evil + " stdout ----\n" +
					"thread 'a' panicked at src/lib.rs:1:1:\n" + evil + "\n```\n" + evil + "\ntest result: FAILED. 0 passed; 1 failed; 0 ignored\n"
			}
			var stamped strings.Builder
			for line := range strings.Lines(log) {
				fmt.Fprintf(&stamped, "2026-06-0%dT03:0%d:00.0000000Z %s", night+1, i, line)
			}
			red = testkit.Write(t, folder, fmt.Sprint(strings.ReplaceAll(evil, "/", ""), night), stamped.String())
			if night == 0 {
				green = red
			}
		}
	}
	depgraph(t, 0, "ingest", folder, "--db", database, "--label", "EVIL="+hostileTexts[1])
	return green, red
}

// hostileCase is a command that prints hostile text.
type hostileCase struct {
	args   []string
	status int
	noCSV  bool
}

func hostileCases(t *testing.T, database string) []hostileCase {
	value := func(statement string) string {
		return testkit.SQL(t, query.Scope{Database: database}, statement)
	}
	failed := value("SELECT max(run_id) FROM implicated")
	experiment := value("SELECT name FROM experiments")
	var triage struct{ Issues []struct{ ID string } }
	testkit.Must(t, json.Unmarshal([]byte(depgraph(t, 0, "triage", "--format", "json", "--db", database)), &triage))
	issue := triage.Issues[0].ID
	depgraph(t, 0, "mark", issue, "filed", "--url", "https://tracker.example/a)<img>", "--note", hostileTexts[1], "--db", database)
	green, red := hostileHistory(t, database)
	lockfile := testkit.Write(t, t.TempDir(), "Cargo.lock", "[[package]]\nname = \"app\"\nversion = \"0.1.0\"\ndependencies = [\"leaf\"]\n"+
		"[[package]]\nname = \"leaf\"\nversion = \"1.0.0\"\nsource = \"registry+EVIL\"\n")
	subject := value("SELECT subject FROM runs WHERE id = " + failed)
	depgraph(t, 0, "ingest", lockfile, "--subject", subject, "--db", database)
	everything := strings.Join(hostileTexts, "\n::error::")
	findings, err := json.Marshal(advisory.NewRecord(&answer.Finding{
		Crate: "leaf", Versions: []string{"1.0.0"}, Signature: everything, Cause: everything,
		BreaksOn: hostileTexts[1:], WorksOn: []string{everything},
	}, time.Now()))
	testkit.Must(t, err)
	return []hostileCase{
		{args: []string{"check", lockfile, "--findings", testkit.Write(t, t.TempDir(), "findings.json", findings)}, status: exitFound},
		{args: []string{"blame", "leaf", "--explain"}},
		{args: []string{"blame"}},
		{args: []string{"triage", experiment}},
		{args: []string{"triage", experiment, "--issue", issue}},
		{args: []string{"show", failed, "--packages"}},
		{args: []string{"show", value("SELECT max(id) FROM runs WHERE subject = 'app' AND outcome <> 'pass'")}},
		{args: []string{"grep", "EVIL"}},
		{args: []string{"why", failed, "leaf"}},
		{args: []string{"why", "leaf"}},
		{args: []string{"diff", failed, failed}},
		{args: []string{"diff", experiment, experiment}},
		{args: []string{"diff", green, red}},
		{args: []string{"history", "app"}},
		{args: []string{"check", lockfile}, status: exitFound},
		{args: []string{"query", "SELECT * FROM runs, marks"}},
	}
}

func TestTextStaysText(t *testing.T) {
	t.Parallel()
	database := hostileDatabase(t)
	tested := map[string]bool{"bisect": true} // below, since it needs cargo
	for _, c := range hostileCases(t, database) {
		tested[c.args[0]] = true
		t.Run(c.args[0], func(t *testing.T) { c.check(t, database) })
	}
	for _, command := range (&app{}).rootCommand().Commands() {
		format := command.Flags().Lookup("format")
		if format != nil && strings.Contains(format.Value.Type(), "markdown") && !tested[command.Name()] {
			t.Errorf("%s writes Markdown, and has no case here", command.Name())
		}
	}
}

func TestBisectsTextStaysText(t *testing.T) {
	testkit.Tool(t, "cargo")
	t.Setenv("CARGO_NET_OFFLINE", "true")
	t.Setenv("DEPGRAPH_CACHE", t.TempDir())
	folder := t.TempDir()
	testkit.Must(t, os.CopyFS(folder, os.DirFS(projectPath(t, "testdata/nightly"))))
	testkit.Must(t, os.Rename(folder+"/locks/2026-06-08.lock", folder+"/project/Cargo.lock"))
	const failsWithOneVersion = `grep -q '"0.3.2"' Cargo.lock || exit 0
		printf '   Compiling tallybook v0.4.0 (/w)\nerror: %s\n --> src/lib.rs:1:1\n' "$0"; exit 1`
	c := hostileCase{noCSV: true, args: []string{
		"bisect", folder + "/project", "--good", folder + "/locks/2026-06-07.lock",
		"--", "sh", "-c", failsWithOneVersion, hostileTexts[2] + hostileTexts[1] + hostileTexts[5],
	}}
	c.check(t, folder+"/none.db")
}

var annotationLine = regexp.MustCompile(`^::(error|warning|notice) (file=[^,:]+,line=\d+,endLine=\d+,)?title=[^,:]+::`)

func (c hostileCase) check(t *testing.T, database string) {
	run := func(format string) string {
		var stdout, stderr strings.Builder
		command := exec.CommandContext(
			t.Context(),
			"depgraph",
			append([]string{c.args[0], "--db", database, "--format", format}, c.args[1:]...)...)
		command.Stdout = &stdout
		command.Stderr = &stderr
		if err := command.Run(); exitStatus(err) != c.status {
			t.Fatalf("%v as %s: %v\n%s", c.args, format, err, &stderr)
		}
		if strings.ContainsAny(stdout.String()+stderr.String(), "\x1b\a\b\u009b\u202e") {
			t.Errorf("%v as %s has a control character:\n%q\n%q", c.args, format, &stdout, &stderr)
		}
		if (format == "table" || format == "markdown") && !strings.Contains(stdout.String(), "EVIL") {
			t.Errorf("%v as %s lost the text:\n%s", c.args, format, &stdout)
		}
		return stdout.String()
	}
	run("table")
	checkMarkdown(t, run("markdown"))
	if slices.Contains([]string{"check", "history", "show"}, c.args[0]) {
		for line := range strings.Lines(run("github")) {
			if !annotationLine.MatchString(line) {
				t.Errorf("%v: %q is no annotation of ours", c.args, line)
			}
		}
	}
	if !json.Valid([]byte(run("json"))) {
		t.Errorf("%v: broken JSON", c.args)
	}
	if c.noCSV {
		return
	}
	rows, err := csv.NewReader(strings.NewReader(run("csv"))).ReadAll()
	testkit.Must(t, err)
	for _, cell := range slices.Concat(rows...) {
		if strings.Contains(cell, "EVIL") && strings.ContainsAny(cell[:1], "=+-@") {
			t.Errorf("%v: the formula %q", c.args, cell)
		}
	}
}

// ownElements are those that depgraph's own Markdown makes.
var ownElements = strings.Fields(
	"html head body h2 h3 h4 p ul li blockquote pre code a details summary table thead tbody tr th td",
)

// checkMarkdown renders Markdown as GitHub does, HTML and all. It wants hostile text inside code, where GitHub neither
// mentions nor links. Only a bare word of it may stand outside.
func checkMarkdown(t *testing.T, markdown string) {
	t.Helper()
	var page bytes.Buffer
	renderer := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(goldhtml.WithUnsafe()))
	testkit.Must(t, renderer.Convert([]byte(markdown), &page))
	document, err := html.Parse(&page)
	testkit.Must(t, err)
	for node := range document.Descendants() {
		switch {
		case node.Type == html.ElementNode && !slices.Contains(ownElements, node.Data), node.Type == html.CommentNode:
			t.Errorf("a <%s> in:\n%s", node.Data, markdown)
		case node.Type == html.ElementNode && node.Data == "a" && !ownLink.MatchString(node.Attr[0].Val):
			t.Errorf("a link to %s in:\n%s", node.Attr[0].Val, markdown)
		case node.Type == html.TextNode && node.Parent.Data != "code" && strings.ContainsAny(node.Data, "@#<`*"):
			t.Errorf("%q is outside code in:\n%s", node.Data, markdown)
		}
	}
}

// ownLink matches where depgraph has reason to link in these tests.
var ownLink = regexp.MustCompile(
	`^https://(github\.com|crates\.io|docs\.rs|crater-reports\.s3\.amazonaws\.com|tracker\.example)/`,
)

func TestGraphsStayGraphs(t *testing.T) {
	t.Parallel()
	database := hostileDatabase(t)
	for _, args := range [][]string{{"--each-run"}, {"leaf"}} {
		draw := func(format string) string {
			args := slices.Concat([]string{"graph", "--db", database, "--format", format}, args)
			picture, err := exec.CommandContext(t.Context(), "depgraph", args...).Output() // without its notes
			testkit.Must(t, err)
			return string(picture)
		}
		var excerpt struct{ Nodes []struct{} }
		testkit.Must(t, json.Unmarshal([]byte(draw("json")), &excerpt))
		nodes := len(excerpt.Nodes)
		if args[0] == "--each-run" && nodes != 1+2*len(hostileTexts) || nodes == 0 {
			t.Errorf("%v draws %d nodes", args, nodes)
		}

		var document struct {
			Nodes []struct{} `xml:"graph>node"`
		}
		if err := xml.Unmarshal([]byte(draw("graphml")), &document); err != nil || len(document.Nodes) != nodes {
			t.Errorf("GraphML has %d nodes: %v", len(document.Nodes), err)
		}
		checkSVG(t, draw("svg"))
		const text = `"([\pL\d .,_+/-]|#\d+;|<br>)*"`
		mermaidLine := regexp.MustCompile(
			`^(flowchart LR|  classDef .*|  n\d+ (--|==)>(\|` + text + `\|)? n\d+|  n\d+[(\[]` + text + `[)\]](:::\w+)?)\n$`,
		)
		for line := range strings.Lines(draw("mermaid")) {
			if !mermaidLine.MatchString(line) {
				t.Errorf("Mermaid has %q", line)
			}
		}
		dot := exec.CommandContext(t.Context(), testkit.Tool(t, "dot"), "-Tplain")
		dot.Stdin = strings.NewReader(draw("dot"))
		if out, err := dot.Output(); err != nil || strings.Count(string(out), "\nnode ") != nodes {
			t.Errorf("Graphviz: %v\n%s", err, out)
		}
	}
}

// checkSVG checks that a picture is XML, with only the elements that depgraph draws with.
func checkSVG(t *testing.T, picture string) {
	decoder := xml.NewDecoder(strings.NewReader(picture))
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return
		}
		testkit.Must(t, err)
		if element, ok := token.(xml.StartElement); ok && !slices.Contains(strings.Fields("svg title g rect path text"), element.Name.Local) {
			t.Errorf("SVG has the element %s", element.Name.Local)
		}
	}
}
