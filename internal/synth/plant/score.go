package plant

import (
	"fmt"
	"slices"

	"depgraph/internal/crate"
	"depgraph/internal/run"
	"depgraph/query/answer"
)

// Share counts how many of some cases were right.
type Share struct{ Right, Of int }

func (s *Share) add(right bool) {
	s.Of++
	if right {
		s.Right++
	}
}

func (s Share) String() string { return fmt.Sprintf("%d of %d", s.Right, s.Of) }

// Score says how well some analyses did. Scores of several corpora add up.
type Score struct {
	Culprits Share           // that name a planted version
	Falsely  []string        // describes each of the others
	Leads    Share           // the correlated findings that name one
	Found    Share           // of the faults that broke three projects
	ByKind   map[Kind]*Share // the same, for each kind
	WaysOut  Share           // that are free of the fault

	Blamed    Share // of the runs that are put down to a culprit, those that it broke
	Explained Share // of the runs that a fault broke, those that are put down to it as a culprit

	FirstAlone Share // of the breaks that a fault began, those where it alone is the first suspect
	AmongFirst Share // the same, or one of several
	Innocent   Share // of the other breaks, those that are not put down to a dependency
}

// accuses reports whether a finding names some versions, itself or through a crate that is released with them.
func accuses(f *answer.Finding, versions []crate.Package) bool {
	if len(versions) == 0 {
		return false
	}
	name := versions[0].Name
	isAbout := f.Crate == name || slices.Contains(f.Family, name) && slices.Contains(f.InseparableFrom, name)
	return isAbout && slices.ContainsFunc(versions, func(p crate.Package) bool { return slices.Contains(f.Versions, p.Version) })
}

// guiltyHalf returns the versions of a fault that a finding accuses, or nil.
func (fault *Fault) guiltyHalf(f *answer.Finding) []crate.Package {
	switch {
	case accuses(f, fault.Versions):
		return fault.Versions
	case fault.Kind == Pair && accuses(f, fault.Partner):
		return fault.Partner
	}
	return nil
}

// AddFindings scores the culprits among a corpus's findings, and the runs that are put down to them.
func (s *Score) AddFindings(c *Corpus, findings []answer.Finding, explanations []answer.Explanation) {
	culprits := map[int64]*answer.Finding{}
	found := map[*Fault]bool{}
	for i := range findings {
		switch f := &findings[i]; f.Verdict {
		case answer.Culprit:
			culprits[f.ID] = f
			s.addCulprit(c, f, found)
		case answer.Correlated:
			s.Leads.add(slices.ContainsFunc(c.Faults, func(fault *Fault) bool { return fault.guiltyHalf(f) != nil }))
		case answer.Named: // it says no more than the logs do
		}
	}
	s.addFaults(c, found)
	for _, e := range explanations {
		fault, culprit := c.brokenBy[run.ID(e.RunID)], culprits[e.Finding]
		isRight := fault != nil && culprit != nil && fault.guiltyHalf(culprit) != nil
		if culprit != nil {
			s.Blamed.add(isRight)
		}
		if fault != nil {
			s.Explained.add(isRight)
		}
	}
}

func (s *Score) addCulprit(c *Corpus, f *answer.Finding, found map[*Fault]bool) {
	at := slices.IndexFunc(c.Faults, func(fault *Fault) bool { return fault.guiltyHalf(f) != nil })
	s.Culprits.add(at >= 0)
	if at < 0 {
		s.Falsely = append(s.Falsely, c.describeFalse(f))
		return
	}
	fault := c.Faults[at]
	found[fault] = found[fault] || fault.Kind != Pair || len(f.With) > 0
	if len(f.Clean) > 0 {
		s.WaysOut.add(!slices.ContainsFunc(fault.guiltyHalf(f), func(p crate.Package) bool {
			return slices.ContainsFunc(f.Clean, func(way answer.CleanVersion) bool { return way.Version == p.Version })
		}))
	}
}

// describeFalse says what really broke the first run of a false culprit.
func (c *Corpus) describeFalse(f *answer.Finding) string {
	truth := "no fault"
	if fault := c.brokenBy[run.ID(f.RunIDs[0])]; fault != nil {
		truth = fmt.Sprint(fault.Kind, " in ", fault.Versions)
	}
	return fmt.Sprintf("%s %v, on %s in %d projects, for %s", f.Crate, f.Versions, f.Basis, f.Projects, truth)
}

func (s *Score) addFaults(c *Corpus, found map[*Fault]bool) {
	const leastProjects = 3
	if s.ByKind == nil {
		s.ByKind = map[Kind]*Share{}
		for _, kind := range Kinds {
			s.ByKind[kind] = &Share{}
		}
	}
	for _, fault := range c.Faults {
		projects := map[string]bool{}
		for i, r := range c.Runs {
			if c.brokenBy[r.ID] == fault {
				projects[c.subjects[i].Project] = true
			}
		}
		if len(projects) >= leastProjects {
			s.Found.add(found[fault])
			s.ByKind[fault.Kind].add(found[fault])
		}
	}
}

// AddHistories scores the breaks that have a good run before them.
func (s *Score) AddHistories(c *Corpus, histories answer.Histories) {
	for _, b := range histories.Breaks {
		if b.Good != nil {
			s.addBreak(&b, c.brokenBy[run.ID(b.Runs[0])])
		}
	}
}

func (s *Score) addBreak(b *answer.Break, fault *Fault) {
	if fault == nil {
		s.Innocent.add(b.Changed != answer.DependencyChange)
		return
	}
	first := slices.DeleteFunc(slices.Clone(b.Suspects), func(x answer.Suspect) bool { return x.Rank > 1 })
	isAmong := slices.ContainsFunc(first, func(x answer.Suspect) bool { return x.Crate == fault.Versions[0].Name })
	s.AmongFirst.add(isAmong)
	s.FirstAlone.add(isAmong && len(first) == 1)
}
