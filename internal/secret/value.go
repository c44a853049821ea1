package secret

import (
	"bytes"
	"regexp"
	"strings"
)

const (
	shortestGenerated = 6
	shortestWord      = 8 // that is taken for a token, though it has only letters
)

// notSecretValue matches the values that stand in a secret's place and are none.
var notSecretValue = regexp.MustCompile(`^(?:` + strings.Join([]string{
	`\**|\W{1,3}|\d\d?`, // masked already, punctuation, or a switch
	`(?i:none|null|nil|true|false|yes|no|on|off|unset|undefined|empty|missing|required|invalid|denied|expired)`,
	`String|str|bool|[uif](?:8|16|32|64|128|size)|(?:Not?|Missing|Invalid)(?:[A-Z][a-z]+)+|[A-Za-z]*Error`,
	`\$[{(].*|\$[A-Z_]+|\{[\w:?#]*(?:\}.*)?|\{\{.*|%[sv]|<[A-Za-z_ -]+>?|\[?(?i:redacted|masked|filtered)\b.*`, // a placeholder
	`(?:[\^~=<>]+ ?v?\d[\d.*]*|v?\d+\.[\d*][\d.*]*)(?:[-+][\w.+-]+)?(?:, ?[<>].*)?`,                            // a version, as of the crate cookie
	`[.~]*/[a-z.]+(?:/.*)?|\S*\.(?:rs|rlib|rmeta|so|dll|dylib|toml|json|pem)(?::\d+)*`,                         // a file
}, "|") + `)$`)

var (
	// expression matches the start of a type, a call or a struct.
	expression = regexp.MustCompile(`^(?:&|\[|\(|[A-Za-z_]\w*::|[A-Za-z_.]+(?:<|!?\(|\[| \{)|(?:self|this)\.)`)
	typeName   = regexp.MustCompile(`^(?:[A-Z][a-z]+)+$`)
	// commonWord tells a sentence from a passphrase.
	commonWord = regexp.MustCompile(`(?i)(?:^| )(?:an?|the|is|are|was|be|no|not|to|or|and|of|for|in|with|if|must|cannot|can't|too|` +
		`failed|error|invalid|missing|required|denied|expected|found|flag|option|argument|instead|command-line)(?: |$)`)
	authScheme = regexp.MustCompile(`^(?i:bearer|basic|token|bot|apikey|api-key|negotiate|ntlm) +`)
)

// isSecret reports whether a value is to be hidden, under a name of some secrecy.
func isSecret(value []byte, s secrecy) bool {
	value = head(value, nearby)
	isCount := len(value) < shortestGenerated && len(digits.leading(value)) == len(value)
	switch {
	case s == possible && !looksGenerated(value), s == likely && isCount:
		return false
	default:
		return !notSecretValue.Match(value)
	}
}

// looksGenerated reports whether a value is unlike a word: it mixes letters with digits, or has capitals in odd places.
func looksGenerated(value []byte) bool {
	if len(value) < shortestGenerated || bytes.ContainsRune(value, ' ') {
		return false
	}
	var hasDigit, hasLower, hasUpper, hasTwoCapitals bool
	for i, c := range value {
		hasDigit = hasDigit || digits[c]
		hasLower = hasLower || lowerCase[c]
		hasUpper = hasUpper || upperCase[c]
		hasTwoCapitals = hasTwoCapitals || i > 0 && upperCase[c] && upperCase[value[i-1]]
	}
	return hasDigit && (hasLower || hasUpper) || hasLower && hasTwoCapitals
}

