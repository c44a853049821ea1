package search

import (
	"context"
	"fmt"
	"slices"

	"depgraph/internal/rebuild/lockfile"
)

// repairs returns the drafts that should end a cause: those with a mended release first, then those that move least.
func (s *search) repairs(failing *lockfile.File, found cause) []*lockfile.File {
	var forward, back []*lockfile.File
	for i, l := range found.lines {
		c := found.culprits[i]
		undo := l.change.Reversed()
		for _, to := range []lockfile.ID{c.FixedIn, c.LastGood} {
			if to.IsZero() {
				continue
			}
			undo.To = to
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
		seen, err := s.try(ctx, Trial{Lockfile: f, Purpose: repairPurpose, predicted: true})
		if err != nil || seen == absent {
			return f, err
		}
		if s.outcomeOf(f).Status == Failed && (stillFailing == nil || seen != unclear) {
			stillFailing = f
		}
		if seen == present || seen == passedStage {
			break // another cause is at work, and it would fail the other repairs too
		}
	}
	if stillFailing == nil {
		return nil, Stop("No repair could be built.")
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
	known := len(s.result.Culprits)
	for _, c := range found.culprits {
		if broughtByRepair || !s.Bad.Has(c.Package) {
			continue
		}
		if slices.Contains(moved, c.Package) {
			c.MovesWith = slices.DeleteFunc(slices.Clone(moved), func(id lockfile.ID) bool { return id == c.Package })
		}
		if c.Package.Source.IsGit() {
			s.note(fmt.Sprintf("%s comes from git, and the commits between its two were not searched.", c.Package.Name))
		}
		s.result.Culprits = append(s.result.Culprits, c)
	}
	if known > 0 && len(s.result.Culprits) == known {
		last := &s.result.Culprits[known-1]
		last.MovesWith = append(last.MovesWith, moved...)
	}
}

func (s *search) culpritIDs() []lockfile.ID { return packagesOf(s.result.Culprits) }

// prove ends a search that has both a failing and a passing build.
func (s *search) prove(repaired *lockfile.File, suspects []lockfile.ID) {
	s.result.Verdict = Proven
	s.result.Repair = repaired
	s.result.Reason = fmt.Sprintf("The command fails with %s, and passes with %s and nothing else changed.",
		list(s.culpritIDs()), list(destinations(lockfile.Changes(s.Bad, repaired))))
	s.result.Cleared = s.clearedByRepair(repaired, suspects)
}
