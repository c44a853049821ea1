package blame

import (
	"cmp"
	"slices"

	"depgraph/internal/run"
	"depgraph/query/answer"
)

// reasonFor is the decision table. The first row that applies decides.
// A rebuild outweighs the histories, which know the order of events and so outweigh the logs.
func (c *corpus) reasonFor(f *finding) answer.Reason {
	limits := &c.limits
	p := f.weighed
	switch {
	case len(f.BrokenBy) > 0:
		return answer.Victim
	case f.Is(answer.Proven):
		return answer.ProvenByRebuild
	case f.Is(answer.Refuted):
		return answer.RefutedByRebuild

	case f.brokeProjects >= limits.minProjects:
		return answer.BrokeOnArrival
	case len(f.Suspects) > 0:
		return answer.BuiltUntilBump
	case f.historyDisagrees:
		return answer.HistoryDisagrees

	case f.doubt != "":
		return f.doubt
	case f.Basis == answer.Statistics && f.cause == run.InEnvironment && f.stage == running:
		return answer.MachineLacks
	case f.projects < c.projectsNeeded(f):
		return answer.FewProjects
	case f.MayBeVictim && f.misfits:
		return answer.MayMisfit
	case p != nil && p.confounder > 1-limits.culpritPosterior && f.Basis != answer.Statistics:
		return answer.MayBeMisused
	case p != nil && p.confounder > 1-limits.culpritPosterior:
		return answer.MarksKindOfProject
	case p != nil && p.null > limits.maxChance:
		return answer.MayBeChance
	case p != nil && p.fault < limits.culpritPosterior:
		return answer.OthersFit
	case len(f.packages) == 0:
		return answer.UnknownVersion
	}
	return answer.EnoughProjects
}

// projectsNeeded asks for fewer projects where the logs show a build failing, or name what the machine lacks.
func (c *corpus) projectsNeeded(f *finding) int {
	switch {
	case f.Basis == answer.Statistics, f.Basis == answer.History:
		return c.limits.minProjects
	case f.stage <= compiling, f.cause == run.InEnvironment:
		return c.limits.minProjectsNamed
	}
	return c.limits.minProjects
}

func (c *corpus) decide(f *finding) {
	f.Reason = c.reasonFor(f)
	f.ProjectsNeeded = c.projectsNeeded(f)
	switch {
	case f.Reason == answer.ProvenByRebuild, f.Reason == answer.BrokeOnArrival, f.Reason == answer.EnoughProjects:
		f.Verdict = answer.Culprit
	case f.Basis == answer.Statistics, f.Basis == answer.BreaksAnother, f.Basis == answer.History:
		f.Verdict = answer.Correlated
	default:
		f.Verdict = answer.Named
	}
}

// decideAll gives each finding its verdict, and then joins those that say the same.
// A victim's verdict rests on its trigger's, so it is decided again.
func (c *corpus) decideAll(findings []*finding) []*finding {
	for _, f := range findings {
		c.decide(f)
	}
	for _, f := range findings {
		f.triggers = slices.DeleteFunc(f.triggers, func(t *finding) bool { return f.Is(answer.Proven) || !t.clearsVictim() })
		for _, trigger := range f.triggers {
			f.BrokenBy = append(f.BrokenBy, c.crates[trigger.crate].name)
		}
		if len(f.triggers) > 0 {
			f.Basis = answer.BrokenByAnother
			f.Suspects = nil
			c.decide(f)
		}
		if f.Basis == answer.BrokenByAnother || f.Proof != nil || len(f.Suspects) > 0 {
			f.MayBeVictim = false
		}
	}
	return c.merge(findings)
}

// clearsVictim reports whether the evidence for a trigger is enough to take the blame off what it breaks.
func (f *finding) clearsVictim() bool {
	return !f.Is(answer.Refuted) && (f.Verdict == answer.Culprit || f.isNamedByMostErrors() || f.arrivedAlone)
}

