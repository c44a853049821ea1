package store

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"modernc.org/sqlite/vtab"

	"depgraph/internal/crate"
	"depgraph/internal/run"
)

// runPackages is `run_packages` as a virtual table, which is quick by run and by name;
// a view can be only one of the two. It reads through a connection of its own.
type runPackages struct {
	ctx       context.Context // SQLite's callbacks carry none
	db        *DB
	filter    Filter
	segments  segmentIDs
	inFilter  map[int64]bool      // the ids of the runs that pass a narrowed filter, once needed
	naming    naming              // for the current statement
	spellings map[string][]string // the crates' names by their looseForm, once needed
}

// naming is how far a statement lets the index of names be used. The driver does not say under which collation a
// constraint compares, so this is judged from the statement's text.
type naming int

const (
	// With no COLLATE anywhere, every comparison is exact.
	exactNames naming = iota
	// The table gives each row that could match under any collation, and SQLite checks it.
	similarNames
	// That check loses the collation of a subquery after IN, so such a statement scans, as in the stock shell.
	noNames
)

var (
	collate    = regexp.MustCompile(`(?i)\bCOLLATE\b`)
	inSubquery = regexp.MustCompile(`(?i)\bIN\b\s*(\(\s*[^\s'?\d]|[^\s(])`) // IN, and then no list of plain values
)

func namingFor(statement string) naming {
	switch {
	case !collate.MatchString(statement):
		return exactNames
	case inSubquery.MatchString(statement):
		return noNames
	}
	return similarNames
}

const (
	columnRun = iota
	columnName
	columnVersion
	columnPhase
	columnCommit
)

const (
	planAll = iota
	planByRun
	planByName
	planByPackage
	planBySimilarName
)

func (t *runPackages) Create(c vtab.Context, args []string) (vtab.Table, error) {
	return t.Connect(c, args)
}

func (t *runPackages) Connect(c vtab.Context, _ []string) (vtab.Table, error) {
	return t, c.Declare("CREATE TABLE x (run_id INTEGER, name TEXT, version TEXT, phase TEXT, git_commit TEXT)")
}

func (t *runPackages) Disconnect() error          { return nil }
func (t *runPackages) Destroy() error             { return nil }
func (t *runPackages) Open() (vtab.Cursor, error) { return &packageCursor{table: t}, nil }

func (t *runPackages) BestIndex(info *vtab.IndexInfo) error {
	equal := map[int]*vtab.Constraint{}
	for i := range info.Constraints {
		if c := &info.Constraints[i]; c.Usable && c.Op == vtab.OpEQ {
			equal[c.Column] = c
		}
	}
	use := func(plan, rows int64, columns ...int) {
		info.IdxNum = plan
		info.EstimatedRows = rows
		info.EstimatedCost = float64(rows)
		for i, column := range columns {
			equal[column].ArgIndex = i
			equal[column].Omit = t.naming == exactNames
		}
	}
	switch {
	case equal[columnRun] != nil:
		use(planByRun, 100, columnRun)
	case equal[columnName] == nil || t.naming == noNames:
		use(planAll, 100_000_000)
	case t.naming == similarNames:
		use(planBySimilarName, 10_000, columnName)
	case equal[columnVersion] != nil:
		use(planByPackage, 2_000, columnName, columnVersion)
	default:
		use(planByName, 10_000, columnName)
		// Rows come version by version, so counting them needs no sort.
		info.OrderByConsumed = slices.Equal(info.OrderBy, []vtab.OrderBy{{Column: columnVersion}})
	}
	return nil
}

type packageRow struct {
	runID int64
	pkg   *crate.Package
	phase run.Phase
}

type packageCursor struct {
	table *runPackages
	rows  []packageRow
	at    int
	next  int64 // where a full scan goes on; 0 when nothing is left
}

// plainVersion is a package's version without the commit of a git dependency.
const plainVersion = "substr(version, 1, instr(version || '#', '#') - 1)"

func (c *packageCursor) Filter(plan int, _ string, values []vtab.Value) error {
	c.rows = c.rows[:0]
	c.at = 0
	c.next = 0
	switch plan {
	case planByRun:
		return c.addRuns("r.id = ?", values[0])
	case planByName:
		return c.addPackages("name = ? ORDER BY "+plainVersion, values[0])
	case planByPackage:
		return c.addPackages("name = ? AND "+plainVersion+" = ?", values[0], values[1])
	case planBySimilarName:
		return c.addSimilarNames(values[0])
	}
	c.next = 1
	return c.refill()
}

