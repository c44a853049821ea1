package query

import (
	"context"
	"slices"

	"depgraph/graph"
	"depgraph/query/answer"
)

const (
	// nodesPerFocus leaves each row of an overview room for its users, and for one dependency that brings it in.
	nodesPerFocus = 3
	// mostNamedRuns is the most runs that an overview draws one by one.
	mostNamedRuns = 12
	// rowsPerCrate is how many rows are drawn of a crate that was not asked about.
	rowsPerCrate = 2
)

// overview draws some crates' rows of the version table, or with none the findings.
func (t *tracer) overview(ctx context.Context, crates []string, most int) (*graph.Excerpt, error) {
	if len(crates) == 0 {
		return t.draw(ctx, most, (*focusChoice).addFindings)
	}
	return t.draw(ctx, most, func(c *focusChoice) error { return c.addCrates(crates) })
}

func (t *tracer) draw(ctx context.Context, most int, choose func(*focusChoice) error) (*graph.Excerpt, error) {
	a := t.analysis
	options := graph.OverviewOptions{Families: a.Families, MaxNodes: most, NameRuns: a.Totals.Compiled <= mostNamedRuns}
	choice := &focusChoice{analysis: a, namesRuns: options.NameRuns, room: max(most/nodesPerFocus, 1), leftOut: map[string]bool{}}
	if err := choose(choice); err != nil {
		return nil, err
	}
	if options.NameRuns {
		if err := t.takeEveryRun(ctx); err != nil {
			return nil, err
		}
	}
	var foci []graph.Focus
	for _, chosen := range choice.chosen {
		if chosen.withUsers {
			if err := t.trace(ctx, &chosen.Focus); err != nil {
				return nil, err
			}
		}
		foci = append(foci, chosen.Focus)
	}
	excerpt := graph.Overview(foci, options)
	excerpt.Omitted = len(choice.leftOut)
	return excerpt, nil
}

// focusChoice gathers the rows to draw, until there is no more room.
type focusChoice struct {
	*analysis
	namesRuns bool // the runs are few enough to be drawn, each with its very versions
	room      int
	chosen    []chosenFocus
	leftOut   map[string]bool // by first package
}

type chosenFocus struct {
	graph.Focus
	withUsers bool // how its users get it is drawn too
}

func (c *focusChoice) add(withUsers bool, rows ...graph.Focus) {
	for _, row := range rows {
		overlaps := func(other chosenFocus) bool {
			return other.Crate == row.Crate && slices.ContainsFunc(row.Versions, func(v string) bool { return slices.Contains(other.Versions, v) })
		}
		switch at := slices.IndexFunc(c.chosen, overlaps); {
		case at >= 0:
			c.chosen[at].withUsers = c.chosen[at].withUsers || withUsers
		case len(c.chosen) < c.room:
			c.chosen = append(c.chosen, chosenFocus{Focus: row, withUsers: withUsers})
		default:
			c.leftOut[firstPackage(row).String()] = true
		}
	}
}

func (c *focusChoice) addFindings() error {
	for i := range c.Findings {
		if err := c.addFinding(&c.Findings[i]); err != nil {
			return err
		}
	}
	return nil
}

// addFinding adds what a finding accuses. A trigger hurts projects through its victims, so their users are drawn.
func (c *focusChoice) addFinding(f *answer.Finding) error {
	accused, err := c.accusedBy(f)
	if err != nil || len(accused) == 0 {
		return err
	}
	victims, err := c.victimsOf(f)
	c.add(len(victims) == 0 || c.namesRuns, accused...)
	c.add(true, victims...)
	return err
}

// addCrates lets the crates take turns, so that each has its most telling rows.
// A row brings its victims, or the finding that explains most of its users' failures.
func (c *focusChoice) addCrates(selectors []string) error {
	crates, err := c.rowsOf(selectors, c.namesRuns)
	if err != nil {
		return err
	}
	var queues [][]graph.Focus
	for _, one := range c.foldFamilies(crates) {
		queues = append(queues, byInterest(one.rows))
	}
	for turn := 0; len(queues) > 0; turn++ {
		queues = slices.DeleteFunc(queues, func(rows []graph.Focus) bool { return turn >= len(rows) })
		var taken []graph.Focus
		for _, rows := range queues {
			taken = append(taken, rows[turn])
		}
		c.add(true, taken...)
		for _, row := range taken {
			if err := c.addRelated(row); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *focusChoice) addRelated(row graph.Focus) error {
	if len(c.chosen) == c.room {
		return nil
	}
	if row.Finding != nil && row.Standing != answer.IsVictim {
		victims, err := c.victimsOf(row.Finding)
		c.add(true, victims...)
		return err
	}
	share, isMain := graph.MainCause(row.Range)
	for i := range c.Findings {
		f := &c.Findings[i]
		if isMain && share.Finding == f.ID || graph.IsVictimOf(f, row.Crate, row.Range) {
			accused, err := c.accusedBy(f)
			if err != nil {
				return err
			}
			c.add(c.namesRuns, accused[:min(len(accused), 1)]...)
		}
	}
	return nil
}

// accusedBy returns the main rows that have their standing from a finding, unless that says they are victims.
func (c *focusChoice) accusedBy(f *answer.Finding) ([]graph.Focus, error) {
	rows, err := c.rowsWhere(f.Crate, func(row answer.Range) bool { return row.Finding == f.ID && row.Standing != answer.IsVictim })
	return rows[:min(len(rows), rowsPerCrate)], err
}

func (c *focusChoice) victimsOf(f *answer.Finding) (victims []graph.Focus, err error) {
	for _, name := range f.Victims {
		rows, err := c.rowsWhere(name, func(row answer.Range) bool { return graph.IsVictimOf(f, name, row) })
		if err != nil {
			return nil, err
		}
		victims = append(victims, rows[:min(len(rows), rowsPerCrate)]...)
	}
	return victims, nil
}
