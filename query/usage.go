package query

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"depgraph/graph"
	"depgraph/internal/crate"
	"depgraph/internal/registry"
	"depgraph/internal/store"
	"depgraph/internal/triage"
	"depgraph/query/answer"
)

// mostExamples is how many subjects a row of a Usage names.
const mostExamples = 3

// UsageOptions names a crate.
type UsageOptions struct {
	Scope
	Crate string // NAME, NAME@REQUIREMENT or a pattern
	Limit int    // on the rows of a crate, and on the dependencies of a row; DefaultPaths when 0
}

// Usage says, across runs, who has a crate's versions, which of their dependencies bring each in, and which alone
// hold them there. With the database's registry index, it also says which release of each dependency lets go.
func Usage(ctx context.Context, options UsageOptions) (*answer.Usage, error) {
	selector, err := crate.ParseSelector(options.Crate)
	if err != nil {
		return nil, err
	}
	return store.Reading(ctx, store.Scope(options.Scope), func(db *store.DB, filter store.Filter) (*answer.Usage, error) {
		if err := checkCrateNames(ctx, db, []string{options.Crate}); err != nil {
			return nil, err
		}
		a, err := analyse(ctx, db, filter)
		if err != nil {
			return nil, err
		}
		crates, err := a.rowsOf([]string{options.Crate}, false)
		if err != nil {
			return nil, err
		}
		usage := &answer.Usage{Runs: a.Totals.Compiled, HasEdges: a.HasEdges}
		reader := usageReader{tracer: newTracer(db, filter, a), selector: selector, limit: cmp.Or(options.Limit, DefaultPaths)}
		if reader.index, usage.Index, err = openIndex(ctx, db); err != nil {
			return nil, err
		}
		for _, c := range a.foldFamilies(crates) {
			one, err := reader.crate(ctx, c)
			if err != nil {
				return nil, err
			}
			usage.Crates = append(usage.Crates, one)
		}
		return usage, nil
	})
}

// openIndex opens the index that the database remembers, without the network. It is nil unless the state is IndexRead.
func openIndex(ctx context.Context, db *store.DB) (*registry.Index, answer.IndexState, error) {
	location, err := db.Index(ctx)
	if location == "" || err != nil {
		return nil, answer.NoIndex, err
	}
	if index, err := registry.OpenCached(location); err == nil {
		return index, answer.IndexRead, nil
	}
	return nil, answer.IndexGone, nil
}

type usageReader struct {
	*tracer
	index    *registry.Index
	selector crate.Selector
	limit    int
}

func (u usageReader) crate(ctx context.Context, c crateRows) (answer.CrateUsage, error) {
	rows := byInterest(c.rows)[:min(len(c.rows), u.limit)]
	slices.SortFunc(rows, compareRows)
	usage := answer.CrateUsage{
		Crate: c.Name, Projects: c.Projects, Family: []string{}, Ranges: []answer.RangeUsage{}, Omitted: len(c.rows) - len(rows),
	}
	for _, row := range rows {
		one, err := u.row(ctx, row)
		if err != nil {
			return usage, err
		}
		usage.Ranges = append(usage.Ranges, one)
	}
	var lines []string
	for _, row := range c.rows {
		lines = append(lines, crate.ReleaseLine(row.Versions[0]))
	}
	if len(lines) > 0 {
		usage.Family = list(u.analysis.Families.Others(c.Name, lines...))
	}
	return usage, nil
}

func (u usageReader) row(ctx context.Context, f graph.Focus) (answer.RangeUsage, error) {
	if err := u.trace(ctx, &f); err != nil {
		return answer.RangeUsage{}, err
	}
	usage := answer.RangeUsage{Range: f.Range, WholeLine: f.WholeLine, Examples: []string{}, Sampled: f.Sampled}
	for _, user := range f.Users {
		if len(usage.Examples) < mostExamples {
			usage.Examples = append(usage.Examples, triage.SubjectName(user.Run))
		}
		if !user.Known() {
			continue
		}
		if user.Direct {
			usage.Direct++
		}
		if len(user.Holders) > 0 {
			usage.Held++
		}
		if user.Run.Lockfile == 0 {
			usage.WithoutLockfile++
		}
	}
	slices.Sort(usage.Examples)
	ways := f.KnownWays()
	usage.Examined = len(ways)
	carriers := graph.Carriers(ways, u.analysis.Families)
	usage.Carriers = carriers[:min(len(carriers), u.limit)]
	usage.Omitted = len(carriers) - len(usage.Carriers)
	if u.index == nil || len(carriers) == 0 {
		return usage, nil
	}
	return usage, u.addLetsGo(ctx, usage.Carriers, u.holdOn(f, ways))
}

// holdOn says what it would mean to let go of a row. That is to leave the versions that a finding is about, and
// otherwise as much of their release line as was asked about, with its releases that no run has.
func (u usageReader) holdOn(f graph.Focus, ways []graph.Way) registry.Hold {
	between := map[string]bool{}
	for _, way := range ways {
		for _, p := range way.Between {
			between[p.Name] = true
		}
	}
	held := func(version string) bool {
		if slices.Contains(f.Versions, version) {
			return true
		}
		isOnLine := crate.ReleaseLine(version) == crate.ReleaseLine(f.Versions[0])
		return f.Finding == nil && isOnLine && u.selector.Matches(crate.Package{Name: f.Crate, Version: version})
	}
	return registry.Hold{Crate: f.Crate, Held: held, Between: slices.Collect(maps.Keys(between))}
}

func (u usageReader) addLetsGo(ctx context.Context, carriers []answer.Carrier, hold registry.Hold) error {
	escapes, err := u.index.EscapesFrom(ctx, hold)
	if err != nil {
		return err
	}
	for i, carrier := range carriers {
		inUse := crate.Package{Name: carrier.Crate, Version: carrier.Versions[len(carrier.Versions)-1]}
		if escape, listed := escapes.Of(inUse); listed {
			carriers[i].LetsGo = letsGo(inUse.Version, escape)
		}
	}
	return nil
}

func letsGo(inUse string, escape *registry.Escape) *answer.LetsGo {
	if escape == nil {
		return &answer.LetsGo{Step: answer.NoRelease, Takes: []string{}}
	}
	step := answer.Breaking
	switch {
	case escape.Release == inUse:
		step = answer.InUse
	case crate.ReleaseLine(escape.Release) == crate.ReleaseLine(inUse):
		step = answer.Compatible
	}
	return &answer.LetsGo{Step: step, Release: &escape.Release, Takes: list(escape.Takes)}
}
