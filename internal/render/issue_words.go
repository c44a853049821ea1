package render

import (
	"fmt"
	"slices"
	"strings"

	"depgraph/internal/crate"
	"depgraph/internal/plural"
	"depgraph/internal/run"
	"depgraph/query/answer"
)

// IssueSize counts an issue's subjects, and for a known issue those that it did not have before.
func IssueSize(issue answer.Issue) string {
	size := Count(len(issue.Subjects), "subject")
	if repeatsSubjects(issue) {
		size = Count(len(issue.Subjects), "run") + " of " + Count(len(distinct(issue.Subjects)), "subject")
	}
	if len(issue.KnownIn) > 0 && issue.NewSubjects > 0 {
		size += fmt.Sprintf(" (%d new)", issue.NewSubjects)
	}
	return size
}

// repeatsSubjects reports whether an issue lists a subject for several runs, as it does for a project's CI.
func repeatsSubjects(issue answer.Issue) bool {
	return len(distinct(issue.Subjects)) < len(issue.Subjects)
}

// DescribeIssue says in sentences how large an issue is, where it surfaces, and what else is known of it.
func DescribeIssue(issue answer.Issue) []string {
	return append([]string{IssueSize(issue) + ".", whereItSurfaces(issue)}, issueRemarks(issue)...)
}

func issueRemarks(issue answer.Issue) (sentences []string) {
	if len(issue.KnownIn) > 0 {
		sentences = append(sentences, "Known from "+plural.Series(issue.KnownIn, 3)+".")
	}
	if len(issue.Flaky) > 0 {
		flaky := plural.Series(mapped(issue.Flaky, Subject), 5)
		sentences = append(sentences, "Flaky, since they both pass and fail on one toolchain: "+flaky+".")
	}
	if len(issue.Refuted) > 0 {
		sentences = append(sentences, "Refuted by a rebuild, and so no root: "+plural.Series(issue.Refuted, 5)+".")
	}
	var twice []string
	for i, regression := range issue.Runs {
		if len(regression.OtherCauses) > 0 {
			twice = append(twice, Subject(issue.Subjects[i]))
		}
	}
	if len(twice) > 0 {
		sentences = append(sentences, "With a second cause too: "+plural.Series(twice, 3)+".")
	}
	if len(issue.AlsoBreaks) > 0 {
		others := plural.Series(mapped(issue.AlsoBreaks, Subject), 3)
		sentences = append(sentences, "Filed under another issue, but with this error too: "+others+".")
	}
	return sentences
}

// whereItSurfaces avoids the word "cause": the toolchain is what changed, and the code only shows it.
func whereItSurfaces(issue answer.Issue) string {
	counts := map[string]int{}
	for _, regression := range issue.Runs {
		counts[surface(run.Cause(regression.Cause))]++
	}
	places := commonestFirst(counts)
	if len(places) > 1 {
		places = mapped(places, func(place string) string { return fmt.Sprintf("%s for %d", place, counts[place]) })
	}
	return "It surfaces " + plural.Series(places, len(places)) + "."
}

func surface(cause run.Cause) string {
	switch cause {
	case run.InDependency:
		return "in a dependency"
	case run.InSubject:
		return "in the subject's own code"
	case run.InCompiler:
		return "as a crash of the compiler"
	case run.InEnvironment, run.InInfrastructure:
		return "as something that the machine lacks"
	default:
		return "at a place that the log does not show"
	}
}

// CrateRoots is those of an issue's roots that are versions of one crate.
type CrateRoots struct {
	Crate    string
	Roots    []answer.Root // in the order of their versions
	Subjects int
	noun     string // what Subjects counts: "run" where one subject has several
}

// RootsByCrate returns an issue's roots by crate, the one that broke the most first.
func RootsByCrate(issue answer.Issue) []CrateRoots {
	noun := "subject"
	if repeatsSubjects(issue) {
		noun = "run"
	}
	var crates []CrateRoots
	for _, root := range issue.RootDetails {
		if len(crates) == 0 || crates[len(crates)-1].Crate != root.Crate {
			crates = append(crates, CrateRoots{Crate: root.Crate, noun: noun})
		}
		last := &crates[len(crates)-1]
		last.Roots = append(last.Roots, root)
		last.Subjects += root.Subjects
	}
	slices.SortStableFunc(crates, func(a, b CrateRoots) int { return b.Subjects - a.Subjects })
	return crates
}

// Title names the crate and its versions.
func (c CrateRoots) Title() string {
	versions := mapped(c.Roots, func(root answer.Root) string { return crate.JoinCommit(root.Version, root.GitCommit) })
	if len(versions) == 1 {
		return Subject(strings.TrimSuffix(c.Crate+"@"+versions[0], "@"))
	}
	return c.Crate + " " + versionRange(slices.DeleteFunc(versions, func(v string) bool { return v == "" }))
}

// Describe says how many subjects the crate broke, and the ways out.
func (c CrateRoots) Describe() string {
	text := Count(c.Subjects, c.noun) + "."
	var ways, proven, triggers []string
	for _, root := range c.Roots {
		triggers = append(triggers, root.BrokenBy...)
		if deref(root.Proof) == answer.Proven {
			proven = append(proven, crate.JoinCommit(root.Version, root.GitCommit))
		}
		if root.Clean != nil && !slices.Contains(ways, *root.Clean) {
			ways = append(ways, *root.Clean)
		}
	}
	if len(triggers) > 0 {
		text += " It is a victim: the evidence points at " + plural.Series(distinct(triggers), 3) + "."
	}
	switch {
	case len(proven) == len(c.Roots):
		text += " Proven by a rebuild."
	case len(proven) > 0:
		text += " Proven by a rebuild for " + plural.Series(proven, 3) + "."
	}
	switch {
	case len(ways) == 1:
		text += " Way out: " + ways[0] + "."
	case len(ways) > 1:
		text += " Ways out, by release line: " + plural.Series(ways, 3) + "."
	}
	return text
}
