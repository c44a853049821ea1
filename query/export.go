package query

import (
	"cmp"
	"context"
	"errors"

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
}

// ExportResult counts what was written.
type ExportResult struct {
	Rows map[string]int `json:"rows"` // by table
	DDL  string         `json:"ddl"`  // the path of the file that creates the tables
}

// Export writes the views as Parquet, partitioned by experiment. It replaces what the same
// database exported there before, and on an error leaves the folder as it was.
func Export(ctx context.Context, options ExportOptions) (_ *ExportResult, err error) {
	var cluster *trino.Cluster
	schema := ""
	if options.Trino != "" {
		if cluster, err = trino.Open(ctx, options.Trino, store.Scope{}); err != nil {
			return nil, err
		}
		defer func() { err = errors.Join(err, cluster.Close()) }()
		if err := cluster.Execute(ctx, "SELECT 1"); err != nil { // before anything is written
			return nil, err
		}
		schema = cluster.Schema
	}
	return store.Reading(ctx, store.Scope(options.Scope), func(db *store.DB, filter store.Filter) (*ExportResult, error) {
		written, err := dataset.Write(ctx, db, filter, dataset.Options{Folder: options.Out, Location: options.Location, Schema: cmp.Or(schema, "depgraph")})
		if err != nil {
			return nil, err
		}
		if cluster != nil {
			err = cluster.Execute(ctx, written.Statements...)
		}
		return &ExportResult{written.Rows, written.DDL}, err
	})
}
