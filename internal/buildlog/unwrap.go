package buildlog

import (
	"bytes"
	"encoding/json"
	"regexp"
)

// elided stands alone on a line whose text was dropped or joined to an earlier
// one, so that unwrapping keeps every line's number. Decode removes NULs.
const elided = 0

// unwrap strips what terminals, shells and CI systems put around cargo's lines.
func unwrap(text []byte) []byte {
	if hasPrefix(text, "[INFO] ") && bytes.IndexByte(text, 0x1b) < 0 && bytes.IndexByte(text, '\r') < 0 {
		return text
	}
	if isPowerShell(text) {
		text = joinPowerShell(text)
	}
	u := unwrapper{buildx: contains(text, "\n------\n") || contains(text, " ------\n")}
	out := make([]byte, 0, len(text)+1)
	for line := range bytes.Lines(text) {
		out = append(u.appendLine(out, bytes.TrimSuffix(line, []byte("\n"))), '\n')
	}
	return out
}

// Lines calls visit with each line of a decoded log as the parser saw it: without
// wrappers and Crater's prefixes, under its number in the file.
func Lines(text []byte, visit func(number int, line []byte) (more bool)) {
	for lines := newLineReader(unwrap(text)); lines.next(); {
		if !visit(lines.number, lines.text) {
			return
		}
	}
}

type unwrapper struct {
	buildx  bool // its closing summary repeats lines under a bare time
	scratch []byte
}

const (
	date  = `\d{4}[-/]\d\d[-/]\d\d`
	clock = `\d\d:\d\d:\d\d(?:[.,]\d+)?`
	stamp = date + `[T ]` + clock + `(?:Z|[+-]\d\d:?\d\d| UTC)?`

	longestPrefix = 400
)

var (
	linePrefix = regexp.MustCompile(`^(?:` +
		`(?:[^\t]*\t[^\t]*\t\x{feff}?)?` + stamp + `(?: \d\d[OE][ +]?|:? |$)` + // GitHub Actions, `gh run view`, GitLab
		`|\[(?:` + stamp + `|` + clock + `)\](?: |$)|` + clock + `(?: |$)` + // Jenkins
		`|#\d+ \d+\.\d+(?: |$)` + // Docker buildx
		`|[A-Za-z][\w.+-]*>(?: |$)| {4,}>(?: |$)` + // Nix
		`|[A-Za-z][\w.-]*[-_]\d+ +\|(?: |$)` + // Docker Compose
		`|\[ *\d+s\](?: |$)|\[[^\]]+/[^\]]+\] +\|(?: |$)` + // Open Build Service, act
		`|npm (?:ERR!|error)(?: |$)|SEVERE:(?: |$)` + // npm, Flutter
		`|Step #\d+(?: - "[^"]*")?: |remote: |\x{feff})`)
	buildxSummaryPrefix = regexp.MustCompile(`^\d+\.\d+(?: |$)`)
	oldCraterPrefix     = regexp.MustCompile(`^(?:[A-Z][a-z]{2} \d\d ` + clock + ` |\[` + stamp + ` )(INFO|WARN|ERROR?)(?: +[\w:]+\])? (kablam! |blam! )?`)
	progressBar         = regexp.MustCompile(`^ *(?:Building|Fetch) \[[=> ]*\]|^ *Downloading \d+ crates?`)
	afterProgressBar    = regexp.MustCompile(` {1,7}(?:Compiling|Checking|Documenting|Downloaded|Fresh|Finished|Running) |error(?:\[E\d+\])?: |warning: `)
)

func (u *unwrapper) appendLine(out, line []byte) []byte {
	if len(line) == 0 || line[0] == elided {
		return append(out, line...)
	}
	if hasPrefix(line, "@nix {") {
		line = nixLogLine(line)
	}
	line = u.stripEscapes(line)
	for range 4 {
		n := u.prefixLength(line)
		if n == 0 {
			break
		}
		line = line[n:]
	}
	if len(line) > 4 && (line[3] == ' ' || line[0] == '[' && line[1] == '2') {
		if m := oldCraterPrefix.FindSubmatch(head(line, longestPrefix)); m != nil {
			out = append(out, map[byte]string{'I': "[INFO] ", 'W': "[WARN] ", 'E': "[ERROR] "}[m[1][0]]...)
			out = append(out, map[string]string{"kablam! ": "[stderr] ", "blam! ": "[stdout] "}[string(m[2])]...)
			line = line[len(m[0]):]
		}
	}
	// A terminal shows only what follows the last carriage return.
	if cr := bytes.LastIndexByte(bytes.TrimRight(line, "\r "), '\r'); cr >= 0 {
		line = line[cr+1:]
	}
	line = bytes.TrimRight(line, "\r")
	if hasAnyPrefix(trimIndent(line), "Building [", "Fetch [", "Downloading ") && progressBar.Match(head(line, longestPrefix)) {
		rest := line[max(bytes.LastIndex(line, []byte("Building [")), 0):]
		at := afterProgressBar.FindIndex(head(rest, longestPrefix))
		if at == nil {
			return append(out, elided)
		}
		line = rest[at[0]:]
	}
	return append(out, stripMatcherMark(line)...)
}

