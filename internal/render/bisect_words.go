package render

import (
	"fmt"
	"strconv"
	"strings"

	"depgraph/internal/crate"
	"depgraph/internal/plural"
	"depgraph/query/answer"
)

// DescribeBisect fills in the fields of a result that are in words.
func DescribeBisect(a *answer.BisectResult) {
	a.Reason = strings.Join(mapped(a.Grounds, Remark), " ")
	a.Notes = answer.List(mapped(a.Remarks, Remark))
	for i := range a.Trials {
		a.Trials[i].Tried = Trial(a.Trials[i])
	}
}

// Remark puts into words what a search has to say.
func Remark(r answer.Remark) string {
	const mostNamed = 4
	return strings.NewReplacer(
		"{packages}", plural.Series(mapped(r.Packages, lockedPackage), mostNamed),
		"{all packages}", plural.Series(mapped(r.Packages, lockedPackage), len(r.Packages)),
		"{moved}", plural.Series(mapped(r.Moved, lockedPackage), mostNamed),
		"{count}", strconv.Itoa(r.Count),
		"{builds}", plural.Count(r.Count, "build"),
		"{count packages}", plural.Count(r.Count, "package"),
		"{left}", strconv.Itoa(r.Left),
		"{detail}", r.Detail,
		"{from}", r.From,
		"{to}", r.To,
	).Replace(remarkWords[r.Kind])
}

var purposeWords = map[answer.Purpose]string{
	answer.TryProject:       "the project as it is",
	answer.TryResumed:       "the project as it is, since the search was resumed",
	answer.TryFailing:       "the failing lockfile",
	answer.TryGood:          "the good lockfile",
	answer.TryWithoutChange: "the lockfile without that change",
	answer.TryRepair:        "the repair",
	answer.TryFreshClone:    "the repair, as a fresh clone resolves it",
	answer.TryBrokenLock:    "a broken Cargo.lock, to see that the command reads it",
	answer.TryWidened:       "the project as it is, with your files and environment in sight",
}

var baseWords = map[answer.Base]string{
	answer.OnGood:  " in the good lockfile",
	answer.OnTrial: " in an earlier trial's lockfile",
}

// Trial says what a trial tries. The first run of a lockfile names every package that it moved.
func Trial(t answer.BisectTrial) string {
	purpose := purposeWords[t.Purpose]
	if t.Purpose == answer.TryMixture {
		purpose = fmt.Sprintf("%d of %d changes", len(t.Moved), t.Among)
	}
	moved := plural.Series(mapped(t.Moved, lockedPackage), len(t.Moved))
	if moved != "" {
		moved += baseWords[t.Base]
	}
	switch {
	case purpose == "" && t.Again:
		return moved + ", again"
	case purpose == "":
		return moved
	case t.Again:
		return purpose + ", again"
	case moved == "":
		return purpose
	}
	return purpose + ", with " + moved
}

// lockedPackage writes name@version with a space, and shortens a commit as git does.
func lockedPackage(text string) string {
	const shortCommit = 7
	name, version, _ := strings.Cut(text, "@")
	if crate.IsCommit(version) {
		version = version[:min(len(version), shortCommit)]
	}
	return strings.TrimSpace(name + " " + version)
}
