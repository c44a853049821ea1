package render

import (
	"fmt"
	"slices"
	"strings"

	"depgraph/internal/crate"
	"depgraph/internal/plural"
	"depgraph/internal/run"
	"depgraph/query"
	"depgraph/query/answer"
)

// Conclusion answers the question "is any version of this crate the cause, and if not, what is?".
type Conclusion struct {
	Tone     Tone
	Headline string
	Detail   string // whether to pin it, and what else bears on the answer
}

// Conclude words what the findings say of a crate, or of those of its versions that were asked about.
func Conclude(r *query.BlameResult, c query.BlameCrate) Conclusion {
	var all []Conclusion
	for _, f := range r.Findings {
		if conclusion, bears := concludeFrom(r, c, &f); bears {
			all = append(all, conclusion)
		}
	}
	if len(all) == 0 {
		return concludeWithoutFinding(r, c)
	}
	slices.SortStableFunc(all, func(a, b Conclusion) int { return answer.TrueFirst(a.Tone == Bad, b.Tone == Bad) })
	first := all[0]
	others := slices.DeleteFunc(distinct(mapped(all, func(c Conclusion) string { return c.Headline })),
		func(headline string) bool { return headline == first.Headline })
	if len(others) > 0 {
		first.Detail += " As for other failures, " + others[0]
	}
	if len(others) > 1 {
		first.Detail += " It is in " + Count(len(others)-1, "more finding") + "."
	}
	return first
}

// concludeFrom words a crate's part in one finding, if it has one.
func concludeFrom(r *query.BlameResult, c query.BlameCrate, f *query.Finding) (_ Conclusion, bears bool) {
	isThis := func(name string) bool { return crate.SameName(name, c.Name) }
	// A party's versions are those that the failures show, and none of them may have been asked about.
	party := func(byCrate map[string][]string) (title string, isAsked bool) {
		versions := byCrate[c.Name]
		title = withVersions(c.Name, versions)
		return title, !c.Opened || slices.ContainsFunc(c.Ranges, func(row answer.Range) bool {
			return slices.Contains(versions, row.Versions[0])
		})
	}
	switch {
	case isThis(f.Crate):
		return concludeOnAccused(r, f), true
	case slices.ContainsFunc(f.With, isThis) && f.Verdict == answer.Culprit:
		title, isAsked := party(f.WithVersions)
		return Conclusion{Bad, title + " caused failures, but only together with " + accused(f) + ".",
			"Move either of them. " + howToLeave(f)}, isAsked
	case slices.ContainsFunc(f.With, isThis):
		title, isAsked := party(f.WithVersions)
		return concludeOnPossibleHalf(title, f), isAsked
	case slices.ContainsFunc(f.WithOneOf, isThis):
		return concludeOnPossibleHalf(c.Name, f), sharesFailures(c, f)
	case slices.ContainsFunc(f.Victims, isThis) && f.Verdict == answer.Culprit:
		title, isAsked := party(f.VictimVersions)
		return Conclusion{Plain, title + " failed to build, but the cause is " + accused(f) + ".",
			"Move that, not " + c.Name + ". " + howToLeave(f)}, isAsked
	case slices.ContainsFunc(f.InseparableFrom, isThis):
		return Conclusion{Warning, c.Name + " may be a cause: these logs cannot tell it from " + accused(f) + ".", notYet}, sharesFailures(c, f)
	}
	return Conclusion{}, false
}

// sharesFailures is for a crate that only may be a party. Nothing gives its versions, so it goes by the failures of those asked about.
func sharesFailures(c query.BlameCrate, f *query.Finding) bool {
	isOfFinding := func(share answer.Share) bool { return share.Finding == f.ID }
	return !c.Opened || slices.ContainsFunc(sumOfRuns(c.Ranges).ExplainedBy, isOfFinding)
}

const notYet = "Do not pin it on this evidence alone."

func concludeOnPossibleHalf(title string, f *query.Finding) Conclusion {
	return Conclusion{Warning, title + " may have caused failures together with " + accused(f) + ", but that is only a lead.", notYet}
}

