package buildlog

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	utf16 "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

var byteOrderMark = []byte("\ufeff")

// Decode returns a file's text as UTF-8 with LF line endings. It may overwrite data.
func Decode(data []byte) []byte {
	if wide := WideEncoding(data); wide != nil {
		if decoded, err := wide.NewDecoder().Bytes(data); err == nil {
			data = decoded
		}
	}
	data = bytes.TrimPrefix(data, byteOrderMark)
	if bytes.IndexByte(data, '\r') < 0 && bytes.IndexByte(data, 0) < 0 {
		return data
	}
	classicMac := bytes.IndexByte(data, '\n') < 0
	out := data[:0]
	for _, c := range data {
		switch {
		case c == 0: // UTF-16 appended to a UTF-8 file, or a hole left by a crash
		case c == '\r' && classicMac:
			out = append(out, '\n')
		case c == '\n':
			for len(out) > 0 && out[len(out)-1] == '\r' {
				out = out[:len(out)-1]
			}
			out = append(out, '\n')
		default:
			out = append(out, c)
		}
	}
	return out
}

// WideEncoding returns the UTF-16 or UTF-32 encoding that head begins in, or nil.
func WideEncoding(head []byte) encoding.Encoding {
	switch {
	case len(head) < 4:
		return nil
	case string(head[:4]) == "\xff\xfe\x00\x00":
		return utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)
	case string(head[:4]) == "\x00\x00\xfe\xff":
		return utf32.UTF32(utf32.BigEndian, utf32.UseBOM)
	case string(head[:2]) == "\xff\xfe", head[0] != 0 && head[1] == 0 && head[2] != 0 && head[3] == 0:
		return utf16.UTF16(utf16.LittleEndian, utf16.UseBOM)
	case string(head[:2]) == "\xfe\xff", head[0] == 0 && head[1] != 0 && head[2] == 0 && head[3] != 0:
		return utf16.UTF16(utf16.BigEndian, utf16.UseBOM)
	}
	return nil
}

// Excerpt returns at most limit bytes of a line as valid UTF-8 with no control characters.
// Text that is not UTF-8 is taken to be Windows-1252.
func Excerpt(line []byte, limit int) string {
	suffix := ""
	if len(line) > limit {
		end := limit
		for end > limit-utf8.UTFMax && end > 0 && !utf8.RuneStart(line[end]) {
			end--
		}
		line, suffix = line[:end], "…"
	}
	if !slices.ContainsFunc(line, func(c byte) bool { return c-' ' > '~'-' ' }) {
		return string(line) + suffix
	}
	if !utf8.Valid(line) {
		if decoded, err := charmap.Windows1252.NewDecoder().Bytes(line); err == nil {
			line = decoded
		}
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, string(line)) + suffix
}

func hasPrefix(text []byte, prefix string) bool {
	return len(text) >= len(prefix) && string(text[:len(prefix)]) == prefix
}

func hasAnyPrefix(text []byte, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if hasPrefix(text, prefix) {
			return true
		}
	}
	return false
}

func contains(text []byte, part string) bool { return bytes.Contains(text, []byte(part)) }

func containsAny(text []byte, parts ...string) bool {
	for _, part := range parts {
		if contains(text, part) {
			return true
		}
	}
	return false
}

// between returns the text after the first `open` and before the next `shut`, or nil.
func between(text []byte, open, shut string) []byte {
	_, rest, opened := bytes.Cut(text, []byte(open))
	inner, _, closed := bytes.Cut(rest, []byte(shut))
	if !opened || !closed {
		return nil
	}
	return inner
}

// head bounds what a regular expression is run on, so that a huge line costs no more than a long one.
func head(text []byte, limit int) []byte { return text[:min(len(text), limit)] }

func trimIndent(text []byte) []byte {
	for len(text) > 0 && (text[0] == ' ' || text[0] == '\t') {
		text = text[1:]
	}
	return text
}
