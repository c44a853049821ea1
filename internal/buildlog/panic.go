package buildlog

import (
	"slices"
	"strings"

	"depgraph/internal/buildlog/match"
)

const maxMessageLines = 12

// panicReport is what a panic printed.
type panicReport struct {
	path    string
	message string
	lines   lines // up to the backtrace
}

func isPanic(l line) bool {
	return strings.Contains(l.text, "panicked at ") || strings.HasPrefix(l.text, "The application panicked")
}

// readPanic reads the panic with which some lines begin.
func readPanic(from lines) panicReport {
	p := panicReport{lines: from[:min(len(from), maxMessageLines)], message: "explicit panic"}
	end := slices.IndexFunc(p.lines[1:], endsPanicMessage)
	if end >= 0 {
		p.lines = p.lines[:end+1]
	}
	_, rest, found := strings.Cut(from[0].text, "panicked at ")
	switch {
	case !found:
		p.readFields()
	case strings.HasPrefix(rest, "'"):
		p.readOldForm(rest[1:], from)
	default:
		p.readNewForm(rest)
	}
	return p
}

func endsPanicMessage(l line) bool {
	return match.AnyPrefix(l.text, "stack backtrace:", "note: run with ", "thread '", "test result: ") || match.Is(l.text, "test * ...")
}

// readNewForm reads `PATH:` with the message below it, or after it where a logger has joined the lines.
func (p *panicReport) readNewForm(rest string) {
	path, message, joined := strings.Cut(rest, ": ")
	p.path = strings.TrimSuffix(path, ":")
	overwritten, hasPlace := match.Form(path, "*.rs:{n}:{n}:")
	if hasPlace && overwritten.Rest != "" { // what is left of a progress bar is no message
		p.path = strings.TrimSuffix(path, ":"+overwritten.Rest)
		joined = false
	}
	switch {
	case joined:
		p.message = message
	case len(p.lines) > 1:
		p.message = p.lines[1].text
	}
}

// readOldForm reads `'MESSAGE', PATH`, from up to Rust 1.72. The message may have many lines.
func (p *panicReport) readOldForm(message string, from lines) {
	const longestMessage = 100 // lines
	p.message = message
	for i, l := range from[:min(len(from), longestMessage)] {
		at := max(strings.LastIndex(l.text, "',"), strings.LastIndex(l.text, "': ")) // the second is a logger's
		if at < 0 {
			continue
		}
		path := strings.TrimSpace(l.text[at+len("',"):])
		if !strings.Contains(path, ".rs:") && i+1 < len(from) && isOneWord(path+from[i+1].text) {
			path += from[i+1].text // a terminal broke it
		}
		if !strings.Contains(path, ".rs:") {
			continue
		}
		p.path = path
		if i == 0 {
			p.message = strings.TrimSuffix(message, l.text[at:])
		}
		return
	}
}

func isOneWord(text string) bool { return !strings.Contains(text, " ") }

// readFields reads the `Message:` and `Location:` of color-eyre's and color-backtrace's reports.
func (p *panicReport) readFields() {
	for _, l := range p.lines {
		name, value, _ := strings.Cut(l.text, ":")
		switch name {
		case "Message":
			p.message = strings.TrimSpace(value)
		case "Location":
			p.path = strings.TrimSpace(value)
		}
	}
}
