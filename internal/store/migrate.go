package store

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
)

// Format is the version of the database that this build writes: the number of migrations.
// Every upgrade masks and diagnoses the kept logs again. So a release that reads or masks logs
// differently raises it too, even if its folder of migrations changes no table.
const Format = 3

//go:embed migrations
var migrations embed.FS

// migrate brings the database to Format in one transaction, so that it is upgraded whole or not at all.
func (w *Writer) migrate(ctx context.Context) error {
	// Large pages waste less on compressed logs. The setting holds only for a new file.
	if err := w.lock(ctx, "PRAGMA page_size = 16384; BEGIN IMMEDIATE"); err != nil {
		return err
	}
	var format int
	if err := w.conn.QueryRowContext(ctx, "PRAGMA user_version").Scan(&format); err != nil {
		return err
	}
	if format > Format {
		return newerFormat(w.Path, format)
	}
	if format == Format {
		return w.do(ctx, "COMMIT")
	}
	for next := format + 1; next <= Format; next++ {
		if err := w.runScripts(ctx, next); err != nil {
			return err
		}
	}
	if err := w.runScript(ctx, "migrations/views.sql"); err != nil {
		return err
	}
	if err := w.enterBatch(ctx); err != nil {
		return err
	}
	// This part is Go code for today's tables, so it comes after all the scripts.
	if format <= 1 {
		if err := w.finishFormat1(ctx); err != nil {
			return err
		}
	}
	if format == 2 {
		if err := w.giveMarksTheirRuns(ctx); err != nil {
			return err
		}
	}
	if format > 0 {
		if err := w.refresh(ctx, format); err != nil {
			return err
		}
	}
	return w.Commit(ctx)
}

// runScripts runs the files of one format's folder, in order of name.
func (db *DB) runScripts(ctx context.Context, format int) error {
	names, err := fs.Glob(migrations, fmt.Sprintf("migrations/%03d/*.sql", format))
	if err != nil {
		return err
	}
	for _, name := range names {
		if err := db.runScript(ctx, name); err != nil {
			return err
		}
	}
	stamp := fmt.Sprintf("PRAGMA application_id = %d; PRAGMA user_version = %d", applicationID, format)
	_, err = db.conn.ExecContext(ctx, stamp)
	return err
}

func (db *DB) runScript(ctx context.Context, name string) error {
	script, err := migrations.ReadFile(name)
	if err != nil {
		return err
	}
	_, err = db.conn.ExecContext(ctx, string(script))
	return err
}
