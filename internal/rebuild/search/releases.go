package search

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"depgraph/internal/rebuild/catalog"
	"depgraph/internal/rebuild/lockfile"
	"depgraph/query/answer"
)

// Odds against all of a crate's releases together. They only order the trials.
const (
	oddsOfHarmless  = 0.15 // that the change does no harm alone
	oddsOfAlwaysBad = 0.4  // that no older release works, when none is known to
	oddsOfNoFix     = 3    // that no newer release is mended, so that the newest is tried first
)

var (
	errHarmless    = errors.New("the change does no harm alone")
	errNotIsolated = errors.New("the change cannot be tested alone")
)

// line is one crate's releases, each tried in the same surroundings.
type line struct {
	base    *lockfile.File  // free of the failure, and holds change.From
	change  lockfile.Change // to the release under suspicion
	trusted bool            // change.From has been seen to be free of the failure, if not in base itself
}

func (l line) to(id lockfile.ID) lockfile.Change {
	return lockfile.Change{From: l.change.From, To: id, Parents: l.change.Parents}
}

// examine finds the releases at which a fault came and went. It returns errHarmless
// if the change does not bring the failure, and errNotIsolated if that cannot be told.
func (s *search) examine(ctx context.Context, l line) (culprit, error) {
	c := newCulprit(l.change.To, s.target)
	if err := s.findFirstBad(ctx, l, &c); err != nil {
		return c, err
	}
	if !s.planner.Ordered(l.change.From, l.change.To) {
		s.note(about(answer.CommitsNotSearched, c.id))
	}
	s.progress = about(answer.NoRepairYet, c.id)
	if err := s.findFix(ctx, l, &c); err != nil {
		return c, err
	}
	if c.LastGood == nil && c.FixedIn == nil {
		return c, errNotIsolated
	}
	return c, nil
}

// eitherSide returns a line's lockfiles with a culprit's good release and with its bad one.
// Either is nil if Cargo refuses it.
func (s *search) eitherSide(ctx context.Context, l line, c culprit) (gap, error) {
	free, err := s.reach(ctx, l.base, l.to(s.releaseOf(c, c.LastGood, c.FixedIn)))
	if err != nil {
		return gap{}, err
	}
	failing, err := s.reach(ctx, l.base, l.to(cmp.Or(s.releaseOf(c, c.FirstBad), c.id)))
	return gap{free: free, failing: failing}, err
}

// usableBetween leaves out the releases that are yanked, or too new for the toolchain.
func (s *search) usableBetween(a, b lockfile.ID) []lockfile.ID {
	if a.Source.IsGit() {
		return s.planner.Between(a, b)
	}
	return slices.DeleteFunc(s.planner.Between(a, b), func(id lockfile.ID) bool {
		release, _ := catalog.Find(s.project, id)
		return !s.planner.Usable(id, release)
	})
}

// wentBack reports whether the failure came with a move to an older release.
func (s *search) wentBack(l line) bool { return s.planner.IsNewer(l.change.From, l.change.To) }

func (s *search) findFirstBad(ctx context.Context, l line, c *culprit) error {
	releases := append([]lockfile.ID{l.change.From}, s.usableBetween(l.change.From, l.change.To)...)
	oddsOfFirst := s.ownFaultOdds()
	if s.wentBack(l) {
		releases, _ = s.planner.Neighbours(l.change.To)
		slices.Reverse(releases)
		oddsOfFirst = oddsOfAlwaysBad
	}
	releases = append(releases, l.change.To)
	last := len(releases) - 1

	b := newBoundary(len(releases), oddsOfHarmless)
	b.weights[0] = oddsOfFirst
	if l.trusted && !s.wentBack(l) {
		b.before = 0
	}
	changed, err := s.reach(ctx, l.base, l.change)
	if err != nil {
		return err
	}
	if changed == nil {
		return errNotIsolated
	}
	if s.built(changed) {
		if s.knownFree(changed) {
			return errHarmless
		}
		b.learn(last, s.read(s.outcomeOf(changed)), present)
	}
	if err := s.locate(ctx, l, releases, b, present); err != nil {
		return err
	}
	switch {
	case b.before == last:
		return errHarmless
	case b.after > last:
		return errNotIsolated
	case b.after == 0 && !s.wentBack(l):
		return errGoodFails
	}
	c.skip(pick(releases, b.skipped)...)
	if b.before >= 0 {
		c.LastGood = new(releases[b.before].Precise())
		c.FirstBad = new(releases[b.after].Precise())
		c.skip(s.planner.Between(releases[b.before], releases[b.after])...)
	}
	return nil
}

func (s *search) findFix(ctx context.Context, l line, c *culprit) error {
	_, releases := s.planner.Neighbours(l.change.To)
	if s.wentBack(l) {
		releases = append(s.usableBetween(l.change.To, l.change.From), l.change.From)
	}
	b := newBoundary(len(releases), oddsOfNoFix)
	if s.wentBack(l) && l.trusted {
		b.after = len(releases) - 1
	}
	if err := s.locate(ctx, l, releases, b, absent); err != nil {
		return err
	}
	c.skip(pick(releases, b.skipped)...)
	if s.wentBack(l) && b.before == len(releases)-1 {
		return errGoodFails
	}
	if b.after < len(releases) {
		c.FixedIn = new(releases[b.after].Precise())
		lastBad := l.change.To
		if b.before >= 0 {
			lastBad = releases[b.before]
		}
		c.skip(s.planner.Between(lastBad, releases[b.after])...)
	}
	return nil
}

// locate tries releases until a boundary is found.
func (s *search) locate(ctx context.Context, l line, releases []lockfile.ID, b *boundary, newState reading) error {
	for {
		i, ok := b.next()
		if !ok {
			return nil
		}
		left := b.left() + buildsToFinish
		if newState == absent {
			left--
		}
		seen, err := s.tryRelease(ctx, l, releases[i], left)
		if err != nil {
			return err
		}
		b.learn(i, seen, newState)
		if seen != unclear || len(b.skipped) != skipsToDoubt {
			continue
		}
		// The fault may lie in the surroundings, and then every release would be skipped.
		if err := s.checkFree(ctx, l.base, left); err != nil {
			return err
		}
		if !s.knownFree(l.base) {
			return errNotIsolated
		}
	}
}

// tryRelease reads one release as present, absent, unclear or impossible.
func (s *search) tryRelease(ctx context.Context, l line, id lockfile.ID, left int) (reading, error) {
	if !s.planner.Draft(l.base).CanMove(l.to(id)) {
		return impossible, nil
	}
	f, err := s.reach(ctx, l.base, l.to(id))
	if f == nil {
		return unclear, err
	}
	trial := Trial{Lockfile: f, Purpose: answer.TryVersions, From: l.base, Left: left}
	if f.Fingerprint() == l.base.Fingerprint() { // the line's first release, so nothing has moved
		trial = s.trialOfFree(l.base, left)
	}
	seen, err := s.try(ctx, trial)
	if err != nil || seen != passedStage {
		return seen, err
	}
	// It failed later on. The release is good only if its surroundings fail so without it too.
	if err := s.checkFree(ctx, l.base, left); err != nil {
		return unclear, err
	}
	surroundings := s.outcomeOf(l.base)
	if surroundings.Status == answer.TrialFailed && surroundings.Failure.sameAs(s.outcomeOf(f).Failure) {
		return absent, nil
	}
	return unclear, nil
}

func pick(releases []lockfile.ID, indexes []int) []lockfile.ID {
	var picked []lockfile.ID
	for _, i := range indexes {
		picked = append(picked, releases[i])
	}
	return picked
}
