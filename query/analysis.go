package query

import (
	"bytes"
	"context"
	"encoding/gob"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"

	"depgraph/graph"
	"depgraph/internal/blame"
	"depgraph/internal/cache"
	"depgraph/internal/crate"
	"depgraph/internal/run"
	"depgraph/internal/store"
	"depgraph/query/answer"
)

// analysis is what blame has decided about some runs. Every command is a view of it.
type analysis struct {
	Findings     []answer.Finding     // ranked
	Explanations []answer.Explanation // in order of run
	Remainder    []Remainder
	Projects     []blame.Project
	History      storedHistory

	Packages []crate.Package     // by id
	Versions []blame.Association // likewise
	Totals   blame.Counts

	byID map[int64]*answer.Finding
}

// storedHistory is cached as JSON, since gob would turn its empty lists into nulls.
type storedHistory struct{ answer.Histories }

func (h storedHistory) GobEncode() ([]byte, error)   { return json.Marshal(h.Histories) }
func (h *storedHistory) GobDecode(data []byte) error { return json.Unmarshal(data, &h.Histories) }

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
	e := answer.ExplanationOf(a.Explanations, int64(id))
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
	return graph.Cause{Package: crate.Package{Name: f.Crate, Version: e.Version}, Verdict: f.Verdict}
}

// analyse returns the analysis of the runs that pass a filter, following each project's main branch.
func analyse(ctx context.Context, db *store.DB, filter store.Filter) (*analysis, error) {
	return analyseBranch(ctx, db, filter, "")
}

// analyseBranch keeps the analysis in the user's cache, under the database's revision, which every ingest
// and every proof changes, and under the program that made it.
func analyseBranch(ctx context.Context, db *store.DB, filter store.Filter, branch string) (*analysis, error) {
	revision, err := db.Revision(ctx)
	if err != nil {
		return nil, err
	}
	program, err := programStamp()
	if err != nil { // nothing then tells this program's analyses from another's
		return analyseAfresh(ctx, db, filter, branch)
	}
	key := fmt.Sprintln(revision, slices.Sorted(maps.Keys(filter.Settings)), filter.Toolchain, branch, program)
	shelf := cache.Analyses.For(db.File())
	var cached analysis
	if gob.NewDecoder(bytes.NewReader(shelf.Read(key))).Decode(&cached) == nil {
		return &cached, nil
	}
	a, err := analyseAfresh(ctx, db, filter, branch)
	if err != nil {
		return nil, err
	}
	var encoded bytes.Buffer
	if err := gob.NewEncoder(&encoded).Encode(a); err != nil {
		return nil, err
	}
	shelf.Write(key, encoded.Bytes())
	return a, nil
}

// programStamp tells this build of the program from others, whose analyses may differ.
func programStamp() (string, error) {
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano()), nil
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
	a := &analysis{Packages: evidence.Graph.Packages, Versions: blame.Associate(counts, totals), Totals: totals}
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case decided := <-done:
		a.Findings = decided.Findings
		a.Explanations = decided.Explanations
		a.Projects = decided.Projects
		a.Remainder = remainders(evidence.Graph, decided.Explanations)
		a.History.Histories = decided.Histories
		return a, nil
	}
}
