package store

import (
	"cmp"
	"context"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"depgraph/internal/crate"
	"depgraph/internal/run"
)

// Pair is a row of the view `pairs`.
type Pair struct {
	Experiment       string // empty for runs that have none
	Subject          crate.Package
	Start, End       Seq
	Comparison       run.Comparison
	DifferentReasons bool
	// Selected says whether the filter passes the end run, or the start run where that is alone.
	Selected bool
}

// Pairs calls visit with every pair of every experiment, in no order that means anything.
//
// It gives what the view `pairs` gives, which a test holds it to. The view looks up each run's partner in an
// index, and takes 11 CPU-seconds for a million runs. Reading them in one pass and sorting them takes 2.
func (db *DB) Pairs(ctx context.Context, filter Filter, visit func(Pair)) error {
	scan, err := db.scanSides(ctx, filter)
	if err != nil {
		return err
	}
	slices.SortFunc(scan.runs, func(a, b sideRun) int { return cmp.Compare(a.partnership, b.partnership) })
	for rest := scan.runs; len(rest) > 0; {
		size := 1
		for size < len(rest) && rest[size].partnership == rest[0].partnership {
			size++
		}
		scan.pairOff(rest[:size], visit)
		rest = rest[size:]
	}
	return nil
}

// sideScan is the runs that are on a side, in as little memory as will do to compare them.
type sideScan struct {
	runs      []sideRun
	standings []*standing
	subjects  []byte // their names and versions, end to end
}

// sideRun has no pointer, so the garbage collector need not look through a million of them.
type sideRun struct {
	partnership uint64 // a hash of its subject and its pair key
	signature   uint32 // a hash; 0 without a cause or a signature
	seq         uint32
	standing    uint32 // in sideScan.standings

	subjectAt, nameSize, versionSize uint32 // in sideScan.subjects
}

// standing is what a run's comparison depends on, which many runs share.
type standing struct {
	*run.Setting
	selected bool
	outcome  run.Outcome
	reported run.Result
	filed    run.Comparison
	cause    run.Cause
	spurious bool
}

// sidesQuery gives the columns that scanSides names.
var sidesQuery = bulkQuery{
	sql: `SELECT r.seq, r.pair_key, r.setting, r.spurious, r.cause IS NOT NULL AND r.signature IS NOT NULL,
		r.subject, r.subject_version, r.signature, r.outcome, r.cause, r.filed, r.reported FROM run r`,
	numbers: 5,
	texts:   7,
}

func (db *DB) scanSides(ctx context.Context, filter Filter) (*sideScan, error) {
	settings, err := db.readSettings(ctx)
	if err != nil {
		return nil, err
	}
	count, err := db.Count(ctx)
	if err != nil {
		return nil, err
	}
	const usualSubjectSize = 20
	scan := &sideScan{runs: make([]sideRun, 0, count), subjects: make([]byte, 0, count*usualSubjectSize)}
	standings := map[string]uint32{}
	var key []byte
	err = db.eachInBulk(ctx, sidesQuery, func(row bulkRow) {
		seq, pairKey, setting := row.numbers[0], row.numbers[1], row.numbers[2]
		spurious, hasReason := row.numbers[3], row.numbers[4]
		name, version, signature, words := row.texts[0], row.texts[1], row.texts[2], row.texts[3:]

		key = binary.AppendVarint(binary.AppendVarint(key[:0], setting), spurious)
		for _, word := range words {
			key = append(append(key, word...), 0)
		}
		place, known := standings[string(key)]
		if !known {
			place = uint32(len(scan.standings))
			standings[string(key)] = place
			scan.standings = append(scan.standings, &standing{
				Setting:  settings[setting],
				selected: !filter.withinExperiment || filter.Settings[setting] != nil,
				spurious: spurious != 0,
				outcome:  run.Outcome(words[0]),
				cause:    run.Cause(words[1]),
				filed:    run.Comparison(words[2]),
				reported: run.Result(words[3]),
			})
		}
		if scan.standings[place].Side == "" {
			return
		}
		r := sideRun{seq: uint32(seq), standing: place, partnership: xxh3.HashSeed(name, uint64(pairKey))}
		if len(name) == 0 {
			r.partnership = uint64(seq) // it has no partner
		}
		if hasReason != 0 {
			r.signature = uint32(xxh3.Hash(signature))
		}
		scan.add(r, name, version)
	})
	return scan, err
}

