//go:build linux

package bench

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"depgraph/internal/synth"
	"depgraph/internal/testkit"
)

// pipeline is what people use without depgraph. It only counts.
const pipeline = `zstd -dc "$1" | rg -ao '(Downloaded|Compiling|Checking) \S+ v\S+' | LC_ALL=C sort | uniq -c`

// scale is the built program and one large database.
type scale struct {
	program  string
	database string
	cache    string
}

// BenchmarkScale measures the built program at DEPGRAPH_BENCH_RUNS runs, a million unless set.
// Run it with -benchtime 1x. It needs zstd and rg, and DEPGRAPH_BENCH_DIR keeps its archives for next time.
func BenchmarkScale(b *testing.B) {
	runs, err := strconv.Atoi(cmp.Or(os.Getenv("DEPGRAPH_BENCH_RUNS"), "1000000"))
	testkit.Must(b, err)
	scratch := b.TempDir()
	archives := cmp.Or(os.Getenv("DEPGRAPH_BENCH_DIR"), scratch)
	testkit.Must(b, os.MkdirAll(archives, 0o755))
	s := &scale{program: buildProgram(b), database: filepath.Join(scratch, "runs.db"), cache: filepath.Join(scratch, "cache")}
	b.Setenv("DEPGRAPH_DB", s.database)
	b.Setenv("DEPGRAPH_CACHE", s.cache)
	whole := archive(b, archives, "synthetic", runs)

	b.Run("size", func(b *testing.B) {
		s.ingestAnew(b, whole, "--keep-logs", "none")
		info, err := os.Stat(s.database)
		testkit.Must(b, err)
		b.ReportMetric(float64(info.Size())/float64(runs), "B/run")
	})
	s.timeIngest(b, "ingest-tenth", archive(b, archives, "synthetic", runs/10), 3)
	s.timeIngest(b, "ingest-whole", whole, 1)
	s.timeFirst(b, whole, writeExperimentLockfile(b, scratch), "triage", "blame")

	const byRun = "SELECT * FROM run_packages WHERE run_id = (SELECT min(id) FROM runs WHERE subject = :subject)"
	const byName = "SELECT version, count(*) FROM run_packages WHERE name = :crate GROUP BY version"
	s.time(b, "blame-crate", 5, "blame", synth.CrateName(synth.Uncompilable))
	s.time(b, "show", 5, "show", firstSubject+":end")
	s.time(b, "why", 5, "why", firstSubject+":end", synth.CrateName(0))
	s.time(b, "why-crate-first", 1, "why", synth.CrateName(1)) // it samples the users of every crate
	s.time(b, "why-crate-rare", 5, "why", synth.CrateName(3000))
	s.time(b, "why-crate-in-every-run", 5, "why", synth.CrateName(0))
	s.time(b, "graph", 5, "graph", "--format", "svg")
	s.time(b, "sql-by-run", 5, "query", byRun, "subject="+firstSubject)
	s.time(b, "sql-by-name-rare", 5, "query", byName, "crate="+synth.CrateName(3000))
	s.time(b, "sql-by-name-common", 5, "query", byName, "crate="+synth.CrateName(100))
	s.time(b, "sql-by-name-in-every-run", 5, "query", byName, "crate="+synth.CrateName(0))
	s.time(b, "one-more-pair", 1, "ingest", archive(b, scratch, "later", 2))
}

func (s *scale) ingestAnew(b *testing.B, args ...string) usage {
	testkit.Must(b, os.RemoveAll(s.database))
	return measure(b, s.program, append([]string{"ingest"}, args...)...)
}

func (s *scale) timeIngest(b *testing.B, name, archive string, times int) {
	b.Run(name, func(b *testing.B) {
		shell := func(line string) usage {
			return median(times, func() usage { return measure(b, "bash", "-o", "pipefail", "-c", line, "-", archive) })
		}
		counting := shell(pipeline)
		ingesting := median(times, func() usage { return s.ingestAnew(b, archive) })
		report(b, ingesting)
		b.ReportMetric(ingesting.seconds/counting.seconds, "/pipeline")
		b.ReportMetric(ingesting.seconds/shell(`zstd -dc "$1"`).seconds, "/zstd")
	})
}

// timeFirst times commands with no cached analysis, and leaves the database for later questions.
// A shared machine changes speed from minute to minute, so each round compares with an ingest of its own.
func (s *scale) timeFirst(b *testing.B, archive, lockfile string, commands ...string) {
	const rounds = 5
	b.Run("first", func(b *testing.B) {
		used := map[string][]usage{}
		shares := map[string][]float64{}
		for range rounds {
			ingesting := s.ingestAnew(b, archive)
			measure(b, s.program, "ingest", lockfile)
			for _, command := range commands {
				testkit.Must(b, os.RemoveAll(s.cache))
				asking := measure(b, s.program, command)
				used[command] = append(used[command], asking)
				shares[command] = append(shares[command], asking.seconds/ingesting.seconds)
			}
		}
		for _, command := range commands {
			slices.Sort(shares[command])
			b.Logf("%s over ingest: %.2f", command, shares[command])
			b.ReportMetric(shares[command][rounds/2], command+"/ingest")
			b.ReportMetric(middle(used[command]).seconds, command+"-s")
			b.ReportMetric(middle(used[command]).megabytes, command+"-MB")
		}
		b.ReportMetric(0, "ns/op")
	})
}

func (s *scale) time(b *testing.B, name string, times int, args ...string) {
	b.Run(name, func(b *testing.B) {
		report(b, median(times, func() usage { return measure(b, s.program, args...) }))
	})
}

func report(b *testing.B, used usage) {
	b.ReportMetric(used.seconds, "s")
	b.ReportMetric(used.megabytes, "MB")
	b.ReportMetric(0, "ns/op")
}
