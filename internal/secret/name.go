package secret

import (
	"bytes"
	"slices"
	"strings"
)

// secrecy is how surely a name says that its value is a secret. The less sure, the more the value must look like one.
type secrecy int

const (
	notSecret secrecy = iota
	possible          // such as STRIPE_KEY: only a value that looks generated is hidden
	likely            // such as token, which parsers use too: short words and type names are not hidden
	certain           // such as password
)

// nameKeywords are what the scan looks for. Every secret name holds one of them.
var nameKeywords = strings.Fields("pass pwd secret cred token key auth cookie webhook jwt bearer _pw _pat session sig= sign code=")

var (
	// secretEndings may be joined to another word, as in PGPASSWORD.
	secretEndings = strings.Fields(`password passwd passphrase secret credential credentials authorization
		apikey accesskey secretkey privatekey accountkey`)
	// secretParameters are secret in a URL's query. Elsewhere most are ordinary words.
	secretParameters = strings.Fields(`key sig signature x-amz-signature x-goog-signature auth code jwt pass pwd
		session sessionid`)

	// These qualify the word that follows them.
	secretKeys = strings.Fields(`api access secret private account signing encryption master license auth app
		subscription`)
	publicKeys  = strings.Fields("public pub cache shared prefix restore primary foreign sort partition idempotency")
	lexerTokens = strings.Fields("expected unexpected unrecognized unrecognised unknown illegal extra trailing eos bos pad")
	otherPasses = strings.Fields("test render compute lint compile compiler check build run first second must")
	complaints  = strings.Fields("missing invalid bad wrong no")

	// encodings may follow a secret's name, as in SECRET_KEY_BASE, and leave it a secret.
	encodings = strings.Fields("value string str hex base b url")
	// attributes are facts about a secret, as in TOKEN_FILE.
	attributes = strings.Fields("file path dir id name type kind provider helper method algorithm version sock host arn")
)

// name is a key, variable, flag or header, and its place in a text.
type name struct {
	before, text, after []byte
}

var (
	nameChars = setOf(alnumChars + "_-")
	letters   = setOf(capitalChars + lowerChars)
	lowerCase = setOf(lowerChars)
	upperCase = setOf(capitalChars)
)

// nameAround returns the name that has a keyword at a position. It takes in the parents of a dotted name.
func nameAround(text []byte, at int) name {
	const longestPart = 64
	start := at - len(dotted.trailing(tail(text[:at], longestPart)))
	end := at + len(nameChars.leading(head(text[at:], longestPart)))
	// The letters and digits that end a colour or an escaped line ending are no part of the name.
	for i := min(at, start+len("000m")); i > start; i-- {
		if alnum[text[i-1]] && endsWord(text[:i]) {
			start = i
		}
	}
	return name{before: text[:start], text: text[start:end], after: text[end:]}
}

func (n name) follows(prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(p string) bool { return bytes.HasSuffix(n.before, []byte(p)) })
}

func (n name) isFlag() bool { return n.text[0] == '-' }

func (n name) isParameter() bool { return n.follows("?", "&", ";", "#") }

// previousWord returns the word before the name, as in "API key", or "".
func (n name) previousWord() string {
	const longestWord = 16
	if !n.follows(" ") {
		return ""
	}
	return strings.ToLower(string(letters.trailing(tail(n.before[:len(n.before)-1], longestWord))))
}

// words splits a name in snake, kebab or camel case into words in lower case. Digits are dropped.
func (n name) words() []string {
	var words []string
	for rest := n.text; len(rest) > 0; {
		size := len(upperCase.leading(rest))
		size += len(lowerCase.leading(rest[size:]))
		if size > 0 {
			words = append(words, strings.ToLower(string(rest[:size])))
		}
		rest = rest[max(size, 1):]
	}
	return words
}

func (n name) secrecy() secrecy {
	isName := func(parameter string) bool { return strings.EqualFold(string(n.text), parameter) }
	if n.isParameter() && slices.ContainsFunc(secretParameters, isName) && bytes.HasPrefix(n.after, []byte("=")) {
		return certain
	}
	words := n.words()
	for len(words) > 1 && slices.Contains(encodings, words[len(words)-1]) {
		if words[len(words)-1] == "url" && words[len(words)-2] != "webhook" {
			return notSecret
		}
		words = words[:len(words)-1]
	}
	if len(words) == 0 {
		return notSecret
	}
	found := n.secrecyOfLast(words)
	isVariable := !bytes.ContainsAny(n.text, lowerChars)
	switch {
	case slices.Contains(complaints, words[0]): // as in the error MissingPassword("give one")
		return min(found, possible)
	case found == notSecret && isVariable && !slices.Contains(attributes, words[len(words)-1]):
		for end := len(words) - 1; end > 0; end-- { // as in API_TOKEN_STAGING
			found = max(found, min(n.secrecyOfLast(words[:end]), possible))
		}
	}
	return found
}

var quotedValue = anchored(`(?:` + quote + `)? ?[:=] ?` + quote)

// secrecyOfLast judges a name by its last word, and by the word that qualifies it.
func (n name) secrecyOfLast(words []string) secrecy {
	last := words[len(words)-1]
	isCompound := len(words) > 1
	qualifier := n.previousWord()
	if isCompound {
		qualifier = words[len(words)-2]
	}
	switch {
	case slices.ContainsFunc(secretEndings, func(ending string) bool { return strings.HasSuffix(last, ending) }):
		return certain
	case strings.HasSuffix(last, "token") && !slices.Contains(lexerTokens, qualifier):
		return likely
	}
	switch last {
	case "key":
		if slices.Contains(secretKeys, qualifier) {
			return certain
		}
		// A key alone is often a cache's, which CI systems print without quotes.
		if (isCompound || quotedValue.Match(n.after)) && !slices.Contains(publicKeys, qualifier) {
			return possible
		}
	case "pass", "pwd", "pw":
		isTestResult := string(n.text) == "PASS" && !bytes.HasPrefix(n.after, []byte("="))
		if isTestResult || slices.Contains(otherPasses, qualifier) {
			return notSecret
		}
		if isCompound {
			return certain
		}
		return likely
	case "cookie", "jwt", "bearer", "webhook", "creds":
		return likely
	case "auth", "pat", "tokens", "secrets", "passwords", "sessionid":
		return possible
	case "id":
		if qualifier == "session" {
			return possible
		}
	}
	return notSecret
}
