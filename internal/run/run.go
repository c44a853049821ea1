// Package run is the one model of a run: one subject, built once on one toolchain.
//
// The parser fills in what a log shows, ingest adds where the log came from, the store saves
// and loads it, and the analyses read it. It knows nothing of any of them.
package run

import "depgraph/internal/crate"

// Run is one subject built once on one toolchain.
type Run struct {
	ID      ID
	Subject crate.Package // for a repository, org/repo and the commit
	Setting
	Provenance
	Log Log

	Steps       []StepStart
	Progress    Progress
	Outcome     Outcome
	Failure     Failure  // zero on a pass
	Reported    Result   // Crater's own
	FailedTests []string // in the order printed

	// These say where the diagnosis came from. The store reads them only for a run that it may rewrite.
	Ruling   Ruling // zero unless one of the user's rules matched
	Outdated bool   // an earlier release made it, and there is no log to read again

	// Packages holds the dependencies of each phase, in the order first printed.
	Packages [PhaseCount][]*Dependency
	Updates  []Update

	// Lockfile is the run's own lockfile, or 0 when that is not known.
	Lockfile LockfileID
	// FittingLockfiles counts the lockfiles that could be the run's. When there are several it
	// has none of its own, and PhaseLocked holds only the packages that they agree on. Nor has
	// it when it updated the one that fits: PhaseLocked then holds the updated versions.
	FittingLockfiles int
}

// Log says where a run's text came from, and holds it where it is kept.
type Log struct {
	Origin string     // the folder or archive, ending in a slash; empty for a file on its own
	Member string     // the path within that
	Digest Digest     // of the decoded text
	Size   int        // of the decoded text; 0 for one of Crater's results without a log
	Filed  Comparison // under which Crater's archive held it
	JobKey ID         // the same for one CI job by whatever route it comes; 0 for other logs
	Kept   []byte     // the text, compressed; nil where it is not kept or was not asked for
}

// LockfileID is a lockfile's number in one database.
type LockfileID int64

// Source returns the path or URL that the run was read from.
func (r *Run) Source() string { return r.Log.Origin + r.Log.Member }

// HasLog reports whether more is known of the run than Crater's result.
func (r *Run) HasLog() bool { return r.Log.Size > 0 }

// Spurious reports whether the failure says nothing about the toolchain, so that a retry is due.
func (r *Run) Spurious() bool {
	if !r.Outcome.Failed() {
		return false
	}
	if r.Failure.Cause == InInfrastructure || r.Failure.Label == NetworkLabel || r.Reported.spurious() {
		return true
	}
	// Without results.json, the folder in Crater's archive says the same of the worse run of a pair.
	return r.Side == End && r.Log.Filed == SpuriousRegressed || r.Side == Start && r.Log.Filed == SpuriousFixed
}

// HasWholeLockfile reports whether PhaseLocked lists every package that the run could have built.
func (r *Run) HasWholeLockfile() bool { return r.FittingLockfiles == 1 }

// TakeRepositoryAsSubject gives a subject to a CI job that failed before it built any crate of its own.
func (r *Run) TakeRepositoryAsSubject() {
	if r.Subject.Name == "" && r.Repository != "" {
		r.Subject = crate.Package{Name: r.Repository, Version: r.Commit}
	}
}
