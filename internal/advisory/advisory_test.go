package advisory

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"depgraph/internal/crate"
	"depgraph/internal/testkit/property"
	"depgraph/query/answer"
)

func TestMain(m *testing.M) { property.Main(m) }

func sampleFinding() answer.Finding {
	return answer.Finding{
		ID: 7, Crate: "leafcut", Versions: []string{"1.0.4", "1.1.0#8092f84"}, Verdict: answer.Culprit,
		Ranges: []answer.ProvenRange{{FirstBad: "1.0.2", LastBad: "1.0.4", FixedIn: "1.0.6"}},
		Proof:  new(answer.Proven), Reason: answer.ProvenByRebuild, Basis: answer.BreaksAnother,
		Cause: "dependency", Step: "build", Signature: "twigset: error[E0308]: mismatched types",
		With: []string{"barkbit"}, WithVersions: map[string][]string{"barkbit": {"2.0.0"}},
		Victims: []string{"twigset"}, VictimVersions: map[string][]string{"twigset": {"0.5.3"}},
		BreaksOn: []string{"beta"}, WorksOn: []string{"stable"},
		Clean:    []answer.CleanVersion{{For: "1.0.4", Version: "1.0.6", Rebuilt: true}},
		Subjects: 3, Projects: 2, Comparison: answer.Comparison{Failed: 2, Exposed: 2},
		WithOneOf: []string{"knotwork", "sapflow"}, InseparableFrom: []string{"leafcut-core"}, MayBeVictim: true,
	}
}

func recordOf(t *testing.T, f answer.Finding) string {
	t.Helper()
	text, err := json.Marshal(NewRecord(&f, time.Now()))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func read(t *testing.T, content string) ([]answer.Finding, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "theirs.json")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return Read(t.Context(), path)
}

func TestAFindingArrivesWholeHoweverItsFileWasSaved(t *testing.T) {
	record := recordOf(t, sampleFinding())
	withdrawn := `{"withdrawn": "2026-06-01T00:00:00Z",` + record[1:]
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("[" + record + "]\r\n")
	for name, content := range map[string]string{
		"an array":               "[" + record + "]",
		"one record":             record + "\n",
		"with a byte order mark": "\ufeff[\r\n" + record + "\r\n]\r\n",
		"by PowerShell":          wide,
		"beside a withdrawn one": "[" + withdrawn + "," + record + "]",
	} {
		got, err := read(t, content)
		if diff := cmp.Diff([]answer.Finding{sampleFinding()}, got); diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestARecordHasNoLocalPathAndNoCommand(t *testing.T) {
	f := sampleFinding()
	f.Examples = []answer.Evidence{{Subject: "app@0.1.0", Source: "/home/someone/logs/app.log"}}
	f.Bisect = new("depgraph bisect")
	record := recordOf(t, f)
	if strings.Contains(record, "someone") || strings.Contains(record, "bisect") || !strings.Contains(record, "app@0.1.0") {
		t.Error(record)
	}
}

func TestScannersSeeReleasesAndNoCommits(t *testing.T) {
	f := sampleFinding()
	f.Ranges = append(f.Ranges, answer.ProvenRange{FirstBad: "2.0.0", LastBad: "2.1.0"})
	const want = `"affected":[{"package":{"ecosystem":"crates.io","name":"leafcut"},"ranges":[` +
		`{"type":"SEMVER","events":[{"introduced":"1.0.2"},{"fixed":"1.0.6"}]},` +
		`{"type":"SEMVER","events":[{"introduced":"2.0.0"},{"last_affected":"2.1.0"}]}],"versions":["1.0.4"]}]`
	if record := recordOf(t, f); !strings.Contains(record, want) {
		t.Error(record)
	}
	f.Versions, f.Ranges = []string{"1.1.0#8092f84"}, nil
	record := recordOf(t, f)
	if _, err := read(t, record); err != nil || !strings.Contains(record, `"affected":[]`) {
		t.Error(err, record)
	}
}

func TestABadFileIsRefusedByNameWithoutQuotingIt(t *testing.T) {
	const hostile = "1.0.0; ##[error]planted"
	record := recordOf(t, sampleFinding())
	edited := func(old, with string) string { return strings.Replace(record, old, with, 1) }
	changed := func(change func(*answer.Finding)) string {
		f := sampleFinding()
		change(&f)
		return "[" + record + "," + recordOf(t, f) + "]"
	}
	for _, c := range []struct{ content, want string }{
		{"", "cut short"},
		{"<html>" + hostile, "not OSV"},
		{"[" + record[:100], "cut short"},
		{"[" + record + "] []", "cut short"},
		{"[null]", "record 1 is not one of depgraph's"},
		{`{"id": "RUSTSEC-0000-0000"}`, "not one of depgraph's"},
		{edited(`"depgraph_format":1`, `"depgraph_format":2`), "newer depgraph"},
		{edited(`"subjects":3`, `"subjects":"`+hostile+`"`), "wrong type"},
		{edited(`"versions":["1.0.4"]`, `"versions":["1.0.5"]`), "other versions in `affected`"},
		{"[" + record + strings.Repeat(" ", largestFile) + "]", "limited to 16 MiB"},
		{changed(func(f *answer.Finding) { f.Signature = strings.Repeat("x", largestRecord) }), "record 2 is larger"},
		{changed(func(f *answer.Finding) { f.Crate = "--config" }), "record 2 has a crate's name"},
		{changed(func(f *answer.Finding) { f.VictimVersions[hostile] = nil }), "crate's name"},
		{changed(func(f *answer.Finding) { f.Versions = nil }), "lacks a version"},
		{changed(func(f *answer.Finding) { f.Versions[0] = hostile }), "version"},
		{changed(func(f *answer.Finding) { f.Clean[0].Version = hostile }), "version"},
		{changed(func(f *answer.Finding) { f.Clean[0].Version = "1.0.0#$(id)" }), "version"},
		{changed(func(f *answer.Finding) { f.Ranges[0].FixedIn = hostile }), "version"},
		{changed(func(f *answer.Finding) { f.WithVersions["barkbit"][0] = hostile }), "version"},
		{changed(func(f *answer.Finding) { f.Proof = new(answer.Refuted) }), "proof"},
	} {
		findings, err := read(t, c.content)
		message := fmt.Sprint(err)
		if findings != nil || !strings.Contains(message, "theirs.json: ") || !strings.Contains(message, c.want) ||
			strings.Contains(message, "planted") {
			t.Errorf("got %s, want %q", message, c.want)
		}
	}
}

func TestAURLIsReadAndNamedWithoutItsSecret(t *testing.T) {
	record := recordOf(t, sampleFinding())
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/findings.json":
			_, _ = fmt.Fprint(w, record)
		case "/endless":
			for r.Context().Err() == nil {
				_, _ = fmt.Fprint(w, record)
			}
		default:
			http.NotFound(w, r)
		}
	}))
	defer server.Close()
	if findings, err := Read(t.Context(), server.URL+"/findings.json"); err != nil || len(findings) != 1 {
		t.Error(findings, err)
	}
	for path, want := range map[string]string{"/gone": "not found", "/endless": "too large"} {
		_, err := Read(t.Context(), server.URL+path+"?key=made-up")
		if message := fmt.Sprint(err); !strings.HasPrefix(message, server.URL+path+": "+want) {
			t.Error(message)
		}
	}
}

