package store

import (
	"cmp"
	"context"

	"depgraph/internal/lockmatch"
	"depgraph/internal/run"
)

// timedRuns gives the runs that have a time, with their project: the repository, or else the subject.
const timedRuns = `(SELECT r.seq, r.id, p.started_at, p.repository, r.subject, coalesce(p.repository, r.subject) AS project
	FROM provenance p JOIN run r ON r.seq = p.seq WHERE p.started_at IS NOT NULL)`

// unsettleSameProjects marks the other runs of each project that has an unsettled run,
// since what one run printed bears on the lockfiles of those before and after it.
func (w *Writer) unsettleSameProjects(ctx context.Context) error {
	return w.do(ctx, `INSERT OR IGNORE INTO unsettled
		SELECT seq FROM `+timedRuns+` WHERE EXISTS (SELECT 1 FROM lockfile_subject)
			AND seq <= (SELECT settled_run FROM state)
			AND project IN (SELECT project FROM `+timedRuns+` WHERE seq IN `+unsettledSeqs+`)`)
}

// timeline returns what a run's project has printed over time, or nil for a run that has no time.
func (l *linker) timeline(ctx context.Context, r *run.Run) (*lockmatch.Timeline, error) {
	if r.StartedAt.IsZero() {
		return nil, nil
	}
	project := cmp.Or(r.Repository, r.Subject.Name)
	if known := l.timelines[project]; known != nil {
		return known, nil
	}
	condition := "repository = ?"
	if r.Repository == "" {
		condition = "repository IS NULL AND subject = ?"
	}
	ids, err := column[run.ID](ctx, l.DB, "SELECT id FROM "+timedRuns+" WHERE "+condition+" ORDER BY started_at, id", project)
	if err != nil {
		return nil, err
	}
	timeline := lockmatch.NewTimeline()
	l.timelines[project] = timeline
	return timeline, l.eachRun(ctx, ids, func(other *run.Run) error {
		timeline.Add(other)
		return nil
	})
}
