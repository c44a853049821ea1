// Package secret finds credentials in text and overwrites them with stars.
//
// It knows a secret by where it stands (after a telling name, in a URL, in a command, in a PEM block) or by its shape
// (a token with its issuer's prefix). The text keeps its length and its lines, so positions in it stay valid.
// Logs are many and secrets rare, so a quick scan finds the places that could hold one, and only those are read
// closely. docs/reference.md says what is masked, and what is missed.
//
// The rules are our own because gitleaks' rules pass over short passwords, and are far slower than the rest of an
// ingest. Those of gitleaks 8.30 found 1 of 10 short, made-up secrets, and scanned cargo's logs at 4 MB per
// CPU-second. docs/measured.md gives the speed of these.
package secret

import (
	"bytes"
	"iter"
	"regexp"
	"slices"
	"strings"
)

// Mask overwrites the secrets in text, and reports whether that changed it.
func Mask(text []byte) bool {
	m := masker{text: text}
	m.urlCredentials()
	m.keywords()
	m.tokens()
	m.privateKeys()
	return m.changed
}

// MaskString returns text with its secrets overwritten.
func MaskString(text string) string {
	masked := []byte(text)
	if Mask(masked) {
		return string(masked)
	}
	return text
}

// MaskValues returns a copy of a map, with each value masked as it would be in KEY="VALUE".
func MaskValues(values map[string]string) map[string]string {
	masked := make(map[string]string, len(values))
	for key, value := range values {
		assignment := key + `="`
		masked[key] = MaskString(assignment + value)[len(assignment):]
	}
	return masked
}

// MaskVariables overwrites the values of secret variables, wherever a program that had them has printed them.
// A variable is secret by its name, or by being among the suspected. A short value of plain letters is left,
// since the text may have that word for other reasons.
func MaskVariables(text []byte, environment, suspected []string) {
	const shortestPhrase = 12
	m := masker{text: text}
	for _, variable := range environment {
		key, value, _ := strings.Cut(variable, "=")
		secrecy := name{text: []byte(key)}.secrecy()
		if slices.Contains(suspected, key) {
			secrecy = max(secrecy, likely)
		}
		isDistinct := looksGenerated([]byte(value)) || len(value) >= shortestPhrase
		if secrecy == notSecret || !isDistinct || !isSecret([]byte(value), secrecy) {
			continue
		}
		for line := range strings.Lines(value) {
			m.hideEvery(strings.TrimSpace(line))
		}
	}
}

func (m *masker) hideEvery(secret string) {
	if len(secret) < shortestGenerated {
		return
	}
	for at := range m.find(secret) {
		m.hide(m.text[at : at+len(secret)])
	}
}

type masker struct {
	text    []byte
	changed bool
}

// hide overwrites a part of the text.
func (m *masker) hide(secret []byte) {
	for i, c := range secret {
		m.changed = m.changed || c != '*'
		secret[i] = '*'
	}
}

// find yields each position of a string in the text. It is quickest when the string's first byte is rare.
func (m *masker) find(wanted string) iter.Seq[int] {
	return func(yield func(int) bool) {
		needle := []byte(wanted)
		for from := 0; ; from += len(needle) {
			found := bytes.Index(m.text[from:], needle)
			from += found
			if found < 0 || !yield(from) {
				return
			}
		}
	}
}

// A key's lines may each follow a timestamp or other prefix, which must stay. So only what looks like base64 goes.
var (
	anyKeyLine   = regexp.MustCompile(`[A-Za-z0-9+/]{16,}=*|[A-Za-z0-9+/]+=+`)
	wholeKeyLine = regexp.MustCompile(`[A-Za-z0-9+/]{60,}`)
)

var keyLabelEnd = regexp.MustCompile(`^VATE KEY(?: BLOCK)?-----`)

func (m *masker) privateKeys() {
	const longestKey = 16 << 10
	for at := range m.find("VATE KEY") { // V is the label's rarest letter
		labelEnd := keyLabelEnd.Find(m.text[at:])
		if labelEnd == nil || bytes.Contains(tail(m.text[:at], len("BEGIN ENCRYPTED PRI")), []byte("END ")) {
			continue
		}
		key, after, _ := bytes.Cut(head(m.text[at+len(labelEnd):], longestKey), []byte("-----"))
		lines := anyKeyLine
		if !bytes.HasPrefix(after, []byte("END")) { // the key was cut short, and the log goes on after it
			lines = wholeKeyLine
		}
		for _, line := range lines.FindAll(key, -1) {
			m.hide(line)
		}
	}
}

// caseBit is set in a lower-case letter, and clear in its capital.
const caseBit = 'a' - 'A'

// hasSuffixFold takes a suffix in lower case. It tries the last letter first, which nearly always settles it.
func hasSuffixFold(text []byte, suffix string) bool {
	if len(text) < len(suffix) || text[len(text)-1]|caseBit != suffix[len(suffix)-1] {
		return false
	}
	return bytes.EqualFold(text[len(text)-len(suffix):], []byte(suffix))
}

// head returns the first bytes of a text, at most so many.
func head(text []byte, most int) []byte { return text[:min(len(text), most)] }

// tail returns the last bytes of a text, at most so many.
func tail(text []byte, most int) []byte { return text[max(len(text)-most, 0):] }

// restOfLine returns a text up to its first line ending.
func restOfLine(text []byte) []byte {
	if end := bytes.IndexAny(text, "\r\n"); end >= 0 {
		return text[:end]
	}
	return text
}
