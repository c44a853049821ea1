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

// duplicates gives the rows of sql/duplicates.sql from one pass over the runs.
func duplicates(ctx context.Context, db *store.DB, filter store.Filter, _ arguments, out Rows) error {
	packages, err := db.PlainPackages(ctx)
	if err != nil {
		return err
	}
	finder := newDuplicateFinder(packages)
	var builds []store.Build
	err = db.EachBuild(ctx, filter, packages, func(build store.Build) {
		build.Packages = finder.duplicated(build.Packages)
		if len(build.Packages) > 0 {
			builds = append(builds, build)
		}
	})
	if err != nil {
		return err
	}
	slices.SortFunc(builds, func(a, b store.Build) int {
		return cmp.Or(compareEmptyLast(a.Subject, b.Subject), cmp.Compare(a.ID, b.ID))
	})

	if err := out.Columns([]string{"id", "subject", "outcome", "name", "versions"}); err != nil {
		return err
	}
	for _, build := range builds {
		if err := cmp.Or(ctx.Err(), writeDuplicates(build, packages, out)); err != nil {
			return err
		}
	}
	return nil
}

func compareEmptyLast(a, b string) int {
	if a == "" || b == "" {
		return strings.Compare(b, a)
	}
	return strings.Compare(a, b)
}

// writeDuplicates writes a row for each crate among the build's packages, which are in order.
func writeDuplicates(build store.Build, packages []crate.Package, out Rows) error {
	row := []driver.Value{int64(build.ID), nil, string(build.Outcome), nil, nil}
	if build.Subject != "" {
		row[1] = build.Subject
	}
	var versions []string
	for i, id := range build.Packages {
		name := packages[id].Name
		versions = append(versions, packages[id].Version)
		if i+1 < len(build.Packages) && packages[build.Packages[i+1]].Name == name {
			continue
		}
		row[3] = name
		row[4] = strings.Join(versions, " ")
		if err := out.Row(row); err != nil {
			return err
		}
		versions = versions[:0]
	}
	return nil
}

// duplicateFinder holds numbers for packages and crates, so that a run needs no map or comparison of strings.
type duplicateFinder struct {
	rank     []int // by package: its place in order of name and version
	crate    []int // by package: a number for its name
	versions []int // by crate: how many the current run has
}

func newDuplicateFinder(packages []crate.Package) duplicateFinder {
	order := make([]int, len(packages))
	keys := make([]string, len(packages))
	for id, p := range packages {
		order[id] = id
		keys[id] = p.Name + " " + crate.SortKey(p.Version) + " " + p.Version
	}
	slices.SortFunc(order, func(a, b int) int { return strings.Compare(keys[a], keys[b]) })
	f := duplicateFinder{rank: make([]int, len(order)), crate: make([]int, len(order))}
	for rank, id := range order {
		if rank == 0 || packages[id].Name != packages[order[rank-1]].Name {
			f.versions = append(f.versions, 0)
		}
		f.rank[id] = rank
		f.crate[id] = len(f.versions) - 1
	}
	return f
}

// duplicated returns, in order, the packages whose crate is there more than once.
func (f duplicateFinder) duplicated(built []store.PackageID) (several []store.PackageID) {
	for _, id := range built {
		f.versions[f.crate[id]]++
	}
	for _, id := range built {
		if f.versions[f.crate[id]] > 1 {
			several = append(several, id)
		}
	}
	for _, id := range built {
		f.versions[f.crate[id]] = 0
	}
	slices.SortFunc(several, func(a, b store.PackageID) int { return f.rank[a] - f.rank[b] })
	return several
}