var (
	wordChars      = allBut("\"`")
	escapedChars   = setOf(`nrtu"'\`)
	fieldBreaks    = setOf("&;,")
	endPunctuation = ".,:;)]}'>"
)

// wordAt returns the unquoted value that a text starts with, without the punctuation of a sentence around it.
func wordAt(text []byte) []byte {
	end := 0
	for end < len(text) && wordChars[text[end]] && !endsValue(text[end], text[end+1:]) {
		end++
	}
	return bytes.TrimRight(text[:end], endPunctuation)
}

// endsValue reports whether a character begins an escape, a closing tag or the next NAME=VALUE.
func endsValue(c byte, after []byte) bool {
	switch {
	case c == '\\':
		return len(after) > 0 && escapedChars[after[0]]
	case c == '<':
		return bytes.HasPrefix(after, []byte("/"))
	case fieldBreaks[c]:
		next := nameChars.leading(after)
		return len(next) > 0 && bytes.HasPrefix(after[len(next):], []byte("="))
	}
	return false
}

var phraseEnd = regexp.MustCompile(`[\x00-\x1f"]|\\[nr"]|[,;] | [}#(]`)

// phraseAt returns the words up to the end of the line, the string or the field.
func phraseAt(text []byte) []byte {
	if end := phraseEnd.FindIndex(text); end != nil {
		text = text[:end[0]]
	}
	return bytes.TrimRight(text, endPunctuation+" ")
}

var cookies = regexp.MustCompile(`^[^\s"'\\;]+(?:; ?[^\s"'\\;]+)*`)

var (
	// stringStart matches an opening quote and what may wrap it: Some("x"), String::from("x"), ["x"], b"x".
	// In pretty Debug output each wrapper ends its line.
	stringStart = regexp.MustCompile(`^((?:(?:[A-Z]\w*(?:::from|::new)?\(|\[)(?:` + nextLine + ` *)??)*)(?:b|r#*)?("""|'''|` + quote + "|`)")
	// afterString matches the code that follows a closing quote, as in prompt("Password: ").
	afterString = regexp.MustCompile(`^(?:\s|$|[,;)\]}]+(?:[\s"'?.\\]|$)|\.\w+\()`)
	nextString  = regexp.MustCompile(`^(?:, ?|,` + nextLine + ` *)` + quote)
	byteArray   = regexp.MustCompile(`^(?:[A-Z]\w*\()*\[(\d+(?:, ?\d+){7,})`)
)

// hideLiteral hides a string, a list of strings or an array of bytes. It reports whether the value is one of those.
func (f field) hideLiteral() bool {
	if array := byteArray.FindSubmatch(f.rest); array != nil {
		if f.secrecy == certain {
			f.hide(array[1])
		}
		return true
	}
	start := stringStart.FindSubmatch(head(f.rest, 2*nearby))
	if start == nil {
		return false
	}
	wrappers, delimiter, rest := start[1], start[2], f.rest[len(start[0]):]
	isParsersToken := f.secrecy == likely && bytes.ContainsRune(wrappers, '(') && !bytes.HasPrefix(wrappers, []byte("S"))
	if isParsersToken || delimiter[0] == '`' {
		f.secrecy = possible
	}
	for !afterString.Match(head(rest, nearby)) {
		value := stringAt(head(rest, nearby), delimiter)
		scheme := authScheme.Find(value)
		if !isSecret(value[len(scheme):], f.secrecy) || bytes.HasPrefix(value, []byte("-----")) {
			break
		}
		value = stringAt(rest, delimiter)
		f.hide(value[len(scheme):])

		rest = bytes.TrimPrefix(rest[len(value):], delimiter)
		comma := nextString.Find(head(rest, nearby))
		if comma == nil || !bytes.ContainsRune(wrappers, '[') {
			break
		}
		rest = rest[len(comma):]
	}
	return true
}

// stringAt returns a string's content, up to its closing delimiter or else the end of the line.
func stringAt(text, delimiter []byte) []byte {
	for end := 0; end < len(text); end++ {
		if text[end] < ' ' || bytes.HasPrefix(text[end:], delimiter) {
			return text[:end]
		}
		if text[end] == '\\' && end+1 < len(text) && text[end+1] >= ' ' {
			end++
		}
	}
	return text
}