func concludeOnAccused(r *query.BlameResult, f *query.Finding) Conclusion {
	title := accused(f)
	switch {
	case f.Is(answer.Refuted):
		return Conclusion{Good, "A rebuild cleared " + title + ".", "There is no reason to pin it."}
	case f.Basis == answer.BrokenByAnother:
		return concludeOnVictim(r, f)
	case f.Cause == string(run.InEnvironment) && f.Proof == nil:
		return Conclusion{
			Warning, fmt.Sprintf("%s failed in %s, for want of %s on the machine.", title, Count(f.Runs, "run"), whatIsLacking(*f)),
			"Mend the machine, since another version is unlikely to help.",
		}
	case f.Verdict == answer.Culprit:
		return Conclusion{Bad, culpritHeadline(f), howToLeave(f)}
	case f.Verdict == answer.Correlated:
		return Conclusion{Warning, title + " may have caused " + failuresOf(f) + ", but that is only a lead.", notYet}
	}
	return Conclusion{Warning, "The logs name " + title + " in " + failuresOf(f) + ", but do not show that it is the cause.", notYet}
}

// culpritHeadline has the doubts that are left of a culprit, since many read no further.
func culpritHeadline(f *query.Finding) string {
	text := accused(f)
	if len(f.InseparableFrom) > 0 {
		text += ", or a crate that comes with it,"
	}
	text += " caused " + failuresOf(f)
	if f.MayBeVictim {
		text += ", unless one of its own dependencies broke it"
	}
	return text + "."
}

func concludeOnVictim(r *query.BlameResult, victim *query.Finding) Conclusion {
	for _, f := range r.AllFindings {
		if slices.Contains(victim.BrokenBy, f.Crate) && slices.Contains(f.Victims, victim.Crate) && f.Verdict == answer.Culprit {
			return Conclusion{Plain, accused(victim) + " failed to build, but the cause is " + accused(&f) + ".",
				"Move that, not " + victim.Crate + ". " + howToLeave(&f)}
		}
	}
	triggers := plural.Series(victim.BrokenBy, 3)
	return Conclusion{Plain, accused(victim) + " failed to build, but the evidence points at " + triggers + ".", notYet}
}

func failuresOf(f *query.Finding) string {
	if f.Runs == 0 {
		return "the failure of a project that was rebuilt"
	}
	text := Count(f.Runs, "failure")
	if f.Projects > 1 {
		text = "the failures of " + Count(f.Projects, "project")
	}
	if len(f.With) > 0 {
		text += ", together with " + plural.Series(f.With, 3)
	}
	if len(f.WithOneOf) > 0 {
		text += ", together with another crate"
	}
	if len(f.BreaksOn) > 0 && len(f.WorksOn) > 0 {
		text += ", on " + toolchains(f.BreaksOn)
	}
	return text
}

func howToLeave(f *query.Finding) string {
	ways := WaysOut(*f)
	switch {
	case f.Cause == string(run.InEnvironment) && f.Proof == nil:
		return "The machine lacks something that " + f.Crate + " needs."
	case len(ways) == 0:
		return "No other version of " + f.Crate + " is known to mend that; `depgraph bisect` can find one."
	}
	return "Use " + f.Crate + " " + strings.Join(ways, " or ") + " instead."
}

// concludeWithoutFinding says what does explain the failures of a crate's users.
func concludeWithoutFinding(r *query.BlameResult, c query.BlameCrate) Conclusion {
	tally := c.Tally
	headline := "No version of " + c.Name + " is shown to cause a failure."
	if c.Opened {
		versions := mapped(c.Ranges, func(row answer.Range) string { return row.Versions[0] })
		headline = "Nothing shows that " + withVersions(c.Name, versions) + " caused a failure."
		tally = sumOfRuns(c.Ranges)
	}
	var sentences []string
	add := func(format string, args ...any) { sentences = append(sentences, fmt.Sprintf(format, args...)) }
	switch {
	case tally.Runs == 0:
		add("No run that counts has it as a dependency. Its runs as a subject, if it has any, are not counted here.")
	case tally.FailedRuns == 0 && tally.Runs == 1:
		add("Its one run passed.")
	case tally.FailedRuns == 0:
		add("Its %s all passed.", Count(tally.Runs, "run"))
	default:
		add("Of its %s, %s.", Count(tally.Runs, "run"), failedRuns(r, answer.Range{Tally: tally}, 3))
	}
	if tally.Runs > 0 && !slices.ContainsFunc(c.Ranges, func(row answer.Range) bool { return row.Built }) {
		add("No run is known to have built it, so that says little of whether it works.")
	}
	if inBreaks := r.History[c.Name]; len(inBreaks) > 0 {
		add("%s", mostRecent(inBreaks))
		return Conclusion{Warning, headline, strings.Join(sentences, " ")}
	}
	if f := culpritAmong(r, tally, c.Family); f != nil {
		add("But it moves in step with %s, which is a culprit. %s", accused(f), howToLeave(f))
		return Conclusion{Warning, headline, strings.Join(sentences, " ")}
	}
	add("These runs give no reason to pin it.")
	if tally.FailedRuns > 0 {
		if f := r.Finding(tally.ExplainedBy[0].Finding); f != nil && f.Verdict == answer.Culprit && len(f.Clean) > 0 {
			add("To mend those that %[1]s broke, take %[1]s %[2]s.", f.Crate, strings.Join(WaysOut(*f), " or "))
		}
	}
	return Conclusion{Good, headline, strings.Join(sentences, " ")}
}

