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
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// DefaultPath is the database used when none is named.
const DefaultPath = "depgraph.db"

// applicationID marks a file as depgraph's: "dpgr".
const applicationID = 0x64706772

// lockWait is how long one ingest waits for another's transaction.
const lockWait = time.Hour

// DB is one connection to a database. It is not safe for concurrent use.
type DB struct {
	Path     string
	pool     *sql.DB
	conn     *sql.Conn
	prepared map[string]*sql.Stmt
	writes   map[string]driver.Stmt
	values   []driver.NamedValue
	names    packageNames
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
	db := &DB{Path: path, prepared: map[string]*sql.Stmt{}, writes: map[string]driver.Stmt{}}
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
func Open(ctx context.Context, path string) (*DB, error) { return openReader(ctx, path, nil) }

func openReader(ctx context.Context, path string, setup func(*sqlite.Driver) error) (*DB, error) {
	path = cmp.Or(path, DefaultPath)
	switch format, err := probe(ctx, path); {
	case err != nil:
		return nil, err
	case format == 0:
		return nil, fmt.Errorf("there is no database at %s; make one with `depgraph ingest LOGS`, name another with --db, or read logs directly with --logs", path)
	case format < Format:
		w, err := Create(ctx, path) // which upgrades it
		if err == nil {
			err = w.Close()
		}
		if err != nil {
			return nil, err
		}
	}
	// A connection that may write tidies the write-ahead log away when it closes.
	db, err := beginReading(ctx, path, "mode=rw", setup)
	if code := errorCode(err); code == sqlite3.SQLITE_CANTOPEN || code == sqlite3.SQLITE_READONLY || code == sqlite3.SQLITE_IOERR || code == sqlite3.SQLITE_FULL {
		if log, statErr := os.Stat(path + "-wal"); statErr != nil || log.Size() == 0 {
			db, err = beginReading(ctx, path, "immutable=1", setup) // a folder with no room or right for SQLite's side files
		}
	}
	return db, explain(path, err)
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
	return fmt.Errorf("%s has format %d, from a newer depgraph, and was left as it is; this one reads up to format %d, so upgrade depgraph", path, format, Format)
}

// Close releases the connection, and drops what was not committed.
func (db *DB) Close() error {
	var errs []error
	for _, statement := range db.prepared {
		errs = append(errs, statement.Close())
	}
	for _, statement := range db.writes {
		errs = append(errs, statement.Close())
	}
	return errors.Join(append(errs, db.conn.Close(), db.pool.Close())...)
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

func errorCode(err error) int {
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		return e.Code() & 0xff
	}
	return 0
}

// explain adds the file and a remedy to SQLite's errors.
func explain(path string, err error) error {
	var remedy string
	switch errorCode(err) {
	case 0:
		return err
	case sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR:
		remedy = "the disk is full or failing. Whole runs stored so far are kept: free some space and run the same command again"
	case sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM:
		remedy = "check that its folder exists and may be written, or name another with --db"
	case sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB:
		remedy = "the file is damaged or cut short; copy it again, or ingest into a new one with --db"
	case sqlite3.SQLITE_BUSY:
		remedy = "another program holds it; try again when that has finished"
	default:
		return fmt.Errorf("%s: %w", path, err)
	}
	return fmt.Errorf("%s: %w; %s", path, err, remedy)
}
