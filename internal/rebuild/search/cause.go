package search

import (
	"context"
	"errors"
	"slices"

	"depgraph/internal/rebuild/lockfile"
	"depgraph/query/answer"
)

const (
	// shareToGuess is the likelihood from which a change's releases are tried before it is known to be at fault.
	shareToGuess = 0.7
	// largestGroup is the most changes that are blamed together when no mixture of them can be tested.
	largestGroup = 4
)

var errGoodFails = errors.New("the lockfile that should be free of the failure has it")

// cause is the answer of one round.
type cause struct {
	culprits []culprit
	lines    []line // on which each was examined
	group    gap    // set instead of lines, for changes that could only be tested together

	fromIndex bool // the index shows it, and the free end of the group is only planned
}

// findCause finds a cause of the round's failure.
func (s *search) findCause(ctx context.Context, failing *lockfile.File) (cause, error) {
	if found, ok := s.findInIndex(failing); ok {
		return found, nil
	}
	narrower, err := s.chooseGood(ctx, failing)
	switch {
	case err != nil:
		return cause{}, err
	case narrower != nil:
		found, err := s.isolate(ctx, *narrower)
		return found, stopIfStuck(err)
	case s.good == nil:
		return s.findWithoutGood(ctx, failing)
	case s.read(s.outcomeOf(s.good)) == present:
		return s.findDespiteGood(ctx, failing)
	}
	// A suspect that the good lockfile lacks has no version to go back to, and its parent should not take the blame.
	newcomers := arrivals(s.good, failing, s.suspects.named)
	found, ok, err := s.findAmong(ctx, failing, newcomers)
	if ok || err != nil {
		return found, err
	}
	found, err = s.isolate(ctx, gap{free: s.good, failing: failing})
	switch {
	case errors.Is(err, errGoodFails):
		return s.findDespiteGood(ctx, failing)
	case errors.Is(err, errNotIsolated) && !s.knownFree(s.good):
		s.note(answer.Remark{Kind: answer.GoodFailsOtherwise})
		return s.findWithoutGood(ctx, failing)
	case err != nil:
		return found, stopIfStuck(err)
	}
	return s.lookBeneath(ctx, found, failing, newcomers)
}

func stopIfStuck(err error) error {
	switch {
	case errors.Is(err, errNotIsolated):
		return Stop(answer.Remark{Kind: answer.TooManyUnclear})
	case errors.Is(err, errGoodFails):
		return Stop(answer.Remark{Kind: answer.TrialsContradict})
	}
	return err
}

// isolate finds the smallest set of a gap's changes that brings the failure, and examines each.
func (s *search) isolate(ctx context.Context, whole gap) (cause, error) {
	units := s.units(whole)
	if len(units) == 0 {
		if err := s.checkFree(ctx, whole.free, 0); err != nil {
			return cause{}, err
		}
		return cause{}, errNotIsolated
	}
	if units[0].weight >= shareToGuess*totalWeight(units) && len(units[0].needs) == 0 {
		l := line{base: whole.free, change: s.head(units[0]), trusted: s.knownFree(whole.free)}
		found, err := s.examineAll(ctx, whole.free, l, nil)
		if !errors.Is(err, errHarmless) && !errors.Is(err, errNotIsolated) {
			return found, err
		}
	}
	return s.isolateByHalves(ctx, whole)
}

func (s *search) isolateByHalves(ctx context.Context, whole gap) (cause, error) {
	var partners []lockfile.Change // needed for the failure, and harmless so far
	g := whole
	for range whole.changes() {
		narrowed, err := s.narrow(ctx, g)
		if err != nil {
			return cause{}, err
		}
		units := s.units(narrowed)
		if len(units) != 1 {
			return s.blameGroup(ctx, narrowed)
		}
		l := line{base: g.free, change: s.head(units[0]), trusted: s.knownFree(narrowed.free)}
		found, err := s.examineAll(ctx, whole.free, l, partners)
		if errors.Is(err, errHarmless) {
			partners = append(partners, l.change)
			g.failing = narrowed.failing
			if g.free, err = s.reach(ctx, g.free, l.change); err != nil {
				return cause{}, err
			}
			continue
		}
		if errors.Is(err, errNotIsolated) && l.trusted && narrowed.free != g.free {
			s.note(about(answer.NotTestedAlone, l.change.To))
			l.base = narrowed.free
			return s.examineAll(ctx, narrowed.free, l, nil)
		}
		return found, err
	}
	return cause{}, errNotIsolated
}

