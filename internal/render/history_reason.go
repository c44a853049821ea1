package render

import (
	"strings"

	"github.com/dustin/go-humanize/english"

	"depgraph/internal/plural"
	"depgraph/query"
	"depgraph/query/answer"
)

// AddHistoryWords fills in the fields of history's result that give its evidence as sentences.
func AddHistoryWords(r *query.HistoryResult) {
	r.Notes = Notes(r.Caveats)
	for i := range r.Breaks {
		b := &r.Breaks[i]
		b.Reason = whyChanged(*b)
		for j := range b.Suspects {
			s := &b.Suspects[j]
			s.Reason = whySuspected(*b, *s)
			s.Doubt = doubtOf(s.Obstacle)
		}
	}
}

var groundWords = map[answer.Ground]string{
	answer.NoGoodRun:        "No earlier run got past this point, so none can be compared.",
	answer.ToolInstall:      "The tool and its dependencies are not the project's, and may change with each install.",
	answer.NoChangeSeen:     "No change is seen.",
	answer.OnlyChange:       "No other change is seen.",
	answer.BumpsRuledOut:    "None of the bumps that arrived can have caused this failure.",
	answer.BumpProven:       "A rebuild proved it.",
	answer.CompilerCrashed:  "The compiler crashed.",
	answer.MachineFault:     "The machine lacks something, whatever the toolchain.",
	answer.ImageChanged:     "The machine lacks something, and its image changed.",
	answer.NoBumpNeedsIt:    "No bump is of the package that needs it.",
	answer.NoMachineFault:   "Nothing in the failure points at the machine.",
	answer.PassedWithBumps:  "Another job got past this point with the same bumps.",
	answer.ErrorNamesBump:   "The failure points at a package that was bumped.",
	answer.EndedByToolchain: "It ended with another toolchain, and with the bumps and the failing package as they were.",
	answer.EndedByRevert:    "The break ended when a bump was taken back.",
	answer.BotCommit:        "The commit is a bot's update of the dependencies.",
	answer.DependencyFails:  "The failure is in a dependency, not in the project's code.",
	answer.EndedOnSameCode:  "The break ended without another commit.",
}

// whyChanged says why a break is put down to its change, and what else may have changed unseen.
func whyChanged(b answer.Break) string {
	var sentences []string
	for _, ground := range b.Grounds {
		sentence := groundWords[ground]
		if ground == answer.SeveralFit {
			candidates := english.WordSeries(mapped(b.Candidates, changeName), "or")
			sentence = "It could be " + candidates + ": the logs do not tell them apart."
		}
		sentences = append(sentences, sentence)
	}
	if len(b.Unstated) > 0 {
		unstated := english.WordSeries(mapped(b.Unstated, unstatedName), "or")
		sentences = append(sentences, "The logs do not give "+unstated+", which may have changed too.")
	}
	return strings.Join(sentences, " ")
}

func changeName(change answer.Change) string {
	if change == answer.DependencyChange {
		return "a dependency"
	}
	return "the " + string(change)
}

func unstatedName(change answer.Change) string {
	if change == answer.ToolchainChange {
		return "rustc's version"
	}
	return changeName(change)
}

// whySuspected gives the evidence for or against a bump.
func whySuspected(b answer.Break, s answer.Suspect) string {
	const mostProjects = 3
	failing := english.WordSeries(b.FailingCrates, "or")
	words := map[answer.Clue]string{
		answer.RebuildProved:  "a rebuild failed with it and passed without it",
		answer.RebuildRefuted: "a rebuild traced the failure to something else",
		answer.NotNeeded:      failing + " does not depend on it",
		answer.NotCompiled:    "a failing run had not compiled it",
		answer.NotShared:      "another job or project broke in the same way without it",
		answer.FailsItself:    "it is the package that fails",
		answer.NamedInError:   "the error points at it",
		answer.Needed:         failing + " depends on it",
		answer.ViaFeatures:    "it is not below " + failing + ", but may have turned on one of its features",
		answer.OnlyBump:       "it is the only bump that arrived",
		answer.Arrived:        "it arrived with the first failure",
		answer.RemovedAtEnd:   "the break ended when it went away",
		answer.BackAtEnd:      "the break ended when it went back to " + deref(s.EndedAt),
		answer.MovedAtEnd:     "the break ended when it moved to " + deref(s.EndedAt),
		answer.StayedAtEnd:    "it was still there when the break ended",
		answer.KnownCulprit:   "blame calls it a culprit",
		answer.BrokeOthers:    "it also arrived with a break in " + plural.Series(s.AlsoBroke, mostProjects),
	}
	return strings.Join(mapped(s.Clues, func(clue answer.Clue) string { return words[clue] }), "; ")
}
