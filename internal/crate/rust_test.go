package crate

import "testing"

func TestCompareRust(t *testing.T) {
	for pair, want := range map[[2]string]int{
		{"1.400", "1.95.0"}: 1, {"1.80", "1.80.0"}: 0, {"1.80.1", "1.80"}: 1, {"1.97", "1.97.0-nightly"}: 0, {"", "1.0"}: -1,
	} {
		if got := CompareRust(pair[0], pair[1]); got != want {
			t.Errorf("%q gives %d, want %d", pair, got, want)
		}
	}
}
