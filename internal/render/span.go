package render

import (
	"net/url"
	"strings"
)

// Tone says how a text should strike the reader. A terminal shows it as a colour; Markdown has no use for it.
type Tone int

// The tones.
const (
	Plain   Tone = iota
	Strong       // bold
	Faint        // dim
	Bad          // red
	Warning      // yellow
	Good         // green
)

// Span is a piece of a line. Its text needs no escaping, wherever it came from.
type Span struct {
	text    string
	literal bool
	tone    Tone
	url     string
	view    string // the address of what it names in the HTML report
}

// Words is prose. In Markdown, `a command in backticks` and any word that could be taken for markup become code.
func Words(text string) Span {
	return Span{text: text}
}

// Literal is a name, or text from a log. In Markdown it is code as a whole.
func Literal(text string) Span {
	return Span{text: text, literal: true}
}

// In gives the span a tone.
func (s Span) In(tone Tone) Span {
	s.tone = tone
	return s
}

// LinkTo makes the span a link in Markdown, if the address is http(s). A terminal shows only the span's text.
func (s Span) LinkTo(address string) Span {
	s.url = address
	return s
}

// inReport makes the span a link in the HTML report, to the view of a name that has some parameters.
func (s Span) inReport(view string, parameters url.Values) Span {
	s.view = "#" + view + "?" + parameters.Encode()
	return s
}

// IsWebAddress reports whether a text may become a link.
func IsWebAddress(text string) bool {
	address, err := url.Parse(text)
	return err == nil && address.Host != "" && (address.Scheme == "https" || address.Scheme == "http")
}

// Join puts a separator, such as ", ", between spans.
func Join(spans []Span, separator string) []Span {
	var joined []Span
	for i, span := range spans {
		if i > 0 {
			joined = append(joined, Words(separator))
		}
		joined = append(joined, span)
	}
	return joined
}

// spansText returns the spans' text without tones or links. It is not escaped.
func spansText(spans []Span) string {
	var text strings.Builder
	for _, span := range spans {
		text.WriteString(span.text)
	}
	return text.String()
}
