package store

import (
	"context"
	"errors"
	"sync"

	"depgraph/graph"
	"depgraph/internal/crate"
	"depgraph/internal/run"
)

// Count returns how many runs the database holds.
func (db *DB) Count(ctx context.Context) (n int, err error) {
	err = db.one(ctx, "SELECT coalesce(max(seq), 0) FROM run", nil, &n)
	return n, err
}

// Graph reads the runs that pass the filter, and every edge. It also gives an id to some further packages.
func (db *DB) Graph(ctx context.Context, filter Filter, further ...crate.Package) (*graph.Graph, error) {
	packages, err := db.Packages(ctx)
	if err != nil {
		return nil, err
	}
	room := 0
	if !filter.Narrowed() {
		room, err = db.Count(ctx)
		if err != nil {
			return nil, err
		}
	}
	builder := graph.NewBuilder(packages, room)
	builder.Narrowed = filter.Narrowed()
	for _, p := range further {
		builder.ID(p)
	}
	err = db.Edges(ctx, func(from PackageID, source crate.EdgeSource, needs []PackageID) error {
		for _, to := range needs {
			builder.AddEdge(from, to, source)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	scan := &graphScan{db: db, filter: filter, texts: map[string]string{}}
	if err := errors.Join(scan.readRepositories(ctx), scan.readImplicated(ctx, packages)); err != nil {
		return nil, err
	}
	if err := scan.addRuns(ctx, builder); err != nil {
		return nil, err
	}
	// The scan has filled SQLite's cache with pages that nothing will read again.
	return builder.Graph(), db.do(ctx, "PRAGMA shrink_memory")
}

// graphScan reads the columns that the graph keeps, and no others.
type graphScan struct {
	db           *DB
	filter       Filter
	texts        map[string]string
	repositories map[int64]string // by seq

	// Many runs implicate a package in the same words, so each such row is kept once.
	implicated []run.Implicated
	placesOf   map[int64][]int32 // by seq: its places in implicated
}

func (s *graphScan) addRuns(ctx context.Context, builder *graph.Builder) error {
	query := `SELECT r.seq, r.setting, r.id, r.subject, r.subject_version,
			r.lockfile, r.fitting_lockfiles, r.progress, r.size, r.outcome, r.reported,
			r.failed_step, r.kind, r.cause, r.label, r.signature, r.place, r.macro, r.failed_tests ->> 0, ` + phaseColumns + `
		FROM run r WHERE ` + s.filter.sql()
	var seq, setting int64
	var lists storedLists
	r := &run.Run{FailedTests: make([]string, 1)} // the graph keeps only the first
	f := &r.Failure
	into := []any{
		&seq, &setting, orZero(&r.ID), orEmpty(&r.Subject.Name), orEmpty(&r.Subject.Version),
		orZero(&r.Lockfile), orZero(&r.FittingLockfiles), orZero(&r.Progress), orZero(&r.Log.Size),
		orEmpty(&r.Outcome), orEmpty(&r.Reported),
		orEmpty(&f.Step), orEmpty(&f.Kind), orEmpty(&f.Cause), orEmpty(&f.Label), orEmpty(&f.Signature),
		orEmpty(&f.Place), orEmpty(&f.Macro), orEmpty(&r.FailedTests[0]),
	}
	for phase := range lists {
		into = append(into, orEmpty(&lists[phase]))
	}
	const batchSize = 256
	var batch []storedLists
	batches := make(chan []storedLists, 1)
	var adding sync.WaitGroup
	adding.Go(func() { addPackages(builder, batches) })
	err := s.db.each(ctx, query, nil, into, func() error {
		r.Setting = *s.filter.Settings[setting]
		r.Repository = s.repositories[seq]
		f.Signature = s.share(f.Signature)
		f.Implicated = f.Implicated[:0]
		for _, place := range s.placesOf[seq] {
			f.Implicated = append(f.Implicated, s.implicated[place])
		}
		builder.AddRun(r)
		if batch = append(batch, lists); len(batch) == batchSize {
			batches <- batch
			batch = make([]storedLists, 0, batchSize)
		}
		return nil
	})
	batches <- batch
	close(batches)
	adding.Wait()
	return err
}

// storedLists is a run's packages as its columns hold them, by phase.
type storedLists [run.PhaseCount]string

// addPackages decodes and merges the runs' packages. That is a quarter of the work, and can have a core of its own.
func addPackages(builder *graph.Builder, batches <-chan []storedLists) {
	var packages [run.PhaseCount][]PackageID
	for batch := range batches {
		for _, lists := range batch {
			for phase, list := range lists {
				packages[phase] = parseIDList(packages[phase], list)
			}
			builder.AddPackages(&packages)
		}
	}
}

// share returns the one copy that is kept of a text which repeats.
func (s *graphScan) share(text string) string {
	kept, known := s.texts[text]
	if !known {
		kept = text
		s.texts[text] = text
	}
	return kept
}

func (s *graphScan) readRepositories(ctx context.Context) error {
	s.repositories = map[int64]string{}
	var seq int64
	var repository string
	query := "SELECT seq, repository FROM provenance WHERE repository IS NOT NULL"
	return s.db.each(ctx, query, nil, []any{&seq, &repository}, func() error {
		s.repositories[seq] = s.share(repository)
		return nil
	})
}

func (s *graphScan) readImplicated(ctx context.Context, packages []crate.Package) error {
	s.placesOf = map[int64][]int32{}
	places := map[run.Implicated]int32{}
	var seq, id int64
	var i run.Implicated
	query := "SELECT seq, package, role, kind, cause, signature FROM pointer WHERE role <> 'lead' ORDER BY seq, position"
	into := []any{&seq, &id, orEmpty(&i.Role), orEmpty(&i.Kind), orEmpty(&i.Cause), &i.Signature}
	return s.db.each(ctx, query, nil, into, func() error {
		i.Package = packages[id]
		if _, known := places[i]; !known {
			places[i] = int32(len(s.implicated))
			s.implicated = append(s.implicated, i)
		}
		s.placesOf[seq] = append(s.placesOf[seq], places[i])
		return nil
	})
}
