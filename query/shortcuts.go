package query

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"depgraph/internal/crate"
	"depgraph/internal/run"
	"depgraph/internal/store"
)

// shortcuts answer embedded queries on a database without SQLite, which would sort a row for every package of every
// run. Each gives exactly the rows of its query's SQL, which is what Trino runs. docs/measured.md has the gain.
var shortcuts = map[string]func(context.Context, *store.DB, store.Filter, arguments, Rows) error{
	"duplicates": duplicates,
	"together":   together,
}

// crateNumber is a crate's place in a buildReader's names.
type crateNumber int32

// buildReader reads what the runs built. It numbers the crates, so that a run needs no comparison of strings.
type buildReader struct {
	db       *store.DB
	filter   store.Filter
	packages []crate.Package                   // by id, without git commits
	ids      map[crate.Package]store.PackageID // the one id under which a build has each
	crateOf  []crateNumber                     // by id
	names    []string
	numbers  map[string]crateNumber
}

func newBuildReader(ctx context.Context, db *store.DB, filter store.Filter) (*buildReader, error) {
	packages, err := db.Packages(ctx)
	b := &buildReader{
		db: db, filter: filter, packages: packages, ids: map[crate.Package]store.PackageID{}, numbers: map[string]crateNumber{},
	}
	for id, p := range packages {
		packages[id] = p.Plain()
		b.ids[p.Plain()] = store.PackageID(id)
		if _, known := b.numbers[p.Name]; !known {
			b.numbers[p.Name] = crateNumber(len(b.names))
			b.names = append(b.names, p.Name)
		}
		b.crateOf = append(b.crateOf, b.numbers[p.Name])
	}
	return b, err
}

// each visits every run. The commits of one version count as one package, as they do in the views.
func (b *buildReader) each(ctx context.Context, visit func(store.Build)) error {
	countsAs := make([]store.PackageID, len(b.packages))
	for id, p := range b.packages {
		countsAs[id] = b.ids[p]
	}
	return b.db.EachBuild(ctx, b.filter, countsAs, visit)
}

// among says of each crate whether an argument names it.
func (b *buildReader) among(crates []any) []bool {
	named := slices.Repeat([]bool{namesAll(crates)}, len(b.names))
	for _, name := range crates {
		named[b.numbers[asText(name)]] = true
	}
	return named
}

// runCount counts runs that come one after another, each once.
type runCount struct {
	count int
	last  run.ID
}

func (c *runCount) add(id run.ID) {
	if c.count == 0 || c.last != id {
		c.count++
		c.last = id
	}
}

func countRun[Key comparable](counts map[Key]*runCount, key Key, id run.ID) {
	if counts[key] == nil {
		counts[key] = &runCount{}
	}
	counts[key].add(id)
}

// commonest returns the names that were counted. Those with equal counts are in alphabetical order.
func commonest(counts map[string]int) []string {
	return slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
}

// firstOf applies a query's argument `limit`.
func firstOf[T any](ranked []T, args arguments) []T {
	if limit := asCount(args["limit"][0]); limit > 0 {
		return ranked[:min(len(ranked), limit)]
	}
	return ranked
}
