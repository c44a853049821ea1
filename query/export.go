package query

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"path/filepath"

	"depgraph/internal/dataset"
	"depgraph/internal/store"
	"depgraph/internal/trino"
)

// ExportOptions says where the views are written as Parquet.
type ExportOptions struct {
	Scope
	Out      string // a folder, which other databases may export to as well
	Location string // where Trino will find that folder, such as s3://bucket/depgraph; the folder itself when empty
	Trino    string // a DSN: also create the tables there
	Waiting  func() // if set, called when another export to the folder has to be waited for
}

// ExportResult counts what was written.
type ExportResult struct {
	Rows map[string]int `json:"rows"` // by table
	DDL  string         `json:"ddl"`  // the path of the file that creates the tables
}

// Export writes the views as Parquet, partitioned by experiment. Afterwards the folder holds the database's rows
// once, beside those of other databases. On an error or a kill it leaves the folder as it was.
func Export(ctx context.Context, options ExportOptions) (_ *ExportResult, err error) {
	target := dataset.Options{
		Folder: options.Out, Location: options.Location, Schema: "depgraph", Waiting: options.Waiting,
	}
	var cluster *trino.Cluster
	if options.Trino != "" {
		cluster, err = trino.Open(ctx, options.Trino, store.Scope{})
		if err != nil {
			return nil, err
		}
		defer func() { err = errors.Join(err, cluster.Close()) }()
		if err := cluster.Execute(ctx, "SELECT 1"); err != nil { // before anything is written
			return nil, err
		}
		target.Schema = cluster.Schema
	}
	write := func(db *store.DB, filter store.Filter) (*dataset.Written, error) {
		// A narrowed export adds to the database's earlier ones, so all of them need the same analysis.
		everyRun, err := db.Filter(ctx, store.Scope{})
		if err != nil {
			return nil, err
		}
		if target.Computed, err = analysisViews(ctx, db, everyRun); err != nil {
			return nil, err
		}
		return dataset.Write(ctx, db, filter, target)
	}
	written, err := store.Reading(ctx, store.Scope(options.Scope), write)
	if err != nil {
		return nil, err
	}
	if cluster != nil {
		err = makeTables(ctx, cluster, written.DDL)
	}
	return &ExportResult{Rows: written.Rows, DDL: filepath.Join(options.Out, dataset.DDLFile)}, err
}

// makeTables creates the tables that Trino lacks, and brings up to date those that an earlier release made.
func makeTables(ctx context.Context, cluster *trino.Cluster, ddl dataset.DDL) error {
	if err := cluster.Execute(ctx, ddl.Create()...); err != nil {
		return fmt.Errorf("%w\nThe files are written, but not all tables were made. %s", err, ddl.Setting())
	}
	known := map[string]bool{}
	const columns = "SELECT table_name || '.' || column_name " +
		"FROM information_schema.columns WHERE table_schema = lower(?)"
	err := stream(ctx, cluster, columns, []any{ddl.Schema}, eachRow(func(row []driver.Value) error {
		known[asText(row[0])] = true
		return nil
	}))
	if err != nil {
		return err
	}
	return cluster.Execute(ctx, ddl.Upgrade(func(table, column string) bool { return known[table+"."+column] })...)
}
