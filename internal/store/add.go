package store

import (
	"cmp"
	"context"

	"depgraph/internal/run"
)

// Arrival is what became of a run handed to Add.
type Arrival struct {
	ID      run.ID // under which it is stored; 0 for a run that others have taken the place of
	New     bool
	Copy    bool // this writer had added it a moment before, by another route
	Variant bool // it was there with another text, and the longer one is kept
}

// Add stores a run, or joins it with the stored run that it is. The result does not depend on which came first.
func (w *Writer) Add(ctx context.Context, r *run.Run) (Arrival, error) {
	if err := w.begin(ctx); err != nil {
		return Arrival{}, err
	}
	if w.retired[Identity{ID: r.ID, Digest: r.Log.Digest}] {
		return Arrival{}, nil
	}
	if r.Log.JobKey != 0 {
		arrival, err := w.addKnownJob(ctx, r)
		if arrival.ID != 0 || err != nil {
			return arrival, err
		}
	}
	for ; ; r.ID++ {
		added, err := w.insert(ctx, w.nextSeq, r)
		if err != nil {
			return Arrival{}, err
		}
		if added {
			return Arrival{ID: r.ID, New: true}, w.noteAdded(ctx, r)
		}
		// The id is taken: by this run, or, very rarely, by another.
		old, err := w.glanceAt(ctx, r.ID)
		if err != nil {
			return Arrival{}, err
		}
		if old.isSameRun(r) {
			return w.join(ctx, old, r)
		}
	}
}

func (w *Writer) noteAdded(ctx context.Context, r *run.Run) error {
	if err := w.writeDiagnosisOrigin(ctx, w.nextSeq, r); err != nil {
		return err
	}
	w.own.Set(uint(w.nextSeq))
	w.added.count(r, +1)
	w.nextSeq++
	return w.post(ctx, w.nextSeq-1, r.ID)
}

// glance is the little of a stored run that tells whether another sighting of it brings anything new.
type glance struct {
	run.Run
	seq int64
}

func (w *Writer) glanceAt(ctx context.Context, id run.ID) (*glance, error) {
	g := &glance{Run: run.Run{ID: id}}
	err := w.one(ctx, `SELECT r.seq, r.subject, s.side, o.prefix, r.member, r.digest, r.size, r.filed,
			r.reported, r.outcome, r.cause, r.label, r.signature, r.outdated IS NOT NULL
		FROM run r CROSS JOIN setting s ON s.id = r.setting CROSS JOIN origin o ON o.id = r.origin
		WHERE r.id = ?`, []any{id},
		&g.seq, orEmpty(&g.Subject.Name), orEmpty(&g.Side), &g.Log.Origin, &g.Log.Member, &g.Log.Digest, &g.Log.Size,
		orEmpty(&g.Log.Filed), orEmpty(&g.Reported), orEmpty(&g.Outcome), orEmpty(&g.Failure.Cause),
		orEmpty(&g.Failure.Label), orEmpty(&g.Failure.Signature), &g.Outdated)
	return g, err
}

func (g *glance) isSameRun(r *run.Run) bool {
	if g.Side != "" && r.Side != "" && g.Side != r.Side {
		return false // an experiment may have one toolchain on both sides
	}
	return g.Subject.Name == r.Subject.Name || g.Log.Digest == r.Log.Digest
}

// join adds to a stored run what another sighting of it knows.
func (w *Writer) join(ctx context.Context, old *glance, r *run.Run) (Arrival, error) {
	arrival := Arrival{
		ID:      old.ID,
		Copy:    w.own.Test(uint(old.seq)),
		Variant: old.HasLog() && r.HasLog() && old.Log.Digest != r.Log.Digest,
	}
	if old.seq <= w.releasedRun && old.Log.Digest == r.Log.Digest {
		r.Log.Origin, r.Log.Member = old.Log.Origin, old.Log.Member
	}
	if bringsOnlyResult(old, r) {
		return arrival, w.joinResult(ctx, old, r)
	}
	stored, err := w.sighting(ctx, old.ID)
	if err != nil {
		return Arrival{}, err
	}
	before := *stored
	stored.Join(r)
	return arrival, w.replace(ctx, old.seq, &before, stored)
}

