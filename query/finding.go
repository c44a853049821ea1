package query

import (
	"context"
	"slices"

	"depgraph/internal/advice"
	"depgraph/internal/run"
	"depgraph/internal/store"
	"depgraph/query/answer"
)

// Finding is what the evidence says of some versions of one crate.
type Finding = answer.Finding

// readFinding returns a finding of the analysis ready to be shown: with its examples read,
// the rebuild that would settle it, and no list null.
func readFinding(ctx context.Context, db *store.DB, f Finding, known map[string]store.Experiment) (Finding, error) {
	f.Examples = slices.Clone(f.Examples)
	var runs []*run.Run
	for i, example := range f.Examples {
		r, err := db.Record(ctx, run.ID(example.RunID), 0)
		if err != nil {
			return f, err
		}
		f.Examples[i] = evidenceAbout(r, failingCrate(&f), known[r.Experiment])
		runs = append(runs, r)
	}
	f.Bisect = advice.Bisect(&f, runs)
	fillLists(&f)
	return f, nil
}

// failingCrate is the crate whose error shows a finding.
func failingCrate(f *Finding) string {
	if len(f.Victims) > 0 {
		return f.Victims[0]
	}
	return f.Crate
}

// fillLists makes every absent list an empty one, as JSON's readers expect.
func fillLists(f *Finding) {
	for _, names := range []*[]string{
		&f.Versions, &f.With, &f.WithOneOf, &f.InseparableFrom, &f.Victims, &f.BrokenBy, &f.Suspects, &f.History,
		&f.BreaksOn, &f.WorksOn, &f.Family,
	} {
		*names = list(*names)
	}
	for i := range f.Clean {
		f.Clean[i].Toolchains = list(f.Clean[i].Toolchains)
	}
	f.Ranges = list(f.Ranges)
	f.Clean = list(f.Clean)
	f.ByVersion = list(f.ByVersion)
	f.RuledOut = list(f.RuledOut)
	f.Examples = list(f.Examples)
	f.Reach.Dominators = list(f.Reach.Dominators)
	f.Reach.Paths = list(f.Reach.Paths)
	for _, versions := range []*map[string][]string{&f.WithVersions, &f.VictimVersions} {
		filled := map[string][]string{}
		for name := range *versions {
			filled[name] = list((*versions)[name])
		}
		*versions = filled
	}
}
