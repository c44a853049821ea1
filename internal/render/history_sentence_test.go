package render

import (
	"slices"
	"testing"
	"time"

	"depgraph/query/answer"
)

func TestASentenceSaysHowACrateFiguresInABreak(t *testing.T) {
	first := time.Date(2026, time.March, 4, 0, 0, 0, 0, time.UTC)
	bump := func(name string, rank int) answer.Suspect {
		return answer.Suspect{Crate: name, From: new("1.0.0"), To: "1.0.1", Rank: rank}
	}
	proven, ruledOut := bump("kiln-core", 1), bump("kiln-core", 2)
	proven.Proven = true
	ruledOut.RuledOut = true
	failing := new("kiln-core@0.3.0")

	for want, b := range map[string]answer.Break{
		"has been red since 2026-03-04, and kiln-core 1.0.0 -> 1.0.1 arrived with the first failure": {
			Suspects: []answer.Suspect{bump("kiln-core", 1), bump("glaze", 2)},
		},
		"has been red since 2026-03-04, and kiln-core 1.0.0 -> 1.0.1 arrived with the first failure, as did 2 other bumps": {
			Suspects: []answer.Suspect{bump("glaze", 1), bump("kiln-core", 2), bump("slip", 2)},
		},
		"was red from 2026-03-04 to 2026-03-06, because of kiln-core 1.0.0 -> 1.0.1, as a rebuild has shown": {
			Suspects: []answer.Suspect{proven}, Ended: new(first.AddDate(0, 0, 2)),
		},
		"has been red since 2026-03-04, because kiln-core 0.3.0 did not build when glaze 1.0.0 -> 1.0.1 arrived": {
			Failing: failing, Changed: answer.DependencyChange, Suspects: []answer.Suspect{bump("glaze", 1)},
		},
		"has been red since 2026-03-04, because kiln-core 0.3.0 did not build after the toolchain changed": {
			Failing: failing, Changed: answer.ToolchainChange,
		},
		"has been red since 2026-03-04, because kiln-core 0.3.0 did not build": {
			Failing: failing, Changed: answer.UnknownChange,
		},
	} {
		b.Subject, b.FirstBad = "clay/pots", first
		elsewhere := answer.Break{Failing: new("glaze@1.0.1"), Suspects: []answer.Suspect{bump("glaze", 1), ruledOut}}
		got := sentencesOn("kiln_core", []answer.Break{elsewhere, b})
		if want = "clay/pots " + want + "; see `depgraph history clay/pots`."; !slices.Equal(got, []string{want}) {
			t.Errorf("got %q\nwant %q", got, want)
		}
	}
}
