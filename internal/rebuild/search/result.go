package search

import (
	"reflect"
	"slices"

	"depgraph/internal/rebuild/lockfile"
	"depgraph/query/answer"
)

// Result is what a search found. Only a proven one has culprits and a repair.
type Result struct {
	answer.BisectResult
	First    Failure        // of the bad lockfile
	Caused   []Failure      // by each culprit
	Repaired *lockfile.File // it has been built, and passed
	Proofs   []answer.PackageProof

	GoodFails bool // in the same way, so something other than the versions has changed
}

func (r *Result) setFailure(f Failure) {
	r.First = f
	r.Failure = answer.Nullable(f.Message)
	r.Tests = answer.List(f.Tests)
}

// Withdrawn returns an inconclusive result in the place of one that a control has cast doubt on.
func (r *Result) Withdrawn(grounds []answer.Remark) *Result {
	withdrawn := &Result{BisectResult: answer.NewBisectResult()}
	withdrawn.Verdict = answer.BisectInconclusive
	withdrawn.Grounds = grounds
	withdrawn.setFailure(r.First)
	return withdrawn
}

// Conclusion is an error that ends a search without a proof, from wherever that becomes clear.
type Conclusion struct {
	Verdict answer.BisectVerdict
	Grounds []answer.Remark

	cleared []lockfile.ID
}

func (c *Conclusion) Error() string { return "the search ended as " + string(c.Verdict) }

// Stop returns the error that ends a search as inconclusive.
func Stop(grounds ...answer.Remark) error {
	return &Conclusion{Verdict: answer.BisectInconclusive, Grounds: grounds}
}

func concluded(verdict answer.BisectVerdict, ground answer.RemarkKind) *Conclusion {
	return &Conclusion{Verdict: verdict, Grounds: []answer.Remark{{Kind: ground}}}
}

func (s *search) conclude(end *Conclusion) {
	r := &s.result
	r.Verdict = end.Verdict
	r.Grounds = slices.Clone(end.Grounds)
	switch {
	case r.First.TimedOut && end.Verdict != answer.BisectInconclusive:
		// A slow build gives a timeout as surely as a hang does.
		r.Verdict = answer.BisectInconclusive
		r.Grounds = []answer.Remark{{Kind: answer.OnlyTimeouts}}
	case len(s.culprits) > 0:
		// An earlier round found a cause, but without a passing build that is no proof.
		r.Grounds = slices.Insert(r.Grounds, 0, about(answer.OnlyFirstFailureEnds, packagesOf(s.culprits)...))
		if end.Verdict != answer.BisectFlaky {
			r.Verdict = answer.BisectInconclusive
		}
	case end.Verdict == answer.BisectInconclusive && s.progress.Kind != "":
		r.Grounds = append(r.Grounds, s.progress)
	default:
		r.addCleared(end.cleared)
	}
}

// prove ends a search that has both a failing and a passing build.
func (s *search) prove(repaired *lockfile.File, suspects []lockfile.ID) {
	r := &s.result
	r.Verdict = answer.BisectProven
	r.Repaired = repaired
	r.Repair = repaired.Bytes()
	ground := about(answer.RepairPasses, packagesOf(s.culprits)...)
	changes := lockfile.Changes(s.Bad, repaired)
	ground.Moved = lockfile.Spell(destinations(changes))
	r.Grounds = []answer.Remark{ground}
	for _, c := range s.culprits {
		if at := slices.IndexFunc(changes, func(change lockfile.Change) bool { return change.From == c.id }); at >= 0 {
			c.movedTo = changes[at].To.Precise()
			if c.fromIndex {
				s.readBoundsFromIndex(&c, changes[at].To)
			}
		}
		if c.LastGood == nil && c.failure.Stage == Compiling && !c.fromIndex && !r.GoodFails {
			s.note(about(answer.NoOlderReleaseWorks, c.id))
		}
		c.noteBroughtIn(s.Bad, repaired)
		r.Culprits = append(r.Culprits, c.BisectCulprit)
		r.Caused = append(r.Caused, c.failure)
		r.Proofs = append(r.Proofs, c.proof())
	}
	r.addCleared(s.clearedByRepair(repaired, suspects))
}

func (r *Result) addCleared(ids []lockfile.ID) {
	r.Cleared = lockfile.Spell(ids)
	for _, id := range ids {
		r.Proofs = append(r.Proofs, answer.PackageProof{
			Name:      id.Name,
			Version:   id.WithCommit().Version,
			Result:    answer.Refuted,
			Signature: r.First.Signature,
		})
	}
}

func about(kind answer.RemarkKind, ids ...lockfile.ID) answer.Remark {
	return answer.Remark{Kind: kind, Packages: lockfile.Spell(ids)}
}

func (s *search) note(remark answer.Remark) {
	if !slices.ContainsFunc(s.result.Remarks, func(said answer.Remark) bool { return reflect.DeepEqual(said, remark) }) {
		s.result.Remarks = append(s.result.Remarks, remark)
	}
}
