package blame

import (
	"depgraph/internal/run"
	"depgraph/query/answer"
)

// finding is an answer in the making, with the evidence for it.
type finding struct {
	answer.Finding
	evidence

	crate    crateID
	cause    run.Cause
	stage    stage
	packages []packageID // the accused versions that failing runs show
	partners []packageID // a fair test must have built one of these: the victim, or the other half of a pair
	nearOnly bool        // it can break only the units that can name it
	runs     []runIndex  // the failures that bear on it
	alike    []runIndex  // all the failures like its own, with its versions or without
	triggers []*finding  // those that may be what breaks it
}

// evidence is what the decision table reads. The detectors, the histories and the proofs each fill in their part.
type evidence struct {
	projects int            // the independent projects that fail in one way with it
	weighed  *probabilities // nil where no study was needed
	// doubt is what the logs themselves say against it, if anything.
	doubt   answer.Reason
	misfits bool // it is known to have dependencies, and its error is one that a change in theirs would give

	brokeProjects    int  // the projects whose histories it alone fits
	arrivedAlone     bool // its victim built until it arrived, and no other bump fits as well
	historyDisagrees bool // the histories put most of its failures down to something else
}

// probabilities are a study's posterior. They add up to less than one where other crates fit too.
type probabilities struct{ fault, confounder, null float64 }

func newFinding(basis answer.Basis, id crateID, at stage) *finding {
	return &finding{Finding: answer.Finding{Basis: basis}, crate: id, cause: run.InDependency, stage: at}
}
