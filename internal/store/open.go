// Package store keeps runs in SQLite: the schema and its migrations, one batched
// writer, and the readers that the graph and the queries are built on.
package store

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// DefaultPath is the database used when none is named.
const DefaultPath = "depgraph.db"

// applicationID marks a file as depgraph's: "dpgr".
const applicationID = 0x64706772

// DB is one connection to a database. It is not safe for concurrent use.
type DB struct {
	Path      string // as the user named it
	file      string
	temporary string // the folder of an upgraded copy, which goes when it is closed
	pool      *sql.DB
	conn      *sql.Conn
	prepared  map[string]*sql.Stmt
	writes    map[string]writeStatement
	bound     []driver.NamedValue // the arguments of the last write
	catalog   catalog
}

type connector struct {
	driver *sqlite.Driver
	dsn    string
}

func (c connector) Connect(context.Context) (driver.Conn, error) { return c.driver.Open(c.dsn) }
func (c connector) Driver() driver.Driver                        { return c.driver }

// connect opens the file with its own driver, on which setup may register modules.
func connect(ctx context.Context, path, options string, setup func(*sqlite.Driver) error) (*DB, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	location := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(absolute), "/"),
		RawQuery: fmt.Sprintf("%s&_pragma=busy_timeout(%d)", options, lockWait.Milliseconds())}
	own := &sqlite.Driver{}
	db := &DB{
		Path:     path,
		file:     path,
		prepared: map[string]*sql.Stmt{},
		writes:   map[string]writeStatement{},
	}
	if setup != nil {
		if err := setup(own); err != nil {
			return nil, err
		}
	}
	db.pool = sql.OpenDB(connector{own, location.String()})
	if db.conn, err = db.pool.Conn(ctx); err != nil {
		return nil, errors.Join(err, db.pool.Close())
	}
	return db, nil
}

// Open opens a database for reading. It sees the runs that were there at this moment.
// One of an older format is upgraded first, or where it cannot be written, a temporary copy of it is.
func Open(ctx context.Context, path string) (*DB, error) {
	path = cmp.Or(path, DefaultPath)
	format, err := probeExisting(ctx, path)
	if err != nil {
		return nil, err
	}
	if format == Format {
		db, err := openReader(ctx, path, nil)
		if err != nil {
			return nil, err
		}
		due, err := db.vacuumDue(ctx) // an upgrade was killed near its end
		if err == nil && !due {
			return db, nil
		}
		if err := errors.Join(db.Explain(err), db.Close()); err != nil {
			return nil, err
		}
	}
	err = upgrade(ctx, path)
	if cannotWrite(err) {
		return openUpgradedCopy(ctx, path)
	}
	if err != nil {
		return nil, err
	}
	return openReader(ctx, path, nil)
}

// OpenUnchanged is Open for a database that is an input: an older one is never upgraded in place.
func OpenUnchanged(ctx context.Context, path string) (*DB, error) {
	format, err := probeExisting(ctx, path)
	if err != nil {
		return nil, err
	}
	if format < Format {
		return openUpgradedCopy(ctx, path)
	}
	return openReader(ctx, path, nil)
}

// File returns the file that is being read, which is not Path when that had to be copied.
// A second connection to the database opens this.
func (db *DB) File() string { return db.file }

func probeExisting(ctx context.Context, path string) (int, error) {
	format, err := probe(ctx, path)
	if err == nil && format > 0 && hasContent(path+"-journal") {
		format, err = formatAfterRollback(ctx, path)
	}
	if err == nil && format == 0 {
		err = fmt.Errorf("there is no database at %s; make one with `depgraph ingest LOGS`, "+
			"or name another with --db. Most commands can also read logs directly, with --logs", path)
	}
	return format, err
}

// formatAfterRollback is for a file whose header may come from a commit that was killed. SQLite undoes that when
// the file is first read, which may leave it empty.
func formatAfterRollback(ctx context.Context, path string) (format int, err error) {
	db, err := connect(ctx, path, "mode=rw", nil)
	if err == nil {
		err = errors.Join(db.conn.QueryRowContext(ctx, "PRAGMA user_version").Scan(&format), db.Close())
	}
	return format, explain(path, err)
}

// cannotWrite reports whether an error comes from a lack of the right or the room to write.
func cannotWrite(err error) bool {
	switch errorCode(err) {
	case sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_PERM, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_FULL:
		return true
	}
	return false
}

// openReader opens a file in whatever format it has.
func openReader(ctx context.Context, path string, setup func(*sqlite.Driver) error) (*DB, error) {
	// A connection that may write tidies the write-ahead log away when it closes.
	db, err := beginReading(ctx, path, "mode=rw", setup)
	if cannotWrite(err) && !hasContent(path+"-wal") && !hasContent(path+"-journal") {
		db, err = beginReading(ctx, path, "immutable=1", setup) // it then needs none of SQLite's side files
	}
	return db, explain(path, err)
}

func hasContent(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Size() > 0
}

func beginReading(ctx context.Context, path, options string, setup func(*sqlite.Driver) error) (*DB, error) {
	db, err := connect(ctx, path, options, setup)
	if err != nil {
		return nil, err
	}
	if _, err = db.conn.ExecContext(ctx, "PRAGMA cache_size = -32000; BEGIN"); err == nil {
		_, err = db.Revision(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// probe returns a file's format, or 0 for none yet. It cannot change the file, whoever's it is.
func probe(ctx context.Context, path string) (int, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) || err == nil && info.Mode().IsRegular() && info.Size() == 0:
		return 0, nil
	case err != nil:
		return 0, err
	case !info.Mode().IsRegular():
		return 0, fmt.Errorf("%s is not a file; give --db a name such as %s", path, filepath.Join(path, DefaultPath))
	}
	var id, format int
	// Reading the header must work while a checkpoint has the file shorter than the header says.
	db, err := connect(ctx, path, "immutable=1&_pragma=writable_schema(1)", nil)
	if err == nil {
		err = errors.Join(db.conn.QueryRowContext(ctx, "PRAGMA application_id").Scan(&id),
			db.conn.QueryRowContext(ctx, "PRAGMA user_version").Scan(&format), db.Close())
	}
	switch {
	case err != nil && errorCode(err) != sqlite3.SQLITE_NOTADB:
		return 0, explain(path, err)
	case id != applicationID:
		return 0, fmt.Errorf("%s is not a depgraph database, and was left as it is; name another file with --db", path)
	case format > Format:
		return 0, newerFormat(path, format)
	}
	return format, nil
}

func newerFormat(path string, format int) error {
	return fmt.Errorf("%s has format %d, from a newer depgraph, and was left as it is; "+
		"this one reads up to format %d, so upgrade depgraph", path, format, Format)
}

// Close releases the connection, and drops what was not committed.
func (db *DB) Close() error {
	var errs []error
	for _, statement := range db.prepared {
		errs = append(errs, statement.Close())
	}
	errs = append(errs, db.closeWrites(), db.conn.Close(), db.pool.Close())
	if db.temporary != "" {
		errs = append(errs, os.RemoveAll(db.temporary))
	}
	return errors.Join(errs...)
}

// Revision changes whenever an ingest changes the database.
func (db *DB) Revision(ctx context.Context) (revision int64, err error) {
	err = db.conn.QueryRowContext(ctx, "SELECT revision FROM state").Scan(&revision)
	return revision, err
}

// Instance tells this database from every other that is not a copy of it.
func (db *DB) Instance(ctx context.Context) (instance int64, err error) {
	err = db.one(ctx, "SELECT instance FROM state", nil, &instance)
	return instance, err
}
