package query

import (
	"fmt"
	"strings"

	"depgraph/internal/advice"
	"depgraph/internal/crate"
	"depgraph/internal/history"
	"depgraph/internal/rebuild/move"
)

// mostNamedSuspects is how many crates a bisect command names. With more, it is left to search them all.
const mostNamedSuspects = 10

// advise gives an open break its pins, and the rebuild that would settle it. The lockfile may be nil.
func (b *Break) advise(found *history.Break, lock *crate.Resolution) {
	planner := advice.ForLockfile(lock)
	resolvesAfresh := lock == nil || len(found.LastBad().Updates) > 0
	var rebuild move.Rebuild
	for i, s := range found.Suspects {
		if s.RuledOut || s.Latest == "" {
			continue
		}
		fromRegistry := crate.IsVersion(s.From) && crate.IsVersion(s.Latest)
		if fromRegistry {
			rebuild.Crates = append(rebuild.Crates, s.Crate+"@"+s.From)
		} else {
			rebuild.Crates = append(rebuild.Crates, s.Crate)
		}
		if s.From == "" {
			continue
		}
		plan := planner.Move(crate.Package{Name: s.Crate, Version: s.Latest}, s.From)
		suspect := &b.Suspects[i]
		suspect.Pin = nullable(strings.Join(plan.Commands, " && "))
		suspect.Doubt = nullable(plan.Doubt)
		switch {
		case !resolvesAfresh:
		case !fromRegistry && suspect.Pin != nil:
			suspect.Doubt = new(fmt.Sprintf(`Where CI resolves afresh, pin %s in Cargo.toml: rev = "%s", `+
				"in place of any branch or tag.", s.Crate, advice.Precise(s.From)))
		// A requirement on another line of versions would add a second copy, and move nothing.
		case fromRegistry && crate.ReleaseLine(s.From) == crate.ReleaseLine(s.Latest):
			version, _, _ := strings.Cut(s.From, "+")
			suspect.Requirement = new(fmt.Sprintf(`%s = "=%s"`, s.Crate, version))
		}
	}
	if len(rebuild.Crates) > mostNamedSuspects {
		rebuild.Crates = nil
	}
	if !resolvesAfresh && found.LastGood.HasWholeLockfile() && found.LastGood.Commit != found.LastBad().Commit {
		rebuild = move.Rebuild{Good: found.LastGood.Commit}
	}
	if !found.Suspects[0].Proven {
		b.Bisect = new(move.BisectCommand(rebuild))
	}
}
