//go:build linux

package bench

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"depgraph/internal/synth"
	"depgraph/internal/testkit"
)

// dimension is a way in which a database grows.
type dimension struct {
	name  string
	small int
	// write makes the inputs of some size in a folder, and returns the arguments of each ingest.
	write func(b *testing.B, folder string, size int) [][]string
	// experiment names one that triage can be asked about.
	experiment string
	timed      bool // its runs have times, which history needs
}

var dimensions = []dimension{
	{name: "runs", small: 10_000, write: writeRuns, experiment: "e0"},
	{name: "one-subjects-runs", small: 1000, write: writeOneSubject, experiment: "ci", timed: true},
	{name: "lockfiles", small: 200, write: writeLockfiles, experiment: "ci", timed: true},
	{name: "experiments", small: 10, write: writeExperiments, experiment: "e0"},
}

func writeRuns(b *testing.B, folder string, runs int) [][]string {
	return [][]string{{archive(b, folder, "e0", runs)}, {writeExperimentLockfile(b, folder)}}
}

func writeExperiments(b *testing.B, folder string, experiments int) (ingests [][]string) {
	var archives []string
	for i := range experiments {
		archives = append(archives, archive(b, folder, fmt.Sprint("e", i), 1000))
	}
	return [][]string{archives, {writeExperimentLockfile(b, folder)}}
}

// writeExperimentLockfile gives the first subject of a made-up experiment a lockfile that fits its logs.
func writeExperimentLockfile(b *testing.B, folder string) string {
	packages := map[string]string{}
	for _, log := range madeExperiment("", 2).Logs() {
		for line := range strings.Lines(string(log)) {
			words := strings.Fields(line)
			if n := len(words); n > 2 && strings.HasPrefix(words[n-2], "made-") && words[n-1][0] == 'v' {
				packages[words[n-2]] = words[n-1][1:]
			}
		}
	}
	return testkit.Write(b, folder, "Cargo.lock", lockfile(firstSubject, packages))
}

func lockfile(member string, packages map[string]string) string {
	var list, tables strings.Builder
	for _, name := range slices.Sorted(maps.Keys(packages)) {
		fmt.Fprintf(&list, " %q,\n", name)
		fmt.Fprintf(&tables, "\n[[package]]\nname = %q\nversion = %q\nsource = \"registry+made\"\n", name, packages[name])
	}
	return fmt.Sprintf("[[package]]\nname = %q\nversion = \"0.1.0\"\ndependencies = [\n%s]\n%s", member, &list, &tables)
}

func writeOneSubject(b *testing.B, folder string, runs int) [][]string {
	return writeProject(b, folder, runs, runs/10)
}

func writeLockfiles(b *testing.B, folder string, lockfiles int) [][]string {
	const runsEach = 4
	return writeProject(b, folder, runsEach*lockfiles, runsEach)
}

// writeProject makes the CI logs of one project, in which a dependency moves after every so many runs.
// The cache hides all but the first crate and the one that moved, and some runs fail.
func writeProject(b *testing.B, folder string, runs, runsPerLockfile int) [][]string {
	const crates = 100
	packages := map[string]string{}
	for i := range crates {
		packages[synth.CrateName(i)] = "1.0.0"
	}
	var moved string
	for i := range runs {
		if night := i / runsPerLockfile; i%runsPerLockfile == 0 {
			moved = synth.CrateName(1 + night%(crates-1))
			packages[moved] = fmt.Sprintf("1.%d.0", night+1)
			testkit.Write(b, folder, fmt.Sprintf("locks/%d.lock", night), lockfile(firstSubject, packages))
		}
		ending := "    Finished `dev` profile [unoptimized] target(s) in 1s"
		if i%40 > 30 {
			ending = "error[E0308]: mismatched types\n --> src/lib.rs:1:1"
		}
		lines := fmt.Sprintf("Current runner version: '2'\nComplete job name: job %d\n   Compiling %s v1.0.0\n"+
			"   Compiling %s v%s\n   Compiling %s v0.1.0 (/w)\n%s\n",
			i%4, synth.CrateName(0), moved, packages[moved], firstSubject, ending)
		started := time.Date(2020, 1, 1, i, 0, 0, 0, time.UTC).Format("2006-01-02T15:04:05.0000000Z ")
		var log strings.Builder
		for line := range strings.Lines(lines) {
			log.WriteString(started + line)
		}
		testkit.Write(b, folder, fmt.Sprintf("side-%d/%d.log", i%2, i), log.String())
	}
	return [][]string{
		{filepath.Join(folder, "side-0"), "--experiment", "ci", "--side", "start"},
		{filepath.Join(folder, "side-1"), "--experiment", "ci", "--side", "end"},
		{filepath.Join(folder, "locks")},
	}
}

// timeCommands returns the CPU seconds of each command on inputs of one size.
func (d dimension) timeCommands(b *testing.B, program string, size int) map[string]float64 {
	folder := b.TempDir()
	b.Setenv("DEPGRAPH_DB", filepath.Join(folder, "runs.db"))
	b.Setenv("DEPGRAPH_CACHE", filepath.Join(folder, "cache"))
	seconds := map[string]float64{}
	for _, args := range d.write(b, folder, size) {
		seconds["ingest"] += measure(b, program, append([]string{"ingest"}, args...)...).cpuSeconds
	}
	const twoRuns = "SELECT min(id), max(id) FROM runs WHERE subject = '" + firstSubject + "'"
	ids := strings.Fields(output(b, program, "query", twoRuns))[2:]
	first := synth.CrateName(0)
	checked := testkit.Write(b, folder, "checked.lock", lockfile("app", map[string]string{first: "1.0.0"}))
	findings := testkit.Write(b, folder, "findings.json", output(b, program, "blame", "--format", "osv"))
	for name, args := range map[string][]string{
		"blame":   {"blame"},
		"triage":  {"triage", d.experiment},
		"history": {"history"},
		"report":  {"report", "--out", filepath.Join(folder, "report.html")},
		"show":    {"show", ids[0]},
		"why":     {"why", ids[0], first},
		"diff":    {"diff", ids[0], ids[1]},
		"check":   {"check", checked},
		"graph":   {"graph", first},
		"grep":    {"grep", "mismatched"},
		"query":   {"query", "comparisons"},
		"export":  {"export", "--out", filepath.Join(folder, "dataset")},

		"blame-crate":    {"blame", first},
		"blame-subjects": {"blame", first, "--subjects"},
		"blame-osv":      {"blame", "--format", "osv"},
		"why-crate":      {"why", first},
		"graph-svg":      {"graph", "--format", "svg"},
		"check-findings": {"check", checked, "--findings", findings},
	} {
		if name == "history" && !d.timed {
			continue
		}
		testkit.Must(b, os.RemoveAll(filepath.Join(folder, "cache")))
		seconds[name] = measure(b, program, args...).cpuSeconds
	}
	return seconds
}

// BenchmarkGrowth reports how many times as much CPU each command takes on ten times the input. Run it with -benchtime 1x.
func BenchmarkGrowth(b *testing.B) {
	program := buildProgram(b)
	for _, d := range dimensions {
		b.Run(d.name, func(b *testing.B) {
			small := d.timeCommands(b, program, d.small)
			large := d.timeCommands(b, program, 10*d.small)
			for command, seconds := range large {
				b.ReportMetric(seconds/small[command], command)
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}
