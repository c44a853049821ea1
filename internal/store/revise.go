package store

import (
	"context"
	"reflect"
	"slices"

	"depgraph/internal/run"
)

// Replace writes back a run that was read with its packages and its log, given how it was when read.
func (w *Writer) Replace(ctx context.Context, before, after *run.Run) error {
	if err := w.begin(ctx); err != nil {
		return err
	}
	seq, err := w.seqOf(ctx, before.ID)
	if err != nil {
		return err
	}
	return w.replace(ctx, seq, before, after)
}

func (w *Writer) replace(ctx context.Context, seq int64, before, after *run.Run) error {
	if sameRun(*before, *after) {
		return nil
	}
	if err := w.deleteRows(ctx, seq); err != nil {
		return err
	}
	if w.own.Test(uint(seq)) {
		w.added.count(before, -1)
		w.added.count(after, +1)
	}
	for phase := range run.PhaseCount {
		if !samePackages(before.Packages[phase], after.Packages[phase]) {
			w.stale[seq/chunkSize] = true
		}
	}
	if _, err := w.insert(ctx, seq, after); err != nil {
		return err
	}
	if err := w.writeDiagnosisOrigin(ctx, seq, after); err != nil {
		return err
	}
	if before.Subject != after.Subject {
		if err := w.unsettleSubject(ctx, before.Subject.Name); err != nil {
			return err
		}
	}
	return w.unsettle(ctx, seq)
}

// sameRun reports whether two runs would be stored alike.
func sameRun(a, b run.Run) bool {
	sameLists := slices.EqualFunc(a.Packages[:], b.Packages[:], samePackages) &&
		slices.Equal(a.Steps, b.Steps) && slices.Equal(a.Updates, b.Updates) &&
		slices.Equal(a.FailedTests, b.FailedTests) && slices.Equal(a.Failure.Implicated, b.Failure.Implicated)
	// DeepEqual would tell an empty list from none, and a package that has its id from one that has not.
	b.Packages, b.Steps, b.Updates = a.Packages, a.Steps, a.Updates
	b.FailedTests, b.Failure.Implicated = a.FailedTests, a.Failure.Implicated
	return sameLists && reflect.DeepEqual(&a, &b)
}

func samePackages(a, b []*run.Dependency) bool {
	return slices.EqualFunc(a, b, func(x, y *run.Dependency) bool { return x.Package == y.Package })
}

// unsettleSubject is for a subject that has lost a run, whose partner may now be another's.
func (w *Writer) unsettleSubject(ctx context.Context, name string) error {
	return w.do(ctx, "INSERT OR IGNORE INTO unsettled SELECT seq FROM run WHERE subject = ?", name)
}

func (w *Writer) deleteRows(ctx context.Context, seq int64) error {
	for _, table := range []string{"run", "pointer", "log", "provenance"} {
		if err := w.do(ctx, "DELETE FROM "+table+" WHERE seq = ?", seq); err != nil {
			return err
		}
	}
	return nil
}

// remove deletes a run.
func (w *Writer) remove(ctx context.Context, r *run.Run) error {
	seq, err := w.seqOf(ctx, r.ID)
	if err != nil {
		return err
	}
	if err := w.deleteRows(ctx, seq); err != nil {
		return err
	}
	if w.own.Test(uint(seq)) {
		w.added.count(r, -1)
	}
	w.changed = true
	w.stale[seq/chunkSize] = true
	if err := w.unsettleSubject(ctx, r.Subject.Name); err != nil {
		return err
	}
	// The last seq is used again, by a run that is neither settled nor released.
	return w.do(ctx, `UPDATE state SET settled_run = min(settled_run, last), released_run = min(released_run, last)
		FROM (SELECT coalesce(max(seq), 0) AS last FROM run)`)
}

// Identity is a run with one text.
type Identity struct {
	ID     run.ID
	Digest run.Digest
}

// Retire deletes a run whose place others take, such as a file of several logs that was stored as one.
// It stays out from then on, whether it was there or not. Retire reports whether it was.
func (w *Writer) Retire(ctx context.Context, identity Identity) (removed bool, err error) {
	if err := w.begin(ctx); err != nil {
		return false, err
	}
	if w.retired[identity] {
		return false, nil
	}
	w.retired[identity] = true
	id, digest := int64(identity.ID), int64(identity.Digest)
	if err := w.do(ctx, "INSERT INTO retired VALUES (?, ?)", id, digest); err != nil {
		return false, err
	}
	var found *run.Run
	err = w.records(ctx, "r.id = ? AND r.digest = ?", []any{id, digest}, 0, func(r *run.Run) error {
		found = r
		return nil
	})
	if found == nil {
		return false, err
	}
	return true, w.remove(ctx, found)
}

// Retired returns the runs that were retired.
func (db *DB) Retired(ctx context.Context) (map[Identity]bool, error) {
	retired := map[Identity]bool{}
	var identity Identity
	err := db.each(ctx, "SELECT id, digest FROM retired", nil, []any{&identity.ID, &identity.Digest}, func() error {
		retired[identity] = true
		return nil
	})
	return retired, err
}

// Revise calls change with every run, and commits after each chunk of them. It may call Replace or SetInferred.
func (w *Writer) Revise(ctx context.Context, detail Detail, change func(*run.Run) error) error {
	return w.revise(ctx, "1", detail, change)
}

// revise is Revise for the runs that meet a condition.
func (w *Writer) revise(ctx context.Context, where string, detail Detail, change func(*run.Run) error) error {
	for first := int64(0); ; first += chunkSize {
		if err := w.begin(ctx); err != nil {
			return err
		}
		if first >= w.nextSeq {
			return w.Commit(ctx)
		}
		if err := w.reviseRange(ctx, first, first+chunkSize, where, detail, change); err != nil {
			return err
		}
		if err := w.Commit(ctx); err != nil {
			return err
		}
	}
}

// reviseRange reads a page of runs at a time, since a table must not change under its own query.
func (w *Writer) reviseRange(
	ctx context.Context, first, end int64, where string, detail Detail, change func(*run.Run) error,
) error {
	const pageSize = 64 // kept logs can be large
	for ; first < min(end, w.nextSeq); first += pageSize {
		var page []*run.Run
		collect := func(r *run.Run) error {
			page = append(page, r)
			return nil
		}
		read := w.records
		if detail&WithLog != 0 { // only such a run can be written back
			read = w.sightings
		}
		err := read(ctx, "r.seq >= ? AND r.seq < ? AND "+where, []any{first, min(first+pageSize, end)}, detail, collect)
		if err != nil {
			return err
		}
		for _, r := range page {
			if err := change(r); err != nil {
				return err
			}
		}
	}
	return nil
}
