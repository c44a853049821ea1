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
	proofs, named, err := readProofs(ctx, db, filter.Toolchain)
	if err != nil {
		return e, err
	}
	e.Proofs = proofs
	if e.Dated, err = db.DatedRuns(ctx, filter); err != nil {
		return e, err
	}
	e.Graph, err = db.Graph(ctx, filter, named...)
	return e, err
}

// readProofs returns what the rebuilds on a toolchain have shown, and the packages that they name.
func readProofs(ctx context.Context, db *store.DB, toolchain string) (proofs []blame.Proof, named []crate.Package, err error) {
	rebuilds, err := db.Rebuilds(ctx)
	for _, rebuild := range rebuilds {
		if !usedToolchain(rebuild, toolchain) {
			continue
		}
		for _, stored := range rebuild.Proofs {
			proof := blame.Proof{PackageProof: stored, Subject: crate.ParsePackage(rebuild.Subject).Name, Run: rebuild.Run}
			proofs = append(proofs, proof)
			named = append(named, proof.Packages()...)
		}
	}
	return proofs, named, err
}

// usedToolchain reports whether a rebuild used a toolchain, given as a channel or as the start of a release.
// The empty one stands for any.
func usedToolchain(r store.Rebuild, toolchain string) bool {
	release, _, _ := strings.Cut(strings.TrimPrefix(r.Rustc, "rustc "), " ")
	_, channel, _ := strings.Cut(release, "-")
	return strings.HasPrefix(release, toolchain) || strings.HasPrefix(cmp.Or(channel, "stable"), toolchain)
}
