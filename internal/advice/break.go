package advice

import (
	"fmt"

	"depgraph/internal/crate"
	"depgraph/internal/rebuild/move"
	"depgraph/internal/run"
	"depgraph/query/answer"
)

// mostNamedSuspects is how many crates a bisect command names. With more, it is left to search them all.
const mostNamedSuspects = 10

// OpenBreak is what the advice on a break rests on.
type OpenBreak struct {
	LastGood *run.Run          // nil when the break is older than the logs
	LastBad  *run.Run          // with its updates
	Lockfile *crate.Resolution // of LastBad; may be nil
	Here     Planner           // of the project on this machine; zero where it is not
	Findings []answer.Finding
}

// Advise gives the break its commands: a pin for each suspect, and the rebuild that would settle it.
func (o OpenBreak) Advise(b *answer.Break) {
	if b.Installing != nil {
		if installs := (Failure{Run: o.LastBad}).forTool(); len(installs) > 0 {
			b.Install, b.InstallAim = new(installs[0].Command), installs[0].Aim
		}
	}
	if len(b.Suspects) == 0 {
		return
	}
	stored := ForLockfile(o.Lockfile)
	for i := range b.Suspects {
		if s := &b.Suspects[i]; isLive(*s) {
			o.addPin(s, stored)
		}
	}
	if !b.Suspects[0].Proven {
		b.Bisect = new(move.BisectCommand(o.rebuildFor(b.Suspects)))
	}
}

// isLive reports whether a suspect may be the cause, and is still there to be moved.
func isLive(s answer.Suspect) bool { return !s.RuledOut && s.Latest != "" }

// resolvesAfresh reports whether CI ignores the lockfile, so that a pin there would not last.
func (o OpenBreak) resolvesAfresh() bool { return o.Lockfile == nil || len(o.LastBad.Updates) > 0 }

// wayOut returns the version to move a suspect to, or "". A proven one has a finding, whose way out is the one that
// `check` and `show` give. Any other goes back to the version that last worked here.
func (o OpenBreak) wayOut(s *answer.Suspect) string {
	for _, f := range o.Findings {
		if s.Proven && f.Crate == s.Crate && f.Is(answer.Proven) && f.WayOut(s.Latest) != "" {
			return f.WayOut(s.Latest)
		}
	}
	if s.From == nil {
		return ""
	}
	return *s.From
}

// addPin plans from the project's own files where they have the suspect, and else from the stored lockfile.
func (o OpenBreak) addPin(s *answer.Suspect, planner Planner) {
	target := o.wayOut(s)
	if target == "" {
		return
	}
	suspect := crate.Package{Name: s.Crate, Version: s.Latest}
	if o.Here.ignoresLockfile() || len(o.Here.locked(suspect)) > 0 {
		planner = o.Here
	}
	plan := planner.plan(suspect, target)
	s.Pin = answer.Nullable(plan.line())
	s.PinTo = precise(target)
	s.Obstacle = plan.Obstacle
	isInManifest := planner.ignoresLockfile()
	if !o.resolvesAfresh() || isInManifest || s.Obstacle.Kind == answer.YankedRelease {
		return
	}
	fromRegistry := crate.IsVersion(target) && crate.IsVersion(s.Latest)
	switch {
	case !fromRegistry && s.Pin != nil:
		s.Obstacle = obstacle(answer.NeedsRev, s.Crate, target)
	// A requirement on another line of versions would add a second copy, and move nothing.
	case fromRegistry && crate.ReleaseLine(target) == crate.ReleaseLine(s.Latest):
		s.Requirement = new(fmt.Sprintf(`%s = "=%s"`, s.Crate, requirementOn(target)))
	}
}

// rebuildFor starts from the last good commit where that has a lockfile of its own, and else from the suspects.
func (o OpenBreak) rebuildFor(suspects []answer.Suspect) move.Rebuild {
	if !o.resolvesAfresh() && o.LastGood.HasWholeLockfile() && o.LastGood.Commit != o.LastBad.Commit {
		return move.Rebuild{Good: o.LastGood.Commit}
	}
	var crates []string
	for _, s := range suspects {
		switch {
		case !isLive(s):
		case s.From != nil && crate.IsVersion(*s.From) && crate.IsVersion(s.Latest):
			crates = append(crates, s.Crate+"@"+*s.From)
		default:
			crates = append(crates, s.Crate)
		}
	}
	if len(crates) > mostNamedSuspects {
		return move.Rebuild{}
	}
	return move.Rebuild{Crates: crates}
}
