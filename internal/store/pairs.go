package store

import (
	"cmp"
	"context"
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
	Detail           run.PairDetail
	// Selected says whether the filter passes either run.
	Selected bool
}

// Pairs calls visit with every pair of every experiment, in no order that means anything.
//
// It gives what the view `pairs` gives, which a test holds it to. The view looks up each run's partner in an
// index, which takes several times as long as reading the runs in one pass and sorting them.
func (db *DB) Pairs(ctx context.Context, filter Filter, visit func(Pair)) error {
	runs, err := db.scanSides(ctx, filter)
	if err != nil {
		return err
	}
	slices.SortFunc(runs, func(a, b sideRun) int { return cmp.Compare(a.partnership, b.partnership) })
	for rest := runs; len(rest) > 0; {
		size := 1
		for size < len(rest) && rest[size].partnership == rest[0].partnership {
			size++
		}
		pairOff(rest[:size], visit)
		rest = rest[size:]
	}
	return nil
}

// sideRun is as much of a run on one side of an experiment as it takes to compare it.
type sideRun struct {
	*standing
	seq         Seq
	subject     crate.Package
	partnership uint64 // a hash of its subject and its pair key
	signature   uint64 // a hash; 0 without a cause or a signature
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

// scanSides reads the runs that are on a side.
func (db *DB) scanSides(ctx context.Context, filter Filter) ([]sideRun, error) {
	settings, err := db.readSettings(ctx)
	if err != nil {
		return nil, err
	}
	count, err := db.Count(ctx)
	if err != nil {
		return nil, err
	}
	runs := make([]sideRun, 0, count)
	standings := map[standing]*standing{}

	const query = `SELECT seq, setting, pair_key, subject, subject_version, signature,
		outcome, reported, filed, cause, spurious FROM run`
	var seq Seq
	var setting, pairKey int64
	var subject crate.Package
	var signature string
	var its standing
	into := []any{
		orZero(&seq), &setting, orZero(&pairKey), orEmpty(&subject.Name), orEmpty(&subject.Version), orEmpty(&signature),
		orEmpty(&its.outcome), orEmpty(&its.reported), orEmpty(&its.filed), orEmpty(&its.cause), &its.spurious,
	}
	err = db.each(ctx, query, nil, into, func() error {
		its.Setting = settings[setting]
		if its.Side == "" {
			return nil
		}
		its.selected = !filter.withinExperiment || filter.Settings[setting] != nil
		if standings[its] == nil {
			standings[its] = new(its)
		}
		r := sideRun{standing: standings[its], seq: seq, subject: subject}
		r.partnership = xxh3.HashStringSeed(subject.Name, uint64(pairKey))
		if subject.Name == "" {
			r.partnership = uint64(seq) // it has no partner
		}
		if its.cause != "" && signature != "" {
			r.signature = xxh3.HashString(signature)
		}
		runs = append(runs, r)
		return nil
	})
	return runs, err
}

// pairOff visits the pairs among runs of one partnership. Those are a start and an end, or all of one side.
func pairOff(runs []sideRun, visit func(Pair)) {
	oneSided := !slices.ContainsFunc(runs, func(r sideRun) bool { return r.Side != runs[0].Side })
	for _, r := range runs {
		if oneSided {
			visit(alone(r))
			continue
		}
		for _, other := range runs {
			if r.Side == run.End && other.Side == run.Start {
				visit(pairOf(other, r))
			}
		}
	}
}

func alone(r sideRun) Pair {
	pair := Pair{
		Experiment: r.Experiment,
		Subject:    r.subject,
		Comparison: cmp.Or(notRun(r.standing, r.standing), r.filed, "unknown"),
		Selected:   r.selected,
	}
	if r.Side == run.Start {
		pair.Start = r.seq
	} else {
		pair.End = r.seq
		pair.Detail = detailOf(&standing{}, r)
	}
	return pair
}

func pairOf(start, end sideRun) Pair {
	return Pair{
		Experiment:       end.Experiment,
		Subject:          crate.Package{Name: end.subject.Name, Version: cmp.Or(end.subject.Version, start.subject.Version)},
		Start:            start.seq,
		End:              end.seq,
		Comparison:       cmp.Or(notRun(start.standing, end.standing), compareRuns(start.standing, end.standing)),
		DifferentReasons: start.signature != 0 && end.signature != 0 && start.signature != end.signature,
		Detail:           detailOf(start.standing, end),
		Selected:         start.selected || end.selected,
	}
}

func detailOf(start *standing, end sideRun) run.PairDetail {
	return run.PairDetail{
		StartIsSpurious: start.spurious,
		End:             end.outcome,
		EndHasError:     end.signature != 0,
		SkipsTests:      end.reported == "test-skipped" || end.Mode != "" && end.Mode != "build-and-test",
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
	return run.Fixed
}
