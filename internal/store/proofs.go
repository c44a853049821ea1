package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"time"

	"depgraph/internal/run"
	"depgraph/query/answer"
)

// Rebuild is the outcome of one `depgraph bisect`.
type Rebuild struct {
	ID         run.ID // a hash of the question: the project, its lockfiles, the toolchain and the command
	FinishedAt time.Time
	Subject    string
	Run        run.ID // 0 for a project's own folder
	Rustc      string
	Verdict    string
	Reason     string
	Builds     int
	Proofs     []answer.PackageProof
}

// AddRebuild stores an outcome, unless the database has a later one for the same question.
// One that settled nothing never replaces one that did.
func (w *Writer) AddRebuild(ctx context.Context, r Rebuild) error {
	proofs, err := json.Marshal(append([]answer.PackageProof{}, r.Proofs...))
	if err != nil {
		return err
	}
	if err := w.begin(ctx); err != nil {
		return err
	}
	// The comparison goes on past the time, so that the order of merges does not matter.
	result, err := w.exec(ctx, `
		INSERT INTO rebuild (id, finished_at, subject, run_id, rustc, verdict, reason, builds, proofs)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)
		ON CONFLICT (id) DO UPDATE SET finished_at = excluded.finished_at, subject = excluded.subject,
			run_id = excluded.run_id, rustc = excluded.rustc, verdict = excluded.verdict,
			reason = excluded.reason, builds = excluded.builds, proofs = excluded.proofs
		WHERE (excluded.verdict <> 'inconclusive', excluded.finished_at, excluded.proofs, excluded.reason)
			> (verdict <> 'inconclusive', finished_at, proofs, reason)`,
		int64(r.ID), r.FinishedAt.UTC().Format(time.RFC3339), r.Subject, numberOrNull(r.Run), r.Rustc,
		r.Verdict, r.Reason, r.Builds, string(proofs))
	w.changed = w.changed || result.rows > 0
	return err
}

// Rebuilds returns every stored outcome, oldest first.
func (db *DB) Rebuilds(ctx context.Context) ([]Rebuild, error) {
	var all []Rebuild
	var row Rebuild
	var finishedAt, proofs string
	var runID sql.NullInt64
	into := []any{
		&row.ID, &finishedAt, &row.Subject, &runID, &row.Rustc, &row.Verdict, &row.Reason, &row.Builds, &proofs,
	}
	err := db.each(ctx, `SELECT id, finished_at, subject, run_id, rustc, verdict, reason, builds, proofs
		FROM rebuild ORDER BY finished_at, id`, nil, into, func() (err error) {
		r := row
		r.Run = run.ID(runID.Int64)
		r.FinishedAt, err = time.Parse(time.RFC3339, finishedAt)
		if err == nil {
			err = json.Unmarshal([]byte(proofs), &r.Proofs)
		}
		if err != nil {
			return fmt.Errorf("%s: a stored rebuild is damaged (%w); copy the database again", db.Path, err)
		}
		all = append(all, r)
		return nil
	})
	return all, err
}

// MergeProofs copies in the outcomes of another database's rebuilds.
func (w *Writer) MergeProofs(ctx context.Context, other *DB) error {
	rebuilds, err := other.Rebuilds(ctx)
	if err != nil {
		return err
	}
	for _, r := range rebuilds {
		if err := w.AddRebuild(ctx, r); err != nil {
			return err
		}
	}
	return nil
}
