package render

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf16"
)

// isDangerous finds what a terminal acts on, and what reorders the text around it.
func isDangerous(r rune) bool {
	return unicode.IsControl(r) || r > 0xff && (unicode.Is(unicode.Bidi_Control, r) || r == '\u2028' || r == '\u2029')
}

// Printable returns text that stays on one line and cannot command a terminal.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\t' || r == '\n':
			return ' '
		case isDangerous(r), r == 0xfffe, r == 0xffff:
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// escapeControls escapes in JSON the dangerous characters that encoding/json lets through.
func escapeControls(json string) string {
	dangerous := func(r rune) bool { return r > '~' && isDangerous(r) && !utf16.IsSurrogate(r) }
	if !strings.ContainsFunc(json, dangerous) {
		return json
	}
	var out strings.Builder
	for _, r := range json {
		if dangerous(r) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// csvText keeps a spreadsheet from taking text for a formula.
func csvText(text string) string {
	text = Printable(text)
	if trimmed := strings.TrimLeft(text, " "); trimmed != "" && strings.ContainsRune("=+-@", rune(trimmed[0])) {
		return "'" + text
	}
	return text
}

// markdownCode returns a code span, inside which GitHub neither formats, links nor mentions.
func markdownCode(text string) string {
	if text = strings.TrimSpace(Printable(text)); text == "" {
		return ""
	}
	fence := "`"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	if len(fence) > 1 {
		text = " " + text + " "
	}
	return fence + text + fence
}

// harmlessWord can make no emphasis, link, mention, emoji, reference to an issue, or HTML.
var harmlessWord = regexp.MustCompile(`^\(?(?:[\pL\d]+(?:[-.,'][\pL\d]+)*%?|-)\)?[.,:;]?$`)

func isHarmless(word string) bool {
	lower := strings.ToLower(word)
	return harmlessWord.MatchString(word) && !strings.Contains(lower, "www.") && !strings.Contains(lower, "gh-")
}

// markdownProse puts each word that Markdown might act on in a code span.
func markdownProse(text string) string {
	words := strings.Fields(Printable(text))
	for i := 0; i < len(words); i++ {
		// A command in backticks stays one span.
		if end := closingWord(words, i); end > i {
			command := strings.Join(words[i:end+1], " ")
			inner, tail, _ := strings.Cut(command[1:], "`")
			words = append(append(words[:i], markdownCode(inner)+tail), words[end+1:]...)
		} else if core := strings.TrimRight(words[i], ".,:;"); !isHarmless(words[i]) && core != "" {
			words[i] = markdownCode(core) + words[i][len(core):]
		}
	}
	return strings.Join(words, " ")
}

var (
	opensCommand  = regexp.MustCompile("^`[^`]+$")
	closesCommand = regexp.MustCompile("^[^`]+`[.,:;)]*$")
)

func closingWord(words []string, from int) int {
	if !opensCommand.MatchString(words[from]) {
		return -1
	}
	for i := from + 1; i < len(words); i++ {
		if strings.Contains(words[i], "`") {
			if closesCommand.MatchString(words[i]) {
				return i
			}
			break
		}
	}
	return -1
}

func markdownCell(text string) string {
	for word := range strings.FieldsSeq(text) {
		if !isHarmless(word) {
			// A backslash before a bar would undo its escape.
			return strings.ReplaceAll(markdownCode(strings.ReplaceAll(text, `\|`, `\ |`)), "|", `\|`)
		}
	}
	return Printable(text)
}

// markdownLink links text that is already Markdown.
func markdownLink(text, address string) string {
	if address == "" {
		return text
	}
	var safe strings.Builder
	for _, c := range []byte(address) {
		if c <= ' ' || c > '~' || strings.IndexByte("()<>[]|\\`\"", c) >= 0 {
			fmt.Fprintf(&safe, "%%%02X", c)
		} else {
			safe.WriteByte(c)
		}
	}
	return "[" + text + "](" + safe.String() + ")"
}
