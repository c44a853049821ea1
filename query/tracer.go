package query

import (
	"context"
	"fmt"

	"depgraph/graph"
	"depgraph/internal/crate"
	"depgraph/internal/run"
	"depgraph/internal/store"
)

// tracer finds how the users of some versions get them. It reads the graphs of a sample of them, so that the time
// does not grow with the database.
type tracer struct {
	db       *store.DB
	filter   store.Filter
	analysis *analysis
	samples  map[shard]userSamples
	closures store.Closures
	runs     map[run.ID]tracedRun // the first that were read
}

// mostKeptRuns bounds the graphs that a tracer keeps. Every sample begins with the same projects, so those that are
// read first are needed most often.
const mostKeptRuns = 1000

// tracedRun is a run with its graph.
type tracedRun struct {
	run     *run.Run
	closure *graph.Closure
}

// userSamples has the first users of each package. They are drawn when first needed, and cached with the analysis.
type userSamples map[crate.Package][]graph.User

func (s shard) samplesPart() part { return part(fmt.Sprint("users ", s)) }

func newTracer(db *store.DB, filter store.Filter, a *analysis) *tracer {
	return &tracer{
		db: db, filter: filter, analysis: a, closures: db.Closures(),
		samples: map[shard]userSamples{}, runs: map[run.ID]tracedRun{},
	}
}

func (t *tracer) samplesOf(ctx context.Context, name string) (userSamples, error) {
	s := shardOf(name)
	if samples, isRead := t.samples[s]; isRead {
		return samples, nil
	}
	var cached userSamples
	if t.analysis.cached.read(s.samplesPart(), &cached) {
		t.samples[s] = cached
		return cached, nil
	}

	projects, err := t.analysis.allProjects()
	if err != nil {
		return nil, err
	}
	runs := make([][]run.ID, len(projects))
	for i, project := range projects {
		runs[i] = project.Runs
	}
	if err := t.drawSamples(ctx, func(*graph.Graph) [][]run.ID { return runs }); err != nil {
		return nil, err
	}
	for each, samples := range t.samples {
		if err := t.analysis.cached.write(each.samplesPart(), samples); err != nil {
			return nil, err
		}
	}
	return t.samples[s], nil
}

// takeEveryRun makes each run a user of its own, where the sample would have one run of each project.
func (t *tracer) takeEveryRun(ctx context.Context) error {
	return t.drawSamples(ctx, func(g *graph.Graph) (alone [][]run.ID) {
		for r := range g.Runs() {
			alone = append(alone, []run.ID{g.RunID(r)})
		}
		return alone
	})
}

func (t *tracer) drawSamples(ctx context.Context, projects func(*graph.Graph) [][]run.ID) error {
	g, err := t.analysis.loadGraph(ctx, t.db, t.filter)
	if err != nil {
		return err
	}
	for s := range shardCount {
		t.samples[s] = userSamples{}
	}
	for id, users := range g.SampleUsers(projects(g)) {
		if p := g.Packages[id]; len(users) > 0 {
			t.samples[shardOf(p.Name)][p] = users
		}
	}
	return nil
}

// trace fills in the users of a focus.
func (t *tracer) trace(ctx context.Context, f *graph.Focus) error {
	samples, err := t.samplesOf(ctx, f.Crate)
	if err != nil {
		return err
	}
	var all [][]graph.User
	had := map[run.ID]crate.Package{}
	for _, version := range f.Versions {
		p := crate.Package{Name: f.Crate, Version: version}
		all = append(all, samples[p])
		for _, user := range samples[p] {
			if _, listed := had[user.Run]; !listed || user.Traced {
				had[user.Run] = p
			}
		}
	}
	users, partial := graph.MergeUsers(all...)
	f.Sampled = partial
	for _, user := range users {
		way, err := t.wayOf(ctx, user, had[user.Run])
		if err != nil {
			return err
		}
		f.Users = append(f.Users, way)
	}
	return nil
}

func (t *tracer) wayOf(ctx context.Context, user graph.User, p crate.Package) (graph.UserWay, error) {
	traced, err := t.read(ctx, user.Run)
	if err != nil {
		return graph.UserWay{}, err
	}
	way := graph.UserWay{Run: traced.run, Package: p}
	if explanation, _ := t.analysis.explanationOf(user.Run); explanation != nil {
		way.Finding = explanation.Finding
	}
	if node, found := traced.closure.Find(p); found && user.Traced {
		way.Way = traced.closure.WayTo(node, t.analysis.Families)
	}
	return way, nil
}

func (t *tracer) read(ctx context.Context, id run.ID) (traced tracedRun, err error) {
	if kept, isKept := t.runs[id]; isKept {
		return kept, nil
	}
	if traced.run, err = t.db.Record(ctx, id, store.WithPackages); err != nil {
		return traced, err
	}
	if traced.closure, err = t.closures.Of(ctx, traced.run); err != nil {
		return traced, err
	}
	if len(t.runs) < mostKeptRuns {
		t.runs[id] = traced
	}
	return traced, nil
}
