package report

import (
	"bytes"
	"encoding/json"

	"github.com/klauspost/compress/gzip"
)

// budget divides the page's size, in bytes. The lists of packages get whatever the other parts leave.
type budget struct {
	page     int
	prose    int
	table    int // compressed
	excerpts int // compressed
	paths    int // compressed
	crates   int // compressed
	usages   int // compressed
	issues   int // compressed
	rows     int // of the table: a browser holds them all at once
	ways     int // from a project to a crate, for the tables of `why`; each takes about 0.1 ms to find
}

// pageBudget keeps a page under 20 MB, with room for its script and style.
var pageBudget = budget{
	page: 19_500_000, prose: 4_000_000, table: 5_000_000, excerpts: 2_000_000, paths: 1_000_000, crates: 1_200_000,
	usages: 300_000, issues: 500_000, rows: 300_000, ways: 10_000,
}

// fit returns the encoding of as many of some items as fit in a size, and their number.
// Size grows about in step with that number, so the second or third try most often fits.
func fit(size, items int, encode func(items int) ([]byte, error)) ([]byte, int, error) {
	const margin = 0.93
	for {
		encoded, err := encode(items)
		if err != nil || len(encoded) <= size || items == 0 {
			return encoded, items, err
		}
		items = int(margin * float64(items) * float64(max(size, 0)) / float64(len(encoded)))
	}
}

// compress uses gzip, which every browser unpacks by itself.
func compress(data []byte) ([]byte, error) {
	var packed bytes.Buffer
	writer, _ := gzip.NewWriterLevel(&packed, gzip.BestCompression) // it refuses only an unknown level
	if _, err := writer.Write(data); err != nil {
		return nil, err
	}
	err := writer.Close()
	return packed.Bytes(), err
}

func compressJSON[T any](value T) ([]byte, error) {
	encoded, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	return compress(encoded)
}
