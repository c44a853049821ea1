package run

import (
	"cmp"
	"slices"

	"depgraph/internal/crate"
)

// Join adds what another sighting of the same run knows: its copy in an archive or in another
// database, Crater's result, or the CI job by another route. Either order gives the same run.
func (r *Run) Join(other *Run) {
	reported := r.BetterResult(other)
	sameText := other.HasLog() && other.Log.Digest == r.Log.Digest
	before := *r
	switch {
	case other.HasBetterLogThan(r):
		r.takeLog(other)
	case sameText && !other.Outdated:
		r.takeDiagnosis(other)
	case sameText:
		r.fillFromSameText(other)
	}
	r.keepRuling(other)
	r.keepRuling(&before)
	if other.HasBetterSourceThan(r) {
		r.Log.Origin, r.Log.Member = other.Log.Origin, other.Log.Member
	}
	r.Log.Filed = cmp.Or(r.Log.Filed, other.Log.Filed)
	r.Log.JobKey = cmp.Or(r.Log.JobKey, other.Log.JobKey)
	r.Side = cmp.Or(r.Side, other.Side)
	r.Provenance = r.Or(other.Provenance)
	r.Packages[PhaseInferred] = union(r.Packages[PhaseInferred], other.Packages[PhaseInferred])
	if reported != r.Reported || r.Failure.Cause == Unexplained {
		r.Settle(reported)
	}
}

// HasBetterLogThan prefers the longer of two texts, since the other was most likely cut.
func (r *Run) HasBetterLogThan(other *Run) bool {
	if r.Log.Digest == other.Log.Digest {
		return false
	}
	return cmp.Or(cmp.Compare(r.Log.Size, other.Log.Size), cmp.Compare(r.Log.Digest, other.Log.Digest)) > 0
}

// HasBetterSourceThan chooses between two places that hold the same text.
// The shorter name wins, which is a report's own file rather than its copy in an archive.
func (r *Run) HasBetterSourceThan(other *Run) bool {
	if r.Log.Digest != other.Log.Digest {
		return false
	}
	own, rival := r.Source(), other.Source()
	return cmp.Or(cmp.Compare(len(own), len(rival)), cmp.Compare(own, rival)) < 0
}

// BetterResult chooses Crater's result from two sightings. One with no log comes
// from results.json, which has the last word over a note in the log.
func (r *Run) BetterResult(other *Run) Result {
	if other.HasLog() {
		return cmp.Or(r.Reported, other.Reported)
	}
	return cmp.Or(other.Reported, r.Reported)
}

func (r *Run) takeLog(other *Run) {
	filed, jobKey := r.Log.Filed, r.Log.JobKey
	r.Log = other.Log
	r.Log.Filed = cmp.Or(filed, other.Log.Filed)
	r.Log.JobKey = cmp.Or(jobKey, other.Log.JobKey)
	r.Provenance = other.Or(r.Provenance)
	if r.Mode == "" && other.Subject.Name != "" && r.Log.JobKey != 0 {
		r.Subject = other.Subject // a CI job's cut log may have shown only its repository
	}
	r.Rediagnose(*other)
}

// takeDiagnosis takes today's reading of the run's own text, in place of one that may be an earlier release's.
func (r *Run) takeDiagnosis(other *Run) {
	if other.Subject.Name != r.Subject.Name || r.Outdated && other.Subject.Version != "" {
		r.setSubject(other.Subject)
	}
	if r.Outdated {
		r.Provenance = other.Or(r.Provenance)
	}
	if other.Log.Kept != nil {
		r.Log.Kept = other.Log.Kept
	}
	r.Rediagnose(*other)
	r.TakeRepositoryAsSubject()
}

// Reread takes a new reading of the run's kept log. It keeps what the user said: the subject, and a ruling.
func (r *Run) Reread(reading Run) {
	before := *r
	reading.Repository = cmp.Or(r.Repository, reading.Repository) // the source's name for it is the newer
	r.Provenance = reading.Or(r.Provenance)
	reading.Provenance = r.Provenance
	reading.TakeRepositoryAsSubject()
	if reading.Subject != r.Subject {
		if given, known := before.Given(); known && given.Subject == "" {
			r.setSubject(reading.Subject)
		}
	}
	r.Rediagnose(reading)
	r.keepRuling(&before)
}

// setSubject also drops the lockfile, which was matched by the old subject.
func (r *Run) setSubject(subject crate.Package) {
	if subject == r.Subject {
		return
	}
	r.Subject = subject
	r.Lockfile, r.FittingLockfiles = 0, 0
	r.Packages[PhaseLocked] = nil
}

// fillFromSameText takes what an earlier format did not read or keep.
func (r *Run) fillFromSameText(other *Run) {
	if r.Subject.Name == "" {
		r.Subject = other.Subject
	}
	if len(r.FailedTests) == 0 && r.Outcome != Pass {
		r.FailedTests = other.FailedTests
	}
	if len(r.Updates) == 0 {
		r.Updates = other.Updates
	}
	if r.Log.Kept == nil {
		r.Log.Kept = other.Log.Kept
	}
}

// union returns the first list itself when the second adds nothing to it.
func union(first, second []*Dependency) []*Dependency {
	known := make(map[crate.Package]bool, len(first))
	for _, dependency := range first {
		known[dependency.Package] = true
	}
	for _, dependency := range second {
		if !known[dependency.Package] {
			first = append(slices.Clip(first), dependency)
		}
	}
	return first
}

// Rediagnose takes a new reading of the run's log, and keeps what came from elsewhere.
func (r *Run) Rediagnose(reading Run) {
	r.Experiment = cmp.Or(r.Experiment, reading.Experiment)
	r.Toolchain = cmp.Or(r.Toolchain, reading.Toolchain)
	r.Side = cmp.Or(r.Side, reading.Side)
	r.Mode = cmp.Or(reading.Mode, r.Mode)
	r.Target = reading.Target
	r.Provenance = r.Or(reading.Provenance)

	lacksCommit := r.Subject.IsRepository() && r.Subject.Version == ""
	if reading.Subject.Name != "" && (r.Subject.Name == "" || lacksCommit) {
		r.Subject = reading.Subject
	}

	r.Steps = reading.Steps
	r.Progress = reading.Progress
	r.Outcome = reading.Outcome
	r.Failure = reading.Failure
	r.Ruling = reading.Ruling
	r.Outdated = reading.Outdated
	r.FailedTests = reading.FailedTests
	r.Updates = reading.Updates
	copy(r.Packages[:PhaseLocked], reading.Packages[:PhaseLocked])
	r.Settle(cmp.Or(r.Reported, reading.Reported))
}
