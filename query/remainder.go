package query

import (
	"cmp"
	"maps"
	"slices"

	"depgraph/graph"
	"depgraph/internal/run"
	"depgraph/query/answer"
)

// Remainder counts the failures of one cause that no finding explains.
type Remainder struct {
	Cause    string          `json:"cause"`     // as in the view `runs`
	Runs     int             `json:"runs"`      // how many
	InBreaks int             `json:"in_breaks"` // those of them that a project's history traces to some change
	Flaky    int             `json:"flaky"`     // of the rest, those in which a flaky test failed
	Example  answer.Evidence `json:"example"`   // one of them
}

// remainders leaves only the ids in its examples.
func remainders(g *graph.Graph, explanations Explanations) []Remainder {
	byCause := map[run.Cause]Remainder{}
	for r := range g.Runs() {
		if !g.Outcome(r).Failed() {
			continue
		}
		e := explanations.Of(int64(g.RunID(r)))
		if e.Kind == answer.ByFinding {
			continue
		}
		cause := g.Failure(r).Cause
		rest := byCause[cause]
		rest.Cause = string(cause)
		rest.Runs++
		rest.Example.RunID = min(cmp.Or(rest.Example.RunID, e.RunID), e.RunID)
		if e.Kind == answer.ByFlakyTest {
			rest.Flaky++
		} else if e.Source != answer.FromLog {
			rest.InBreaks++
		}
		byCause[cause] = rest
	}
	return slices.SortedFunc(maps.Values(byCause), func(a, b Remainder) int {
		return cmp.Or(b.Runs-a.Runs, cmp.Compare(a.Cause, b.Cause))
	})
}
