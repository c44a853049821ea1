package render

import (
	"database/sql/driver"
	"encoding/hex"
	"fmt"
	"strconv"
)

// Cell is a value in a table: nil, a string, a number, a bool, bytes, a [Figure], a [Span] or a []Span.
type Cell = driver.Value

// Figure is a number that has been formatted, and is aligned like one.
type Figure string

// Sheet is a whole table.
type Sheet struct {
	columns []string
	rows    [][]Cell
}

// NewSheet starts a table with these columns.
func NewSheet(columns ...string) *Sheet {
	return &Sheet{columns: columns}
}

// Add adds a row, with a cell for each column.
func (s *Sheet) Add(cells ...Cell) {
	s.rows = append(s.rows, cells)
}

func (s *Sheet) writeTo(rows *Rows) {
	rows.writer.header(s.columns)
	for _, cells := range s.rows {
		rows.writer.row(cells)
	}
	rows.Close()
}

// rowWriter is a format that can show a table, a row at a time.
type rowWriter interface {
	header(columns []string)
	row(cells []Cell)
	end()
}

// Rows writes a table that may be too long to hold, as its rows come. Close ends it.
type Rows struct {
	out    *Output
	writer rowWriter
	count  int
}

// Rows starts a table in the output's format.
func (o *Output) Rows() *Rows {
	rows := &Rows{out: o}
	switch o.Format {
	case JSON:
		rows.writer = &jsonRows{out: o}
	case CSV:
		rows.writer = newCSVRows(o)
	case Markdown:
		rows.writer = markdownRows{out: o}
	default:
		rows.writer = &terminalRows{out: o}
	}
	return rows
}

// Columns names the columns.
func (r *Rows) Columns(names []string) error {
	r.writer.header(names)
	return r.out.err
}

// Row writes one row.
func (r *Rows) Row(cells []Cell) error {
	r.writer.row(cells)
	r.count++
	return r.out.err
}

// Count returns how many rows have been written.
func (r *Rows) Count() int { return r.count }

// Close writes what is left.
func (r *Rows) Close() {
	r.writer.end()
}

// cellText returns a cell as text, which is not escaped.
func cellText(cell Cell) string {
	switch value := cell.(type) {
	case nil:
		return ""
	case string:
		return value
	case Span:
		return value.text
	case []Span:
		return spansText(value)
	case float64:
		return strconv.FormatFloat(value, 'g', -1, 64)
	case []byte:
		return hex.EncodeToString(value)
	}
	return fmt.Sprint(cell)
}

func isNumber(cell Cell) bool {
	switch cell.(type) {
	case int, int64, float64, Figure:
		return true
	}
	return false
}

// cellSpans returns the spans of a cell that has them.
func cellSpans(cell Cell) ([]Span, bool) {
	if span, ok := cell.(Span); ok {
		return []Span{span}, true
	}
	spans, ok := cell.([]Span)
	return spans, ok
}
