package ingest

import (
	"cmp"
	"context"
	"errors"

	"depgraph/internal/crate"
	"depgraph/internal/run"
	"depgraph/internal/source"
	"depgraph/internal/store"
)

// merger copies in another database. Ids are the same everywhere, so the order of merges does not matter.
type merger struct {
	*session
	from    *store.DB
	renamed map[run.ID]run.ID // CI jobs that are here under the id of another route
}

func (s *session) merge(ctx context.Context, path string) (err error) {
	from, err := store.OpenUnchanged(ctx, path)
	if err != nil {
		s.refuse(path, "cannot be merged: "+err.Error())
		return nil
	}
	defer func() { err = errors.Join(err, from.Close()) }()
	if s.Rules != "" || len(s.Labels) > 0 {
		s.warn(path, "its runs keep their labels and diagnoses, since --label and --rules are for logs; "+
			"`depgraph ingest --reparse --rules FILE` applies rules to stored runs")
	}
	m := &merger{session: s, from: from, renamed: map[run.ID]run.ID{}}
	for _, step := range []func(context.Context) error{
		m.copyRetired, m.copyRuns, m.copyNotes, m.copyLockfiles, m.copyIndexEdges, m.copyIndex,
		m.copyProofs, m.copyMarks, m.copyFetched,
	} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (m *merger) copyRetired(ctx context.Context) error {
	retired, err := m.from.Retired(ctx)
	for identity := range retired {
		if err := retirement(identity).do(ctx, m.session); err != nil {
			return err
		}
	}
	return err
}

func (m *merger) copyRuns(ctx context.Context) error {
	detail := store.WithPackages | store.WithLog
	if m.KeepLogs == KeepNone {
		detail = store.WithPackages
	}
	return m.from.Sightings(ctx, detail, func(r *run.Run) error {
		if !m.inShard(r, source.CraterPath{}) {
			return nil
		}
		// Which lockfile is its own is decided anew, among those of both databases.
		r.Lockfile, r.FittingLockfiles = 0, 0
		r.Packages[run.PhaseLocked] = nil
		m.summary.Bytes += int64(r.Log.Size)
		theirs := r.ID
		ours, err := m.add(ctx, r)
		if ours != theirs {
			m.renamed[theirs] = ours
		}
		return cmp.Or(err, m.pace(ctx))
	})
}

func (m *merger) copyNotes(ctx context.Context) error {
	notes, err := m.from.Notes(ctx)
	for _, note := range notes {
		if err := m.writer.AddNote(ctx, note); err != nil {
			return err
		}
	}
	return err
}

func (m *merger) copyLockfiles(ctx context.Context) error {
	count, err := m.writer.CopyLockfiles(ctx, m.from, m.renamed)
	m.summary.Lockfiles += count
	return err
}

func (m *merger) copyProofs(ctx context.Context) error { return m.writer.MergeProofs(ctx, m.from) }

func (m *merger) copyMarks(ctx context.Context) error { return m.writer.MergeMarks(ctx, m.from) }

// copyIndexEdges copies the edges that did not come with a lockfile.
func (m *merger) copyIndexEdges(ctx context.Context) error {
	packages, err := m.from.Packages(ctx)
	if err != nil {
		return err
	}
	return m.from.Edges(ctx, func(from store.PackageID, source crate.EdgeSource, ids []store.PackageID) error {
		if source != crate.FromIndex {
			return nil
		}
		to := make([]crate.Package, len(ids))
		for i, id := range ids {
			to[i] = packages[id]
		}
		return m.writer.AddEdges(ctx, source, packages[from], to)
	})
}

// copyIndex takes over the other database's index where this one has none, so that it serves all the runs.
func (m *merger) copyIndex(ctx context.Context) error {
	theirs, err := m.from.Index(ctx)
	if theirs == "" {
		return err
	}
	ours, err := m.writer.Index(ctx)
	if ours != "" || err != nil {
		return err
	}
	return m.writer.SetIndex(ctx, theirs)
}
