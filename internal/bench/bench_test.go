//go:build linux

package bench

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"

	"depgraph/internal/synth"
)

type usage struct{ seconds, megabytes float64 }

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func measure(b *testing.B, command ...string) usage {
	b.Helper()
	c := exec.CommandContext(b.Context(), command[0], command[1:]...)
	var stderr strings.Builder
	c.Stderr = &stderr
	start := time.Now()
	if err := c.Run(); err != nil {
		b.Fatalf("%v: %v\n%s", command, err, &stderr)
	}
	return usage{time.Since(start).Seconds(), float64(c.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024}
}

func median(times int, once func() usage) usage {
	all := make([]usage, times)
	for i := range all {
		all[i] = once()
	}
	slices.SortFunc(all, func(a, b usage) int { return cmp.Compare(a.seconds, b.seconds) })
	return all[times/2]
}

// archive streams a generated experiment into a tar.zst, so that the logs are never on disk unpacked.
func archive(b *testing.B, folder, name string, runs int) string {
	b.Helper()
	path := filepath.Join(folder, fmt.Sprintf("%s-%d.tar.zst", name, runs))
	if _, err := os.Stat(path); err == nil {
		return path
	}
	file, err := os.Create(path)
	must(b, err)
	compressor, err := zstd.NewWriter(file)
	must(b, err)
	experiment := synth.Experiment{Name: name, Seed: 1, Subjects: runs / 2, Crates: 12000, Packages: 100}
	must(b, errors.Join(experiment.WriteTar(compressor), compressor.Close(), file.Close()))
	return path
}

// BenchmarkScale measures the built program at DEPGRAPH_BENCH_RUNS runs, a million unless set.
// Run it with -benchtime 1x. It needs zstd and rg, and DEPGRAPH_BENCH_DIR keeps its archives for next time.
func BenchmarkScale(b *testing.B) {
	runs, err := strconv.Atoi(cmp.Or(os.Getenv("DEPGRAPH_BENCH_RUNS"), "1000000"))
	must(b, err)
	scratch := b.TempDir()
	folder := cmp.Or(os.Getenv("DEPGRAPH_BENCH_DIR"), scratch)
	program, db := filepath.Join(scratch, "depgraph"), filepath.Join(scratch, "runs.db")
	b.Setenv("DEPGRAPH_DB", db)
	b.Setenv("DEPGRAPH_CACHE", filepath.Join(scratch, "cache"))
	measure(b, "go", "build", "-o", program, "depgraph/cmd/depgraph")
	report := func(name string, metrics func(*testing.B)) {
		b.Run(name, func(b *testing.B) {
			metrics(b)
			b.ReportMetric(0, "ns/op")
		})
	}
	timed := func(name string, times int, args ...string) {
		report(name, func(b *testing.B) {
			u := median(times, func() usage { return measure(b, append([]string{program}, args...)...) })
			b.ReportMetric(u.seconds, "s")
			b.ReportMetric(u.megabytes, "MB")
		})
	}
	ingest := func(b *testing.B, args ...string) usage {
		_ = os.Remove(db)
		return measure(b, append([]string{program, "ingest"}, args...)...)
	}
	tenth, whole := archive(b, folder, "synthetic", runs/10), archive(b, folder, "synthetic", runs)

	report("size", func(b *testing.B) {
		ingest(b, whole, "--keep-logs", "none")
		info, err := os.Stat(db)
		must(b, err)
		b.ReportMetric(float64(info.Size())/float64(runs), "B/run")
	})
	var small usage
	for _, path := range []string{tenth, whole} {
		report("ingest-"+map[string]string{tenth: "tenth", whole: "whole"}[path], func(b *testing.B) {
			times := map[string]int{tenth: 3, whole: 1}[path]
			shell := func(line string) usage {
				return median(times, func() usage { return measure(b, "bash", "-o", "pipefail", "-c", line, "-", path) })
			}
			pipeline := shell(`zstd -dc "$1" | rg -ao '(Downloaded|Compiling|Checking) \S+ v\S+' | LC_ALL=C sort | uniq -c`)
			u := median(times, func() usage { return ingest(b, path) })
			b.ReportMetric(u.seconds, "s")
			b.ReportMetric(u.megabytes, "MB")
			b.ReportMetric(u.seconds/pipeline.seconds, "/pipeline")
			b.ReportMetric(u.seconds/shell(`zstd -dc "$1"`).seconds, "/zstd")
			if path == tenth {
				small = u
			} else if small.seconds > 0 {
				b.ReportMetric(u.seconds/small.seconds, "/tenth")
			}
		})
	}
	lockfile := filepath.Join(scratch, "Cargo.lock")
	must(b, os.WriteFile(lockfile, fmt.Appendf(nil, "[[package]]\nname = \"app-bada\"\nversion = \"0.1.0\"\ndependencies = [%[1]q]\n\n"+
		"[[package]]\nname = %[1]q\nversion = \"1.0.0\"\nsource = \"registry+made\"\n", synth.CrateName(1)), 0o644))
	measure(b, program, "ingest", lockfile)

	timed("triage-first", 1, "triage")
	must(b, os.RemoveAll(filepath.Join(scratch, "cache")))
	timed("blame-first", 1, "blame")
	timed("blame-crate", 5, "blame", synth.CrateName(synth.Uncompilable))
	timed("show", 5, "show", "app-bada:end")
	timed("why", 5, "why", "app-bada:end", synth.CrateName(1))
	timed("sql-by-run", 5, "query", "SELECT * FROM run_packages WHERE run_id = (SELECT min(id) FROM runs WHERE subject = 'app-bada')")
	const byName = "SELECT version, count(*) FROM run_packages WHERE name = :crate GROUP BY version"
	timed("sql-by-name-rare", 5, "query", byName, "crate="+synth.CrateName(3000))
	timed("sql-by-name-common", 5, "query", byName, "crate="+synth.CrateName(100))
	timed("sql-by-name-in-every-run", 5, "query", byName, "crate="+synth.CrateName(0))
	timed("one-more-log", 1, "ingest", archive(b, scratch, "later", 2))
}
