package search

import (
	"context"
	"errors"
	"math"
	"slices"

	"depgraph/internal/crate"
	"depgraph/internal/rebuild/lockfile"
	"depgraph/internal/rebuild/move"
	"depgraph/query/answer"
)

// stride is how many releases to move by: back if it is negative.
type stride int

const (
	oneBack  stride = -1
	someBack stride = -8 // far enough to pass most recent faults, and near enough to still build
	oldest   stride = -math.MaxInt32
	newest   stride = math.MaxInt32
)

const (
	fewPackages    = 8 // that can all go back some way with a fair hope of building
	retriesAllowed = 3 // of a stride that fails in another way
)

// findWithoutGood searches from the suspects outward, for a lockfile that is free of the failure.
func (s *search) findWithoutGood(ctx context.Context, failing *lockfile.File) (cause, error) {
	found, ok, err := s.findFromSuspects(ctx, failing)
	if ok || err != nil {
		return found, err
	}
	var all, built []lockfile.ID
	for _, p := range failing.TopDown() {
		if p.Source.IsPath() {
			continue
		}
		all = append(all, p.ID)
		if !s.unbuilt(p.ID) {
			built = append(built, p.ID)
		}
	}
	if found, ok, err = s.findAmong(ctx, failing, built); ok || err != nil {
		return found, err
	}
	if len(s.target.Named) > 0 {
		return cause{}, s.nothingHelps()
	}
	if found, ok, err = s.findAtExtremes(ctx, failing, failing, all); ok || err != nil {
		return found, err
	}
	alike := s.trialsWith(s.target)
	if len(alike) == 1 && len(all) > 0 { // each has a single release, so no trial moved anything
		return cause{}, s.notAllTried(all)
	}
	end := concluded(answer.BisectNotDependencies, answer.ExtremesFailAlike)
	end.cleared = s.suspects.named
	return cause{}, s.clearDependencies(ctx, end, alike[len(alike)-1].Lockfile)
}

func (s *search) nothingHelps() error {
	return s.orHeldByCode(answer.Remark{Kind: answer.NothingHelps})
}

func (s *search) findFromSuspects(ctx context.Context, failing *lockfile.File) (cause, bool, error) {
	if draft := s.planner.MoveAsFarAsAllowed(failing, s.hintedMoves()...); draft != failing {
		f, seen, err := s.tryDraft(ctx, failing, draft)
		if err != nil {
			return cause{}, false, err
		}
		if seen.free() {
			found, err := s.isolate(ctx, gap{free: f, failing: failing})
			return found, true, stopIfStuck(err)
		}
	}
	var withBeneath []lockfile.ID
	for _, p := range failing.TopDown() {
		if slices.Contains(s.suspects.named, p.ID) || s.suspects.beneath[p.ID] {
			withBeneath = append(withBeneath, p.ID)
		}
	}
	if len(withBeneath) > fewPackages {
		if found, ok, err := s.findAmong(ctx, failing, s.suspects.named); ok || err != nil {
			return found, ok, err
		}
	}
	return s.findAmong(ctx, failing, withBeneath)
}

// findAmong moves some packages, given parents first, until the failure goes, and then isolates the cause among them.
func (s *search) findAmong(ctx context.Context, failing *lockfile.File, ids []lockfile.ID) (cause, bool, error) {
	strides := []stride{someBack, newest, oldest}
	if len(ids) > fewPackages {
		strides = []stride{newest, oneBack, someBack, oldest}
	}
	for _, by := range strides {
		free, err := s.explore(ctx, failing, ids, by)
		if err != nil {
			return cause{}, false, err
		}
		if free == nil {
			continue
		}
		found, err := s.isolate(ctx, gap{free: free, failing: failing})
		if !errors.Is(err, errNotIsolated) {
			return found, true, stopIfStuck(err)
		}
	}
	return cause{}, false, nil
}

// explore returns a lockfile without the failure, or nil. When a stride breaks something else,
// it leaves out the packages that the new error names, or else goes half as far.
func (s *search) explore(
	ctx context.Context, failing *lockfile.File, ids []lockfile.ID, by stride,
) (*lockfile.File, error) {
	by = s.clip(by, ids)
	for range retriesAllowed + 1 {
		if by == 0 {
			break
		}
		f, seen, err := s.tryStride(ctx, failing, ids, by)
		if err != nil || seen == present {
			return nil, err
		}
		if seen.free() {
			return f, nil
		}
		rest := ids
		if f != nil {
			rest = s.withoutNamed(ids, s.outcomeOf(f).Failure.Named)
		}
		if len(rest) == len(ids) {
			by /= 2
		}
		ids = rest
	}
	return nil, nil
}

// withoutNamed drops the packages that a log names, but for the suspects.
func (s *search) withoutNamed(ids []lockfile.ID, named []crate.Package) []lockfile.ID {
	return slices.DeleteFunc(slices.Clone(ids), func(id lockfile.ID) bool {
		isNamed := slices.ContainsFunc(named, func(p crate.Package) bool { return crate.SameName(p.Name, id.Name) })
		return isNamed && !slices.Contains(s.suspects.named, id)
	})
}

// clip shortens a stride to the furthest that any of the packages can go.
func (s *search) clip(by stride, ids []lockfile.ID) stride {
	var furthest stride
	for _, id := range ids {
		furthest = max(furthest, stride(len(s.along(id, by))))
	}
	if by < 0 {
		return -furthest
	}
	return furthest
}

// along returns the releases that a stride passes, nearest first.
func (s *search) along(id lockfile.ID, by stride) []lockfile.ID {
	older, newer := s.planner.Neighbours(id)
	if by < 0 {
		return older[:min(len(older), int(-by))]
	}
	return newer[:min(len(newer), int(by))]
}

// tryStride builds a base with some packages, given parents first, moved along a stride.
func (s *search) tryStride(
	ctx context.Context, base *lockfile.File, ids []lockfile.ID, by stride,
) (*lockfile.File, reading, error) {
	draft := s.planner.Draft(base)
	if by > 0 {
		// Requirements are mostly lower bounds, so parents limit how far a package can go back, and children how far
		// forward. Those that set the limit move first. Then a move that goes too far fails at once, and not
		// deep in the graph.
		ids = slices.Clone(ids)
		slices.Reverse(ids)
		draft.NeverDowngrade = true
	}
	for _, id := range ids {
		moveAlong(draft, id, s.along(id, by))
	}
	return s.tryDraft(ctx, base, draft.File())
}

// moveAlong takes a package as far along some releases as the requirements and the earlier moves allow, and
// keeps it there.
func moveAlong(draft *move.Draft, id lockfile.ID, releases []lockfile.ID) {
	way := append([]lockfile.ID{id}, releases...)
	current := draft.In(id.Slot()) // an earlier move may have forced it some way, or further
	at := slices.Index(way, current)
	if at < 0 {
		return
	}
	for _, to := range slices.Backward(way[at:]) {
		if draft.Move(lockfile.Change{From: current, To: to}) {
			return
		}
	}
}

func (s *search) tryDraft(ctx context.Context, from, draft *lockfile.File) (*lockfile.File, reading, error) {
	f, err := s.settle(ctx, draft)
	if f == nil {
		return nil, unclear, err
	}
	left := halvings(len(lockfile.Changes(s.Bad, f))) + buildsToExamine
	seen, err := s.try(ctx, Trial{Lockfile: f, Purpose: answer.TryVersions, From: from, Left: left})
	return f, seen, err
}
