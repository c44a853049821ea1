package store

import (
	"context"
	"database/sql/driver"
	"slices"
	"strconv"
	"strings"

	"depgraph/internal/run"
)

// Binding values takes most of an insert's time, so a run binds only the groups of columns that it needs.
const (
	commonColumns = `seq, id, setting, subject, subject_version, pair_key, outcome, progress,
		origin, member, digest, size, steps, filed, downloaded, compiled`
	failureColumns = `, reported, spurious, failed_step, kind, cause, label, signature, message,
		evidence, evidence_line, place, macro, tool, tool_origin, failed_tests`
	rareColumns = `, cached, locked, inferred, lockfile, fitting_lockfiles, updates`
)

var (
	insertPass    = insertInto("run", commonColumns)
	insertFailure = insertInto("run", commonColumns+failureColumns)
	insertAny     = insertInto("run", commonColumns+failureColumns+rareColumns)
)

func insertInto(table, columns string) string {
	values := "?" + strings.Repeat(", ?", strings.Count(columns, ","))
	return "INSERT OR IGNORE INTO " + table + " (" + columns + ") VALUES (" + values + ")"
}

// insert writes a run's rows, unless its id is taken. It leaves the ids of its packages in w.lists.
func (w *Writer) insert(ctx context.Context, seq int64, r *run.Run) (added bool, err error) {
	added, err = w.insertRow(ctx, seq, r)
	if !added {
		return false, err
	}
	w.changed = true
	if err := w.insertImplicated(ctx, seq, &r.Failure); err != nil {
		return false, err
	}
	if err := w.insertProvenance(ctx, seq, r); err != nil {
		return false, err
	}
	return true, w.keepLog(ctx, seq, r.Log.Kept)
}

func (w *Writer) insertRow(ctx context.Context, seq int64, r *run.Run) (added bool, err error) {
	setting, err := w.settingID(ctx, r.Setting)
	if err != nil {
		return false, err
	}
	origin, err := w.originID(ctx, r.Log.Origin)
	if err != nil {
		return false, err
	}
	for phase, dependencies := range r.Packages {
		w.lists[phase], err = w.dependencyIDs(ctx, w.lists[phase][:0], dependencies)
		if err != nil {
			return false, err
		}
	}

	query := insertPass
	w.setCommonColumns(seq, setting, origin, r)
	rare := hasRareColumns(r)
	if rare || r.Outcome != run.Pass || r.Reported != "" || len(r.FailedTests) > 0 {
		query = insertFailure
		w.addFailureColumns(r)
	}
	if rare {
		query = insertAny
		w.addRareColumns(r)
	}
	return inserted(w.exec(ctx, query, w.args...))
}

func (w *Writer) setCommonColumns(seq, setting, origin int64, r *run.Run) {
	w.buffer = appendSteps(w.buffer[:0], r.Steps)
	steps := string(w.buffer)
	w.args = append(w.args[:0],
		seq, int64(r.ID), setting, orNull(r.Subject.Name), orNull(r.Subject.Version),
		numberOrNull(pairKey(r.Side, r.Experiment, r.Subject)), string(r.Outcome), int64(r.Progress),
		origin, r.Log.Member, int64(r.Log.Digest), int64(r.Log.Size), steps, orNull(r.Log.Filed),
		w.packageList(run.PhaseDownloaded), w.packageList(run.PhaseCompiled))
}

func (w *Writer) addFailureColumns(r *run.Run) {
	f := &r.Failure
	w.args = append(w.args,
		orNull(r.Reported), r.Spurious(), orNull(f.Step), orNull(f.Kind), orNull(f.Cause),
		orNull(f.Label), orNull(f.Signature), orNull(f.Message), orNull(f.Evidence),
		numberOrNull(f.Line), orNull(f.Place), orNull(f.Macro), orNull(f.Tool.Name), orNull(f.Tool.Origin),
		jsonList[string](r.FailedTests))
}

func (w *Writer) addRareColumns(r *run.Run) {
	w.args = append(w.args,
		w.packageList(run.PhaseCached), w.packageList(run.PhaseLocked), w.packageList(run.PhaseInferred),
		numberOrNull(r.Lockfile), numberOrNull(r.FittingLockfiles), jsonList[run.Update](r.Updates))
}

func hasRareColumns(r *run.Run) bool {
	unprinted := len(r.Packages[run.PhaseLocked]) + len(r.Packages[run.PhaseInferred])
	return len(r.Packages[run.PhaseCached])+unprinted+len(r.Updates)+r.FittingLockfiles > 0
}

// packageList returns the value of a phase's column, from w.lists.
func (w *Writer) packageList(phase run.Phase) driver.Value {
	w.buffer = appendIDList(w.buffer[:0], w.lists[phase])
	return orNull(string(w.buffer))
}

func (w *Writer) dependencyIDs(ctx context.Context, ids []PackageID, all []*run.Dependency) ([]PackageID, error) {
	for _, dependency := range all {
		if dependency.Ref == 0 {
			id, err := w.packageID(ctx, dependency.Package)
			if err != nil {
				return nil, err
			}
			dependency.Ref = id
		}
		ids = append(ids, dependency.Ref)
	}
	return ids, nil
}

// leadRole marks the rows of the table `pointer` that hold a failure's leads. They are no evidence against
// a package, so the view `implicated` and the graph leave them out.
const leadRole run.Role = "lead"

func (w *Writer) insertImplicated(ctx context.Context, seq int64, failure *run.Failure) error {
	all := slices.Clip(failure.Implicated)
	for _, lead := range failure.Leads {
		all = append(all, run.Implicated{Package: lead, Role: leadRole})
	}
	for position, i := range all {
		id, err := w.packageID(ctx, i.Package)
		if err != nil {
			return err
		}
		err = w.do(ctx, "INSERT INTO pointer VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", seq, int64(position), int64(id),
			string(i.Role), numberOrNull(i.Line), string(i.Kind), string(i.Cause), i.Signature, i.Message)
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *Writer) keepLog(ctx context.Context, seq int64, log []byte) error {
	if len(log) == 0 {
		return nil
	}
	return w.do(ctx, "INSERT OR IGNORE INTO log VALUES (?, ?)", seq, log)
}

// appendSteps writes steps as `prepare:4 build:9 `.
func appendSteps(out []byte, steps []run.StepStart) []byte {
	for _, s := range steps {
		out = append(out, s.Step...)
		out = append(out, ':')
		out = strconv.AppendInt(out, int64(s.Line), 10)
		out = append(out, ' ')
	}
	return out
}

func parseSteps(list string) (steps []run.StepStart) {
	for field := range strings.FieldsSeq(list) {
		step, number, _ := strings.Cut(field, ":")
		if line, err := strconv.Atoi(number); err == nil {
			steps = append(steps, run.StepStart{Step: run.Step(step), Line: line})
		}
	}
	return steps
}
