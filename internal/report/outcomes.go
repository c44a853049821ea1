package report

import (
	"cmp"
	"maps"
	"slices"

	"depgraph/internal/run"
)

// outcomeBar is how the runs on one toolchain ended.
type outcomeBar struct {
	Name    string
	Setting setting
	Parts   []outcomePart
}

type outcomePart struct {
	Outcome run.Outcome
	Runs    int
}

func (p *prose) addOutcomes(tallies map[setting]map[run.Outcome]int) {
	settings := slices.SortedFunc(maps.Keys(tallies), func(a, b setting) int {
		startFirst := cmp.Compare(b.Side, a.Side)
		return cmp.Or(cmp.Compare(a.Experiment, b.Experiment), startFirst, cmp.Compare(a.Toolchain, b.Toolchain))
	})
	shown := settings[:min(len(settings), mostBars)]
	p.leftOut.add(len(settings)-len(shown), "bar", " of outcomes.")
	unnamed := "Toolchain unknown"
	if len(settings) == 1 {
		unnamed = "All runs"
	}
	for _, s := range shown {
		bar := outcomeBar{Name: cmp.Or(s.Toolchain, unnamed), Setting: s}
		for _, outcome := range []run.Outcome{run.Pass, run.TestFail, run.BuildFail, run.PrepareFail, run.Unknown} {
			if runs := tallies[s][outcome]; runs > 0 {
				bar.Parts = append(bar.Parts, outcomePart{Outcome: outcome, Runs: runs})
			}
		}
		p.Outcomes = append(p.Outcomes, bar)
	}
}
