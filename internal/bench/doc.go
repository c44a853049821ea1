// Package bench holds the benchmarks of the whole program, which docs/measured.md reports.
package bench
