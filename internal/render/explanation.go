package render

import (
	"strings"

	"depgraph/internal/crate"
	"depgraph/internal/run"
	"depgraph/query"
	"depgraph/query/answer"
)

// sourceWords says what the other runs show of a failure that no finding explains.
var sourceWords = map[answer.Source]string{
	answer.PassedAgain:    "The test seems flaky: it fails now and then, and passes in between.",
	answer.CommitBroke:    "It began with a commit of the project; see `depgraph history`.",
	answer.ToolchainBroke: "It began with a new toolchain; see `depgraph history`.",
	answer.RunnerBroke:    "It began with a new image of the machine; see `depgraph history`.",
	answer.BumpsBroke:     "It began when a dependency moved, but no one change stands out; see `depgraph history`.",
}

// explanationWords says what a failure is put down to, where that takes more than its own log.
func explanationWords(r *query.ShowResult) string {
	if r.Explanation == nil {
		return ""
	}
	f := r.Finding
	if f == nil {
		return sourceWords[r.Explanation.Source]
	}
	if f.Verdict != answer.Culprit && f.Runs == 1 && isInLog(r) {
		return "" // the finding is this log, and no more
	}
	name := spoken(crate.Package{Name: f.Crate, Version: r.Explanation.Version})
	opening := "The likeliest cause is " + name + ", on too little evidence to call it a culprit."
	switch {
	case f.Is(answer.Proven):
		opening = "The cause is " + name + ", as a rebuild has proven."
	case f.Verdict == answer.Culprit && f.Cause == string(run.InEnvironment):
		opening = "The cause is what " + name + " needs of the machine."
	case f.Verdict == answer.Culprit:
		opening = "The cause is " + name + "."
	}
	return opening + " " + whatHappened(*f) + ". `depgraph blame " + f.Crate + "` has the evidence."
}

// isInLog reports whether a run's own log points at the crate of its finding.
func isInLog(r *query.ShowResult) bool {
	for _, i := range r.Implicated {
		if name, _, _ := strings.Cut(i.Package, "@"); crate.SameName(name, r.Finding.Crate) {
			return true
		}
	}
	return false
}

// isOwnFault is false for a failure in the subject's code that other runs put down to something else.
func isOwnFault(r *query.ShowResult) bool {
	return r.Explanation == nil || r.Explanation.Kind == answer.BySubject
}