// bringsOnlyResult finds the common case, which needs no rewriting. A Crater
// report has each of its million runs three times: as a log, in an archive, and in results.json.
func bringsOnlyResult(old *glance, r *run.Run) bool {
	switch {
	case r.HasBetterLogThan(&old.Run), r.HasBetterSourceThan(&old.Run):
		return false
	case r.Reported != old.Reported && r.Reported != "" && old.Failure.Cause == run.Unexplained:
		return false
	case r.Side != old.Side && r.Side != "":
		return false
	case r.HasLog() && old.differsFrom(r):
		return false
	}
	extras := len(r.FailedTests) + len(r.Updates) + len(r.Packages[run.PhaseInferred])
	return extras == 0 && r.Provenance == run.Provenance{} && r.Log.JobKey == 0
}

// differsFrom reports whether another sighting may have another diagnosis.
func (g *glance) differsFrom(r *run.Run) bool {
	stored, other := &g.Failure, &r.Failure
	return g.Outdated || r.Ruling != run.Ruling{} || g.Outcome != r.Outcome || g.Subject.Name != r.Subject.Name ||
		stored.Cause != other.Cause || stored.Label != other.Label || stored.Signature != other.Signature
}

func (w *Writer) joinResult(ctx context.Context, old *glance, r *run.Run) error {
	reported := old.BetterResult(r)
	filed := cmp.Or(old.Log.Filed, r.Log.Filed)
	if reported != old.Reported || filed != old.Log.Filed {
		w.changed = true
		old.Reported, old.Log.Filed = reported, filed
		err := w.do(ctx, "UPDATE run SET reported = ?, filed = ?, spurious = ? WHERE seq = ?",
			orNull(reported), orNull(filed), old.Spurious(), old.seq)
		if err != nil {
			return err
		}
	}
	if old.Log.Digest != r.Log.Digest {
		return nil
	}
	return w.keepLog(ctx, old.seq, r.Log.Kept)
}

// addKnownJob joins a CI job with itself, where it has come by another route and so may have another id.
// It returns no id when the job is not there.
func (w *Writer) addKnownJob(ctx context.Context, r *run.Run) (Arrival, error) {
	ids, err := column[run.ID](ctx, w.DB, `SELECT id FROM run
		WHERE id = ? OR seq IN (SELECT seq FROM provenance WHERE job_key = ?) ORDER BY seq`, r.ID, r.Log.JobKey)
	if len(ids) == 0 {
		return Arrival{}, err
	}
	// Format 1 knew no jobs, and can hold one twice. Then the first stays.
	for _, id := range ids[1:] {
		if err := w.absorb(ctx, ids[0], id); err != nil {
			return Arrival{}, err
		}
	}
	old, err := w.glanceAt(ctx, ids[0])
	if err != nil {
		return Arrival{}, err
	}
	arrival, err := w.join(ctx, old, r)
	arrival.Variant = false // each route has its own text
	if err != nil || old.ID <= r.ID || old.seq <= w.releasedRun {
		return arrival, err
	}
	// Of two ids the lower stays, so that the order of the routes does not matter.
	arrival.ID = r.ID
	w.changed = true
	w.stale[old.seq/chunkSize] = true
	if err := w.do(ctx, "UPDATE run SET id = ? WHERE seq = ?", int64(r.ID), old.seq); err != nil {
		return Arrival{}, err
	}
	return arrival, w.moveGivenLockfiles(ctx, old.ID, r.ID)
}

// absorb joins one stored run into another, and deletes it.
func (w *Writer) absorb(ctx context.Context, into, id run.ID) error {
	twin, err := w.sighting(ctx, id)
	if err != nil {
		return err
	}
	if err := w.remove(ctx, twin); err != nil {
		return err
	}
	kept, err := w.glanceAt(ctx, into)
	if err != nil {
		return err
	}
	if _, err := w.join(ctx, kept, twin); err != nil {
		return err
	}
	return w.moveGivenLockfiles(ctx, id, into)
}

// Tally counts runs as the statistics do.
type Tally struct {
	Runs   int
	Failed int
	// Uncounted are the other failures: those of the infrastructure, and those without a log.
	Uncounted int
}

func (t *Tally) count(r *run.Run, times int) {
	t.Runs += times
	switch {
	case !r.Outcome.Failed():
	case r.HasLog() && r.Failure.Cause != run.InInfrastructure:
		t.Failed += times
	default:
		t.Uncounted += times
	}
}

// Added counts the runs that this writer has added, as they stand now.
func (w *Writer) Added() Tally { return w.added }
