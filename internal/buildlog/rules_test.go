package buildlog

import (
	"os"
	"strings"
	"testing"

	"depgraph/internal/run"
)

func TestEveryBuiltinRuleHasAFixture(t *testing.T) {
	rules := newParser(t, "").rules
	table, err := os.ReadFile("testdata/rules.tsv")
	if err != nil {
		t.Fatal(err)
	}
	matched := map[*rule]bool{}
	for _, row := range strings.Split(strings.TrimSpace(string(table)), "\n")[1:] {
		cells := strings.Split(row, "\t")
		lines := lines{{text: cells[2], number: 1}}
		var r *rule
		for _, cause := range []run.Cause{run.InInfrastructure, run.InEnvironment, run.InSubject} {
			if r == nil {
				r, _ = rules.match(cause, run.Kind(cells[1]), lines)
			}
		}
		if matched[r] = true; r == nil || r.Label != cells[0] {
			t.Errorf("%q matched %+v, want %s", cells[2], r, cells[0])
		}
	}
	for _, set := range rules.builtin {
		for _, r := range set.rules {
			if !matched[r] {
				t.Errorf("no line of rules.tsv reaches the rule %s: %s", r.Label, r.Pattern)
			}
		}
	}
}

func TestOwnRules(t *testing.T) {
	const log = "   Compiling leaf v1.0.0\nerror: licence server said no\n" +
		" --> /c/registry/src/i/leaf-1.0.0/src/lib.rs:1:1\n\nerror: could not compile `leaf`\n"
	const head = "[[rule]]\nlabel = 'licence'\n"
	for rules, want := range map[string]string{
		head + "pattern = '(?i)LICENCE server'":                             "licence dependency 1",
		head + "pattern = 'licence|license'\ncause = 'infrastructure'":      "licence infrastructure 0",
		head + "pattern = 'licence'\ncause = 'environment'":                 "licence environment 1",
		head + "pattern = 'licence'\ncause = 'subject'\nkinds = ['linker']": " dependency 1",
	} {
		f := parse(newParser(t, rules), log).Failure
		if got := f.Label + " " + string(f.Cause) + " " + string(rune('0'+len(f.Implicated))); got != want {
			t.Errorf("got %q, want %q from:\n%s", got, want, rules)
		}
	}
}

func TestWrongRulesNameTheirLine(t *testing.T) {
	const sound = "[[rule]]\nlabel = 'a'\npattern = 'a'\n\n[[rule]]\n"
	for rest, want := range map[string]string{
		"label = 'b'\npattern = '('":                   "line 7: error parsing regexp",
		"label = 'b'\npattern = 'b'\ncause = 'cosmic'": `line 8: "cosmic" is no cause`,
		"label = 'b'\npatern = 'b'":                    `line 7: unknown key "rule.patern"`,
		"pattern = 'b'":                                "line 5: this rule needs a label",
		"label = b":                                    "line 6: ",
	} {
		if _, err := LoadRules([]byte(sound + rest)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestWhatTheBuiltinRulesCouldGive(t *testing.T) {
	rules := newParser(t, "").rules
	for _, c := range []struct {
		label string
		cause run.Cause
		log   string
		want  bool
	}{
		{"network", run.InEnvironment, "warning: spurious network error\n", true},
		{"network", run.InEnvironment, "", true},
		{"network", run.InEnvironment, "the mirror is asleep\n", false},
		{"network", run.InInfrastructure, "warning: spurious network error\n", false},
		{"missing-toolchain", run.InEnvironment, "cargo is not installed\n", true},
		{"rounding", run.InCompiler, "", false},
	} {
		if got := rules.CouldGive(&run.Failure{Label: c.label, Cause: c.cause}, []byte(c.log)); got != c.want {
			t.Errorf("%+v", c)
		}
	}
}
