// Package dataset writes the views as Parquet files in Hive's layout, with the DDL that Trino needs.
//
// Many databases can export to one folder, and each row must be there once. Two rules see to that:
//
//   - A file is named after the database that wrote it, and the next export of that database replaces it.
//   - A run has the same id in every database, so an export takes its runs out of all other files. That covers
//     copies of a database, a merge of shards that were exported already, and the throw-away database of --logs.
//
// Everything is made in a hidden folder, and moved into place only when all of it is whole: see publish.go.
package dataset

import (
	"fmt"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"
)

// columnType is a column's type as Trino names it.
type columnType string

const (
	text   columnType = "varchar"
	number columnType = "bigint"
)

type column struct {
	name string
	kind columnType
}

func columnsOf(kind columnType, names string) (columns []column) {
	for name := range strings.FieldsSeq(names) {
		columns = append(columns, column{name: name, kind: kind})
	}
	return columns
}

func texts(names string) []column   { return columnsOf(text, names) }
func numbers(names string) []column { return columnsOf(number, names) }

// owner is what a table's rows belong to.
type owner int

const (
	ofRun    owner = iota // the run in the table's key
	ofPair                // the two runs in its key
	ofNobody              // a row is a fact of its own, such as an edge; such a table has no partitions
)

// table is a view as exported.
type table struct {
	name    string
	columns []column // when the table was first released
	added   []column // since then, so that a table on Trino may lack them
	owner   owner
	key     []string // the columns that hold the ids of its runs, or its own; nil where the whole row is the key
}

var byRunID = []string{"run_id"}

var tables = []table{
	{
		name: "runs", key: []string{"id"},
		columns: slices.Concat(
			numbers("id"),
			texts("source toolchain side mode subject subject_version outcome failed_step cause signature evidence"),
			numbers("evidence_line"), texts("reported kind label message"), numbers("spurious tested has_log")),
		added: slices.Concat(
			texts("started_at job"), numbers("attempt"), texts("commit_id branch url rustc runner repository workflow"),
			numbers("pull_request lockfiles")),
	},
	{
		name: "run_packages", key: byRunID,
		columns: slices.Concat(numbers("run_id"), texts("name version phase")),
		added:   texts("git_commit"),
	},
	{
		name: "implicated", key: byRunID,
		columns: slices.Concat(
			numbers("run_id"), texts("name version role"), numbers("line"), texts("cause signature")),
		added: texts("git_commit"),
	},
	{name: "labels", key: byRunID, columns: slices.Concat(numbers("run_id"), texts("key value"))},
	{name: "failed_tests", key: byRunID, columns: slices.Concat(numbers("run_id"), texts("name"))},
	{
		name: "updates", key: byRunID,
		columns: slices.Concat(numbers("run_id"), texts("name from_version to_version")),
		added:   texts("from_commit to_commit"),
	},
	{
		name: "pairs", owner: ofPair, key: []string{"start_run", "end_run"},
		columns: slices.Concat(
			texts("subject subject_version"), numbers("start_run end_run"),
			texts("comparison"), numbers("different_reasons")),
	},
	{
		name: "edges", owner: ofNobody,
		columns: texts("from_name from_version to_name to_version source"),
		added:   texts("from_commit to_commit"),
	},
	{name: "packages", owner: ofNobody, columns: texts("name version sort_key")},
	{name: "experiments", owner: ofNobody, columns: slices.Concat(texts("name"), numbers("selected"), texts("url"))},
	{
		name: "findings", owner: ofNobody, key: []string{"id"},
		columns: slices.Concat(
			numbers("id rank"), texts("crate verdict proof cause signature"), numbers("runs subjects projects"),
			texts("basis reason")),
	},
	{
		name: "finding_versions", owner: ofNobody, key: []string{"finding_id"},
		columns: slices.Concat(numbers("finding_id"), texts("version git_commit")),
	},
	{
		name: "explanations", key: byRunID,
		columns: slices.Concat(numbers("run_id"), texts("kind"), numbers("finding_id"), texts("reason")),
	},
	{name: "projects", key: byRunID, columns: slices.Concat(numbers("run_id"), texts("project"))},
	{name: "families", owner: ofNobody, columns: texts("crate family")},
	{name: "marks", owner: ofNobody, columns: texts("issue status url note marked_at")},
	{
		name: "proofs", owner: ofNobody,
		columns: slices.Concat(
			numbers("rebuild_id"), texts("finished_at subject"), numbers("run_id"), texts("rustc verdict reason"),
			numbers("builds"), texts("name version proof signature last_good first_bad fixed_in")),
		added: texts("git_commit"),
	},
}

// RunTables returns the names of the tables that have a run_id.
func RunTables() (names []string) {
	for _, t := range tables {
		if slices.Contains(t.allColumns(), column{name: "run_id", kind: number}) {
			names = append(names, t.name)
		}
	}
	return names
}

func (t table) partitioned() bool { return t.owner != ofNobody }

func (t table) allColumns() []column { return slices.Concat(t.columns, t.added) }

// keyColumns are those by which two databases' rows are the same.
func (t table) keyColumns() []column {
	if t.key == nil {
		return t.allColumns()
	}
	return slices.DeleteFunc(t.allColumns(), func(c column) bool { return !slices.Contains(t.key, c.name) })
}

// schemaOf returns a schema with these columns, which it puts in order of name.
func schemaOf(name string, columns []column) *parquet.Schema {
	group := parquet.Group{}
	for _, c := range columns {
		if c.kind == number {
			group[c.name] = parquet.Optional(parquet.Int(64))
		} else {
			group[c.name] = parquet.Optional(parquet.Encoded(parquet.String(), &parquet.RLEDictionary))
		}
	}
	return parquet.NewSchema(name, group)
}

// selectList names a schema's columns, in its order, as those of the view v.
func selectList(schema *parquet.Schema) string {
	var names []string
	for _, field := range schema.Fields() {
		names = append(names, "v."+field.Name())
	}
	return strings.Join(names, ", ")
}

// query selects each row's experiment and then a schema's columns. The rows of an experiment come together.
func (t table) query(schema *parquet.Schema) string {
	var query string
	switch {
	case !t.partitioned():
		query = "SELECT NULL, %s FROM %s v"
	case !slices.Equal(t.key, byRunID):
		query = "SELECT v.experiment, %s FROM %s v ORDER BY 1"
	case t.name == "run_packages": // it has far too many rows to sort, so the runs are sorted first
		query = "WITH r AS MATERIALIZED (SELECT id, experiment FROM runs ORDER BY experiment) " +
			"SELECT r.experiment, %s FROM r CROSS JOIN %s v ON v.run_id = r.id"
	default:
		query = "SELECT r.experiment, %s FROM %s v CROSS JOIN runs r ON v.run_id = r.id ORDER BY 1"
	}
	return fmt.Sprintf(query, selectList(schema), t.name)
}

// folder returns where in a dataset the table's rows of an experiment go. A partition is named as Hive names it.
func (t table) folder(experiment string) string {
	if !t.partitioned() {
		return t.name
	}
	if experiment == "" {
		return t.name + "/experiment=__HIVE_DEFAULT_PARTITION__"
	}
	var name strings.Builder
	for _, c := range []byte(experiment) {
		if c < ' ' || strings.IndexByte("\"#%'*/:=?\\\x7f{[]^", c) >= 0 {
			fmt.Fprintf(&name, "%%%02X", c)
		} else {
			name.WriteByte(c)
		}
	}
	return t.name + "/experiment=" + name.String()
}
