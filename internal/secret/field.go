package secret

import (
	"bytes"
	"regexp"
)

// nearby is how far before a name or into a value the text is read to judge it. It keeps the time linear.
const nearby = 160

// These are parts of the patterns below.
const (
	colours = `(?:\x1b\[[\d;]*m)*`
	quote   = `\\*["']` // inside a string, it is escaped once for each level
	// rustType is one of those that hold text or bytes, such as &'static str, [u8; 16] and Option<String>.
	rustType = `(?:String|(?:&(?:'\w+ )?)?(?:str|\[u8(?:; \w+)?\])|[A-Z]\w*<[^=\n]+>)`
	// nextLine passes over a line ending and whatever a CI system put before the next line's text.
	nextLine = `\r?\n(?:[^\n"]{0,80}? )??`
)

// anchored compiles a pattern that matches only at the start of a text.
func anchored(pattern string) *regexp.Regexp { return regexp.MustCompile(`^(?:` + pattern + `)`) }

// syntax is one way to join a name to its value.
type syntax struct {
	separator *regexp.Regexp // matches from the end of the name to the start of the value
	hide      func(f field)
}

// syntaxes are tried in order, and the first whose separator matches is taken.
var syntaxes = []syntax{
	// Paths and comparisons, which have no value: token::Kind, token == x.
	{anchored(`::| ?==`), func(field) {}},
	// The environment, queries, connection strings and tracing's fields: NAME=VALUE.
	{anchored(colours + `=` + colours), field.hideAssigned},
	// A block of YAML, with the value on the next line.
	{anchored(`: [|>][+-]?\r?\n`), field.hideBlock},
	// A declaration of Rust, with its type: const NAME: &str = "VALUE".
	{anchored(`: ` + rustType + ` = `), func(f field) { f.hideLiteral() }},
	// YAML, JSON, TOML, INI, headers, source code and Debug output: NAME: VALUE, "NAME" = VALUE, NAME => VALUE.
	{anchored(`(?:` + quote + `\]?)?` + colours + `[ \t]*(?::=|=>|[:=])` + colours + `[ \t]*` + colours), field.hideSpaced},
	// A record of a name and a value, as in Kubernetes: name: NAME, value: VALUE.
	{anchored(`(?:` + quote + `)?(?:, ?| |,?` + nextLine + `)(?:` + quote + `)?[Vv]alue(?:` + quote + `)? ?[:=] ?`), field.hideSpaced},
	// A list of arguments, or a pair: "--NAME" "VALUE", ("NAME", "VALUE").
	{anchored(quote + `(?:, ?| )`), field.hideNextString},
	// A tuple struct or a call: Name("VALUE").
	{anchored(`\(`), field.hideArgument},
	// XML: <NAME>VALUE</NAME>.
	{anchored(`>`), field.hideElement},
	// A flag, .netrc or a sentence: --NAME VALUE, NAME is VALUE.
	{anchored(` (?:is )?`), field.hideNextWord},
}

// separatorStarts holds the first byte of every separator. It spares most names a closer look.
var separatorStarts = setOf("=: \t\\\"'(>,\r\n\x1b")

// field is a secret name and the text after its separator.
type field struct {
	*masker
	name    name
	secrecy secrecy
	rest    []byte
}

// namedValue hides the value of the name that has a keyword at a position, if that name is a secret's.
func (m *masker) namedValue(at int) {
	n := nameAround(m.text, at)
	if len(n.after) == 0 || !separatorStarts[n.after[0]] {
		return
	}
	secrecy := n.secrecy()
	if secrecy == notSecret {
		return
	}
	for _, s := range syntaxes {
		if separator := s.separator.Find(head(n.after, nearby)); separator != nil {
			s.hide(field{masker: m, name: n, secrecy: secrecy, rest: n.after[len(separator):]})
			return
		}
	}
}

// hideAssigned hides any value that directly follows an equals sign. Formatted source code is not written that way.
func (f field) hideAssigned() {
	if !f.hideLiteral() && isSecret(wordAt(head(f.rest, nearby)), f.secrecy) {
		f.hide(wordAt(f.rest))
	}
}

func (f field) hideBlock() {
	const longestLine = 4 << 10
	line := restOfLine(head(f.rest, longestLine))
	value := line[bytes.LastIndexByte(line, ' ')+1:]
	if isSecret(value, f.secrecy) && !bytes.Contains(line, []byte("-----")) { // a PEM block has its own rule
		f.hide(value)
	}
}

