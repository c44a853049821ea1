package query

import (
	"cmp"
	"context"
	"strings"

	"depgraph/internal/blame"
	"depgraph/internal/crate"
	"depgraph/internal/store"
)

// readEvidence reads all that blame weighs.
func readEvidence(ctx context.Context, db *store.DB, filter store.Filter) (e blame.Evidence, err error) {
	rebuilds, err := db.Rebuilds(ctx)
	if err != nil {
		return e, err
	}
	var named []crate.Package
	for _, rebuild := range rebuilds {
		if !usedToolchain(rebuild, filter.Toolchain) {
			continue
		}
		for _, stored := range rebuild.Proofs {
			proof := newProof(rebuild, stored)
			e.Proofs = append(e.Proofs, proof)
			named = append(append(append(named, proof.Package), proof.With...), proof.Victims...)
		}
	}
	if e.Dated, err = db.DatedRuns(ctx, filter); err != nil {
		return e, err
	}
	e.Graph, err = db.Graph(ctx, filter, named...)
	return e, err
}

// usedToolchain reports whether a rebuild used a toolchain, given as a channel or as the start of a release.
// The empty one stands for any.
func usedToolchain(r store.Rebuild, toolchain string) bool {
	release, _, _ := strings.Cut(strings.TrimPrefix(r.Rustc, "rustc "), " ")
	_, channel, _ := strings.Cut(release, "-")
	return strings.HasPrefix(release, toolchain) || strings.HasPrefix(cmp.Or(channel, "stable"), toolchain)
}

func newProof(rebuild store.Rebuild, stored store.Proof) blame.Proof {
	proof := blame.Proof{
		Package:   crate.Package{Name: stored.Name, Version: stored.Version},
		Result:    stored.Result,
		Signature: stored.Signature,
		Subject:   crate.ParsePackage(rebuild.Subject).Name,
		Run:       rebuild.Run,
		WayOut:    cmp.Or(stored.FixedIn, stored.LastGood),
		With:      parsePackages(stored.With),
		Victims:   parsePackages(stored.Victims),
	}
	if crate.IsCommit(proof.WayOut) {
		proof.WayOut = crate.JoinCommit(stored.Version, proof.WayOut)
	}
	return proof
}

func parsePackages(texts []string) []crate.Package {
	packages := make([]crate.Package, len(texts))
	for i, text := range texts {
		packages[i] = crate.ParsePackage(text)
	}
	return packages
}
