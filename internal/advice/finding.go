package advice

import (
	"slices"

	"depgraph/internal/crate"
	"depgraph/internal/rebuild/move"
	"depgraph/internal/run"
	"depgraph/query/answer"
)

// AdviseWarning gives the warning about a locked package the move to its finding's way out,
// and the rebuild that would settle the finding.
func (p Planner) AdviseWarning(w *answer.Warning, f *answer.Finding, locked crate.Package) {
	w.Commands = []string{}
	if rebuildWouldSettle(f) {
		w.Bisect = new(move.BisectCommand(move.Rebuild{Crates: []string{f.Crate}}))
	}
	if clean := f.WayOut(locked.Version); clean != "" {
		plan := p.plan(locked, clean)
		w.CleanVersion = new(precise(clean))
		w.Commands = answer.List(plan.Commands)
		w.Command = answer.Nullable(plan.line())
		w.Obstacle = plan.Obstacle
	}
}

// Bisect returns the command that would settle a finding by rebuilding one of its examples, or nil if none would.
func Bisect(f *answer.Finding, examples []*run.Run) *string {
	// A tool is built with versions of its own, which no rebuild of the project moves.
	ofProjects := slices.DeleteFunc(slices.Clone(examples), func(r *run.Run) bool { return r.Failure.Tool.Name != "" })
	if !rebuildWouldSettle(f) || len(ofProjects) == 0 && len(examples) > 0 {
		return nil
	}
	rebuild := move.Rebuild{Crates: []string{f.Crate}}
	// Only a published subject can be fetched. For any other, the command is to be run in the project's folder.
	if at := slices.IndexFunc(ofProjects, canBeFetched); at >= 0 {
		rebuild.Run = ofProjects[at].ID
	}
	return new(move.BisectCommand(rebuild))
}

func canBeFetched(r *run.Run) bool {
	return r.Toolchain != "" && crate.IsName(r.Subject.Name) && crate.IsVersion(r.Subject.Version)
}

// rebuildWouldSettle reports whether moving versions could show more than the logs have.
func rebuildWouldSettle(f *answer.Finding) bool {
	if f.Proof != nil || f.Cause == string(run.InEnvironment) || f.Reason == answer.Victim {
		return false
	}
	hasRivals := len(f.InseparableFrom) > 0 || len(f.WithOneOf) > 0
	return f.Step != string(run.Prepare) && (f.Verdict != answer.Culprit || f.MayBeVictim || hasRivals)
}
