package buildlog

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"depgraph/internal/run"
	"depgraph/internal/text"
)

type fixture struct {
	name string
	want []string
	log  string
}

func fixtures(t testing.TB, file string, headerLines int) (all []fixture) {
	t.Helper()
	archive, err := txtar.ParseFile("testdata/" + file)
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range archive.Files {
		lines := strings.SplitN(string(f.Data), "\n", headerLines+1)
		all = append(all, fixture{f.Name, lines[:headerLines], lines[headerLines]})
	}
	return all
}

func newParser(t testing.TB, own string) *Parser {
	t.Helper()
	rules, err := LoadRules([]byte(own))
	if err != nil {
		t.Fatal(err)
	}
	return NewParser(rules)
}

func parse(p *Parser, log string) run.Run {
	parsed, _ := p.Parse(text.Decode([]byte(log)))
	return parsed
}

func fields(values ...any) string {
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = fmt.Sprint(v)
	}
	return strings.Join(strings.Fields(strings.Join(texts, " | ")), " ")
}

func verdict(r run.Run) string {
	var implicated []string
	for _, i := range r.Failure.Implicated {
		implicated = append(implicated, strings.TrimSuffix(fmt.Sprintf("%s(%s)", i.Package, i.Role), "(failed)"))
	}
	for _, lead := range r.Failure.Leads {
		implicated = append(implicated, lead.String()+"(lead)")
	}
	return fields(r.Outcome, r.Failure.Step, r.Failure.Cause, r.Failure.Line,
		strings.Join(implicated, " "), r.Failure.Signature)
}

func packages(r run.Run) (names []string) {
	for phase, deps := range r.Packages {
		for _, dep := range deps {
			names = append(names, run.Phase(phase).String()+" "+dep.String())
		}
	}
	return names
}

// bareFixtures returns the plain logs that have no wrapper yet.
func bareFixtures(t testing.TB) []fixture {
	return slices.Concat(fixtures(t, "failures.txtar", 1), fixtures(t, "fragments.txtar", 1),
		fixtures(t, "courses.txtar", 1))
}

func allFixtures(t testing.TB) []fixture {
	return slices.Concat(bareFixtures(t), fixtures(t, "pasted.txtar", 1), fixtures(t, "crater.txtar", 2))
}

func TestFixtures(t *testing.T) {
	p := newParser(t, "")
	for _, f := range allFixtures(t) {
		if got := verdict(parse(p, f.log)); got != f.want[0] {
			t.Errorf("%s:\n got %s\nwant %s", f.name, got, f.want[0])
		}
	}
}

func TestCraterLogs(t *testing.T) {
	p := newParser(t, "")
	for _, f := range fixtures(t, "crater.txtar", 2) {
		r := parse(p, f.log)
		got := []string{verdict(r), fields(r.Subject, r.Experiment, r.Toolchain, r.Side, r.Mode, r.Reported)}
		if diff := cmp.Diff(f.want, got); diff != "" {
			t.Errorf("%s:\n%s", f.name, diff)
		}
	}
}

func TestPhasesAreKeptApart(t *testing.T) {
	r := parse(newParser(t, ""), `      Adding never v1.0.0
  Downloaded fetched v20.1.4-5 (registry `+"`mirror`"+`)
 Downloading old v0.1.0
       Fresh warm v7.0.5183101
   Compiling twice v1.0.0
   Compiling twice v1.0.0
    Checking twice v2.0.0
 Documenting from-git v0.9.0-pre.6 (https://example.com/r#abc)
   Compiling member v0.1.0 (C:\src\app\member)
   Compiling app v0.1.0
   Compiling app v0.2.0 (C:\src\app)
   Compiling shaders for the demo
`)
	want := []string{"downloaded fetched@20.1.4-5", "downloaded old@0.1.0",
		"compiled twice@1.0.0", "compiled twice@2.0.0",
		"compiled from-git@0.9.0-pre.6", "compiled app@0.1.0", "cached warm@7.0.5183101"}
	if diff := cmp.Diff(want, packages(r)); diff != "" || r.Subject.String() != "app@0.2.0" {
		t.Errorf("subject %s\n%s", r.Subject, diff)
	}
}

func TestTheMacroOfAnErrorIsKeptWithoutItsPath(t *testing.T) {
	for note, want := range map[string]string{
		"this error originates in the derive macro `weave::Weave` (in Nightly builds, run with -Z macro-backtrace)": "Weave",
		"this error originates in the macro `$crate::knot` which comes from the expansion of the macro `braid`":     "braid",
		"expected `u8`": "",
	} {
		log := "error[E0308]: mismatched types\n --> src/lib.rs:1:12\n  = note: " + note + "\n\nerror: could not compile `app`\n"
		if got := parse(newParser(t, ""), log).Failure.Macro; got != want {
			t.Errorf("%s: the macro is %q, want %q", note, got, want)
		}
	}
}

