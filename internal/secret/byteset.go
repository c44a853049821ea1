package secret

// byteSet is a class of characters.
type byteSet [256]bool

const (
	digitChars   = "0123456789"
	capitalChars = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	lowerChars   = "abcdefghijklmnopqrstuvwxyz"
	alnumChars   = digitChars + capitalChars + lowerChars
)

func setOf(chars string) *byteSet {
	var set byteSet
	for _, c := range []byte(chars) {
		set[c] = true
	}
	return &set
}

// allBut returns every byte except spaces, control characters and those given.
func allBut(chars string) *byteSet {
	set := setOf(chars)
	for c := range set {
		set[c] = c > ' ' && !set[c]
	}
	return set
}

// leading returns the start of text that is in the set.
func (s *byteSet) leading(text []byte) []byte {
	end := 0
	for end < len(text) && s[text[end]] {
		end++
	}
	return text[:end]
}

// trailing returns the end of text that is in the set.
func (s *byteSet) trailing(text []byte) []byte {
	start := len(text)
	for start > 0 && s[text[start-1]] {
		start--
	}
	return text[start:]
}
