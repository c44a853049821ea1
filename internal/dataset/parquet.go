package dataset

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/parquet-go/parquet-go"

	"depgraph/internal/store"
)

const (
	rowsPerGroup = 1 << 20
	rowsPerRead  = 1024
)

// partFile is a Parquet file that is being written.
type partFile struct {
	file   *os.File
	writer *parquet.GenericWriter[any]
}

func newPartFile(file *os.File, schema *parquet.Schema) *partFile {
	writer := parquet.NewGenericWriter[any](file, schema,
		parquet.Compression(&parquet.Zstd), parquet.MaxRowsPerRowGroup(rowsPerGroup))
	return &partFile{file: file, writer: writer}
}

func (p *partFile) write(row parquet.Row) error {
	_, err := p.writer.WriteRows([]parquet.Row{row})
	return err
}

// close finishes the file. It does nothing on nil, which stands for a file that never got a row.
func (p *partFile) close() error {
	if p == nil {
		return nil
	}
	return errors.Join(p.writer.Close(), p.file.Sync(), p.file.Close())
}

// readPart opens a Parquet file for the length of a call.
func readPart(path string, read func(*parquet.File) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	part, err := parquet.OpenFile(file, info.Size())
	if err != nil {
		return damagedError{path: path, cause: err}
	}
	return read(part)
}

// damagedError is a file of an earlier export that cannot be read.
type damagedError struct {
	path  string
	cause error
}

func (e damagedError) Error() string {
	const remedy = "delete it, and export again the database that it came from"
	return fmt.Sprintf("%s is damaged (%v); %s", e.path, e.cause, remedy)
}

// eachPartRow calls visit with each row of a file, cut down to a schema's columns.
func eachPartRow(ctx context.Context, part *parquet.File, schema *parquet.Schema, visit func(parquet.Row) error) error {
	reader := parquet.NewReader(part, schema)
	defer func() { _ = reader.Close() }() // it only read
	rows := make([]parquet.Row, rowsPerRead)
	for ctx.Err() == nil {
		n, err := reader.ReadRows(rows)
		for _, row := range rows[:n] {
			if err := visit(row); err != nil {
				return err
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}

// eachViewRow calls visit with each row of a table's view, as a schema's columns. It reuses the row's memory.
func eachViewRow(
	ctx context.Context, console *store.Console, t table, schema *parquet.Schema,
	visit func(experiment string, row parquet.Row) error,
) error {
	rows, err := console.QueryContext(ctx, t.query(schema))
	if err != nil {
		return err
	}
	defer rows.Close()
	var experiment any
	row := make(parquet.Row, len(schema.Fields()))
	cells := []any{&experiment}
	for i := range row {
		cells = append(cells, cell{row: row, column: i})
	}
	for rows.Next() {
		if err := rows.Scan(cells...); err != nil {
			return err
		}
		name, _ := experiment.(string) // NULL is ""
		if err := visit(name, row); err != nil {
			return err
		}
	}
	return rows.Err()
}

// cell scans a column into its place in a row.
type cell struct {
	row    parquet.Row
	column int
}

func (c cell) Scan(value any) error {
	defined := 1 // Parquet's definition level, which in an optional column is 0 for NULL
	if value == nil {
		defined = 0
	}
	c.row[c.column] = parquet.ValueOf(value).Level(0, defined, c.column)
	return nil
}

// picker returns a function that takes the values of a narrow schema's columns from a row of a wide one.
// A column that an earlier release's file lacks is NULL.
func picker(wide, narrow *parquet.Schema) func(parquet.Row) parquet.Row {
	picked := make(parquet.Row, len(narrow.Fields()))
	places := map[int]int{}
	for i, field := range narrow.Fields() {
		if leaf, found := wide.Lookup(field.Name()); found {
			places[i] = leaf.ColumnIndex
		}
	}
	return func(row parquet.Row) parquet.Row {
		for i, place := range places {
			picked[i] = row[place]
		}
		return picked
	}
}
