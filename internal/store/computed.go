package store

import (
	"context"
	"fmt"
	"strings"
)

// ComputedView is rows that are worked out in Go and not stored. A console has them beside the database's own views.
type ComputedView struct {
	Name    string
	Columns string // as in CREATE TABLE
	rows    [][]any
}

// Add adds a row of values that database/sql can bind.
func (v *ComputedView) Add(row ...any) { v.rows = append(v.rows, row) }

// addComputed puts a view's rows in a temporary table.
func (c *Console) addComputed(ctx context.Context, view ComputedView) error {
	if _, err := c.db.conn.ExecContext(ctx, fmt.Sprintf("CREATE TEMP TABLE %s (%s)", view.Name, view.Columns)); err != nil {
		return err
	}
	places := strings.Repeat(", ?", strings.Count(view.Columns, ","))
	insert, err := c.db.conn.PrepareContext(ctx, fmt.Sprintf("INSERT INTO temp.%s VALUES (?%s)", view.Name, places))
	if err != nil {
		return err
	}
	defer insert.Close() //nolint:errcheck // closing a statement loses nothing
	for _, row := range view.rows {
		if _, err := insert.ExecContext(ctx, row...); err != nil {
			return err
		}
	}
	return nil
}
