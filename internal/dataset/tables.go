// Package dataset writes the views as Parquet files in Hive's layout, with the DDL that Trino needs.
package dataset

import (
	"fmt"
	"strings"

	"github.com/parquet-go/parquet-go"

	"depgraph/internal/sqltext"
)

// table is a view as exported. A column is text unless it is marked with `#`.
type table struct {
	name    string
	columns string
	from    string // of a partitioned table: its rows as v, beside what gives their experiment
}

const ofRuns = "runs r CROSS JOIN %s v ON v.run_id = r.id WHERE r.experiment IS ?"

var tables = []table{
	{"runs", "#id source toolchain side mode subject subject_version outcome failed_step cause signature evidence #evidence_line reported " +
		"kind label message #spurious #tested #has_log", "%s v WHERE v.experiment IS ?"},
	{"run_packages", "#run_id name version phase", ofRuns},
	{"implicated", "#run_id name version role #line cause signature", "%s v CROSS JOIN runs r ON v.run_id = r.id WHERE r.experiment IS ?"},
	{"labels", "#run_id key value", "%s v CROSS JOIN runs r ON v.run_id = r.id WHERE r.experiment IS ?"},
	{"pairs", "subject subject_version #start_run #end_run comparison #different_reasons", "%s v WHERE v.experiment IS ?"},
	{"edges", "from_name from_version to_name to_version source", ""},
	{"packages", "name version sort_key", ""},
	{"experiments", "name #selected url", ""},
}

func (t table) partitioned() bool { return t.from != "" }

func (t table) schema() *parquet.Schema {
	group := parquet.Group{}
	for column := range strings.FieldsSeq(t.columns) {
		if name, number := strings.CutPrefix(column, "#"); number {
			group[name] = parquet.Optional(parquet.Int(64))
		} else {
			group[name] = parquet.Optional(parquet.Encoded(parquet.String(), &parquet.RLEDictionary))
		}
	}
	return parquet.NewSchema(t.name, group)
}

// query selects the columns in the schema's order.
func (t table) query(schema *parquet.Schema) string {
	var columns []string
	for _, field := range schema.Fields() {
		columns = append(columns, "v."+field.Name())
	}
	from := t.name + " v"
	if t.partitioned() {
		from = fmt.Sprintf(t.from, t.name)
	}
	return "SELECT " + strings.Join(columns, ", ") + " FROM " + from
}

func statements(schema, location string) []string {
	quoted := `"` + strings.ReplaceAll(schema, `"`, `""`) + `"`
	all := []string{"CREATE SCHEMA IF NOT EXISTS " + quoted}
	for _, t := range tables {
		var columns []string
		for column := range strings.FieldsSeq(t.columns) {
			if name, number := strings.CutPrefix(column, "#"); number {
				columns = append(columns, `"`+name+`" bigint`)
			} else {
				columns = append(columns, `"`+name+`" varchar`)
			}
		}
		properties := "format = 'PARQUET', external_location = " + sqltext.Literal(strings.TrimSuffix(location, "/")+"/"+t.name)
		if t.partitioned() {
			columns, properties = append(columns, `"experiment" varchar`), properties+", partitioned_by = ARRAY['experiment']"
		}
		all = append(all, fmt.Sprintf("CREATE TABLE IF NOT EXISTS %s.%s (\n    %s\n) WITH (%s)", quoted, t.name, strings.Join(columns, ",\n    "), properties))
		if t.partitioned() {
			all = append(all, fmt.Sprintf("CALL system.sync_partition_metadata(%s, '%s', 'FULL')", sqltext.Literal(schema), t.name))
		}
	}
	return all
}

// partition names an experiment's folder as Hive does.
func partition(experiment string) string {
	if experiment == "" {
		return "experiment=__HIVE_DEFAULT_PARTITION__"
	}
	var name strings.Builder
	for _, c := range []byte(experiment) {
		if c < ' ' || strings.IndexByte("\"#%'*/:=?\\\x7f{[]^", c) >= 0 {
			fmt.Fprintf(&name, "%%%02X", c)
		} else {
			name.WriteByte(c)
		}
	}
	return "experiment=" + name.String()
}
