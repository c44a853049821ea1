package query

import (
	"context"
	"fmt"
	"slices"
	"time"

	"depgraph/internal/rebuild"
	"depgraph/internal/rebuild/lockfile"
	"depgraph/internal/rebuild/search"
	"depgraph/internal/run"
	"depgraph/internal/store"
	"depgraph/query/answer"
)

// storeRebuild keeps the outcome of a search that has ended.
func storeRebuild(ctx context.Context, database string, found *rebuild.Result) error {
	question := []string{string(found.Bad.Fingerprint()), found.Rustc, found.Failure.Signature}
	question = append(question, found.Command...)
	result := found.Result
	if len(result.Failure.Tests) > 0 && found.Run == 0 && !hasRunsOf(ctx, database, found.Bad) {
		// Unrelated tests fail in the same words, so a project that the database does not know clears no suspect.
		result.Cleared = nil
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
		Proofs:     proofsToStore(result),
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

func proofsToStore(result search.Result) []answer.PackageProof {
	var all []answer.PackageProof
	for _, c := range result.Culprits {
		all = append(all, answer.PackageProof{
			Name:      c.Package.Name,
			Version:   c.Package.WithCommit().Version,
			Result:    answer.Proven,
			Signature: c.Failure.Signature,
			LastGood:  c.LastGood.Precise(),
			FirstBad:  c.FirstBad.Precise(),
			FixedIn:   c.FixedIn.Precise(),
			With:      spellIDs(c.With, func(id lockfile.ID) string { return id.WithCommit().String() }),
			Victims:   victimsOf(c),
		})
	}
	for _, id := range result.Cleared {
		all = append(all, answer.PackageProof{
			Name:      id.Name,
			Version:   id.WithCommit().Version,
			Result:    answer.Refuted,
			Signature: result.Failure.Signature,
		})
	}
	return all
}

// victimsOf returns the dependencies that a culprit keeps from compiling. A project without them has nothing to fear.
func victimsOf(c search.Culprit) []string {
	var victims []string
	for _, p := range c.Failure.Named {
		if p.Name == c.Package.Name || c.Failure.Stage != search.Compiling {
			return nil
		}
		victims = append(victims, p.String())
	}
	return victims
}
