package query

import (
	"cmp"
	"slices"

	"depgraph/graph"
	"depgraph/internal/blame"
	"depgraph/internal/crate"
	"depgraph/query/answer"
)

// BlameCrate is the version table of one crate. Its Tally is always that of all its versions.
type BlameCrate struct {
	answer.Crate
	Family []string `json:"family"` // the other crates that move in step with it
	Opened bool     `json:"opened"` // some versions were asked about, and Ranges has a row for each of those
}

// Version is what is known of one package.
type Version struct {
	Crate     string          `json:"crate"`                // its name
	Version   string          `json:"version"`              // as printed
	GitCommit string          `json:"git_commit,omitempty"` // for a git dependency, the first digits of its commit
	Standing  answer.Standing `json:"standing"`             // what the findings say of it
	answer.Tally

	// These count runs by what they did with it, and correct for nothing.
	Downloaded  int       `json:"downloaded"`   // fetched it, which is no sign that they built it
	Compiled    int       `json:"compiled"`     // built it or had it cached
	Unprinted   int       `json:"unprinted"`    // needed it by their lockfile or the index, and did not print it
	Tested      int       `json:"tested"`       // of Compiled, those that got as far as running tests
	Failed      int       `json:"failed"`       // of Compiled
	Passed      int       `json:"passed"`       // of Compiled; the rest were cut short or failed for the infrastructure
	Implicated  int       `json:"implicated"`   // whose failure points at it
	RateWith    *Estimate `json:"rate_with"`    // of failure, among Failed and Passed; nil if there are none
	RateWithout *Estimate `json:"rate_without"` // among the other runs; likewise
}

func newVersion(p crate.Package, n, totals blame.Counts) Version {
	counted := n.Failed + n.Passed
	return Version{
		Crate: p.Name, Version: crate.PlainVersion(p.Version), GitCommit: p.Commit(),
		Tally:      answer.Tally{ExplainedBy: []answer.Share{}},
		Downloaded: n.Downloaded, Compiled: n.Compiled, Unprinted: n.Unprinted,
		Tested: n.Tested, Failed: n.Failed, Passed: n.Passed, Implicated: n.Implicated,
		RateWith:    FailureRate(n.Failed, counted),
		RateWithout: FailureRate(totals.Failed-n.Failed, totals.Failed+totals.Passed-counted),
	}
}

// FailureRate returns the share of some trials that failed, with Wilson's 95% interval. It is nil for no trials.
func FailureRate(failed, trials int) *Estimate {
	if trials == 0 {
		return nil
	}
	return new(blame.Wilson(failed, trials, 0.95))
}

// addTable adds the comparison with peers, for each crate and each version.
func (r *BlameResult) addTable(a *analysis, asked question) error {
	tables, err := a.tables(asked.crates)
	if err != nil {
		return err
	}
	rows := map[crate.Package]answer.Range{}
	for _, name := range asked.crates {
		c := tables[crate.Fold(name)]
		c.Name = cmp.Or(c.Name, name) // only an error or an edge may have named it
		fillShares(&c)
		for _, row := range c.Each {
			rows[crate.Package{Name: crate.Fold(name), Version: row.Versions[0]}] = row
		}
		if !asked.isWhole(name) {
			c.Ranges = slices.DeleteFunc(slices.Clone(c.Each), func(row answer.Range) bool { return !asked.has(name, row.Versions[0]) })
		}
		r.Crates = append(r.Crates, BlameCrate{Crate: c, Family: list(a.familyOf(c)), Opened: !asked.isWhole(name)})
	}
	for i := range r.Versions {
		v := &r.Versions[i]
		v.Standing = answer.IsUnaccused
		if row, isSeen := rows[crate.Package{Name: crate.Fold(v.Crate), Version: crate.JoinCommit(v.Version, v.GitCommit)}]; isSeen {
			v.Standing = row.Standing
			v.Tally = row.Tally
		}
	}
	return nil
}

// familyOf returns the crates that move in step with one, on the release lines of its rows.
func (a *analysis) familyOf(c answer.Crate) []string {
	if _, hasFamily := a.Families[c.Name]; !hasFamily {
		return nil
	}
	var lines []string
	for _, row := range c.Ranges {
		lines = append(lines, crate.ReleaseLine(row.Versions[0]))
	}
	return a.membersOf(a.Families.Name(c.Name)).Others(c.Name, lines...)
}

// membersOf returns one of the families alone, so that a question about every crate does not search them all for each.
func (a *analysis) membersOf(family string) graph.Families {
	if a.byFamily == nil {
		a.byFamily = map[string]graph.Families{}
		for name, member := range a.Families {
			if a.byFamily[member.Family] == nil {
				a.byFamily[member.Family] = graph.Families{}
			}
			a.byFamily[member.Family][name] = member
		}
	}
	return a.byFamily[family]
}

// fillShares makes every absent list an empty one, as JSON's readers expect.
func fillShares(c *answer.Crate) {
	c.Ranges = list(c.Ranges)
	c.ExplainedBy = list(c.ExplainedBy)
	for _, rows := range [][]answer.Range{c.Ranges, c.Each} {
		for i := range rows {
			rows[i].ExplainedBy = list(rows[i].ExplainedBy)
		}
	}
}
