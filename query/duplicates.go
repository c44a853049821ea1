package query

import (
	"cmp"
	"context"
	"database/sql/driver"
	"maps"
	"slices"
	"strings"

	"depgraph/graph"
	"depgraph/internal/crate"
	"depgraph/internal/store"
)

// mostAskers is how many crates a row of duplicates names.
const mostAskers = 3

// duplicates gives the rows of sql/duplicates.sql from two passes over the runs: one to rank the crates, and one to
// count the release lines of those that are listed.
func duplicates(ctx context.Context, db *store.DB, filter store.Filter, args arguments, out Rows) error {
	builds, err := newBuildReader(ctx, db, filter)
	if err != nil {
		return err
	}
	d := duplicateFinder{buildReader: builds, wanted: builds.among(args["crate"]), versions: make([]int, len(builds.names))}
	runs := map[string]int{} // by crate
	err = builds.each(ctx, func(build store.Build) {
		for _, id := range d.duplicatedCrates(build) {
			runs[builds.names[id]]++
		}
	})
	if err != nil {
		return err
	}
	listed := firstOf(commonest(runs), args)
	clear(d.wanted)
	for _, name := range listed {
		d.wanted[builds.numbers[name]] = true
	}
	lines, err := d.countLines(ctx)
	if err != nil {
		return err
	}

	if err := out.Columns([]string{"name", "runs", "line", "line_runs", "asked_by"}); err != nil {
		return err
	}
	byCrate := map[string][]*duplicatedLine{}
	for _, line := range lines {
		byCrate[line.Name] = append(byCrate[line.Name], line)
	}
	for _, name := range listed {
		slices.SortFunc(byCrate[name], func(a, b *duplicatedLine) int { return crate.CompareVersions(a.version, b.version) })
		for _, line := range byCrate[name] {
			row := []driver.Value{name, int64(runs[name]), line.Line.Line, int64(line.runs.count), line.askedBy()}
			if err := cmp.Or(ctx.Err(), out.Row(row)); err != nil {
				return err
			}
		}
	}
	return nil
}

// duplicatedLine counts the runs that built a release line, among those that built its crate more than once.
type duplicatedLine struct {
	graph.Line
	version string // any on it
	runs    runCount
	askers  map[string]*runCount // by crate
}

func (l *duplicatedLine) askedBy() driver.Value {
	if len(l.askers) == 0 {
		return nil
	}
	runs := map[string]int{}
	for name, asked := range l.askers {
		runs[name] = asked.count
	}
	return strings.Join(commonest(runs)[:min(len(runs), mostAskers)], " ")
}

type duplicateFinder struct {
	*buildReader
	wanted   []bool // by crate
	versions []int  // by crate: how many the current run has
}

// duplicatedCrates returns the wanted crates of which a run built several versions.
func (d duplicateFinder) duplicatedCrates(build store.Build) (several []crateNumber) {
	for _, id := range build.Packages {
		number := d.crateOf[id]
		if d.wanted[number] && d.packages[id].Version != "" {
			d.versions[number]++
			if d.versions[number] == 2 {
				several = append(several, number)
			}
		}
	}
	for _, id := range build.Packages {
		d.versions[d.crateOf[id]] = 0
	}
	return several
}

func (d duplicateFinder) countLines(ctx context.Context) ([]*duplicatedLine, error) {
	needs := map[store.PackageID][]store.PackageID{} // only the wanted crates
	err := d.db.Edges(ctx, func(from store.PackageID, _ crate.EdgeSource, to []store.PackageID) error {
		from = d.ids[d.packages[from]]
		for _, id := range to {
			if d.wanted[d.crateOf[id]] {
				needs[from] = append(needs[from], d.ids[d.packages[id]])
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}

	lines := map[graph.Line]*duplicatedLine{}
	copies := map[store.PackageID]*duplicatedLine{} // of the current run
	err = d.each(ctx, func(build store.Build) {
		several := d.duplicatedCrates(build)
		if len(several) == 0 {
			return
		}
		clear(copies)
		for _, id := range build.Packages {
			if p := d.packages[id]; p.Version != "" && slices.Contains(several, d.crateOf[id]) {
				line := graph.Line{Name: p.Name, Line: crate.ReleaseLine(p.Version)}
				if lines[line] == nil {
					lines[line] = &duplicatedLine{Line: line, version: p.Version, askers: map[string]*runCount{}}
				}
				lines[line].runs.add(build.ID)
				copies[id] = lines[line]
			}
		}
		for _, asker := range append(build.Packages, d.ids[build.Subject]) {
			for _, id := range needs[asker] {
				if line := copies[id]; line != nil {
					countRun(line.askers, d.packages[asker].Name, build.ID)
				}
			}
		}
	})
	return slices.Collect(maps.Values(lines)), err
}
