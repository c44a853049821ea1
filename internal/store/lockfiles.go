package store

import (
	"cmp"
	"context"

	"depgraph/internal/crate"
	"depgraph/internal/run"
)

// Lockfile is a resolved workspace, from Cargo.lock or `cargo metadata`.
type Lockfile struct {
	Source string
	*crate.Resolution

	packages     []*run.Dependency // beside the nodes, in one that was read
	lacksCommits bool              // format 1 or 2 stored it, without the commits of its git dependencies
}

// AddLockfile stores a lockfile with its edges. It belongs to no run until it is offered or given.
func (w *Writer) AddLockfile(ctx context.Context, l Lockfile) (run.LockfileID, error) {
	if err := w.begin(ctx); err != nil {
		return 0, err
	}
	var digest run.Digest
	digest, w.buffer = graphDigest(w.buffer, l.Resolution)
	known, err := column[run.LockfileID](ctx, w.DB, "SELECT id FROM lockfile WHERE digest = ?", digest)
	if err != nil {
		return 0, err
	}
	if len(known) > 0 {
		return known[0], nil
	}

	ids := make([]PackageID, len(l.Nodes))
	for i, node := range l.Nodes {
		if ids[i], err = w.packageID(ctx, node.Package()); err != nil {
			return 0, err
		}
	}
	edges := w.edgesOf(l.Resolution.Source)
	var needs []PackageID
	for i, node := range l.Nodes {
		needs = needs[:0]
		for _, position := range node.Deps {
			needs = append(needs, ids[position])
		}
		edges.add(ids[i], needs)
	}

	w.changed = true
	w.buffer = encodeGraph(w.buffer[:0], l.Resolution, ids)
	result, err := w.exec(ctx, "INSERT INTO lockfile (digest, source, kind, graph, lacks_commits) VALUES (?, ?, ?, ?, ?)",
		int64(digest), l.Source, string(l.Resolution.Source), w.buffer, l.lacksCommits)
	return run.LockfileID(result.lastID), err
}

// OfferLockfile makes a lockfile a candidate for the runs of a subject that the user
// has named. Without one, it is for the runs of its workspace's members.
func (w *Writer) OfferLockfile(ctx context.Context, id run.LockfileID, l *crate.Resolution, named crate.Package) error {
	if named.Name != "" {
		return w.offer(ctx, id, named, true)
	}
	for _, node := range l.Nodes {
		if !node.Member {
			continue
		}
		if err := w.offer(ctx, id, node.Package(), false); err != nil {
			return err
		}
	}
	return nil
}

func (w *Writer) offer(ctx context.Context, id run.LockfileID, subject crate.Package, named bool) error {
	if err := w.begin(ctx); err != nil {
		return err
	}
	w.offeredTo[subject] = true
	return w.do(ctx, "INSERT OR IGNORE INTO lockfile_subject VALUES (?, ?, ?, ?)",
		subject.Name, subject.Version, int64(id), named)
}

// unsettleOffered marks the runs to which lockfiles were offered: once for a subject, however many it got.
func (w *Writer) unsettleOffered(ctx context.Context) error {
	if len(w.offeredTo) == 0 {
		return nil
	}
	names := map[string]bool{}
	for subject := range w.offeredTo {
		names[subject.Name] = true
		err := w.do(ctx, `INSERT OR IGNORE INTO unsettled
			SELECT seq FROM run WHERE subject = ? AND ? IN ('', subject_version)`, subject.Name, subject.Version)
		if err != nil {
			return err
		}
	}
	clear(w.offeredTo)
	repositories, err := column[string](ctx, w.DB, "SELECT DISTINCT repository FROM provenance WHERE repository IS NOT NULL")
	if err != nil {
		return err
	}
	for _, repository := range repositories {
		if !names[repository] && !names[crateNamedAfter(repository)] {
			continue
		}
		err := w.do(ctx, "INSERT OR IGNORE INTO unsettled SELECT seq FROM provenance WHERE repository = ?", repository)
		if err != nil {
			return err
		}
	}
	return nil
}

