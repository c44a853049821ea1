package buildlog

import (
	"bytes"
	"cmp"
	"regexp"
	"unicode/utf8"
)

// Windows PowerShell turns a program's standard error into error records. It puts the
// program's name before the first line, follows it with a localised block about the
// command, and wraps every line at the console's width, at a space or inside a word.

const (
	narrowConsole = 29 // a narrower one is believed only when an error block shows it
	widestConsole = 1000
	longestBlock  = 80 // lines
)

var (
	programPrefix = regexp.MustCompile(`^[\w.\\:-]*(?:cargo|cross|rustc|docker|nix|npm|npx|node|pnpm|wsl|gh|maturin|wasm-pack|\.exe|\.cmd|\.bat)[\w.-]* : ?`)
	// scriptPosition is `At line:1 char:14` in any language.
	scriptPosition = regexp.MustCompile(`^\S.*[:：] ?\d+ \S+ ?[:：] ?\d+ *$|^At [A-Za-z]:\\`)
	// freshLine is how lines begin that are never the rest of a wrapped one.
	freshLine = regexp.MustCompile(`^(?:(?:error|warning)(?:\[\w+\])?: |Caused by:| {2,}(?:Compiling|Checking|Downloaded|Fresh|Finished|Running|Documenting|Updating|Doc-tests) | +(?:-->|:::|---) | *\d* +\|(?: |$)| +(?:= note|= help): |\{"|thread '|test result: |test \S+ \.\.\. |#\d+ |\[INFO\] |\d{4}-\d\d-\d\dT)`)
)

func isPowerShell(text []byte) bool {
	return contains(text, "+ CategoryInfo ") || hasAnyPrefix(text, "cargo : ", "cargo.exe : ")
}

// joinPowerShell undoes all that, and leaves every line under its number.
func joinPowerShell(text []byte) []byte {
	text, width := dropErrorBlocks(text)
	width = consoleWidth(text, width)
	out := make([]byte, 0, len(text)+1)
	var previous []byte
	joined := 0
	endLine := func() {
		out = append(out, '\n')
		for ; joined > 0; joined-- {
			out = append(out, elided, '\n')
		}
	}
	first := true
	for line := range bytes.Lines(text) {
		line = bytes.TrimSuffix(line, []byte("\n"))
		if !first && continues(previous, line, width) {
			out = append(out, line...)
			joined++
		} else {
			if !first {
				endLine()
			}
			skip := 0
			if contains(head(line, longestPrefix), " :") {
				skip = len(programPrefix.Find(head(line, longestPrefix)))
			}
			out = append(out, line[skip:]...)
		}
		previous, first = line, false
	}
	endLine()
	return out
}

func continues(previous, line []byte, width int) bool {
	if len(line) == 0 || line[0] == elided || len(previous) == 0 || len(previous) > widestConsole*utf8.UTFMax {
		return false
	}
	length := utf8.RuneCount(previous)
	if length > width {
		return false // standard output is not wrapped
	}
	if length < width {
		word, _, _ := bytes.Cut(head(line, widestConsole), []byte(" "))
		if previous[len(previous)-1] != ' ' || len(bytes.TrimSpace(previous)) == 0 || length+utf8.RuneCount(word) < width-1 {
			return false
		}
	}
	return !beginsAfresh(previous, line)
}

func beginsAfresh(previous, line []byte) bool {
	if endsMidSentence(previous) && hasAnyPrefix(line, "error: ", "warning: ") {
		return false
	}
	return freshLine.Match(head(line, longestPrefix))
}

// endsMidSentence finds `internal compiler ` and `rust-lld: `, whose space says that more follows.
func endsMidSentence(line []byte) bool {
	n := len(line)
	return n > 1 && line[n-1] == ' ' && (line[n-2] == ':' || line[n-2]-'a' < 26 || line[n-2]-'0' < 10)
}

// dropErrorBlocks elides each block from the script's position to the blank line after
// FullyQualifiedErrorId. Its longest line is a lower bound on the console's width.
func dropErrorBlocks(text []byte) (out []byte, width int) {
	out = make([]byte, 0, len(text))
	for len(text) > 0 {
		lines := errorBlock(text)
		for _, line := range lines {
			width = max(width, utf8.RuneCount(bytes.TrimRight(line, " \n")))
			out, text = append(out, elided, '\n'), text[len(line):]
		}
		if len(lines) == 0 {
			line, rest, _ := bytes.Cut(text, []byte("\n"))
			out, text = append(append(out, line...), '\n'), rest
		}
	}
	return out, width
}

// errorBlock returns the lines of the block with which text begins, if it does.
func errorBlock(text []byte) [][]byte {
	first, rest, _ := bytes.Cut(text, []byte("\n"))
	if !hasPrefix(first, "    + CategoryInfo") && (!contains(head(rest, longestPrefix), "+ ") || !scriptPosition.Match(head(first, longestPrefix))) {
		return nil
	}
	var lines [][]byte
	errorID := []byte("FullyQualifiedErrorId : NativeCommandError")
	closing := false
	for line := range bytes.Lines(head(text, longestBlock*widestConsole)) {
		blank := len(bytes.TrimSpace(line)) == 0
		endOfID := bytes.HasSuffix(errorID, bytes.TrimSpace(line))
		if closing && !blank && !endOfID && (!hasPrefix(line, " ") || freshLine.Match(line)) {
			return lines
		}
		if lines = append(lines, line); closing && blank {
			return lines
		}
		closing = closing || contains(line, "+ FullyQualif")
		if len(lines) > longestBlock {
			return nil
		}
	}
	if !closing {
		return nil
	}
	return lines
}

// consoleWidth finds the cliff in the lengths of lines: many end at the width, and few just past it.
func consoleWidth(text []byte, atLeast int) int {
	const window = 8
	var lengths [widestConsole + window + 1]int
	for line := range bytes.Lines(text) {
		if n := utf8.RuneCount(bytes.TrimSuffix(head(line, widestConsole*utf8.UTFMax), []byte("\n"))); n < len(lengths) && !hasPrefix(line, `{"`) {
			lengths[n]++
		}
	}
	width, steepest := cmp.Or(atLeast, narrowConsole), 0
	for n := width; n <= widestConsole; n++ {
		beyond := 0
		for _, count := range lengths[n+1 : n+1+window] {
			beyond += count
		}
		if drop := lengths[n] - 2*beyond; drop > steepest {
			width, steepest = n, drop
		}
	}
	return width
}