// culpritAmong returns the culprit that explains the most of some failures, among those on some crates, or nil.
func culpritAmong(r *query.BlameResult, t answer.Tally, crates []string) *query.Finding {
	for _, share := range t.ExplainedBy {
		if f := r.Finding(share.Finding); f != nil && f.Verdict == answer.Culprit && slices.Contains(crates, f.Crate) {
			return f
		}
	}
	return nil
}

// sumOfRuns adds up the runs of some rows. A run with two versions of the crate counts for each.
func sumOfRuns(rows []answer.Range) answer.Tally {
	var sum answer.Tally
	for _, row := range rows {
		sum.Runs += row.Runs
		sum.FailedRuns += row.FailedRuns
		for _, share := range row.ExplainedBy {
			isSame := func(other answer.Share) bool { return other.Kind == share.Kind && other.Finding == share.Finding }
			if at := slices.IndexFunc(sum.ExplainedBy, isSame); at >= 0 {
				sum.ExplainedBy[at].Runs += share.Runs
			} else {
				sum.ExplainedBy = append(sum.ExplainedBy, share)
			}
		}
	}
	slices.SortStableFunc(sum.ExplainedBy, func(a, b answer.Share) int { return b.Runs - a.Runs })
	return sum
}

var shareWords = map[answer.ExplanationKind]string{
	answer.BySubject:     "in the subject's own code",
	answer.ByEnvironment: "from the machine",
	answer.ByFlakyTest:   "from a flaky test",
	answer.Unexplained:   "for reasons not yet known",
}

// failedRuns gives the commonest few explanations of some failures: "26 failed: 20 in pastey 0.1.1, 6 from the machine".
// The row's own finding is always among them.
func failedRuns(r *query.BlameResult, row answer.Range, most int) string {
	_, rest := upTo(row.ExplainedBy, most)
	var parts []string
	left := row.FailedRuns
	for i, share := range row.ExplainedBy {
		if len(rest) <= 1 || i < most || row.Finding != 0 && share.Finding == row.Finding {
			parts = append(parts, number(share.Runs)+" "+whereItFailed(r, share))
			left -= share.Runs
		}
	}
	if left > 0 {
		parts = append(parts, number(left)+" for other reasons")
	}
	return number(row.FailedRuns) + " failed: " + strings.Join(parts, ", ")
}

// whyItFailed gives one run's explanation.
func whyItFailed(r *query.BlameResult, e *answer.Explanation) string {
	if e.Source == answer.BumpsBroke {
		return "failed when a dependency moved, but no one change stands out"
	}
	return "failed " + whereItFailed(r, answer.Share{Kind: e.Kind, Finding: e.Finding})
}

func whereItFailed(r *query.BlameResult, share answer.Share) string {
	f := r.Finding(share.Finding)
	if f == nil {
		return shareWords[share.Kind]
	}
	name := f.Crate // a list of versions would be lost among the other shares
	if len(f.Versions) == 1 {
		name = accused(f)
	}
	switch {
	case f.Cause == string(run.InEnvironment) && f.Proof == nil:
		return "for what " + name + " needs of the machine"
	case f.Verdict == answer.Culprit:
		return "in " + name
	}
	return "perhaps in " + name
}

func accused(f *query.Finding) string { return withVersions(f.Crate, f.Versions) }

// withVersions is a crate's name and some versions, as a part of a sentence.
func withVersions(name string, versions []string) string {
	const mostListed = 3
	if len(versions) > mostListed {
		return name + " " + versionRange(versions)
	}
	return strings.TrimSpace(name + " " + plural.Series(versions, mostListed))
}
