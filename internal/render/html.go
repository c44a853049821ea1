package render

import (
	"html"
	"strings"

	"depgraph/query/answer"
)

// BreakHTML returns what `history` says of a break, as a fragment for the report.
func BreakHTML(b answer.Break) string {
	var writer htmlPage
	breakPage(Page{writer: &writer, standsAlone: true}, b)
	return writer.out.String()
}

// htmlPage writes a page as a fragment of HTML. It ignores depth.
type htmlPage struct{ out strings.Builder }

func (h *htmlPage) block(opening, closing string, spans []Span) {
	h.out.WriteString(opening)
	for _, span := range spans {
		text := html.EscapeString(Printable(span.text))
		if span.literal {
			text = "<code>" + text + "</code>"
		} else if span.tone == Strong {
			text = "<b>" + text + "</b>"
		}
		address := span.view
		if address == "" && IsWebAddress(span.url) {
			address = span.url
		}
		if address != "" {
			text = `<a href="` + html.EscapeString(address) + `">` + text + "</a>"
		}
		h.out.WriteString(text)
	}
	h.out.WriteString(closing + "\n")
}

func (h *htmlPage) gap() {}

func (h *htmlPage) title(text []Span) { h.block("<h3>", "</h3>", text) }

func (h *htmlPage) heading(_ int, _ Tone, text []Span) { h.block("<h4>", "</h4>", text) }

func (h *htmlPage) paragraph(_ int, text []Span) { h.block("<p>", "</p>", text) }

func (h *htmlPage) item(_ int, text []Span) { h.block(`<p class="item">`, "</p>", text) }

func (h *htmlPage) field(depth int, name string, value []Span) {
	h.item(depth, sentence(name+": ", value))
}

func (h *htmlPage) quote(_ int, text string, _ int) { h.block("<pre>", "</pre>", []Span{Words(text)}) }

func (h *htmlPage) codeLines(_ int, lines [][]Span) {
	h.out.WriteString("<pre>")
	for _, line := range lines {
		h.block("", "", line)
	}
	h.out.WriteString("</pre>")
}

func (h *htmlPage) commands(depth int, label string, commands []string) {
	h.paragraph(depth, []Span{Words(label)})
	for _, command := range commands {
		h.quote(depth, command, 0)
	}
}

func (h *htmlPage) details(_ int, summary string, body func()) {
	h.block("<details><summary>", "</summary>", []Span{Words(summary)})
	body()
	h.out.WriteString("</details>")
}

// table writes a table as a terminal would, since no fragment of the report is wide enough for more.
func (h *htmlPage) table(sheet *Sheet) {
	var text strings.Builder
	out := New(&text, Table)
	sheet.writeTo(out.Rows())
	_ = out.Flush() // a strings.Builder takes every write
	Page{writer: h}.Code(text.String())
}
