package query

import (
	"context"
	"encoding/json"

	"depgraph/graph"
	"depgraph/internal/blame"
	"depgraph/internal/crate"
	"depgraph/internal/run"
	"depgraph/internal/store"
	"depgraph/query/answer"
)

// analysis is what blame has decided about some runs. Every command is a view of it.
type analysis struct {
	Findings     []answer.Finding // ranked
	Explanations Explanations
	Remainder    []Remainder
	History      storedHistory
	Families     graph.Families
	ProjectCount int
	HasEdges     bool

	Packages []crate.Package // by id
	Versions []blame.Counts  // likewise
	Totals   blame.Counts

	// These are large, and few commands show them. So they are cached apart, and read when asked for.
	projects []blame.Project
	crates   map[shard][]answer.Crate

	graph    *graph.Graph // at hand where the analysis was made afresh
	cached   cacheEntry
	again    func() (*analysis, error) // makes it afresh, when one of its parts is no longer in the cache
	byID     map[int64]*answer.Finding
	byFamily map[string]graph.Families
}

// storedHistory is cached as JSON, since gob would turn its empty lists into nulls.
type storedHistory struct{ answer.Histories }

func (h storedHistory) GobEncode() ([]byte, error)   { return json.Marshal(h.Histories) }
func (h *storedHistory) GobDecode(data []byte) error { return json.Unmarshal(data, &h.Histories) }

// loadGraph returns the graph of the runs that were analysed, and reads it at most once.
func (a *analysis) loadGraph(ctx context.Context, db *store.DB, filter store.Filter) (g *graph.Graph, err error) {
	if a.graph == nil {
		a.graph, err = db.Graph(ctx, filter)
	}
	return a.graph, err
}

// finding returns the finding that has an id, or nil.
func (a *analysis) finding(id int64) *answer.Finding {
	if a.byID == nil {
		a.byID = map[int64]*answer.Finding{}
		for i := range a.Findings {
			a.byID[a.Findings[i].ID] = &a.Findings[i]
		}
	}
	return a.byID[id]
}

// explanationOf returns a run's explanation with its finding, if it has one. Both are nil unless the run failed.
func (a *analysis) explanationOf(id run.ID) (*answer.Explanation, *answer.Finding) {
	e := a.Explanations.Of(int64(id))
	if e == nil {
		return nil, nil
	}
	return e, a.finding(e.Finding)
}

// causeOf returns the package that a run's failure is put down to, or none.
func (a *analysis) causeOf(id run.ID) graph.Cause {
	e, f := a.explanationOf(id)
	if f == nil {
		return graph.Cause{}
	}
	return graph.Cause{Package: crate.Package{Name: f.Crate, Version: e.Version}, Verdict: f.Verdict, Victims: f.VictimVersions}
}

// analyse returns the analysis of the runs that pass a filter, following each project's main branch.
func analyse(ctx context.Context, db *store.DB, filter store.Filter) (*analysis, error) {
	return analyseBranch(ctx, db, filter, "")
}

func analyseAfresh(ctx context.Context, db *store.DB, filter store.Filter, branch string) (*analysis, error) {
	evidence, err := readEvidence(ctx, db, filter)
	if err != nil {
		return nil, err
	}
	evidence.Branch = branch
	done := make(chan *blame.Analysis, 1)
	go func() { done <- blame.Analyse(evidence) }()
	counts, totals := blame.Count(evidence.Graph)
	a := &analysis{Packages: evidence.Graph.Packages, Versions: counts, Totals: totals, HasEdges: evidence.Graph.HasEdges()}
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case decided := <-done:
		a.graph = evidence.Graph
		a.Findings = decided.Findings
		a.Explanations = packExplanations(decided.Explanations)
		a.ProjectCount = len(decided.Projects)
		a.Families = decided.Families
		a.projects = decided.Projects
		a.crates = inShards(decided.Crates)
		a.Remainder = remainders(evidence.Graph, a.Explanations)
		a.History.Histories = decided.Histories
		return a, nil
	}
}
