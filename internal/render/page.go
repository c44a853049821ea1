package render

import (
	"slices"
	"strings"
)

// Page is the vocabulary in which a command describes an answer for people to read.
// Methods that take a string and then spans write the string as [Words], and the spans after it.
// A paragraph, item, quote or field with no text writes nothing.
type Page struct {
	writer   pageWriter
	depth    int
	complete Completer
	// standsAlone is set where the reader has no database, so that what is left out cannot be had by a command.
	standsAlone bool
}

// pageWriter is a format that can show a page. Depth is how far a block is indented.
type pageWriter interface {
	title(text []Span)
	heading(depth int, tone Tone, text []Span)
	paragraph(depth int, text []Span)
	item(depth int, text []Span)
	field(depth int, name string, value []Span)
	quote(depth int, text string, mostLines int)
	codeLines(depth int, lines [][]Span)
	commands(depth int, label string, commands []string)
	details(depth int, summary string, body func())
	table(sheet *Sheet)
	gap()
}

// Indented returns the page one step further in, for what belongs to a heading. Markdown is not indented.
func (p Page) Indented() Page {
	p.depth++
	return p
}

// Title names the whole page.
func (p Page) Title(words string, more ...Span) {
	p.writer.title(sentence(words, more))
}

// Heading starts a section, after a gap.
func (p Page) Heading(tone Tone, words string, more ...Span) {
	p.writer.heading(p.depth, tone, sentence(words, more))
}

// Paragraph writes prose, which a terminal wraps.
func (p Page) Paragraph(words string, more ...Span) {
	if text := sentence(p.complete.InProse(words), more); spansText(text) != "" {
		p.writer.paragraph(p.depth, text)
	}
}

// Item writes an item of a list. Items in a row make one list.
func (p Page) Item(words string, more ...Span) {
	if text := sentence(p.complete.InProse(words), more); spansText(text) != "" {
		p.writer.item(p.depth, text)
	}
}

// Field writes a named value, which is [Literal].
func (p Page) Field(name, value string) {
	p.FieldOf(name, Literal(value))
}

// FieldOf writes a named value that has links or tones.
func (p Page) FieldOf(name string, value ...Span) {
	if spansText(value) != "" {
		p.writer.field(p.depth, name, value)
	}
}

// Quote writes a line from a log. A terminal cuts it to its width.
func (p Page) Quote(text string) {
	p.LongQuote(text, 1)
}

// LongQuote is a Quote that may take several lines of a terminal before it is cut.
func (p Page) LongQuote(text string, mostLines int) {
	if strings.TrimSpace(text) != "" {
		p.writer.quote(p.depth, text, mostLines)
	}
}

// Code writes text of several lines as it is, such as a compiler's diagnostic. In Markdown it is fenced.
func (p Page) Code(text string) {
	var lines [][]Span
	for line := range strings.Lines(text) {
		lines = append(lines, []Span{Literal(strings.TrimRight(line, "\r\n"))})
	}
	p.CodeLines(lines...)
}

// CodeLines is Code with tones, for an excerpt with a marked line, a tree, or a strip of runs.
func (p Page) CodeLines(lines ...[]Span) {
	if len(lines) > 0 {
		p.writer.codeLines(p.depth, lines)
	}
}

// Commands writes commands to copy, which are never wrapped or cut, after a label such as "To leave it:".
// The caller quotes their arguments for the shell.
func (p Page) Commands(label string, commands ...string) {
	if len(commands) > 0 {
		p.writer.commands(p.depth, label, mapped(commands, p.complete.Command))
	}
}

// Details writes what Markdown folds away under a summary. A terminal shows all of it.
func (p Page) Details(summary string, body func(Page)) {
	p.writer.details(p.depth, summary, func() { body(p.Indented()) })
}

// Table writes a table. It is never indented.
func (p Page) Table(sheet *Sheet) {
	p.writer.table(sheet)
}

// Notes writes each note as a paragraph that stands apart.
func (p Page) Notes(notes []string) {
	for _, note := range notes {
		p.Gap()
		p.Paragraph("Note: " + note)
	}
}

// Gap leaves a blank line in a terminal: never two, and none at the start or the end. Markdown spaces itself.
func (p Page) Gap() {
	p.writer.gap()
}

func sentence(words string, more []Span) []Span {
	return slices.Concat([]Span{Words(words)}, more)
}