// merge joins the findings that say the same of one crate, and folds in leads on versions already found guilty.
func (c *corpus) merge(all []*finding) []*finding {
	slices.SortStableFunc(all, func(a, b *finding) int {
		return cmp.Or(answer.TrueFirst(a.Is(answer.Proven), b.Is(answer.Proven)), culpritFirst(a, b), len(b.runs)-len(a.runs))
	})
	byCrate := map[crateID][]*finding{}
	mergedInto := map[*finding]*finding{}
	var merged []*finding
	for _, f := range all {
		at := slices.IndexFunc(byCrate[f.crate], f.belongsWith)
		if at < 0 {
			byCrate[f.crate] = append(byCrate[f.crate], f)
			merged = append(merged, f)
			mergedInto[f] = f
			continue
		}
		into := byCrate[f.crate][at]
		mergedInto[f] = into
		into.runs = append(into.runs, f.runs...)
		into.alike = append(into.alike, f.alike...)
		into.packages = sortedSet(append(into.packages, f.packages...))
		into.partners = sortedSet(append(into.partners, f.partners...))
		into.triggers = append(into.triggers, f.triggers...)
		into.Ranges = append(into.Ranges, f.Ranges...)
		into.Victims = append(into.Victims, f.Victims...)
		into.BrokenBy = append(into.BrokenBy, f.BrokenBy...)
		if into.Reason == answer.FewProjects && c.countProjects(into.runs) >= into.ProjectsNeeded {
			into.Reason = answer.DifferentErrors
		}
	}
	for _, f := range merged {
		for i, trigger := range f.triggers {
			f.triggers[i] = mergedInto[trigger]
		}
	}
	return merged
}

func (f *finding) belongsWith(other *finding) bool {
	samePartners := slices.Equal(f.With, other.With) && slices.Equal(f.WithOneOf, other.WithOneOf)
	sameStory := f.stage == other.stage && f.cause == other.cause && samePartners
	sameRole := (len(f.Victims) > 0) == (len(other.Victims) > 0) && (len(f.BrokenBy) > 0) == (len(other.BrokenBy) > 0)
	areTwoFaults := f.Basis == answer.Rebuilding && other.Is(answer.Proven) && f.Signature != other.Signature
	if !sameStory || !sameRole || areTwoFaults || f.Is(answer.Refuted) != other.Is(answer.Refuted) {
		return false
	}
	isCovered := !slices.ContainsFunc(f.packages, func(id packageID) bool { return !slices.Contains(other.packages, id) })
	return f.Verdict == other.Verdict || other.Verdict == answer.Culprit && isCovered
}

func culpritFirst(a, b *finding) int {
	return answer.TrueFirst(a.Verdict == answer.Culprit, b.Verdict == answer.Culprit)
}

// ranked puts first the culprits, and then what breaks the most. A trigger stands before the first package that it broke.
func ranked(findings []*finding) []*finding {
	slices.SortFunc(findings, func(a, b *finding) int {
		return cmp.Or(
			culpritFirst(a, b),
			answer.TrueFirst(!a.Is(answer.Refuted), !b.Is(answer.Refuted)),
			answer.TrueFirst(a.Is(answer.Proven) && a.Runs > 0, b.Is(answer.Proven) && b.Runs > 0),
			b.Projects-a.Projects,
			b.Runs-a.Runs,
			answer.TrueFirst(len(a.Versions) > 0, len(b.Versions) > 0),
			cmp.Compare(a.Verdict, b.Verdict),
			cmp.Compare(a.Crate, b.Crate),
			cmp.Compare(a.Signature, b.Signature),
			slices.Compare(a.Versions, b.Versions),
			cmp.Compare(a.Basis, b.Basis),
		)
	})
	ordered := make([]*finding, 0, len(findings))
	placed := map[*finding]bool{}
	for _, f := range findings {
		for _, next := range append(slices.Clone(f.triggers), f) {
			if !placed[next] {
				placed[next] = true
				ordered = append(ordered, next)
			}
		}
	}
	return ordered
}
