package search

import (
	"slices"

	"depgraph/internal/crate"
	"depgraph/internal/rebuild/catalog"
	"depgraph/internal/rebuild/lockfile"
)

// Hint is a suspect that the user or the database names.
type Hint struct {
	Crate string
	Works string // a version that is thought to be free of the failure, or ""
}

// How much likelier than any other a release is to be at fault. They only order the trials.
const (
	oddsIfNamed     = 100  // by the log or a hint
	oddsIfBeneath   = 30   // a package that is named: it may have changed what that one is built on
	oddsIfUnbuilt   = 0.02 // the build got to the tests without it, so it is for another platform or feature
	oddsIfSameCode  = 0.02 // only its manifest differs from that of the release which worked
	oddsIfRepaired  = 0.02 // an earlier round chose this release
	oddsOfOwnFault  = 0.15 // that the good lockfile fails too, against all the changes together
	oddsOfOwnIfLead = 0.03 // the same, when the log names a dependency
)

// suspects is what points at some packages of the failing lockfile.
type suspects struct {
	named   []lockfile.ID
	works   map[lockfile.ID]lockfile.ID // for some of those, the release that a hint gives
	beneath map[lockfile.ID]bool
}

func (s *search) findSuspects(failing *lockfile.File) suspects {
	found := suspects{works: map[lockfile.ID]lockfile.ID{}}
	var hints []Hint
	if s.Hints != nil {
		hints = s.Hints(s.target)
	}
	for _, p := range failing.TopDown() {
		if p.Source.IsPath() {
			continue
		}
		named := s.target.names(p.ID) || isAmong(s.target.Leads, p.ID)
		for _, hint := range slices.Backward(hints) { // the first hint has the last word
			if !crate.SameName(hint.Crate, p.Name) {
				continue
			}
			named = true
			works := p.At(hint.Works)
			if _, published := catalog.Find(s.project, works); published && !failing.Has(works) {
				found.works[p.ID] = works
			}
		}
		if named {
			found.named = append(found.named, p.ID)
		}
	}
	found.beneath = failing.Beneath(found.named...)
	return found
}

// hintedMoves returns the moves to the releases that the hints give, but for those that the search may not choose.
func (s *search) hintedMoves() []lockfile.Change {
	var moves []lockfile.Change
	for _, id := range s.suspects.named {
		works := s.suspects.works[id]
		older, newer := s.planner.Neighbours(id)
		if slices.Contains(older, works) || slices.Contains(newer, works) {
			moves = append(moves, lockfile.Change{From: id, To: works})
		}
	}
	return moves
}

// weight is the likelihood that a change is at fault, up to a factor.
func (s *search) weight(change lockfile.Change) float64 {
	releases := float64(len(s.planner.Between(change.From, change.To)) + 1)
	switch {
	case !s.Bad.Has(change.To):
		return releases * oddsIfRepaired
	case slices.Contains(s.suspects.named, change.To):
		return releases * oddsIfNamed
	case s.unbuilt(change.To):
		return releases * oddsIfUnbuilt
	case s.SameCode != nil && s.SameCode(change.From, change.To):
		return releases * oddsIfSameCode
	case s.suspects.beneath[change.To]:
		return releases * oddsIfBeneath
	}
	return releases
}

// unbuilt goes by the first build, since later ones print only what has changed.
func (s *search) unbuilt(id lockfile.ID) bool {
	return s.result.First.Stage == Running && len(s.compiled) > 0 && !s.compiled[id.Name]
}

func (s *search) ownFaultOdds() float64 {
	if len(s.target.Named) > 0 {
		return oddsOfOwnIfLead
	}
	return oddsOfOwnFault
}
