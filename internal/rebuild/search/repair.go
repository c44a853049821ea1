package search

import (
	"context"
	"slices"

	"depgraph/internal/rebuild/lockfile"
	"depgraph/query/answer"
)

// repairs returns the drafts that should end a cause: those with a mended release first, then those that move least.
func (s *search) repairs(failing *lockfile.File, found cause) []*lockfile.File {
	var forward, back []*lockfile.File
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
	return append(forward, back...)
}

// repair builds the failing lockfile with a cause taken out. The result passes, or else has another cause in it.
func (s *search) repair(ctx context.Context, failing *lockfile.File, found cause) (*lockfile.File, error) {
	var stillFailing *lockfile.File
	for _, draft := range s.repairs(failing, found) {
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

// record adds a round's culprits to the result. If the last repair brought the round's failure, they only move with it.
func (s *search) record(found cause, failing, repaired *lockfile.File, broughtByRepair bool) {
	var moved []lockfile.ID
	for _, change := range lockfile.Changes(failing, repaired) {
		if s.Bad.Has(change.From) {
			moved = append(moved, change.From)
		}
	}
	known := len(s.culprits)
	for _, c := range found.culprits {
		if broughtByRepair || !s.Bad.Has(c.id) {
			continue
		}
		if slices.Contains(moved, c.id) {
			c.MovesWith = lockfile.Spell(slices.DeleteFunc(slices.Clone(moved), func(id lockfile.ID) bool { return id == c.id }))
		}
		if c.id.Source.IsGit() {
			s.note(about(answer.CommitsNotSearched, c.id))
		}
		s.culprits = append(s.culprits, c)
	}
	if known > 0 && len(s.culprits) == known {
		last := &s.culprits[known-1]
		last.MovesWith = append(last.MovesWith, lockfile.Spell(moved)...)
	}
}
