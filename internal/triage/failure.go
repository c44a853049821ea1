package triage

import (
	"cmp"
	"slices"

	"depgraph/internal/crate"
	"depgraph/internal/run"
	"depgraph/query/answer"
)

// Failure is a failed run, with what other runs tell of it.
type Failure struct {
	Run *run.Run
	// Culprit is the package that blame puts the failure down to, if any. It need not itself fail in the log.
	Culprit crate.Package
	// Refuted is the package that would be behind the failure, had a rebuild not cleared it.
	Refuted crate.Package
	// Findings are those that bear on the run, beginning with the one that explains it.
	Findings []*answer.Finding
}

// findingOn returns the finding on a package that bears on the failure, or one that says nothing.
func (f Failure) findingOn(p crate.Package) *answer.Finding {
	for _, finding := range f.Findings {
		if finding.Crate == p.Name && slices.Contains(finding.Versions, p.Version) {
			return finding
		}
	}
	return &answer.Finding{}
}

// Site is a place where a failure surfaced. One build can have several.
type Site struct {
	Package   crate.Package // the dependency at fault; zero for the subject's own code
	Hidden    bool          // Package is a culprit, and the error is in other code
	Blamed    bool          // Package is the one that blame puts the failure down to
	Kind      run.Kind
	Cause     run.Cause
	Signature string
	Message   string
	Line      int
}

// sites returns the dependencies at fault, or else the subject's own error. It is never empty.
func (f Failure) sites() []Site {
	failure := &f.Run.Failure
	own := Site{
		Kind:      failure.Kind,
		Cause:     failure.Cause,
		Signature: failure.Signature,
		Message:   failure.Message,
		Line:      failure.Line,
	}
	var sites []Site
	for _, implicated := range failure.Implicated {
		if implicated.Role != run.Failed {
			continue
		}
		sites = append(sites, Site{
			Package:   implicated.Package,
			Blamed:    implicated.Package == f.Culprit,
			Kind:      implicated.Kind,
			Cause:     implicated.Cause,
			Signature: implicated.Signature,
			Message:   implicated.Message,
			Line:      implicated.Line,
		})
	}
	if f.Culprit.Name != "" && !slices.ContainsFunc(sites, func(s Site) bool { return s.Blamed }) {
		own.Package = f.Culprit
		own.Hidden = true
		if own.Cause != run.InEnvironment {
			own.Cause = run.InDependency
		}
		return []Site{own}
	}
	if len(sites) == 0 {
		return []Site{own}
	}
	return sites
}

func (s Site) inDependency() bool { return s.Package.Name != "" }

// oncePerSubject returns failures in the order of their subjects. Where several
// jobs of one subject failed on one side, the first stands for them all.
func oncePerSubject(failures []Failure) []Failure {
	sorted := slices.SortedFunc(slices.Values(failures), func(a, b Failure) int {
		return cmp.Or(crate.Compare(a.Run.Subject, b.Run.Subject), cmp.Compare(a.Run.ID, b.Run.ID))
	})
	return slices.CompactFunc(sorted, func(a, b Failure) bool {
		paired := a.Run.Side != "" && b.Run.Side != ""
		return paired && a.Run.Subject.Name != "" && a.Run.Subject == b.Run.Subject
	})
}

// breakage counts the failures that each dependency has a part in.
type breakage map[crate.Package]int

func countBreakage(failures []Failure) breakage {
	counts := breakage{}
	for _, failure := range failures {
		for _, site := range failure.sites() {
			if site.inDependency() {
				counts[site.Package]++
			}
		}
	}
	return counts
}

// compare puts first the site that blame chose, and then that whose package breaks the most.
func (b breakage) compare(x, y Site) int {
	switch {
	case x.Blamed && !y.Blamed:
		return -1
	case y.Blamed && !x.Blamed:
		return 1
	}
	return cmp.Or(b[y.Package]-b[x.Package], crate.Compare(x.Package, y.Package))
}

// root returns the package to file a failure under, or none. A subject
// that breaks others as their dependency is the root of its own run too.
func (b breakage) root(r *run.Run, site Site) crate.Package {
	if !site.inDependency() && b[r.Subject] > 0 && r.Outcome == run.BuildFail {
		return r.Subject
	}
	return site.Package
}
