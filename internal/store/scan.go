package store

import (
	"bytes"
	"context"
	"errors"
	"strings"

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
	return builder.Graph(), nil
}

// graphScan reads the columns that the graph keeps, and no others.
type graphScan struct {
	db           *DB
	filter       Filter
	texts        map[string]string
	repositories map[int64]string           // by seq
	implicated   map[int64][]run.Implicated // likewise
	last         run.Run                    // the second run of a pair repeats much of the first
}

// listScan reads the runs' packages, and holds those of the last.
type listScan struct {
	stored [run.PhaseCount][]byte
	ids    [run.PhaseCount][]PackageID
}

const (
	scannedNumbers = `r.seq, r.setting, r.id, r.lockfile, r.progress, r.fitting_lockfiles, r.size`
	// The diagnosis is what many failures share. It is one column, which a pass leaves empty.
	scannedTexts = `r.subject, r.subject_version,
	iif(r.outcome = 'pass', NULL, concat(r.outcome, char(31), r.reported, char(31), r.failed_step, char(31), r.kind,
		char(31), r.cause, char(31), r.label, char(31), r.signature)),
	iif(r.outcome = 'pass', NULL, r.failed_tests ->> 0), r.place, ` + phaseColumns
)

// The places of those columns in a bulkRow.
const (
	seqAt = iota
	settingAt
	idAt
	lockfileAt
	progressAt
	fittingAt
	sizeAt
	scannedNumberCount
)

const (
	subjectAt = iota
	versionAt
	diagnosisAt
	firstTestAt
	placeAt
	listsAt
)

const unitSeparator = "\x1f"

func (s *graphScan) addRuns(ctx context.Context, builder *graph.Builder) error {
	query := bulkQuery{
		sql:     "SELECT " + scannedNumbers + ", " + scannedTexts + " FROM run r WHERE " + s.filter.sql(),
		numbers: scannedNumberCount,
		texts:   listsAt + int(run.PhaseCount),
	}
	addRun := func(row bulkRow) {
		s.readRun(row)
		builder.AddRun(&s.last)
	}
	var lists listScan
	addPackages := func(row bulkRow) {
		lists.read(row.texts[listsAt:])
		builder.AddPackages(&lists.ids)
	}
	// Each takes about as long as the fetching. One visitor for both takes 0.5 s more at a million runs.
	return s.db.eachInBulk(ctx, query, addRun, addPackages)
}

func (s *graphScan) readRun(row bulkRow) {
	r := &s.last
	r.ID = run.ID(row.numbers[idAt])
	setText(&r.Subject.Name, row.texts[subjectAt])
	setText(&r.Subject.Version, row.texts[versionAt])
	r.Setting = *s.filter.Settings[row.numbers[settingAt]]
	r.Repository = s.repositories[row.numbers[seqAt]]
	r.Log.Size = int(row.numbers[sizeAt])
	r.Progress = run.Progress(row.numbers[progressAt])
	r.Lockfile = run.LockfileID(row.numbers[lockfileAt])
	r.FittingLockfiles = int(row.numbers[fittingAt])
	if len(row.texts[diagnosisAt]) == 0 {
		r.Outcome = run.Pass // the builder then reads nothing of the failure
		return
	}
	parts := strings.SplitN(s.share(row.texts[diagnosisAt]), unitSeparator, 7)
	r.Outcome = run.Outcome(parts[0])
	r.Reported = run.Result(parts[1])
	r.FailedTests = append(r.FailedTests[:0], s.share(row.texts[firstTestAt]))
	r.Failure = run.Failure{
		Step: run.Step(parts[2]), Kind: run.Kind(parts[3]), Cause: run.Cause(parts[4]), Label: parts[5],
		Signature: parts[6], Place: s.share(row.texts[placeAt]), Implicated: s.implicated[row.numbers[seqAt]],
	}
}

// setText allocates only for a text that has changed.
func setText(into *string, text []byte) {
	if *into != string(text) {
		*into = string(text)
	}
}

func (s *listScan) read(lists [][]byte) {
	for phase, list := range lists {
		if !bytes.Equal(list, s.stored[phase]) {
			s.stored[phase] = append(s.stored[phase][:0], list...)
			s.ids[phase] = appendIDs(s.ids[phase][:0], list)
		}
	}
}

// appendIDs parses a JSON array of package ids, as idList does a string.
func appendIDs(ids []PackageID, list []byte) []PackageID {
	var id PackageID
	for _, char := range bytes.TrimPrefix(list, []byte("[")) {
		if digit := char - '0'; digit < 10 {
			id = id*10 + PackageID(digit)
		} else {
			ids, id = append(ids, id), 0
		}
	}
	return ids
}

// share returns the one copy that is kept of a text which repeats.
func (s *graphScan) share(text []byte) string {
	kept, known := s.texts[string(text)]
	if !known {
		kept = string(text)
		s.texts[kept] = kept
	}
	return kept
}

func (s *graphScan) readRepositories(ctx context.Context) error {
	s.repositories = map[int64]string{}
	var seq int64
	var repository []byte
	query := "SELECT seq, repository FROM provenance WHERE repository IS NOT NULL"
	return s.db.each(ctx, query, nil, []any{&seq, &repository}, func() error {
		s.repositories[seq] = s.share(repository)
		return nil
	})
}

func (s *graphScan) readImplicated(ctx context.Context, packages []crate.Package) error {
	s.implicated = map[int64][]run.Implicated{}
	query := bulkQuery{
		sql: `SELECT seq, package, concat(role, char(31), kind, char(31), cause, char(31), signature)
			FROM pointer ORDER BY seq, position`,
		numbers: 2,
		texts:   1,
	}
	return s.db.eachInBulk(ctx, query, func(row bulkRow) {
		seq, id := row.numbers[0], row.numbers[1]
		parts := strings.SplitN(s.share(row.texts[0]), unitSeparator, 4)
		s.implicated[seq] = append(s.implicated[seq], run.Implicated{
			Package: packages[id], Role: run.Role(parts[0]), Kind: run.Kind(parts[1]), Cause: run.Cause(parts[2]),
			Signature: parts[3],
		})
	})
}
