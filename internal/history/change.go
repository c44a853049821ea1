package history

import (
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
)

// verdict is the answer to "what changed?".
type verdict struct {
	changed       Change
	also          []Change
	reason        string
	suspectsBumps bool // a dependency is the cause, or is among the changes that could be
}

// whatChanged lists the changes between the last good and the first bad runs, and rules out those that the
// failure or the other jobs speak against. If several are left it does not guess. The bumps must be ranked.
func (q *inquiry) whatChanged() verdict {
	if len(q.compared) == 0 {
		return verdict{changed: Unknown, reason: "No earlier run got past this point, so none can be compared."}
	}
	all := q.changes()
	if q.trail.kind == failedTool && !q.isOfMachine() {
		const reason = "The tool and its dependencies are not the project's, and may change with each install."
		return verdict{changed: Unknown, also: all, reason: reason}
	}
	if len(all) == 0 {
		return verdict{changed: Unknown, reason: strings.TrimSpace("No change is seen. " + q.unstated())}
	}
	left, reason := q.narrow(slices.Clone(all))
	v := verdict{changed: Unknown, also: all, reason: reason, suspectsBumps: slices.Contains(left, Dependency)}
	switch {
	case len(left) > 1:
		v.reason = "It could be " + describeChanges(left, "or") + ": the logs do not tell them apart."
	case len(left) == 1:
		v.changed = left[0]
		v.also = without(all, v.changed)
	}
	if len(all) == 1 && len(left) == 1 {
		v.reason = "No other change is seen."
	}
	v.reason = strings.TrimSpace(v.reason + " " + q.unstated())
	return v
}

// unstated warns of what may have changed without the logs saying so.
func (q *inquiry) unstated() string {
	good, bad := q.compared[0].good, q.compared[0].first()
	var missing []string
	if good.Commit == "" || bad.Commit == "" {
		missing = append(missing, "the commit")
	}
	if good.Rustc == "" || bad.Rustc == "" {
		missing = append(missing, "rustc's version")
	}
	if len(missing) == 0 {
		return ""
	}
	return "The logs do not give " + english.WordSeries(missing, "or") + ", which may have changed too."
}

// changes returns what differs between good and bad runs.
func (q *inquiry) changes() []Change {
	var changes []Change
	if len(q.bumps) > 0 {
		changes = append(changes, Dependency)
	}
	if differs(q.compared[0].good.Commit, q.compared[0].first().Commit) {
		changes = append(changes, Commit)
	}
	if q.differsInEveryJob(func(b *build) string { return b.Rustc }) {
		changes = append(changes, Toolchain)
	}
	if q.differsInEveryJob(func(b *build) string { return b.Runner }) {
		changes = append(changes, Runner)
	}
	return changes
}

func differs(before, after string) bool { return before != "" && after != "" && before != after }

// differsInEveryJob reports whether something changed, and no job broke without that change. A
// nightly toolchain changes every night, but it is not the cause if the stable job broke as well.
func (q *inquiry) differsInEveryJob(value func(*build) string) bool {
	if !differs(value(q.compared[0].good), value(q.compared[0].first())) {
		return false
	}
	began := q.compared[0].first().round.number
	return !slices.ContainsFunc(q.spells, func(s *spell) bool {
		brokeWithIt := s.good != nil && s.good.round.number < began
		return brokeWithIt && value(s.good) != "" && value(s.good) == value(s.first())
	})
}

func without(changes []Change, unwanted ...Change) []Change {
	return slices.DeleteFunc(slices.Clone(changes), func(c Change) bool { return slices.Contains(unwanted, c) })
}

func describeChanges(changes []Change, conjunction string) string {
	words := make([]string, len(changes))
	for i, c := range changes {
		words[i] = "the " + string(c)
		if c == Dependency {
			words[i] = "a dependency"
		}
	}
	return english.WordSeries(words, conjunction)
}
