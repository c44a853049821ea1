package store

import (
	"context"
	"time"

	"depgraph/internal/run"
)

const provenanceColumns = `job_key, started_at, job, attempt, repository, commit_id, branch, url, rustc, runner,
	pull_request, workflow, author, cache, command, members`

var insertProvenance = insertInto("provenance", "seq, "+provenanceColumns)

func (w *Writer) insertProvenance(ctx context.Context, seq int64, r *run.Run) error {
	p := &r.Provenance
	if *p == (run.Provenance{}) && r.Log.JobKey == 0 {
		return nil
	}
	startedAt := ""
	if !p.StartedAt.IsZero() {
		startedAt = p.StartedAt.UTC().Format(time.RFC3339)
	}
	return w.do(ctx, insertProvenance, seq, numberOrNull(r.Log.JobKey), orNull(startedAt), orNull(p.Job),
		numberOrNull(p.Attempt), orNull(p.Repository), orNull(p.Commit), orNull(p.Branch), orNull(p.URL),
		orNull(p.Rustc), orNull(p.Runner), p.PullRequest, orNull(p.Workflow), orNull(p.Author), orNull(p.Cache),
		orNull(p.Command), orNull(p.Members))
}

// addProvenance gives runs the rows of the table provenance that pass a condition. runAt returns nil for a run
// that is not wanted.
func (db *DB) addProvenance(ctx context.Context, where string, args []any, runAt func(seq int64) *run.Run) error {
	var seq int64
	var jobKey run.ID
	var p run.Provenance
	var startedAt string
	into := []any{
		&seq, orZero(&jobKey), orEmpty(&startedAt), orEmpty(&p.Job), orZero(&p.Attempt), orEmpty(&p.Repository),
		orEmpty(&p.Commit), orEmpty(&p.Branch), orEmpty(&p.URL), orEmpty(&p.Rustc), orEmpty(&p.Runner),
		&p.PullRequest, orEmpty(&p.Workflow), orEmpty(&p.Author), orEmpty(&p.Cache), orEmpty(&p.Command),
		orEmpty(&p.Members),
	}
	return db.each(ctx, "SELECT seq, "+provenanceColumns+" FROM provenance WHERE "+where, args, into, func() (err error) {
		r := runAt(seq)
		if r == nil {
			return nil
		}
		r.Provenance, r.Log.JobKey = p, jobKey
		if startedAt != "" {
			r.StartedAt, err = time.Parse(time.RFC3339, startedAt)
		}
		return err
	})
}
