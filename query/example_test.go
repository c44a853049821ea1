package query_test

import (
	"context"
	"database/sql/driver"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"gonum.org/v1/gonum/graph/topo"

	"depgraph/ingest"
	"depgraph/query"
)

// sample ingests a folder of the project's sample into a throw-away database.
func sample(folder string) (scope query.Scope, remove func()) {
	scratch, err := os.MkdirTemp("", "example-")
	check(err)
	scope.Database = filepath.Join(scratch, "runs.db")
	_, err = ingest.Run(context.Background(), ingest.Options{Database: scope.Database}, "../testdata/"+folder)
	check(err)
	return scope, func() { check(os.RemoveAll(scratch)) }
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func ExampleBlame() {
	scope, remove := sample("experiment")
	defer remove()
	result, err := query.Blame(context.Background(), query.BlameOptions{Scope: scope, Crates: []string{"tickmark"}})
	check(err)
	f := result.Findings[0]
	fmt.Println(f.Crate, f.Versions, f.Verdict, f.Clean[0].Version)
	// Output:
	// tickmark [0.3.1] culprit 0.3.4
}

func ExampleTriage() {
	scope, remove := sample("experiment")
	defer remove()
	result, err := query.Triage(context.Background(), query.TriageOptions{Scope: scope})
	check(err)
	fmt.Println(*result.Groups[1].Root, result.Groups[1].Subjects)
	// Output:
	// quillhash@2.0.0 [maple-index@0.4.0 nutmeg@0.3.0]
}

func ExampleShow() {
	scope, remove := sample("gpu")
	defer remove()
	result, err := query.Show(context.Background(), query.ShowOptions{Scope: scope, Run: "sample-cuda"})
	check(err)
	fmt.Println(result.Outcome, *result.Cause, result.Implicated[0].Package)
	// Output:
	// test-fail environment cudarc@0.19.3
}

func ExampleGrep() {
	scope, remove := sample("experiment")
	defer remove()
	result, err := query.Grep(context.Background(), query.GrepOptions{Scope: scope, Pattern: `undefined symbol: \w+`})
	check(err)
	fmt.Println(result.Signatures)
	// Output:
	// [{linker: undefined symbol: glyph_table_init 10}]
}

func ExampleDiff() {
	scope, remove := sample("experiment")
	defer remove()
	result, err := query.Diff(context.Background(), query.DiffOptions{Scope: scope, A: "hazel-web:end", B: "dogwood:end"})
	check(err)
	fmt.Println(result.Packages)
	// Output:
	// [{tickmark changed [0.3.4] [0.3.1] true}]
}

func ExampleCheck() {
	scope, remove := sample("experiment")
	defer remove()
	result, err := query.Check(context.Background(), query.CheckOptions{Scope: scope, Lockfile: "../testdata/experiment/locks/dogwood.lock"})
	check(err)
	fmt.Println(*result.Findings[0].Command)
	// Output:
	// cargo update -p tickmark@0.3.1 --precise 0.3.4
}

func ExampleExport() {
	scope, remove := sample("gpu")
	defer remove()
	result, err := query.Export(context.Background(), query.ExportOptions{Scope: scope, Out: scope.Database + ".parquet"})
	check(err)
	fmt.Println(result.Rows["runs"], filepath.Base(result.DDL))
	// Output:
	// 5 trino.sql
}

type printer struct{}

func (printer) Columns(names []string) error {
	_, err := fmt.Println(names)
	return err
}

func (printer) Row(values []driver.Value) error {
	_, err := fmt.Println(values)
	return err
}

func ExampleSQL() {
	scope, remove := sample("gpu")
	defer remove()
	check(query.SQL(context.Background(), query.SQLOptions{Scope: scope,
		Query: "SELECT subject FROM runs WHERE cause = :cause", Args: map[string]string{"cause": "environment"}}, printer{}))
	// Output:
	// [subject]
	// [sample-cuda]
}

func ExampleList() {
	fmt.Println(query.List()[0].Help)
	// Output: Pairs by experiment and Crater's comparison
}

func ExampleLookup() {
	q, err := query.Lookup("together")
	check(err)
	fmt.Println(q.Usage())
	// Output: together [crate=NAME,...] [min=50] [limit=20]
}

func ExampleLoadGraph() {
	scope, remove := sample("gpu")
	defer remove()
	g, err := query.LoadGraph(context.Background(), scope)
	check(err)
	cudarc := g.Package("cudarc", "0.19.3")
	fmt.Println(topo.PathExistsIn(g, g.Package("cubecl", "0.10.0-pre.2"), cudarc))
	for users := g.To(cudarc.ID()); users.Next(); {
		fmt.Println(g.Describe(users.Node()).Name)
	}
	// Output:
	// true
	// cubecl-cuda
	// sample-cuda
}

func ExampleWhy() {
	scope, remove := sample("gpu")
	defer remove()
	result, err := query.Why(context.Background(), query.WhyOptions{Scope: scope, Run: "sample-cuda", Crate: "cudarc"})
	check(err)
	fmt.Println(result.Paths)
	// Output:
	// [[sample-cuda@0.1.0 cubecl@0.10.0-pre.2 cubecl-cuda@0.10.0-pre.2 cudarc@0.19.3]]
}

func ExampleGraph() {
	scope, remove := sample("experiment")
	defer remove()
	result, err := query.Graph(context.Background(), query.GraphOptions{Scope: scope, Crates: []string{"tickmark"}})
	check(err)
	first := result.Nodes[0]
	fmt.Println(first.ID, first.Verdict, first.Users.FailedProjects, "of", first.Users.Projects)
	// Output:
	// tickmark@0.3.1 culprit 7 of 7
}

func ExampleUsage() {
	scope, remove := sample("gpu")
	defer remove()
	usage, err := query.Usage(context.Background(), query.UsageOptions{Scope: scope, Crate: "cudarc@0.19.3"})
	check(err)
	row := usage.Crates[0].Ranges[0]
	fmt.Println(row.Examples, row.Carriers[0].Crate, row.Carriers[0].Holds)
	// Output:
	// [sample-cuda@0.1.0] cubecl 1
}
