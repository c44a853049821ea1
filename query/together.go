package query

import (
	"cmp"
	"context"
	"database/sql/driver"
	"slices"
	"strings"

	"depgraph/internal/crate"
	"depgraph/internal/store"
)

// companion is a package that was built in the same runs as one that was asked about.
type companion struct {
	own, with crate.Package
	bothRuns  int64
	percent   int64 // of the runs with either
}

// together gives the rows of sql/together.sql from one pass over the runs.
func together(ctx context.Context, db *store.DB, filter store.Filter, args arguments, out Rows) error {
	companions, err := findCompanions(ctx, db, filter, args["crate"], int64(asCount(args["min"][0])))
	if err != nil {
		return err
	}
	slices.SortFunc(companions, func(a, b companion) int {
		return cmp.Or(cmp.Compare(b.percent, a.percent), cmp.Compare(b.bothRuns, a.bothRuns),
			compareAsText(a.own, b.own), compareAsText(a.with, b.with))
	})
	columns := []string{"name", "version", "with_name", "with_version", "both_runs", "percent"}
	if err := out.Columns(columns); err != nil {
		return err
	}
	for _, c := range companions {
		row := []driver.Value{c.own.Name, c.own.Version, c.with.Name, c.with.Version, c.bothRuns, c.percent}
		if err := cmp.Or(ctx.Err(), out.Row(row)); err != nil {
			return err
		}
	}
	return nil
}

func compareAsText(a, b crate.Package) int {
	return cmp.Or(strings.Compare(a.Name, b.Name), strings.Compare(a.Version, b.Version))
}

func findCompanions(
	ctx context.Context, db *store.DB, filter store.Filter, crates []any, leastPercent int64,
) ([]companion, error) {
	packages, err := db.PlainPackages(ctx)
	if err != nil {
		return nil, err
	}
	asked := map[string]bool{}
	for _, name := range crates {
		asked[asText(name)] = true
	}
	// For each version of the crates asked about, how many runs it shares with each package. It is nil for the rest.
	shared := make([]map[store.PackageID]int64, len(packages))
	for id, p := range packages {
		if asked[p.Name] {
			shared[id] = map[store.PackageID]int64{}
		}
	}
	runs := make([]int64, len(packages))
	err = db.EachBuild(ctx, filter, packages, func(build store.Build) {
		for _, own := range build.Packages {
			runs[own]++
			if counts := shared[own]; counts != nil {
				for _, with := range build.Packages {
					counts[with]++
				}
			}
		}
	})

	var companions []companion
	for own, counts := range shared {
		for with, both := range counts {
			percent := 100 * both / (runs[own] + runs[with] - both)
			if percent >= leastPercent && packages[own].Name != packages[with].Name {
				found := companion{own: packages[own], with: packages[with], bothRuns: both, percent: percent}
				companions = append(companions, found)
			}
		}
	}
	return companions, err
}
