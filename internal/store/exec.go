package store

import (
	"context"
	"database/sql/driver"
	"errors"
)

// Writes go to the driver's own statements, through [sql.Conn.Raw]. The statements of database/sql
// copy and check each list of arguments, which made an ingest 6% slower.

// writeStatement is what the driver prepares.
type writeStatement interface {
	driver.Stmt
	driver.StmtExecContext
}

// written is what a statement did.
type written struct {
	rows   int64
	lastID int64
}

// exec runs one statement that writes. It is short, so it does not watch the context.
func (db *DB) exec(ctx context.Context, query string, args ...any) (done written, err error) {
	err = db.conn.Raw(func(conn any) error {
		if db.writes[query] == nil {
			prepared, err := conn.(driver.Conn).Prepare(query)
			if err != nil {
				return err
			}
			db.writes[query] = prepared.(writeStatement)
		}
		if err := db.bind(args); err != nil {
			return err
		}
		result, err := db.writes[query].ExecContext(context.WithoutCancel(ctx), db.bound)
		if err == nil {
			done.rows, _ = result.RowsAffected() // the driver always has both
			done.lastID, _ = result.LastInsertId()
		}
		return err
	})
	return done, err
}

// bind puts some arguments into db.bound, as the driver takes them.
func (db *DB) bind(args []any) (err error) {
	db.bound = db.bound[:0]
	for i, value := range args {
		if !driver.IsValue(value) {
			if value, err = driver.DefaultParameterConverter.ConvertValue(value); err != nil {
				return err
			}
		}
		db.bound = append(db.bound, driver.NamedValue{Ordinal: i + 1, Value: value})
	}
	return nil
}

func (db *DB) do(ctx context.Context, query string, args ...any) error {
	_, err := db.exec(ctx, query, args...)
	return err
}

func (db *DB) closeWrites() error {
	return db.conn.Raw(func(any) (err error) {
		for _, statement := range db.writes {
			err = errors.Join(err, statement.Close())
		}
		return err
	})
}
