package query

import (
	"cmp"
	"context"
	"slices"

	"depgraph/graph"
	"depgraph/internal/crate"
	"depgraph/internal/run"
	"depgraph/internal/store"
	"depgraph/query/answer"
)

// Hurt is one subject that failed with one version of a finding's crate.
type Hurt struct {
	Crate     string         `json:"crate"`                // of the finding
	Version   *string        `json:"version"`              // that the subject had; null where its log does not show it
	GitCommit string         `json:"git_commit,omitempty"` // for a git dependency, the first digits of its commit
	Verdict   answer.Verdict `json:"verdict"`              // of the finding
	Runs      int            `json:"runs"`                 // of the subject that failed so
	// Path leads from the subject to the version, as name@version. It is empty where no edges are known.
	Path            []string `json:"path"`
	answer.Evidence          // the first of those runs
}

// readHurt lists whom the findings on the crates asked about hurt, by crate and version. All crates are asked about
// when asked is empty.
func (r *BlameResult) readHurt(
	ctx context.Context, db *store.DB, asked askedFor, known map[string]store.Experiment,
) error {
	r.Subjects = []Hurt{}
	for _, f := range r.Findings {
		type key struct{ version, subject string }
		listed := map[key]int{}
		for i, id := range f.RunIDs {
			p := crate.Package{Name: f.Crate, Version: f.RunVersions[i]}
			if len(asked) > 0 && !asked[p] {
				continue
			}
			failed, err := db.Record(ctx, run.ID(id), store.WithPackages)
			if err != nil {
				return err
			}
			k := key{version: p.Version, subject: cmp.Or(failed.Subject.String(), failed.Source())}
			if at, again := listed[k]; again {
				r.Subjects[at].Runs++
				continue
			}
			path, err := pathTo(ctx, db, failed, p, f.Victims)
			if err != nil {
				return err
			}
			listed[k] = len(r.Subjects)
			r.Subjects = append(r.Subjects, Hurt{
				Crate: f.Crate, Version: nullable(p.Plain().Version), GitCommit: p.Commit(),
				Verdict: f.Verdict, Runs: 1, Path: path,
				Evidence: evidenceAbout(failed, failingCrate(&f), known[failed.Experiment]),
			})
		}
	}
	slices.SortStableFunc(r.Subjects, func(a, b Hurt) int { return crate.Compare(a.had(), b.had()) })
	return nil
}

func (h Hurt) had() crate.Package {
	if h.Version == nil {
		return crate.Package{Name: h.Crate}
	}
	return crate.Package{Name: h.Crate, Version: *h.Version}.AtCommit(h.GitCommit)
}

// pathTo returns the shortest path from a run's subject to a package, unless no edge on it is known.
// A trigger hurt the subject through its victim, so that way is taken where there is one.
func pathTo(ctx context.Context, db *store.DB, r *run.Run, p crate.Package, victims []string) ([]string, error) {
	closure, err := db.Closure(ctx, r)
	if err != nil {
		return nil, err
	}
	path := shortestThrough(closure, p, victims)
	if path == nil || closure.Sources[[2]int32{path[len(path)-2], path[len(path)-1]}] == "" {
		return []string{}, nil
	}
	steps := names(closure.Along(path))
	steps[0] = cmp.Or(steps[0], r.Source())
	return steps, nil
}

func shortestThrough(closure *graph.Closure, p crate.Package, victims []string) []int32 {
	node := int32(slices.Index(closure.Packages[1:], p) + 1)
	if node == 0 {
		return nil
	}
	broken := slices.DeleteFunc(slices.Clone(closure.Parents(node)), func(parent int32) bool {
		return parent == 0 || !slices.Contains(victims, closure.Packages[parent].Name)
	})
	if paths, _ := closure.Paths(broken, 1); len(paths) > 0 {
		return append(paths[0], node)
	}
	if paths, _ := closure.Paths([]int32{node}, 1); len(paths) > 0 {
		return paths[0]
	}
	return nil
}
