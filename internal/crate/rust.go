package crate

import (
	"slices"
	"strconv"
	"strings"
)

// CompareRust orders versions of Rust, as `rust-version` or rustc writes them. As in Cargo, 1.80 is 1.80.0, and
// so is its nightly. The empty version, of a crate that states none, is the oldest.
func CompareRust(a, b string) int { return slices.Compare(rustNumbers(a), rustNumbers(b)) }

func rustNumbers(version string) []int {
	release, _, _ := strings.Cut(version, "-")
	numbers := make([]int, 3)
	for i, part := range strings.SplitN(release, ".", len(numbers)) {
		numbers[i], _ = strconv.Atoi(part) // Cargo refuses a version that is no number
	}
	return numbers
}
