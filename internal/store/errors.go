package store

import (
	"errors"
	"fmt"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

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
		remedy = "the disk is full or failing. Whole runs stored so far are kept: " +
			"free some space and run the same command again"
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
