package blame

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"depgraph/internal/run"
	"depgraph/query/answer"
)

// TestScenarios plays the files in testdata. A scenario begins with `== NAME`, and each line then adds runs or checks
// the analysis of all the runs so far:
//
//	N projects PACKAGES | CHANGE | ...   adds unrelated projects that compile the packages, and pass unless changed
//	N regressions ...                    adds projects that pass on stable, and are changed on beta
//	N releases ...                       adds releases of one project
//	follow N                             adds projects that have a run each night
//	N nights ...                         adds those runs
//	proven|refuted PACKAGE               adds what a rebuild of the latest run's project has shown
//	suspects CRATE RANK, ...             checks the suspects of the first project's latest break
//	edges A>B ...                        adds edges, as from some other lockfile
//	culprits CRATE VERSIONS, ...         checks that the culprits are just these
//	innocent CRATE                       checks that this is none of them
//	findings CRATE, ...                  checks that the findings are on just these crates, in this order
//	explanations CRATE|KIND RUNS, ...    checks how the failed runs are explained
//	expect CRATE FIELD VALUE             checks a JSON field of the first finding on a crate
//
// A word such as `part{3}@1.0.0` stands for part0 to part2. The changes are in world_test.go.
func TestScenarios(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.txt")
	if len(files) == 0 {
		t.Fatal("there are no scenarios")
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, scenario := range strings.Split(string(text), "\n== ")[1:] {
			lines := strings.Split(scenario, "\n")
			t.Run(lines[0], func(t *testing.T) {
				w := newWorld(t, 0)
				for _, line := range lines[1:] {
					if line != "" && line[0] != '#' {
						w.play(expandSeries(line))
					}
				}
			})
		}
	}
}

var series = regexp.MustCompile(`(\S*)\{(\d+)\}(\S*)`)

func expandSeries(line string) string {
	return series.ReplaceAllStringFunc(line, func(word string) string {
		parts := series.FindStringSubmatch(word)
		count, _ := strconv.Atoi(parts[2])
		return numbered(parts[1]+"%d"+parts[3], count)
	})
}

func (w *world) play(line string) {
	verb, rest, _ := strings.Cut(line, " ")
	if count, err := strconv.Atoi(verb); err == nil {
		w.playRuns(count, rest)
		return
	}
	switch verb {
	case "follow":
		count, _ := strconv.Atoi(rest)
		w.follow(count)
	case "proven", "refuted":
		w.rebuilt(answer.Proof(verb), rest)
	case "suspects":
		var suspects []string
		for _, s := range w.analyse().Histories.Breaks[0].Suspects {
			suspects = append(suspects, fmt.Sprint(s.Crate, " ", s.Rank))
		}
		expect(w.t, "suspects", strings.Join(suspects, ", "), rest)
	case "edges":
		w.needs(rest)
	case "culprits":
		w.convicts(strings.FieldsFunc(strings.ReplaceAll(rest, ", ", ","), func(r rune) bool { return r == ',' })...)
	case "innocent":
		isGuilty := func(f answer.Finding) bool { return f.Crate == rest && f.Verdict == answer.Culprit }
		expect(w.t, line, slices.ContainsFunc(w.analyse().Findings, isGuilty), false)
	case "findings":
		var crates []string
		for _, f := range w.analyse().Findings {
			crates = append(crates, f.Crate)
		}
		expect(w.t, "findings", strings.Join(crates, ", "), rest)
	case "explanations":
		expect(w.t, "explanations", countExplanations(w.analyse()), rest)
	case "expect":
		words := strings.SplitN(rest, " ", 3)
		expect(w.t, line, field(w.jsonOf(words[0]), strings.Split(words[1], ".")), words[2])
	default:
		w.t.Fatalf("%q is no step", line)
	}
}

func (w *world) playRuns(count int, text string) {
	parts := strings.Split(text, " | ")
	what, packages, _ := strings.Cut(parts[0], " ")
	var changes []change
	for _, part := range parts[1:] {
		name, argument, _ := strings.Cut(part, " ")
		if namedChanges[name] == nil {
			w.t.Fatalf("%q is no change", name)
		}
		changes = append(changes, namedChanges[name](argument))
	}
	switch what {
	case "projects":
		w.projects(count, packages, changes...)
	case "regressions":
		w.regressions(count, packages, changes...)
	case "nights":
		w.nights(count, packages, changes...)
	case "releases":
		for release := range count {
			w.add(fmt.Sprint("ledger@1.0.", release), packages, changes...)
		}
	default:
		w.t.Fatalf("%q cannot be added", what)
	}
}

var namedChanges = map[string]func(argument string) change{
	"unlinked":     func(string) change { return unlinked },
	"unconnected":  func(string) change { return unconnected },
	"miscompiled":  func(string) change { return miscompiled },
	"only-checked": func(string) change { return onlyChecked },
	"unresolved":   func(string) change { return fails(run.Prepare, run.Resolution, "failed to select a version") },
	"fails-own-test": func(string) change {
		return func(r *run.Run) { fails(run.Test, run.TestFailure, "test: assertion failed in "+r.Subject.Name)(r) }
	},
	"in-macro": func(macro string) change {
		return func(r *run.Run) {
			fails(run.Build, run.CompileError, "error[E0308]: mismatched types")(r)
			r.Failure.Macro = macro
		}
	},
	"cause":  func(c string) change { return cause(run.Cause(c)) },
	"commit": func(id string) change { return func(r *run.Run) { r.Commit = id } },
	"rustc":  func(version string) change { return func(r *run.Run) { r.Rustc = version } },
	"fails-test": func(name string) change {
		return all(unconnected, func(r *run.Run) { r.FailedTests = []string{name} })
	},
	"saying":      saying,
	"in":          in,
	"broken-in":   brokenIn,
	"panics-in":   panicsIn,
	"pointing-at": pointingAt,
	"locks":       locks,
	"downloads":   downloads,
}

// countExplanations counts the failed runs by the crate of their finding, or else by their kind.
func countExplanations(a *Analysis) string {
	counts := map[string]int{}
	for _, e := range a.Explanations {
		name := string(e.Kind)
		if at := slices.IndexFunc(a.Findings, func(f answer.Finding) bool { return f.ID == e.Finding }); at >= 0 {
			name = a.Findings[at].Crate
		}
		counts[name]++
	}
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprint(name, " ", counts[name]))
	}
	return strings.Join(parts, ", ")
}

func (w *world) jsonOf(name string) (decoded any) {
	text, _ := json.Marshal(w.findingOn(name))
	if err := json.Unmarshal(text, &decoded); err != nil {
		w.t.Fatal(err)
	}
	return decoded
}

// field follows a path through JSON. Through a list, it gives the list of each element's field, unless 0 picks the first.
func field(value any, path []string) any {
	switch value := value.(type) {
	case nil:
		return []any{}
	case []any:
		if len(path) > 0 && path[0] == "0" && len(value) > 0 {
			return field(value[0], path[1:])
		}
		for i := range value {
			value[i] = field(value[i], path)
		}
	case map[string]any:
		if len(path) > 0 {
			inner, found := value[path[0]]
			if !found {
				return "no field " + path[0]
			}
			return field(inner, path[1:])
		}
	}
	return value
}
