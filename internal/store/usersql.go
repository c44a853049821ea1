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
	db      *DB
	unwatch func() // stops interrupting it
}

// Console opens a second connection, on which the views show only the runs that pass the filter.
// It reads through db, which must outlive it.
func (db *DB) Console(ctx context.Context, filter Filter) (*Console, error) {
	table := &runPackages{ctx: ctx, db: db, filter: filter, segments: segmentIDs{}}
	own, err := openReader(ctx, db.Path, func(d *sqlite.Driver) error { return d.RegisterModule("run_packages_index", table) })
	if err != nil {
		return nil, err
	}
	console := &Console{db: own, unwatch: func() {}}
	setup := "CREATE VIRTUAL TABLE temp.run_packages USING run_packages_index;"
	if filter.narrowed {
		passes := filter.passes
		setup += "CREATE TEMP VIEW runs AS SELECT * FROM main.runs v WHERE " + passes("v.id") + ";" +
			"CREATE TEMP VIEW implicated AS SELECT * FROM main.implicated v WHERE " + passes("v.run_id") + ";" +
			"CREATE TEMP VIEW labels AS SELECT * FROM main.labels v WHERE " + passes("v.run_id") + ";" +
			"CREATE TEMP VIEW pairs AS SELECT * FROM main.pairs v WHERE " + passes("v.start_run") + " OR " + passes("v.end_run") + ";"
	}
	if _, err = own.conn.ExecContext(ctx, setup+"PRAGMA query_only = 1"); err == nil {
		err = own.conn.Raw(func(conn any) error {
			guarded, ok := conn.(sqlite.AuthorizerRegisterer)
			if !ok {
				return errors.New("the SQLite driver has no authorizer")
			}
			console.unwatch = interruptWhenDone(ctx, conn)
			return guarded.RegisterAuthorizer(allowReading)
		})
	}
	if err != nil {
		return nil, errors.Join(err, console.Close())
	}
	return console, nil
}

var describingPragmas = []string{"table_info", "table_xinfo", "table_list", "index_list", "index_info", "integrity_check", "quick_check"}

func allowReading(action sqlite.AuthorizerActionCode, first, _, _, _ string) sqlite.AuthorizerReturnCode {
	reads := action == sqlite.AuthSelect || action == sqlite.AuthRead || action == sqlite.AuthFunction || action == sqlite.AuthRecursive
	// SQLite asks this of itself when it first meets json_each; query_only refuses a real write.
	declaring := action == sqlite.AuthUpdate && first == "sqlite_master"
	if reads || declaring || action == sqlite.AuthPragma && slices.Contains(describingPragmas, strings.ToLower(first)) {
		return sqlite.AuthorizerOK
	}
	return sqlite.AuthorizerDeny
}

// QueryContext runs one statement.
func (c *Console) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	rows, err := c.db.conn.QueryContext(ctx, query, args...)
	if code := errorCode(err); code == sqlite3.SQLITE_AUTH || code == sqlite3.SQLITE_READONLY || err != nil && containsAny(err.Error(), "cannot VACUUM", "cannot modify", "not authorized") {
		return nil, fmt.Errorf("query only reads, so it takes SELECT, WITH, VALUES or EXPLAIN (%w)", err)
	}
	return rows, err
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

// Close releases the console's connection.
func (c *Console) Close() error {
	c.unwatch()
	return c.db.Close()
}
