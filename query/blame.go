package query

import (
	"context"
	"slices"

	"depgraph/internal/blame"
	"depgraph/internal/crate"
	"depgraph/internal/run"
	"depgraph/internal/store"
	"depgraph/query/answer"
)

// BlameOptions says which crates to ask about.
type BlameOptions struct {
	Scope
	Crates   []string // each NAME, NAME@REQUIREMENT or a pattern; none for every finding
	Trino    string   // a DSN: count on that cluster, which gives the versions' runs and no findings
	Subjects bool     // also list the subjects that have the crates
	// EveryCrate gives the table of every crate when none is named, and not only those of the findings' crates.
	EveryCrate bool
	// Untraced leaves the dominators and the paths out of each finding's Reach, which saves reading its users' lockfiles.
	Untraced bool
}

// BlameResult is how versions go with failures, and which cause them.
type BlameResult struct {
	Runs      int             `json:"runs"`      // in the scope
	Failed    int             `json:"failed"`    // leaving out failures of the infrastructure
	Passed    int             `json:"passed"`    // leaving out results without a log
	Tested    int             `json:"tested"`    // runs that got as far as running tests
	Projects  int             `json:"projects"`  // independent ones
	Crates    []BlameCrate    `json:"crates"`    // those asked about, in that order, else the findings'
	Versions  []Version       `json:"versions"`  // of those crates, in semver order
	Findings  []Finding       `json:"findings"`  // ranked
	Remainder []Remainder     `json:"remainder"` // the failures that no finding explains, by cause
	Caveats   []answer.Caveat `json:"-"`         // what limits the answer
	Notes     []string        `json:"notes"`     // the caveats in words
	// Grid has the runs that had the crates asked about, where the projects are too few for statistics.
	Grid     []GridRow `json:"grid,omitzero"`
	HasEdges bool      `json:"-"` // some lockfile or index has been ingested
	// Explanations has one for each failed run.
	Explanations Explanations   `json:"-"`
	AllFindings  []Finding      `json:"-"` // whichever crates they are about, without their examples
	Breaks       []answer.Break `json:"-"` // in the projects' histories, as [History] gives them
	// Unexplained has those of them that no finding explains.
	Unexplained []answer.Break `json:"-"`
	// History has, by crate that was asked about and has no finding, a sentence on each break that it took part in.
	History map[string][]string `json:"history"`
	// Subjects has whom each crate's findings hurt, or all its users if they hurt none. It is read only when asked for.
	Subjects      []User `json:"subjects,omitzero"`
	OtherSubjects []User `json:"other_subjects,omitzero"` // the crates' other users
}

// Estimate is a value with its 95% interval.
type Estimate = answer.Estimate

// Blame says which versions of some crates go with failures, and which cause them.
// The analysis always covers every crate, so that what is asked does not change the answer.
func Blame(ctx context.Context, options BlameOptions) (*BlameResult, error) {
	for _, text := range options.Crates {
		if _, err := crate.ParseSelector(text); err != nil {
			return nil, err
		}
	}
	if options.Trino != "" {
		return blameOnTrino(ctx, options)
	}
	scope := store.Scope(options.Scope)
	return store.Reading(ctx, scope, func(db *store.DB, filter store.Filter) (*BlameResult, error) {
		if err := checkCrateNames(ctx, db, options.Crates); err != nil {
			return nil, err
		}
		a, err := analyse(ctx, db, filter)
		if err != nil {
			return nil, err
		}
		asked, err := a.ask(options.Crates)
		if err != nil {
			return nil, err
		}
		if options.EveryCrate && asked.isOpen {
			asked.addAll(a.Packages)
		}
		result := a.answer(asked)
		if err := result.addTable(a, asked); err != nil {
			return nil, err
		}
		known, err := experiments(ctx, db, filter)
		if err != nil {
			return nil, err
		}
		result.Caveats = selectionCaveats(filter.Experiments(), known)
		switch {
		case options.Subjects:
			err = result.readUsers(ctx, db, filter, asked, known)
		case len(options.Crates) > 0 && a.ProjectCount < blame.FewProjects:
			err = result.readGrid(ctx, db, filter, asked)
		}
		if err != nil {
			return nil, err
		}
		if !options.Untraced {
			if err := newTracer(db, filter, a).addReaches(ctx, result.Findings); err != nil {
				return nil, err
			}
		}
		return result, result.readExamples(ctx, db, known)
	})
}

func (a *analysis) answer(asked question) *BlameResult {
	result := &BlameResult{
		Runs: a.Totals.Compiled, Failed: a.Totals.Failed, Passed: a.Totals.Passed, Tested: a.Totals.Tested,
		Projects: a.ProjectCount, Crates: []BlameCrate{}, Versions: []Version{}, Findings: []Finding{},
		Remainder: list(a.Remainder), History: map[string][]string{},
		Explanations: a.Explanations, AllFindings: a.Findings, Breaks: a.History.Breaks, HasEdges: a.HasEdges,
	}
	for _, b := range a.History.Breaks {
		if _, f := a.explanationOf(run.ID(b.Bad.ID)); f == nil {
			result.Unexplained = append(result.Unexplained, b)
		}
	}
	for _, f := range a.Findings {
		if asked.concerns(&f) {
			result.Findings = append(result.Findings, f)
		}
	}
	for _, id := range asked.ids {
		if a.Packages[id].Version != "" && (a.Versions[id] != blame.Counts{}) {
			result.Versions = append(result.Versions, newVersion(a.Packages[id], a.Versions[id], a.Totals))
		}
	}
	return result
}

// Finding returns the finding that has an id, whichever crate it is about, or nil.
func (r *BlameResult) Finding(id int64) *Finding {
	at := slices.IndexFunc(r.AllFindings, func(f Finding) bool { return f.ID == id })
	if at < 0 {
		return nil
	}
	return &r.AllFindings[at]
}

func (r *BlameResult) readExamples(ctx context.Context, db *store.DB, known map[string]store.Experiment) (err error) {
	for i, f := range r.Findings {
		if r.Findings[i], err = readFinding(ctx, db, f, known); err != nil {
			return err
		}
	}
	for i, rest := range r.Remainder {
		example, err := db.Record(ctx, run.ID(rest.Example.RunID), 0)
		if err != nil {
			return err
		}
		r.Remainder[i].Example = evidenceOf(example, known[example.Experiment])
	}
	return nil
}
