package store

import (
	"context"
	"database/sql"
)

func (db *DB) statement(ctx context.Context, query string) (*sql.Stmt, error) {
	if s := db.prepared[query]; s != nil {
		return s, nil
	}
	s, err := db.conn.PrepareContext(ctx, query)
	if err == nil {
		db.prepared[query] = s
	}
	return s, err
}

// one scans the first row of a quick query.
func (db *DB) one(ctx context.Context, query string, args []any, into ...any) error {
	ctx = context.WithoutCancel(ctx)
	s, err := db.statement(ctx, query) //nolint:sqlclosecheck // closed with the DB
	if err != nil {
		return err
	}
	return s.QueryRowContext(ctx, args...).Scan(into...)
}

// each scans every row of a query into the same variables, and calls visit after each.
func (db *DB) each(ctx context.Context, query string, args, into []any, visit func() error) error {
	s, err := db.statement(ctx, query) //nolint:sqlclosecheck // closed with the DB
	if err != nil {
		return err
	}
	rows, err := s.QueryContext(context.WithoutCancel(ctx), args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := rows.Scan(into...); err != nil {
			return err
		}
		if err := visit(); err != nil {
			return err
		}
	}
	return rows.Err()
}

// column returns the one column of a query.
func column[T ~string | ~int64](ctx context.Context, db *DB, query string, args ...any) ([]T, error) {
	var values []T
	var value T
	err := db.each(ctx, query, args, []any{&value}, func() error {
		values = append(values, value)
		return nil
	})
	return values, err
}