// refill reads the next runs of a full scan, until it has a row or they end.
func (c *packageCursor) refill() error {
	const page = 256
	c.rows = c.rows[:0]
	c.at = 0
	last, err := c.table.db.Count(c.table.ctx)
	for err == nil && len(c.rows) == 0 && c.next <= int64(last) {
		err = c.addRuns("r.seq >= ? AND r.seq < ?", c.next, c.next+page)
		c.next += page
	}
	return err
}

func (c *packageCursor) addRuns(where string, args ...any) error {
	t := c.table
	var id int64
	var lists [run.PhaseCount]idList
	into := []any{&id, &lists[0], &lists[1], &lists[2], &lists[3], &lists[4]}
	query := "SELECT r.id, " + phaseColumns + " FROM run r WHERE " + where + " AND " + t.filter.sql()
	return t.db.each(t.ctx, query, args, into, func() error {
		for phase, ids := range lists {
			deps, err := t.db.dependencies(t.ctx, ids)
			if err != nil {
				return err
			}
			for _, dep := range deps {
				c.rows = append(c.rows, packageRow{runID: id, pkg: &dep.Package, phase: run.Phase(phase)})
			}
		}
		return nil
	})
}

// looseForm is the same for two texts that any of SQLite's collations (BINARY, NOCASE and RTRIM) finds equal.
func looseForm(name string) string {
	return strings.ToLower(strings.TrimRight(name, " "))
}

func (c *packageCursor) addSimilarNames(value vtab.Value) error {
	t := c.table
	if t.spellings == nil {
		names, err := column[string](t.ctx, t.db, "SELECT DISTINCT name FROM package")
		if err != nil {
			return err
		}
		t.spellings = map[string][]string{}
		for _, name := range names {
			t.spellings[looseForm(name)] = append(t.spellings[looseForm(name)], name)
		}
	}
	wanted, isText := value.(string)
	if !isText { // a collation applies only to text
		return c.addPackages("name = ?", value)
	}
	for _, name := range t.spellings[looseForm(wanted)] {
		if err := c.addPackages("name = ?", name); err != nil {
			return err
		}
	}
	return nil
}

func (c *packageCursor) addPackages(where string, args ...any) error {
	t := c.table
	if t.filter.narrowed && t.inFilter == nil {
		ids, err := column[int64](t.ctx, t.db, "SELECT r.id FROM run r WHERE "+t.filter.sql())
		if err != nil {
			return err
		}
		t.inFilter = make(map[int64]bool, len(ids))
		for _, id := range ids {
			t.inFilter[id] = true
		}
	}
	var id PackageID
	var p crate.Package
	query := "SELECT id, name, version FROM package WHERE " + where
	return t.db.each(t.ctx, query, args, []any{&id, &p.Name, &p.Version}, func() error {
		runs, err := t.db.runsWith(t.ctx, id, t.segments)
		pkg := new(p)
		for phase, ids := range runs {
			c.rows = slices.Grow(c.rows, len(ids))
			for _, id := range ids {
				if !t.filter.narrowed || t.inFilter[id] {
					c.rows = append(c.rows, packageRow{runID: id, pkg: pkg, phase: run.Phase(phase)})
				}
			}
		}
		return err
	})
}

func (c *packageCursor) Next() error {
	c.at++
	if c.at == len(c.rows) && c.next > 0 {
		return c.refill()
	}
	return nil
}

func (c *packageCursor) Eof() bool    { return c.at >= len(c.rows) } //nolint:revive // the driver's name for it
func (c *packageCursor) Close() error { return nil }

// Rowid is the same for a row under every plan, since SQLite joins the branches of an OR by it.
func (c *packageCursor) Rowid() (int64, error) {
	row := c.rows[c.at]
	return row.runID*int64(run.PhaseCount) + int64(row.phase) ^ int64(run.DigestOf([]byte(row.pkg.String()))), nil
}

func (c *packageCursor) Column(column int) (vtab.Value, error) {
	switch row := c.rows[c.at]; column {
	case columnRun:
		return row.runID, nil
	case columnName:
		return row.pkg.Name, nil
	case columnVersion:
		return crate.PlainVersion(row.pkg.Version), nil
	case columnCommit:
		if row.pkg.Commit() == "" {
			return nil, nil
		}
		return row.pkg.Commit(), nil
	default:
		return row.phase.String(), nil
	}
}
