package query

import (
	"context"
	"fmt"
	"slices"
	"time"

	"depgraph/internal/rebuild"
	"depgraph/internal/rebuild/lockfile"
	"depgraph/internal/run"
	"depgraph/internal/store"
	"depgraph/query/answer"
)

// storeRebuild keeps the outcome of a search that has ended.
func storeRebuild(ctx context.Context, database string, found *rebuild.Result) error {
	question := []string{string(found.Bad.Fingerprint()), found.Rustc, found.First.Signature}
	question = append(question, found.Command...)
	proofs := found.Proofs
	if len(found.Tests) > 0 && found.Run == 0 && !hasRunsOf(ctx, database, found.Bad) {
		// Unrelated tests fail in the same words, so a project that the database does not know clears no suspect.
		proofs = slices.DeleteFunc(proofs, func(p answer.PackageProof) bool { return p.Result == answer.Refuted })
	}
	outcome := store.Rebuild{
		ID:         run.NewID(fmt.Sprintf("%q", question)),
		FinishedAt: time.Now(),
		Subject:    found.Bad.TopDown()[0].String(), // the first package that nothing depends on
		Run:        found.Run,
		Rustc:      found.Rustc,
		Verdict:    string(found.Verdict),
		Reason:     found.Reason,
		Builds:     len(found.Trials),
		Proofs:     proofs,
	}
	return writeTo(ctx, database, func(w *store.Writer) error { return w.AddRebuild(ctx, outcome) })
}

// hasRunsOf reports whether a database has a run of one of a workspace's own packages.
func hasRunsOf(ctx context.Context, database string, f *lockfile.File) bool {
	read := func(db *store.DB, filter store.Filter) (bool, error) {
		return slices.ContainsFunc(f.Packages, func(p *lockfile.Package) bool {
			if !p.Source.IsPath() {
				return false
			}
			runs, _ := db.FindRuns(ctx, filter, p.Name) // to find none is an error
			return len(runs) > 0
		}), nil
	}
	has, _ := store.Reading(ctx, store.Scope{Database: database}, read) // storing reports what is wrong with it
	return has
}
