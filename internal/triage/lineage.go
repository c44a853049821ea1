package triage

import (
	"slices"

	"depgraph/internal/crate"
	"depgraph/internal/run"
	"depgraph/query/answer"
)

// Marks are stored under an issue's id, and that can change: when blame finds or clears a culprit, or when a
// better parser reads the error differently. Run ids never change, so a mark is followed through its runs.
// It passes only to an issue that is mostly what was marked, since it must not fold away what nobody has seen.

// Filing is one experiment's failures, filed twice.
type Filing struct {
	Issues  []*Issue
	ByError []*Issue // the issues that there would be if no culprit were known
}

// lineage is what the experiments so far have shown of where marked issues went.
type lineage struct {
	markOf map[run.ID]answer.IssueID
	size   map[answer.IssueID]int              // how many runs each mark has
	moved  map[move]int                        // how many of them now have each error
	heirs  map[answer.IssueID][]answer.IssueID // by error, the marks whose issues became that error
	former map[answer.IssueID][]answer.IssueID // by issue, the ids that it carries on
}

type move struct{ mark, toError answer.IssueID }

// NoteFormerIDs fills in each issue's FormerIDs. It takes the experiments oldest first,
// and for each marked run the id under which it was marked.
func NoteFormerIDs(experiments []Filing, markOf map[run.ID]answer.IssueID) {
	l := lineage{
		markOf: markOf,
		size:   map[answer.IssueID]int{},
		moved:  map[move]int{},
		heirs:  map[answer.IssueID][]answer.IssueID{},
		former: map[answer.IssueID][]answer.IssueID{},
	}
	for _, mark := range markOf {
		l.size[mark]++
	}
	for _, filing := range experiments {
		candidates := l.candidates(filing)
		for _, issue := range filing.Issues {
			l.inherit(issue, candidates)
		}
	}
}

// candidates returns, for each run, the ids that its issue may have had.
func (l *lineage) candidates(filing Filing) map[run.ID][]answer.IssueID {
	inUse := map[answer.IssueID]bool{}
	for _, issue := range filing.Issues {
		inUse[issue.ID] = true
		inUse[issue.OwnID] = true
	}
	candidates := map[run.ID][]answer.IssueID{}
	for _, sameError := range filing.ByError {
		l.noteHeir(sameError, inUse)
		ids := append([]answer.IssueID{sameError.ID}, l.heirs[sameError.ID]...)
		ids = slices.DeleteFunc(ids, func(id answer.IssueID) bool { return inUse[id] })
		for _, member := range sameError.Members {
			candidates[member.Run.ID] = ids
		}
	}
	return candidates
}

// noteHeir lets an error stand for each vanished issue that went mostly to it. Its mark then covers newer runs too.
func (l *lineage) noteHeir(sameError *Issue, inUse map[answer.IssueID]bool) {
	for _, member := range sameError.Members {
		mark := l.markOf[member.Run.ID]
		if mark == "" || inUse[mark] {
			continue
		}
		went := move{mark: mark, toError: sameError.ID}
		l.moved[went]++
		if mark != sameError.ID && isMost(l.moved[went], l.size[mark]) {
			l.heirs[sameError.ID] = addID(l.heirs[sameError.ID], mark)
		}
	}
}

// inherit gives an issue the ids that most of its members had.
func (l *lineage) inherit(issue *Issue, candidates map[run.ID][]answer.IssueID) {
	votes := map[answer.IssueID]int{}
	for _, member := range issue.Members {
		for _, id := range addID(candidates[member.Run.ID], l.markOf[member.Run.ID]) {
			votes[id]++
		}
	}
	for id, count := range votes {
		if id != issue.ID && isMost(count, len(issue.Members)) {
			l.former[issue.ID] = addID(l.former[issue.ID], id)
		}
	}
	issue.FormerIDs = slices.Sorted(slices.Values(l.former[issue.ID]))
}

func isMost(part, whole int) bool { return 2*part > whole }

// addID returns a list with an id in it, and leaves the given list as it is.
func addID(ids []answer.IssueID, id answer.IssueID) []answer.IssueID {
	if id == "" || slices.Contains(ids, id) {
		return ids
	}
	return append(slices.Clip(ids), id)
}

// CulpritID returns the id of the issue whose failures, of one kind, a crate is behind.
func CulpritID(name string, kind run.Kind) answer.IssueID {
	return idOf(personalKey(hiddenFamily(kind), crate.Fold(name)))
}

// FormerVictims works out which runs a cleared culprit's issue had, from the failures that have the crate.
// They are those of the error that most of these failures have, if most runs with that error have the crate too.
func FormerVictims(experiments []Filing, withCrate []run.ID) []run.ID {
	slices.Sort(withCrate)
	// These go by signature, since an error that fits any failure is a separate issue in each project.
	sizes := map[string]int{}
	victims := map[string][]run.ID{}
	for _, filing := range experiments {
		for _, issue := range filing.ByError {
			for _, member := range issue.Members {
				signature := member.Site.Signature
				sizes[signature]++
				if _, found := slices.BinarySearch(withCrate, member.Run.ID); found {
					victims[signature] = append(victims[signature], member.Run.ID)
				}
			}
		}
	}
	for signature, runs := range victims {
		if isMost(len(runs), max(sizes[signature], len(withCrate))) {
			return runs
		}
	}
	return nil
}
