package store

import (
	"context"

	"depgraph/internal/run"
)

// A run's lockfile, its partner and its inferred packages depend on other inputs, which may
// come before or after it. So they are worked out at the end of each ingest, for the runs that
// are new or that something has happened to. The database records which those are, so that
// the next ingest finishes the work of one that was killed.

// unsettledSeqs selects those runs.
const unsettledSeqs = `(SELECT seq FROM run WHERE seq > (SELECT settled_run FROM state)
	UNION ALL SELECT seq FROM unsettled)`

func (w *Writer) unsettle(ctx context.Context, seq int64) error {
	return w.do(ctx, "INSERT OR IGNORE INTO unsettled VALUES (?)", seq)
}

// Settlement is the work at the end of an ingest.
type Settlement struct {
	Links    Links
	Unpaired int // runs that have rivals for a partner, and nothing to choose by

	lastSeq  int64
	revisits []int64
}

// Settle gives the unsettled runs their lockfiles and partners. They stay unsettled until MarkSettled.
func (w *Writer) Settle(ctx context.Context) (*Settlement, error) {
	if err := w.begin(ctx); err != nil {
		return nil, err
	}
	if err := w.setCache(ctx, largestCache); err != nil { // a subject's runs may lie anywhere
		return nil, err
	}
	if err := w.unsettleOffered(ctx); err != nil {
		return nil, err
	}
	if err := w.unsettleSameProjects(ctx); err != nil {
		return nil, err
	}
	s := &Settlement{lastSeq: w.nextSeq - 1}
	var err error
	if s.revisits, err = column[int64](ctx, w.DB, "SELECT seq FROM unsettled"); err != nil {
		return nil, err
	}
	if s.Links, err = w.link(ctx); err != nil {
		return nil, err
	}
	s.Unpaired, err = w.pairRivals(ctx)
	return s, err
}

// ReviseUnsettled is Revise for the unsettled runs and the others of their subjects.
func (w *Writer) ReviseUnsettled(ctx context.Context, detail Detail, change func(*run.Run) error) error {
	if err := w.begin(ctx); err != nil {
		return err
	}
	for _, statement := range []string{
		"CREATE TEMP TABLE IF NOT EXISTS revised (seq INTEGER PRIMARY KEY)",
		"DELETE FROM revised",
		"INSERT OR IGNORE INTO revised SELECT seq FROM " + unsettledSeqs,
		"INSERT OR IGNORE INTO revised SELECT seq FROM run WHERE subject IN (SELECT subject FROM run WHERE seq IN revised)",
	} {
		if err := w.do(ctx, statement); err != nil {
			return err
		}
	}
	return w.revise(ctx, "EXISTS (SELECT 1 FROM revised WHERE seq = r.seq)", detail, change)
}

// HasUnsettled reports whether any run is new or has changed since the last settlement.
func (db *DB) HasUnsettled(ctx context.Context) (found bool, err error) {
	err = db.one(ctx, "SELECT EXISTS "+unsettledSeqs, nil, &found)
	return found, err
}

// MarkSettled ends a settlement. What another ingest has added meanwhile stays unsettled.
func (w *Writer) MarkSettled(ctx context.Context, s *Settlement) error {
	if err := w.begin(ctx); err != nil {
		return err
	}
	for _, seq := range s.revisits {
		if err := w.do(ctx, "DELETE FROM unsettled WHERE seq = ?", seq); err != nil {
			return err
		}
	}
	return w.do(ctx, `UPDATE state
		SET settled_run = max(settled_run, min(?, (SELECT coalesce(max(seq), 0) FROM run)))`, s.lastSeq)
}
