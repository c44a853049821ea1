package buildlog

import "bytes"

// stream is who wrote a line of a Crater log.
type stream uint8

const (
	bare stream = iota // no prefix: a plain log, or what Crater appends
	stdout
	stderr
	harnessInfo
	harnessError
)

// lineReader walks an unwrapped log. A copy of it is a bookmark.
type lineReader struct {
	rest   []byte
	number int
	text   []byte // without Crater's prefixes
	stream stream
}

func newLineReader(text []byte) lineReader { return lineReader{rest: text} }

func (r *lineReader) next() bool {
	for len(r.rest) > 0 {
		line := r.rest
		if end := bytes.IndexByte(line, '\n'); end >= 0 {
			line, r.rest = line[:end], line[end+1:]
		} else {
			r.rest = nil
		}
		r.number++
		if len(line) > 0 && line[0] == elided {
			continue
		}
		r.text, r.stream = line, bare
		if len(line) >= len("[INFO] ") && line[0] == '[' {
			r.stripCraterPrefix()
		}
		return true
	}
	return false
}

func (r *lineReader) stripCraterPrefix() {
	line := r.text
	switch string(line[:7]) {
	case "[INFO] ", "[WARN] ":
		line, r.stream = line[7:], harnessInfo
	case "[ERROR]":
		line, r.stream = trimIndent(line[7:]), harnessError
	default:
		return
	}
	if len(line) >= 8 && line[0] == '[' {
		switch string(line[:8]) {
		case "[stdout]":
			line, r.stream = line[min(9, len(line)):], stdout
		case "[stderr]":
			line, r.stream = line[min(9, len(line)):], stderr
		}
	}
	r.text = line
}
