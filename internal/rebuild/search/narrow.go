package search

import (
	"context"
	"slices"

	"depgraph/internal/crate"
	"depgraph/internal/rebuild/lockfile"
	"depgraph/query/answer"
)

// Mixtures that fail in other ways say nothing, so the narrowing gives up after some in a row.
const (
	unclearBuildsAllowed = 12
	mixturesAllowed      = 60 // counting those that Cargo refuses or that were built before
)

// gap is two lockfiles with the cause between them.
type gap struct {
	free    *lockfile.File // without the failure; the good lockfile is taken on trust until that matters
	failing *lockfile.File
}

func (g gap) changes() []lockfile.Change { return lockfile.Changes(g.free, g.failing) }

// narrow shrinks a gap to one unit, or as far as its mixtures can be tested.
func (s *search) narrow(ctx context.Context, g gap) (gap, error) {
	units := s.units(g)
	ownFault := totalWeight(units) * s.ownFaultOdds()
	mixtures, unclearBuilds := 0, 0
	for len(units) > 1 && mixtures < mixturesAllowed && unclearBuilds < unclearBuildsAllowed {
		s.progress = about(answer.CauseAmong, destinations(g.changes())...)
		if s.built(g.free) {
			ownFault = 0
		} else {
			s.progress.Kind = answer.CauseMayBeAmong
		}
		left := halvings(len(units)) - 1 + buildsToExamine
		// The free end was taken on trust. It is built once that would say as much as a mixture does.
		if ownFault > 0 && (ownFault >= totalWeight(units)/2 || unclearBuilds > 1) {
			if err := s.checkFree(ctx, g.free, left); err != nil {
				return g, err
			}
			continue
		}
		mixture, err := s.mix(ctx, g, pickHalf(units, ownFault, mixtures))
		if err != nil {
			return g, err
		}
		mixtures++
		if mixture == nil {
			continue
		}
		isNew := !s.built(mixture)
		trial := Trial{Lockfile: mixture, Purpose: answer.TryMixture, From: g.free, Among: len(g.changes()), Left: left}
		seen, err := s.try(ctx, trial)
		switch {
		case err != nil:
			return g, err
		case seen == present:
			g.failing = mixture
		case seen.free():
			g.free = mixture
		default:
			if isNew {
				unclearBuilds++
			}
			tieToWhatIsBeneath(units, g.failing, s.outcomeOf(mixture).Failure.Named)
			continue
		}
		units = s.units(g)
		mixtures, unclearBuilds = 0, 0
	}
	return g, nil
}

// tieToWhatIsBeneath keeps packages that failed in a mixture together with their changed dependencies.
// The usual reason for such a failure is a package that needs a newer child than it declares.
func tieToWhatIsBeneath(units []*unit, f *lockfile.File, failed []crate.Package) {
	for _, u := range units {
		top := u.changes[0].To
		if !slices.ContainsFunc(failed, func(p crate.Package) bool { return crate.SameName(p.Name, top.Name) }) {
			continue
		}
		beneath := f.Beneath(top)
		for _, other := range units {
			if other != u && beneath[other.changes[0].To] {
				u.needs = append(u.needs, other)
			}
		}
	}
}

// mix makes some of a gap's changes. It returns nil unless the result lies strictly inside the gap.
func (s *search) mix(ctx context.Context, g gap, units []*unit) (*lockfile.File, error) {
	var changes []lockfile.Change
	for _, u := range units {
		changes = append(changes, u.changes...)
	}
	draft, ok := s.planner.MoveTogether(g.free, changes...)
	if !ok {
		return nil, nil
	}
	mixture, err := s.settle(ctx, draft)
	if mixture == nil {
		return nil, err
	}
	all := len(g.changes())
	made := lockfile.Changes(g.free, mixture)
	if len(made) >= all || len(lockfile.Changes(mixture, g.failing)) >= all {
		return nil, nil
	}
	return mixture, nil
}

// checkFree builds a lockfile that was taken on trust, and returns errGoodFails if it has the failure.
func (s *search) checkFree(ctx context.Context, f *lockfile.File, left int) error {
	seen, err := s.try(ctx, s.trialOfFree(f, left))
	if err == nil && seen == present {
		return errGoodFails
	}
	return err
}

// trialOfFree is the trial of a lockfile that should be free of the failure.
func (s *search) trialOfFree(f *lockfile.File, left int) Trial {
	purpose := answer.TryWithoutChange
	if f == s.good {
		purpose = answer.TryGood
	}
	return Trial{Lockfile: f, Purpose: purpose, From: s.Bad, Left: left}
}
