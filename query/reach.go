package query

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"depgraph/graph"
	"depgraph/internal/crate"
	"depgraph/query/answer"
)

// mostTraced is how many of an answer's findings have their users traced, since each reads up to 200 lockfiles.
const mostTraced = 50

// addReaches says of the strongest findings through what their users get them.
func (t *tracer) addReaches(ctx context.Context, findings []Finding) error {
	for i := range min(len(findings), mostTraced) {
		if err := t.addReach(ctx, &findings[i]); err != nil {
			return err
		}
	}
	return nil
}

// addReach keeps its result with the analysis, so that the lockfiles are read only the first time.
func (t *tracer) addReach(ctx context.Context, f *Finding) (err error) {
	if !f.Reach.HasEdges {
		return nil
	}
	name := part(fmt.Sprint("reach ", f.ID))
	var reach answer.Reach
	if !t.analysis.cached.read(name, &reach) {
		if reach, err = t.traceReach(ctx, f); err != nil {
			return err
		}
		err = t.analysis.cached.write(name, reach)
	}
	f.Reach = reach
	f.Reach.Dominators = list(reach.Dominators)
	f.Reach.Paths = list(reach.Paths)
	return err
}

// traceReach counts as [Usage] does, so that `blame` and `why` agree.
func (t *tracer) traceReach(ctx context.Context, f *Finding) (reach answer.Reach, err error) {
	focus := graph.Focus{Crate: f.Crate, Range: answer.Range{Versions: f.Versions}}
	if err := t.trace(ctx, &focus); err != nil {
		return reach, err
	}
	ways := focus.KnownWays()
	reach = f.Reach
	reach.Examined = len(ways)
	reach.Sampled = focus.Sampled
	reach.Dominators = dominatorsAmong(graph.Carriers(ways, t.analysis.Families))
	reach.Paths, err = t.somePaths(ctx, f, focus.Users)
	return reach, err
}

func dominatorsAmong(carriers []answer.Carrier) []answer.Dominator {
	const most = 5
	var dominators []answer.Dominator
	for _, c := range carriers {
		if c.Holds > 0 {
			dominators = append(dominators, answer.Dominator{Crate: c.Crate, Versions: c.Versions, Subjects: c.Holds})
		}
	}
	slices.SortStableFunc(dominators, func(a, b answer.Dominator) int { return cmp.Or(b.Subjects-a.Subjects, cmp.Compare(a.Crate, b.Crate)) })
	return dominators[:min(len(dominators), most)]
}

// somePaths returns a shortest path for a few of a finding's users, first for those that it hurt.
func (t *tracer) somePaths(ctx context.Context, f *Finding, users []graph.UserWay) ([][]string, error) {
	const most = 8
	rank := func(user graph.UserWay) int {
		if slices.Contains(f.RunIDs, int64(user.Run.ID)) {
			return 0
		}
		return 1
	}
	known := slices.DeleteFunc(users, func(user graph.UserWay) bool { return !user.Known() })
	slices.SortStableFunc(known, func(a, b graph.UserWay) int {
		return cmp.Or(rank(a)-rank(b), crate.Compare(a.Run.Subject, b.Run.Subject))
	})
	var paths [][]string
	for _, user := range known[:min(len(known), most)] {
		traced, err := t.read(ctx, user.Run.ID)
		if err != nil {
			return nil, err
		}
		if node, found := traced.closure.Find(user.Package); found {
			paths = append(paths, names(traced.closure.ShortestPath(node)))
		}
	}
	return paths, nil
}