func (s *search) knownFree(f *lockfile.File) bool { return s.read(s.outcomeOf(f)).free() }

// head picks the change that speaks for a unit: one that is under suspicion, or else the topmost.
func (s *search) head(u *unit) lockfile.Change {
	for _, change := range u.changes {
		if slices.Contains(s.suspects.named, change.To) {
			return change
		}
	}
	return u.changes[0]
}

// examineAll examines a line, and then each partner with all the others in place.
func (s *search) examineAll(
	ctx context.Context, free *lockfile.File, l line, partners []lockfile.Change,
) (cause, error) {
	c, err := s.examine(ctx, l)
	if err != nil {
		return cause{}, err
	}
	c.setPartners(destinations(partners))
	found := cause{culprits: []culprit{c}, lines: []line{l}}
	for i, partner := range partners {
		others := slices.Concat(partners[:i], partners[i+1:], []lockfile.Change{l.change})
		draft, ok := s.planner.MoveTogether(free, others...)
		if !ok || !draft.Has(partner.From) {
			continue
		}
		base, err := s.settle(ctx, draft)
		if err != nil {
			return cause{}, err
		}
		if base == nil {
			continue
		}
		partnerLine := line{base: base, change: partner, trusted: true}
		c, err := s.examine(ctx, partnerLine)
		if errors.Is(err, errHarmless) || errors.Is(err, errNotIsolated) || errors.Is(err, errGoodFails) {
			continue // it stays a partner, without releases of its own
		}
		if err != nil {
			return cause{}, err
		}
		c.setPartners(destinations(others))
		found.culprits = append(found.culprits, c)
		found.lines = append(found.lines, partnerLine)
	}
	return found, nil
}

// blameGroup settles for a few changes that build only together, though no requirement says so.
func (s *search) blameGroup(ctx context.Context, g gap) (cause, error) {
	if err := s.checkFree(ctx, g.free, 1); err != nil {
		return cause{}, err
	}
	changes := g.changes()
	if !s.knownFree(g.free) || len(changes) == 0 || len(changes) > largestGroup {
		return cause{}, errNotIsolated
	}
	ids := destinations(changes)
	s.note(about(answer.OnlyTogether, ids...))
	found := cause{group: g}
	for i, change := range changes {
		c := newCulprit(change.To, s.target)
		c.LastGood = new(change.From.Precise())
		c.setPartners(slices.Concat(ids[:i], ids[i+1:]))
		c.skip(s.planner.Between(change.From, change.To)...)
		found.culprits = append(found.culprits, c)
	}
	return found, nil
}

// lookBeneath asks whether a culprit's first bad release only brought in a package, and that one is at fault.
func (s *search) lookBeneath(
	ctx context.Context, found cause, failing *lockfile.File, tried []lockfile.ID,
) (cause, error) {
	if len(found.lines) != 1 || found.culprits[0].FirstBad == nil {
		return found, nil
	}
	sides, err := s.eitherSide(ctx, found.lines[0], found.culprits[0])
	if sides.free == nil || sides.failing == nil {
		return found, err
	}
	var candidates []lockfile.ID
	for _, p := range failing.TopDown() {
		if !slices.Contains(tried, p.ID) && !s.unbuilt(p.ID) {
			candidates = append(candidates, p.ID)
		}
	}
	beneath, ok, err := s.findAmong(ctx, sides.failing, arrivals(sides.free, sides.failing, candidates))
	if ok || err != nil {
		return beneath, err
	}
	return found, nil
}

// arrivals returns those of the candidates that one lockfile holds, and an earlier one has no version of.
func arrivals(before, after *lockfile.File, candidates []lockfile.ID) []lockfile.ID {
	changed := changedPackages(before, after)
	return slices.DeleteFunc(slices.Clone(candidates), func(id lockfile.ID) bool {
		return !after.Has(id) || before.In(id.Slot()) != nil || changed[id]
	})
}
