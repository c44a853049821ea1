package store

import (
	"context"

	"depgraph/internal/run"
)

// Alike counts the stored failures that have some run's signature.
type Alike struct {
	Runs     int
	Subjects int    // among those that name one
	Example  run.ID // the latest to arrive; 0 when there is none
	Same     run.ID // a run that was read from the same text, and so is not counted; 0 when there is none
}

// FailuresLike counts the other failures with a run's signature.
func (db *DB) FailuresLike(ctx context.Context, filter Filter, r *run.Run) (Alike, error) {
	// Beside max, SQLite takes the bare column from the same row.
	others := `SELECT count(*), count(DISTINCT r.subject), coalesce(r.id, 0), coalesce(max(r.seq), 0)
		FROM run r WHERE r.signature = ? AND r.digest <> ? AND ` + filter.sql()
	var alike Alike
	var latest int64
	arguments := []any{r.Failure.Signature, int64(r.Log.Digest)}
	if err := db.one(ctx, others, arguments, &alike.Runs, &alike.Subjects, &alike.Example, &latest); err != nil {
		return alike, err
	}
	// Its id differs where it was ingested with a label, a time or the like. The same id comes first.
	same := `SELECT coalesce((SELECT r.id FROM run r WHERE r.signature = ? AND r.digest = ? AND ` + filter.sql() + `
		ORDER BY r.id = ? DESC, r.seq DESC LIMIT 1), 0)`
	return alike, db.one(ctx, same, append(arguments, int64(r.ID)), &alike.Same)
}
