package dataset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/zeebo/xxh3"

	"depgraph/internal/run"
	"depgraph/internal/store"
)

// DDLFile is the name, in a dataset, of the script that makes its tables.
const DDLFile = "trino.sql"

const (
	partPrefix = "part-"
	partSuffix = ".parquet"
)

// Options says where a dataset goes.
type Options struct {
	Folder   string
	Location string // of the folder, as Trino sees it; the folder itself when empty
	Schema   string
	Computed []store.ComputedView // the views of the analysis
	Waiting  func()               // called when another export to the folder has to be waited for; may be nil
}

// Written is what an export wrote.
type Written struct {
	Rows map[string]int // by table
	DDL  DDL
}

type export struct {
	console *store.Console
	filter  store.Filter
	staging *staging
	name    partName
	rows    map[string]int

	exported runSet // the runs that pass the filter
	held     runSet // all that the database has
	retired  runSet // those that it once had, and replaced with others
}

// Write exports the runs that pass a filter.
func Write(ctx context.Context, db *store.DB, filter store.Filter, options Options) (*Written, error) {
	written, err := write(ctx, db, filter, options)
	if _, damaged := errors.AsType[damagedError](err); damaged || err == nil {
		return written, err
	}
	const remedy = "nothing was left half written, so check the folder's space and permissions and try again"
	return nil, fmt.Errorf("export to %s: %w; %s", options.Folder, err, remedy)
}

func write(ctx context.Context, db *store.DB, filter store.Filter, options Options) (_ *Written, err error) {
	folder, err := filepath.Abs(options.Folder)
	if err != nil {
		return nil, err
	}
	console, err := db.Console(ctx, filter, options.Computed...)
	if err != nil {
		return nil, err
	}
	e := &export{console: console, filter: filter, staging: &staging{dataset: folder}, rows: map[string]int{}}
	defer func() { err = errors.Join(err, e.staging.end(), console.Close()) }()
	if err := e.identify(ctx, db); err != nil {
		return nil, err
	}
	if options.Waiting == nil {
		options.Waiting = func() {}
	}
	if err := e.staging.begin(ctx, options.Waiting); err != nil {
		return nil, err
	}

	local := "file:///" + strings.TrimPrefix(filepath.ToSlash(folder), "/")
	ddl := DDL{Schema: options.Schema, Location: cmp.Or(options.Location, local)}
	if err := e.writeScript(ddl.script()); err != nil {
		return nil, err
	}
	for _, t := range tables {
		if err := e.writeTable(ctx, t); err != nil {
			return nil, err
		}
	}
	return &Written{Rows: e.rows, DDL: ddl}, e.staging.publish()
}

// partName names an export's files.
type partName struct {
	ofDatabase string // how the names of all its database's files start
	file       string
}

// identify finds out which files and which runs are this database's.
func (e *export) identify(ctx context.Context, db *store.DB) (err error) {
	e.name, err = nameParts(ctx, db, e.filter)
	if err != nil {
		return err
	}
	e.exported, err = e.runIDs(ctx, "runs")
	if err != nil {
		return err
	}
	e.held = e.exported
	if e.filter.Narrowed() {
		e.held, err = e.runIDs(ctx, "main.runs")
		if err != nil {
			return err
		}
	}
	retired, err := db.Retired(ctx)
	e.retired = runSet{}
	for identity := range retired {
		if !e.held[identity.ID] {
			e.retired[identity.ID] = true
		}
	}
	return err
}

// nameParts names files by the database's own random number, which its copies share, and by where it lies.
// A narrowed export has files of its own, so that it adds to what the database exported before.
func nameParts(ctx context.Context, db *store.DB, filter store.Filter) (partName, error) {
	instance, err := db.Instance(ctx)
	if err != nil {
		return partName{}, err
	}
	path, err := filepath.Abs(db.Path)
	if err != nil {
		return partName{}, err
	}
	path, err = filepath.EvalSymlinks(path)
	if err != nil {
		return partName{}, err
	}
	host, _ := os.Hostname() // the path and the number must do without it
	ofDatabase := fmt.Sprintf("%s%016x", partPrefix, xxh3.HashString(fmt.Sprintln(instance, host, path)))
	narrowing := ""
	if filter.Narrowed() {
		narrowing = fmt.Sprintf("-%016x", xxh3.HashString(fmt.Sprint(slices.Sorted(maps.Keys(filter.Settings)))))
	}
	return partName{ofDatabase: ofDatabase, file: ofDatabase + narrowing + partSuffix}, nil
}

func (e *export) runIDs(ctx context.Context, view string) (runSet, error) {
	rows, err := e.console.QueryContext(ctx, "SELECT id FROM "+view)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	ids := runSet{}
	for rows.Next() {
		var id run.ID
		if err := rows.Scan(&id); err != nil {
			return nil, err
		}
		ids[id] = true
	}
	return ids, rows.Err()
}

func (e *export) writeScript(script string) error {
	file, err := e.staging.create(DDLFile)
	if err != nil {
		return err
	}
	_, err = file.WriteString(script)
	return errors.Join(err, file.Close())
}

// writeTable stages a file for each of a table's partitions, and the changes to its earlier files.
func (e *export) writeTable(ctx context.Context, t table) error {
	earlier := e.newTakeover(t)
	if err := earlier.clearEarlierFiles(ctx); err != nil {
		return err
	}
	schema := schemaOf(t.name, t.allColumns())
	keyOf := picker(schema, earlier.key)
	var part *partFile
	var partExperiment string
	count := 0
	err := eachViewRow(ctx, e.console, t, schema, func(experiment string, row parquet.Row) error {
		if t.owner == ofPair && earlier.isHalfOfKeptPair(keyOf(row)) {
			return nil
		}
		if part == nil || experiment != partExperiment {
			finished := part
			part = nil
			if err := finished.close(); err != nil {
				return err
			}
			file, err := e.staging.create(t.folder(experiment) + "/" + e.name.file)
			if err != nil {
				return err
			}
			part = newPartFile(file, schema)
			partExperiment = experiment
		}
		count++
		return part.write(row)
	})
	e.rows[t.name] = count
	return errors.Join(err, part.close())
}
