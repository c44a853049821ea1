package query

import (
	"fmt"
	"strings"

	"depgraph/internal/crate"
	"depgraph/internal/history"
	"depgraph/internal/rebuild/lockfile"
	"depgraph/internal/rebuild/move"
)

// mostNamedSuspects is how many crates a bisect command names. With more, it is left to search them all.
const mostNamedSuspects = 10

// advise gives an open break its pins, and the rebuild that would settle it. The lockfile may be nil.
func (b *Break) advise(found *history.Break, lock *lockfile.File) {
	resolvesAfresh := lock == nil || len(found.LastBad().Updates) > 0
	var rebuild move.Rebuild
	for i, s := range found.Suspects {
		if s.RuledOut || s.Latest == "" {
			continue
		}
		if s.From == "" {
			rebuild.Crates = append(rebuild.Crates, s.Crate)
			continue
		}
		latest := crate.Package{Name: s.Crate, Version: s.Latest}
		if !crate.IsVersion(s.From) || !crate.IsVersion(s.Latest) { // it is, or was, from git
			rebuild.Crates = append(rebuild.Crates, s.Crate)
			b.Suspects[i].pinToCommit(latest, s.From, resolvesAfresh)
			continue
		}
		rebuild.Crates = append(rebuild.Crates, s.Crate+"@"+s.From)
		advice := move.Suggest(lock, nil, latest, s.From)
		b.Suspects[i].Pin = nullable(strings.Join(advice.Commands, " && "))
		b.Suspects[i].Doubt = nullable(advice.Doubt)
		// A requirement on another line of versions would add a second copy, and move nothing.
		if resolvesAfresh && crate.ReleaseLine(s.From) == crate.ReleaseLine(s.Latest) {
			version, _, _ := strings.Cut(s.From, "+")
			b.Suspects[i].Requirement = new(fmt.Sprintf(`%s = "=%s"`, s.Crate, version))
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

// pinToCommit says how to take a git dependency back.
func (s *Suspect) pinToCommit(latest crate.Package, from string, resolvesAfresh bool) {
	s.Pin = nullable(pinCommand(latest, from))
	switch {
	case s.Pin == nil:
		s.Doubt = new(s.Crate + " moved between git and a registry, so only a change to Cargo.toml takes it back.")
	case resolvesAfresh:
		s.Doubt = new(fmt.Sprintf(`Where CI resolves afresh, pin %s in Cargo.toml: rev = "%s", `+
			"in place of any branch or tag.", s.Crate, preciseOf(from)))
	}
}
