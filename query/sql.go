package query

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"regexp"
	"strconv"

	"depgraph/internal/sqltext"
	"depgraph/internal/store"
	"depgraph/internal/trino"
)

// SQLOptions is a query and where to run it.
type SQLOptions struct {
	Scope
	Query string            // the name of an embedded query, or one SQL statement that only reads
	Args  map[string]string // for its :name parameters
	Trino string            // a DSN: run it on that cluster, and not on the database
}

// Rows receives a query's result as it comes.
type Rows interface {
	Columns(names []string) error
	// Row gets values that are nil, int64, float64, bool, string or []byte. The slice is reused.
	Row(values []driver.Value) error
}

// engine is SQLite or Trino.
type engine interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// arguments are the values of a statement's :name parameters. A list of crates has several.
type arguments map[string][]any

// SQL runs an embedded query or the caller's own against the views.
func SQL(ctx context.Context, options SQLOptions, out Rows) error {
	if options.Trino != "" {
		return sqlOnTrino(ctx, options, out)
	}
	_, err := store.Reading(ctx, store.Scope(options.Scope), func(db *store.DB, filter store.Filter) (struct{}, error) {
		return struct{}{}, sqlOnDatabase(ctx, db, filter, options, out)
	})
	return err
}

func sqlOnTrino(ctx context.Context, options SQLOptions, out Rows) (err error) {
	cluster, err := trino.Open(ctx, options.Trino, store.Scope(options.Scope))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Close()) }()
	asked, err := prepare(ctx, cluster, options)
	if err != nil {
		return err
	}
	return asked.runOn(ctx, cluster, out)
}

func sqlOnDatabase(ctx context.Context, db *store.DB, filter store.Filter, options SQLOptions, out Rows) (err error) {
	var computed []store.ComputedView
	if namesAnalysis.MatchString(options.Query) {
		if computed, err = analysisViews(ctx, db, filter); err != nil {
			return err
		}
	}
	console, err := db.Console(ctx, filter, computed...)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, console.Close()) }()
	asked, err := prepare(ctx, console, options)
	if err != nil {
		return err
	}
	if shortcut := shortcuts[asked.name]; shortcut != nil {
		return shortcut(ctx, db, filter, asked.args, out)
	}
	return asked.runOn(ctx, console, out)
}

// sqlRequest is a statement with its arguments.
type sqlRequest struct {
	name string // of an embedded query; "" for the caller's own
	text string
	args arguments
}

var queryName = regexp.MustCompile(`^[\w-]+$`)

func prepare(ctx context.Context, e engine, options SQLOptions) (sqlRequest, error) {
	if !queryName.MatchString(options.Query) {
		return sqlRequest{text: options.Query, args: ownArguments(options.Args)}, nil
	}
	embedded, err := Lookup(options.Query)
	if err != nil {
		return sqlRequest{}, err
	}
	args, err := embedded.arguments(ctx, e, options.Args)
	return sqlRequest{name: embedded.Name, text: embedded.SQL, args: args}, err
}

// ownArguments takes a value for a number if it is written as one would be printed, and so not 007.
func ownArguments(given map[string]string) arguments {
	args := arguments{}
	for name, value := range given {
		number, err := strconv.ParseInt(value, 10, 64)
		if err == nil && strconv.FormatInt(number, 10) == value {
			args[name] = []any{number}
		} else {
			args[name] = []any{value}
		}
	}
	return args
}

func (r sqlRequest) runOn(ctx context.Context, e engine, out Rows) error {
	statement, err := sqltext.Single(r.text)
	if err != nil {
		return err
	}
	statement, args, err := sqltext.Bind(statement, r.args)
	if err != nil {
		return err
	}
	return stream(ctx, e, statement, args, out)
}

func stream(ctx context.Context, e engine, statement string, args []any, out Rows) error {
	rows, err := e.QueryContext(ctx, statement, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil {
		return err
	}
	if err := out.Columns(columns); err != nil {
		return err
	}
	values := make([]driver.Value, len(columns))
	cells := make([]any, len(columns))
	for i := range cells {
		cells[i] = cell{into: &values[i]}
	}
	for rows.Next() {
		if err := rows.Scan(cells...); err != nil {
			return err
		}
		if err := out.Row(values); err != nil {
			return err
		}
	}
	return cmp.Or(ctx.Err(), rows.Err())
}

// cell scans any column, and makes text of the types that only Trino has.
type cell struct{ into *driver.Value }

func (c cell) Scan(value any) error {
	switch value.(type) {
	case nil, int64, float64, bool, string, []byte:
		*c.into = value
	default:
		*c.into = fmt.Sprint(value)
	}
	return nil
}

// eachRow is a Rows that ignores the columns' names.
type eachRow func([]driver.Value) error

func (eachRow) Columns([]string) error            { return nil }
func (f eachRow) Row(values []driver.Value) error { return f(values) }

func asText(value driver.Value) string {
	text, _ := value.(string)
	return text
}

func asCount(value driver.Value) int {
	n, _ := value.(int64)
	return int(n)
}
