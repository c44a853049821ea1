package render

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"depgraph/internal/plural"
	"depgraph/internal/run"
	"depgraph/query"
	"depgraph/query/answer"
)

// Title names a finding's crate and versions.
func Title(f query.Finding) string {
	return strings.TrimSpace(f.Crate + " " + versionRange(f.Versions))
}

func versionRange(versions []string) string {
	if len(versions) > 3 {
		return fmt.Sprintf("%s to %s (%d versions)", versions[0], versions[len(versions)-1], len(versions))
	}
	return strings.Join(versions, ", ")
}

// VerdictText says what a verdict amounts to.
func VerdictText(f query.Finding) string {
	switch {
	case deref(f.Proof) == answer.Refuted:
		return "cleared by rebuilding"
	case f.Basis == answer.BrokenByAnother:
		return "a victim"
	case deref(f.Proof) == answer.Proven:
		return "culprit, proven by rebuilding"
	case f.Verdict == answer.Culprit && f.Cause == string(run.InEnvironment):
		return "culprit, for something that the machine lacks"
	case f.Verdict == answer.Culprit:
		return "culprit"
	case f.Verdict == answer.Correlated:
		return "correlated, a lead only"
	}
	return "named in a log, not enough evidence to call it a culprit"
}

// Describe says in plain sentences what a finding shows, and no more.
func Describe(f query.Finding) []string {
	sentences := []string{whatHappened(f) + whereItBreaks(f)}
	add := func(sentence string) {
		if sentence != "" {
			sentences = append(sentences, sentence)
		}
	}
	if f.RunsElsewhere > 0 {
		add(fmt.Sprintf("In %s of its %s, another package is given as the cause.",
			number(f.RunsElsewhere), Count(f.Runs, "run")))
	}
	for _, name := range f.With {
		add("It breaks only together with " + strings.TrimSpace(name+" "+versionRange(f.WithVersions[name])) + ".")
	}
	if len(f.WithOneOf) > 0 {
		add("It breaks only together with another crate, and these logs cannot tell which of " + plural.Series(f.WithOneOf, 4) + ".")
	}
	if len(f.Versions) == 0 && f.Step != string(run.Prepare) {
		add("Its version is unknown, since no failing run shows it; the Cargo.lock of one would.")
	}
	if len(f.InseparableFrom) > 0 {
		add("These logs cannot tell it from " + plural.Series(f.InseparableFrom, 4) +
			"; a run of a failing subject with only one of them changed would.")
	}
	if f.MayBeVictim {
		add("It fails wherever it was seen built, so it may be the victim of one of its own dependencies.")
	}
	if deref(f.Proof) == answer.Refuted {
		add("Rebuilding traced this failure to something else.")
	} else if needsOwnSentence(f) {
		add("Not enough evidence: " + whatIsMissing(f) + ".")
	}
	add(mostRecent(f.History))
	add(wayOut(f))
	return sentences
}

// mostBreakSentences is how many of a crate's breaks a finding tells of.
const mostBreakSentences = 2

// mostRecent joins the first few sentences on a crate's breaks.
func mostRecent(sentences []string) string {
	if first, rest := upTo(sentences, mostBreakSentences); len(rest) > 0 {
		return strings.Join(first, " ") + " `depgraph history` has " + Count(len(rest), "more break") + " with it."
	}
	return strings.Join(sentences, " ")
}

func whatHappened(f query.Finding) string {
	who := Count(f.Subjects, "subject") + " (" + Count(f.Projects, "independent project") + ")"
	once := f.Subjects == 1 && len(f.Examples) > 0
	if once {
		name, _, _ := strings.Cut(f.Examples[0].Subject, "@")
		who = cmp.Or(name, path.Base(f.Examples[0].Source))
	}
	n := f.Comparison
	switch f.Basis {
	case answer.Panics:
		if once {
			return "It panicked in " + who + "'s test"
		}
		return "It panicked in the tests of " + who
	case answer.PointedAt:
		if len(f.Victims) == 0 {
			return "Errors in the code of " + who + " point at it"
		}
		return fmt.Sprintf("The errors of %s point at it, in %s", plural.Series(f.Victims, 3), who)
	case answer.BreaksAnother:
		return howItBreaksAnother(f, who)
	case answer.BrokenByAnother:
		return fmt.Sprintf("The evidence points at %s as what breaks it. It failed to build for %s",
			plural.Series(f.BrokenBy, 3), who)
	case answer.Statistics:
		how := "this way"
		if f.ErrorsDiffer {
			how = "in this step, with different errors"
		}
		return fmt.Sprintf("No log names it, but %d of %d independent projects with it fail %s, "+
			"against %d of %d not seen to have it", n.Failed, n.Exposed, how, n.OthersFailed, n.Others)
	case answer.History:
		if f.Projects == 1 {
			return "One project broke when it arrived, and no other change fits as well"
		}
		return Count(f.Projects, "project") + " broke when it arrived, and no other change fits as well"
	case answer.Rebuilding:
		return "The logs do not point at it, but a rebuild failed with it and passed without it"
	case answer.FailsToBuild:
	}
	if f.Step == string(run.Prepare) {
		return "Cargo could not resolve or load it for " + who
	}
	return "It failed to build for " + who
}

