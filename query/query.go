// Package query answers questions about a database of runs: which dependency versions
// cause failures, what an experiment's regressions come down to, and plain SQL.
package query

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"depgraph/internal/crate"
	"depgraph/internal/run"
	"depgraph/internal/store"
	"depgraph/query/answer"
)

// Scope is a database, and the runs in it that a question is about.
// The zero value is all of ./depgraph.db.
type Scope struct {
	Database   string
	Experiment string // or the start of its name
	Toolchain  string // likewise
	Labels     map[string]string
}

func evidenceOf(r *run.Run, experiment store.Experiment) answer.Evidence {
	return answer.Evidence{
		RunID:     int64(r.ID),
		Subject:   r.Subject.String(),
		Toolchain: r.Toolchain,
		Source:    r.Source(),
		Line:      r.Failure.Line,
		Message:   r.Failure.Message,
		Label:     r.Failure.Label,
		URL:       experiment.LogURL(r),
	}
}

// experiments reads what is known of each experiment that passes the filter.
func experiments(ctx context.Context, db *store.DB, filter store.Filter) (map[string]store.Experiment, error) {
	all := map[string]store.Experiment{}
	for _, name := range filter.Experiments() {
		e, err := db.Experiment(ctx, name)
		if err != nil {
			return nil, err
		}
		all[name] = e
	}
	return all, nil
}

// selectionCaveats warns of experiments whose logs were picked by their outcome.
func selectionCaveats(names []string, known map[string]store.Experiment) []answer.Caveat {
	var selected []string
	for _, name := range names {
		if known[name].Selected {
			selected = append(selected, name)
		}
	}
	if len(selected) == 0 {
		return nil
	}
	return []answer.Caveat{{Kind: answer.SelectedLogs, Others: selected}}
}

// list makes a JSON array of a nil slice.
func list[T any](values []T) []T {
	if values == nil {
		return []T{}
	}
	return values
}

// writeTo makes one change to a database.
func writeTo(ctx context.Context, database string, change func(*store.Writer) error) error {
	writer, err := store.Create(ctx, database)
	if err != nil {
		return err
	}
	err = change(writer)
	if err == nil {
		err = writer.Commit(ctx)
	}
	return errors.Join(writer.Explain(err), writer.Close())
}

// names spells packages as name@version.
func names(packages []crate.Package) []string {
	names := make([]string, len(packages))
	for i, p := range packages {
		names[i] = p.String()
	}
	return names
}

// evidenceAbout picks one crate's error, where several failed in a run.
func evidenceAbout(r *run.Run, name string, experiment store.Experiment) answer.Evidence {
	e := evidenceOf(r, experiment)
	for _, implicated := range r.Failure.Implicated {
		if implicated.Package.Name == name {
			e.Line = implicated.Line
			e.Message = implicated.Message
			break
		}
	}
	return e
}

// firstFew lists names for an error, and counts those that would make it too long.
func firstFew(names []string) string {
	const most = 10
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
