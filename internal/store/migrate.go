package store

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
)

// Format is the version of the database that this build writes: the number of migrations.
const Format = 1

//go:embed migrations/*.sql
var migrations embed.FS

// migrate brings the database to Format in one transaction, so that it is upgraded whole or not at all.
func (db *DB) migrate(ctx context.Context) error {
	// Large pages waste less on compressed logs. The setting holds only for a new file.
	if _, err := db.conn.ExecContext(ctx, "PRAGMA page_size = 16384; BEGIN IMMEDIATE"); err != nil {
		return err
	}
	var format int
	if err := db.conn.QueryRowContext(ctx, "PRAGMA user_version").Scan(&format); err != nil {
		return err
	}
	if format > Format {
		return newerFormat(db.Path, format)
	}
	names, err := fs.Glob(migrations, "migrations/*.sql")
	if err != nil {
		return err
	}
	for i, name := range names[format:] {
		script, err := migrations.ReadFile(name)
		if err != nil {
			return err
		}
		stamp := fmt.Sprintf("PRAGMA application_id = %d; PRAGMA user_version = %d", applicationID, format+i+1)
		if _, err := db.conn.ExecContext(ctx, string(script)+stamp); err != nil {
			return err
		}
	}
	_, err = db.conn.ExecContext(ctx, "COMMIT")
	return err
}