// Gift is how a lockfile came with a run's log.
type Gift bool

// The ways of giving a lockfile.
const (
	Beside   Gift = false // it lay beside the log
	Outright Gift = true  // it was said to be the run's
)

// GiveLockfile records that a lockfile came with a run's log.
func (w *Writer) GiveLockfile(ctx context.Context, to run.ID, id run.LockfileID, gift Gift) error {
	if err := w.begin(ctx); err != nil {
		return err
	}
	err := w.do(ctx, "INSERT OR IGNORE INTO lockfile_given VALUES (?, ?, ?)", int64(to), int64(id), bool(gift))
	if err != nil {
		return err
	}
	return w.do(ctx, "INSERT OR IGNORE INTO unsettled SELECT seq FROM run WHERE id = ?", int64(to))
}

func (w *Writer) moveGivenLockfiles(ctx context.Context, from, to run.ID) error {
	if err := w.do(ctx, "UPDATE OR REPLACE lockfile_given SET run = ? WHERE run = ?", int64(to), int64(from)); err != nil {
		return err
	}
	return w.do(ctx, "INSERT OR IGNORE INTO unsettled SELECT seq FROM run WHERE id = ?", int64(to))
}

func (db *DB) lockfile(ctx context.Context, id run.LockfileID) (Lockfile, error) {
	l := Lockfile{Resolution: &crate.Resolution{}}
	var graph []byte
	err := db.one(ctx, "SELECT source, kind, graph, lacks_commits FROM lockfile WHERE id = ?", []any{id},
		&l.Source, orEmpty(&l.Resolution.Source), &graph, &l.lacksCommits)
	if err != nil {
		return Lockfile{}, err
	}
	l.Nodes, l.packages, err = db.decodeGraph(ctx, graph)
	return l, err
}

// LockfileOf returns a run's own lockfile, or nil.
func (db *DB) LockfileOf(ctx context.Context, r *run.Run) (*crate.Resolution, error) {
	if r.Lockfile == 0 {
		return nil, nil
	}
	l, err := db.lockfile(ctx, r.Lockfile)
	return l.Resolution, err
}

// FirstLockfile returns the first lockfile that was stored, whether or not a run has it.
func (db *DB) FirstLockfile(ctx context.Context) (*crate.Resolution, error) {
	ids, err := column[run.LockfileID](ctx, db, "SELECT coalesce(min(id), 0) FROM lockfile")
	if err != nil {
		return nil, err
	}
	l, err := db.lockfile(ctx, ids[0])
	return l.Resolution, err
}

// CopyLockfiles brings in another database's lockfiles, with whose they may be, and counts them.
// renamed gives the id here of each of its runs that has another one there.
func (w *Writer) CopyLockfiles(ctx context.Context, from *DB, renamed map[run.ID]run.ID) (int, error) {
	theirs, err := column[run.LockfileID](ctx, from, "SELECT id FROM lockfile")
	if err != nil {
		return 0, err
	}
	ours := make(map[run.LockfileID]run.LockfileID, len(theirs))
	for _, id := range theirs {
		l, err := from.lockfile(ctx, id)
		if err != nil {
			return 0, err
		}
		if ours[id], err = w.AddLockfile(ctx, l); err != nil {
			return 0, err
		}
	}

	var id run.LockfileID
	var subject crate.Package
	var named bool
	err = from.each(ctx, "SELECT name, version, lockfile, named FROM lockfile_subject", nil,
		[]any{&subject.Name, &subject.Version, &id, &named},
		func() error { return w.offer(ctx, ours[id], subject, named) })
	if err != nil {
		return 0, err
	}

	var to run.ID
	var outright bool
	err = from.each(ctx, "SELECT run, lockfile, outright FROM lockfile_given", nil, []any{&to, &id, &outright},
		func() error { return w.GiveLockfile(ctx, cmp.Or(renamed[to], to), ours[id], Gift(outright)) })
	return len(theirs), err
}
