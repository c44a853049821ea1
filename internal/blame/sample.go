package blame

// A fault that breaks thousands of projects is as plain in a few hundred of them. So a large group of failures is first
// studied in a sample of the corpus, and in all of it only where the sample leaves any doubt.

// sampleStep is how many times larger each sample is than the one before.
const sampleStep = 8

// scoreInSample returns nil unless some sample settles what a group's largest fault is.
func (s *unnamedSearch) scoreInSample(g *group, projects int) *scoredGroup {
	stride := 1
	for projects/(stride*sampleStep) >= s.limits.maxSample {
		stride *= sampleStep
	}
	for ; stride > 1; stride /= sampleStep {
		var runs []runIndex
		for _, r := range g.runs {
			if int(s.projectOf[s.unitOf[r]])%stride == 0 {
				runs = append(runs, r)
			}
		}
		if len(runs) == 0 {
			return nil
		}
		if s.samples[stride] == nil {
			s.samples[stride] = s.sample(stride)
		}
		scored := s.weighGroup(g, s.samples[stride].studyOf(g.symptom, runs))
		if scored == nil {
			return nil
		}
		if scored.isSettled() {
			scored.logOdds *= float64(stride) // so that it takes its turn as it would have
			return scored
		}
	}
	return nil
}

// isSettled reports whether a fault is certain, and has failures enough to show its range and any partner.
func (g *scoredGroup) isSettled() bool {
	best := g.posterior.best()
	failed, _ := g.posterior.projectsAmong(g.posterior.exposureOf(best)).totals()
	return g.posterior.ofFaultIn(best.ranges...) > 1-negligible && failed >= g.posterior.limits.maxSample/2
}

// sample returns a corpus of one project in every so many. The projects are in order of size, so it has all sizes.
func (c *corpus) sample(stride int) *corpus {
	part := *c
	part.units, part.projects, part.projectOf = nil, nil, nil
	for p := 0; p < len(c.projects); p += stride {
		part.addProject(c.unitsIn(projectID(p))...)
	}
	part.index()
	return &part
}
