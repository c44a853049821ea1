// Package render writes results as tables, prose, JSON, CSV, Markdown and graph files.
// Whatever came from a log stays text in each of them.
package render

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/mattn/go-runewidth"
)

// Format is how results are written.
type Format string

// The formats. The last three are for graphs.
const (
	Table    Format = "table"
	JSON     Format = "json"
	CSV      Format = "csv"
	Markdown Format = "markdown"
	DOT      Format = "dot"
	Mermaid  Format = "mermaid"
	GraphML  Format = "graphml"
)

const defaultWidth = 110

// Output is where results go. A failed write is remembered, and returned by Flush.
type Output struct {
	Format Format
	Colour bool
	Width  int // of the terminal; 0 when there is none, and tables are not cut to fit

	w   *bufio.Writer
	err error
}

// New returns an Output without colour.
func New(w io.Writer, format Format) *Output { return &Output{Format: format, w: bufio.NewWriter(w)} }

// Flush writes what is buffered, and returns the first error.
func (o *Output) Flush() error {
	if err := o.w.Flush(); o.err == nil {
		o.err = err
	}
	return o.err
}

func (o *Output) write(text string) {
	if _, err := o.w.WriteString(text); o.err == nil {
		o.err = err
	}
}

func (o *Output) line(parts ...string) { o.write(strings.Join(parts, "") + "\n") }

// JSON writes a result as indented JSON.
func (o *Output) JSON(result any) {
	text, err := json.MarshalIndent(result, "", "  ")
	if o.err == nil {
		o.err = err
	}
	o.line(escapeControls(string(text)))
}

type style string

const (
	plain  style = ""
	bold   style = "1"
	dim    style = "2"
	red    style = "1;31"
	yellow style = "33"
	green  style = "32"
)

// paint makes text safe for the terminal, in a style.
func (o *Output) paint(s style, text string) string {
	if text = Printable(text); !o.Colour || s == plain {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[0m"
}

func (o *Output) columns() int {
	if o.Width == 0 {
		return defaultWidth
	}
	return o.Width
}

// paragraph wraps prose. In Markdown an indented one is an item of a list.
func (o *Output) paragraph(indent, text string) {
	if o.Format == Markdown {
		if indent == "" {
			o.line(markdownProse(text), "\n")
		} else {
			o.line("- ", markdownProse(text))
		}
		return
	}
	line := ""
	for word := range strings.FieldsSeq(Printable(text)) {
		if line != "" && len(indent)+runewidth.StringWidth(line+" "+word) > min(o.columns(), defaultWidth) {
			o.line(indent, line)
			line = ""
		}
		line = strings.TrimPrefix(line+" "+word, " ")
	}
	o.line(indent, line)
}

func (o *Output) heading(s style, text string) {
	if o.Format == Markdown {
		o.line("\n### ", markdownProse(text), "\n")
	} else {
		o.line(o.paint(s, text))
	}
}

// quote writes a line from a log, cut to the width of the page.
func (o *Output) quote(indent, text string) { o.quoteLines(indent, text, 1) }

func (o *Output) quoteLines(indent, text string, most int) {
	if o.Format == Markdown {
		o.line("- ", markdownCode(text))
		return
	}
	text, width := Printable(text), max(o.columns()-len(indent), 40)
	for ; most > 1 && runewidth.StringWidth(text) > width; most-- {
		fitting := runewidth.Truncate(text, width, "")
		if space := strings.LastIndexByte(fitting, ' '); space > len(fitting)/2 {
			fitting = fitting[:space]
		}
		o.line(indent, o.paint(dim, fitting))
		text = strings.TrimLeft(text[len(fitting):], " ")
	}
	o.line(indent, o.paint(dim, runewidth.Truncate(text, width, "…")))
}

func (o *Output) notes(notes []string) {
	for _, note := range notes {
		o.line()
		o.paragraph("", "Note: "+note)
	}
}

// Count writes a number with its noun.
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(int64(n)) + " " + noun
}

// series joins the first few of some names, and counts the rest.
func series(names []string, most int) string {
	switch n := len(names); {
	case n > most:
		return fmt.Sprintf("%s and %s more", strings.Join(names[:most], ", "), humanize.Comma(int64(n-most)))
	case n > 1:
		return strings.Join(names[:n-1], ", ") + " and " + names[n-1]
	}
	return strings.Join(names, "")
}

func deref(text *string) string {
	if text == nil {
		return ""
	}
	return *text
}