// hideSpaced takes more care over an unquoted value, since code and sentences have colons and equals signs too.
func (f field) hideSpaced() {
	if f.name.follows("/", "::") || f.hideLiteral() { // a file or a module is no key
		return
	}
	if scheme := authScheme.Find(f.rest); scheme != nil {
		f.rest = f.rest[len(scheme):]
		f.hideAssigned()
		return
	}
	value := f.unquotedValue()
	if value == nil {
		return
	}
	// In source code an unquoted value is a variable or a type, unless the code is a line of a broken TOML file.
	isGenerated := looksGenerated(value)
	endsLine := len(value) == len(restOfLine(head(f.rest, nearby)))
	switch {
	case !isGenerated && f.name.isInBackticks():
	case isGenerated && endsLine, !f.name.isInSnippet():
		f.hide(value)
	}
}

// unquotedValue returns the secret that the field's value is, or nil for a word, a sentence or an expression.
func (f field) unquotedValue() []byte {
	start := head(f.rest, nearby)
	word := wordAt(start)
	switch {
	case !isSecret(word, f.secrecy), expression.Match(start):
		return nil
	case hasSuffixFold(f.name.text, "cookie") && bytes.ContainsRune(word, '='):
		return cookies.Find(f.rest)
	case looksGenerated(word):
		return wordAt(f.rest)
	case f.secrecy == likely && (len(word) < shortestWord || typeName.Match(word)):
		return nil
	}
	phrase := phraseAt(start)
	if len(phrase) == len(word) {
		return wordAt(f.rest)
	}
	isPassphrase := f.secrecy == certain && !f.name.isInSentence() && !commonWord.Match(phrase)
	if isPassphrase {
		return phrase
	}
	return nil
}

func (f field) hideNextString() {
	if f.name.isFlag() || f.name.follows(`("`, `('`, `(\"`) {
		f.hideLiteral()
	}
}

func (f field) hideArgument() {
	// Token("if") is a parser's, and the argument of read_password("file") is no password.
	if f.secrecy < certain || lowerCase[f.name.text[0]] {
		f.secrecy = possible
	}
	f.rest = f.rest[len(indentation.Find(head(f.rest, nearby))):]
	f.hideLiteral()
}

// indentation matches up to a string on the next line, as pretty Debug output has it.
var indentation = regexp.MustCompile(`^\r?\n[^\n"]*  `)

func (f field) hideElement() {
	value, _, closed := bytes.Cut(restOfLine(head(f.rest, nearby)), []byte("</"))
	if f.name.follows("<") && closed && isSecret(value, f.secrecy) {
		f.hide(value)
	}
}

func (f field) hideNextWord() {
	word := wordAt(head(f.rest, nearby))
	switch {
	case f.name.isFlag():
		if !bytes.HasPrefix(word, []byte("-")) && !commonWord.Match(word) {
			f.hideAssigned()
		}
	case f.secrecy == possible, f.name.follows("/", "::"):
	case bytes.ContainsAny(word, "_:("): // a test's name may follow its crate's
	case (len(word) == 0 || looksGenerated(word)) && !f.name.isInSnippet(): // there is no word where a quote follows
		f.secrecy = possible
		f.hideAssigned()
	}
}

const gutterMarks = "|+~-"

// gutter matches what rustc and cargo put before a line of source code that they quote.
var gutter = regexp.MustCompile(`(?:^|\s|\\n|\x1b\[[\d;]*m)\d+` + colours + ` +` + colours + `[` + gutterMarks + `]` + colours + ` `)

// isInSnippet reports whether a name is in a quoted line of source code.
func (n name) isInSnippet() bool {
	line := n.startOfLine()
	return bytes.ContainsAny(line, gutterMarks) && gutter.Match(line) // the first test is much the quicker
}

func (n name) isInBackticks() bool { return bytes.Count(n.startOfLine(), []byte("`"))%2 == 1 }

func (n name) startOfLine() []byte {
	before := tail(n.before, nearby)
	return before[bytes.LastIndexAny(before, "\r\n")+1:]
}

// isInSentence reports whether a word in lower case comes before the name.
func (n name) isInSentence() bool {
	return n.previousWord() != "" && lowerCase[n.before[len(n.before)-2]]
}