func TestInstalledToolIsNotTheSubject(t *testing.T) {
	const install = "  Installing tool v2.0.0\n   Compiling tool v2.0.0\n"
	p := newParser(t, "")
	for log, want := range map[string]string{
		install: "tool",
		install + "   Compiling app v0.1.0 (/home/me/app)\n": "app",
	} {
		if got := parse(p, log).Subject.Name; got != want {
			t.Errorf("the subject is %s, want %s", got, want)
		}
	}
}

func TestOtherTextIsNoLog(t *testing.T) {
	p := newParser(t, "")
	for _, f := range fixtures(t, "refused.txtar", 0) {
		if r, recognised := p.Parse([]byte(f.log)); recognised {
			t.Errorf("%s passed for a build log: %s", f.name, verdict(r))
		}
	}
}

func TestRunKeepsNoPartOfItsLog(t *testing.T) {
	for _, f := range allFixtures(t) {
		log := []byte(f.log)
		want, _ := newParser(t, "").Parse([]byte(f.log))
		got, _ := newParser(t, "").Parse(log)
		diagnostics, explanation := Diagnostics(log), Explain(log, got.Failure)
		clear(log)
		diff := cmp.Diff(want, got) + cmp.Diff(Diagnostics([]byte(f.log)), diagnostics) +
			cmp.Diff(Explain([]byte(f.log), want.Failure), explanation)
		if diff != "" {
			t.Errorf("%s:\n%s", f.name, diff)
		}
	}
}

func TestCutLogIsNeverAPass(t *testing.T) {
	p := newParser(t, "")
	for _, f := range slices.Concat(fixtures(t, "failures.txtar", 1), fixtures(t, "crater.txtar", 2)) {
		// These hold a whole passing run before they go on.
		if parse(p, f.log).Outcome == run.Pass || f.name == "end-appended-to-start" ||
			f.name == "json-succeeds-before-tests-fail" {
			continue
		}
		for end := range len(f.log) {
			if parse(p, f.log[:end]).Outcome == run.Pass {
				t.Errorf("%s passes when cut after %q", f.name, f.log[max(end-40, 0):end])
				break
			}
		}
	}
}

func TestSettle(t *testing.T) {
	for reported, want := range map[string]string{
		"test-pass":      "pass | | | 0 | |",
		"build-fail:oom": "build-fail | build | infrastructure | 0 | | reported: oom",
		"build-fail:depends-on(reg/a/1.0.0)": "build-fail | build | dependency | 0 | a@1.0.0 | " +
			"reported: depends-on(reg/a/1.0.0)",
		"test-fail:unknown": "test-fail | test | unknown | 0 | |",
		"skipped":           "unknown | | unknown | 0 | |",
	} {
		r := run.Run{Outcome: run.Unknown, Failure: run.Failure{Cause: run.Unexplained}}
		if r.Settle(run.Result(reported)); verdict(r) != want {
			t.Errorf("%s: got %s, want %s", reported, verdict(r), want)
		}
	}
	r := run.Run{Outcome: run.TestFail, Failure: run.Failure{Cause: run.InSubject}}
	if r.Settle("build-fail:oom"); r.Outcome != run.TestFail || r.Failure.Cause != run.InSubject {
		t.Errorf("Crater's result overruled the log: %s", verdict(r))
	}
}

func FuzzParse(f *testing.F) {
	for _, fx := range slices.Concat(allFixtures(f), fixtures(f, "refused.txtar", 0)) {
		f.Add([]byte(fx.log))
	}
	for _, w := range wrappers {
		f.Add([]byte(w.wrap(fixtures(f, "failures.txtar", 1)[7].log, 40)))
	}
	p := newParser(f, "")
	f.Fuzz(func(t *testing.T, data []byte) {
		text := text.Decode(bytes.Clone(data))
		r, recognised := p.Parse(text)
		Explain(text, r.Failure)
		if lines := bytes.Count(text, []byte("\n")) + 1; r.Failure.Line > lines {
			t.Errorf("the evidence is on line %d of %d", r.Failure.Line, lines)
		}
		if recognised && (r.Outcome == run.Pass) != (r.Failure.Cause == "") {
			t.Errorf("outcome %q with cause %q", r.Outcome, r.Failure.Cause)
		}
		shown := r.Failure.Signature + r.Failure.Evidence + r.Failure.Message + r.Subject.String() +
			strings.Join(r.FailedTests, "")
		if strings.ContainsAny(shown, "\x1b\n\r") {
			t.Errorf("control characters in %q", shown)
		}
	})
}
