package store

import (
	"context"
	"path"
	"slices"

	"depgraph/internal/crate"
	"depgraph/internal/lockmatch"
	"depgraph/internal/run"
)

// Links says what came of giving the unsettled runs their lockfiles.
type Links struct {
	Uncertain  int                     // runs that several lockfiles fit
	Refused    []string                // the sources of the runs that contradict a lockfile given outright
	Considered map[run.LockfileID]bool // lockfiles that were a candidate for some run
	Used       map[run.LockfileID]bool // those that fit one
}

// linker gives runs their lockfiles. It takes them subject by subject, so that each lockfile is read once.
type linker struct {
	*Writer
	Links
	subject crate.Package // with repository, whose candidates are at hand
	// repository is that of a CI job.
	repository string
	named      pool                           // offered by --subject
	members    pool                           // offered by a member of the workspace
	gifts      []Gift                         // the ways in which any run was given a lockfile, the surest first
	timelines  map[string]*lockmatch.Timeline // by project, as far as they have been needed
}

// pool is the candidates of the subject at hand.
type pool struct {
	subject    string
	ids        []run.LockfileID
	candidates *lockmatch.Candidates
}

func (w *Writer) link(ctx context.Context) (Links, error) {
	l := &linker{Writer: w, timelines: map[string]*lockmatch.Timeline{}}
	l.Considered, l.Used = map[run.LockfileID]bool{}, map[run.LockfileID]bool{}
	var possible bool
	if err := w.one(ctx, "SELECT EXISTS (SELECT 1 FROM lockfile)", nil, &possible); !possible {
		return l.Links, err
	}
	outright, err := column[int64](ctx, w.DB, "SELECT DISTINCT outright FROM lockfile_given ORDER BY outright DESC")
	if err != nil {
		return Links{}, err
	}
	for _, flag := range outright {
		l.gifts = append(l.gifts, flag == 1)
	}
	ids, err := column[run.ID](ctx, w.DB, `SELECT r.id FROM run r LEFT JOIN provenance p ON p.seq = r.seq
		WHERE r.seq IN `+unsettledSeqs+` AND (p.repository IS NOT NULL
			OR EXISTS (SELECT 1 FROM lockfile_subject WHERE name = r.subject)
			OR EXISTS (SELECT 1 FROM lockfile_given WHERE run = r.id))
		ORDER BY r.subject, p.repository, r.subject_version`)
	if err != nil {
		return Links{}, err
	}
	if err := w.eachRun(ctx, ids, func(r *run.Run) error { return l.linkRun(ctx, r) }); err != nil {
		return Links{}, err
	}
	l.noteUsed(l.named)
	l.noteUsed(l.members)
	return l.Links, nil
}