func (s *sideScan) add(r sideRun, name, version []byte) {
	r.subjectAt = uint32(len(s.subjects))
	r.nameSize = uint32(len(name))
	r.versionSize = uint32(len(version))
	s.subjects = append(s.subjects, name...)
	s.subjects = append(s.subjects, version...)
	s.runs = append(s.runs, r)
}

func (s *sideScan) subjectOf(r *sideRun) crate.Package {
	text := string(s.subjects[r.subjectAt:][:r.nameSize+r.versionSize])
	return crate.Package{Name: text[:r.nameSize], Version: text[r.nameSize:]}
}

// pairOff visits the pairs among runs of one partnership. Those are a start and an end, or all of one side.
func (s *sideScan) pairOff(runs []sideRun, visit func(Pair)) {
	side := func(r sideRun) run.Side { return s.standings[r.standing].Side }
	oneSided := !slices.ContainsFunc(runs, func(r sideRun) bool { return side(r) != side(runs[0]) })
	for i := range runs {
		if oneSided {
			visit(s.alone(&runs[i]))
			continue
		}
		for j := range runs {
			if side(runs[i]) == run.End && side(runs[j]) == run.Start {
				visit(s.pair(&runs[j], &runs[i]))
			}
		}
	}
}

func (s *sideScan) alone(r *sideRun) Pair {
	its := s.standings[r.standing]
	pair := Pair{
		Experiment: its.Experiment,
		Subject:    s.subjectOf(r),
		Comparison: cmp.Or(notRun(its, its), its.filed, "unknown"),
		Selected:   its.selected,
	}
	if its.Side == run.Start {
		pair.Start = Seq(r.seq)
	} else {
		pair.End = Seq(r.seq)
	}
	return pair
}

func (s *sideScan) pair(start, end *sideRun) Pair {
	subject := s.subjectOf(end)
	if subject.Version == "" {
		subject.Version = s.subjectOf(start).Version
	}
	before := s.standings[start.standing]
	after := s.standings[end.standing]
	return Pair{
		Experiment:       after.Experiment,
		Subject:          subject,
		Start:            Seq(start.seq),
		End:              Seq(end.seq),
		Comparison:       cmp.Or(notRun(before, after), compareRuns(before, after)),
		DifferentReasons: start.signature != 0 && end.signature != 0 && start.signature != end.signature,
		Selected:         after.selected,
	}
}

// notRun returns Crater's word for a subject that it did not try to build, and else "".
func notRun(start, end *standing) run.Comparison {
	switch {
	case start.reported == "skipped" || end.reported == "skipped":
		return "skipped"
	case strings.HasPrefix(string(start.reported), "broken") || strings.HasPrefix(string(end.reported), "broken"):
		return "broken"
	}
	return ""
}

// compareRuns returns Crater's word for two runs.
func compareRuns(start, end *standing) run.Comparison {
	either := func(outcome run.Outcome) bool { return start.outcome == outcome || end.outcome == outcome }
	same := start.outcome == end.outcome
	worse := start.outcome == run.Pass || end.outcome == run.BuildFail
	nowCrashes := end.cause == run.InCompiler && start.cause != run.InCompiler && start.cause != ""
	switch {
	case either(run.PrepareFail) && end.filed == "broken":
		return "broken"
	case either(run.PrepareFail):
		return run.PrepareFailed
	case start.reported == "error" || end.reported == "error":
		return "error"
	case either(run.Unknown):
		return cmp.Or(end.filed, start.filed, "unknown")
	case same && end.outcome == run.BuildFail && nowCrashes:
		return run.Regressed
	case same && end.outcome != run.Pass:
		return run.Comparison(end.outcome)
	case same && (end.reported == "test-skipped" || end.Mode == "build-only"):
		return "test-skipped"
	case same:
		return "test-pass"
	case worse && end.spurious:
		return run.SpuriousRegressed
	case worse:
		return run.Regressed
	case start.spurious:
		return run.SpuriousFixed
	}
	return "fixed"
}
