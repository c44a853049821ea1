package query

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"depgraph/internal/blame"
	"depgraph/internal/crate"
	"depgraph/internal/rebuild/move"
	"depgraph/internal/run"
	"depgraph/internal/rungraph"
	"depgraph/internal/store"
)

// Proof is what rebuilding has shown of a finding.
type Proof string

// The proofs.
const (
	// Proven means that a build failed with the version, and passed without it.
	Proven Proof = Proof(store.Proven)
	// Refuted means that rebuilding traced the same failure to something else.
	Refuted Proof = Proof(store.Refuted)
)

// proofs holds what `depgraph bisect` has stored, by package.
type proofs map[crate.Package][]storedProof

type storedProof struct {
	store.Proof
	culprits []string // the crates that the same rebuild proved
	run      run.ID   // that was rebuilt; 0 for a project's own folder
	release  string   // of the rustc that it used, such as 1.97.0-nightly
}

func readProofs(ctx context.Context, db *store.DB) (proofs, error) {
	rebuilds, err := db.Rebuilds(ctx)
	all := proofs{}
	for _, r := range rebuilds {
		release, _, _ := strings.Cut(strings.TrimPrefix(r.Rustc, "rustc "), " ")
		var culprits []string
		for _, proof := range r.Proofs {
			if proof.Result == store.Proven {
				culprits = append(culprits, proof.Name)
			}
		}
		for _, proof := range r.Proofs {
			p := crate.Package{Name: proof.Name, Version: proof.Version}
			all[p] = append(all[p], storedProof{Proof: proof, culprits: culprits, run: r.Run, release: release})
		}
	}
	return all, err
}

// of returns a finding's proof, or nil. A rebuild speaks only of the failure that it reproduced, and one
// project in which the version was proven outweighs any in which the same error had another cause.
func (all proofs) of(f *Finding) *Proof {
	var found *Proof
	for _, version := range f.Versions {
		for _, stored := range all[crate.Package{Name: f.Crate, Version: version}] {
			switch {
			case stored.Signature != f.Signature:
			case stored.Result == store.Proven:
				return new(Proven)
			case !stored.agreesWith(f):
				found = new(Refuted)
			}
		}
	}
	return found
}

// agreesWith reports whether a finding already blames what the rebuild proved, as its other half or as what broke it.
func (s storedProof) agreesWith(f *Finding) bool {
	return slices.ContainsFunc(slices.Concat(f.With, f.BrokenBy), func(other string) bool {
		name, _, _ := strings.Cut(other, "@")
		return slices.Contains(s.culprits, name)
	})
}

// ofPackage returns what rebuilding has shown of one package as the cause of a failure, or nil.
func (all proofs) ofPackage(p crate.Package, signature string) *Proof {
	return all.of(&Finding{Crate: p.Name, Versions: []string{p.Version}, Signature: signature})
}

// settlingCommand spells the rebuild that would settle a finding whose examples have been read.
// Only a published subject can be fetched, so for any other the command is to be run in the project's folder.
func settlingCommand(f *Finding) string {
	rebuild := move.Rebuild{Crates: []string{f.Crate}}
	for _, example := range f.Examples {
		subject := crate.ParsePackage(example.Subject)
		fromCrater := example.Toolchain != "" && crate.IsName(subject.Name) && crate.IsVersion(subject.Version)
		if fromCrater {
			rebuild.Run = run.ID(example.RunID)
			break
		}
	}
	return move.BisectCommand(rebuild)
}

// wayOut returns the release that a rebuild found to be free of a failure, the mended one if there is one, or "".
func (all proofs) wayOut(p crate.Package, signature string) string {
	for _, stored := range slices.Backward(all[p]) {
		if stored.Result == store.Proven && stored.Signature == signature {
			return cmp.Or(stored.FixedIn, stored.LastGood)
		}
	}
	return ""
}

// victimsOf returns the packages that rebuilds have shown a trigger to break.
func (all proofs) victimsOf(trigger crate.Package) []crate.Package {
	var victims []crate.Package
	for _, stored := range all[trigger] {
		for _, text := range stored.Victims {
			victims = append(victims, crate.ParsePackage(text))
		}
	}
	return victims
}

// isOn reports whether a rebuild used a toolchain, given as a channel or as the start of a release. "" stands for any.
func (s storedProof) isOn(toolchain string) bool {
	_, channel, _ := strings.Cut(s.release, "-")
	return strings.HasPrefix(s.release, toolchain) || strings.HasPrefix(cmp.Or(channel, "stable"), toolchain)
}

// findings returns a finding for each package proven on a toolchain, since a rebuild can prove what no log points at.
func (all proofs) findings(toolchain string) []Finding {
	var findings []Finding
	for _, p := range slices.SortedFunc(maps.Keys(all), crate.Compare) {
		for _, stored := range slices.Backward(all[p]) {
			if stored.Result == store.Proven && stored.isOn(toolchain) {
				findings = append(findings, stored.finding())
			}
		}
	}
	return findings
}

func (s storedProof) finding() Finding {
	f := Finding{
		Crate:        s.Name,
		Versions:     []string{s.Version},
		Verdict:      Culprit,
		Proof:        new(Proven),
		Basis:        string(blame.Rebuilding),
		Cause:        string(run.InDependency),
		Signature:    s.Signature,
		Subjects:     1,
		Projects:     1,
		WithVersions: map[string][]string{},
		Reach:        Reach{Subjects: 1},
	}
	for _, text := range s.Victims {
		f.Victims = append(f.Victims, crate.ParsePackage(text).Name)
	}
	for _, text := range s.With {
		partner := crate.ParsePackage(text)
		f.With = append(f.With, partner.Name)
		f.WithVersions[partner.Name] = []string{partner.Version}
	}
	if s.run != 0 {
		f.Runs = 1
		f.RunIDs = []int64{int64(s.run)}
		f.RunVersions = []string{s.Version}
		f.Examples = []Evidence{{RunID: int64(s.run)}}
	}
	return f
}

// unsuspected returns a finding on each package that has none, and that was proven by rebuilding a failed run of the
// graph. A run that passed can be rebuilt too, but then the finding would explain none of the graph's failures.
func (all proofs) unsuspected(g *rungraph.Graph, findings []Finding) []Finding {
	var added []Finding
	for _, f := range all.findings("") {
		isSame := func(other Finding) bool {
			isProven := other.Proof != nil && *other.Proof == Proven
			return isProven && other.Crate == f.Crate && slices.Contains(other.Versions, f.Versions[0])
		}
		if f.Runs == 0 || slices.ContainsFunc(findings, isSame) || slices.ContainsFunc(added, isSame) {
			continue
		}
		for r := range g.Runs() {
			if int64(g.RunID(r)) == f.RunIDs[0] && g.Outcome(r).Failed() {
				f.Step = string(g.Failure(r).Step)
				f.takeWaysOut(all)
				added = append(added, f)
				break
			}
		}
	}
	return added
}

// rebuildWouldSettle reports whether moving versions could show more than the logs have.
func (f *Finding) rebuildWouldSettle() bool {
	if f.Proof != nil || f.Cause == string(run.InEnvironment) || f.Basis == string(blame.BrokenByAnother) {
		return false
	}
	return f.Step != string(run.Prepare) && (f.Verdict != Culprit || f.MayBeVictim || len(f.InseparableFrom) > 0)
}
