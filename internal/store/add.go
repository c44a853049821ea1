package store

import (
	"cmp"
	"context"

	"depgraph/internal/buildlog"
)

// Arrival is what became of a record handed to Add.
type Arrival int

// The arrivals.
const (
	New       Arrival = iota
	Duplicate         // the run was there; its result or log may have been filled in
	Variant           // the run was there with another text, and the longer one is kept
)

const (
	passColumns = `seq, id, setting, subject, subject_version, outcome, progress, origin, member, digest, size, steps, filed, downloaded, compiled`
	allColumns  = passColumns + `, cached, locked, inferred, lockfile, reported, spurious, failed_step, kind, cause, label, signature, message, evidence, evidence_line, place`
	passValues  = `?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?`

	// Binding takes most of an insert's time, so a plain pass binds half as much.
	insertPass = `INSERT OR IGNORE INTO run (` + passColumns + `) VALUES (` + passValues + `)`
	insertRun  = `INSERT OR IGNORE INTO run (` + allColumns + `) VALUES (` + passValues + `, ` + passValues + `)`
)

// Add stores a run, unless it is there already by another route.
func (w *Writer) Add(ctx context.Context, r *Record) (Arrival, error) {
	if err := w.begin(ctx); err != nil {
		return 0, err
	}
	for r.seq, r.lockfile = w.nextSeq, 0; ; r.ID++ {
		added, err := w.insert(ctx, r)
		if err != nil {
			return 0, err
		}
		if added {
			break
		}
		// The id is taken: by this run, or, very rarely, by another.
		if arrival, same, err := w.reconcile(ctx, r); same || err != nil {
			return arrival, err
		}
	}
	w.postings.add(r.ID, &w.lists)
	if w.nextSeq++; w.nextSeq%chunkSize == 0 {
		err := w.flushPostings(ctx)
		w.postings.reset(w.nextSeq)
		return New, err
	}
	return New, nil
}

func (w *Writer) insert(ctx context.Context, r *Record) (bool, error) {
	setting, err := w.settingID(ctx, Setting{r.Experiment, r.Toolchain, r.Side, r.Mode, r.Target, r.Labels})
	if err != nil {
		return false, err
	}
	origin, err := w.originID(ctx, r.Origin)
	if err != nil {
		return false, err
	}
	w.buffer = appendSteps(w.buffer[:0], r.Steps)
	args := w.args[:0]
	args = append(args, r.seq, r.ID, setting, orNull(r.Subject.Name), orNull(r.Subject.Version), string(r.Outcome), int64(r.Progress),
		origin, r.Member, r.Digest, int64(r.Size), string(w.buffer), orNull(r.Filed))
	plain := r.Outcome == buildlog.Pass && r.Reported == "" && r.lockfile == 0
	for phase, deps := range r.Packages {
		if w.lists[phase], err = w.dependencyIDs(ctx, w.lists[phase][:0], deps); err != nil {
			return false, err
		}
		w.buffer = appendIDList(w.buffer[:0], w.lists[phase])
		args = append(args, orNull(string(w.buffer)))
		plain = plain && (len(deps) == 0 || phase <= int(buildlog.PhaseCompiled))
	}
	query, f := insertRun, &r.Failure
	if plain {
		query, args = insertPass, args[:len(args)-3]
	} else {
		args = append(args, orNull(r.lockfile), orNull(r.Reported), r.Spurious(), orNull(string(f.Step)), orNull(string(f.Kind)), orNull(string(f.Cause)),
			orNull(f.Label), orNull(f.Signature), orNull(f.Message), orNull(f.Evidence), orNull(int64(f.Line)), orNull(f.Place))
	}
	w.args = args
	if added, err := inserted(w.exec(ctx, query, args...)); !added {
		return false, err
	}
	w.changed = true
	for position, i := range f.Implicated {
		id, err := w.packageID(ctx, i.Package)
		if err != nil {
			return false, err
		}
		if err := w.do(ctx, "INSERT INTO pointer VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", r.seq, position, id, string(i.Role),
			orNull(int64(i.Line)), string(i.Kind), string(i.Cause), i.Signature, i.Message); err != nil {
			return false, err
		}
	}
	return true, w.keepLog(ctx, r.seq, r.Log)
}

func (w *Writer) keepLog(ctx context.Context, seq int64, log []byte) error {
	if len(log) == 0 {
		return nil
	}
	return w.do(ctx, "INSERT OR IGNORE INTO log VALUES (?, ?)", seq, log)
}

func (w *Writer) dependencyIDs(ctx context.Context, ids []PackageID, deps []*buildlog.Dependency) (_ []PackageID, err error) {
	for _, dep := range deps {
		if dep.Ref == 0 {
			if dep.Ref, err = w.packageID(ctx, dep.Package); err != nil {
				return nil, err
			}
		}
		ids = append(ids, dep.Ref)
	}
	return ids, nil
}

