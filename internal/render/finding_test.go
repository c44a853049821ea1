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
