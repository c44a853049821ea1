package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"depgraph/internal/crate"
	"depgraph/internal/run"
)

// upgrade brings a file to today's format.
func upgrade(ctx context.Context, path string) error {
	w, err := Create(ctx, path)
	if err != nil {
		return err
	}
	return w.Close()
}

// openUpgradedCopy reads a database of an older format without changing it.
func openUpgradedCopy(ctx context.Context, path string) (*DB, error) {
	folder, err := os.MkdirTemp("", "depgraph-")
	if err != nil {
		return nil, copyFailed(path, err)
	}
	db, err := upgradeCopy(ctx, path, filepath.Join(folder, DefaultPath))
	if err != nil {
		return nil, errors.Join(copyFailed(path, err), os.RemoveAll(folder))
	}
	db.Path, db.temporary = path, folder
	return db, nil
}

func copyFailed(path string, err error) error {
	return fmt.Errorf("%s has an older format and was left as it is, but no upgraded copy could be made (%w); "+
		"if the disk is full, free some space or set TMPDIR to a folder on another", path, err)
}

func upgradeCopy(ctx context.Context, path, copied string) (*DB, error) {
	original, err := openReader(ctx, path, nil)
	if err != nil {
		return nil, err
	}
	_, err = original.conn.ExecContext(ctx, "COMMIT; VACUUM INTO ?", copied)
	if err := errors.Join(err, original.Close()); err != nil {
		return nil, err
	}
	asTheOriginal := OnUpgrade(ctx, func(progress Upgrade) {
		progress.Path = "a temporary copy of " + path
		tellUpgrade(ctx, progress)
	})
	if err := upgrade(asTheOriginal, copied); err != nil {
		return nil, err
	}
	return openReader(ctx, copied, nil)
}

// refresh does to the stored runs what this release would have done, had it read their logs itself.
func (w *Writer) refresh(ctx context.Context, from int) error {
	if err := w.runScript(ctx, "migrations/before_reread.sql"); err != nil {
		return err
	}
	if err := w.rereadKeptLogs(ctx, from); err != nil {
		return err
	}
	tellUpgrade(ctx, Upgrade{Path: w.Path, Stage: Masking})
	if err := w.runScript(ctx, "migrations/after_reread.sql"); err != nil {
		return err
	}
	// The script may have deleted some of these rows.
	clear(w.settings)
	clear(w.origins)
	// The runs stay unsettled, since only the next ingest can infer their packages from the index again.
	_, err := w.Settle(ctx)
	return err
}

// finishFormat1 does the part of the upgrade from format 1 that SQL cannot.
func (w *Writer) finishFormat1(ctx context.Context) error {
	if err := w.moveFormat1Lockfiles(ctx); err != nil {
		return err
	}
	return w.keyPairs(ctx)
}

func (w *Writer) moveFormat1Lockfiles(ctx context.Context) error {
	l := Lockfile{lacksCommits: true}
	var subject string
	var graph []byte
	move := func() error {
		l.Resolution = &crate.Resolution{}
		if err := json.Unmarshal(graph, l.Resolution); err != nil {
			return fmt.Errorf("the stored lockfile %s is damaged (%w); ingest the sources into a new database", l.Source, err)
		}
		id, err := w.AddLockfile(ctx, l)
		if err != nil {
			return err
		}
		return w.OfferLockfile(ctx, id, l.Resolution, crate.ParsePackage(subject))
	}
	err := w.each(ctx, "SELECT source, subject, graph FROM format1_lockfile", nil, []any{&l.Source, &subject, &graph}, move)
	if err != nil {
		return err
	}
	return w.do(ctx, "DROP TABLE format1_lockfile")
}

func (w *Writer) keyPairs(ctx context.Context) error {
	const query = `SELECT r.seq, r.subject, r.subject_version, s.experiment, s.side
		FROM run r CROSS JOIN setting s ON s.id = r.setting WHERE s.side <> '' ORDER BY r.seq`
	var seq int64
	var subject crate.Package
	var s run.Setting
	into := []any{&seq, orEmpty(&subject.Name), orEmpty(&subject.Version), &s.Experiment, orEmpty(&s.Side)}
	return w.each(ctx, query, nil, into, func() error {
		return w.do(ctx, "UPDATE run SET pair_key = ? WHERE seq = ?", int64(pairKey(s.Side, s.Experiment, subject)), seq)
	})
}
