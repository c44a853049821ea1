package render

import (
	"database/sql/driver"
	"encoding/csv"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/mattn/go-runewidth"
)

// measuredRows is how many rows a table waits for before it fixes its columns' widths.
const measuredRows = 2000

// Rows writes rows in the output's format as they come. Close ends them.
type Rows struct {
	out     *Output
	names   []string
	count   int
	csv     *csv.Writer
	pending [][]string
	widths  []int
	numeric []bool
}

// figure is a number that has been formatted, and is aligned like one.
type figure string

// Rows starts a table.
func (o *Output) Rows() *Rows { return &Rows{out: o} }

// Count returns how many rows were written.
func (r *Rows) Count() int { return r.count }

// Columns names the columns.
func (r *Rows) Columns(names []string) error {
	r.names, r.numeric = slices.Clone(names), make([]bool, len(names))
	switch r.out.Format {
	case JSON:
		for i, name := range names {
			for n := 2; slices.Contains(r.names[:i], r.names[i]); n++ { // an object cannot hold a name twice
				r.names[i] = name + "_" + strconv.Itoa(n)
			}
		}
		for i, name := range r.names {
			r.names[i] = jsonValue(name)
		}
	case CSV:
		r.csv = csv.NewWriter(r.out.w)
		return r.csv.Write(mapped(names, csvText))
	case Markdown:
		r.out.line("| ", strings.Join(mapped(names, markdownCell), " | "), " |\n|", strings.Repeat("---|", len(names)))
	default:
		r.pending = [][]string{mapped(names, Printable)}
	}
	return r.out.err
}

func mapped[T any](values []T, change func(T) string) []string {
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = change(v)
	}
	return texts
}

// Row writes one row.
func (r *Rows) Row(values []driver.Value) error {
	r.count++
	escaped := func(escape func(string) string) []string {
		return mapped(values, func(v driver.Value) string {
			if text, ok := v.(string); ok {
				return escape(text)
			}
			return cellText(v)
		})
	}
	switch r.out.Format {
	case JSON:
		fields := mapped(values, jsonValue)
		for i := range fields {
			fields[i] = r.names[i] + ": " + fields[i]
		}
		opening := ",\n  {"
		if r.count == 1 {
			opening = "[\n  {"
		}
		r.out.write(opening + strings.Join(fields, ", ") + "}")
	case CSV:
		return r.csv.Write(escaped(csvText))
	case Markdown:
		r.out.line("| ", strings.Join(escaped(markdownCell), " | "), " |")
	default:
		for i, v := range values {
			switch v.(type) {
			case int, int64, float64, figure:
				r.numeric[i] = true
			}
		}
		if r.pending = append(r.pending, escaped(Printable)); r.count >= measuredRows {
			r.writePending()
		}
	}
	return r.out.err
}

// Close writes what is left.
func (r *Rows) Close() {
	switch {
	case r.out.Format == JSON && r.count == 0:
		r.out.line("[]")
	case r.out.Format == JSON:
		r.out.line("\n]")
	case r.csv != nil:
		r.csv.Flush()
	default:
		r.writePending()
	}
}

func (r *Rows) writePending() {
	header := r.widths == nil
	if header {
		r.measure()
	}
	for _, cells := range r.pending {
		for i, cell := range cells {
			if r.out.Width > 0 && !r.numeric[i] {
				cell = runewidth.Truncate(cell, r.widths[i], "…")
			}
			if cells[i] = runewidth.FillRight(cell, r.widths[i]); r.numeric[i] {
				cells[i] = runewidth.FillLeft(cell, r.widths[i])
			}
		}
		line := strings.TrimRight(strings.Join(cells, "  "), " ")
		if header {
			line, header = r.out.paint(bold, line), false
		}
		r.out.line(line)
	}
	r.pending = r.pending[:0]
}

// measure takes from the widest column of text until the table fits the terminal.
func (r *Rows) measure() {
	const narrowest, widestPadded = 14, 200
	r.widths = make([]int, len(r.names))
	for _, cells := range r.pending {
		for i, cell := range cells {
			r.widths[i] = max(r.widths[i], min(runewidth.StringWidth(cell), max(widestPadded, r.out.Width)))
		}
	}
	total := 2 * (len(r.widths) - 1)
	for _, width := range r.widths {
		total += width
	}
	for ; r.out.Width > 0 && total > r.out.Width; total-- {
		widest := -1
		for i, width := range r.widths {
			if !r.numeric[i] && width > narrowest && (widest < 0 || width > r.widths[widest]) {
				widest = i
			}
		}
		if widest < 0 {
			return
		}
		r.widths[widest]--
	}
}

func cellText(value driver.Value) string {
	switch v := value.(type) {
	case nil:
		return ""
	case float64:
		return strconv.FormatFloat(v, 'g', -1, 64)
	case []byte:
		return hex.EncodeToString(v)
	}
	return fmt.Sprint(value)
}

func jsonValue[T driver.Value](value T) string {
	switch v := driver.Value(value).(type) {
	case []byte:
		return `"` + hex.EncodeToString(v) + `"`
	case float64:
		if math.IsInf(v, 0) || math.IsNaN(v) {
			return "null"
		}
	}
	text, _ := json.Marshal(value) // no value of SQL's is left that it refuses
	return escapeControls(string(text))
}

// table writes a whole table, whose rows come from add.
func (o *Output) table(columns []string, rows func(add func(cells ...driver.Value))) {
	r := o.Rows()
	_ = r.Columns(columns) // Flush returns the error
	rows(func(cells ...driver.Value) { _ = r.Row(cells) })
	if r.Close(); o.Format == Markdown {
		o.line()
	}
}