func TestOnlyCulpritsTravel(t *testing.T) {
	one := []string{"1.0.0"}
	selected := Select([]answer.Finding{
		{Crate: "lead", Verdict: answer.Correlated, Versions: one},
		{Crate: "victim", Verdict: answer.Named, Versions: one},
		{Crate: "needs-a-library", Verdict: answer.Culprit, Cause: "environment", Versions: one},
		{Crate: "unknown-version", Verdict: answer.Culprit},
		{Crate: "culprit", Verdict: answer.Culprit, Cause: "dependency", Versions: one},
	})
	if len(selected) != 1 || selected[0].Crate != "culprit" {
		t.Error(selected)
	}
}

func TestARangeOfOneVersionOrOfPreReleasesIsNoSpan(t *testing.T) {
	for _, r := range []answer.ProvenRange{
		{FirstBad: "1.0.2", LastBad: "1.0.2"},
		{FirstBad: "1.0.2", LastBad: "1.0.2", FixedIn: "1.0.3"},
		{FirstBad: "1.0.2", LastBad: "1.0.2", FixedIn: "1.1.0-rc.1"},
		{FirstBad: "1.0.0-rc.1", LastBad: "1.0.0-rc.5"},
		{FirstBad: "1.0.0", LastBad: "1.0.5+b#8092f84"},
	} {
		if spans := Spans(&answer.Finding{Ranges: []answer.ProvenRange{r}}); spans != nil {
			t.Errorf("%+v gives %+v", r, spans)
		}
	}
}

func TestASpanFromAPreReleaseBeginsAtItsRelease(t *testing.T) {
	spans := Spans(&answer.Finding{Ranges: []answer.ProvenRange{{FirstBad: "1.0.0-rc.1", LastBad: "1.0.5"}}})
	if len(spans) != 1 || spans[0].Requirement() != ">=1.0.0,<1.0.6" {
		t.Errorf("%+v", spans)
	}
}

// TestEveryFormOfASpanHoldsTheSameVersions compares them with the order of semver.
func TestEveryFormOfASpanHoldsTheSameVersions(t *testing.T) {
	number := rapid.OneOf(rapid.IntRange(0, 2), rapid.IntRange(0, 12), rapid.IntRange(0, 1200), rapid.Just(20260101))
	version := rapid.Custom(func(t *rapid.T) string {
		return fmt.Sprintf("%d.%d.%d", rapid.IntRange(0, 2).Draw(t, "major"), number.Draw(t, "minor"), number.Draw(t, "patch"))
	})
	rapid.Check(t, func(t *rapid.T) {
		ends := rapid.SliceOfNDistinct(version, 3, 3, rapid.ID).Draw(t, "ends")
		slices.SortFunc(ends, crate.CompareVersions)
		r := answer.ProvenRange{FirstBad: ends[0] + "+build.1", LastBad: ends[1]}
		if rapid.Bool().Draw(t, "fixed") {
			r.FixedIn = ends[2]
		}
		span := Spans(&answer.Finding{Ranges: []answer.ProvenRange{r}})[0]
		pattern := regexp.MustCompile("^(" + strings.Join(span.Patterns(), "|") + ")$")
		requirement, err := crate.ParseRequirement(span.Requirement())
		if err != nil {
			t.Fatal(err)
		}
		for _, v := range slices.Concat(ends, rapid.SliceOfN(version, 50, 50).Draw(t, "others"), []string{ends[1] + "-rc.1"}) {
			isBeforeEnd := crate.CompareVersions(v, ends[1]) <= 0 || r.FixedIn != "" && crate.CompareVersions(v, ends[2]) < 0
			want := crate.CompareVersions(ends[0], v) <= 0 && isBeforeEnd && !strings.Contains(v, "-")
			if span.Holds(v) != want || pattern.MatchString(v) != want || requirement.Matches(v) != want {
				t.Fatalf("%s in %+v: want %t of %s and %s", v, r, want, pattern, span.Requirement())
			}
		}
	})
}
