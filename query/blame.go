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
	Trino    string   // a DSN: count on that cluster, which gives the versions and no findings
	Subjects bool     // also list every subject that each version hurt
}

// BlameResult is how versions go with failures, and which cause them.
type BlameResult struct {
	Runs      int             `json:"runs"`      // in the scope
	Failed    int             `json:"failed"`    // leaving out failures of the infrastructure
	Passed    int             `json:"passed"`    // leaving out results without a log
	Tested    int             `json:"tested"`    // runs that got as far as running tests
	Versions  []Version       `json:"versions"`  // of the crates asked about, else of the findings', in semver order
	Findings  []Finding       `json:"findings"`  // ranked
	Remainder []Remainder     `json:"remainder"` // the failures that no finding explains, by cause
	Caveats   []answer.Caveat `json:"-"`         // what limits the answer
	Notes     []string        `json:"notes"`     // the caveats in words
	// Explanations has one for each failed run, in order of run.
	Explanations []answer.Explanation `json:"-"`
	Breaks       []answer.Break       `json:"-"` // in the projects' histories, as [History] gives them
	// Unexplained has those of them that no finding explains.
	Unexplained []answer.Break `json:"-"`
	// History has, by crate that was asked about and has no finding, a sentence on each break that it took part in.
	History  map[string][]string `json:"history"`
	Subjects []Hurt              `json:"subjects,omitzero"` // only when asked for: by crate and version
	// FewSubjects is set when the runs are of too few projects for the statistics in Versions to mean much.
	FewSubjects bool `json:"-"`
}

// Version counts the runs that had one package. Its statistics correct for nothing; the findings do.
type Version struct {
	Crate      string `json:"crate"`                // its name
	Version    string `json:"version"`              // as printed
	GitCommit  string `json:"git_commit,omitempty"` // for a git dependency, the first digits of its commit
	Downloaded int    `json:"downloaded"`           // fetched it, which is no sign that they built it
	Compiled   int    `json:"compiled"`             // built it or had it cached
	Unprinted  int    `json:"unprinted"`            // needed it by their lockfile or the index, and did not print it
	Tested     int    `json:"tested"`               // of Compiled, those that got as far as running tests
	Failed     int    `json:"failed"`               // of Compiled
	Passed     int    `json:"passed"`               // of Compiled; the rest were cut short or failed for the infrastructure
	Implicated int    `json:"implicated"`           // whose failure points at it

	// These are nil where there is nothing to compute them from.
	RateWith    *Estimate `json:"rate_with"`    // of failure, among Failed and Passed
	RateWithout *Estimate `json:"rate_without"` // among the other runs
	OddsRatio   *Estimate `json:"odds_ratio"`   // of failure, with it against without
	P           *float64  `json:"p"`            // Fisher's exact test, two-sided
	Q           *float64  `json:"q"`            // Benjamini and Hochberg's, over every package in the scope
}

// Estimate is a value with its 95% interval.
type Estimate struct {
	Value float64 `json:"value"` // as counted
	Low   float64 `json:"low"`   // the interval's lower end
	High  float64 `json:"high"`  // and its upper
}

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
		a, err := analyse(ctx, db, filter)
		if err != nil {
			return nil, err
		}
		result, err := a.answer(options.Crates)
		if err != nil {
			return nil, err
		}
		known, err := experiments(ctx, db, filter)
		if err != nil {
			return nil, err
		}
		result.Caveats = selectionCaveats(filter.Experiments(), known)
		if options.Subjects {
			ids, _ := crate.Select(options.Crates, a.Packages) // answer has made the same selection
			if err := result.readHurt(ctx, db, a.asked(ids), known); err != nil {
				return nil, err
			}
		}
		return result, result.readExamples(ctx, db, known)
	})
}

// askedFor is the packages that a question names, and each of their crates without a version.
type askedFor map[crate.Package]bool

func (a *analysis) asked(ids []int32) askedFor {
	asked := askedFor{}
	for _, id := range ids {
		asked[a.Packages[id]] = true
		asked[crate.Package{Name: a.Packages[id].Name}] = true
	}
	return asked
}

func (a *analysis) answer(crates []string) (*BlameResult, error) {
	const fewProjects = 10
	result := &BlameResult{
		Runs: a.Totals.Compiled, Failed: a.Totals.Failed, Passed: a.Totals.Passed, Tested: a.Totals.Tested,
		Versions: []Version{}, Findings: []Finding{}, Remainder: list(a.Remainder),
		History: map[string][]string{}, Breaks: a.History.Breaks, FewSubjects: len(a.Projects) < fewProjects,
		Explanations: a.Explanations,
	}
	ids, err := crate.Select(crates, a.Packages)
	if err != nil {
		return nil, err
	}
	for _, b := range a.History.Breaks {
		if _, f := a.explanationOf(run.ID(b.Bad.ID)); f == nil {
			result.Unexplained = append(result.Unexplained, b)
		}
	}
	asked := a.asked(ids)
	accused := map[string]bool{}
	for _, f := range a.Findings {
		if len(crates) == 0 || asked.concerns(&f) {
			result.Findings = append(result.Findings, f)
			accused[f.Crate] = true
		}
	}
	for id, p := range a.Packages {
		if len(crates) == 0 && accused[p.Name] {
			ids = append(ids, int32(id))
		}
	}
	slices.SortFunc(ids, func(x, y int32) int { return crate.Compare(a.Packages[x], a.Packages[y]) })
	for _, id := range ids {
		if a.Packages[id].Version != "" && (a.Versions[id].Counts != blame.Counts{}) {
			result.Versions = append(result.Versions, newVersion(a.Packages[id], a.Versions[id], a.Totals))
		}
	}
	return result, nil
}

// concerns reports whether a finding is about one of the packages, as its subject or as a party to it.
func (asked askedFor) concerns(f *Finding) bool {
	anyVersion := func(name string) bool { return asked[crate.Package{Name: name}] }
	thisVersion := func(version string) bool { return asked[crate.Package{Name: f.Crate, Version: version}] }
	return len(f.Versions) == 0 && anyVersion(f.Crate) ||
		slices.ContainsFunc(f.Versions, thisVersion) ||
		slices.ContainsFunc(f.Parties(), anyVersion)
}

func newVersion(p crate.Package, a blame.Association, totals blame.Counts) Version {
	counted := a.Failed + a.Passed
	v := Version{
		Crate: p.Name, Version: crate.PlainVersion(p.Version), GitCommit: p.Commit(),
		Downloaded: a.Downloaded, Compiled: a.Compiled, Unprinted: a.Unprinted,
		Tested: a.Tested, Failed: a.Failed, Passed: a.Passed, Implicated: a.Implicated,
		RateWith:    FailureRate(a.Failed, counted),
		RateWithout: FailureRate(totals.Failed-a.Failed, totals.Failed+totals.Passed-counted),
	}
	if a.Comparable {
		v.OddsRatio = new(Estimate(a.OddsRatio))
		v.P = &a.P
		v.Q = &a.Q
	}
	return v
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

// FailureRate returns the share of some projects that failed, with Wilson's 95% interval. It is nil for no projects.
func FailureRate(failed, projects int) *Estimate {
	if projects == 0 {
		return nil
	}
	return new(Estimate(blame.Wilson(failed, projects, 0.95)))
}
