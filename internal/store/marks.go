package store

import (
	"context"
	"slices"
	"time"

	"depgraph/internal/run"
)

// Mark is what was decided about an issue.
type Mark struct {
	Issue  string
	Status string
	URL    string
	Note   string
	Time   time.Time
	Runs   []run.ID // those that the issue had
}

// Marks returns every mark by its issue's id, with those that were taken back.
func (db *DB) Marks(ctx context.Context) (map[string]Mark, error) {
	marks := map[string]Mark{}
	var mark Mark
	var nanoseconds int64
	into := []any{&mark.Issue, &mark.Status, &mark.URL, &mark.Note, &nanoseconds, (*jsonList[run.ID])(&mark.Runs)}
	err := db.each(ctx, "SELECT issue, status, url, note, marked_at, runs FROM mark", nil, into, func() error {
		mark.Time = time.Unix(0, nanoseconds)
		marks[mark.Issue] = mark
		return nil
	})
	return marks, err
}

// AddMark stores a mark, unless its issue has a later one. Two of the same
// moment are settled by their text, so that the order of merges never matters.
// No analysis reads marks, so the database's revision stays, and with it the cache.
func (w *Writer) AddMark(ctx context.Context, mark Mark) error {
	if err := w.begin(ctx); err != nil {
		return err
	}
	return w.do(ctx, `
		INSERT INTO mark (issue, status, url, note, marked_at, runs) VALUES (?, ?, ?, ?, ?, ?)
		ON CONFLICT (issue) DO UPDATE
		SET status = excluded.status, url = excluded.url, note = excluded.note, marked_at = excluded.marked_at,
			runs = excluded.runs
		WHERE (excluded.marked_at, excluded.status, excluded.url, excluded.note) > (marked_at, status, url, note)`,
		mark.Issue, mark.Status, mark.URL, mark.Note, mark.Time.UnixNano(), jsonList[run.ID](mark.Runs))
}

// MergeMarks adds another database's marks.
func (w *Writer) MergeMarks(ctx context.Context, other *DB) error {
	marks, err := other.Marks(ctx)
	if err != nil {
		return err
	}
	for _, mark := range marks {
		if err := w.AddMark(ctx, mark); err != nil {
			return err
		}
	}
	return nil
}

// FailuresWith returns the runs that have any version of a crate and fail in one way. It leaves out the start side.
func (db *DB) FailuresWith(ctx context.Context, name string, kind run.Kind) ([]run.ID, error) {
	versions, err := column[int64](ctx, db, "SELECT id FROM package WHERE name = ?", name)
	if err != nil {
		return nil, err
	}
	var users jsonList[int64]
	segments := segmentIDs{}
	for _, version := range versions {
		byPhase, err := db.runsWith(ctx, PackageID(version), segments)
		if err != nil {
			return nil, err
		}
		users = append(users, slices.Concat(byPhase[:]...)...)
	}
	return column[run.ID](ctx, db, `SELECT r.id FROM run r CROSS JOIN setting s ON s.id = r.setting
		WHERE r.id IN (SELECT value FROM json_each(?)) AND r.kind = ? AND s.side <> 'start'`, users, string(kind))
}
