package store

import (
	"context"
	"fmt"

	"depgraph/internal/run"
)

// Detail says how much of each run to read.
type Detail uint8

// The parts of a run that cost extra to read.
const (
	WithPackages Detail = 1 << iota
	WithLog
	withoutImplicated // for a caller that reads those of all its runs at once
	withoutProvenance // likewise
)

// Record reads one run.
func (db *DB) Record(ctx context.Context, id run.ID, detail Detail) (*run.Run, error) {
	var found *run.Run
	err := db.records(ctx, "r.id = ?", []any{id}, detail, func(r *run.Run) error {
		found = r
		return nil
	})
	if err == nil && found == nil {
		err = fmt.Errorf("no run has the id %d; `depgraph query runs` lists them", id)
	}
	return found, err
}

func (db *DB) seqOf(ctx context.Context, id run.ID) (seq int64, err error) {
	err = db.one(ctx, "SELECT seq FROM run WHERE id = ?", []any{id}, &seq)
	return seq, err
}

// Records reads the runs that pass a filter, in order of arrival.
func (db *DB) Records(ctx context.Context, filter Filter, detail Detail, visit func(*run.Run) error) error {
	return db.records(ctx, filter.sql(), nil, detail, visit)
}

const (
	runColumns = `r.seq, r.id, r.subject, r.subject_version,
		s.experiment, s.toolchain, s.side, s.mode, s.target, nullif(s.labels, '{}'),
		o.prefix, r.member, r.digest, r.size, r.filed,
		r.steps, r.progress, r.outcome, r.reported, r.failed_tests, r.updates, r.lockfile, r.fitting_lockfiles,
		r.failed_step, r.kind, r.cause, r.label, r.signature, r.message, r.evidence, r.evidence_line, r.place,
		r.macro, r.tool, r.tool_origin,
		EXISTS (SELECT 1 FROM provenance WHERE seq = r.seq),
		r.outcome <> 'pass' AND EXISTS (SELECT 1 FROM pointer WHERE seq = r.seq)`
	phaseColumns = "r.downloaded, r.compiled, r.cached, r.locked, r.inferred"
	runTables    = "run r CROSS JOIN setting s ON s.id = r.setting CROSS JOIN origin o ON o.id = r.origin"
)

// runRow is a row of runColumns.
type runRow struct {
	run.Run
	seq           int64
	steps         string
	hasProvenance bool
	hasImplicated bool
	lists         [run.PhaseCount]idList
}

func (row *runRow) fields() []any {
	r, f := &row.Run, &row.Failure
	return []any{
		&row.seq, &r.ID, orEmpty(&r.Subject.Name), orEmpty(&r.Subject.Version),
		&r.Experiment, &r.Toolchain, orEmpty(&r.Side), &r.Mode, orEmpty(&r.Target), orEmpty(&r.Labels),
		&r.Log.Origin, &r.Log.Member, &r.Log.Digest, &r.Log.Size, orEmpty(&r.Log.Filed),
		&row.steps, &r.Progress, orEmpty(&r.Outcome), orEmpty(&r.Reported),
		(*jsonList[string])(&r.FailedTests), (*jsonList[run.Update])(&r.Updates),
		orZero(&r.Lockfile), orZero(&r.FittingLockfiles),
		orEmpty(&f.Step), orEmpty(&f.Kind), orEmpty(&f.Cause), orEmpty(&f.Label), orEmpty(&f.Signature),
		orEmpty(&f.Message), orEmpty(&f.Evidence), orZero(&f.Line), orEmpty(&f.Place),
		orEmpty(&f.Macro), orEmpty(&f.Tool.Name), orEmpty(&f.Tool.Origin),
		&row.hasProvenance, &row.hasImplicated,
	}
}

// records reads the runs that meet a condition, in which r is the run, s its setting and o its origin.
func (db *DB) records(ctx context.Context, where string, args []any, detail Detail, visit func(*run.Run) error) error {
	var row runRow
	columns, into := runColumns, row.fields()
	if detail&WithPackages != 0 {
		columns += ", " + phaseColumns
		for phase := range row.lists {
			into = append(into, &row.lists[phase])
		}
	}
	if detail&WithLog != 0 {
		columns += ", (SELECT s2 FROM log WHERE seq = r.seq)"
		into = append(into, &row.Log.Kept)
	}
	query := "SELECT " + columns + " FROM " + runTables + " WHERE " + where + " ORDER BY r.seq"
	return db.each(ctx, query, args, into, func() error {
		r, err := db.completeRun(ctx, &row, detail)
		if err != nil {
			return err
		}
		return visit(r)
	})
}

// completeRun returns a copy of a row's run, with what the other tables hold of it.
func (db *DB) completeRun(ctx context.Context, row *runRow, detail Detail) (r *run.Run, err error) {
	r = new(row.Run)
	r.Steps = parseSteps(row.steps)
	for phase, ids := range row.lists {
		if r.Packages[phase], err = db.dependencies(ctx, ids); err != nil {
			return nil, err
		}
	}
	if row.hasImplicated && detail&withoutImplicated == 0 {
		if err := db.addImplicated(ctx, "i.seq = ?", row.seq, func(Seq) *run.Run { return r }); err != nil {
			return nil, err
		}
	}
	if row.hasProvenance && detail&withoutProvenance == 0 {
		err = db.addProvenance(ctx, "seq = ?", []any{row.seq}, func(int64) *run.Run { return r })
	}
	return r, err
}

// addImplicated gives some runs the packages that their failures point at. The condition has one parameter.
func (db *DB) addImplicated(ctx context.Context, where string, arg any, runAt func(Seq) *run.Run) error {
	query := `SELECT i.seq, p.name, p.version, i.role, i.line, i.kind, i.cause, i.signature, i.message
		FROM pointer i JOIN package p ON p.id = i.package WHERE ` + where + " ORDER BY i.seq, i.position"
	var seq Seq
	var i run.Implicated
	into := []any{
		orZero(&seq), &i.Package.Name, &i.Package.Version, orEmpty(&i.Role), orZero(&i.Line),
		orEmpty(&i.Kind), orEmpty(&i.Cause), &i.Signature, &i.Message,
	}
	return db.each(ctx, query, []any{arg}, into, func() error {
		failure := &runAt(seq).Failure
		if i.Role == leadRole {
			failure.Leads = append(failure.Leads, i.Package)
		} else {
			failure.Implicated = append(failure.Implicated, i)
		}
		return nil
	})
}
