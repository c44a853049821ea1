package store

import (
	"context"
	"database/sql/driver"

	"depgraph/internal/crate"
	"depgraph/internal/run"
)

// SetInferred replaces the packages that the index says a run needed, and that it did not print.
func (w *Writer) SetInferred(ctx context.Context, r *run.Run, inferred []crate.Package) error {
	if err := w.begin(ctx); err != nil {
		return err
	}
	list, err := w.packageSet(ctx, run.Dependencies(inferred))
	if err != nil {
		return err
	}
	return w.updatePackages(ctx, r.ID, "UPDATE run SET inferred = ?2 WHERE seq = ?1 AND inferred IS NOT ?2", list)
}

// updatePackages runs an update that may change a run's packages. Its first parameter is the run's seq.
func (w *Writer) updatePackages(ctx context.Context, id run.ID, update string, values ...any) error {
	seq, err := w.seqOf(ctx, id)
	if err != nil {
		return err
	}
	changed, err := inserted(w.exec(ctx, update, append([]any{seq}, values...)...))
	if changed {
		w.changed = true
		w.stale[seq/chunkSize] = true
	}
	return err
}

// packageSet returns the value of a column of packages that the log did not print: their ids in order, each once.
func (w *Writer) packageSet(ctx context.Context, packages []*run.Dependency) (driver.Value, error) {
	ids, err := w.dependencyIDs(ctx, make([]PackageID, 0, len(packages)), packages)
	if err != nil {
		return nil, err
	}
	// A run has hundreds, which a bit set puts in order in a fraction of the time of a sort.
	w.idSet.ClearAll()
	for _, id := range ids {
		w.idSet.Set(uint(id))
	}
	ids = ids[:0]
	for id := range w.idSet.EachSet() {
		ids = append(ids, PackageID(id))
	}
	w.buffer = appendIDList(w.buffer[:0], ids)
	return orNull(string(w.buffer)), nil
}

// Index returns the registry index that the runs' packages are inferred from, or "".
func (db *DB) Index(ctx context.Context) (location string, err error) {
	err = db.one(ctx, "SELECT registry_index FROM state", nil, orEmpty(&location))
	return location, err
}

// SetIndex records the registry index, and makes every run due to be inferred from it.
func (w *Writer) SetIndex(ctx context.Context, location string) error {
	if err := w.begin(ctx); err != nil {
		return err
	}
	return w.do(ctx, "UPDATE state SET registry_index = ?, settled_run = 0", location)
}
