package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"depgraph/internal/run"
)

// Filter narrows a reader to some runs. The zero value passes all.
type Filter struct {
	Settings         map[int64]*run.Setting // those that pass, once DB.Filter has made it
	Toolchain        string                 // as the scope gave it
	narrowed         bool
	withinExperiment bool // it splits experiments
}

// Narrowed reports whether the filter leaves any run out.
func (f Filter) Narrowed() bool { return f.narrowed }

func (f Filter) sql() string {
	if !f.narrowed {
		return "1"
	}
	var ids []string
	for _, id := range slices.Sorted(maps.Keys(f.Settings)) {
		ids = append(ids, strconv.FormatInt(id, 10))
	}
	return "r.setting IN (" + strings.Join(ids, ",") + ")"
}

// passes is the condition that the run with an id passes.
func (f Filter) passes(id string) string {
	return "EXISTS (SELECT 1 FROM run r WHERE r.id = " + id + " AND " + f.sql() + ")"
}

// Scope is a database, and the runs in it that a question is about.
type Scope struct {
	Database   string
	Experiment string
	Toolchain  string
	Labels     map[string]string
}

// Reading opens a scope's database for the length of a call.
func Reading[T any](ctx context.Context, scope Scope, read func(*DB, Filter) (T, error)) (result T, err error) {
	db, err := Open(ctx, scope.Database)
	if err != nil {
		return result, err
	}
	filter, err := db.Filter(ctx, scope)
	if err == nil {
		result, err = read(db, filter)
	}
	return result, errors.Join(db.Explain(err), db.Close())
}

// Filter returns the filter for a scope. When no run fits, the error lists what there is.
func (db *DB) Filter(ctx context.Context, scope Scope) (Filter, error) {
	settings, err := db.readSettings(ctx)
	if err != nil {
		return Filter{}, err
	}
	f := Filter{Settings: settings, Toolchain: scope.Toolchain}
	for _, c := range scope.conditions() {
		if err := f.narrow(c); err != nil {
			return Filter{}, err
		}
	}
	return f, nil
}

func (db *DB) readSettings(ctx context.Context) (map[int64]*run.Setting, error) {
	settings := map[int64]*run.Setting{}
	var id int64
	var s run.Setting
	const query = "SELECT id, experiment, toolchain, side, mode, target, labels FROM setting"
	into := []any{&id, &s.Experiment, &s.Toolchain, orEmpty(&s.Side), &s.Mode, orEmpty(&s.Target), &s.Labels}
	err := db.each(ctx, query, nil, into, func() error {
		settings[id] = new(s)
		return nil
	})
	return settings, err
}

// condition is one value that a run's setting must have.
type condition struct {
	flag   string // that sets it
	key    string // of a label
	wanted string
	of     func(*run.Setting) string
}

func (c condition) String() string { return strings.TrimSpace(c.flag + " " + c.key) }

func (s Scope) conditions() (all []condition) {
	if s.Experiment != "" {
		experiment := func(setting *run.Setting) string { return setting.Experiment }
		all = append(all, condition{flag: "experiment", wanted: s.Experiment, of: experiment})
	}
	if s.Toolchain != "" {
		toolchain := func(setting *run.Setting) string { return setting.Toolchain }
		all = append(all, condition{flag: "toolchain", wanted: s.Toolchain, of: toolchain})
	}
	for _, key := range slices.Sorted(maps.Keys(s.Labels)) {
		label := func(setting *run.Setting) string { return setting.Labels.Map()[key] }
		all = append(all, condition{flag: "label", key: key, wanted: s.Labels[key], of: label})
	}
	return all
}

// choose returns the value that is meant. But for a label, its start is enough when only one begins so.
func (c condition) choose(values []string) (string, error) {
	alike := slices.DeleteFunc(slices.Clone(values), func(v string) bool { return !strings.HasPrefix(v, c.wanted) })
	switch {
	case slices.Contains(values, c.wanted):
		return c.wanted, nil
	case len(alike) == 1 && c.key == "":
		return alike[0], nil
	case len(alike) > 1:
		return "", fmt.Errorf("the %s %q is ambiguous; name one of %s", c, c.wanted, strings.Join(alike, ", "))
	case len(values) == 0:
		return "", fmt.Errorf("no run has the %s %q, or any other; `depgraph ingest` sets it with --%s", c, c.wanted, c.flag)
	}
	return "", fmt.Errorf("no run has the %s %q; name one of %s", c, c.wanted, strings.Join(values, ", "))
}

// narrow drops the settings that do not meet a condition.
func (f *Filter) narrow(c condition) error {
	wanted, err := c.choose(f.Values(c.of))
	if err != nil {
		return err
	}
	before := len(f.Settings)
	maps.DeleteFunc(f.Settings, func(_ int64, s *run.Setting) bool { return c.of(s) != wanted })
	if len(f.Settings) < before {
		f.narrowed = true
		f.withinExperiment = f.withinExperiment || c.flag != "experiment"
	}
	return nil
}

// Values returns, in order, the values other than "" that the settings have.
func (f Filter) Values(value func(*run.Setting) string) []string {
	var values []string
	for _, s := range f.Settings {
		if v := value(s); v != "" {
			values = append(values, v)
		}
	}
	slices.Sort(values)
	return slices.Compact(values)
}

// Experiments returns the names of the experiments that pass, in order.
func (f Filter) Experiments() []string {
	return f.Values(func(s *run.Setting) string { return s.Experiment })
}
