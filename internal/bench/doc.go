// Package bench holds the benchmarks of the whole program, which docs/performance.md reports.
package bench
