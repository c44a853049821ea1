package render

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"

	"depgraph/query"
	"depgraph/query/answer"
)

func writtenAs(t *testing.T, format Format, write func(*Output)) string {
	t.Helper()
	var text strings.Builder
	out := New(&text, format)
	write(out)
	if err := out.Flush(); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func advisoriesAs(t *testing.T, format Format, oneToolchain bool, findings ...query.Finding) string {
	t.Helper()
	for i := range findings {
		findings[i].Verdict = answer.Culprit
	}
	result := &query.BlameResult{Findings: findings}
	for _, f := range findings {
		result.Crates = append(result.Crates, query.BlameCrate{Crate: answer.Crate{Name: f.Crate}})
	}
	return writtenAs(t, format, func(o *Output) { o.Advisories(result, oneToolchain) })
}

type denial struct{ Crate, Reason string }

func denials(t *testing.T, config string) []denial {
	t.Helper()
	var parsed struct{ Bans struct{ Deny []denial } }
	if err := toml.Unmarshal([]byte(config), &parsed); err != nil {
		t.Fatal(err, config)
	}
	return parsed.Bans.Deny
}

func renovateRules(t *testing.T, preset string) []renovateRule {
	t.Helper()
	var parsed renovatePreset
	if err := json.Unmarshal([]byte(preset), &parsed); err != nil {
		t.Fatal(err, preset)
	}
	return parsed.PackageRules
}

func TestAFindingWithAConditionIsNoBlanketBan(t *testing.T) {
	twigset := map[string][]string{"twigset": {"0.5.3"}}
	for _, c := range []struct {
		finding     query.Finding
		condition   string
		ofToolchain bool
	}{
		{query.Finding{Victims: []string{"twigset"}, VictimVersions: twigset}, "only beside twigset 0.5.3", false},
		{query.Finding{With: []string{"twigset"}, WithVersions: twigset}, "only together with twigset 0.5.3", false},
		{query.Finding{WithOneOf: []string{"twigset", "barkbit"}}, "only together with one of twigset and barkbit", false},
		{query.Finding{BreaksOn: []string{"beta"}, WorksOn: []string{"stable"}}, "(not on stable)", true},
		{query.Finding{Signature: "leafcut: requires rustc 1.88"}, "only on a Rust that is too old", true},
		{query.Finding{Signature: "leafcut: error[E0554]: `#![feature]` may not be used"}, "not nightly", true},
		{query.Finding{Signature: "leafcut: feature `edition2024` is required"}, "too old", true},
		{query.Finding{Signature: "feature `edition2024` is required"}, "too old", true},
	} {
		f := c.finding
		f.Crate, f.Versions = "leafcut", []string{"1.0.2"}
		for _, oneToolchain := range []bool{false, true} {
			config, preset := advisoriesAs(t, CargoDeny, oneToolchain, f), advisoriesAs(t, Renovate, oneToolchain, f)
			isBanned := oneToolchain && c.ofToolchain
			if len(denials(t, config)) > 0 != isBanned || strings.Contains(config, c.condition) == isBanned {
				t.Errorf("with one toolchain %t:\n%s", oneToolchain, config)
			}
			if len(renovateRules(t, preset)) > 0 != isBanned || strings.Contains(preset, c.condition) == isBanned {
				t.Errorf("with one toolchain %t:\n%s", oneToolchain, preset)
			}
		}
		if records := advisoriesAs(t, OSV, false, f); !strings.Contains(records, c.condition) {
			t.Errorf("no summary has %q:\n%s", c.condition, records)
		}
	}
}

func TestBansHoldEveryReleaseOfACrateAndNoCommit(t *testing.T) {
	findings := []query.Finding{
		{Crate: "leafcut", Versions: []string{"1.0.4"}, Ranges: []answer.ProvenRange{{FirstBad: "1.0.2", LastBad: "1.0.4"}}},
		{Crate: "leafcut", Versions: []string{"2.0.0+c.9", "2.1.0#8092f84"}},
		{Crate: "gitkit", Versions: []string{"0.4.0#8092f84"}},
	}
	config := advisoriesAs(t, CargoDeny, false, findings...)
	specs := mapped(denials(t, config), func(d denial) string { return d.Crate })
	if !slices.Equal(specs, []string{"leafcut:>=1.0.2,<1.0.5", "leafcut@2.0.0+c.9"}) || strings.Count(config, "is from git") != 2 {
		t.Error(config)
	}

	rules := renovateRules(t, advisoriesAs(t, Renovate, false, findings...))
	if len(rules) != 1 || !strings.HasPrefix(rules[0].AllowedVersions, "!/") {
		t.Fatal(rules)
	}
	forbidden := regexp.MustCompile(strings.Trim(rules[0].AllowedVersions, "!/"))
	for version, want := range map[string]bool{
		"1.0.1": false, "1.0.2": true, "1.0.3": true, "1.0.4": true, "1.0.5": false, "1.0.20": false, "11.0.2": false,
		"2.0.0": true, "2.0.0+c.9": true, "2.0.0-rc.1": false, "2.1.0": false,
	} {
		if forbidden.MatchString(version) != want {
			t.Errorf("%s: want %t of %s", version, want, forbidden)
		}
	}
}

const plantedText = "a \"quote\" \\ 100%0A {0} [link](https://example.org) \xff\x1b[2J\r\n::stop-commands::x\n[advisories]"

func TestTextStaysTextInBans(t *testing.T) {
	config := advisoriesAs(t, CargoDeny, false,
		query.Finding{Crate: "leafcut", Versions: []string{"1.0.2"}, Signature: plantedText},
		query.Finding{Crate: "twigset", Versions: []string{"1.0.2"}, WorksOn: []string{plantedText}})
	got := denials(t, config)
	if len(got) != 1 || !strings.HasSuffix(got[0].Reason, Printable(plantedText)) || strings.Contains(config, "\n[advisories]") {
		t.Error(config)
	}
}

func checkedAs(t *testing.T, format Format, lockfile string, warnings ...answer.Warning) string {
	t.Helper()
	return writtenAs(t, format, func(o *Output) { o.Check(&query.CheckResult{Lockfile: lockfile, Findings: warnings}) })
}

func TestTextStaysTextInAnnotations(t *testing.T) {
	w := answer.Warning{Crate: "leafcut", Version: "1.0.2", Verdict: answer.Named, Line: 12, Signature: plantedText}
	lines := slices.Collect(strings.Lines(checkedAs(t, GitHub, "a,b: 5%/Cargo.lock", w)))
	const opening = "::warning file=a%2Cb%3A 5%25/Cargo.lock,line=12,endLine=13,title=leafcut 1.0.2%3A named in a log%2C"
	if len(lines) != 2 || !strings.HasPrefix(lines[0], opening) || !strings.Contains(lines[0], "100%250A") ||
		strings.ContainsAny(lines[0], "\r\x1b") {
		t.Errorf("%q", lines)
	}

	log := checkedAs(t, SARIF, "my app#1/Cargo.lock", w)
	for _, want := range []string{"{{0}} [link] (https", `"uri": "my%20app%231/Cargo.lock"`, `"startLine": 12`, `"level": "warning"`} {
		if !strings.Contains(log, want) {
			t.Errorf("no %s in\n%s", want, log)
		}
	}
}

func TestAnnotationsKeepToGitHubsLimits(t *testing.T) {
	var warnings []answer.Warning
	for i := range mostAnnotations + 2 {
		warnings = append(warnings, answer.Warning{
			Crate: fmt.Sprint("leaf", i), Version: "1.0.2", Verdict: answer.Culprit, Path: []string{strings.Repeat("é", 5000)},
		})
	}
	lines := slices.Collect(strings.Lines(checkedAs(t, GitHub, "metadata.json", warnings...)))
	if !strings.Contains(lines[0], "2 more annotations") || !strings.HasPrefix(lines[1], "::error file=metadata.json,title=") {
		t.Errorf("%.100q", lines)
	}
	_, message, _ := strings.Cut(strings.TrimSpace(lines[1][2:]), "::")
	if message = strings.ReplaceAll(message, "%0A", "\n"); len(message) > longestAnnotation || !strings.HasSuffix(message, "é…") {
		t.Errorf("%d bytes, ending in %q", len(message), message[len(message)-9:])
	}
}

func TestOnlyTheCratesAskedAboutAreBanned(t *testing.T) {
	trigger := query.Finding{Crate: "mesh", Versions: []string{"1.0.0"}, Verdict: answer.Culprit, Victims: []string{"kiln"}}
	for asked, want := range map[string]bool{"mesh": true, "kiln": false} {
		result := &query.BlameResult{Findings: []query.Finding{trigger}, Crates: []query.BlameCrate{{Crate: answer.Crate{Name: asked}}}}
		if got := writtenAs(t, OSV, func(o *Output) { o.Advisories(result, false) }); strings.Contains(got, "mesh") != want {
			t.Errorf("asked about %s:\n%s", asked, got)
		}
	}
}
