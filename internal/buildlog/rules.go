package buildlog

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"sync"

	"depgraph/internal/buildlog/unwrap"
	"depgraph/internal/run"
	"depgraph/internal/text"
)

//go:embed rules.toml
var builtinRules []byte

const (
	cancelledLabel = "cancelled"
	toolchainLabel = "missing-toolchain" // the one built-in label that comes from package dialect, and from no rule
)

// Rules give failures a label, and perhaps a cause, by the text that they print.
type Rules struct {
	builtin map[run.Cause]*ruleSet
	own     []*rule
}

type rule struct {
	Label     string     `toml:"label"`
	Pattern   string     `toml:"pattern"`
	Cause     run.Cause  `toml:"cause"`
	Kinds     []run.Kind `toml:"kinds"`     // the kinds of failure that it applies to; all when empty
	Blameless bool       `toml:"blameless"` // the dependency in which it surfaces is not implicated

	expression *Pattern
}

var loadBuiltin = sync.OnceValues(func() (map[run.Cause]*ruleSet, error) {
	rules, err := parseRules(builtinRules)
	if err != nil {
		return nil, err
	}
	sets := map[run.Cause]*ruleSet{}
	for _, r := range rules {
		if sets[r.Cause] == nil {
			sets[r.Cause] = &ruleSet{needles: map[uint32][]needle{}}
		}
		err = sets[r.Cause].add(r)
		if err != nil {
			return nil, err
		}
	}
	return sets, nil
})

// LoadRules returns the built-in rules, and before them those of a user's TOML file, which may be empty.
func LoadRules(own []byte) (*Rules, error) {
	builtin, err := loadBuiltin()
	if err != nil {
		return nil, fmt.Errorf("built-in rules: %w", err)
	}
	rules := &Rules{builtin: builtin}
	rules.own, err = parseRules(text.Decode(own))
	return rules, err
}

func (r *rule) appliesTo(kind run.Kind) bool {
	return len(r.Kinds) == 0 || slices.Contains(r.Kinds, kind)
}

// excerpt returns the evidence in a line, which in a rustc command line comes at the very end.
func (r *rule) excerpt(line string) string {
	if len(line) > longestEvidence {
		at := r.expression.FindStringIndex(line)
		if at != nil && at[1] > longestEvidence {
			return "…" + excerpt(line[max(at[0]-longestEvidence/8, 0):], longestEvidence)
		}
	}
	return excerpt(line, longestEvidence)
}

// match returns the first built-in rule of a cause that one of the lines meets, and the first such line.
func (rules *Rules) match(cause run.Cause, kind run.Kind, groups ...lines) (*rule, line) {
	return rules.builtin[cause].match(kind, groups)
}

// applyOwn lets the first of the user's rules that matches a line of the log overrule the diagnosis.
func (rules *Rules) applyOwn(log string, f *run.Failure) {
	for _, r := range rules.own {
		if !r.appliesTo(f.Kind) {
			continue
		}
		if at, found := r.firstMatch(log); found {
			r.overrule(f, at)
			return
		}
	}
}

// firstMatch returns the first line of a whole log that the rule matches.
func (r *rule) firstMatch(log string) (line, bool) {
	if !r.expression.mayMatch(log) {
		return line{}, false
	}
	for from := unwrap.NewReader(log); from.Next(); {
		if r.expression.matches(from.Text) {
			return line{text: strings.TrimSpace(from.Text), number: from.Number}, true
		}
	}
	return line{}, false
}

func (r *rule) overrule(f *run.Failure, at line) {
	f.Overrule(r.ruling())
	if f.Line == 0 {
		f.Line = at.number
		f.Evidence = r.excerpt(at.text)
		f.Message = f.Evidence
		f.Signature = excerpt(mask(f.Evidence), longestSignature)
	}
}

func (r *rule) ruling() run.Ruling {
	return run.Ruling{Label: r.Label, Cause: r.Cause, Blameless: r.Blameless}
}

// RulingOf returns what the user's rule that labelled a failure said, and zero if none did.
func (rules *Rules) RulingOf(f *run.Failure) run.Ruling {
	for _, r := range rules.own {
		if r.Label == f.Label && (r.Cause == "" || r.Cause == f.Cause) {
			return r.ruling()
		}
	}
	return run.Ruling{}
}

// CouldGive reports whether a built-in rule could have given a failure its label and its cause.
// The rule must also match a line of the log, unless that is empty.
func (rules *Rules) CouldGive(f *run.Failure, log []byte) bool {
	if f.Label == toolchainLabel && f.Cause == run.InEnvironment {
		return true
	}
	set := rules.builtin[f.Cause]
	return set != nil && slices.ContainsFunc(set.rules, func(r *rule) bool {
		if r.Label != f.Label {
			return false
		}
		_, found := r.firstMatch(unwrap.Text(view(log)))
		return found || len(log) == 0
	})
}
