package render

import (
	"fmt"
	"strings"

	"depgraph/query"
	"depgraph/query/answer"
)

// AddWords fills in the fields of blame's result that give its evidence as sentences.
func AddWords(r *query.BlameResult) {
	r.Notes = Notes(r.Caveats)
	accused := map[string]bool{}
	for i := range r.Findings {
		addFindingWords(&r.Findings[i], r.Breaks)
		accused[r.Findings[i].Crate] = true
	}
	for _, v := range r.Versions {
		if !accused[v.Crate] {
			if sentences := sentencesOn(v.Crate, r.Breaks); len(sentences) > 0 {
				r.History[v.Crate] = sentences
			}
		}
	}
}

// AddPageWords is AddWords for a reader who lacks the database, and so can follow no pointer to `depgraph history`.
func AddPageWords(r *query.BlameResult) {
	r.Notes = PageNotes(r.Caveats)
	for name, sentences := range HistoryByCrate(r.Breaks) {
		r.History[name] = sentences[:min(len(sentences), mostBreakSentences)]
	}
	for i := range r.Findings {
		f := &r.Findings[i]
		addFindingWords(f, nil)
		f.History = append(f.History, r.History[f.Crate]...)
	}
}

func addFindingWords(f *query.Finding, breaks []answer.Break) {
	f.Missing = whatIsMissing(*f)
	f.History = append([]string{}, sentencesOn(f.Crate, breaks)...)
	for i, rival := range f.RuledOut {
		f.RuledOut[i].Reason = whyRuledOut(rival, f.Crate)
	}
}

// missingWords has the reasons whose words need nothing from the finding.
var missingWords = map[answer.Reason]string{
	answer.MayMisfit:          "such an error in a published crate most often comes from a later release of one of its dependencies",
	answer.RefutedByRebuild:   "rebuilding traced this failure to something else",
	answer.HistoryDisagrees:   "the projects' histories put most of these failures down to something else",
	answer.NoVersionFits:      "the requirements conflict or match no release, which no one version is to blame for",
	answer.MixesVersions:      "the error mixes two of its versions, and either may be innocent",
	answer.ErrorInSubject:     "the error is in the subject's own code, which may be using it wrongly",
	answer.MachineLacks:       "the tests ask for something that the machine lacks, and it may only mark the projects that do",
	answer.MayBeMisused:       "too few of its users fail to rule out that those misuse it",
	answer.MarksKindOfProject: "it may only mark a kind of project that often fails so, since some of its users pass",
	answer.MayBeChance:        "too few projects fail with it to rule out chance",
	answer.UnknownVersion:     "no failing run shows its version; the lockfile of one would",
}

// whatIsMissing puts in words why a finding is no culprit. It is empty for a culprit and for a victim.
func whatIsMissing(f query.Finding) string {
	victims := strings.Join(f.Victims, " or ")
	switch f.Reason {
	case answer.FewProjects:
		return fmt.Sprintf("it was seen in %d of the %d independent projects that a verdict takes", f.Projects, f.ProjectsNeeded)
	case answer.DifferentErrors:
		return fmt.Sprintf("their errors differ, and a verdict takes %d independent projects that fail alike", f.ProjectsNeeded)
	case answer.BuiltUntilBump:
		return "it built until " + strings.Join(f.Suspects, " or ") + " moved, so it is more likely a victim"
	case answer.SeldomNamed:
		return "most of the errors of " + victims + " do not name it"
	case answer.ToolchainFits:
		return "the same versions build on another toolchain, so the fault may as well be in " + victims
	case answer.NoBuildWithout:
		return "no run is certain to have built " + victims + " without these versions"
	case answer.MayBeNoDependency:
		return "some builds compiled it after " + victims + ", so it is at most an optional dependency; a lockfile would show"
	case answer.BuildsForOthers:
		text := "it builds for other subjects, so one of its dependencies may be what breaks it"
		if !f.Reach.HasEdges {
			text += "; their lockfiles would show which"
		}
		return text
	case answer.OthersFit:
		if f.Basis == answer.BreaksAnother {
			return "a fault in " + victims + " itself, or in another of its dependencies, fits about as well"
		}
		return "other packages fit the failures about as well"
	default:
		return missingWords[f.Reason]
	}
}

// needsOwnSentence reports whether a finding needs a sentence on the evidence that it lacks. It does not when another
// sentence says so: of an unknown version, of packages that fit as well, or of a single run. Nor does it ask for
// more projects when one project's history has the answer.
func needsOwnSentence(f query.Finding) bool {
	switch f.Reason {
	case answer.UnknownVersion:
		return false
	case answer.OthersFit:
		return len(f.InseparableFrom) == 0 || f.Basis == answer.BreaksAnother
	case answer.FewProjects:
		return f.Runs > 1 && len(f.History) == 0
	default:
		return whatIsMissing(f) != ""
	}
}

func whyRuledOut(r answer.Rival, accused string) string {
	switch {
	case r.Missed > 0:
		return fmt.Sprintf("%d of the failing projects have %s and not this", r.Missed, accused)
	case r.Alone > r.FailedAlone:
		return fmt.Sprintf("of its %d projects without %s, %d fail", r.Alone, accused, r.FailedAlone)
	}
	return "it fits less well which builds fail and which pass"
}
