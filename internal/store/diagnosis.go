package store

import (
	"context"
	"encoding/json"
	"errors"

	"depgraph/internal/run"
)

// A run's Ruling and Outdated say where its diagnosis came from. Few runs have either, and they matter only when
// a run is rewritten. So they are read and written apart, and the many other reads and writes are spared them.

func (db *DB) readDiagnosisOrigin(ctx context.Context, r *run.Run) error {
	var ruling string
	err := db.one(ctx, "SELECT ruling, outdated IS NOT NULL FROM run WHERE id = ?", []any{r.ID}, orEmpty(&ruling), &r.Outdated)
	if err != nil || ruling == "" {
		return err
	}
	return json.Unmarshal([]byte(ruling), &r.Ruling)
}

// writeDiagnosisOrigin completes a row that was just inserted.
func (w *Writer) writeDiagnosisOrigin(ctx context.Context, seq int64, r *run.Run) (err error) {
	if r.Outdated {
		err = w.do(ctx, "UPDATE run SET outdated = 1 WHERE seq = ?", seq)
	}
	if err != nil || r.Ruling == (run.Ruling{}) {
		return err
	}
	ruling, err := json.Marshal(r.Ruling)
	return errors.Join(err, w.do(ctx, "UPDATE run SET ruling = ? WHERE seq = ?", string(ruling), seq))
}

// Sightings reads every run, with all that it takes to add it to another database.
func (db *DB) Sightings(ctx context.Context, detail Detail, visit func(*run.Run) error) error {
	return db.sightings(ctx, "1", nil, detail, visit)
}

func (db *DB) sightings(ctx context.Context, where string, args []any, detail Detail, visit func(*run.Run) error) error {
	return db.records(ctx, where, args, detail, func(r *run.Run) error {
		if err := db.readDiagnosisOrigin(ctx, r); err != nil {
			return err
		}
		return visit(r)
	})
}

// sighting reads the whole of one run, so that it can be written back.
func (db *DB) sighting(ctx context.Context, id run.ID) (*run.Run, error) {
	r, err := db.Record(ctx, id, WithPackages|WithLog)
	if err != nil {
		return nil, err
	}
	return r, db.readDiagnosisOrigin(ctx, r)
}
