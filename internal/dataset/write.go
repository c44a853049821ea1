package dataset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"

	"depgraph/internal/store"
)

const (
	ddlFile      = "trino.sql"
	rowsPerGroup = 1 << 20
)

// Options says where a dataset goes.
type Options struct {
	Folder   string
	Location string // of the folder, as Trino sees it
	Schema   string
}

// Written is what an export wrote.
type Written struct {
	Rows       map[string]int
	DDL        string
	Statements []string
}

type export struct {
	console *store.Console
	staging string
	files   []string // relative to staging
	rows    map[string]int
}

// Write exports the runs that pass a filter. The files are made in a hidden folder and moved
// into place only when all are whole. They bear the database's own mark, so that exports
// from several databases lie side by side and a second one from the same replaces the first.
func Write(ctx context.Context, db *store.DB, filter store.Filter, options Options) (_ *Written, err error) {
	folder, err := filepath.Abs(options.Folder)
	if err != nil {
		return nil, err
	}
	instance, err := db.Instance(ctx)
	if err != nil {
		return nil, err
	}
	console, err := db.Console(ctx, filter)
	if err != nil {
		return nil, err
	}
	_, absent := os.Stat(folder)
	e := &export{console: console, rows: map[string]int{}}
	defer func() {
		if e.staging != "" {
			err = errors.Join(err, os.RemoveAll(e.staging))
		}
		if err = errors.Join(err, console.Close()); err != nil {
			if absent != nil {
				_ = os.Remove(folder) // only if nobody else has put anything there
			}
			err = fmt.Errorf("export to %s: %w; nothing was left half written, so check the folder's space and permissions and try again", options.Folder, err)
		}
	}()
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return nil, err
	}
	if e.staging, err = os.MkdirTemp(folder, ".export-"); err != nil {
		return nil, err
	}
	if err := e.writeTables(ctx, append(filter.Experiments(), ""), fmt.Sprintf("part-%016x.parquet", uint64(instance))); err != nil {
		return nil, err
	}
	ddl := statements(options.Schema, cmp.Or(options.Location, "file:///"+strings.TrimPrefix(filepath.ToSlash(folder), "/")))
	script := "-- Run this in a Hive catalog, and again after an export adds an experiment.\n" + strings.Join(ddl, ";\n\n") + ";\n"
	if err := os.WriteFile(filepath.Join(e.staging, ddlFile), []byte(script), 0o644); err != nil {
		return nil, err
	}
	e.files = append(e.files, ddlFile)
	return &Written{e.rows, filepath.Join(options.Folder, ddlFile), ddl}, e.publish(folder)
}

func (e *export) writeTables(ctx context.Context, experiments []string, file string) error {
	for _, t := range tables {
		if !t.partitioned() {
			if err := e.writeFile(ctx, t, filepath.Join(t.name, file)); err != nil {
				return err
			}
			continue
		}
		for _, experiment := range experiments {
			var key any
			if experiment != "" {
				key = experiment
			}
			if err := e.writeFile(ctx, t, filepath.Join(t.name, partition(experiment), file), key); err != nil {
				return err
			}
		}
	}
	return nil
}

func (e *export) writeFile(ctx context.Context, t table, name string, args ...any) (err error) {
	schema := t.schema()
	rows, err := e.console.QueryContext(ctx, t.query(schema), args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	if e.rows[t.name] += 0; !rows.Next() {
		return rows.Err()
	}
	path := filepath.Join(e.staging, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	e.files = append(e.files, name)
	writer := parquet.NewWriter(file, schema, parquet.Compression(&parquet.Zstd), parquet.MaxRowsPerRowGroup(rowsPerGroup))
	row := make(parquet.Row, len(schema.Fields()))
	cells := make([]any, len(row))
	for i := range cells {
		cells[i] = cell{row, i}
	}
	for more := true; more; more = rows.Next() {
		if err := rows.Scan(cells...); err != nil {
			return err
		}
		if _, err := writer.WriteRows([]parquet.Row{row}); err != nil {
			return err
		}
		e.rows[t.name]++
	}
	return errors.Join(rows.Err(), writer.Close(), file.Sync())
}

// cell scans a column into its place in a row.
type cell struct {
	row    parquet.Row
	column int
}

func (c cell) Scan(value any) error {
	defined := 1
	if value == nil {
		defined = 0
	}
	c.row[c.column] = parquet.ValueOf(value).Level(0, defined, c.column)
	return nil
}

// publish makes every folder first, which is the part that can fail, and then only renames.
func (e *export) publish(folder string) error {
	var wanted, made []string
	for _, t := range tables { // Trino wants a folder even for an empty table
		wanted = append(wanted, t.name)
	}
	for _, name := range e.files {
		wanted = append(wanted, filepath.Dir(name))
	}
	for _, name := range wanted {
		path := filepath.Join(folder, name)
		_, absent := os.Stat(path)
		if err := os.MkdirAll(path, 0o755); err != nil {
			for _, path := range slices.Backward(made) {
				_ = os.Remove(path)
			}
			return err
		}
		if absent != nil {
			made = append(made, path)
		}
	}
	for _, name := range e.files {
		if err := os.Rename(filepath.Join(e.staging, name), filepath.Join(folder, name)); err != nil {
			return err
		}
	}
	return nil
}
