package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/bits-and-blooms/bitset"
	sqlite3 "modernc.org/sqlite/lib"

	"depgraph/internal/crate"
	"depgraph/internal/run"
)

// Writer adds to a database in batches. Each batch is a transaction of whole runs, so
// a killed ingest loses only its last batch, and another ingest can take its turn between two.
type Writer struct {
	*DB
	isNew   bool     // the database is: see newfile.go
	flusher *flusher // during its first batch

	// The state of the open batch.
	inBatch     bool
	changed     bool // so that the database gets a new revision
	nextSeq     int64
	releasedRun int64 // the last seq that came from format 1
	retired     map[Identity]bool
	postings    postingBuilder
	stale       map[int64]bool // chunks whose postings must be rebuilt
	offeredTo   map[crate.Package]bool

	// What this writer has added.
	own   bitset.BitSet // by seq
	added Tally

	// What it has seen before, and need not look up or write again.
	packages       map[crate.Package]PackageID
	settings       map[run.Setting]int64
	origins        map[string]int64
	notes          map[Note]bool
	edges          map[crate.EdgeSource]*adjacency
	storedPackages int // those that it had to look up

	// Scratch space, to spare each run its allocations.
	lists  [run.PhaseCount][]PackageID
	args   []any
	buffer []byte
	idSet  bitset.BitSet
}

// Create opens a database for writing, and makes or upgrades it if need be.
func Create(ctx context.Context, path string) (*Writer, error) {
	path = cmp.Or(path, DefaultPath)
	format, err := probe(ctx, path)
	if err != nil {
		return nil, err
	}
	db, err := connect(ctx, path, "mode=rwc", registerMasks)
	if err != nil {
		return nil, explain(path, err)
	}
	w := newWriter(db)
	w.isNew = format == 0
	if err := w.prepare(ctx); err != nil {
		return nil, explain(path, errors.Join(err, db.Close(), w.closeFlusher()))
	}
	return w, nil
}

func newWriter(db *DB) *Writer {
	return &Writer{
		DB:        db,
		stale:     map[int64]bool{},
		offeredTo: map[crate.Package]bool{},
		packages:  map[crate.Package]PackageID{},
		settings:  map[run.Setting]int64{},
		origins:   map[string]int64{},
		notes:     map[Note]bool{},
		edges:     map[crate.EdgeSource]*adjacency{},
	}
}

func (w *Writer) prepare(ctx context.Context) error {
	if w.isNew {
		if err := w.do(ctx, "PRAGMA synchronous = OFF"); err != nil {
			return err
		}
	}
	defer tellUpgrade(ctx, Upgrade{Path: w.Path, Stage: Ended})
	if err := w.migrate(ctx); err != nil {
		return err
	}
	if err := w.vacuum(ctx); err != nil {
		return err
	}
	w.own.ClearAll() // the runs that an upgrade adds are not this writer's
	w.added = Tally{}
	if w.isNew {
		return w.beginFirstBatch(ctx)
	}
	if err := w.useWriteAheadLog(ctx); err != nil {
		return err
	}
	return w.do(ctx, "PRAGMA synchronous = NORMAL")
}

// useWriteAheadLog lets readers work during an ingest. When two connections switch
// at once SQLite refuses one without waiting, so that one tries again.
func (db *DB) useWriteAheadLog(ctx context.Context) error {
	for {
		_, err := db.conn.ExecContext(ctx, "PRAGMA journal_mode = WAL")
		if errorCode(err) != sqlite3.SQLITE_BUSY {
			return err
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// Close drops what was not committed, and sees the rest onto the disk.
func (w *Writer) Close() error {
	var err error
	if w.isNew && !w.inBatch {
		err = w.flushNewFile()
	}
	return errors.Join(w.Explain(err), w.DB.Close(), w.closeFlusher())
}

// Explain adds the database's name and a remedy to an error from SQLite.
func (db *DB) Explain(err error) error { return explain(db.Path, err) }

// begin opens a batch, unless one is open.
func (w *Writer) begin(ctx context.Context) error {
	if w.inBatch {
		return nil
	}
	if err := w.lock(ctx, "BEGIN IMMEDIATE"); err != nil {
		return err
	}
	return w.enterBatch(ctx)
}

// enterBatch reads what other writers may have changed since the last batch.
func (w *Writer) enterBatch(ctx context.Context) (err error) {
	w.inBatch = true
	err = w.one(ctx, "SELECT (SELECT coalesce(max(seq), 0) + 1 FROM run), released_run FROM state", nil,
		&w.nextSeq, &w.releasedRun)
	if err != nil {
		return err
	}
	if err := w.sizeCache(ctx); err != nil {
		return err
	}
	w.postings.reset(w.nextSeq)
	w.retired, err = w.Retired(context.WithoutCancel(ctx))
	return err
}

// sizeCache makes room for the two indexes of the runs, which are written all over. Other pages are written
// once, and a small cache sends them on while the workers are still busy, not in a wait at the end.
func (w *Writer) sizeCache(ctx context.Context) error {
	const indexBytesPerRun, least = 50, 8 << 20
	return w.setCache(ctx, min(least+w.nextSeq*indexBytesPerRun, largestCache))
}

const largestCache = 56 << 20

// setCache sets the size of SQLite's cache until the next batch.
func (w *Writer) setCache(ctx context.Context, bytes int64) error {
	_, err := w.conn.ExecContext(context.WithoutCancel(ctx), fmt.Sprintf("PRAGMA cache_size = -%d", bytes>>10))
	return err
}

// Commit ends the batch, if one is open.
func (w *Writer) Commit(ctx context.Context) error {
	if !w.inBatch {
		return nil
	}
	ctx = context.WithoutCancel(ctx)
	if err := w.flush(ctx); err != nil {
		return err
	}
	if w.changed {
		if err := w.do(ctx, "UPDATE state SET revision = random()"); err != nil {
			return err
		}
	}
	w.inBatch, w.changed = false, false
	if w.flusher != nil {
		return w.commitFirstBatch(ctx)
	}
	return w.do(ctx, "COMMIT")
}

// flush writes what the batch has gathered in memory.
func (w *Writer) flush(ctx context.Context) error {
	if err := w.flushEdges(ctx); err != nil {
		return err
	}
	if err := w.unsettleOffered(ctx); err != nil {
		return err
	}
	if err := w.flushPostings(ctx); err != nil {
		return err
	}
	for chunk := range w.stale {
		if err := w.rebuildPostings(ctx, chunk); err != nil {
			return err
		}
	}
	clear(w.stale)
	return nil
}
