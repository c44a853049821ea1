package query

import (
	"cmp"
	"slices"

	"depgraph/graph"
	"depgraph/internal/crate"
	"depgraph/query/answer"
)

// `why` and `graph` are about the rows of blame's version table, and take every count and standing from there.

// crateRows is some rows of one crate's table.
type crateRows struct {
	answer.Crate
	rows []graph.Focus
}

// rowsOf returns the rows that some selectors name, crate by crate in the order asked.
// A row of which they name only some versions gives way to a row for each of those, as all do with eachVersion.
func (a *analysis) rowsOf(selectors []string, eachVersion bool) ([]crateRows, error) {
	asked, err := a.ask(selectors)
	if err != nil {
		return nil, err
	}
	tables, err := a.tables(asked.crates)
	if err != nil {
		return nil, err
	}
	var all []crateRows
	for _, name := range asked.crates {
		c := crateRows{Crate: tables[crate.Fold(name)]}
		c.Name = cmp.Or(c.Name, name) // only an error or an edge may have named it
		fillShares(&c.Crate)
		isLeftOut := func(version string) bool { return !asked.has(name, version) }
		for _, row := range c.Ranges {
			if !eachVersion && !slices.ContainsFunc(row.Versions, isLeftOut) {
				c.rows = append(c.rows, a.focusOn(c.Crate, row))
				continue
			}
			for _, one := range c.Each {
				if version := one.Versions[0]; slices.Contains(row.Versions, version) && !isLeftOut(version) {
					c.rows = append(c.rows, a.focusOn(c.Crate, one))
				}
			}
		}
		all = append(all, c)
	}
	return all, nil
}

// rowsWhere returns the rows of a crate that pass a test, those with the most failed runs first.
func (a *analysis) rowsWhere(name string, keep func(answer.Range) bool) ([]graph.Focus, error) {
	tables, err := a.tables([]string{name})
	c := tables[crate.Fold(name)]
	fillShares(&c)
	var rows []graph.Focus
	for _, row := range c.Ranges {
		if keep(row) {
			rows = append(rows, a.focusOn(c, row))
		}
	}
	slices.SortStableFunc(rows, func(x, y graph.Focus) int { return y.FailedRuns - x.FailedRuns })
	return rows, err
}

func (a *analysis) focusOn(c answer.Crate, row answer.Range) graph.Focus {
	first := row.Versions[0]
	isBeside := func(other answer.Range) bool {
		version := other.Versions[0]
		sameSource := (crate.CommitOf(version) == "") == (crate.CommitOf(first) == "")
		return sameSource && crate.ReleaseLine(version) == crate.ReleaseLine(first) && !slices.Contains(row.Versions, version)
	}
	return graph.Focus{Crate: c.Name, Range: row, WholeLine: !slices.ContainsFunc(c.Each, isBeside), Finding: a.finding(row.Finding)}
}

// byInterest puts first the rows that a finding is about, and then those with the most projects. Of equals the newest leads.
func byInterest(rows []graph.Focus) []graph.Focus {
	accusation := func(f graph.Focus) int {
		return slices.Index([]answer.Standing{answer.IsVictim, answer.IsLead, answer.IsCulprit}, f.Standing)
	}
	return slices.SortedFunc(slices.Values(rows), func(x, y graph.Focus) int {
		return cmp.Or(accusation(y)-accusation(x), y.Projects-x.Projects, compareRows(y, x))
	})
}

func compareRows(x, y graph.Focus) int { return crate.Compare(firstPackage(x), firstPackage(y)) }

func firstPackage(f graph.Focus) crate.Package {
	return crate.Package{Name: f.Crate, Version: f.Versions[0]}
}

// foldFamilies drops each row that no finding is about, if a row of a more prominent crate moves with it.
func (a *analysis) foldFamilies(crates []crateRows) []crateRows {
	byFamily := map[string][]crate.Package{}
	for _, c := range crates {
		for _, row := range c.rows {
			byFamily[a.Families.Name(c.Name)] = append(byFamily[a.Families.Name(c.Name)], firstPackage(row))
		}
	}
	follows := func(row graph.Focus) bool {
		own := firstPackage(row)
		// A version that was only downloaded is on no line of its family, and its number has to tell.
		together := slices.DeleteFunc(slices.Clone(byFamily[a.Families.Name(own.Name)]), func(p crate.Package) bool {
			return p.Version != own.Version && a.Families.LineOf(p) != a.Families.LineOf(own)
		})
		return row.Finding == nil && a.Families.Foremost(together).Name != own.Name
	}
	var kept []crateRows
	for _, c := range crates {
		had := len(c.rows)
		c.rows = slices.DeleteFunc(c.rows, follows)
		if len(c.rows) > 0 || had == 0 {
			kept = append(kept, c)
		}
	}
	return kept
}
