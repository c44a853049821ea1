package buildlog

import (
	"bytes"
	"strings"
)

// nextestStatus reads `TRY 2 FAIL [ 0.1s] (3/9) BINARY TEST`, in which the try and the count may be missing.
func nextestStatus(text []byte) (status string, test []byte) {
	const longestStatus = len("TRY 100 LEAK-FAIL [")
	if len(text) == 0 || text[0]-'A' >= 26 || text[min(1, len(text)-1)]-'A' >= 26 {
		return "", nil
	}
	words, _, opened := bytes.Cut(head(text, longestStatus), []byte(" ["))
	_, test, timed := bytes.Cut(head(text, longestLine), []byte("s] "))
	if !opened || !timed {
		return "", nil
	}
	if hasPrefix(test, "(") {
		_, test, _ = bytes.Cut(test, []byte(") "))
	}
	status = string(words[bytes.LastIndexByte(words, ' ')+1:])
	if status != "PASS" && status != "LEAK" && !isNextestFailure(status) {
		return "", nil // a test's own `INFO [0.1s] `, or a note on one that is still running
	}
	return status, bytes.TrimSpace(test)
}

// isNextestFailure knows the short forms too, which make room for the number of the try.
func isNextestFailure(status string) bool {
	switch status {
	case "FAIL", "FAIL+LEAK", "FL+LK", "XFAIL", "ABORT", "ABRT", "SEGV", "KILL", "TIMEOUT", "TMT":
		return true
	}
	return strings.HasPrefix(status, "SIG")
}
