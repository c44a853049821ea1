package query_test

import (
	"database/sql/driver"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"depgraph/ingest"
	"depgraph/internal/synth"
	"depgraph/internal/testkit"
	"depgraph/query"
)

// typedRows keeps the columns' names and each value's type.
type typedRows []string

func (r *typedRows) Columns(names []string) error {
	*r = append(*r, strings.Join(names, " "))
	return nil
}

func (r *typedRows) Row(values []driver.Value) error {
	*r = append(*r, fmt.Sprintf("%#v", values))
	return nil
}

func TestShortcutsGiveTheRowsOfTheirSQL(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices string) string {
		words := strings.Fields(choices)
		return words[random.IntN(len(words))]
	}
	var scope query.Scope
	for _, toolchain := range []string{"stable", "beta"} {
		logs := t.TempDir()
		for i := range 60 {
			var log strings.Builder
			for range 1 + random.IntN(12) {
				fmt.Fprintf(&log, "   %s %s v%s\n", pick("Compiling Compiling Fresh Downloaded"), pick("fern fern-sys Fern fern_x moss"),
					pick("0.9.0 0.10.0 1.0.0-rc.2 1.0.0-rc.10 1.0.0 1.0.0+b"))
			}
			for _, family := range []string{"reed", "sedge"} {
				version := pick("0.0.3 0.4.1 2.0.1")
				for _, member := range strings.Fields("- -sys -core -a -b -c -d")[:random.IntN(8)] {
					fmt.Fprintf(&log, "   Compiling %s v%s\n", strings.TrimSuffix(family+member, "-"), version)
				}
			}
			if i%5 > 0 {
				fmt.Fprintf(&log, "   Compiling %s v0.1.0 (/w)\n", pick("app tool Zed"))
			}
			testkit.Write(t, logs, fmt.Sprint(i, ".log"), log.String())
		}
		scope = testkit.Ingest(t, ingest.Options{Database: scope.Database, Toolchain: toolchain}, logs)
	}
	var lockfile strings.Builder
	const registry = "registry+https://github.com/rust-lang/crates.io-index"
	for p := range strings.FieldsSeq("app@0.1.0 fern@0.9.0 fern@1.0.0 fern-sys@0.10.0 reed@2.0.1 sedge@0.4.1 Fern@1.0.0 moss@0.9.0 moss@1.0.0") {
		name, version, _ := strings.Cut(p, "@")
		fmt.Fprintf(&lockfile, "[[package]]\nname = %q\nversion = %q\n", name, version)
		if name != "app" {
			fmt.Fprintf(&lockfile, "source = %q\n", registry)
		}
		if name != "moss" {
			fmt.Fprintf(&lockfile, "dependencies = [\n %q,\n]\n", "moss "+pick("0.9.0 1.0.0 1.0.0"))
		}
	}
	testkit.Ingest(t, ingest.Options{Database: scope.Database}, testkit.Write(t, t.TempDir(), "Cargo.lock", lockfile.String()))

	for _, scope.Toolchain = range []string{"", "beta"} {
		for _, c := range []query.SQLOptions{
			{Query: "duplicates", Args: map[string]string{"crate": "", "limit": "0"}},
			{Query: "duplicates", Args: map[string]string{"crate": "", "limit": "2"}},
			{Query: "duplicates", Args: map[string]string{"crate": "moss", "limit": "10"}},
			{Query: "together", Args: map[string]string{"crate": "moss", "min": "0", "limit": "0"}},
			{Query: "together", Args: map[string]string{"crate": "reed-sys", "min": "35", "limit": "0"}},
			{Query: "together", Args: map[string]string{"crate": "reed", "min": "0", "limit": "3"}},
			{Query: "together", Args: map[string]string{"crate": "", "min": "100", "limit": "0"}},
		} {
			var got, want typedRows
			c.Scope = scope
			testkit.Must(t, query.SQL(t.Context(), c, &got))
			embedded, err := query.Lookup(c.Query)
			testkit.Must(t, err)
			c.Query = embedded.SQL
			testkit.Must(t, query.SQL(t.Context(), c, &want))
			if diff := cmp.Diff(want, got); diff != "" || len(want) < 3 {
				t.Errorf("%s %v gives %d rows as SQL:\n%s", embedded.Name, c.Args, len(want)-1, diff)
			}
		}
	}
}

