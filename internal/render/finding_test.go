package render

import (
	"strings"
	"testing"

	"depgraph/query"
	"depgraph/query/answer"
)

func TestATriggersCountsReadAsASentence(t *testing.T) {
	for want, counts := range map[string]answer.Comparison{
		"kiln failed to build with it for app, and built with its other versions.": {
			Failed: 1, Exposed: 1, OtherVersions: 1,
		},
		"kiln fails to build in 3 of 3 projects with it, and built with its other versions in 1 project.": {
			Failed: 3, Exposed: 3, OtherVersions: 1,
		},
		"kiln fails to build in 8 of 9 projects with it, and with its other versions in 1 of 20.": {
			Failed: 8, Exposed: 9, OtherVersionsFailed: 1, OtherVersions: 20,
		},
		"kiln fails to build in 2 of 2 projects with it, and was not seen with its other versions.": {
			Failed: 2, Exposed: 2,
		},
	} {
		f := query.Finding{
			Basis: answer.BreaksAnother, Victims: []string{"kiln"}, Comparison: counts,
			Subjects: counts.Failed, Examples: []answer.Evidence{{Subject: "app@0.1.0"}},
		}
		if got := Describe(f)[0]; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestARefutedFindingDoesNotAskForMoreEvidence(t *testing.T) {
	f := query.Finding{Crate: "mesh", Verdict: answer.Named, Proof: new(answer.Refuted), Missing: "a reason"}
	text := strings.Join(Describe(f), " ")
	if !strings.Contains(text, "Rebuilding traced this failure") || strings.Contains(text, "Not enough evidence") {
		t.Error(text)
	}
}

func TestCheckSpeaksOfUnseenPackagesOnlyIfThereAreSome(t *testing.T) {
	for seen, want := range map[int]string{
		5: "0 findings among 5 locked packages.\n",
		3: "0 findings among 5 locked packages. The logs say nothing of 2 of those, which no run is known to have had.\n",
	} {
		got := answerText(t, Table, func(o *Output) { o.Check(&query.CheckResult{Packages: 5, Seen: seen}) })
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAHeadlineKeepsTheDoubtsOfItsFinding(t *testing.T) {
	f := &query.Finding{Crate: "mesh", Versions: []string{"1.0.0"}, Verdict: answer.Culprit, Projects: 3, Subjects: 3}
	if got := culpritHeadline(f); strings.Contains(got, " or ") || strings.Contains(got, "unless") {
		t.Error(got)
	}
	f.InseparableFrom, f.MayBeVictim = []string{"kiln"}, true
	if got := culpritHeadline(f); !strings.Contains(got, "or a crate that comes with it") || !strings.Contains(got, "unless one of its own") {
		t.Error(got)
	}
}

func TestFailuresWithDifferentErrorsAreNotCalledAlike(t *testing.T) {
	for differ, want := range map[bool]string{false: "fail this way", true: "with different errors"} {
		if got := Describe(query.Finding{Basis: answer.Statistics, ErrorsDiffer: differ})[0]; !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestTheCSVOfFindingsHasThePossiblePartners(t *testing.T) {
	result := &query.BlameResult{Findings: []query.Finding{{Crate: "mesh", WithOneOf: []string{"kiln", "loom"}}}}
	got := answerText(t, CSV, func(o *Output) { o.Blame(result, BlameView{Findings: true}) })
	if !strings.Contains(got, ",with_one_of\n") || !strings.HasSuffix(got, ",kiln loom\n") {
		t.Error(got)
	}
}
