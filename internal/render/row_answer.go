package render

import (
	"depgraph/graph"
	"depgraph/internal/plural"
	"depgraph/internal/run"
	"depgraph/query"
	"depgraph/query/answer"
)

// ConcludeOnRow answers the question "are these versions safe?" for one row of a crate's table, as far as the runs show.
func ConcludeOnRow(r *query.BlameResult, row answer.Range) Conclusion {
	c := Conclusion{Tone: Good, Headline: "Not accused"}
	f := r.Finding(row.Finding)
	share, isMain := graph.MainCause(row)
	cause := r.Finding(share.Finding)
	switch {
	case row.Standing == answer.IsVictim && f.Basis == answer.BrokenByAnother:
		c = Conclusion{Tone: Plain, Headline: "Fails because of " + plural.Series(f.BrokenBy, 2)}
	case row.Standing == answer.IsVictim:
		c = Conclusion{Tone: Plain, Headline: "Fails because of " + accused(f)}
	case f != nil && f.Cause == string(run.InEnvironment) && f.Proof == nil:
		c = Conclusion{Tone: Warning, Headline: "Needs something that the machine lacks"}
	case row.Standing == answer.IsCulprit:
		c = Conclusion{Tone: Bad, Headline: "Accused"}
	case f != nil:
		c = Conclusion{Tone: Warning, Headline: "Suspected, on too little evidence"}
	case isMain && cause.Verdict == answer.Culprit && 2*row.FailedProjects > row.Projects:
		c = Conclusion{Tone: Plain, Headline: "Not accused: its users fail because of " + cause.Crate}
	case !row.Built:
		c = Conclusion{Tone: Faint, Headline: "Not accused, but never seen built"}
	}
	switch {
	case row.Runs == 0:
		c.Detail = "No run that counts had it."
	case row.FailedRuns == 0:
		c.Detail = Count(row.Runs, "run") + " passed."
	default:
		c.Detail = "Of " + Count(row.Runs, "run") + ", " + failedRuns(r, row, 2) + "."
	}
	return c
}
