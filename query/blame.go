package query

import (
	"context"
	"slices"

	"depgraph/internal/blame"
	"depgraph/internal/crate"
	"depgraph/internal/run"
	"depgraph/internal/store"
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
	Runs      int         `json:"runs"`      // in the scope
	Failed    int         `json:"failed"`    // leaving out failures of the infrastructure
	Passed    int         `json:"passed"`    // leaving out results without a log
	Tested    int         `json:"tested"`    // runs that got as far as running tests
	Versions  []Version   `json:"versions"`  // of the crates asked about, else of the findings', in semver order
	Findings  []Finding   `json:"findings"`  // ranked
	Remainder []Remainder `json:"remainder"` // the failures that no finding explains, by cause
	Notes     []string    `json:"notes"`     // what limits the answer
	Breaks    []Break     `json:"-"`         // those that no finding explains; [History] gives them all
	// History has, by crate that was asked about and has no finding, a sentence on each break that it took part in.
	History  map[string][]string `json:"history"`
	Subjects []Hurt              `json:"subjects,omitzero"` // only when asked for: by crate and version
	// FewSubjects is set when the runs are of too few different subjects for the statistics in Versions to mean much.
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

// Remainder counts the failures of one cause that no finding explains.
type Remainder struct {
	Cause    string   `json:"cause"`     // as in the view `runs`
	Runs     int      `json:"runs"`      // how many
	InBreaks int      `json:"in_breaks"` // those of them that are part of a break in a project's history
	Flaky    int      `json:"flaky"`     // of the rest, those in which a flaky test failed
	Example  Evidence `json:"example"`   // one of them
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
		result.Notes = selectionNotes(filter.Experiments(), known)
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
	result := &BlameResult{
		Runs: a.Totals.Compiled, Failed: a.Totals.Failed, Passed: a.Totals.Passed, Tested: a.Totals.Tested,
		Versions: []Version{}, Findings: []Finding{}, Remainder: list(a.Remainder), Notes: []string{},
		History: map[string][]string{}, FewSubjects: a.FewSubjects,
	}
	ids, err := crate.Select(crates, a.Packages)
	if err != nil {
		return nil, err
	}
	if len(crates) == 0 {
		result.Breaks = unexplainedBreaks(a.Breaks, a.Findings)
	}
	asked := a.asked(ids)
	accused := map[string]bool{}
	for _, f := range a.Findings {
		if len(crates) == 0 || f.concerns(asked) {
			f.History = sentencesOn(f.Crate, a.Breaks)
			result.Findings = append(result.Findings, f.withLists())
			accused[f.Crate] = true
		}
	}
	for p := range asked {
		if p.Version != "" || accused[p.Name] {
			continue
		}
		if sentences := sentencesOn(p.Name, a.Breaks); len(sentences) > 0 {
			result.History[p.Name] = sentences
		}
	}
	for id, p := range a.Packages {
		if len(crates) == 0 && accused[p.Name] {
			ids = append(ids, int32(id))
		}
	}
	slices.SortFunc(ids, func(x, y int32) int { return crate.Compare(a.Packages[x], a.Packages[y]) })
	for _, id := range ids {
		if a.Packages[id].Version != "" && a.Versions[id].Counts != (blame.Counts{}) {
			result.Versions = append(result.Versions, newVersion(a.Packages[id], a.Versions[id], a.Totals))
		}
	}
	return result, nil
}

// concerns reports whether a finding is about one of the packages, as its subject or as a party to it.
func (f *Finding) concerns(asked askedFor) bool {
	anyVersion := func(name string) bool { return asked[crate.Package{Name: name}] }
	thisVersion := func(version string) bool { return asked[crate.Package{Name: f.Crate, Version: version}] }
	return len(f.Versions) == 0 && anyVersion(f.Crate) ||
		slices.ContainsFunc(f.Versions, thisVersion) ||
		slices.ContainsFunc(slices.Concat(f.With, f.Victims, f.InseparableFrom), anyVersion)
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

func (r *BlameResult) readExamples(ctx context.Context, db *store.DB, known map[string]store.Experiment) error {
	read := func(e *Evidence, about string) error {
		example, err := db.Record(ctx, run.ID(e.RunID), 0)
		if err != nil {
			return err
		}
		*e = evidenceAbout(example, about, known[example.Experiment])
		return nil
	}
	for i := range r.Findings {
		f := &r.Findings[i]
		for j := range f.Examples {
			if err := read(&f.Examples[j], f.failingCrate()); err != nil {
				return err
			}
		}
		if f.rebuildWouldSettle() {
			f.Bisect = new(settlingCommand(f))
		}
	}
	for i := range r.Remainder {
		if err := read(&r.Remainder[i].Example, ""); err != nil {
			return err
		}
	}
	return nil
}

// failingCrate is the crate whose error shows a finding.
func (f *Finding) failingCrate() string {
	if len(f.Victims) > 0 {
		return f.Victims[0]
	}
	return f.Crate
}
