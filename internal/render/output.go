// Package render writes results for a terminal, and as Markdown, CSV, JSON and graph files. It also has the
// sentences that the HTML report shares with them.
//
// A command describes its result once, as an [Answer]: the value that is its JSON, the [Sheet] that is its CSV, and a
// [Page] of headings, paragraphs, tables and the like. Each format has one writer, in the file of its name, and only
// the writers escape. So a command passes text as it is, and whatever came from a log stays text in every format.
package render

import (
	"bufio"
	"io"
	"strings"
)

// Format is how results are written.
type Format string

// The formats. Those from DOT on are for graphs.
const (
	Table    Format = "table"
	JSON     Format = "json"
	CSV      Format = "csv"
	Markdown Format = "markdown"
	DOT      Format = "dot"
	SVG      Format = "svg"
	Mermaid  Format = "mermaid"
	GraphML  Format = "graphml"
)

// The formats that other tools read.
const (
	CargoDeny Format = "cargo-deny"
	OSV       Format = "osv"
	Renovate  Format = "renovate"
	SARIF     Format = "sarif"
	GitHub    Format = "github" // the annotations of GitHub Actions
)

// Output is where results go. A failed write is remembered, and returned by Flush.
type Output struct {
	Format Format
	Colour bool
	Width  int // of the terminal; 0 when there is none, and tables are not cut to fit

	Complete Completer

	w   *bufio.Writer
	err error
}

// New returns an Output without colour.
func New(w io.Writer, format Format) *Output {
	return &Output{Format: format, w: bufio.NewWriter(w)}
}

// Answer is a command's result, for every format that the command offers. Only the part that is asked for is made.
type Answer struct {
	Data  any           // for JSON
	Sheet func() *Sheet // for CSV
	Page  func(Page)    // for the terminal and Markdown

	Annotations func() []Annotation // for GitHub Actions
}

// Answer writes a result in the output's format.
func (o *Output) Answer(answer Answer) {
	switch o.Format {
	case JSON:
		o.JSON(answer.Data)
	case CSV:
		answer.Sheet().writeTo(o.Rows())
	case GitHub:
		o.workflowCommands(answer.Annotations())
	case Markdown:
		answer.Page(Page{writer: &markdownPage{out: o}, complete: o.Complete})
	default:
		answer.Page(Page{writer: &terminalPage{out: o}, complete: o.Complete})
	}
}

// Lines writes each text on a line of its own, whatever the format.
func (o *Output) Lines(texts []string) {
	for _, text := range texts {
		o.line(Printable(text))
	}
}

// Flush writes what is buffered, and returns the first error.
func (o *Output) Flush() error {
	o.remember(o.w.Flush())
	return o.err
}

func (o *Output) remember(err error) {
	if o.err == nil {
		o.err = err
	}
}

// write and line escape nothing, so they are for the writers alone.
func (o *Output) write(text string) {
	_, err := o.w.WriteString(text)
	o.remember(err)
}

func (o *Output) line(parts ...string) {
	o.write(strings.Join(parts, "") + "\n")
}
