package dataset

import (
	"fmt"
	"strings"

	"depgraph/internal/sqltext"
)

// DDL makes the tables of a dataset on Trino.
type DDL struct {
	Schema   string
	Location string // of the dataset, as Trino sees it
}

// Create returns statements that make the missing tables, and find the partitions of all.
func (d DDL) Create() []string {
	statements := []string{"CREATE SCHEMA IF NOT EXISTS " + sqltext.Name(d.Schema)}
	for _, t := range tables {
		var columns []string
		for _, c := range t.allColumns() {
			columns = append(columns, c.definition())
		}
		location := strings.TrimSuffix(d.Location, "/") + "/" + t.name
		properties := "format = 'PARQUET', external_location = " + sqltext.Literal(location)
		if t.partitioned() {
			columns = append(columns, `"experiment" varchar`)
			properties += ", partitioned_by = ARRAY['experiment']"
		}
		statements = append(statements, fmt.Sprintf("CREATE TABLE IF NOT EXISTS %s (\n    %s\n) WITH (%s)",
			d.nameOf(t), strings.Join(columns, ",\n    "), properties))
		if t.partitioned() {
			statements = append(statements, fmt.Sprintf("CALL system.sync_partition_metadata(%s, '%s', 'FULL')",
				sqltext.Literal(d.Schema), t.name))
		}
	}
	return statements
}

// Upgrade returns statements that add the newer columns to tables that an earlier release made. It leaves out those
// that are known to exist, since a catalog may forbid ALTER TABLE even when it would change nothing.
func (d DDL) Upgrade(exists func(table, column string) bool) (statements []string) {
	for _, t := range tables {
		for _, c := range t.added {
			if !exists(t.name, c.name) {
				statements = append(statements, "ALTER TABLE "+d.nameOf(t)+" ADD COLUMN IF NOT EXISTS "+c.definition())
			}
		}
	}
	return statements
}

// Setting says what a catalog needs in order to read the location. Since release 458, Trino reads no file system unasked.
func (d DDL) Setting() string {
	property := "fs.hadoop.enabled" // it serves every scheme that has no support of its own, such as file:
	switch scheme, _, _ := strings.Cut(d.Location, ":"); scheme {
	case "s3", "s3a", "s3n":
		property = "fs.native-s3.enabled"
	case "gs":
		property = "fs.native-gcs.enabled"
	case "abfs", "abfss", "wasb", "wasbs":
		property = "fs.native-azure.enabled"
	case "local":
		property = "fs.native-local.enabled"
	}
	return "From Trino 458 on, the catalog's properties file needs " + property + "=true to read this location."
}

func (d DDL) script() string {
	var script strings.Builder
	script.WriteString("-- Run this in a Hive catalog, and again after an export adds an experiment.\n")
	script.WriteString("-- " + d.Setting() + "\n")
	for _, statement := range d.Create() {
		script.WriteString(statement + ";\n\n")
	}
	script.WriteString("-- The rest matters only for tables that an earlier depgraph made.\n")
	for _, statement := range d.Upgrade(func(_, _ string) bool { return false }) {
		script.WriteString(statement + ";\n")
	}
	return script.String()
}

func (d DDL) nameOf(t table) string { return sqltext.Name(d.Schema) + "." + t.name }

func (c column) definition() string { return sqltext.Name(c.name) + " " + string(c.kind) }