// reconcile joins a record with the stored run of the same id, so that the result does not depend on which came first.
func (w *Writer) reconcile(ctx context.Context, r *Record) (arrival Arrival, same bool, err error) {
	var old Record
	err = w.one(ctx, `SELECT seq, subject, subject_version, (SELECT side FROM setting WHERE id = setting), digest, size, reported, filed, cause FROM run WHERE id = ?`,
		[]any{r.ID}, &old.seq, orEmpty(&old.Subject.Name), orEmpty(&old.Subject.Version), orEmpty(&old.Side), &old.Digest, &old.Size,
		orEmpty(&old.Reported), orEmpty(&old.Filed), orEmpty(&old.Failure.Cause))
	otherSide := old.Side != r.Side && old.Side != "" && r.Side != ""
	if err != nil || old.Subject.Name != r.Subject.Name && old.Digest != r.Digest || otherSide {
		return 0, false, err
	}
	arrival = Duplicate
	if old.Digest != r.Digest && old.Size > 0 && r.Size > 0 {
		arrival = Variant
	}
	newResult := r.Reported != "" && r.Reported != old.Reported && (r.Size == 0 || old.Reported == "")
	newLog := r.Size > old.Size || r.Size == old.Size && r.Digest > old.Digest
	if newLog || newResult && old.Failure.Cause == buildlog.Unexplained {
		return arrival, true, w.supersede(ctx, r, newLog)
	}
	if newResult || r.Filed != "" && old.Filed == "" {
		w.changed = true
		err = w.do(ctx, "UPDATE run SET reported = ?, filed = ?, spurious = spurious OR ? AND outcome <> 'pass' WHERE seq = ?",
			orNull(cmp.Or(r.Reported, old.Reported)), orNull(cmp.Or(old.Filed, r.Filed)), r.Spurious(), old.seq)
	}
	if err == nil && old.Digest == r.Digest {
		err = w.keepLog(ctx, old.seq, r.Log)
	}
	return arrival, true, err
}

func (w *Writer) supersede(ctx context.Context, r *Record, withLog bool) error {
	stored, err := w.Record(ctx, r.ID, WithPackages|WithLog)
	if err != nil {
		return err
	}
	stored.Filed = cmp.Or(stored.Filed, r.Filed)
	if withLog {
		stored.Origin, stored.Member, stored.Digest, stored.Size, stored.Log = r.Origin, r.Member, r.Digest, r.Size, r.Log
		stored.Rediagnose(r.Run)
	} else {
		stored.Settle(r.Reported)
	}
	return w.Replace(ctx, stored)
}

// Rediagnose takes a new reading of the run's log, and keeps what came from elsewhere.
func (r *Record) Rediagnose(run buildlog.Run) {
	old := r.Run
	r.Run = run
	r.Experiment, r.Toolchain, r.Side = cmp.Or(old.Experiment, run.Experiment), cmp.Or(old.Toolchain, run.Toolchain), cmp.Or(old.Side, run.Side)
	r.Mode = cmp.Or(run.Mode, old.Mode)
	if old.Subject.Name != "" && (old.Subject.Version != "" || !old.Subject.IsRepository()) || run.Subject.Name == "" {
		r.Subject = old.Subject
	}
	copy(r.Packages[buildlog.PhaseLocked:], old.Packages[buildlog.PhaseLocked:])
	r.Settle(cmp.Or(old.Reported, run.Reported))
}

// Replace writes back a record that was read with its packages. A log that it lacks is dropped.
func (w *Writer) Replace(ctx context.Context, r *Record) error {
	if err := w.begin(ctx); err != nil {
		return err
	}
	for _, query := range []string{"DELETE FROM run WHERE seq = ?", "DELETE FROM pointer WHERE seq = ?", "DELETE FROM log WHERE seq = ?"} {
		if err := w.do(ctx, query, r.seq); err != nil {
			return err
		}
	}
	w.stale[r.seq/chunkSize] = true
	_, err := w.insert(ctx, r)
	return err
}

// Revise calls change with every run, a chunk of them in each batch. It may call Replace or SetInferred.
func (w *Writer) Revise(ctx context.Context, detail Detail, change func(*Record) error) error {
	const page = 64 // kept logs can be large
	for after := int64(0); ; after += page {
		if err := w.begin(ctx); err != nil {
			return err
		}
		if after >= w.nextSeq {
			return w.Commit(ctx)
		}
		var records []*Record
		err := w.records(ctx, "r.seq >= ? AND r.seq < ?", []any{after, after + page}, detail, func(r *Record) error {
			records = append(records, r)
			return nil
		})
		for _, r := range records {
			if err == nil {
				err = change(r)
			}
		}
		if err == nil && (after+page)%chunkSize == 0 {
			err = w.Commit(ctx)
		}
		if err != nil {
			return err
		}
	}
}
