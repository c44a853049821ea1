// Package blame decides why each run failed. It takes the graph of runs, the runs' order in time and what rebuilding
// has proved, and gives every verdict that depgraph shows. It knows no SQL, and makes no sentences.
// docs/method.md explains it to users.
//
// The steps are:
//
//  1. Projects. Runs with the same versions are a unit (unit.go). Releases, siblings, forks and CI runs are one
//     project, and one piece of evidence (project.go, kin.go).
//  2. Exposure. A log hides what was cached and a lockfile lists too much, so a unit built each package with some
//     probability (exposure.go, popularity.go, lockfile.go, hidden.go).
//  3. Score. One Bayes factor says how well a range of versions explains a group of failures, against projects of the
//     same size and age (study.go, bayesfactor.go, prior.go). Panics (named.go), triggers (trigger.go), unnamed
//     faults (unnamed.go) and pairs (pair.go) differ only in their candidates and priors. A large group is weighed
//     in a sample first (sample.go).
//  4. Decide. The histories and the proofs add their evidence (history.go, proof.go), and one table gives each
//     finding its verdict and its reason (decide.go).
//  5. Explain. Each failed run gets one explanation (explain.go).
//
// The version table then compares each version's users with their peers, and counts their explanations (table.go,
// peers.go).
//
// The numbers that it chooses are in thresholds.go.
package blame

import (
	"depgraph/graph"
	"depgraph/internal/run"
	"depgraph/query/answer"
)

// Evidence is all that is known of some runs.
type Evidence struct {
	Graph  *graph.Graph // with an id for each package that a proof names
	Dated  []*run.Run   // those of the runs that have a time
	Branch string       // whose history to follow; each project's main branch when empty
	Proofs []Proof      // oldest first
}

// Analysis is what the evidence shows. It does not depend on the order of the runs.
type Analysis struct {
	Findings     []answer.Finding     // ranked
	Explanations []answer.Explanation // one for each failed run, in the graph's order
	Crates       []answer.Crate       // the version table, by name
	Families     graph.Families
	Projects     []Project
	Histories    answer.Histories
}

// Project is the runs that count as one piece of evidence.
type Project struct {
	Name string // the first of its repositories or subjects; empty when no log names one
	Runs []run.ID
}

// Analyse weighs the evidence.
func Analyse(e Evidence) *Analysis { return analyse(e, defaultThresholds) }

func analyse(e Evidence, limits thresholds) *Analysis {
	c := newCorpus(e.Graph, limits)
	rebuilt := newProofs(e.Proofs)
	findings := append(c.namedFindings(), c.unnamedFindings()...)
	c.exposures.forget() // to make room for the answers

	past := c.readHistories(e, rebuilt, nil)
	findings = past.addTo(findings)
	findings = c.addProofs(findings, rebuilt)
	findings = c.decideAll(findings)

	findings = inParallel(findings, c.described)
	c.findWaysOut(findings, rebuilt)
	findings = ranked(findings)
	identify(findings)

	// A culprit elsewhere tells apart bumps that one project's history cannot. That comes after
	// the verdicts, so that no finding is its own evidence.
	if past.hasTies() {
		past = c.readHistories(e, rebuilt, findings)
	}
	explained := c.explain(findings, past, rebuilt)
	a := &Analysis{Explanations: explained.all, Histories: past.histories, Families: c.families()}
	a.Crates = c.versionTable(findings, explained)
	for _, f := range findings {
		f.Examples = c.examplesOf(f, explained)
		f.RunsElsewhere = runsElsewhere(f, explained)
		a.Findings = append(a.Findings, f.Finding)
	}
	c.users, c.exposures = nil, nil // to make room
	a.Projects = c.listProjects()
	return a
}

func (c *corpus) listProjects() []Project {
	projects := make([]Project, len(c.projects))
	for i := range projects {
		p := &projects[i]
		for _, u := range c.unitsIn(projectID(i)) {
			if name := c.nameOf(u); p.Name == "" || name != "" && name < p.Name {
				p.Name = name
			}
			for _, r := range u.runs {
				p.Runs = append(p.Runs, c.RunID(r))
			}
		}
	}
	return projects
}
