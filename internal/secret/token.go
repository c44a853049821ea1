package secret

import (
	"bytes"
	"encoding/binary"
	"regexp"
)

var (
	hexDigits = setOf(digitChars + "abcdef")
	alnum     = setOf(alnumChars)
	capitals  = setOf(capitalChars + digitChars)
	base64URL = setOf(alnumChars + "_-")
	dotted    = setOf(alnumChars + "_-.")
	bearer    = setOf(alnumChars + "_-.~+/=")
)

// shape is one issuer's kind of token: a prefix, and then at least so many characters of a set.
type shape struct {
	prefixes []string
	body     *byteSet
	least    int
}

// Each prefix and its least body are together no shorter than shortestToken.
var shapes = []shape{
	{prefixes: []string{"ghp_", "gho_", "ghu_", "ghs_", "ghr_"}, body: alnum, least: 20},                   // GitHub
	{prefixes: []string{"github_pat_"}, body: base64URL, least: 30},                                        // GitHub
	{prefixes: []string{"glpat-", "glcbt-", "gldt-", "glptt-", "glrt-"}, body: dotted, least: 20},          // GitLab
	{prefixes: []string{"cio"}, body: alnum, least: 32},                                                    // crates.io
	{prefixes: []string{"npm_"}, body: alnum, least: 30},                                                   // npm
	{prefixes: []string{"pypi-AgE"}, body: base64URL, least: 30},                                           // PyPI
	{prefixes: []string{"dckr_pat_"}, body: base64URL, least: 20},                                          // Docker Hub
	{prefixes: []string{"hf_"}, body: alnum, least: 30},                                                    // Hugging Face
	{prefixes: []string{"AKIA", "ASIA"}, body: capitals, least: 16},                                        // AWS
	{prefixes: []string{"AIza"}, body: base64URL, least: 30},                                               // Google
	{prefixes: []string{"GOCSPX-"}, body: base64URL, least: 20},                                            // Google
	{prefixes: []string{"xoxa-", "xoxb-", "xoxp-", "xoxr-", "xoxs-", "xapp-"}, body: base64URL, least: 15}, // Slack
	{prefixes: []string{"sk_live_", "sk_test_", "rk_live_", "whsec_"}, body: alnum, least: 16},             // Stripe
	{prefixes: []string{"sk-ant-", "sk-proj-"}, body: base64URL, least: 30},                                // Anthropic, OpenAI
	{prefixes: []string{"sk-"}, body: alnum, least: 32},                                                    // OpenAI
	{prefixes: []string{"AGE-SECRET-KEY-"}, body: capitals, least: 50},                                     // age
	{prefixes: []string{"eyJ"}, body: dotted, least: 30},                                                   // JSON Web Tokens
}

// shapeStarts tells by a text's first two bytes whether it can start with a prefix.
var shapeStarts = func() *[256]byteSet {
	var starts [256]byteSet
	for _, s := range shapes {
		for _, prefix := range s.prefixes {
			starts[prefix[0]][prefix[1]] = true
		}
	}
	return &starts
}()

const (
	shortestToken = 20
	// Any word of shortestToken bytes holds a whole window that starts at a multiple of the stride.
	stride = 8
	window = 12
)

// tokens looks for known shapes, but only in long words, which are few.
func (m *masker) tokens() {
	text := m.text
	for at := unbrokenWindow(text, 0); at >= 0; {
		start := at - len(base64URL.trailing(text[:at]))
		hash := hexDigits.leading(text[start:])
		end := start + len(hash) + len(base64URL.leading(text[start+len(hash):]))
		switch {
		case end-start < shortestToken:
		case hasSuffixFold(text[:start], "bearer "):
			m.hide(bearer.leading(text[start:]))
		case len(hash) < end-start: // most long words are hashes, and no prefix is hexadecimal
			m.tokensIn(start, end)
		}
		at = unbrokenWindow(text, end+1)
	}
}

// unbrokenWindow returns the start of the next window that may lie inside a word, or -1.
func unbrokenWindow(text []byte, from int) int {
	for at := from; at+window <= len(text); at += stride {
		part := (*[window]byte)(text[at : at+window])
		if wordBreaks(part[:8])|wordBreaks(part[window-8:]) == 0 {
			return at
		}
	}
	return -1
}

// wordBreaks is not 0 if any of the first eight bytes sorts before the digits, as spaces, quotes, dots and slashes do,
// and is no hyphen.
func wordBreaks(text []byte) uint64 {
	const eachByte = 0x0101010101010101
	swapped := binary.LittleEndian.Uint64(text) ^ eachByte*('-'^'/') // now the hyphen is last before the digits
	return (swapped - eachByte*'/') &^ swapped & (eachByte * 0x80)   // only a smaller byte borrows
}

func (m *masker) tokensIn(start, end int) {
	for at := start; at+shortestToken <= end; at++ {
		if shapeStarts[m.text[at]][m.text[at+1]] && endsWord(m.text[:at]) {
			m.hide(tokenBody(m.text[at:]))
		}
	}
}

// escape is a colour, an escaped line end or a percent-encoded byte: a letter or digit that is part of no word.
var escape = regexp.MustCompile(`(?:\[[\d;]*m|\\[nrt]|%[[:xdigit:]]{2})$`)

// endsWord reports whether a new word can start after the text.
func endsWord(text []byte) bool {
	const longestEscape = 16
	if len(text) == 0 || !alnum[text[len(text)-1]] {
		return true
	}
	end := tail(text, longestEscape)
	return bytes.ContainsAny(end, "\x1b\\%") && escape.Match(end)
}

// tokenBody returns what follows the prefix of the token that text starts with, if it starts with one.
func tokenBody(text []byte) []byte {
	for _, s := range shapes {
		for _, prefix := range s.prefixes {
			if string(text[:len(prefix)]) != prefix {
				continue
			}
			if body := s.body.leading(text[len(prefix):]); len(body) >= s.least {
				return bytes.TrimRight(body, ".")
			}
		}
	}
	return nil
}
