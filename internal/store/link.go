package store

import (
	"context"
	"database/sql/driver"
	"path"
	"slices"
	"sync"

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
	named      *pool                          // offered by --subject
	members    *pool                          // offered by a member of the workspace
	anyNamed   bool                           // some lockfile was offered by --subject
	gifts      []Gift                         // the ways in which any run was given a lockfile, the surest first
	timelines  map[string]*lockmatch.Timeline // by project, as far as they have been needed

	locked       []*run.Dependency // of the last run that was stored
	lockedColumn driver.Value
}

// pool is the candidates of one subject.
type pool struct {
	subject    string
	ids        []run.LockfileID
	candidates func() *lockmatch.Candidates // indexes them when it is first called
}

// link is a run on its way to its lockfile, with all that the database says of it.
type link struct {
	run      *run.Run
	pools    []*pool // the surest first; there are none if a lockfile that came with the run fits
	timeline *lockmatch.Timeline
	match    lockmatch.Match
}

// runsPerPage is how many runs are read at once. Reading them one by one takes half as long again.
const runsPerPage = 64

func (w *Writer) link(ctx context.Context) (Links, error) {
	l := &linker{Writer: w, timelines: map[string]*lockmatch.Timeline{}}
	l.Considered, l.Used = map[run.LockfileID]bool{}, map[run.LockfileID]bool{}
	var possible bool
	const stock = "SELECT EXISTS (SELECT 1 FROM lockfile), EXISTS (SELECT 1 FROM lockfile_subject WHERE named)"
	if err := w.one(ctx, stock, nil, &possible, &l.anyNamed); !possible {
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
	err = l.linkAll(ctx, ids)
	return l.Links, err
}

// linkAll matches each page of runs on a second core, while it stores the page before and reads the next.
func (l *linker) linkAll(ctx context.Context, ids []run.ID) error {
	var matching sync.WaitGroup
	defer matching.Wait()
	var previous []link
	for page := range slices.Chunk(ids, runsPerPage) {
		links, err := l.readLinks(ctx, page)
		if err != nil {
			return err
		}
		matching.Wait()
		l.noteUsed(previous)
		matching.Go(func() { matchAll(links) })
		if err := l.storeLinks(ctx, previous); err != nil {
			return err
		}
		previous = links
	}
	matching.Wait()
	l.noteUsed(previous)
	return l.storeLinks(ctx, previous)
}

// eachRun visits some runs, with their packages, in the order given. The visitor may use the database.
func (db *DB) eachRun(ctx context.Context, ids []run.ID, visit func(*run.Run) error) error {
	const listed = "r.id IN (SELECT value FROM json_each(?))"
	for page := range slices.Chunk(ids, runsPerPage) {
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

func (l *linker) storeLinks(ctx context.Context, links []link) error {
	for _, link := range links {
		if err := l.storeMatch(ctx, link.run, link.match); err != nil {
			return err
		}
	}
	return nil
}

func (l *linker) storeMatch(ctx context.Context, r *run.Run, match lockmatch.Match) (err error) {
	if match.Fitting > 1 {
		l.Uncertain++
	}
	if match.Completed != nil {
		// The copy is offered to no run. It gives this one's git dependencies their edges.
		if match.Own, err = l.AddLockfile(ctx, Lockfile{Source: r.Source(), Resolution: match.Completed}); err != nil {
			return err
		}
	}
	if !slices.Equal(match.Locked, l.locked) { // the two runs of a pair have the same
		l.locked = match.Locked
		if l.lockedColumn, err = l.packageSet(ctx, l.locked); err != nil {
			return err
		}
	}
	const update = `UPDATE run SET (lockfile, fitting_lockfiles, locked) = (?2, ?3, ?4)
		WHERE seq = ?1 AND (lockfile, fitting_lockfiles, locked) IS NOT (?2, ?3, ?4)`
	return l.updatePackages(ctx, r.ID, update, numberOrNull(match.Own), numberOrNull(match.Fitting), l.lockedColumn)
}

func (l *linker) readLinks(ctx context.Context, ids []run.ID) ([]link, error) {
	links := make([]link, 0, len(ids))
	err := l.eachRun(ctx, ids, func(r *run.Run) error {
		link, err := l.readLink(ctx, r)
		links = append(links, link)
		return err
	})
	return links, err
}

// readLink tries the lockfiles that came with a run, the surest first. If none fits, it reads those of its subject.
func (l *linker) readLink(ctx context.Context, r *run.Run) (link, error) {
	for _, gift := range l.gifts {
		match, err := l.matchGiven(ctx, r, gift)
		if match.Fitting > 0 || err != nil {
			return link{run: r, match: match}, err
		}
	}
	if err := l.turnTo(ctx, r); err != nil {
		return link{}, err
	}
	pools := slices.DeleteFunc([]*pool{l.named, l.members}, func(p *pool) bool { return p == nil })
	if len(pools) == 0 {
		return link{run: r}, nil
	}
	timeline, err := l.timeline(ctx, r)
	return link{run: r, pools: pools, timeline: timeline}, err
}

// matchAll gives each run the match of the first of its pools in which a lockfile fits. It needs no database.
func matchAll(links []link) {
	for i := range links {
		link := &links[i]
		for _, p := range link.pools {
			if link.match = p.candidates().Match(link.run, link.timeline); link.match.Fitting > 0 {
				break
			}
		}
	}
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
	if named && !l.anyNamed {
		return nil, nil
	}
	// For IN, DISTINCT or ORDER BY, SQLite would make a temporary table each time: 2% of an ingest of lockfiles.
	const query = `SELECT lockfile FROM lockfile_subject WHERE named = ?1 AND name = ?2 AND version = ''
		UNION ALL SELECT lockfile FROM lockfile_subject WHERE named = ?1 AND name = ?2 AND version = ?3
		UNION ALL SELECT lockfile FROM lockfile_subject WHERE named = ?1 AND name = ?4 AND (version = '' OR NOT named)`
	ids, err := column[run.LockfileID](ctx, l.DB, query, named, l.subject.Name, l.subject.Version, otherName)
	slices.Sort(ids)
	return slices.Compact(ids), err
}

func crateNamedAfter(repository string) string { return path.Base(repository) }

// refill returns the pool of some lockfiles, which is nil for none.
func (l *linker) refill(ctx context.Context, old *pool, ids []run.LockfileID) (*pool, error) {
	if old != nil && old.subject == l.subject.Name && slices.Equal(old.ids, ids) {
		return old, nil // only the commit has changed
	}
	if len(ids) == 0 {
		return nil, nil
	}
	lockfiles, err := l.read(ctx, ids)
	if err != nil {
		return nil, err
	}
	mark(l.Considered, ids)
	subject := l.subject
	index := func() *lockmatch.Candidates { return lockmatch.NewCandidates(subject, lockfiles) }
	return &pool{subject: subject.Name, ids: ids, candidates: sync.OnceValue(index)}, nil
}

// noteUsed notes which lockfiles have found a run. No matching may be under way.
func (l *linker) noteUsed(links []link) {
	pools := map[*pool]bool{}
	for _, link := range links {
		for _, p := range link.pools {
			pools[p] = true
		}
	}
	for p := range pools {
		mark(l.Used, p.candidates().Used())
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
