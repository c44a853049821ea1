package query

import (
	"cmp"
	"context"
	"database/sql/driver"
	"slices"
	"strings"

	"depgraph/graph"
	"depgraph/internal/store"
)

// mostMembers is how many crates of a family a row of together names.
const mostMembers = 5

// companion is a family, or a crate that has none, that was built in the same runs as a crate that was asked about.
type companion struct {
	name     string         // of the crate that was asked about
	members  map[string]int // the runs that it shares with each
	inStep   bool           // this is its own family
	bothRuns int
	percent  int // of the runs with either
}

func (c companion) withNames() string {
	return strings.Join(commonest(c.members)[:min(len(c.members), mostMembers)], " ")
}

// closeness is what companions are ranked by. A crate's own family comes before all others.
func (c companion) closeness() int {
	const aboveAnyPercent = 101
	if c.inStep {
		return aboveAnyPercent
	}
	return c.percent
}

// together gives the rows of sql/together.sql from one pass over the runs.
func together(ctx context.Context, db *store.DB, filter store.Filter, args arguments, out Rows) error {
	a, err := analyse(ctx, db, filter)
	if err != nil {
		return err
	}
	builds, err := newBuildReader(ctx, db, filter)
	if err != nil {
		return err
	}
	finder := newCompanionFinder(builds, a.Families, args["crate"])
	if err := builds.each(ctx, finder.add); err != nil {
		return err
	}
	least := asCount(args["min"][0])
	companions := slices.DeleteFunc(finder.companions(), func(c companion) bool { return !c.inStep && c.percent < least })
	slices.SortFunc(companions, func(a, b companion) int {
		if order := cmp.Or(b.closeness()-a.closeness(), b.bothRuns-a.bothRuns, cmp.Compare(a.name, b.name)); order != 0 {
			return order
		}
		return cmp.Compare(a.withNames(), b.withNames())
	})

	if err := out.Columns([]string{"name", "with_names", "crates", "in_step", "both_runs", "percent"}); err != nil {
		return err
	}
	for _, c := range firstOf(companions, args) {
		var inStep int64
		if c.inStep {
			inStep = 1
		}
		row := []driver.Value{c.name, c.withNames(), int64(len(c.members)), inStep, int64(c.bothRuns), int64(c.percent)}
		if err := cmp.Or(ctx.Err(), out.Row(row)); err != nil {
			return err
		}
	}
	return nil
}

// companionFinder counts runs by crate and by family. A family goes by the number of the crate that it is named after.
type companionFinder struct {
	*buildReader
	familyOf   []crateNumber // by crate
	onlyOwn    bool          // no crate was asked about, so each family is compared only with its foremost crate
	asked      []*askedCrate // by crate; nil for the others
	familyRuns []runCount
	byFamily   [][]crateNumber // the crates of the current run
}

type askedCrate struct {
	runs                     runCount
	withCrates, withFamilies map[crateNumber]*runCount
}

func newCompanionFinder(builds *buildReader, families graph.Families, crates []any) *companionFinder {
	count := len(builds.names)
	f := &companionFinder{
		buildReader: builds, onlyOwn: namesAll(crates),
		asked: make([]*askedCrate, count), familyRuns: make([]runCount, count), byFamily: make([][]crateNumber, count),
	}
	for number, isAsked := range builds.among(crates) {
		name := builds.names[number]
		f.familyOf = append(f.familyOf, builds.numbers[families.Name(name)])
		if isAsked && (!f.onlyOwn || families[name].Family == name) {
			f.asked[number] = &askedCrate{withCrates: map[crateNumber]*runCount{}, withFamilies: map[crateNumber]*runCount{}}
		}
	}
	return f
}

func (f *companionFinder) add(build store.Build) {
	crates := make([]crateNumber, len(build.Packages))
	for i, id := range build.Packages {
		crates[i] = f.crateOf[id]
		family := f.familyOf[crates[i]]
		f.familyRuns[family].add(build.ID)
		f.byFamily[family] = append(f.byFamily[family], crates[i])
	}
	for _, own := range crates {
		asked := f.asked[own]
		if asked == nil {
			continue
		}
		asked.runs.add(build.ID)
		compared := crates
		if f.onlyOwn {
			compared = f.byFamily[own]
		}
		for _, other := range compared {
			if other != own {
				countRun(asked.withCrates, other, build.ID)
				countRun(asked.withFamilies, f.familyOf[other], build.ID)
			}
		}
	}
	for _, own := range crates {
		f.byFamily[f.familyOf[own]] = f.byFamily[f.familyOf[own]][:0]
	}
}

func (f *companionFinder) companions() []companion {
	var all []companion
	for own, asked := range f.asked {
		if asked == nil {
			continue
		}
		members := map[crateNumber]map[string]int{}
		for family := range asked.withFamilies {
			members[family] = map[string]int{}
		}
		for other, runs := range asked.withCrates {
			members[f.familyOf[other]][f.names[other]] = runs.count
		}
		for family, both := range asked.withFamilies {
			c := companion{name: f.names[own], members: members[family], inStep: family == f.familyOf[own], bothRuns: both.count}
			either := f.familyRuns[family].count // which holds the runs of the family's own crates
			if !c.inStep {
				either += asked.runs.count - both.count
			}
			c.percent = 100 * both.count / either
			all = append(all, c)
		}
	}
	return all
}
