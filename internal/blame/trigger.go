package blame

import (
	"cmp"
	"math"
	"slices"

	"depgraph/query/answer"
)

// triggerSearch looks for a trigger that no error names. A package that fails for some projects and builds for others
// may be broken by some versions of one of its dependencies. Each range of each is weighed against
// "the package is at fault, and some projects escape it by their features".
type triggerSearch struct {
	*study
	victim          *finding
	breakage        *breakage
	attempts        []exposed       // the units that failed, and those that may have built the package, in order
	comesLater      map[lineID]bool // the candidates that are compiled after the package too often to be required by it
	buildsForOthers bool            // a log shows it
}

func (c *corpus) newTriggerSearch(victim *finding, b *breakage) *triggerSearch {
	t := &triggerSearch{victim: victim, breakage: b, comesLater: map[lineID]bool{}}
	key := c.controlKeyFor(victim)
	failed := c.unitsOf(victim.runs)
	var passes []exposed
	for _, id := range victim.packages {
		for _, user := range c.users.Row(id) {
			_, alsoFailed := slices.BinarySearch(failed, user.unit())
			if built := c.passedWith(user, id, key); built > negligible && !alsoFailed {
				passes = append(passes, exposed{unit: user.unit(), probability: built})
				t.buildsForOthers = t.buildsForOthers || user.built()
			}
		}
	}
	if !t.buildsForOthers {
		return t
	}
	runs := evenSample(victim.runs, c.limits.maxSample)
	t.study = c.newStudy(key, runs)
	t.attempts = evenSample(passes, c.limits.maxSample)
	for _, u := range c.unitsOf(runs) {
		t.attempts = append(t.attempts, exposed{unit: u, probability: 1})
	}
	slices.SortFunc(t.attempts, func(a, b exposed) int { return cmp.Compare(a.unit, b.unit) })
	t.attempts = slices.CompactFunc(t.attempts, func(a, b exposed) bool { return a.unit == b.unit })
	return t
}

// weigh casts doubt on the failing package if some trigger is likelier than not, and adds a finding on a likely one.
func (t *triggerSearch) weigh(byToolchain bool) {
	ranked := t.hypotheses(byToolchain)
	if len(ranked) == 0 {
		return
	}
	p := t.newPosterior(ranked)
	best := p.best()
	if p.ofNull() >= likely {
		t.victim.RuledOut = t.rivals(t.attempts, []hypothesis{best}, t.exposureOf)
		return
	}
	t.victim.doubt = answer.BuildsForOthers
	if p.ofFaultIn(best.ranges...) < t.limits.leadPosterior {
		return
	}
	f := t.accuse(best.ranges[0])
	f.weighed = &probabilities{fault: p.ofFaultIn(best.ranges...)}
	var ruledOut []hypothesis
	f.InseparableFrom, ruledOut = p.alternatives(best)
	f.RuledOut = t.rivals(t.exposureOf(best), ruledOut, t.exposureOf)
	t.victim.triggers = append(t.victim.triggers, f)
}

// hypotheses weighs each line that the failing package may depend on. Their odds are against a fault of its own.
func (t *triggerSearch) hypotheses(byToolchain bool) []hypothesis {
	logPrior := math.Log(t.limits.triggerOdds) - t.logBayesFactor(t.likelihoodsOf(t.attempts, assumption{}), ofFault)
	if byToolchain {
		logPrior += math.Log(t.limits.farFetched)
	}
	candidates := t.candidates()
	isCandidate := func(line lineID) bool { return candidates[line] > 0 }
	screens := map[lineID]*screen{}
	for _, x := range t.screens(t.subgroupOf(t.attempts), 1, isCandidate) {
		screens[x.line] = x
	}
	var ranked []hypothesis
	for _, line := range sortedKeys(candidates) {
		versions := t.newVersionsOf(line)
		weigh := func(r versionRange) hypothesis {
			likelihoods := t.likelihoodsOf(versions.exposedTo(r), assumption{})
			fault := t.logBayesFactor(likelihoods, ofBuildFault) + t.logPriorOnLine(r)
			return hypothesis{ranges: []versionRange{r}, fault: fault, confounder: impossible}
		}
		h := weigh(t.wholeLine(line)) // all that can be said where the cache hid it in every failing run
		if x := screens[line]; x != nil {
			h = weighLine(x, weigh)
		}
		h.multiply(logPrior + math.Log(candidates[line]))
		ranked = append(ranked, h)
	}
	rank(ranked)
	return ranked
}

// attemptVersions has the version of one line with which each attempt built the failing package.
type attemptVersions struct {
	*triggerSearch
	shown []packageID // beside the attempts; noPackage where nothing shows it
	byAge *versionsByAge
}

func (t *triggerSearch) newVersionsOf(line lineID) attemptVersions {
	v := attemptVersions{triggerSearch: t, byAge: t.newVersionsByAge(line)}
	for _, a := range t.attempts {
		v.shown = append(v.shown, t.shownAmong(a.unit, t.lines[line].versions))
	}
	return v
}

// exposedTo returns the attempts that may have had a version in a range. A dependency is in every build
// of its user, so where the cache hid it, only its version is in doubt.
func (v attemptVersions) exposedTo(r versionRange) []exposed {
	var units []exposed
	for i, a := range v.attempts {
		inRange := oneIf(v.contains(r, v.shown[i]))
		if v.shown[i] == noPackage && !v.units[a.unit].complete {
			inRange = v.byAge.probability(v.units[a.unit].age, r)
		}
		if inRange > 0 {
			units = append(units, exposed{unit: a.unit, probability: a.probability * inRange})
		}
	}
	return units
}

func (t *triggerSearch) exposureOf(h hypothesis) []exposed {
	return t.newVersionsOf(h.ranges[0].line).exposedTo(h.ranges[0])
}

// accuse returns a finding on a trigger, with the failures that are not known to have had other versions.
func (t *triggerSearch) accuse(r versionRange) *finding {
	f := t.newTriggerFinding(answer.BreaksAnother, t.breakage, r.crate)
	isWithout := func(u unitID) bool {
		showsLine := t.shownAmong(u, t.lines[r.line].versions) != noPackage
		return (showsLine || t.units[u].complete) && t.shownAmong(u, t.versionsIn(r)) == noPackage
	}
	f.runs = slices.DeleteFunc(t.breakage.runs(), func(r runIndex) bool { return isWithout(t.unitOf[r]) })
	f.packages = t.shownIn(f.runs, r)
	f.projects = t.countProjects(f.runs)
	// Without such a build, a trigger would be convicted on its prior alone.
	if !slices.ContainsFunc(t.attempts, func(a exposed) bool { return !t.isCase(a.unit) && isWithout(a.unit) }) {
		f.doubt = answer.NoBuildWithout
	}
	if t.comesLater[r.line] {
		f.doubt = answer.MayBeNoDependency
	}
	return f
}
