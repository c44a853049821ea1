package history

import (
	"cmp"
	"slices"

	"depgraph/internal/crate"
	"depgraph/query/answer"
)

// compareEvidence orders two bumps by the clues that tell bumps apart, the weightiest first.
func compareEvidence(a, b *bump) int {
	having := func(some clues) int { return answer.TrueFirst(a.clues.has(some), b.clues.has(some)) }
	return cmp.Or(
		having(proven),
		-having(ruledOut),
		having(lead),  // where two versions of a crate clash, the lead is what brought the second
		having(named), // an error in one crate that points at another is most often that other's doing
		having(fails),
		having(movedBack),
		having(movedAgain),
		having(accused),
		len(b.alsoBroke)-len(a.alsoBroke),
		having(beneath),
	)
}

// rankBumps sorts the bumps, and gives those with the same evidence the same rank.
func (q *inquiry) rankBumps() {
	slices.SortFunc(q.bumps, func(a, b *bump) int {
		return cmp.Or(
			compareEvidence(a, b),
			// A new package came with one that was bumped, which is the one to pin.
			answer.TrueFirst(a.from != "", b.from != ""),
			b.rebuiltTogether-a.rebuiltTogether,
			a.spared-b.spared,
			crate.Compare(a.to, b.to),
		)
	})
	for i, b := range q.bumps {
		b.rank = i + 1
		if i > 0 && compareEvidence(q.bumps[i-1], b) == 0 {
			b.rank = q.bumps[i-1].rank
		}
	}
}

func (q *inquiry) suspects() []answer.Suspect {
	suspects := make([]answer.Suspect, len(q.bumps))
	for i, b := range q.bumps {
		suspects[i] = answer.Suspect{
			Crate:     b.to.Name,
			From:      answer.Nullable(b.from),
			To:        b.to.Version,
			Latest:    b.latest,
			EndedAt:   answer.Nullable(b.endedAt),
			Rank:      b.rank,
			Clues:     q.listClues(b),
			AlsoBroke: answer.List(b.alsoBroke),
			RuledOut:  b.clues.ruleOut(),
			Proven:    b.clues.has(proven),
		}
	}
	return suspects
}

// listClues returns the one clue that settles whether a bump is the cause, or else all that bear on it.
func (q *inquiry) listClues(b *bump) []answer.Clue {
	var listed []answer.Clue
	add := func(applies bool, clue answer.Clue) {
		if applies {
			listed = append(listed, clue)
		}
	}
	add(b.clues.has(proven), answer.RebuildProved)
	add(b.clues.has(refuted), answer.RebuildRefuted)
	add(b.clues.has(notBeneath), answer.NotNeeded)
	add(b.clues.has(notBuilt), answer.NotCompiled)
	add(b.clues.has(notShared), answer.NotShared)
	if len(listed) > 0 {
		return listed[:1]
	}
	add(b.clues.has(fails), answer.FailsItself)
	add(b.clues.has(named|lead), answer.NamedInError)
	add(b.clues.has(beneath), answer.Needed)
	add(b.clues.has(viaFeatures), answer.ViaFeatures)
	add(len(q.bumps) == 1, answer.OnlyBump)
	add(len(listed) == 0, answer.Arrived)
	add(b.clues.has(movedAgain), b.lastMove())
	add(b.clues.has(stayed), answer.StayedAtEnd)
	add(b.clues.has(accused), answer.KnownCulprit)
	add(len(b.alsoBroke) > 0, answer.BrokeOthers)
	return listed
}

// lastMove says how a bump moved when its break ended.
func (b *bump) lastMove() answer.Clue {
	switch {
	case b.endedAt == "":
		return answer.RemovedAtEnd
	case b.clues.has(movedBack):
		return answer.BackAtEnd
	}
	return answer.MovedAtEnd
}