// eachRun visits some runs, with their packages, in the order given. The visitor may use the database.
func (db *DB) eachRun(ctx context.Context, ids []run.ID, visit func(*run.Run) error) error {
	const pageSize = 64 // reading the runs one by one takes half as long again
	const listed = "r.id IN (SELECT value FROM json_each(?))"
	for page := range slices.Chunk(ids, pageSize) {
		runs := make(map[run.ID]*run.Run, len(page))
		collect := func(r *run.Run) error {
			runs[r.ID] = r
			return nil
		}
		if err := db.records(ctx, listed, []any{jsonList[run.ID](page)}, WithPackages, collect); err != nil {
			return err
		}
		for _, id := range page {
			if err := visit(runs[id]); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *linker) linkRun(ctx context.Context, r *run.Run) error {
	match, err := l.match(ctx, r)
	if err != nil {
		return err
	}
	if match.Fitting > 1 {
		l.Uncertain++
	}
	if match.Completed != nil {
		// The copy is offered to no run. It gives this one's git dependencies their edges.
		if match.Own, err = l.AddLockfile(ctx, Lockfile{Source: r.Source(), Resolution: match.Completed}); err != nil {
			return err
		}
	}
	if match.Own != r.Lockfile || match.Fitting != r.FittingLockfiles {
		l.changed = true
		err := l.do(ctx, "UPDATE run SET lockfile = ?, fitting_lockfiles = ? WHERE id = ?",
			orNull(match.Own), orNull(int64(match.Fitting)), int64(r.ID))
		if err != nil {
			return err
		}
	}
	return l.setPhase(ctx, r.ID, run.PhaseLocked, match.Locked)
}

// match tries the ways in which a lockfile can be a run's, the surest first.
func (l *linker) match(ctx context.Context, r *run.Run) (lockmatch.Match, error) {
	for _, gift := range l.gifts {
		match, err := l.matchGiven(ctx, r, gift)
		if match.Fitting > 0 || err != nil {
			return match, err
		}
	}
	if err := l.turnTo(ctx, r); err != nil {
		return lockmatch.Match{}, err
	}
	for _, p := range []pool{l.named, l.members} {
		if p.candidates == nil {
			continue
		}
		timeline, err := l.timeline(ctx, r)
		if err != nil {
			return lockmatch.Match{}, err
		}
		if match := p.candidates.Match(r, timeline); match.Fitting > 0 {
			return match, nil
		}
	}
	return lockmatch.Match{}, nil
}

func (l *linker) matchGiven(ctx context.Context, r *run.Run, gift Gift) (lockmatch.Match, error) {
	ids, err := column[run.LockfileID](ctx, l.DB,
		"SELECT lockfile FROM lockfile_given WHERE run = ? AND outright = ?", r.ID, bool(gift))
	if len(ids) == 0 {
		return lockmatch.Match{}, err
	}
	lockfiles, err := l.read(ctx, ids)
	if err != nil {
		return lockmatch.Match{}, err
	}
	choose := lockmatch.Beside
	if gift == Outright {
		choose = lockmatch.Outright
	}
	match, used := choose(r, lockfiles)
	mark(l.Used, used)
	if gift == Outright && match.Fitting == 0 {
		l.Refused = append(l.Refused, r.Source())
	}
	return match, nil
}

// turnTo gets the candidates of a run's subject, unless they are at hand.
func (l *linker) turnTo(ctx context.Context, r *run.Run) error {
	if r.Subject == l.subject && r.Repository == l.repository {
		return nil
	}
	l.subject, l.repository = r.Subject, r.Repository
	named, err := l.offered(ctx, true, r.Repository)
	if err != nil {
		return err
	}
	// A CI job that failed early shows no crate of its own, only its repository.
	namesake := ""
	if r.Repository != "" && r.Subject.Name == r.Repository {
		namesake = crateNamedAfter(r.Repository)
	}
	members, err := l.offered(ctx, false, namesake)
	if err != nil {
		return err
	}
	if l.named, err = l.refill(ctx, l.named, named); err != nil {
		return err
	}
	l.members, err = l.refill(ctx, l.members, members)
	return err
}

// offered returns the lockfiles that were offered to the subject at hand, or to another name of it.
func (l *linker) offered(ctx context.Context, named bool, otherName string) ([]run.LockfileID, error) {
	// For IN, DISTINCT or ORDER BY, SQLite would make a temporary table each time: 2% of an ingest of lockfiles.
	const query = `SELECT lockfile FROM lockfile_subject WHERE named = ?1 AND name = ?2 AND version = ''
		UNION ALL SELECT lockfile FROM lockfile_subject WHERE named = ?1 AND name = ?2 AND version = ?3
		UNION ALL SELECT lockfile FROM lockfile_subject WHERE named = ?1 AND name = ?4 AND (version = '' OR NOT named)`
	ids, err := column[run.LockfileID](ctx, l.DB, query, named, l.subject.Name, l.subject.Version, otherName)
	slices.Sort(ids)
	return slices.Compact(ids), err
}

func crateNamedAfter(repository string) string { return path.Base(repository) }

func (l *linker) refill(ctx context.Context, old pool, ids []run.LockfileID) (pool, error) {
	if old.subject == l.subject.Name && slices.Equal(old.ids, ids) {
		return old, nil // only the commit has changed
	}
	l.noteUsed(old)
	if len(ids) == 0 {
		return pool{}, nil
	}
	lockfiles, err := l.read(ctx, ids)
	if err != nil {
		return pool{}, err
	}
	mark(l.Considered, ids)
	return pool{subject: l.subject.Name, ids: ids, candidates: lockmatch.NewCandidates(l.subject, lockfiles)}, nil
}

// noteUsed notes which of a pool's lockfiles found a run.
func (l *linker) noteUsed(p pool) {
	if p.candidates != nil {
		mark(l.Used, p.candidates.Used())
	}
}

func (l *linker) read(ctx context.Context, ids []run.LockfileID) ([]lockmatch.Lockfile, error) {
	lockfiles := make([]lockmatch.Lockfile, len(ids))
	for i, id := range ids {
		stored, err := l.lockfile(ctx, id)
		if err != nil {
			return nil, err
		}
		lockfiles[i] = lockmatch.Lockfile{
			ID: id, Resolution: stored.Resolution, Packages: stored.packages, LacksCommits: stored.lacksCommits,
		}
	}
	return lockfiles, nil
}

func mark(set map[run.LockfileID]bool, ids []run.LockfileID) {
	for _, id := range ids {
		set[id] = true
	}
}
