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
// names, and `-- :NAME = 20` a number with its default. A list that is declared `crates, or all` may be left out,
// and is then the one name "".
//
//go:embed sql/*.sql
var embedded embed.FS

var argumentLine = regexp.MustCompile(`(?m)^-- :(\w+) (?:crates(, or all)?|= (\d+))`)

// Embedded is a query that comes with depgraph.
type Embedded struct {
	Name string     `json:"name"` // by which `depgraph query` runs it
	Help string     `json:"help"` // one line on what it answers
	Args []Argument `json:"args"` // its parameters
	SQL  string     `json:"sql"`  // its text, with each parameter as :name
}

// Argument is a parameter of an embedded query: a number with a default, or else crate names, separated by commas.
type Argument struct {
	Name     string `json:"name"`     // as in NAME=VALUE
	Default  string `json:"default"`  // empty for crate names
	Optional bool   `json:"optional"` // crate names may be left out, which means every crate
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
			q.Args = append(q.Args, Argument{Name: m[1], Default: m[3], Optional: m[2] != ""})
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
	known := strings.Join(names, ", ")
	return Embedded{}, fmt.Errorf("no embedded query is named %q; give SQL in quotes, or one of %s", name, known)
}

// Usage returns how the query is called, with each number at its default.
func (q Embedded) Usage() string {
	var usage strings.Builder
	usage.WriteString(q.Name)
	for _, a := range q.Args {
		switch {
		case a.Default != "":
			usage.WriteString(" [" + a.Name + "=" + a.Default + "]")
		case a.Optional:
			usage.WriteString(" [" + a.Name + "=NAME,...]")
		default:
			usage.WriteString(" " + a.Name + "=NAME,...")
		}
	}
	return usage.String()
}

// arguments checks the values given for the query's parameters, and adds the defaults.
func (q Embedded) arguments(ctx context.Context, e engine, given map[string]string) (arguments, error) {
	usage := "the usage is: depgraph query " + q.Usage()
	for name := range given {
		if !slices.ContainsFunc(q.Args, func(a Argument) bool { return slices.Contains(a.spellings(), name) }) {
			return nil, fmt.Errorf("%s takes no argument %q; %s", q.Name, name, usage)
		}
	}
	args := arguments{}
	for _, a := range q.Args {
		value := cmp.Or(a.valueIn(given), a.Default)
		if value == "" && a.Optional {
			args[a.Name] = []any{everyCrate}
			continue
		}
		isNumber := a.Default != ""
		number, err := strconv.ParseInt(value, 10, 64)
		if value == "" || isNumber && (err != nil || number < 0) {
			return nil, fmt.Errorf("%s needs a proper value for %s; %s", q.Name, a.Name, usage)
		}
		if isNumber {
			args[a.Name] = []any{number}
			continue
		}
		args[a.Name], err = resolveCrates(ctx, e, strings.Split(value, ","))
		if err != nil {
			return nil, err
		}
	}
	return args, nil
}

// everyCrate is the value of a list of crates that was left out.
const everyCrate = ""

func namesAll(crates []any) bool { return crates[0] == everyCrate }

// spellings returns the names by which an argument can be given.
func (a Argument) spellings() []string {
	if a.Default == "" {
		return []string{"crate", "crates"}
	}
	return []string{a.Name}
}

// valueIn joins what was given under any of an argument's names.
func (a Argument) valueIn(given map[string]string) string {
	var values []string
	for _, name := range a.spellings() {
		if given[name] != "" {
			values = append(values, given[name])
		}
	}
	return strings.Join(values, ",")
}

// DefaultLimit returns the limit that applies with some arguments because they set none, or 0.
func (q Embedded) DefaultLimit(given map[string]string) int {
	for _, a := range q.Args {
		if a.Name == "limit" && given[a.Name] == "" {
			limit, _ := strconv.Atoi(a.Default) // argumentLine lets only digits through
			return limit
		}
	}
	return 0
}

// resolveCrates finds the names, as they are stored, that some selectors mean.
func resolveCrates(ctx context.Context, e engine, selectors []string) ([]any, error) {
	for _, selector := range selectors {
		if strings.Contains(selector, "@") {
			const remedy = "`depgraph blame` takes requirements"
			return nil, fmt.Errorf("a query takes crates without versions, not %q; %s", selector, remedy)
		}
	}
	var known []crate.Package
	err := stream(ctx, e, "SELECT DISTINCT name FROM packages", nil, eachRow(func(row []driver.Value) error {
		known = append(known, crate.Package{Name: asText(row[0])})
		return nil
	}))
	if err != nil {
		return nil, err
	}
	indexes, err := crate.Select(selectors, known)
	names := make([]any, len(indexes))
	for i, index := range indexes {
		names[i] = known[index].Name
	}
	return names, err
}
