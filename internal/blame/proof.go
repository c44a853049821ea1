package blame

import (
	"slices"

	"depgraph/internal/crate"
	"depgraph/internal/run"
	"depgraph/query/answer"
)

// Proof is what one rebuild showed of one package, with what was rebuilt.
type Proof struct {
	answer.PackageProof
	Subject string // the name of what was rebuilt
	Run     run.ID // that was rebuilt; 0 for a project's own folder
}

func (p Proof) pkg() crate.Package { return crate.Package{Name: p.Name, Version: p.Version} }

// Packages returns every package that the proof names.
func (p Proof) Packages() []crate.Package {
	return append(parsePackages(slices.Concat(p.With, p.Victims)), p.pkg())
}

// waysOut returns the versions with which the rebuild passed, the best first.
func (p Proof) waysOut() []string {
	versions := withoutBlank([]string{p.MovedTo, p.FixedIn, p.LastGood})
	for i, version := range versions {
		if crate.IsCommit(version) {
			versions[i] = crate.JoinCommit(p.Version, version)
		}
	}
	return versions
}

func parsePackages(texts []string) []crate.Package {
	packages := make([]crate.Package, len(texts))
	for i, text := range texts {
		packages[i] = crate.ParsePackage(text)
	}
	return packages
}

// proofs holds the proofs in order, and by package.
type proofs struct {
	all       []Proof
	byPackage map[crate.Package][]Proof
}

func newProofs(all []Proof) proofs {
	p := proofs{all: all, byPackage: map[crate.Package][]Proof{}}
	for _, proof := range all {
		p.byPackage[proof.pkg()] = append(p.byPackage[proof.pkg()], proof)
	}
	return p
}

// of returns what rebuilding has shown of a package as the cause of a failure, or "". A rebuild speaks only of the
// failure that it reproduced. One project in which a version was proven outweighs any in which it was refuted.
func (p proofs) of(pkg crate.Package, signature string) answer.Proof {
	var found answer.Proof
	for _, proof := range p.byPackage[pkg] {
		if proof.Signature == signature && found != answer.Proven {
			found = proof.Result
		}
	}
	return found
}

// addProofs gives each finding its proof, and adds a finding on each proven package that has none.
func (c *corpus) addProofs(findings []*finding, rebuilt proofs) []*finding {
	for _, f := range findings {
		for _, id := range f.packages {
			if rebuilt.byPackage[c.Packages[id]] != nil && rebuilt.of(c.Packages[id], c.signatureOf(f)) == answer.Refuted {
				f.Proof = new(answer.Refuted)
			}
		}
	}
	for _, proof := range rebuilt.all {
		if proof.Result != answer.Proven {
			continue
		}
		runs := c.runsReproducedBy(proof)
		at := slices.IndexFunc(findings, func(f *finding) bool { return c.isProvenBy(f, proof, runs) })
		if _, isInScope := c.Find(proof.Run); at < 0 && proof.Run != 0 && !isInScope {
			continue
		}
		if at < 0 {
			at = len(findings)
			findings = append(findings, c.newRebuiltFinding(proof, runs))
		}
		c.addProof(findings[at], proof, runs)
		linkVictims(findings, findings[at], func(f *finding) bool {
			return slices.Contains(findings[at].Victims, c.crates[f.crate].name) && f.Signature == proof.Signature
		})
	}
	return findings
}

// runsReproducedBy returns the failure that was rebuilt, and those of its project with the proof's error and package.
func (c *corpus) runsReproducedBy(proof Proof) []runIndex {
	var rebuilt []projectID
	if r, found := c.Find(proof.Run); found {
		rebuilt = append(rebuilt, c.projectOf[c.unitOf[r]])
	}
	for u, unit := range c.units {
		if proof.Subject != "" && baseName(c.Subject(unit.runs[0]).Name) == baseName(proof.Subject) {
			rebuilt = append(rebuilt, c.projectOf[u])
		}
	}
	var runs []runIndex
	for _, id := range sortedSet(rebuilt) {
		for u := c.projects[id].first; u < c.projects[id].end; u++ {
			for _, r := range c.units[u].runs {
				if !c.Outcome(r).Failed() {
					continue
				}
				failedAlike := c.Failure(r).Signature == proof.Signature && c.shows(u, c.ID(proof.pkg()))
				if failedAlike || c.RunID(r) == proof.Run {
					runs = append(runs, r)
				}
			}
		}
	}
	return runs
}

// isProvenBy reports whether a finding is about the package and the failure of a proof.
func (c *corpus) isProvenBy(f *finding, proof Proof, reproduced []runIndex) bool {
	id := c.ID(proof.pkg())
	if f.crate != c.crateOf[id] || len(f.packages) > 0 && !slices.Contains(f.packages, id) {
		return false
	}
	isReproduced := func(r runIndex) bool { return slices.Contains(reproduced, r) }
	return c.signatureOf(f) == proof.Signature || slices.ContainsFunc(f.runs, isReproduced)
}

func (c *corpus) newRebuiltFinding(proof Proof, runs []runIndex) *finding {
	f := newFinding(answer.Rebuilding, c.crateOf[c.ID(proof.pkg())], compiling)
	f.Signature = proof.Signature
	if len(runs) > 0 {
		f.stage = stageOf(c.Failure(runs[0]).Step, c.Failure(runs[0]).Kind)
	}
	return f
}

func (c *corpus) addProof(f *finding, proof Proof, runs []runIndex) {
	f.Proof = new(answer.Proven)
	span := answer.ProvenRange{FirstBad: proof.FirstBad, LastBad: proof.Version, FixedIn: proof.FixedIn}
	if crate.IsVersion(span.FirstBad) && crate.IsVersion(span.LastBad) && !slices.Contains(f.Ranges, span) {
		f.Ranges = append(f.Ranges, span)
	}
	f.InseparableFrom, f.WithOneOf = nil, nil // the rebuild has told them apart
	f.runs = append(f.runs, runs...)
	f.packages = sortedSet(append(f.packages, c.ID(proof.pkg())))
	for _, victim := range parsePackages(proof.Victims) {
		f.Victims = append(f.Victims, victim.Name)
		f.partners = sortedSet(append(f.partners, c.ID(victim)))
	}
	for _, partner := range parsePackages(proof.With) {
		f.With = sortedSet(append(f.With, partner.Name))
		f.partners = sortedSet(append(f.partners, c.ID(partner)))
	}
}

func linkVictims(findings []*finding, trigger *finding, isVictim func(*finding) bool) {
	for _, f := range findings {
		if f != trigger && f.Basis == answer.FailsToBuild && isVictim(f) {
			f.triggers = append(f.triggers, trigger)
			trigger.partners = sortedSet(append(trigger.partners, f.packages...))
		}
	}
}

// rebuiltWayOut returns the version with which the latest rebuild passed in a package's place, or "".
// It passes over one that another rebuild has proven to cause a failure.
func (p proofs) rebuiltWayOut(pkg crate.Package) string {
	isProven := func(proof Proof) bool { return proof.Result == answer.Proven }
	for _, proof := range slices.Backward(p.byPackage[pkg]) {
		for _, version := range proof.waysOut() {
			if isProven(proof) && !slices.ContainsFunc(p.byPackage[crate.Package{Name: pkg.Name, Version: version}], isProven) {
				return version
			}
		}
	}
	return ""
}
