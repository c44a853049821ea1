package query

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"depgraph/graph"
	"depgraph/internal/crate"
	"depgraph/internal/run"
	"depgraph/internal/store"
	"depgraph/query/answer"
)

// User is one subject that had one version of a crate.
type User struct {
	Crate     string          `json:"crate"`                // its name
	Version   *string         `json:"version"`              // that the subject had; null where its log does not show it
	GitCommit string          `json:"git_commit,omitempty"` // for a git dependency, the first digits of its commit
	Verdict   *answer.Verdict `json:"verdict"`              // of the finding that hurt the subject; null if none on the crate did
	Runs      int             `json:"runs"`                 // of the subject that failed so, or without a verdict that had it
	Outcome   string          `json:"outcome"`              // of the run below
	// Explanation is that run's, or null unless it failed.
	Explanation *answer.Explanation `json:"explanation"`
	// Path leads from a subject that was hurt to the version, as name@version. It is empty where no edges are known.
	Path            []string `json:"path"`
	answer.Evidence          // the first of those runs; one that failed, if any did
}

// Package returns the version that the subject had, with its commit.
func (u User) Package() crate.Package {
	if u.Version == nil {
		return crate.Package{Name: u.Crate}
	}
	return crate.Package{Name: u.Crate, Version: *u.Version}.AtCommit(u.GitCommit)
}

// use is a subject with a package.
type use struct {
	subject string
	pkg     crate.Package
}

func useOf(r *run.Run, p crate.Package) use {
	return use{subject: cmp.Or(r.Subject.String(), r.Source()), pkg: p}
}

func (r *BlameResult) newUser(one *run.Run, p crate.Package, evidence answer.Evidence) *User {
	return &User{
		Crate: p.Name, Version: answer.Nullable(p.Plain().Version), GitCommit: p.Commit(), Outcome: string(one.Outcome),
		Explanation: r.Explanations.Of(int64(one.ID)), Path: []string{}, Evidence: evidence,
	}
}

// readUsers lists the subjects that have the packages asked about, by crate and version.
// With no crate named, it lists only those that a finding hurt.
func (r *BlameResult) readUsers(
	ctx context.Context, db *store.DB, filter store.Filter, asked question, known map[string]store.Experiment,
) error {
	users, err := r.readHurt(ctx, db, asked, known)
	if err != nil {
		return err
	}
	hurtSome := map[string]bool{}
	for u := range users {
		hurtSome[u.pkg.Name] = true
	}
	if !asked.isOpen {
		if err := r.readUnhurt(ctx, db, filter, asked, known, users); err != nil {
			return err
		}
	}
	r.Subjects, r.OtherSubjects = []User{}, []User{}
	for _, u := range slices.SortedFunc(maps.Keys(users), func(a, b use) int {
		return cmp.Or(crate.Compare(a.pkg, b.pkg), crate.Compare(crate.ParsePackage(a.subject), crate.ParsePackage(b.subject)))
	}) {
		if users[u].Verdict == nil && hurtSome[u.pkg.Name] {
			r.OtherSubjects = append(r.OtherSubjects, *users[u])
		} else {
			r.Subjects = append(r.Subjects, *users[u])
		}
	}
	return nil
}

// readHurt returns whom the findings on the packages asked about hurt.
func (r *BlameResult) readHurt(
	ctx context.Context, db *store.DB, asked question, known map[string]store.Experiment,
) (map[use]*User, error) {
	users := map[use]*User{}
	for _, f := range r.Findings {
		for i, id := range f.RunIDs {
			p := crate.Package{Name: f.Crate, Version: f.RunVersions[i]}
			if !asked.has(p.Name, p.Version) && (p.Version != "" || !asked.names(p.Name)) {
				continue
			}
			failed, err := db.Record(ctx, run.ID(id), store.WithPackages)
			if err != nil {
				return nil, err
			}
			u := useOf(failed, p)
			if users[u] == nil {
				users[u] = r.newUser(failed, p, evidenceAbout(failed, failingCrate(&f), known[failed.Experiment]))
				users[u].Verdict = &f.Verdict
				if users[u].Path, err = pathTo(ctx, db, failed, p, f.Victims); err != nil {
					return nil, err
				}
			}
			users[u].Runs++
		}
	}
	return users, nil
}

// readUnhurt adds the other subjects that had the packages.
func (r *BlameResult) readUnhurt(
	ctx context.Context, db *store.DB, filter store.Filter, asked question, known map[string]store.Experiment,
	users map[use]*User,
) error {
	return db.Records(ctx, filter, store.WithPackages, func(one *run.Run) error {
		for _, cell := range cellsOf(one, asked) {
			u := useOf(one, cell.Package())
			listed := users[u]
			if listed != nil && listed.Verdict != nil {
				continue
			}
			user := r.newUser(one, u.pkg, evidenceOf(one, known[one.Experiment]))
			if listed != nil {
				user.Runs = listed.Runs
				user = failedOrFirst(listed, user)
			}
			user.Runs++
			users[u] = user
		}
		return nil
	})
}

// failedOrFirst picks which of a subject's runs to show, whatever the order of ingest.
func failedOrFirst(a, b *User) *User {
	aFailed, bFailed := a.Explanation != nil, b.Explanation != nil
	if aFailed && !bFailed || aFailed == bFailed && a.RunID < b.RunID {
		return a
	}
	return b
}

// pathTo returns the shortest path from a run's subject to a package, unless no edge on it is known.
// A trigger hurt the subject through its victim, so that way is taken where there is one.
func pathTo(ctx context.Context, db *store.DB, r *run.Run, p crate.Package, victims []string) ([]string, error) {
	closure, err := db.Closure(ctx, r)
	if err != nil {
		return nil, err
	}
	path := shortestThrough(closure, p, victims)
	if path == nil || closure.Source(path[len(path)-2], path[len(path)-1]) == "" {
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