func BenchmarkShortcuts(b *testing.B) {
	scope := testkit.Ingest(
		b,
		ingest.Options{},
		testkit.Archive(b, synth.Experiment{Subjects: 1500, Crates: 3000, Packages: 200}),
	)
	for name, args := range map[string]map[string]string{
		"duplicates": {"crate": "", "limit": "10"},
		"together":   {"crate": synth.CrateName(0), "min": "50", "limit": "20"},
	} {
		embedded, err := query.Lookup(name)
		testkit.Must(b, err)
		for way, statement := range map[string]string{"shortcut": name, "sql": embedded.SQL} {
			b.Run(name+"/"+way, func(b *testing.B) {
				for b.Loop() {
					testkit.Must(
						b,
						query.SQL(b.Context(), query.SQLOptions{Scope: scope, Query: statement, Args: args}, discard{}),
					)
				}
			})
		}
	}
}

func TestRankedQueries(t *testing.T) {
	const failure = "error[E0425]: cannot find value `x` in this scope\nerror: could not compile `app` (lib) due to 1 previous error\n"
	folder := t.TempDir()
	for i, packages := range []string{
		"common@1.0.0 reed@0.4.1 reed-core@0.4.1 moss@0.9.0 moss@1.0.0 fern@1.0.0 failed",
		"common@1.0.0 reed@0.4.1 reed-core@0.4.1 moss@0.9.0 moss@1.0.0 fern@1.0.0 fern@2.0.0 failed",
		"common@1.0.0 moss@1.0.0 fern@1.0.0 failed",
		"common@1.0.0 moss@1.0.0 fern@1.0.0",
		"common@1.0.0",
		"common@1.0.0",
	} {
		var log strings.Builder
		for p := range strings.FieldsSeq(strings.TrimSuffix(packages, "failed")) {
			fmt.Fprintln(&log, "   Compiling", strings.Replace(p, "@", " v", 1))
		}
		fmt.Fprintf(&log, "   Compiling app v0.%d.0 (/w)\n", i)
		if strings.HasSuffix(packages, "failed") {
			log.WriteString(failure)
		} else {
			log.WriteString("    Finished `dev` profile [unoptimized + debuginfo] target(s) in 1s\n")
		}
		testkit.Write(t, folder, fmt.Sprint(i, ".log"), log.String())
	}
	const lockfile = `[[package]]
name = "reed-core"
version = "0.4.1"
source = "registry+made"
dependencies = ["moss"]

[[package]]
name = "moss"
version = "0.9.0"
source = "registry+made"

[[package]]
name = "other"
version = "0.1.0"
dependencies = ["reed-core"]
`
	scope := testkit.Ingest(t, ingest.Options{}, folder, testkit.Write(t, t.TempDir(), "Cargo.lock", lockfile))
	for asked, want := range map[string]string{
		"shared limit=2":                   "moss 0.9.0 2 0 0 1; reed 0.4.1 2 0 0 1",
		"shared crates=common,fern":        "fern 1.0.0 3 1 0 2; common 1.0.0 3 3 0 3",
		"duplicates limit=1":               "moss 2 0.9 2 reed-core; moss 2 1 2 <nil>",
		"duplicates crates=fern":           "fern 1 1 1 <nil>; fern 1 2 1 <nil>",
		"together":                         "reed reed-core 1 1 2 100",
		"together crates=moss":             "moss fern 1 0 4 100; moss common 1 0 4 66; moss reed reed-core 2 0 2 50",
		"together crate=reed-core limit=2": "reed-core reed 1 1 2 100; reed-core fern 1 0 2 50",
		"matrix crate=reed":                "reed@0.4.1 2 0 0 2 0",
	} {
		words := strings.Fields(asked)
		options := query.SQLOptions{Scope: scope, Query: words[0], Args: map[string]string{}}
		for _, word := range words[1:] {
			name, value, _ := strings.Cut(word, "=")
			options.Args[name] = value
		}
		if got := strings.ReplaceAll(testkit.Rows(t, options), "\n", "; "); got != want {
			t.Errorf("%s: got %q, want %q", asked, got, want)
		}
	}
}
