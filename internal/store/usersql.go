package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// Console runs SQL that is not depgraph's own. It can read the views and write nothing.
type Console struct {
	db       *DB
	packages *runPackages
	unwatch  func() // stops interrupting it
}

// Console opens a second connection, on which the views show only the runs that pass the filter.
// It reads through db, which must outlive it.
func (db *DB) Console(ctx context.Context, filter Filter, computed ...ComputedView) (*Console, error) {
	table := &runPackages{ctx: ctx, db: db, filter: filter, segments: segmentIDs{}}
	own, err := openReader(
		ctx,
		db.File(),
		func(d *sqlite.Driver) error { return d.RegisterModule("run_packages_index", table) },
	)
	if err != nil {
		return nil, err
	}
	console := &Console{db: own, packages: table, unwatch: func() {}}
	if err := console.setUp(ctx, filter, computed); err != nil {
		return nil, errors.Join(err, console.Close())
	}
	return console, nil
}

// setUp hides views behind temporary ones of the same names, and then forbids all writing.
func (c *Console) setUp(ctx context.Context, filter Filter, computed []ComputedView) error {
	for _, view := range computed {
		if err := c.addComputed(ctx, view); err != nil {
			return err
		}
	}
	statements, err := c.narrowedViews(ctx, filter)
	if err != nil {
		return err
	}
	statements = append(statements,
		"CREATE VIRTUAL TABLE temp.run_packages USING run_packages_index",
		"PRAGMA query_only = 1")
	if _, err := c.db.conn.ExecContext(ctx, strings.Join(statements, ";")); err != nil {
		return err
	}
	return c.db.conn.Raw(func(conn any) error {
		guarded, ok := conn.(sqlite.AuthorizerRegisterer)
		if !ok {
			return errors.New("the SQLite driver has no authorizer")
		}
		handle, err := handleOf(conn)
		if err != nil {
			return err
		}
		c.unwatch = interruptWhenDone(ctx, handle)
		return guarded.RegisterAuthorizer(allowReading)
	})
}

// narrowedViews returns statements that narrow runs, pairs, and every view that has a run_id.
// A row that belongs to no run stays.
func (c *Console) narrowedViews(ctx context.Context, filter Filter) ([]string, error) {
	if !filter.narrowed {
		return nil, nil
	}
	narrow := func(view, condition string) string {
		return fmt.Sprintf("CREATE TEMP VIEW %[1]s AS SELECT * FROM main.%[1]s v WHERE %[2]s", view, condition)
	}
	statements := []string{
		narrow("runs", filter.passes("v.id")),
		narrow("pairs", filter.passes("v.start_run")+" OR "+filter.passes("v.end_run")),
	}
	views, err := column[string](ctx, c.db, `SELECT s.name FROM sqlite_schema s, pragma_table_info(s.name) c
		WHERE s.type = 'view' AND c.name = 'run_id' AND s.name <> 'run_packages'`)
	for _, view := range views {
		statements = append(statements, narrow(view, "v.run_id IS NULL OR "+filter.passes("v.run_id")))
	}
	return statements, err
}

var describingPragmas = []string{
	"table_info", "table_xinfo", "table_list", "index_list", "index_info", "integrity_check", "quick_check",
}

// allowReading is SQLite's authorizer. The subject of an action is its table or its pragma.
func allowReading(action sqlite.AuthorizerActionCode, subject, _, _, _ string) sqlite.AuthorizerReturnCode {
	allowed := false
	switch action {
	case sqlite.AuthSelect, sqlite.AuthRead, sqlite.AuthFunction, sqlite.AuthRecursive:
		allowed = true
	case sqlite.AuthUpdate: // SQLite asks this of itself when it first meets json_each; query_only refuses a real write
		allowed = subject == "sqlite_master"
	case sqlite.AuthPragma:
		allowed = slices.Contains(describingPragmas, strings.ToLower(subject))
	default:
	}
	if allowed {
		return sqlite.AuthorizerOK
	}
	return sqlite.AuthorizerDeny
}

// QueryContext runs one statement.
func (c *Console) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	c.packages.naming = namingFor(query)
	rows, err := c.db.conn.QueryContext(ctx, query, args...)
	if err != nil && triedToWrite(err) {
		return nil, fmt.Errorf("query only reads, so it takes SELECT, WITH, VALUES or EXPLAIN (%w)", err)
	}
	return rows, err
}

func triedToWrite(err error) bool {
	if code := errorCode(err); code == sqlite3.SQLITE_AUTH || code == sqlite3.SQLITE_READONLY {
		return true
	}
	says := func(words string) bool { return strings.Contains(err.Error(), words) }
	return says("cannot VACUUM") || says("cannot modify") || says("not authorized")
}

// Close releases the console's connection.
func (c *Console) Close() error {
	c.unwatch()
	return c.db.Close()
}
