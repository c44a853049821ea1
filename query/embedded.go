package query

import (
	"cmp"
	"context"
	"database/sql/driver"
	"embed"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"depgraph/internal/crate"
)

// Each file begins with a line of help. A line `-- :NAME crates` declares a list of crate
// names, and `-- :NAME = 20` a number with its default.
//
//go:embed sql/*.sql
var embedded embed.FS

var argumentLine = regexp.MustCompile(`(?m)^-- :(\w+) (?:crates|= (\d+))`)

// Embedded is a query that comes with depgraph.
type Embedded struct {
	Name string     `json:"name"`
	Help string     `json:"help"`
	Args []Argument `json:"args"`
	SQL  string     `json:"sql"`
}

// Argument is a parameter of an embedded query: a number with a default, or else crate names, separated by commas.
type Argument struct {
	Name    string `json:"name"`
	Default string `json:"default"`
}

// List returns the embedded queries, in order of name.
func List() []Embedded {
	var all []Embedded
	files, _ := embedded.ReadDir("sql") // they are compiled in
	for _, file := range files {
		text, _ := embedded.ReadFile("sql/" + file.Name())
		q := Embedded{Name: strings.TrimSuffix(file.Name(), ".sql"), SQL: string(text), Args: []Argument{}}
		q.Help, _, _ = strings.Cut(strings.TrimPrefix(q.SQL, "-- "), "\n")
		for _, m := range argumentLine.FindAllStringSubmatch(q.SQL, -1) {
			q.Args = append(q.Args, Argument{m[1], m[2]})
		}
		all = append(all, q)
	}
	return all
}

// Lookup returns the embedded query of a name.
func Lookup(name string) (Embedded, error) {
	var names []string
	for _, q := range List() {
		if q.Name == crate.Fold(name) {
			return q, nil
		}
		names = append(names, q.Name)
	}
	return Embedded{}, fmt.Errorf("no embedded query is named %q; give SQL in quotes, or one of %s", name, strings.Join(names, ", "))
}

// Usage returns how the query is called, with each number at its default.
func (q Embedded) Usage() string {
	var usage strings.Builder
	usage.WriteString(q.Name)
	for _, a := range q.Args {
		if a.Default == "" {
			usage.WriteString(" " + a.Name + "=NAME,...")
		} else {
			usage.WriteString(" [" + a.Name + "=" + a.Default + "]")
		}
	}
	return usage.String()
}

func (q Embedded) values(ctx context.Context, e engine, given map[string]string) (map[string][]any, error) {
	for name := range given {
		if !slices.ContainsFunc(q.Args, func(a Argument) bool { return a.Name == name }) {
			return nil, fmt.Errorf("%s takes no argument %q; the usage is: depgraph query %s", q.Name, name, q.Usage())
		}
	}
	values := map[string][]any{}
	for _, a := range q.Args {
		value := cmp.Or(given[a.Name], a.Default)
		n, err := strconv.ParseInt(value, 10, 64)
		switch {
		case value == "" || a.Default != "" && err != nil:
			return nil, fmt.Errorf("%s needs a proper value for %s; the usage is: depgraph query %s", q.Name, a.Name, q.Usage())
		case a.Default != "":
			values[a.Name] = []any{n}
		default:
			if values[a.Name], err = resolveCrates(ctx, e, strings.Split(value, ",")); err != nil {
				return nil, err
			}
		}
	}
	return values, nil
}

// resolveCrates finds the names, as they are stored, that some selectors mean.
func resolveCrates(ctx context.Context, e engine, selectors []string) ([]any, error) {
	var known []crate.Package
	err := stream(ctx, e, "SELECT DISTINCT name FROM packages", nil, eachRow(func(row []driver.Value) error {
		known = append(known, crate.Package{Name: asText(row[0])})
		return nil
	}))
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(selectors, func(s string) bool { return strings.Contains(s, "@") }); i >= 0 {
		return nil, fmt.Errorf("a query takes crates without versions, not %q; `depgraph blame` takes requirements", selectors[i])
	}
	indexes, err := crate.Select(selectors, known)
	names := make([]any, len(indexes))
	for i, index := range indexes {
		names[i] = known[index].Name
	}
	return names, err
}
