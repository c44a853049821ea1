package query

import (
	"context"
	"maps"
	"regexp"
	"slices"

	"depgraph/internal/crate"
	"depgraph/internal/store"
	"depgraph/query/answer"
)

// namesAnalysis matches the SQL that may read one of the views of the analysis. Any other need not wait for it.
var namesAnalysis = regexp.MustCompile(`(?i)\b(findings|finding_versions|explanations|projects|families)\b`)

// analysisViews returns the analysis as the views that SQL and the export have.
func analysisViews(ctx context.Context, db *store.DB, filter store.Filter) ([]store.ComputedView, error) {
	a, err := analyse(ctx, db, filter)
	if err != nil {
		return nil, err
	}
	findings := store.ComputedView{Name: "findings", Columns: "id INTEGER PRIMARY KEY, rank INTEGER, crate TEXT, " +
		"verdict TEXT, proof TEXT, cause TEXT, signature TEXT, runs INTEGER, subjects INTEGER, projects INTEGER, " +
		"basis TEXT, reason TEXT"}
	versions := store.ComputedView{Name: "finding_versions", Columns: "finding_id INTEGER, version TEXT, git_commit TEXT"}
	for i, f := range a.Findings {
		findings.Add(f.ID, i+1, f.Crate, f.Verdict, f.Proof, f.Cause, f.Signature, f.Runs, f.Subjects, f.Projects,
			f.Basis, f.Reason)
		for _, version := range f.Versions {
			plain, commit := crate.SplitCommit(version)
			versions.Add(f.ID, plain, answer.Nullable(commit))
		}
	}
	explanations := store.ComputedView{
		Name: "explanations", Columns: "run_id INTEGER PRIMARY KEY, kind TEXT, finding_id INTEGER, reason TEXT",
	}
	for e := range a.Explanations.All() {
		var findingID *int64
		if e.Finding != 0 {
			findingID = &e.Finding
		}
		explanations.Add(e.RunID, e.Kind, findingID, e.Source)
	}
	grouped, err := a.allProjects()
	if err != nil {
		return nil, err
	}
	projects := store.ComputedView{Name: "projects", Columns: "run_id INTEGER PRIMARY KEY, project TEXT"}
	for _, p := range grouped {
		name := p.Name
		if name == "" {
			name = "run " + p.Runs[0].String()
		}
		for _, id := range p.Runs {
			projects.Add(int64(id), name)
		}
	}
	families := store.ComputedView{Name: "families", Columns: "crate TEXT PRIMARY KEY, family TEXT"}
	for _, name := range slices.Sorted(maps.Keys(a.Families)) {
		families.Add(name, a.Families[name].Family)
	}
	return []store.ComputedView{findings, versions, explanations, projects, families}, nil
}
