package secret

import (
	"bytes"
	"encoding/binary"
	"unicode/utf8"
)

// rule reads the text around a keyword, and hides any secret there.
type rule struct {
	keyword string // in lower case, and at least three bytes long
	apply   func(m *masker, at int)
}

// keywordIndex finds the rules' keywords in one pass over a text.
type keywordIndex struct {
	// trigrams is 1 at the hashes of each keyword's first and second three bytes.
	// So a scan that looks at every second position meets one of the two.
	trigrams [1 << 16]byte
	rules    [256][]rule // by the keyword's first byte, with its case bit set
}

var index = func() *keywordIndex {
	var x keywordIndex
	x.add(rule{"hook", (*masker).webhook})
	x.add(rule{"login", (*masker).pipedToLogin})
	for _, keyword := range nameKeywords {
		x.add(rule{keyword, (*masker).namedValue})
	}
	for _, c := range commands {
		x.add(rule{c.keyword, c.hideArgument})
	}
	return &x
}()

func (x *keywordIndex) add(r rule) {
	first := r.keyword[0] | caseBit
	x.rules[first] = append(x.rules[first], r)
	for next := range byte(utf8.RuneSelf) { // any character may follow a keyword of three bytes
		start := binary.LittleEndian.Uint32(append([]byte(r.keyword), next))
		x.trigrams[hashTrigram(start)] = 1
		x.trigrams[hashTrigram(start>>8)] = 1
	}
}

// hashTrigram is a multiplicative hash of the low three bytes, in either case.
func hashTrigram(four uint32) uint16 {
	const multiplier = 0x9e3779 << 8 // the shift drops the fourth byte
	return uint16((four | 0x202020) * multiplier >> 16)
}

// block is how many bytes the scan passes over in one step. It reads two more.
const block = 8

// nextBlock returns the start of the next block that may hold a keyword, or else of the text's last few bytes.
func (x *keywordIndex) nextBlock(text []byte, from int) int {
	rest := text[from:]
	for len(rest) >= block+2 {
		found := x.trigrams[hashTrigram(binary.LittleEndian.Uint32(rest))] |
			x.trigrams[hashTrigram(binary.LittleEndian.Uint32(rest[2:]))] |
			x.trigrams[hashTrigram(binary.LittleEndian.Uint32(rest[4:]))] |
			x.trigrams[hashTrigram(binary.LittleEndian.Uint32(rest[6:]))]
		if found != 0 {
			break
		}
		rest = rest[block:]
	}
	return len(text) - len(rest)
}

// keywords applies each rule wherever its keyword stands, in either case.
func (m *masker) keywords() {
	text := m.text
	for start := 0; start < len(text); start += block {
		start = index.nextBlock(text, start)
		// A keyword that was met by its second trigram begins one byte earlier.
		for at := max(start-1, 0); at < min(start+block-1, len(text)-1); at++ {
			rules := index.rules[text[at]|caseBit]
			for i := range rules {
				if r := &rules[i]; text[at+1]|caseBit == r.keyword[1]|caseBit && hasPrefixFold(text[at:], r.keyword) {
					r.apply(m, at)
				}
			}
		}
	}
}

func hasPrefixFold(text []byte, prefix string) bool {
	return bytes.EqualFold(head(text, len(prefix)), []byte(prefix))
}
