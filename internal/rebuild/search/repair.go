package search

import (
	"context"
	"slices"

	"depgraph/internal/rebuild/lockfile"
	"depgraph/query/answer"
)

// repair builds the failing lockfile with a cause taken out. The result passes, or else has another cause in it.
//
// It prefers to go forward: to the culprit's mended release, or to a release of its victim that copes. Then it goes
// back. A repair that needs a newer Rust than the project promises comes last.
func (s *search) repair(ctx context.Context, failing *lockfile.File, found cause) (*lockfile.File, error) {
	forward, back := s.repairs(failing, found)
	var keeping, breaking []*lockfile.File
	for _, draft := range slices.Concat(forward, back) {
		if remark, broken := s.breakOfPromise(failing, draft); broken {
			s.note(remark)
			breaking = append(breaking, draft)
		} else {
			keeping = append(keeping, draft)
		}
	}
	if len(keeping) == 0 || !slices.Contains(forward, keeping[0]) {
		if f, err := s.tryNewerVictims(ctx, failing, found); f != nil || err != nil {
			return f, err
		}
	}
	return s.tryRepairs(ctx, failing, append(keeping, breaking...))
}

// repairs returns the drafts that should end a cause, with a mended release and with an earlier one.
// Those that move least come first.
func (s *search) repairs(failing *lockfile.File, found cause) (forward, back []*lockfile.File) {
	for i, l := range found.lines {
		c := found.culprits[i]
		undo := l.change.Reversed()
		for _, to := range []*string{c.FixedIn, c.LastGood} {
			if to == nil {
				continue
			}
			undo.To = s.releaseOf(c, to)
			draft, ok := s.planner.Move(failing, undo)
			switch {
			case !ok:
			case to == c.FixedIn:
				forward = append(forward, draft)
			default:
				back = append(back, draft)
			}
		}
	}
	if len(found.lines) == 0 {
		var undo []lockfile.Change
		for _, change := range found.group.changes() {
			undo = append(undo, change.Reversed())
		}
		if draft, ok := s.planner.MoveTogether(failing, undo...); ok {
			back = append(back, draft)
		}
	}
	bySize := func(a, b *lockfile.File) int {
		return len(lockfile.Changes(failing, a)) - len(lockfile.Changes(failing, b))
	}
	slices.SortStableFunc(forward, bySize)
	slices.SortStableFunc(back, bySize)
	return forward, back
}

// victims returns the other packages that a cause's failure names, children first.
func (s *search) victims(found cause) []lockfile.ID {
	victims := slices.DeleteFunc(slices.Clone(s.suspects.named), func(id lockfile.ID) bool {
		return found.fromIndex || !s.target.names(id) || slices.Contains(packagesOf(found.culprits), id)
	})
	slices.Reverse(victims)
	return victims
}

// tryNewerVictims takes a cause's victims to their newest releases. It returns that lockfile if it passes, and else nil.
func (s *search) tryNewerVictims(ctx context.Context, failing *lockfile.File, found cause) (*lockfile.File, error) {
	draft := s.planner.Draft(failing)
	draft.NeverDowngrade = true
	breaksPromise := func(id lockfile.ID) bool { return !s.supports(id, s.PromisedRust) }
	for _, id := range s.victims(found) {
		moveAlong(draft, id, slices.DeleteFunc(s.along(id, newest), breaksPromise))
	}
	planned := draft.File()
	if _, broken := s.breakOfPromise(failing, planned); broken || len(lockfile.Changes(failing, planned)) == 0 {
		return nil, nil
	}
	f, err := s.settle(ctx, planned)
	if f == nil {
		return nil, err
	}
	seen, err := s.try(ctx, Trial{Lockfile: f, Purpose: answer.TryVersions, From: failing, Left: 1})
	if seen != absent {
		return nil, err
	}
	return f, err
}

func (s *search) tryRepairs(ctx context.Context, failing *lockfile.File, drafts []*lockfile.File) (*lockfile.File, error) {
	var stillFailing *lockfile.File
	for _, draft := range drafts {
		f, err := s.settle(ctx, draft)
		if err != nil {
			return nil, err
		}
		if f == nil || len(lockfile.Changes(failing, f)) == 0 {
			continue
		}
		seen, err := s.try(ctx, Trial{Lockfile: f, Purpose: answer.TryRepair, From: failing, predicted: true})
		if err != nil || seen == absent {
			return f, err
		}
		if s.outcomeOf(f).Status == answer.TrialFailed && (stillFailing == nil || seen != unclear) {
			stillFailing = f
		}
		if seen == present || seen == passedStage {
			break // another cause is at work, and it would fail the other repairs too
		}
	}
	if stillFailing == nil {
		return nil, Stop(answer.Remark{Kind: answer.NoRepairBuilt})
	}
	return stillFailing, nil
}

// leavesInPlace reports whether a repair moved none of a cause's culprits, and so only its victims.
func leavesInPlace(found cause, changes []lockfile.Change) bool {
	return !found.fromIndex && !slices.ContainsFunc(changes, func(change lockfile.Change) bool {
		return slices.Contains(packagesOf(found.culprits), change.From)
	})
}

// record keeps a round's culprits. If the last repair brought the round's failure, they only move with it.
func (s *search) record(found cause, failing, repaired *lockfile.File, broughtByRepair bool) {
	changes := lockfile.Changes(failing, repaired)
	var moved, coping []lockfile.ID
	for _, change := range changes {
		if s.Bad.Has(change.From) {
			moved = append(moved, change.From)
		}
		if leavesInPlace(found, changes) && slices.Contains(s.victims(found), change.From) {
			coping = append(coping, change.To)
		}
	}
	known := len(s.culprits)
	for _, c := range found.culprits {
		if broughtByRepair || !s.Bad.Has(c.id) {
			continue
		}
		c.fromIndex = found.fromIndex
		c.Copes = lockfile.Spell(coping)
		if slices.Contains(moved, c.id) {
			c.MovesWith = lockfile.Spell(slices.DeleteFunc(slices.Clone(moved), func(id lockfile.ID) bool {
				return id == c.id || found.fromIndex && slices.Contains(packagesOf(found.culprits), id)
			}))
		}
		s.culprits = append(s.culprits, c)
	}
	if known > 0 && len(s.culprits) == known {
		last := &s.culprits[known-1]
		moved = slices.DeleteFunc(moved, func(id lockfile.ID) bool { return id == last.id })
		last.MovesWith = append(last.MovesWith, lockfile.Spell(moved)...)
	}
}
