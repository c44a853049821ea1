package render

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// JSON writes a result as indented JSON.
func (o *Output) JSON(result any) {
	text, err := json.MarshalIndent(result, "", "  ")
	o.remember(err)
	o.line(escapeControls(o.Complete.inJSON(string(text))))
}

// jsonRows writes an array with an object on each line.
type jsonRows struct {
	out     *Output
	keys    []string
	started bool
}

func (r *jsonRows) header(columns []string) {
	var names []string
	for _, column := range columns {
		name := column
		for n := 2; slices.Contains(names, name); n++ { // an object cannot hold a name twice
			name = column + "_" + strconv.Itoa(n)
		}
		names = append(names, name)
		r.keys = append(r.keys, jsonValue(name))
	}
}

func (r *jsonRows) row(cells []Cell) {
	opening := "[\n  {"
	if r.started {
		opening = ",\n  {"
	}
	r.started = true
	fields := make([]string, len(cells))
	for i, cell := range cells {
		fields[i] = r.keys[i] + ": " + jsonValue(cell)
	}
	r.out.write(opening + strings.Join(fields, ", ") + "}")
}

func (r *jsonRows) end() {
	if r.started {
		r.out.line("\n]")
	} else {
		r.out.line("[]")
	}
}

func jsonValue(cell Cell) string {
	switch value := cell.(type) {
	case []byte, Span, []Span:
		cell = cellText(cell)
	case float64:
		if math.IsInf(value, 0) || math.IsNaN(value) {
			return "null"
		}
	}
	text, _ := json.Marshal(cell) // no kind of cell is left that it refuses
	return escapeControls(string(text))
}

// escapeControls escapes the dangerous characters that encoding/json lets through.
func escapeControls(text string) string {
	letThrough := func(r rune) bool { return r > '~' && isDangerous(r) }
	if !strings.ContainsFunc(text, letThrough) {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		if letThrough(r) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