func howItBreaksAnother(f query.Finding, who string) string {
	n, victims := f.Comparison, plural.Series(f.Victims, 3)
	text := fmt.Sprintf("%s fails to build in %d of %d projects with it", victims, n.Failed, n.Exposed)
	if n.Exposed == 1 {
		text = fmt.Sprintf("%s failed to build with it for %s", victims, who)
	}
	switch {
	case n.OtherVersions == 0:
		return text + ", and was not seen with its other versions"
	case n.OtherVersionsFailed > 0:
		return fmt.Sprintf("%s, and with its other versions in %d of %d", text, n.OtherVersionsFailed, n.OtherVersions)
	case n.Exposed == 1:
		return text + ", and built with its other versions"
	}
	return text + ", and built with its other versions in " + Count(n.OtherVersions, "project")
}

func whereItBreaks(f query.Finding) string {
	text := "."
	switch {
	case len(f.BreaksOn) > 0 && len(f.WorksOn) > 0:
		text = fmt.Sprintf(", on %s and not on %s.", toolchains(f.BreaksOn), toolchains(f.WorksOn))
	case len(f.BreaksOn) > 1:
		text = ", on every toolchain tried."
	case len(f.BreaksOn) == 1:
		text = ", on " + toolchains(f.BreaksOn) + "."
	}
	if f.Runs == 1 {
		text += " That is one run."
	}
	return text
}

// WaysOut returns the versions that a finding offers, each once.
func WaysOut(f query.Finding) []string {
	return distinct(mapped(f.Clean, func(c answer.CleanVersion) string { return c.Version }))
}

func wayOut(f query.Finding) string {
	ways := WaysOut(f)
	switch {
	case f.Cause == string(run.InEnvironment) && f.Proof == nil:
		return "The machine lacks " + whatIsLacking(f) + " that it needs, so another version is unlikely to help."
	case len(ways) > 1:
		return "Ways out, by release line: " + plural.Series(ways, 3) + ", each of which got past that step."
	case len(ways) == 1 && f.Clean[0].Rebuilt:
		return "Way out: " + ways[0] + ", with which a rebuild passed."
	case len(ways) == 1:
		clean := f.Clean[0]
		text := fmt.Sprintf("Way out: %s, which got past that step for %s",
			clean.Version, Count(clean.Subjects, "subject"))
		if clean.Subjects >= answer.MostWitnesses {
			text += " or more"
		}
		if len(clean.Toolchains) > 0 {
			text += " on " + toolchains(clean.Toolchains)
		}
		return text + "."
	case f.Proof != nil, f.Basis == answer.History:
		return "" // the history, or a rebuild of a git dependency, may know a version that works
	case f.Verdict == answer.Culprit:
		return "No other version on its release line was seen to work in enough projects to be a way out."
	}
	return ""
}

func whatIsLacking(f query.Finding) string {
	if len(f.Examples) == 0 {
		return "something"
	}
	thing, named := strings.CutPrefix(f.Examples[0].Label, "missing-")
	if !named {
		return "something"
	}
	return "a " + strings.Replace(thing, "gpu", "GPU", 1)
}

// DescribeReach says how far a finding's versions reach, and which dependencies hold their users to them.
func DescribeReach(f query.Finding) []string {
	var sentences []string
	if f.Reach.Subjects > f.Subjects {
		sentences = append(sentences, fmt.Sprintf("It is known to reach %s.", Count(f.Reach.Subjects, "subject")))
	}
	if len(f.Reach.Dominators) > 0 && f.Cause != string(run.InEnvironment) {
		sentences = append(sentences, describeDominators(f.Reach))
	}
	if len(f.Family) > 0 {
		sentences = append(sentences, "It moves in step with "+plural.Series(f.Family, 6)+".")
	}
	return sentences
}

// describeCounts gives the comparison behind a finding.
func describeCounts(f query.Finding) []string {
	var sentences []string
	add := func(format string, args ...any) { sentences = append(sentences, fmt.Sprintf(format, args...)) }
	add("Counts: %s, %s, %s. Releases, siblings and forks of one code base count once.",
		Count(f.Runs, "run"), Count(f.Subjects, "subject"), Count(f.Projects, "independent project"))
	n := f.Comparison
	switch {
	case f.Basis == answer.Statistics:
		add("Compared with: projects that reached the %s step. Those of the same size and age predict %.1f "+
			"failures among its %d; there are %d.", f.Step, n.Expected, n.Exposed, n.Failed)
		if n.OtherVersions > 0 {
			add("With its other versions, this failure is in %d of %s.",
				n.OtherVersionsFailed, Count(n.OtherVersions, "project"))
		}
	case f.Basis == answer.BreaksAnother:
		add("Compared with: projects in which the same versions of %s built on the same toolchains.",
			plural.Series(f.Victims, 3))
	case f.Basis == answer.History:
		add("Compared with: each project's last run before the break.")
	case n.Exposed == 1:
		add("Compared with: nothing, since no other project was seen to build it on those toolchains.")
	case n.Exposed > 1:
		add("Compared with: the projects seen to build it on those toolchains. It fails in %d of %d.",
			n.Failed, n.Exposed)
	}
	if f.Missing != "" && !needsOwnSentence(f) {
		add("Missing: %s.", f.Missing)
	}
	for _, r := range f.RuledOut {
		add("Ruled out %s %s: %s.", r.Crate, versionRange(r.Versions), r.Reason)
	}
	return sentences
}