// stripMatcherMark removes what a GitHub problem matcher puts before a diagnostic's first line or its path.
func stripMatcherMark(line []byte) []byte {
	if hasAnyPrefix(line, "##[error]", "##[warning]") {
		if _, rest, _ := bytes.Cut(line, []byte("]")); hasAnyPrefix(trimIndent(rest), "error", "warning", "--> ", "thread '") {
			return rest
		}
	}
	return line
}

func (u *unwrapper) prefixLength(line []byte) int {
	start := head(line, longestPrefix)
	if len(start) == 0 || hasPrefix(start, "[INFO] ") {
		return 0
	}
	// Most lines have no prefix, and these checks are far cheaper than the expression.
	c := start[0]
	if c == ' ' && !hasPrefix(trimIndent(start), ">") ||
		(c|0x20)-'a' < 26 && !bytes.ContainsAny(start, "\t>|#") && !hasAnyPrefix(start, "remote: ", "npm ", "SEVERE:") {
		return 0
	}
	if n := len(linePrefix.Find(start)); n > 0 || !u.buildx {
		return n
	}
	return len(buildxSummaryPrefix.Find(start))
}

// escapeStarts are ESC and the ways in which saving a log mangles it.
var escapeStarts = []string{"\x1b", "^[", "←", "␛", "\ufffd"}

// stripEscapes removes colours, cursor movements and hyperlinks. The result is valid until the next call.
func (u *unwrapper) stripEscapes(line []byte) []byte {
	if bytes.IndexByte(line, 0x1b) < 0 && !containsAny(line, "[0m", "[1m", "[K") {
		return line
	}
	out := u.scratch[:0]
	for len(line) > 0 {
		if n := escapeLength(line); n > 0 {
			line = line[n:]
			continue
		}
		out, line = append(out, line[0]), line[1:]
	}
	u.scratch = out
	return out
}

func escapeLength(text []byte) int {
	if c := text[0]; c != 0x1b && c != '^' && c != '[' && c < 0xe2 {
		return 0
	}
	start := 0
	for _, mark := range escapeStarts {
		if hasPrefix(text, mark) {
			start = len(mark)
		}
	}
	exact := text[0] == 0x1b
	rest := head(text[start:], longestPrefix)
	switch {
	case hasPrefix(rest, "["):
		end := 1
		for end < len(rest) && (rest[end]-'0' < 10 || rest[end] == ';' || exact && (rest[end] == '?' || rest[end] == ':')) {
			end++
		}
		// Without its ESC, only a colour is told safely from text such as `[Key]`.
		if end < len(rest) && (exact || rest[end] == 'm' && end > 1 || rest[end] == 'K' && start > 0) {
			return start + end + 1
		}
	case exact && hasAnyPrefix(rest, "]", "_"): // a hyperlink or title, or Buildkite's timestamp
		if end := bytes.IndexAny(rest, "\a\x1b"); end >= 0 {
			if rest[end] == '\a' {
				end++
			}
			return start + end
		}
	case exact && hasPrefix(rest, "(B"):
		return start + 2
	case exact && hasPrefix(rest, `\`):
		return start + 1
	}
	if exact {
		return 1
	}
	return 0
}

// nixLogLine returns the builder's line inside Nix's JSON log format.
func nixLogLine(line []byte) []byte {
	const buildLogLine = 101
	var record struct {
		Type   int
		Fields []string
	}
	if json.Unmarshal(line[len("@nix "):], &record) != nil || record.Type != buildLogLine || len(record.Fields) != 1 {
		return []byte{elided}
	}
	return bytes.ReplaceAll([]byte(record.Fields[0]), []byte("\n"), []byte(" "))
}
